package health

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/sluice-mcp/sluice/internal/base/lazy"
)

// blank stands in a wording for what differs from run to run.
const blank = "…"

const (
	// longValue is the length from which the start of a value is enough to know it by.
	longValue = 40
	// sentenceWords is how many words make a value a message of its own.
	sentenceWords = 3
)

var (
	// n8n's remark on the place, as in [line 3, for item 0], differs in form between runs.
	placePattern = lazy.Regexp(`\s*\[(?:line|item|condition) \d[^\]]*\]`)
	// Addresses, placeholders of secrets, and anything with a digit in it.
	valuePattern = lazy.Regexp(`\w+://[^\s"']+|[^\s"'<(]+@[^\s"'>)]+|\[[A-Z]+[: ][^\]]*\]|(?:\w+[-.:/])*\w*\d\w*(?:[-.:/]\w+)*`)
	// Several words with capitals after one without. A phrase such as Invalid Access Token has none before it.
	namePattern   = lazy.Regexp(`(?:^|\s)\p{Ll}+ (\p{Lu}\p{Ll}+(?:,?[ -]\p{Lu}\p{Ll}+)+)`)
	blanksPattern = lazy.Regexp(`…(?:[\s,]*…)+`)
	tokenPattern  = lazy.Regexp(`\s*(?:[\pL\pM_]+|\S)`)
)

// withoutValues blanks the given values in a message, and whatever else has the look of one.
func withoutValues(message string, values []string) string {
	message = strings.TrimSpace(placePattern().ReplaceAllString(message, ""))
	whole := message
	for _, value := range values {
		// A message that the workflow was handed whole still tells one cause from another.
		if value == whole && len(strings.Fields(value)) >= sentenceWords {
			continue
		}
		message = blankOut(message, value)
	}
	message = valuePattern().ReplaceAllString(message, blank)
	return blanksPattern().ReplaceAllString(strings.Join(strings.Fields(message), " "), blank)
}

// namesIn returns what looks like the full name of a person or a place.
func namesIn(message string) (names []string) {
	for _, match := range namePattern().FindAllStringSubmatch(message, -1) {
		names = append(names, match[1])
	}
	return names
}

func blankOut(message, value string) string {
	for at := wordAt(message, value); at >= 0 && value != blank; at = wordAt(message, value) {
		message = message[:at] + blank + message[at+len(value):]
	}
	if len(value) > longValue {
		if before, _, wasCut := strings.Cut(message, value[:longValue]); wasCut {
			return before + blank
		}
	}
	return message
}

// wordAt finds a text where it is no part of a longer word, or gives -1.
func wordAt(message, text string) int {
	// Scripts that put no spaces between words have no case either.
	joins := func(r rune) bool { return unicode.IsLower(r) || unicode.IsUpper(r) }
	for from := 0; ; {
		i := strings.Index(message[from:], text)
		if i < 0 {
			return -1
		}
		at := from + i
		before, _ := utf8.DecodeLastRuneInString(message[:at])
		after, _ := utf8.DecodeRuneInString(message[at+len(text):])
		if !joins(before) && !joins(after) {
			return at
		}
		from = at + 1
	}
}

// token is a word, a blank or a sign of a wording.
type token struct {
	text string
	// spaced is the text with the space before it.
	spaced string
	isWord bool
	// nameLike is set for a word in quotes, or with a capital inside a sentence.
	nameLike bool
	// sentence counts the full stops before it.
	sentence int
}

func tokensOf(wording string) (tokens []token) {
	quote := ""
	startsSentence := true
	sentence := 0
	for _, spaced := range tokenPattern().FindAllString(wording, -1) {
		t := token{text: strings.TrimSpace(spaced), spaced: spaced, sentence: sentence}
		first, _ := utf8.DecodeRuneInString(t.text)
		t.isWord = unicode.IsLetter(first) || first == '_'
		t.nameLike = t.isWord && (quote != "" || unicode.IsUpper(first) && !startsSentence)
		isApostrophe := t.text == "'" && quote == "" && spaced == t.text && len(tokens) > 0 && tokens[len(tokens)-1].isWord
		switch {
		case t.text == quote:
			quote = ""
		case quote == "" && !isApostrophe && strings.ContainsAny(t.text, "'\"`"):
			quote = t.text
		}
		startsSentence = strings.ContainsAny(t.text, ".:!?")
		if t.text == "." {
			sentence++
		}
		tokens = append(tokens, t)
	}
	return tokens
}

// commonWording reports whether two wordings differ only in what may be values, and returns them with that blanked.
// authored are words of the second that are known to be no values.
func commonWording(known, next string, authored []string) (common string, same bool) {
	if known == next {
		return known, true
	}
	a, b := tokensOf(known), tokensOf(next)
	shared := sharedTokens(a, b)
	sharedWords := map[int]int{}
	for _, pair := range shared {
		if t := a[pair[0]]; t.isWord {
			sharedWords[t.sentence]++
		}
	}
	// One plain word may differ, where enough others of its sentence agree. n8n's own opening sentence always does.
	mayGuess := true
	var out strings.Builder
	i, j := 0, 0
	for _, pair := range append(shared, [2]int{len(a), len(b)}) {
		ours, theirs := a[i:pair[0]], b[j:pair[1]]
		if differing := slices.Concat(ours, theirs); len(differing) > 0 {
			switch {
			case fillsBlank(ours, theirs) || fillsBlank(theirs, ours):
			case slices.ContainsFunc(theirs, func(t token) bool { return slices.Contains(authored, t.text) }):
				return "", false
			case onlyNames(differing) && len(sharedWords) > 0:
			case mayGuess && isOneValue(ours) && isOneValue(theirs) && sharedWords[ours[0].sentence] >= sentenceWords:
				mayGuess = false
			default:
				return "", false
			}
			out.WriteString(strings.TrimSuffix(differing[0].spaced, differing[0].text) + blank)
		}
		if pair[0] < len(a) {
			out.WriteString(a[pair[0]].spaced)
		}
		i, j = pair[0]+1, pair[1]+1
	}
	return blanksPattern().ReplaceAllString(out.String(), blank), true
}

func onlyNames(tokens []token) bool {
	return !slices.ContainsFunc(tokens, func(t token) bool { return t.isWord && !t.nameLike })
}

// isOneValue reports whether some tokens are one word, or a name of several.
func isOneValue(tokens []token) bool { return len(tokens) == 1 || len(tokens) > 1 && onlyNames(tokens) }

// fillsBlank reports whether one wording has a blank where the other has a few words, or none.
func fillsBlank(one, other []token) bool {
	words := 0
	for _, t := range other {
		if t.isWord {
			words++
		}
	}
	return len(one) == 1 && one[0].text == blank && words <= sentenceWords
}

// sharedTokens returns the places of a longest common subsequence.
func sharedTokens(a, b []token) (pairs [][2]int) {
	width := len(b) + 1
	longest := make([]int, (len(a)+1)*width)
	for i := len(a) - 1; i >= 0; i-- {
		for j := len(b) - 1; j >= 0; j-- {
			if a[i].text == b[j].text {
				longest[i*width+j] = longest[(i+1)*width+j+1] + 1
			} else {
				longest[i*width+j] = max(longest[(i+1)*width+j], longest[i*width+j+1])
			}
		}
	}
	for i, j := 0, 0; i < len(a) && j < len(b); {
		switch {
		case a[i].text == b[j].text:
			pairs = append(pairs, [2]int{i, j})
			i++
			j++
		case longest[(i+1)*width+j] >= longest[i*width+j+1]:
			i++
		default:
			j++
		}
	}
	return pairs
}
