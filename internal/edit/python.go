package edit

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A pythonRef is the string literal in _('Name'), _node["Name"] or _items('Name'), or the name in _node.Name.
type pythonRef struct {
	name       string
	start, end int
	// quote is "" for the dotted form, whose span starts at the dot.
	quote string
}

// pythonScanner tells code from comments and strings, which is all that finding references takes.
type pythonScanner struct {
	code string
	at   int
	refs []pythonRef
}

// maxFieldDepth bounds f-strings inside f-strings, far above Python's use.
const maxFieldDepth = 50

func pythonRefs(code string) []pythonRef {
	s := pythonScanner{code: code}
	s.scan(0)
	return s.refs
}

// scan reads code to its end or, at a depth, to the brace that closes an f-string's field.
func (s *pythonScanner) scan(depth int) {
	for braces := 0; s.at < len(s.code); {
		switch c := s.code[s.at]; {
		case c == '#' && depth == 0:
			line, _, _ := strings.Cut(s.code[s.at:], "\n")
			s.at += len(line)
		case c == '\'' || c == '"':
			s.literal("", depth)
		case c == '}' && braces == 0 && depth > 0:
			s.at++
			return
		case c == '{':
			braces++
			s.at++
		case c == '}':
			braces--
			s.at++
		default:
			s.word(depth)
		}
	}
}

func (s *pythonScanner) word(depth int) {
	member := s.at > 0 && s.code[s.at-1] == '.'
	word := s.identifier()
	switch {
	case word == "":
		s.at++
	case s.atQuote() && len(word) <= 2:
		s.literal(strings.ToLower(word), depth)
	case member:
	case word == "_node" && s.take("."):
		start := s.at - 1
		if name := s.identifier(); name != "" {
			s.refs = append(s.refs, pythonRef{name: name, start: start, end: s.at})
		}
	case word == "_node" && s.take("["), (word == "_" || word == "_items") && s.take("("):
		if s.skipSpace(); s.atQuote() {
			ref := s.literal("", depth)
			if s.skipSpace(); s.take(")") || s.take("]") || s.take(",") {
				s.refs = append(s.refs, ref)
			}
		}
	}
}

func (s *pythonScanner) identifier() string {
	start := s.at
	for s.at < len(s.code) {
		r, size := utf8.DecodeRuneInString(s.code[s.at:])
		if !inIdentifier(r) {
			break
		}
		s.at += size
	}
	return s.code[start:s.at]
}

func inIdentifier(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }

func (s *pythonScanner) take(token string) bool {
	found := strings.HasPrefix(s.code[s.at:], token)
	if found {
		s.at += len(token)
	}
	return found
}

func (s *pythonScanner) skipSpace() {
	s.at = len(s.code) - len(strings.TrimLeft(s.code[s.at:], " \t\r\n"))
}

func (s *pythonScanner) atQuote() bool {
	return s.at < len(s.code) && (s.code[s.at] == '\'' || s.code[s.at] == '"')
}

// literal reads the string that starts here, and scans the code in the fields of an f-string.
func (s *pythonScanner) literal(prefix string, depth int) pythonRef {
	start, quote := s.at, s.code[s.at:s.at+1]
	if triple := strings.Repeat(quote, 3); strings.HasPrefix(s.code[s.at:], triple) {
		quote = triple
	}
	s.at += len(quote)
	formatted := strings.Contains(prefix, "f") && depth < maxFieldDepth
	var text strings.Builder
	for s.at < len(s.code) && !s.take(quote) && (len(quote) > 1 || !s.take("\n")) {
		switch {
		case formatted && s.take("{{"):
		case formatted && s.take("{"):
			s.scan(depth + 1)
		case s.take(`\'`), s.take(`\"`):
			text.WriteByte(s.code[s.at-1])
		case s.take("\\\n"):
		default:
			r, _, rest, err := strconv.UnquoteChar(s.code[s.at:], 0)
			if err != nil { // Python keeps the backslash of an escape that it does not know
				r, rest = '\\', s.code[s.at+1:]
			}
			text.WriteRune(r)
			s.at = len(s.code) - len(rest)
		}
	}
	return pythonRef{name: text.String(), start: start, end: s.at, quote: quote}
}

func renameInPython(code, old, name string) string {
	var out strings.Builder
	copied := 0
	for _, ref := range slices.DeleteFunc(pythonRefs(code), func(ref pythonRef) bool { return ref.name != old }) {
		out.WriteString(code[copied:ref.start])
		copied = ref.end
		first, _ := utf8.DecodeRuneInString(name)
		switch {
		case ref.quote != "":
			out.WriteString(quotePython(name, ref.quote))
		case !unicode.IsDigit(first) && strings.TrimFunc(name, inIdentifier) == "":
			out.WriteString("." + name)
		default:
			out.WriteString("[" + quotePython(name, `"`) + "]")
		}
	}
	return out.String() + code[copied:]
}

func quotePython(text, quote string) string {
	return quote + strings.NewReplacer(`\`, `\\`, quote[:1], `\`+quote[:1], "\n", `\n`, "\r", `\r`).Replace(text) + quote
}
