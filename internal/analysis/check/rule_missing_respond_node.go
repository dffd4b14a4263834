package check

import (
	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/model/nodefacts"
	"github.com/sluice-mcp/sluice/internal/transform/edit"
)

var missingRespondNode = &Rule{
	Code: "missing-respond-node", Severity: Error, Area: Connections, NeedsWhole: true,
	Doc: "With `responseMode: \"responseNode\"` and no Respond to Webhook node after it, a trigger fails each request or gives an empty answer.",
	workflow: func(p *pass) {
		var answered, beforeDisabled map[*node]bool
		for _, n := range p.nodes {
			if !n.runs() || !hasCaller(n) {
				continue
			}
			mode, path := n.facts.ResponseMode()
			if mode != "responseNode" {
				continue
			}
			if answered == nil {
				answered = p.upstreamOf(func(n *node) bool { return isRespondNode(n) && !n.Disabled() })
				beforeDisabled = p.upstreamOf(isRespondNode)
			}
			if !answered[n] {
				// In these cases the run goes ahead, and an empty answer may do.
				runs := beforeDisabled[n] || n.Type() == waitNodeType || n.facts.Entrance() == nodefacts.Chat || n.facts.Entrance() == nodefacts.Webhook && n.config.Version < 2
				p.report(n, path, "%q waits for a Respond to Webhook node, but leads to none that is enabled.", n.name).
					advise(`Add one, or set responseMode to "lastNode".`).warnIf(runs).
					fix(Low, edit.Set(n.name, path, jsontree.NewString("lastNode")))
			}
		}
	},
}
