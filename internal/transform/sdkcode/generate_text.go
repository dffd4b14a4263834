package sdkcode

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
)

const (
	indent = "  "
	// inlineBytes is the longest list or object that stays on one line.
	inlineBytes = 72
)

// layout is a piece of code: a text, or a list or object that breaks into lines when it is long.
type layout struct {
	key, open, shut string
	parts           []*layout
	size            int
	tall            bool
}

func atom(text string) *layout {
	return &layout{open: text, size: len(text), tall: strings.Contains(text, "\n")}
}

// add takes the key "" for an item of a list.
func (l *layout) add(key string, part *layout) {
	if l.open == "{" && key != "" {
		part.key = propertyKey(key) + ": "
	}
	l.parts = append(l.parts, part)
	l.size += len(part.key) + part.size + len(", ") + 2*len(part.shut)
	l.tall = l.tall || part.tall
}

func (l *layout) format(depth int) string { return l.formatAt(strings.Repeat(indent, depth), indent) }

// formatAt is for a line that is indented by margin, in a text that indents by unit.
func (l *layout) formatAt(margin, unit string) string {
	var out strings.Builder
	l.print(&out, "\n"+margin, unit)
	return out.String()
}

func (l *layout) print(out *strings.Builder, margin, unit string) {
	out.WriteString(l.key + l.open)
	first, between, last := "", ", ", ""
	if l.tall || l.size > inlineBytes {
		first, between, last = margin+unit, ","+margin+unit, ","+margin
	} else if l.open == "{" {
		first, last = " ", " "
	}
	for i, part := range l.parts {
		if i == 0 {
			out.WriteString(first)
		} else {
			out.WriteString(between)
		}
		part.print(out, margin+unit, unit)
	}
	if len(l.parts) > 0 {
		out.WriteString(last)
	}
	out.WriteString(l.shut)
}

// literal spells a JSON value. Only among parameters does a leading = make an expression.
func (g *generator) literal(v *jsontree.Value, parameters bool) *layout {
	switch v.Kind() {
	case jsontree.Object:
		object := &layout{open: "{", shut: "}"}
		for key, member := range v.Members() {
			part := g.literal(member, parameters)
			part.key = propertyKey(key) + ": "
			object.add("", part)
		}
		return object
	case jsontree.Array:
		list := &layout{open: "[", shut: "]"}
		for _, item := range v.Items() {
			list.add("", g.literal(item, parameters))
		}
		return list
	case jsontree.String:
		if body, ok := strings.CutPrefix(v.Str(), "="); ok && parameters && !strings.HasPrefix(body, "=") {
			return atom(g.use("expr") + "(" + quoted(body) + ")")
		}
		return atom(quoted(v.Str()))
	default:
		return atom(v.String())
	}
}

func propertyKey(key string) string {
	if key != "" && key[0] > '9' && !strings.ContainsFunc(key, func(r rune) bool {
		return r > unicode.MaxASCII || r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r)
	}) {
		return key
	}
	return escaped(key, '"')
}

// quoted spells a string with the quotes that need the fewest escapes, and as a template if it has several lines.
func quoted(text string) string {
	switch {
	case strings.Contains(strings.TrimSpace(text), "\n"):
		return escaped(text, '`')
	// n8n takes a single quote after [ or $( for one that was left unescaped.
	case strings.Contains(text, "'") || strings.HasSuffix(text, "[") || strings.HasSuffix(strings.TrimRight(text, `\`), "$("):
		return escaped(text, '"')
	}
	return escaped(text, '\'')
}

// escaped also spells out what a reviewer could not see, or what would act on a terminal.
func escaped(text string, quote rune) string {
	var out strings.Builder
	out.WriteRune(quote)
	for i, r := range text {
		switch {
		case r == quote || r == '\\' || quote == '`' && strings.HasPrefix(text[i:], "${"):
			out.WriteString(`\` + string(r))
		case quote == '`' && (r == '\n' || r == '\t') || unicode.IsPrint(r):
			out.WriteRune(r)
		case r == '\n':
			out.WriteString(`\n`)
		case r == '\r':
			out.WriteString(`\r`)
		case r == '\t':
			out.WriteString(`\t`)
		default:
			for _, unit := range utf16.AppendRune(nil, r) {
				fmt.Fprintf(&out, `\u%04x`, unit)
			}
		}
	}
	out.WriteRune(quote)
	return out.String()
}
