package nodedocs

import (
	"html"
	"slices"
	"strings"
	"unicode"

	"github.com/sluice-mcp/sluice/internal/base/lazy"
	"github.com/sluice-mcp/sluice/internal/base/suggest"
)

// Only real tags go: descriptions also hold things like <name@example.com> and <your-id>.
var (
	inlineTags = lazy.Regexp(`(?i)</?(a|b|i|u|em|strong|code|span|small|img|script|style|iframe)(\s[^<>]*)?/?>`)
	blockTags  = lazy.Regexp(`(?i)</?(br|p|div|ul|ol|li|pre|hr|h[1-6]|table|tr|td|th)(\s[^<>]*)?/?>`)
)

// plain makes one line of text, without HTML or control characters, of at most about limit bytes.
func plain(text string, limit int) string {
	if limit == 0 {
		return ""
	}
	if strings.Contains(text, "<") {
		text = blockTags().ReplaceAllString(inlineTags().ReplaceAllString(text, ""), " ")
	}
	text = strings.Join(strings.FieldsFunc(html.UnescapeString(text), func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r) || unicode.Is(unicode.Cf, r)
	}), " ")
	if len(text) <= limit {
		return text
	}
	if end := strings.LastIndex(strings.ReplaceAll(text[:limit], "e.g. ", "e.g.,"), ". "); end > limit/3 {
		return text[:end+1]
	}
	return suggest.Cut(text, limit)
}

// sdkWords mark advice about n8n's builder SDK, which would mislead someone who writes JSON.
var sdkWords = []string{"SDK", "subnodes", "expr(", "nodeJson(", "placeholder(", "newCredential(", "fromAi(", "`.", "()`", "@builderHint"}

// advice is a builder hint without its sentences about the SDK.
func advice(hint string, limit int) string {
	if hint == "" {
		return ""
	}
	sentences := slices.DeleteFunc(strings.SplitAfter(plain(hint, MaxAnswer), ". "), func(sentence string) bool {
		return slices.ContainsFunc(sdkWords, func(word string) bool { return strings.Contains(sentence, word) })
	})
	return plain(strings.Join(sentences, ""), limit)
}

// fold keeps letters and digits, in lower case.
func fold(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, text)
}

// label returns a display name unless it only respells the name.
func label(displayName, name string) string {
	displayName = strings.TrimSuffix(strings.TrimSuffix(displayName, " Name or ID"), " Names or IDs")
	if fold(displayName) == fold(name) {
		return ""
	}
	return plain(displayName, 80)
}
