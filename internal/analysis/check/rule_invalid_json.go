package check

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/js"
	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/model/catalog"
)

var invalidJSON = &Rule{
	Code: "invalid-json", Severity: Error, Area: Nodes,
	Doc: "A node fails when a JSON parameter does not parse, also when the text around an expression's `{{ }}` can never be JSON. " +
		"It is a warning where the node may accept or repair more than strict JSON.",
	param: func(p *pass, n *node, param *catalog.Param) {
		v := param.Given
		if param.Type != "json" || !v.Is(jsontree.String) || isBlankText(v) || jsontree.Equal(v, param.Default) || n.isBuiltIn("toolHttpRequest") {
			return
		}
		text := v.Str()
		known := len(v.Str())
		switch {
		case catalog.IsExpression(v):
			text, known = fillBraces(text[1:])
		case param.ValidateType != "" || !isFixed(v):
			return
		}
		fault := jsonFault(text, known)
		if fault == "" {
			return
		}
		strict := n.isBuiltIn("httpRequest", "respondToWebhook") || holdsSchema(param) || holdsSchemaExample(param)
		hopeless := known == len(text) && strings.ContainsAny(strings.TrimSpace(text)[:1], "{[") && !isJavaScriptValue(text)
		if repairs := n.isBuiltIn("set"); !repairs || hopeless {
			p.report(n, param.Path(), "%q is not valid JSON.", param.Name).warnIf(repairs || !strict && !hopeless).advise("%s", fault)
		}
	},
}

// jsonFault says where the text stops being JSON, if that is within its first known bytes.
func jsonFault(text string, known int) string {
	if json.Valid([]byte(text)) {
		return ""
	}
	_, err := jsontree.Parse([]byte(text))
	if syntax, ok := errors.AsType[*jsontree.SyntaxError](err); ok && (known == len(text) || syntax.Offset < known) && !strings.Contains(syntax.Cause, "twice") {
		return fmt.Sprintf("Line %d, column %d: %s.", syntax.Line, syntax.Column, syntax.Cause)
	}
	return ""
}

// fillBraces puts digits, which are right in a string and as a value, in the place of each {{ }}. The result is
// known up to the first that stands anywhere else, as that may bring punctuation of its own.
func fillBraces(template string) (text string, known int) {
	if strings.Contains(template, `\\`) || strings.Contains(template, `\{{`) {
		return "null", 0 // n8n rewrites these escapes
	}
	filled := []byte(template)
	from := 0
	inString := false
	for _, part := range js.ParseTemplate(template).Parts {
		start := part.Offset - len("{{")
		between := template[from:start]
		if hasOddQuotes(between) {
			inString = !inString
		}
		if !part.Closed || !inString && !strings.HasSuffix(strings.TrimSpace(between), ":") {
			return string(filled), max(0, len(strings.TrimSpace(template[:start]))-1)
		}
		from = part.Offset + len(part.Source) + len("}}")
		for i := start; i < from; i++ {
			filled[i] = '1'
		}
	}
	return string(filled), len(filled)
}
