package check

import "github.com/sluice-mcp/sluice/internal/model/catalog"

// RequiredParameter is the code of a required parameter that is empty.
const RequiredParameter = "required-parameter"

var requiredParameter = &Rule{
	Code: RequiredParameter, Severity: Error, Area: Nodes,
	Doc: "n8n refuses to publish or run a node while a required parameter of its version, resource and operation is empty.",
	param: func(p *pass, n *node, param *catalog.Param) {
		if isMissing(param) && n8nChecks(n, param) && !isMalformed(param) && !n.followsFromStray(param) {
			p.report(n, param.Path(), "The required parameter %q (%s) is empty.", param.Name, param.DisplayName).advise("%s", formAdvice(param))
		}
	},
}
