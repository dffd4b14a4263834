package check

import (
	"cmp"

	"github.com/sluice-mcp/sluice/internal/base/suggest"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
)

var surplusSubNode = &Rule{
	Code: "surplus-sub-node", Severity: Error, Area: Connections,
	Doc: "An input for a model, a memory or a parser takes one sub-node. With more, the node fails when it runs.",
	node: func(p *pass, n *node) {
		for i, port := range n.inputs.ports {
			if port.MaxLinks == 0 || port.Type == workflow.Main {
				continue
			}
			index := side{ports: n.inputs.ports[:i]}.count(port.Type)
			count := 0
			for _, l := range n.in {
				if !l.open() || l.Type != port.Type || l.Input != index || l.from.Disabled() {
					continue
				}
				count++
				if count > port.MaxLinks {
					p.reportLink(l, "%q is one sub-node too many on the input %s of %q.", l.From, quote(cmp.Or(port.Name, port.Type)), l.To).
						advise("It takes %s.", suggest.CountOrNo(port.MaxLinks, "link")).warnIf(!n.inUse())
				}
			}
		}
	},
}
