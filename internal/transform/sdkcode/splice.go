package sdkcode

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
)

// splicer collects changes to a source. Offsets are those of the parsed text, which has the source's lines and columns.
type splicer struct {
	text *sourceText
	// lines are those of the source, and unit is one level of its indentation.
	lines   []string
	unit    string
	splices []splice
}

// span is a range of the parsed text.
type span struct{ start, end int }

func (s span) holds(at int) bool { return s.start <= at && at < s.end }

type splice struct {
	span
	text string
}

func (s *splicer) insert(at int, text string) {
	s.splices = append(s.splices, splice{span{at, at}, text})
}

// replace keeps the comments in the range, by putting them before the new text.
func (s *splicer) replace(old span, text string) {
	s.splices = append(s.splices, splice{old, s.commentLines(old) + text})
}

// commentLines has the comments in a range, each followed by a new line at the range's depth.
func (s *splicer) commentLines(r span) string {
	var lines strings.Builder
	for _, comment := range s.commentsIn(r) {
		lines.WriteString(s.source(comment) + "\n" + s.margin(r.start))
	}
	return lines.String()
}

// remove takes the comma or semicolon after the range too, and its lines if nothing else stands on them.
// Its comments stay, as nobody but their author can tell whether they still matter.
func (s *splicer) remove(old span) {
	parsed, comments := s.text.parsed, s.commentLines(old)
	if old.end < len(parsed) && strings.IndexByte(",;", parsed[old.end]) >= 0 {
		old.end++
	}
	start, end := s.lineStart(old.start), s.lineEnd(old.end)
	switch {
	case strings.TrimSpace(parsed[old.end:end]) != "":
	case comments != "":
		comments = strings.TrimRight(comments, " \t\n")
	case strings.TrimSpace(parsed[start:old.start]) == "":
		old = span{start, min(end+1, len(parsed))}
		if strings.HasSuffix(parsed[:start], "\n\n") && strings.HasPrefix(parsed[old.end:], "\n") {
			old.end++
		}
	}
	s.splices = append(s.splices, splice{old, comments})
}

func (s *splicer) commentsIn(r span) []span {
	from := func(at int) int {
		i, _ := slices.BinarySearchFunc(s.text.comments, at, func(comment span, at int) int { return comment.start - at })
		return i
	}
	return s.text.comments[from(r.start):from(r.end)]
}

func (s *splicer) lineStart(at int) int { return strings.LastIndexByte(s.text.parsed[:at], '\n') + 1 }

func (s *splicer) lineEnd(at int) int {
	line, _, _ := strings.Cut(s.text.parsed[at:], "\n")
	return at + len(line)
}

// after is where something can follow what ends at an offset: at the end of its line, if only punctuation or a
// comment comes before that. It is -1 otherwise.
func (s *splicer) after(at int) int {
	end := s.lineEnd(at)
	if rest := strings.TrimLeft(s.text.parsed[at:end], ",; \t"); rest == "" || strings.HasPrefix(rest, "//") {
		return end
	}
	return -1
}

// margin is the indentation of the line at an offset.
func (s *splicer) margin(at int) string {
	number, _ := s.text.place(at)
	line := s.lines[number-1]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

// spell writes a value, indented for the line at an offset. An expression is plain text, as expr may not be imported.
func (s *splicer) spell(value *jsontree.Value, at int) string {
	return new(generator).literal(value, false).formatAt(s.margin(at), s.unit)
}

// locate gives the index of a line of the source, and an offset in that line.
func (s *splicer) locate(at int) (line, offset int) {
	number, column := s.text.place(at)
	for offset := range s.lines[number-1] {
		column--
		if column == 0 {
			return number - 1, offset
		}
	}
	return number - 1, len(s.lines[number-1])
}

// source returns a range as it was written.
func (s *splicer) source(r span) string {
	first, start := s.locate(r.start)
	last, end := s.locate(r.end)
	text := strings.Join(s.lines[first:last+1], "\n")
	return text[start : len(text)-len(s.lines[last])+end]
}

// result is the source with the splices made.
func (s *splicer) result() string {
	slices.SortStableFunc(s.splices, func(a, b splice) int { return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(a.end, b.end)) })
	var out strings.Builder
	copied := 0
	for _, one := range s.splices {
		switch {
		case one.start >= copied:
			out.WriteString(s.source(span{copied, one.start}) + one.text)
			copied = one.end
		case one.text == "": // Two removals may both take the blank line between them.
			copied = max(copied, one.end)
		}
	}
	return out.String() + s.source(span{copied, len(s.text.parsed)})
}
