package check

import (
	"slices"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/model/catalog"
	"github.com/sluice-mcp/sluice/internal/transform/edit"
)

const filterAdvice = `Write it like {"combinator": "and", "conditions": [{"leftValue": "={{ $json.status }}", ` +
	`"operator": {"type": "string", "operation": "equals"}, "rightValue": "open"}]}.`

var filterShape = &Rule{
	Code: "filter-shape", Severity: Error, Area: Nodes,
	Doc: "If, Filter and Switch read a list of `conditions`, each with a `leftValue` and an `operator`, joined by the `combinator` `and` or `or`. " +
		"In any other shape, or with no condition, the node fails or sends every item the same way.",
	param: func(p *pass, n *node, param *catalog.Param) {
		if param.Type != "filter" || catalog.IsExpression(param.Value) || isMalformed(param) || n.followsFromStray(param) {
			return
		}
		path := param.Path()
		list := param.Value.Get("conditions")
		combinator := param.Value.Get("combinator")
		combinators := []string{"and", "or"}
		switch {
		case catalog.IsExpression(list):
		case !list.Is(jsontree.Array) || list.Len() == 0:
			f := p.report(n, path, "%q has no list of conditions.", param.Name).advise(filterAdvice)
			if param.Given.Len() == 1 && param.Given.At(0).Has("operator") {
				f.fix(High, edit.Set(n.name, path, jsontree.NewObject().Set("conditions", param.Given.Clone())))
			}
		case !catalog.IsExpression(combinator) && !slices.Contains(combinators, combinator.Str()):
			p.report(n, path.Key("combinator"), "%s is not a combinator.", absentOr(combinator)).offerChoices(n, path.Key("combinator"), combinator.Str(), combinators)
		case !slices.ContainsFunc(list.Items(), func(c *jsontree.Value) bool {
			return !c.Has("leftValue") || !isBlankText(c.Get("leftValue")) || !isFixed(c.Get("rightValue"))
		}):
			p.report(n, path, "No condition of %q has a value to test, so every item goes the same way.", param.Name).warnIf(true).advise("Set leftValue.")
		}
		for path, condition := range conditionsOf(param) {
			operator := condition.Get("operator")
			binary := operatorIsKnown(operator) && catalog.FilterRightType(operator.Get("type").Str(), operator.Get("operation").Str()) != ""
			switch {
			case !operator.Is(jsontree.Object):
				p.report(n, path.Key("operator"), "A condition's operator must be an object, but is %s.", absentOr(operator)).advise(filterAdvice)
			case !condition.Has("leftValue"):
				p.report(n, path, "A condition has no leftValue.").advise(filterAdvice)
			case binary && !condition.Has("rightValue"):
				p.report(n, path, "A condition has no rightValue to compare with.").advise(filterAdvice)
			}
		}
	},
}
