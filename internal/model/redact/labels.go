package redact

import (
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/lazy"
)

// keyCharacters are those that a key may hold beside letters, digits, - and _.
const keyCharacters = "+/.~:%"

// keyEnd returns where a key that starts at text[at] ends, with the padding of base64.
func keyEnd(text string, at int) int {
	end := runEnd(text, at, keyCharacters)
	for end > at && text[end-1] == ':' {
		end--
	}
	if padded := len(text) - len(strings.TrimLeft(text[end:], "=")); padded-end <= 2 && (padded == len(text) || !isWord(text[padded]) && !isQuote(text[padded]) || (padded-at)%4 == 0) {
		return padded
	}
	return end
}

// calledKey returns the key that starts at text[start], if the words around it call it one: "**API key:** …", "the token … has expired".
// Where the text is suspect, as a refusal to sign in is, every key counts that is not called something else.
func calledKey(text string, start int, suspect bool) (Secret, bool) {
	if start > 0 && strings.IndexByte("+/.~%$", text[start-1]) >= 0 || start > 1 && text[start-1] == ':' && !closesName(text[start-2]) {
		return Secret{}, false
	}
	end := keyEnd(text, start)
	value := text[start:end]
	if len(value) < shortestKey || len(value) == len(text) || strings.HasPrefix(text[end:], "(") || strings.HasPrefix(text[end:], "=") || !hasDigitOrCapitals(value) {
		return Secret{}, false
	}
	// In ['…', 'name': …] it is the next member's name.
	if suspect && end+1 < len(text) && isQuote(text[end]) && text[end+1] == ':' {
		return Secret{}, false
	}
	label := read(labelBefore(text, start, end == len(text) || text[end] == '\n'))
	suspect = suspect || tellsOfRefusal(text[max(0, start-longestName):start])
	called := label.kind != plainName || suspect && !label.describes || calledAfter(text[end:])
	return Secret{start, end, aKey}, called && fits(vagueName, value) && placeholders(value) == nil
}

func tellsOfRefusal(text string) bool {
	return slices.ContainsFunc(refusals, func(phrase string) bool { return strings.Contains(text, phrase) })
}

// refusals lack their first letter, which may be of either case.
var refusals = []string{"tatus code 401", "401 - ", "nauthorized", "uthentication failed"}

// hasDigitOrCapitals turns most words and names in code away quickly.
func hasDigitOrCapitals(value string) bool {
	capitals := 0
	for i := range len(value) {
		if isDigit(value[i]) {
			return true
		}
		if isUpper(value[i]) {
			capitals++
		}
	}
	return 4*capitals >= len(value) || len(value) >= 20 && capitals == 0 && longestPart(value) == len(value)
}

// fillers stand between a label and its value.
var fillers = []string{
	"is", "was", "are", "be", "to", "as", "or", "of", "the", "this", "here", "below", "now", "use", "used", "set", "equals", "n",
	"provided", "supplied", "given", "received", "sent", "passed", "invalid", "expired", "revoked", "rejected", "not", "found", "valid", "strong", "b", "td",
	"trim", "tolowercase", "tostring", "startswith", "endswith", "includes",
}

// labelBefore returns the words that lead up to text[at], without fillers and marks.
// They can be on an earlier line if the value ends its own.
func labelBefore(text string, at int, endsLine bool) string {
	before := text[max(0, at-longestName):at]
	heading := false
	for {
		words := strings.TrimRight(before, " \t\r\n\\\"'`*:=|?+>()[]<!/→：–—")
		gap := before[len(words):]
		heading = heading || strings.ContainsAny(gap, ":=|")
		if words == "" || !isWord(words[len(words)-1]) || strings.Contains(gap, "\n") && !endsLine && !strings.ContainsAny(gap, ":`") {
			return ""
		}
		start := wordStart(words, len(words))
		isCondition := strings.Contains(gap, " ? ")
		if last := words[start:]; last != "-" && !isCondition && !slices.Contains(fillers, strings.ToLower(last)) {
			// Only a heading can go on after the word that counts: "API key for billing: …".
			if label := wordsBefore(words, start, 3); heading && classify(label) >= likelyName {
				return label
			}
			if label := wordsBefore(words, start, 1); classify(last) != plainName || read(last).describes {
				return label
			}
			return last
		}
		before = strings.TrimSuffix(words[:start], ".")
	}
}

func wordStart(text string, end int) int {
	for end > 0 && isWord(text[end-1]) {
		end--
	}
	return end
}

// wordsBefore returns the text from start on, led by up to so many words that only a space or a bracket sets apart.
func wordsBefore(text string, start, count int) string {
	for range count {
		lead := strings.TrimSuffix(text[:start], "(")
		if len(lead) < 2 || lead[len(lead)-1] != ' ' || !isWord(lead[len(lead)-2]) {
			break
		}
		start = wordStart(lead, len(lead)-1)
	}
	return text[start:]
}

var verdict = lazy.Regexp(`^(?:` + anyQuote + `)? (?:is|as) (?:not )?(?:an? |the |your )?(?:valid |invalid |known )?(\w+(?: key| token)?)`)

// calledAfter reports whether the text after a value calls it a secret: "… is not a valid API key", […].includes(apiKey).
func calledAfter(rest string) bool {
	rest = rest[:min(len(rest), 4*longestName)]
	if list, sought, ok := strings.Cut(rest, "].includes("); ok && !strings.ContainsAny(list, "[(\n") {
		sought, _, _ = strings.Cut(sought, ")")
		return classify(lastField("."+sought)) != plainName
	}
	if !strings.Contains(rest[:min(len(rest), 8)], "s ") {
		return false
	}
	match := verdict().FindStringSubmatch(rest)
	return match != nil && classify(match[1]) != plainName
}

var comparison = lazy.Regexp(`^\s*[!=]==?\s*([\w$.?()\[\]'"\\-]+)`)

// comparedFirst returns the literal that opens at text[start] in "…" === headers.token.
func comparedFirst(text string, start int) (Secret, bool) {
	end := runEnd(text, start, keyCharacters+"=!@#$^&* ")
	if end+3 >= len(text) || text[end] != text[start-1] || !strings.Contains(text[end+1:end+4], "=") {
		return Secret{}, false
	}
	match := comparison().FindStringSubmatch(text[end+1 : min(len(text), end+2*longestName)])
	if match == nil {
		return Secret{}, false
	}
	return named(text, start, end, classify(lastField("."+match[1])))
}

// inExpression returns the literals that an expression gives for a secret: {{ $env.KEY || '…' }}, Bearer {{ '…' }}.
func inExpression(text string, kind nameKind) []Secret {
	var found []Secret
	for at := strings.Index(text, "{{"); at >= 0 && at < len(text); at++ {
		if !isQuote(text[at]) {
			continue
		}
		start, end, _ := quoted(text, at)
		before := strings.TrimRight(text[:at], " ")
		sure := vagueName
		if strings.HasSuffix(before, "||") || strings.HasSuffix(before, "??") || strings.HasSuffix(before, "{{") {
			sure = likelyName
		}
		// In brackets it names a node or a field.
		if secret, ok := named(text, start, end, min(kind, sure)); ok && !strings.HasSuffix(before, "(") && !strings.HasSuffix(before, "[") {
			found = append(found, secret)
		}
		at = max(at, end)
	}
	return found
}
