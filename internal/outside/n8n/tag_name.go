package n8n

import (
	"strings"
	"unicode"

	"github.com/sluice-mcp/sluice/internal/base/problem"
)

const maxTagLength = 24

// CheckTagName refuses a name that n8n gives to no tag. n8n's own answer would be that the tag exists already.
func CheckTagName(name string) error {
	length := 0
	for _, r := range strings.TrimSpace(name) {
		// n8n does not count the mark that makes a symbol an emoji.
		if !unicode.Is(unicode.Variation_Selector, r) {
			length++
		}
	}
	if length == 0 || length > maxTagLength {
		return problem.New(problem.InvalidArguments, "the tag %.80q has %d characters, and n8n takes 1 to %d", name, length, maxTagLength)
	}
	return nil
}
