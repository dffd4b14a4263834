package yamltree

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/lazy"
)

// Rewrite changes a text so that it reads as want. Only the lines of values that differ are written anew,
// and their comments are kept. It fails where that cannot be done, as when a value that others refer to must change.
func (f Format) Rewrite(text []byte, want *jsontree.Value) ([]byte, error) {
	have := f.Read(text).Root
	bodies, err := parseUnindented(mask(text))
	if err != nil || len(bodies) != 1 {
		return nil, errors.New("it is not one YAML document")
	}
	w := &rewriter{lines: lineBreak().Split(string(text), -1), comments: map[string]bool{}}
	w.noteComments(bodies[0])
	if !w.block(bodies[0], have, want) {
		w.replace(bodies[0].Line-1, len(w.lines), "", Write(want)+"\n")
	}
	rewritten := []byte(strings.Join(w.edited(), cmp.Or(string(lineBreak().Find(text)), "\n")))
	if back := f.Read(rewritten); back.Faults != nil || !jsontree.Equal(back.Root, want) {
		return nil, errors.New("a value that has to change is shared through an anchor (&) or laid out unusually; change it by hand")
	}
	return rewritten, nil
}

var lineBreak = lazy.Regexp(`\r\n|\r|\n`)

type rewriter struct {
	lines []string
	// comments has each line of each comment, from its #.
	comments map[string]bool
	edits    []edit
}

// edit puts lines in the place of those from start up to end, which count from 0.
type edit struct {
	start, end int
	lines      []string
}

func (w *rewriter) noteComments(n *yaml.Node) {
	for line := range strings.SplitSeq(n.HeadComment+"\n"+n.LineComment+"\n"+n.FootComment, "\n") {
		w.comments[strings.TrimSpace(line)] = true
	}
	for _, child := range n.Content {
		w.noteComments(child)
	}
}

func (w *rewriter) edited() (lines []string) {
	slices.SortStableFunc(w.edits, func(a, b edit) int { return cmp.Or(a.start-b.start, a.end-b.end) })
	next := 0
	for _, e := range w.edits {
		lines = append(lines, w.lines[next:max(next, e.start)]...)
		lines = append(lines, e.lines...)
		next = max(next, e.end)
	}
	return append(lines, w.lines[next:]...)
}

// block edits within a list or mapping that has a line for each entry. It reports false, and edits nothing, for any other node.
func (w *rewriter) block(n *yaml.Node, have, want *jsontree.Value) bool {
	switch {
	case jsontree.Equal(have, want):
		return true
	case n.Style&yaml.FlowStyle != 0 || !isBlock(want) || have.Kind() != want.Kind():
		return false
	case n.Kind == yaml.MappingNode:
		return w.mapping(n, have, want)
	case n.Kind == yaml.SequenceNode:
		return w.sequence(n, have, want)
	}
	return false
}

func (w *rewriter) mapping(n *yaml.Node, have, want *jsontree.Value) bool {
	keys := map[string]*yaml.Node{}
	for pair := range slices.Chunk(n.Content, 2) {
		keys[unmask(pair[0])] = pair[0]
	}
	first := n.Content[0]
	column := first.Column - 1
	// A key that was merged in has no line to take out, and the first may share its line with a list's dash.
	lost := func(key string) bool {
		return !want.Has(key) && (keys[key] == nil || keys[key] == first && strings.Contains(w.lead(first.Line-1, column), "-"))
	}
	if slices.ContainsFunc(have.Keys(), lost) {
		return false
	}
	for pair := range slices.Chunk(n.Content, 2) {
		key, start := unmask(pair[0]), pair[0].Line-1
		if pair[0].Tag == "!!merge" || w.block(pair[1], have.Get(key), want.Get(key)) {
			continue
		}
		written := ""
		if want.Has(key) {
			written = Write(want.Pick(key))
		}
		w.replace(start, w.end(start, column, true), w.lead(start, column), written)
	}
	// A new key goes after the one that it follows in want.
	after := n.Content[len(n.Content)-2]
	for key, value := range want.Members() {
		if keys[key] != nil {
			after = keys[key]
		} else if !jsontree.Equal(have.Get(key), value) {
			at := w.end(after.Line-1, column, true)
			w.replace(at, at, strings.Repeat(" ", column), Write(want.Pick(key)))
		}
	}
	return true
}

func (w *rewriter) sequence(n *yaml.Node, have, want *jsontree.Value) bool {
	// The library gives the place of an entry's value. Its dash must start the same line.
	for _, entry := range n.Content {
		if strings.TrimSpace(w.lead(entry.Line-1, entry.Column-1)) != "-" {
			return false
		}
	}
	column := indentOf(w.lines[n.Content[0].Line-1])
	lead, end := strings.Repeat(" ", column), 0
	for i, entry := range n.Content {
		start := entry.Line - 1
		end = w.end(start, column, false)
		switch {
		case i >= want.Len():
			w.replace(start, end, lead, "")
		case !w.block(entry, have.At(i), want.At(i)):
			w.replace(start, end, lead, Write(jsontree.NewArray(want.At(i))))
		}
	}
	if want.Len() > have.Len() {
		w.replace(end, end, lead, Write(jsontree.NewArray(want.Items()[have.Len():]...)))
	}
	return true
}

// lead is what stands before a column of a line.
func (w *rewriter) lead(line, column int) string {
	text := w.lines[min(line, len(w.lines)-1)]
	return text[:min(column, len(text))]
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }

// end is the line after the entry that starts at a line and column. The comments after it belong to what follows.
func (w *rewriter) end(start, column int, isMember bool) int {
	end := start + 1
	for i := end; i < len(w.lines); i++ {
		text := strings.TrimSpace(w.lines[i])
		indent := indentOf(w.lines[i])
		if text == "" || text[0] == '#' && (w.comments[text] || indent <= column) {
			continue
		}
		// A member's list, and the bracket that closes its value, may stand right below its key.
		goesOn := text[0] == '}' || text[0] == ']' || isMember && indent == column && strings.HasPrefix(text+" ", "- ")
		if indent <= column && !goesOn {
			break
		}
		end = i + 1
	}
	return end
}

// replace puts text, its first line after lead, in the place of some lines. The comment of their first line stays
// on it, and their others go above.
func (w *rewriter) replace(start, end int, lead, text string) {
	var above, lines []string
	indent := strings.Repeat(" ", len(lead))
	for line := range strings.Lines(text) {
		lines = append(lines, lead+strings.TrimSuffix(line, "\n"))
		lead = indent
	}
	for i := start; i < end; i++ {
		switch comment := w.commentOn(w.lines[i]); {
		case comment == "":
		case i == start && len(lines) > 0:
			lines[0] += " " + comment
		default:
			above = append(above, indent+comment)
		}
	}
	w.edits = append(w.edits, edit{start, end, append(above, lines...)})
}

func (w *rewriter) commentOn(line string) string {
	line = strings.TrimSpace(line)
	for i := range len(line) {
		if line[i] == '#' && w.comments[line[i:]] {
			return line[i:]
		}
	}
	return ""
}
