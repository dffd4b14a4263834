// Package suggest finds the name that someone probably meant, and words lists for messages.
package suggest

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"
)

// Names longer than this are not typed by hand, and comparing them would be slow.
const maxLength = 200

// Nearest returns the candidate that looks like a slip of name, if one clearly does.
// Case, spaces, dashes and underscores do not count.
func Nearest(name string, candidates []string) (nearest string, ok bool) {
	if len(name) > maxLength {
		return "", false
	}
	folded := fold(name)
	best, tied := len(folded)/4+1, false
	if len(folded) < 3 {
		best = 0
	}
	for _, candidate := range candidates {
		other := fold(candidate)
		if candidate == name || candidate == nearest || max(len(other)-len(folded), len(folded)-len(other)) > best {
			continue
		}
		switch d := distance(folded, other); {
		case d < best, d == best && !ok:
			nearest, best, ok, tied = candidate, d, true, false
		case d == best:
			tied = true
		}
	}
	if tied {
		return "", false
	}
	return nearest, ok
}

// distance counts two swapped neighbours as the one slip that they are.
func distance(a, b string) int {
	d := levenshtein.ComputeDistance(a, b)
	if d == 2 && len(a) == len(b) {
		i := 0
		for a[i] == b[i] {
			i++
		}
		if i+1 < len(a) && a[i] == b[i+1] && a[i+1] == b[i] && a[i+2:] == b[i+2:] {
			return 1
		}
	}
	return d
}

func fold(s string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || unicode.IsSpace(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, s)
}

// DidYouMean returns ` Did you mean "x"?`, or "" if nothing is near.
func DidYouMean(name string, candidates []string) string {
	if nearest, ok := Nearest(name, candidates); ok {
		return fmt.Sprintf(" Did you mean %q?", nearest)
	}
	return ""
}

// maxListed keeps a message short when there are hundreds of choices.
const maxListed = 12

// List quotes the names for a message: "a", "b" and 30 more.
func List(names []string) string {
	quoted := make([]string, 0, maxListed)
	for _, name := range names[:min(len(names), maxListed)] {
		quoted = append(quoted, strconv.Quote(name))
	}
	list := strings.Join(quoted, ", ")
	if len(names) > maxListed {
		list += fmt.Sprintf(" and %d more", len(names)-maxListed)
	}
	return list
}
