package check

import (
	"slices"

	"github.com/sluice-mcp/sluice/internal/catalog"
	"github.com/sluice-mcp/sluice/internal/jsontree"
	"github.com/sluice-mcp/sluice/internal/suggest"
)

var invalidChoice = &Rule{
	Code: "invalid-choice", Severity: Error, Area: Nodes,
	Doc: "n8n saves and publishes a value that is not among a parameter's choices. The node then fails or does something else.",
	param: func(p *pass, n *node, param *catalog.Param) {
		if param.Type != "options" || param.Given.Absent() || param.Value.Text() == "" || catalog.IsExpression(param.Value) ||
			len(param.Choices) == 0 || param.LoadsChoices() || param.AnyValue || jsontree.Equal(param.Value, param.Default) {
			return
		}
		var names []string
		for _, choice := range param.Choices {
			names = append(names, choice.Value.Text())
		}
		if !slices.Contains(names, param.Value.Text()) {
			p.report(n, param.Path(), "%s is not a choice of %q.", show(param.Value), param.Name).
				advise("%s The choices are %s.", suggest.DidYouMean(param.Value.Text(), names), suggest.List(names))
		}
	},
}
