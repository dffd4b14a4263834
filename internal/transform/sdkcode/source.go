package sdkcode

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"
)

// exportName is the variable to which "export default" is made to assign. With "=" it is as long as "export".
const exportName = "$out$"

// noBreakSpace is a space in JavaScript, and common in code copied from a page.
const noBreakSpace = "\u00a0"

// sourceText is the code as the parser can take it, with what is needed to find the user's lines and columns.
type sourceText struct {
	parsed string
	// breaks are the offsets of the line ends, and inserted those of the backslashes that the user did not write.
	breaks, inserted []int
	comments         []span
	// decorated is set for n8n-as-code's class.
	decorated bool
}

// place turns an offset of the parsed text into the line and the column that the user sees.
func (t *sourceText) place(offset int) (line, column int) {
	offset = max(0, min(offset, len(t.parsed)))
	index, _ := slices.BinarySearch(t.breaks, offset)
	start := 0
	if index > 0 {
		start = t.breaks[index-1] + 1
	}
	before, _ := slices.BinarySearch(t.inserted, start)
	upTo, _ := slices.BinarySearch(t.inserted, offset)
	return index + 1, utf8.RuneCountInString(t.parsed[start:offset]) - (upTo - before) + 1
}

type sourcePatterns struct{ imports, export, asConst, runtime, decorator, exportClass, annotation *regexp.Regexp }

var sourceSyntax = sync.OnceValue(func() sourcePatterns {
	const gap = `(?:[\s\xa0]|//[^\n]*\n|/\*[^*]*\*/)`
	return sourcePatterns{
		imports:     regexp.MustCompile(`^import(?:[\w$*{},]|` + gap + `)*(?:'[^'\n]*'|"[^"\n]*")`),
		export:      regexp.MustCompile(`^export` + gap + `+default\b`),
		asConst:     regexp.MustCompile(`^as[ \t\xa0]+const\b`),
		decorator:   regexp.MustCompile(`^@(workflow|node|links)[ \t]*\((\s*\))?`),
		exportClass: regexp.MustCompile(`^export(?:\s+default)?\s+class\b`),
		annotation:  regexp.MustCompile(`^:[\w \t<>\[\],.|]+[={]`),
		runtime:     regexp.MustCompile(`^(\{|\$\(|\$(today|now|json|input|binary|execution|workflow|vars|node|item|position|runIndex|prevNode|env|parameter|jmespath|if|min|max))`),
	}
})

// masker blanks the module and TypeScript syntax that the parser lacks, outside strings and comments.
type masker struct {
	rest     string
	out      []byte
	inserted []int
	// open has an entry for each unclosed brace: true for the ${ of a template.
	open     []bool
	comments []span
	// decorated is set from the first decorator on, and inDecorator while its argument is open, at decoratorDepth.
	decorated, inDecorator bool
	decoratorDepth         int
}

func prepare(source string) *sourceText {
	m := &masker{rest: strings.ReplaceAll(strings.TrimPrefix(source, "\uFEFF"), "\r\n", "\n")}
	for m.rest != "" {
		m.token()
	}
	text := &sourceText{parsed: string(m.out), inserted: m.inserted, comments: m.comments, decorated: m.decorated}
	for i, c := range m.out {
		if c == '\n' {
			text.breaks = append(text.breaks, i)
		}
	}
	return text
}

func (m *masker) keep(n int) {
	n = min(n, len(m.rest))
	m.out = append(m.out, m.rest[:n]...)
	m.rest = m.rest[n:]
}

// blank puts lead, and then spaces, in the place of the text that comes next. Lines and columns stay as they are.
func (m *masker) blank(text, lead string) {
	m.out = append(m.out, lead...)
	for _, r := range text[len(lead):] {
		if r != '\n' {
			r = ' '
		}
		m.out = append(m.out, byte(r))
	}
	m.rest = m.rest[len(text):]
}

func (m *masker) comment(end string) {
	start := len(m.out)
	m.keep(2)
	before, _, _ := strings.Cut(m.rest, end)
	m.keep(len(before) + len(strings.TrimSpace(end)))
	m.comments = append(m.comments, span{start, len(m.out)})
}

// classSyntax turns @node({…}) into $node={…}; and so for the other decorators, and blanks the type of a field or
// a method. It reports whether there was any of that.
func (m *masker) classSyntax() bool {
	switch c, atDecorator := m.rest[0], m.inDecorator && len(m.open) == m.decoratorDepth; {
	case c == '@':
		found := sourceSyntax().decorator.FindStringSubmatch(m.rest)
		if found == nil {
			return false
		}
		m.decorated = true
		m.inDecorator = found[2] == ""
		m.decoratorDepth = len(m.open)
		if m.inDecorator {
			m.blank(found[0], "$"+found[1]+"=")
		} else {
			m.blank(found[0], "$"+found[1]+";")
		}
	case atDecorator && c == ',':
		m.blank(",", "")
	case atDecorator && c == ')':
		m.inDecorator = false
		m.blank(")", ";")
	case c == ':' && m.decorated && len(m.open) == 1 && !m.inDecorator:
		found := sourceSyntax().annotation.FindString(m.rest[:min(len(m.rest), 200)])
		if found == "" {
			return false
		}
		m.blank(found[:len(found)-1], "")
	default:
		return false
	}
	return true
}

func (m *masker) token() {
	switch c := m.rest[0]; {
	case strings.HasPrefix(m.rest, "//"):
		m.comment("\n")
	case strings.HasPrefix(m.rest, "/*"):
		m.comment("*/")
	case m.classSyntax():
	case c == '\'' || c == '"':
		end := 1
		for ; end < len(m.rest) && m.rest[end] != c && m.rest[end] != '\n'; end++ {
			if m.rest[end] == '\\' {
				end++
			}
		}
		m.keep(end + 1)
	case c == '`':
		m.template()
	case c == '{':
		m.open = append(m.open, false)
		m.keep(1)
	case c == '}' && len(m.open) > 0:
		inTemplate := m.open[len(m.open)-1]
		m.open = m.open[:len(m.open)-1]
		if inTemplate {
			m.template()
		} else {
			m.keep(1)
		}
	case strings.HasPrefix(m.rest, noBreakSpace):
		m.out = append(m.out, ' ')
		m.rest = m.rest[len(noBreakSpace):]
	case wordByte(c):
		m.word()
	default:
		m.keep(1)
	}
}

func wordByte(c byte) bool {
	return c >= 0x80 || c == '_' || c == '$' || c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z'
}

func (m *masker) word() {
	end := 1
	for end < len(m.rest) && wordByte(m.rest[end]) && !strings.HasPrefix(m.rest[end:], noBreakSpace) {
		end++
	}
	found, lead := "", ""
	switch word := m.rest[:end]; {
	case bytes.HasSuffix(m.out, []byte(".")):
	case word == "import" && len(m.open) == 0:
		found, lead = sourceSyntax().imports.FindString(m.rest), ";"
	case word == "export" && m.decorated && sourceSyntax().exportClass.MatchString(m.rest):
		found = sourceSyntax().exportClass.FindString(m.rest)
		found = found[:len(found)-len("class")]
	case word == "export" && len(m.open) == 0:
		found, lead = sourceSyntax().export.FindString(m.rest), exportName+"="
	case word == "as":
		found = sourceSyntax().asConst.FindString(m.rest)
	}
	if found == "" {
		if lead != "" {
			end = len(m.rest) // The parser stops at this word.
		}
		m.keep(end)
		return
	}
	m.blank(found, lead)
}

// template copies a template's text up to its end or next ${. As in n8n, a ${ stays text if it reads one of n8n's
// run-time variables or stands between escaped backticks: it belongs to the code that the template holds.
func (m *masker) template() {
	m.keep(1)
	nested := false
	for m.rest != "" {
		switch {
		case m.rest[0] == '`':
			m.keep(1)
			return
		case m.rest[0] == '\\':
			nested = nested != strings.HasPrefix(m.rest, "\\`")
			m.keep(2)
		case !strings.HasPrefix(m.rest, "${"):
			m.keep(1)
		case nested || sourceSyntax().runtime.MatchString(m.rest[2:min(len(m.rest), 16)]):
			m.inserted = append(m.inserted, len(m.out))
			m.out = append(m.out, '\\')
			m.keep(2)
		default:
			m.open = append(m.open, true)
			m.keep(2)
			return
		}
	}
}
