package rehearse

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"testing"
)

func TestByteRunsAreWhatTheirPatternsWouldFind(t *testing.T) {
	patterns := map[*byteRun]*regexp.Regexp{
		base64Run: regexp.MustCompile(`[\w+/-]{11,}={0,2}`), hexRun: regexp.MustCompile(`[[:xdigit:]]{16,}`), readable: regexp.MustCompile(`[ -~]{8,}`),
	}
	pieces := []string{"0123abcd", "ABCDEF", "z_+/-", "7", "=", "==", " ", "\n", "ü", "\xff"}
	chance := rand.New(rand.NewPCG(1, 1))
	for range 2000 {
		text := ""
		for range chance.IntN(16) {
			text += pieces[chance.IntN(len(pieces))]
		}
		for run, pattern := range patterns {
			if got, want := run.findAll(text), pattern.FindAllString(text, -1); !slices.Equal(got, want) {
				t.Fatalf("in %q, found %q where %s finds %q", text, got, pattern, want)
			}
		}
	}
}
