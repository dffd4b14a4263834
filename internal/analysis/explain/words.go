package explain

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize/english"

	"github.com/sluice-mcp/sluice/internal/base/js"
	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/lazy"
	"github.com/sluice-mcp/sluice/internal/base/suggest"
	"github.com/sluice-mcp/sluice/internal/model/catalog"
	"github.com/sluice-mcp/sluice/internal/model/redact"
)

// valueBytes is how much of one value a sentence shows.
const valueBytes = 100

// quote shows others' text: on one line, without secrets, and with escapes for what cannot be seen.
func quote(text string) string { return quoteNamed("", text) }

// quoteNamed is quote for the value of a parameter, whose name may give a secret away.
func quoteNamed(name, text string) string {
	return strconv.Quote(suggest.Cut(strings.Join(strings.Fields(withoutSecrets(name, text)), " "), valueBytes))
}

func withoutSecrets(name, text string) string {
	for _, secret := range slices.Backward(redact.Find(name, text)) {
		text = text[:secret.Start] + redact.Hidden + text[secret.End:]
	}
	return text
}

// tidy makes a text from a node's description, which may be a stranger's package, fit into a line.
func tidy(text string) string {
	return suggest.Cut(strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }), " "), valueBytes)
}

// fieldRead matches an expression that only reads a field, such as $json.email or $('Form').item.json['Your name'].
var fieldRead = lazy.Regexp(`^\s*\$(?:json|.*\.json)(?:\.[\w$]+|\[[^\]]+\])*?(?:\.([\w$]+)|\[["']([^"'\]]+)["']\])\s*$`)

// fieldOf names the field that an expression reads, or is "" if it does more than that.
func fieldOf(source string) string {
	if strings.Count(source, "$") > 1 {
		return ""
	}
	match := fieldRead().FindStringSubmatch(source)
	if match == nil {
		return ""
	}
	return match[1] + match[2]
}

func byAI(text string) bool { return strings.Contains(strings.ToLower(text), "$fromai") }

// sketch is a value's text with {field} or {…} for each expression in it.
func sketch(v *jsontree.Value) string {
	text := catalog.Literal(v)
	if !catalog.IsComputed(v) {
		return text
	}
	var out strings.Builder
	done := 0
	for _, part := range js.ParseTemplate(text).Parts {
		out.WriteString(text[done:max(done, part.Offset-len("{{"))])
		switch field := fieldOf(part.Source); {
		case byAI(part.Source):
			out.WriteString("{chosen by the AI}")
		case field != "":
			out.WriteString("{" + field + "}")
		default:
			out.WriteString("{…}")
		}
		done = min(part.Offset+len(part.Source)+len("}}"), len(text))
	}
	return out.String() + text[done:]
}

// origin says where a value that is nothing but an expression comes from. It is "" for any other value.
func origin(v *jsontree.Value) string {
	if !catalog.IsComputed(v) {
		return ""
	}
	template := js.ParseTemplate(strings.TrimSpace(catalog.Literal(v)))
	switch {
	case !template.Single:
		return ""
	case byAI(v.Str()):
		return "chosen by the AI"
	case fieldOf(template.Parts[0].Source) != "":
		return "taken from the field " + quote(fieldOf(template.Parts[0].Source))
	}
	return "worked out during the run"
}

// lower writes a label as it would stand inside a sentence. Words such as URL and GitHub keep their capitals.
func lower(label string) string {
	all := strings.Fields(tidy(label))
	for i, word := range all {
		_, size := utf8.DecodeRuneInString(word)
		if rest := word[size:]; rest == strings.ToLower(rest) {
			all[i] = strings.ToLower(word)
		}
	}
	return strings.Join(all, " ")
}

func capital(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	return string(unicode.ToUpper(first)) + text[size:]
}

// conjugate turns "create or update a row" into "creates or updates a row".
func conjugate(phrase string) string {
	all := strings.Split(phrase, " ")
	all[0] = thirdPerson(all[0])
	if len(all) > 2 && (all[1] == "or" || all[1] == "and") {
		all[2] = thirdPerson(all[2])
	}
	return strings.Join(all, " ")
}

func thirdPerson(verb string) string {
	endsWith := func(endings ...string) bool {
		return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(verb, ending) })
	}
	switch {
	case verb == "have":
		return "has"
	case endsWith("s", "sh", "ch", "x", "o"):
		return verb + "es"
	case endsWith("y") && !endsWith("ay", "ey", "oy", "uy"):
		return strings.TrimSuffix(verb, "y") + "ies"
	}
	return verb + "s"
}

func withArticle(noun string) string {
	if noun != "" && strings.ContainsRune("aeioAEIO", rune(noun[0])) || strings.HasPrefix(noun, "HT") {
		return "an " + noun
	}
	return "a " + noun
}

// list joins phrases with commas and a last word such as "and". Of a long list it gives the start.
func list(phrases []string, word string) string {
	const most = 5
	if len(phrases) > most {
		phrases = append(phrases[:most-1:most-1], fmt.Sprintf("%d more", len(phrases)-most+1))
	}
	return english.WordSeries(phrases, word)
}

// aside puts details in brackets after a space, or is "" if there are none.
func aside(details []string) string {
	if len(details) == 0 {
		return ""
	}
	return " (" + strings.Join(details, ", ") + ")"
}

func distinct(texts []string) (kept []string) {
	seen := map[string]bool{}
	for _, text := range texts {
		if !seen[text] {
			seen[text] = true
			kept = append(kept, text)
		}
	}
	return kept
}
