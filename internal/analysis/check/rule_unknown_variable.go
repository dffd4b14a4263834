package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/js"
	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/suggest"
	"github.com/sluice-mcp/sluice/internal/model/nodefacts"
)

var unknownVariable = &Rule{
	Code: "unknown-variable", Severity: Error, Area: Expressions, Folds: true,
	Doc: "Expressions, each mode of the Code node, the Code tool and the Function nodes each have their own variables. " +
		"Code fails on any other; an expression silently comes out empty. " +
		"A name in capitals is taken for a template's blank, and is only a warning until the workflow is checked against its instance.",
	script: func(p *pass, n *node, s script) {
		runtime := n.runtimeOf(s.text)
		known := scriptVariables()[runtime]
		var excused map[string]bool
		for _, u := range s.uses {
			if known == nil || known.has(u.Name) || isPagingVariable(s.text, u.Name) {
				continue
			}
			if excused == nil {
				excused = excusedNames(s)
			}
			if excused[u.Name] {
				continue
			}
			excused[u.Name] = true
			if f := p.reportOnce(n, s.text, "%s does not exist in %s.", quote(u.Name), runtime); f != nil {
				// An expression reads the name as undefined, so that a fallback applies.
				blank := p.awaitsSetup() && len(u.Steps) == 0 && u.Name == strings.ToUpper(u.Name) && u.Name[0] != '$'
				f.warnIf(blank || u.Caught || runtime == nodefacts.InExpression && (u.Conditional || hasFallback(u, -1))).
					advise("It is at %s.", s.text.place(s.Offset(u.Root))).advise("%s", variableAdvice(s, u, runtime))
			}
		}
	},
}

// isPagingVariable reports whether the name is one that the HTTP Request node adds for its pagination.
func isPagingVariable(t *text, name string) bool {
	return (name == "$response" || name == "$request" || name == "$pageCount" || name == "$version") &&
		slices.ContainsFunc(t.path, func(step jsontree.Step) bool { return step.Key == "pagination" })
}

// excusedNames are those that the script makes by assigning to them, or looks for with typeof.
func excusedNames(s script) map[string]bool {
	names := map[string]bool{}
	for _, u := range s.uses {
		switch {
		case len(u.Steps) == 0 && (u.Assigned || u.Probed):
			names[u.Name] = true
		case len(u.Steps) == 1 && (u.Assigned || u.Probed) && (u.Name == "this" || u.Name == "global" || u.Name == "globalThis"):
			names[u.Steps[0].Name] = true
		}
	}
	return names
}

// hasFallback reports whether the code copes with undefined at a step of the use; -1 is its variable.
func hasFallback(u js.Use, step int) bool {
	return u.Tested && (step == len(u.Steps)-1 || u.Steps[step+1].Optional)
}

func variableAdvice(s script, u js.Use, runtime nodefacts.Runtime) string {
	switch u.Name {
	case "items":
		return "Use $input.all() for all items, or $json for the data of this one."
	case "item":
		return "Use $input.item, or loop over $input.all()."
	case "fetch", "axios", "$http", "$helpers", "XMLHttpRequest":
		return "Use an HTTP Request node, or helpers.httpRequest in a Code node."
	case "$credentials", "$secrets":
		return "Only credentials can read secrets: give the node a credential."
	case "$response", "$request", "$pageCount":
		return "It exists only in the pagination options of HTTP Request."
	case "Buffer", "btoa", "atob":
		return "In an expression, use .base64Encode() and .base64Decode()."
	}
	known := scriptVariables()[runtime]
	switch {
	case known.has("$" + u.Name):
		return fmt.Sprintf("Did you mean %q?", "$"+u.Name)
	case runtime != nodefacts.InExpression && scriptVariables()[nodefacts.InExpression].has(u.Name):
		return "It exists only in expressions."
	case runtime == nodefacts.InExpression && scriptVariables()[nodefacts.InAllItems].has(u.Name):
		return "It exists only in the Code node."
	case runtime == nodefacts.InExpression && strings.HasSuffix(s.Source[:s.Offset(u.Root)], "-"):
		return `Write a field with a dash in its name as $json["first-name"].`
	}
	advice := suggest.DidYouMean(u.Name, known.sorted())
	if advice == "" && runtime == nodefacts.InExpression {
		return "A field of the item is $json.name, and text needs quotes."
	}
	return advice
}
