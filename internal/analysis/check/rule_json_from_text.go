package check

import (
	"slices"
	"strings"
	"unicode"

	"github.com/dop251/goja/ast"

	"github.com/sluice-mcp/sluice/internal/analysis/itemshape"
	"github.com/sluice-mcp/sluice/internal/base/js"
	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/model/catalog"
)

var jsonFromText = &Rule{
	Code: "json-from-text", Severity: Error, Area: Expressions,
	Doc: "In JSON that is written as text, n8n puts the value of each expression in as it is, with no quotes and no escapes. " +
		"{{ JSON.stringify(value) }}, without quotes around it, is right for every value.",
	node: func(p *pass, n *node) {
		var current *text
		var places map[*js.Script]jsonPlace
		for _, s := range p.shapes().scriptsOf(n) {
			if s.text != current {
				current = s.text
				places = jsonPlaces(n, s.text)
			}
			fault, certain := jsonPartFault(s, places[s.Script])
			if fault == "" {
				continue
			}
			p.report(n, s.text.path, "%s %s.", s.spell(s.Expression()), fault).
				warnIf(!certain || !n.isBuiltIn("httpRequest", "respondToWebhook") || !n.inUse()).
				advise("Write {{ JSON.stringify(…) }}, with no quotes around it.")
			places = nil // the advice holds for the rest of the text too
		}
	},
}

// jsonPlace is where an expression stands in JSON.
type jsonPlace uint8

const (
	elsewhere jsonPlace = iota
	inString
	asValue
)

// jsonPlaces finds the places of the expressions in a parameter that n8n parses as JSON once they are filled in.
func jsonPlaces(n *node, t *text) map[*js.Script]jsonPlace {
	if t.param.Type != "json" || t.template == nil || t.template.Single || !joinsPlainly(n, t) || holdsSchema(t.param) || holdsSchemaExample(t.param) {
		return nil
	}
	places := map[*js.Script]jsonPlace{}
	quoted := false
	texts := t.fixedParts()
	for i, part := range t.template.Parts {
		before := texts[i]
		if hasOddQuotes(before) {
			quoted = !quoted
		}
		if quoted {
			places[part.Script] = inString
		} else if strings.HasSuffix(strings.TrimSpace(before), ":") {
			places[part.Script] = asValue
		}
	}
	return places
}

func jsonPartFault(s *flowScript, place jsonPlace) (fault string, certain bool) {
	if place == elsewhere {
		return "", false
	}
	value := s.types.Result()
	field, isField := s.analysis.FieldOf(s.Expression())
	switch {
	case place == inString && value.IsA(itemshape.JSONText):
		// A number or a boolean would get no quotes of its own.
		var written *itemshape.Shape
		if call, ok := s.Expression().(*ast.CallExpression); ok && len(call.ArgumentList) > 0 {
			written = s.types.Of(call.ArgumentList[0])
		}
		if written.Is(jsontree.Number) || written.Is(jsontree.Bool) {
			return "", false
		}
		return "is JSON already, whose quotes end the string that it stands in", written.KindCertainty() == itemshape.Closed && !written.Is(jsontree.Array)
	case place == inString && s.givesProse(s.Expression()):
		return "is free text, so that a quote or a line break in it breaks the JSON", false
	case place == inString:
	case value.Is(jsontree.Array) && isKnown(value) && value.Element.Is(jsontree.String):
		return "is a list, which goes into the JSON without its brackets and quotes", false
	case isDate(value):
		return "is a date, which goes into the JSON without quotes", true
	case isField && len(field.Path) > 0 && (value == nil || value.IsA(itemshape.Plain) && value.Is(jsontree.String)) && namesText(field.Path[len(field.Path)-1].Key):
		return "goes into the JSON without quotes, so that any text in it breaks the JSON", false
	}
	return "", false
}

// textWords end the names of fields that hold neither a number nor JSON.
var textWords = []string{"name", "email", "subject", "title", "url", "link", "city", "description", "comment", "input", "question", "date"}

func namesText(field string) bool { return slices.Contains(textWords, lastWord(field)) }

func lastWord(field string) string {
	words := strings.FieldsFunc(strings.ToLower(catalog.Spaced(field)), func(r rune) bool { return !unicode.IsLetter(r) })
	if len(words) == 0 {
		return ""
	}
	return words[len(words)-1]
}

// proseWords end the names of fields in which people write freely.
var proseWords = []string{"message", "text", "comment", "description", "note", "notes", "question", "feedback"}

// givesProse reports whether a value is free text: by where it was made, or by its name in the body of a webhook.
func (s *flowScript) givesProse(e ast.Expression) bool {
	value := s.types.Of(e)
	if field, isField := s.analysis.FieldOf(e); isField && value == nil && len(field.Path) > 1 && field.Path[0].Key == "body" {
		return slices.Contains(proseWords, lastWord(field.Path[len(field.Path)-1].Key))
	}
	return value.IsA(itemshape.Prose)
}
