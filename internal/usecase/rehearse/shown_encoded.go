package rehearse

import (
	"encoding/base64"
	"encoding/hex"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
)

// Code may encode a file's secret, as for Basic authentication. Whoever reads the output could decode it again.

var (
	// base64Run and hexRun are long enough for eight bytes, as a shorter secret is not told from other text.
	base64Run = runOf(`[\w+/-]`, 11, 2)
	hexRun    = runOf(`[[:xdigit:]]`, 16, 0)
	readable  = runOf(`[ -~]`, 8, 0)

	toStandardBase64 = strings.NewReplacer("-", "+", "_", "/", "=", "")
)

// byteRun finds stretches of certain bytes. A regular expression would take a third of a comparison's time to do so.
type byteRun struct {
	has [256]bool
	// least is the shortest length, and padding how many = may follow.
	least, padding int
}

func runOf(class string, least, padding int) *byteRun {
	run, pattern := &byteRun{least: least, padding: padding}, regexp.MustCompile(class)
	for b := range byte(utf8.RuneSelf) {
		run.has[b] = pattern.Match([]byte{b})
	}
	return run
}

func (r *byteRun) findAll(text string) (found []string) {
	start := 0
	for end := range len(text) + 1 {
		if end < len(text) && r.has[text[end]] {
			continue
		}
		if end-start >= r.least {
			rest := text[end:min(end+r.padding, len(text))]
			padding := len(rest) - len(strings.TrimLeft(rest, "="))
			found = append(found, text[start:end+padding])
		}
		start = end + 1
	}
	return found
}

// maxEncodings is how many encodings within each other are seen through.
const maxEncodings = 3

// learnEncodedSecrets has the redactor hide each text of the run that decodes to a secret.
func (s *session) learnEncodedSecrets() {
	if !s.subject.holdsSecrets {
		return
	}
	var all []*jsontree.Value
	for _, e := range s.effects {
		all = append(all, e.Content())
	}
	for _, sc := range s.scopes {
		all = append(all, sc.Data, sc.Response)
	}
	// Most texts are passed on from node to node.
	seen := map[string]bool{}
	for _, value := range all {
		eachText(value, func(v *jsontree.Value) {
			if !seen[v.Str()] {
				seen[v.Str()] = true
				s.stage.call.Redactor.Learn(s.stage.encodedSecrets(v.Str(), maxEncodings)...)
			}
		})
	}
}

// encodedSecrets lists the parts of a text that hold a secret in base64 or hex.
func (st *Stage) encodedSecrets(text string, depth int) (found []string) {
	if unescaped, err := url.PathUnescape(text); err == nil {
		text = unescaped
	}
	for _, run := range slices.Concat(base64Run.findAll(text), hexRun.findAll(text)) {
		if slices.ContainsFunc(decodings(run), func(plain string) bool {
			return st.hiddenText(plain) != plain || depth > 1 && len(st.encodedSecrets(plain, depth-1)) > 0
		}) {
			found = append(found, run)
		}
	}
	return found
}

// decodings lists the readable texts that a run may encode. The encoded part need not begin where the run does.
func decodings(run string) (texts []string) {
	for skipped := range 4 {
		// What is decoded before an error is kept, and an error is what most runs give.
		fromBase64, _ := base64.RawStdEncoding.DecodeString(toStandardBase64.Replace(run[skipped:]))
		fromHex, _ := hex.DecodeString(run[skipped:])
		texts = slices.Concat(texts, readable.findAll(string(fromBase64)), readable.findAll(string(fromHex)))
	}
	return texts
}
