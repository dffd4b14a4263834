package catalog

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/sluice-mcp/sluice/internal/model/workflow"
)

// ShortName is the form that look-ups use: nodes-base.slack, nodes-langchain.agent.
func ShortName(name string) string {
	if BuiltIn(name) {
		return strings.TrimPrefix(strings.TrimPrefix(name, "@n8n/"), "n8n-")
	}
	return name
}

// BareName is a type's name without its package.
func BareName(name string) string { return name[strings.LastIndexByte(name, '.')+1:] }

// Titled is Spaced with a capital at the start: googleSheets becomes "Google Sheets".
func Titled(name string) string {
	_, first := utf8.DecodeRuneInString(name)
	return Spaced(strings.ToUpper(name[:first]) + name[first:])
}

// Spaced puts a space before each capital that begins a word: googleSheets becomes "google Sheets".
func Spaced(name string) string {
	var out strings.Builder
	var last rune
	for _, r := range name {
		if unicode.IsUpper(r) && unicode.IsLower(last) {
			out.WriteByte(' ')
		}
		out.WriteRune(r)
		last = r
	}
	return out.String()
}

// BuiltIn reports whether a full type name lies in one of the two packages that ship with n8n.
func BuiltIn(name string) bool {
	return strings.HasPrefix(name, workflow.BasePrefix) || strings.HasPrefix(name, workflow.LangChainPrefix)
}

// PackageName is a type's name without the node.
func PackageName(name string) string { return strings.TrimSuffix(name, "."+BareName(name)) }
