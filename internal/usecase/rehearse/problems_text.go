package rehearse

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dop251/goja/ast"

	"github.com/sluice-mcp/sluice/internal/analysis/itemshape"
	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/lazy"
	"github.com/sluice-mcp/sluice/internal/model/catalog"
)

// This file finds a broken value that has already been turned into text.

var (
	strangeWords = lazy.Regexp(`\[object \w+\]|undefined|\bNaN\b|Invalid Date(Time)?|\bnull\b`)
	// meantNull matches null where JSON or SQL has it.
	meantNull = lazy.Regexp(`(?i)("\s*:|[\[(=]|\bis|\bnot|\bdefault)\s*null\b|\bnull\s*[\])}]|,\s*null\s*,|"null"|/dev/null`)
)

// strangeStarts are how strangeWords begin. Most texts have none, which is much quicker to see.
var strangeStarts = []string{"[object ", "undefined", "NaN", "Invalid Date", "null"}

func allStrangeWords(text string) []string {
	if !slices.ContainsFunc(strangeStarts, func(start string) bool { return strings.Contains(text, start) }) {
		return nil
	}
	return strangeWords().FindAllString(text, -1)
}

// strangeWordsIn lists the first few that a text does not plainly mean.
func strangeWordsIn(text string) []string {
	text = strings.ReplaceAll(text, "%20", " ")
	if allStrangeWords(text) == nil {
		return nil
	}
	return strangeWords().FindAllString(meantNull().ReplaceAllString(text, " "), 3)
}

// strangeWord finds in a text what JavaScript writes for a broken value, unless the author or the data spelled it.
func (in *inspection) strangeWord(at place, text string) string {
	if strangeWordsIn(text) == nil {
		return ""
	}
	for _, n := range at.nodes {
		for _, phrase := range n.strange().phrases {
			text = strings.ReplaceAll(text, phrase, " ")
		}
	}
	given := slices.Concat([]*jsontree.Value{in.scenario.Data, jsontree.NewString(in.scenario.Message)}, in.givenValues())
	for _, word := range strangeWordsIn(text) {
		spells := func(v *jsontree.Value) bool { return slices.Contains(allStrangeWords(v.Str()), word) }
		isGiven := slices.ContainsFunc(given, func(v *jsontree.Value) bool { return contains(v, spells) })
		if !isGiven && !slices.ContainsFunc(at.nodes, func(n *node) bool { return slices.Contains(n.strange().words, word) }) {
			return word
		}
	}
	return ""
}

// strangeSpelling is where a node's author wrote such words.
type strangeSpelling struct {
	// phrases are what its scripts have in quotes with one, and words those outside of its code and its expressions.
	phrases, words []string
}

func (n *node) findStrange() (own strangeSpelling) {
	for _, script := range n.Scripts {
		script.Walk(func(part ast.Node) bool {
			phrase := ""
			switch literal := part.(type) {
			case *ast.StringLiteral:
				phrase = literal.Value.String()
			case *ast.TemplateElement:
				phrase = literal.Parsed.String()
			}
			// By itself, 'undefined' is what typeof is compared with.
			if phrase != "undefined" && allStrangeWords(phrase) != nil {
				own.phrases = append(own.phrases, phrase)
			}
			return true
		})
	}
	eachText(n.Parameters(), func(v *jsontree.Value) {
		text := v.Str()
		if slices.ContainsFunc(n.Scripts, func(script itemshape.Script) bool { return script.Template == "" && script.Code == text }) {
			return
		}
		if catalog.IsExpression(v) {
			text = braces().ReplaceAllString(text, "")
		}
		own.words = appendNew(own.words, allStrangeWords(text))
	})
	return own
}

var braces = lazy.Regexp(`(?s)\{\{.*?\}\}`)

func (in *inspection) givenValues() (values []*jsontree.Value) {
	for _, answer := range in.scenario.HTTP {
		values = append(values, answer.Body)
	}
	for _, pin := range in.scenario.Pins {
		values = append(values, pin.Each)
		for _, run := range pin.Runs {
			values = append(values, slices.Concat(run...)...)
		}
	}
	return values
}

// checkText looks in what a node sent for a broken value that an earlier node has already turned into text.
func (in *inspection) checkText(at place, sent *jsontree.Value) {
	readsMadeUp := slices.ContainsFunc(at.node.Scripts, func(script itemshape.Script) bool { return len(in.variablesIn(script)) > 0 })
	if readsMadeUp || len(in.origins.of(in.sources(at)...)) > 0 {
		return
	}
	contains(sent, func(v *jsontree.Value) bool {
		word := in.strangeWord(at, v.Str())
		if word == "" || word == "null" && !in.wroteNull(at, v.Str()) {
			return false
		}
		in.raise(at, Problem{Code: "broken-text", sent: true, Message: fmt.Sprintf("It sends %q, in which %s stands for a broken value.", in.stage.cut(v.Str(), 200), word)})
		return true
	})
}

// wroteNull reports whether a script put null into a text that is sent. It is also a word of n8n's own prompts and
// messages, and a whole value where an expression writes JSON.
func (in *inspection) wroteNull(sender place, sent string) bool {
	sent = strings.ReplaceAll(sent, "%20", " ")
	isPart := func(v *jsontree.Value) bool {
		return v.Str() != "null" && slices.Contains(strangeWordsIn(v.Str()), "null") && strings.Contains(sent, v.Str())
	}
	for _, sc := range in.scopes {
		for _, n := range sc.nodes {
			if len(n.Scripts) > 0 && slices.ContainsFunc(place{sc, n}.outputItems(), func(item *jsontree.Value) bool { return contains(item, isPart) }) {
				return true
			}
		}
	}
	return slices.ContainsFunc(sender.Oddities, func(odd oddity) bool {
		return odd.Kind == "text" && odd.Node == sender.node.Name() && isPart(jsontree.NewString(odd.Text))
	})
}
