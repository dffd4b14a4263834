package workfile

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
	"github.com/sluice-mcp/sluice/internal/transform/sdkcode"
)

// With returns the document with one workflow in the place of each entry, whose own tree must not have been changed.
// All that stays the same keeps its bytes, and what is new is laid out like its neighbours.
func (d *Document) With(workflows []*workflow.Workflow) (*Document, error) {
	if d.Form != JSON {
		patched, err := sdkcode.PatchFile(string(d.Text), workflows[0])
		if err != nil {
			return nil, err
		}
		return compile([]byte(patched))
	}
	s := newSplicer(d.Text)
	copied := 0
	for i, e := range d.Entries {
		value := workflows[i].JSON()
		if e.bare() {
			value = value.Get("nodes")
			if e.source.Is(jsontree.Object) {
				value = value.At(0)
			}
		}
		s.out.WriteString(s.text[copied:e.Offset()])
		s.write(e.source, value, "")
		copied = s.end(e.source)
	}
	s.out.WriteString(s.text[copied:])
	changed, err := Parse(s.out.Bytes())
	if err != nil || !slices.EqualFunc(changed.Entries, workflows, func(e Entry, wf *workflow.Workflow) bool {
		return jsontree.Equal(e.Workflow.JSON(), wf.JSON())
	}) {
		return nil, cannotHold()
	}
	return changed, nil
}

func cannotHold() error {
	return problem.New(problem.WouldLoseData, "its form cannot hold the changed workflow").
		WithHint("Put the nodes in an object with nodes and connections.")
}

const blanks = " \t\r\n"

// splicer writes a changed tree out of the pieces of the text that the old one was parsed from.
type splicer struct {
	text string
	// indent is one level of the text's indentation.
	indent string
	out    bytes.Buffer
}

func newSplicer(text []byte) *splicer { return &splicer{text: string(text), indent: indentOf(text)} }

// indentOf takes one level of indentation from a text's second line.
func indentOf(text []byte) string {
	_, second, _ := bytes.Cut(bytes.TrimLeft(text, blanks), []byte("\n"))
	second = bytes.TrimLeft(second, "\r\n")
	indent := second[:len(second)-len(bytes.TrimLeft(second, " \t"))]
	return cmp.Or(string(indent), "  ")
}

// write puts value where old, which may be nil, stood. margin starts a new line at that depth, and is "" within a line.
func (s *splicer) write(old, value *jsontree.Value, margin string) {
	switch {
	case old != nil && jsontree.Equal(old, value):
		s.out.WriteString(s.text[old.Offset():s.end(old)])
	case old.Kind() == value.Kind() && old.Len() > 0 && value.Len() > 0:
		s.container(old, value)
	case margin == "":
		s.out.Write(value.Bytes())
	default:
		s.out.WriteString(strings.ReplaceAll(string(value.Indented(s.indent)), "\n", margin))
	}
}

// piece is what stands before one child of a container: the comma and blanks, and in an object the key and the colon.
type piece struct{ gap, key, colon string }

func (s *splicer) pieces(container *jsontree.Value) (pieces []piece, closing string) {
	at := container.Offset() + 1
	for i := range container.Len() {
		item := child(container, i)
		p := piece{gap: s.text[at:item.Offset()]}
		if first, last := strings.IndexByte(p.gap, '"'), strings.LastIndexByte(p.gap, '"')+1; first >= 0 {
			p = piece{p.gap[:first], p.gap[first:last], p.gap[last:]}
		}
		pieces = append(pieces, p)
		at = s.end(item)
	}
	return pieces, s.text[at:s.end(container)]
}

func (s *splicer) container(old, value *jsontree.Value) {
	pieces, closing := s.pieces(old)
	usual := pieces[len(pieces)-1]
	if len(pieces) == 1 {
		usual.gap = "," + usual.gap
		if usual.gap == "," && usual.colon == ": " {
			usual.gap = ", "
		}
	}
	s.out.WriteByte(s.text[old.Offset()])
	for j, i := range pair(old, value) {
		p := usual
		if i >= 0 {
			p = pieces[i]
		}
		if j == 0 {
			p.gap = pieces[0].gap
		} else if i == 0 {
			p.gap = usual.gap
		}
		if value.Is(jsontree.Object) && (i < 0 || old.Keys()[i] != value.Keys()[j]) {
			p.key = jsontree.NewString(value.Keys()[j]).String()
		}
		s.out.WriteString(p.gap + p.key + p.colon)
		s.write(child(old, i), child(value, j), marginOf(p.gap))
	}
	s.out.WriteString(closing)
}

func marginOf(gap string) string {
	at := strings.LastIndexByte(gap, '\n')
	if at < 0 {
		return ""
	}
	if strings.HasSuffix(gap[:at], "\r") {
		at--
	}
	return strings.ReplaceAll(gap[at:], ",", " ")
}

// pair gives, for each child of value, the index of the child of old that it came from, or -1.
// A wrong guess costs only layout.
func pair(old, value *jsontree.Value) []int {
	from, taken := slices.Repeat([]int{-1}, value.Len()), make([]bool, old.Len())
	match := func(identity func(container *jsontree.Value, i int) any) {
		free := map[any][]int{}
		for i := range taken {
			if !taken[i] {
				id := identity(old, i)
				free[id] = append(free[id], i)
			}
		}
		for j := range from {
			if from[j] >= 0 {
				continue
			}
			if id := identity(value, j); len(free[id]) > 0 {
				from[j] = free[id][0]
				free[id] = free[id][1:]
				taken[from[j]] = true
			}
		}
	}
	if old.Is(jsontree.Object) {
		match(func(c *jsontree.Value, i int) any { return c.Keys()[i] })
	}
	match(func(c *jsontree.Value, i int) any { return child(c, i).Offset() }) // a clone keeps offsets
	match(func(c *jsontree.Value, i int) any { return string(child(c, i).Canonical()) })
	match(func(*jsontree.Value, int) any { return nil }) // the rest, in order
	return from
}

func child(container *jsontree.Value, i int) *jsontree.Value {
	if i >= 0 && container.Is(jsontree.Object) {
		return container.Get(container.Keys()[i])
	}
	return container.At(i)
}

// end is the offset just past a value of the text.
func (s *splicer) end(v *jsontree.Value) int {
	at := v.Offset() + 1
	switch v.Kind() {
	case jsontree.Object, jsontree.Array:
		if v.Len() > 0 {
			at = s.end(child(v, v.Len()-1))
		}
		return at + strings.IndexAny(s.text[at:], "}]") + 1
	case jsontree.String:
		for ; s.text[at] != '"'; at++ {
			if s.text[at] == '\\' {
				at++
			}
		}
		return at + 1
	default:
		return v.Offset() + len(v.String())
	}
}
