package redact

import (
	"slices"
	"strings"
	"unicode"

	"github.com/sluice-mcp/sluice/internal/base/lazy"
)

// shortestKey is the length from which a value can be told to be a key by its look.
const shortestKey = 12

// fits reports whether a value looks enough like a secret for a name of this kind.
func fits(kind nameKind, value string) bool {
	switch kind {
	case plainName:
		return false
	case vagueName:
		return looksLikeKey(value) && !isSample(value)
	case likelyName:
		return !strings.Contains(value, " ") && !isPlainWords(value) && !isOtherData(value) && !isSample(value)
	case secretName:
		return !strings.Contains(value, " ") && !isSample(value)
	case passwordName:
	}
	return !isSample(value)
}

// looksLikeKey reports whether a value is one piece that a machine made, and is nothing else that is known.
func looksLikeKey(value string) bool {
	if len(value) < shortestKey || strings.ContainsAny(value, " \t\n,;(){}[]<>\"'") {
		return false
	}
	// Shorter numbers are the ids of chats and orders.
	const longestNumber = 21
	if !strings.ContainsFunc(value, unicode.IsLetter) {
		return len(value) > longestNumber && isDigits(value)
	}
	return (looksRandom(value) || looksGenerated(value)) && !isOtherData(value)
}

// looksGenerated reports whether a value has the digits and symbols that a password manager strews in.
func looksGenerated(value string) bool {
	symbols := 0
	for i := range len(value) {
		if strings.IndexByte("!@#$^&*", value[i]) >= 0 {
			symbols++
		}
	}
	return symbols >= 2 && strings.ContainsAny(value, "0123456789") && value[0] != '='
}

// looksRandom tells a token from a name made of words and numbers, such as "blue-widget-2024-Q1".
func looksRandom(s string) bool {
	random, hex, all := 0, 0, 0
	for part := range strings.FieldsFuncSeq(s, func(r rune) bool { return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		all += len(part)
		if isRandomPart(part) {
			random += len(part)
		}
		if isHex(part) {
			hex += len(part)
		}
	}
	const uuid = 32
	return random >= shortestKey || random > 0 && 2*random >= all || hex >= uuid
}

// isRandomPart judges letters and digits by how often they change, and by whether they can be spoken.
func isRandomPart(part string) bool {
	pieces, numbers, unspeakable := 0, 0, false
	for at := 0; at < len(part); pieces++ {
		end := wordEnd(part, at)
		if end == at {
			numbers++
			for end < len(part) && isDigit(part[end]) {
				end++
			}
		} else if isUnspeakable(part[at:end]) {
			unspeakable = true
		}
		at = end
	}
	switch n := len(part); {
	case n < 4:
		return false
	case unspeakable, n >= shortestKey && isHex(part):
		return true
	case n >= 20 && numbers > 0 && (part == strings.ToLower(part) || part == strings.ToUpper(part)):
		return true
	case numbers >= 2:
		return pieces >= 4 && n < 5*pieces || pieces == 3 && n <= 5
	case numbers == 1 && n >= 16 && n-len(strings.TrimRight(part, "0123456789")) >= 6:
		return true
	default:
		return pieces >= 3 && 2*n <= 5*pieces || pieces >= 6 && 3*n <= 10*pieces
	}
}

// isUnspeakable reports whether letters are too many, or have too few vowels, for a word.
func isUnspeakable(word string) bool {
	const longestWord, longestCluster = 23, 5
	vowels, cluster := 0, 0
	for i := range len(word) {
		if strings.IndexByte("aeiouy", word[i]|0x20) >= 0 {
			vowels++
			cluster = 0
		} else if cluster++; cluster > longestCluster {
			return true
		}
	}
	return len(word) > longestWord || len(word) >= 14 && 4*vowels <= len(word)
}

// unlikeAWord is a lower bar than looksRandom, for where something else has already spoken for a secret.
func unlikeAWord(s string) bool {
	return strings.ContainsAny(s, "0123456789") || longestPart(s) >= 16 || looksRandom(s)
}

func longestPart(s string) int {
	longest := 0
	for part := range strings.FieldsFuncSeq(s, func(r rune) bool { return r == '-' || r == '_' || r == '.' }) {
		longest = max(longest, len(part))
	}
	return longest
}

// isPlainWords reports whether a value is such as "USDC", "ERC20" or "chocolate-chip", and does not call itself a secret.
func isPlainWords(value string) bool {
	const shortest, ticker, phrase = 6, 8, 24
	switch {
	case strings.Contains(value, "="):
		return false
	case len(value) < shortest:
		return true
	case len(value) >= phrase || strings.ContainsAny(value, "!@#$%^&*+~:") || MentionsSecret(value):
		return false
	case strings.ContainsAny(value, "0123456789"):
		return len(value) < ticker && value == strings.ToUpper(value) && !isDigits(value)
	}
	return !unlikeAWord(value)
}

var otherData = lazy.Regexp(`^(?:` + strings.Join([]string{
	`[a-z][a-z0-9+]*://.*`,                           // an address, whose parts are judged by themselves
	`[\w.+-]+@[a-z0-9.-]+\.[a-z]{2,}`,                // an email address
	`\d{4}-\d\d-\d\d(?:T[\d:.+-]+Z?)?`,               // a date
	`-?\d+\.\d+`,                                     // an amount
	`0x[0-9a-fA-F]{40}`,                              // an account on a blockchain
	`(?:pk_(?:live|test)_|cs_(?:live|test)_|arn:).*`, // public by their issuer's design
	`.*\.(?:png|jpe?g|gif|webp|svg|pdf|csv|json|txt|xlsx?|docx?|zip|mp[34]|html?|pem)`,
}, "|") + `)$`)

// isOtherData reports whether a value has the form of something that is no secret.
func isOtherData(value string) bool {
	return strings.ContainsAny(value, ":@-.x_") && otherData().MatchString(value)
}

var (
	// sampleWords give away a value that only stands where a secret is to go.
	sampleWords = []string{"your", "yours", "here", "placeholder", "redacted", "todo", "replace", "insert", "enter", "paste", "changeme"}
	// remarks say something of a secret, and are none.
	remarks = []string{
		"true", "false", "null", "none", "undefined", "string", "number", "object", "bearer", "basic", "oauth1", "oauth2", "headerauth", "basicauth",
		"required", "optional", "missing", "unknown", "empty", "invalid", "expired", "hidden", "removed", "enabled", "disabled",
		"approved", "pending", "granted", "denied", "declined", "not set", "not provided", "not found", "not required",
	}
)

// isSample reports whether a value is plainly no secret, whatever it is called.
func isSample(value string) bool {
	if IsStandIn(value) {
		return true
	}
	lower := strings.ToLower(value)
	cutShort := len(value) < 32 && strings.HasSuffix(value, "...")
	headerName := strings.HasPrefix(lower, "x-") && !unlikeAWord(value)
	crossedOut := strings.Contains(lower, "xxxxxxxx") && !looksRandom(strings.ReplaceAll(lower, "x", ""))
	yours := strings.HasPrefix(value, "your") && len(value) > len("your") && isUpper(value[len("your")])
	// "Acme-API-Key" and "Add_key_for_Acme" tell a reader what goes there.
	caption := isUpper(value[0]) && !unlikeAWord(value) && value != strings.ToUpper(value) &&
		(strings.HasSuffix(value, "API-Key") || strings.HasSuffix(value, "API_Key") || strings.HasPrefix(value, "Add_") && MentionsSecret(value))
	return caption || cutShort || headerName || crossedOut || yours || slices.Contains(remarks, lower)
}

// IsStandIn reports whether a value only stands where a secret is to go, as "", "YOUR_KEY" and an expression do.
func IsStandIn(value string) bool {
	const shortest = 4
	if len(value) < shortest || strings.Trim(value, "xX*•.-_0 ") == "" || strings.Contains(value, "{{") || strings.Contains(value, "${") {
		return true
	}
	if first, last := value[0], value[len(value)-1]; first == '<' && last == '>' || first == '[' && last == ']' || first == '{' && last == '}' {
		return true
	}
	// $API_TOKEN, YOURTOKEN and NEWS_API_KEY name what is to go there.
	if strings.Trim(value, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_$") == "" &&
		(value[0] == '$' || strings.HasPrefix(value, "YOUR") || strings.HasSuffix(value, "_KEY") || strings.HasSuffix(value, "_TOKEN")) {
		return true
	}
	for word := range strings.FieldsFuncSeq(strings.ToLower(value), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		if slices.Contains(sampleWords, word) {
			return true
		}
	}
	return false
}

func isUpper(c byte) bool  { return c >= 'A' && c <= 'Z' }
func isLower(c byte) bool  { return c >= 'a' && c <= 'z' }
func isLetter(c byte) bool { return isLower(c | 0x20) }
func isDigit(c byte) bool  { return c >= '0' && c <= '9' }
func isQuote(c byte) bool  { return c == '"' || c == '\'' || c == '`' }
func isWord(c byte) bool   { return wordBytes[c] }

// wordBytes is a table because it is asked of every byte of every text.
var wordBytes = func() (table [256]bool) {
	for i := range table {
		c := byte(i)
		table[i] = isLetter(c) || isDigit(c) || c == '_' || c == '-'
	}
	return table
}()

func isDigits(s string) bool {
	return s != "" && !strings.ContainsFunc(s, func(r rune) bool { return r < '0' || r > '9' })
}

func isHex(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return (r < '0' || r > '9') && (r|0x20 < 'a' || r|0x20 > 'f') })
}
