package check

import (
	"slices"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/model/catalog"
)

var emptyParameter = &Rule{
	Code: "empty-parameter", Severity: Error, Area: Nodes, Folds: true,
	Doc: "Some parameters pass n8n's check while they are empty, and the node then fails or does nothing: a Code node's code, a Switch's rules, " +
		"a trigger's times, an agent's prompt. It is a warning where the description calls the parameter required and the outcome depends on the service.",
	param: func(p *pass, n *node, param *catalog.Param) {
		needed := param.Essential()
		if !needed && !param.Required || isMissing(param) && n8nChecks(n, param) || isMalformed(param) {
			return
		}
		var empty bool
		v := param.Value
		switch {
		case param.Type == "fixedCollection":
			empty = needed && holdsNoEntry(param)
		case isLocator(param.Property) && v.Is(jsontree.Object):
			empty = isBlankText(v.Get("value"))
		case param.Type == "string", param.Type == "json", isLocator(param.Property):
			empty = isBlankText(v) && (needed || v.Str() != " ")
		default:
			empty = isMissing(param)
		}
		if empty && param.Shown() && !n.followsFromStray(param) {
			p.report(n, param.Path(), "%q (%s) is empty, but the node needs it.", param.Name, param.DisplayName).
				warnIf(!needed).advise("%s", formAdvice(param))
		}
	},
}

// holdsNoEntry reports whether a fixed collection is empty as written, and not for being malformed.
func holdsNoEntry(param *catalog.Param) bool {
	written := func(group string) bool { return !saysNothing(param.Given.Get(group)) }
	return len(param.Children) == 0 && (saysNothing(param.Given) || param.Given.Is(jsontree.Object) && !slices.ContainsFunc(param.Given.Keys(), written))
}
