package check

import (
	"github.com/sluice-mcp/sluice/internal/base/suggest"
	"github.com/sluice-mcp/sluice/internal/model/nodefacts"
)

var tooManyNodes = &Rule{
	Code: "too-many-nodes", Severity: Error, Area: Connections,
	Doc: "Some triggers may occur only once in a workflow. n8n starts a sub-workflow or an error workflow at the first of them, so a second one never fires.",
	workflow: func(p *pass) {
		counts := map[string]int{}
		for _, n := range p.nodes {
			if !n.runs() || n.config.Description.MaxNodes == 0 {
				continue
			}
			counts[n.Type()]++
			if counts[n.Type()] > n.config.Description.MaxNodes {
				p.report(n, nil, "A workflow may hold only %s of the type %s.", suggest.CountOrNo(n.config.Description.MaxNodes, "node"), n.Type()).
					advise("Link what follows it to the first one.").warnIf(len(n.out) == 0 || !entersBy(nodefacts.SubWorkflow, nodefacts.Failure)(n))
			}
		}
	},
}
