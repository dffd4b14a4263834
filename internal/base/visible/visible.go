// Package visible keeps text that others wrote from steering a terminal, or from passing for other text.
package visible

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"
)

// Text spells out the characters that would hide or reorder text, or that XML forbids, but for those to keep.
// It spells them as JSON does, so JSON still means the same afterwards.
func Text(text, keep string) string {
	var out strings.Builder
	for _, r := range text {
		if !hidden(r) || strings.ContainsRune(keep, r) {
			out.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	return out.String()
}

func hidden(r rune) bool {
	if r <= unicode.MaxLatin1 {
		return unicode.IsControl(r)
	}
	return unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp, unicode.Noncharacter_Code_Point)
}
