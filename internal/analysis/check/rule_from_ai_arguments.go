package check

import (
	"slices"
	"strings"

	"github.com/dop251/goja/ast"

	"github.com/sluice-mcp/sluice/internal/base/js"
	"github.com/sluice-mcp/sluice/internal/base/suggest"
)

var fromAIArguments = &Rule{
	Code: "from-ai-arguments", Severity: Error, Area: Expressions,
	Doc: "n8n builds a tool's schema from the text of its $fromAI(key, description, type) calls. The agent fails if a key is not " +
		"1 to 64 letters, digits, _ or -, if a type is not string, number, boolean or json, or if one key is described in two ways.",
	node: func(p *pass, n *node) {
		if n.outputs.count(toolLink) == 0 {
			return
		}
		described := map[string][2]string{}
		for _, s := range n.scripts {
			for _, u := range s.uses {
				if !isFromAI(u) || len(u.Steps) == 0 || u.Steps[0].Call == nil || s.text.isCode {
					continue
				}
				arguments, literal := fromAIValues(s, u.Steps[0].Call)
				key := arguments[0]
				meaning := [2]string{arguments[1], strings.ToLower(arguments[2])}
				earlier, seen := described[key]
				types := []string{"string", "number", "boolean", "json"}
				switch {
				case !isFromAIKey(key):
					p.report(n, s.text.path, "%s is not a valid key for $fromAI().", quote(key)).
						advise("Write 1 to 64 letters, digits, _ or - in quotes; the description is the second argument.")
				case !literal:
				case !slices.Contains(types, meaning[1]):
					p.report(n, s.text.path, "%s is not a type of $fromAI().", quote(arguments[2])).
						advise("The types are %s; lists and objects are json.", suggest.List(types))
				case seen && earlier != meaning && strings.HasSuffix(n.Type(), "Tool"):
					p.report(n, s.text.path, "The key %s of $fromAI() is used with two descriptions or types.", quote(key)).
						advise("Make the calls the same, or give each its own key.")
				case !seen:
					described[key] = meaning
				}
			}
		}
	},
}

// fromAIValues returns the key, description and type as n8n reads them, which is without evaluating anything.
func fromAIValues(s script, call *ast.CallExpression) (values [3]string, literal bool) {
	values[2] = "string"
	literal = true
	for i, argument := range call.ArgumentList[:min(len(values), len(call.ArgumentList))] {
		value, ok := js.StringValue(argument)
		if !ok {
			value = s.Text(argument)
			literal = false
		}
		values[i] = value
	}
	return values, literal
}

func isFromAIKey(key string) bool {
	return key != "" && len(key) <= 64 && strings.Trim(strings.ToLower(key), "abcdefghijklmnopqrstuvwxyz0123456789_-") == ""
}
