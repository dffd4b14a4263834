package yamltree

import (
	"bytes"
	"errors"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/lazy"
)

// The library reads YAML 1.1. Settings and suites have always taken these spellings as well:
//
//   - a "%YAML 1.2" line;
//   - U+0085, U+2028 and U+2029 as text, where 1.1 breaks the line;
//   - JSON's escape for a character such as an emoji, "\ud83d\ude00";
//   - bytes that are not UTF-8, such as in a comment, each of which is read as U+FFFD;
//   - {key:value}, without the space.
//
// Characters are kept from the library behind U+FDD0 to U+FDD3, which Unicode reserves for such use within a program.
var (
	maskBreaks   = strings.NewReplacer("\u0085", "\ufdd0", "\u2028", "\ufdd1", "\u2029", "\ufdd2")
	unmaskBreaks = strings.NewReplacer("\ufdd0", "\u0085", "\ufdd1", "\u2028", "\ufdd2", "\u2029")

	versionLine = lazy.Regexp(`(?m)^%YAML 1\.2`)
	escapedPair = lazy.Regexp(`\\u([dD][89abAB][[:xdigit:]]{2})\\u([dD][c-fC-F][[:xdigit:]]{2})`)
	maskedPair  = lazy.Regexp(`\x{fdd3}([[:xdigit:]]{4})([[:xdigit:]]{4})`)
)

func mask(raw []byte) []byte {
	text := maskBreaks.Replace(string([]rune(string(raw))))
	text = versionLine().ReplaceAllString(text, "%YAML 1.1")
	return []byte(escapedPair().ReplaceAllString(text, "\ufdd3${1}${2}"))
}

func unmask(scalar *yaml.Node) string {
	// All masks begin with these bytes. Without one, the aliases of a text share its memory.
	if !strings.Contains(scalar.Value, "\xef\xb7") {
		return scalar.Value
	}
	return maskedPair().ReplaceAllStringFunc(unmaskBreaks.Replace(scalar.Value), func(masked string) string {
		escape := maskedPair().ReplaceAllString(masked, `\u${1}\u${2}`)
		if scalar.Style&yaml.DoubleQuotedStyle == 0 {
			return escape
		}
		character, _ := jsontree.ParseText(`"` + escape + `"`)
		return character.Str()
	})
}

// splitAtColon makes a key and a value of {key:value}, which to the library is one key without a value.
func (r *reader) splitAtColon(key, value *yaml.Node) (newKey, newValue *yaml.Node) {
	name, text, found := strings.Cut(key.Value, ":")
	if !found || key.Style != 0 || value.ShortTag() != "!!null" || value.Value != "" {
		return key, value
	}
	left, right := *key, *key
	left.Value = name
	right.Value = text
	if strings.HasPrefix(text, `"`) || strings.HasPrefix(text, `'`) {
		right.Style = yaml.SingleQuotedStyle
		if yaml.Unmarshal([]byte(text), &right.Value) != nil {
			r.fault(key, "put a space after the colon of %q", name)
		}
	}
	return &left, &right
}

// parseUnindented is parse that also takes JSON which was pasted without indenting it to its place.
// The library refuses such a line at its colon or at the tab before a closing bracket. Spaces there mean nothing,
// so they are added and the text is parsed again, for as long as that takes little work.
func parseUnindented(text []byte) ([]*yaml.Node, error) {
	const padding, maxWork = 64, 8 << 20
	var lastErr error
	for work, lastLine := 0, 0; ; {
		bodies, err := parse(text)
		cause, refused := errors.AsType[*yaml.LoadError](err)
		if !refused {
			return bodies, err
		}
		if cause.Mark.Line == lastLine && lastErr != nil {
			return nil, lastErr
		}
		runes := bytes.Runes(text)
		at := min(cause.Mark.Index, len(runes))
		// Parsing stops at the fault, and costs far more for each byte than copying does.
		work += at + len(text)/32
		if work > maxWork || !paddable().MatchString(string(runes[at:])) {
			return nil, err
		}
		text = []byte(string(slices.Insert(runes, at, slices.Repeat([]rune{' '}, padding)...)))
		lastErr = err
		lastLine = cause.Mark.Line
	}
}

var paddable = lazy.Regexp(`^(:|\t+[\]}])`)
