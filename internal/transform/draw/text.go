package draw

import (
	"strings"

	"github.com/rivo/uniseg"

	"github.com/sluice-mcp/sluice/internal/base/visible"
	"github.com/sluice-mcp/sluice/internal/model/catalog"
)

// lowerWords turns notEmpty into not empty.
func lowerWords(name string) string { return strings.ToLower(catalog.Spaced(name)) }

// initials stands in for an icon.
func initials(title string) string {
	var out string
	for i, word := range strings.Fields(visible.Text(title, "")) {
		if i == 2 {
			break
		}
		first, _, _, _ := uniseg.FirstGraphemeClusterInString(word, -1)
		out += first
	}
	return out
}

// wrap breaks text into at most so many lines of so many columns, and ends with … if that is not enough.
// It breaks at a space if it can, or after a sign that joins words, as in a tool's name.
func wrap(text string, columns, most int) (lines []string) {
	text = strings.TrimSpace(visible.Text(text, ""))
	for text != "" {
		end, seam, used := 0, 0, 0
		for clusters := uniseg.NewGraphemes(text); clusters.Next(); {
			if clusters.Str() == " " {
				seam = end
			}
			used += clusters.Width()
			if used > columns && end > 0 {
				break
			}
			_, end = clusters.Positions()
			if strings.ContainsAny(clusters.Str(), "_-/") {
				seam = end
			}
		}
		if end < len(text) && len(lines) == most-1 {
			return append(lines, strings.TrimSpace(text[:end])+"…")
		}
		if end < len(text) && seam > 0 {
			end = seam
		}
		lines = append(lines, text[:end])
		text = strings.TrimSpace(text[end:])
	}
	return lines
}
