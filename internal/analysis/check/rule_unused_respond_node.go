package check

import (
	"slices"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/model/nodefacts"
	"github.com/sluice-mcp/sluice/internal/transform/edit"
)

var unusedRespondNode = &Rule{
	Code: "unused-respond-node", Severity: Error, Area: Connections,
	Doc: "A Respond to Webhook node needs a trigger before it whose `responseMode` is `responseNode`. Otherwise n8n fails each request, or never sends the node's answer. " +
		"A Form Trigger from version 2.2 takes none at all.",
	workflow: func(p *pass) {
		if !slices.ContainsFunc(p.nodes, isRespondNode) {
			return
		}
		resumed := p.downstreamOf(func(n *node) bool { return n.Type() == waitNodeType && !n.Disabled() && awaitsResponse(n) })
		// n8n counts disabled ones too.
		beforeAny := p.upstreamOf(func(n *node) bool { return isRespondNode(n) && !resumed[n] })
		awaited := p.downstreamOf(awaitsResponse)
		called := p.downstreamOf(hasCaller)
		beforeUnused := p.upstreamOf(func(n *node) bool { return isRespondNode(n) && !n.Disabled() && !awaited[n] })
		for _, n := range p.nodes {
			switch {
			case !n.runs():
			case isRespondNode(n) && !called[n] && n.reachable:
				p.report(n, nil, "No webhook, form, chat or Wait comes before %q, so it has nobody to answer.", n.name).
					advise("Start with a Webhook, or remove the node.").warnIf(n.config.Version < 1.1)
			case !beforeAny[n] || !n.isTrigger() || !hasCaller(n):
			case n.facts.Entrance() == nodefacts.Form && n.config.Version > 2.1:
				p.report(n, nil, "A Respond to Webhook node follows the form %q, which fails for that.", n.name).
					advise(`End with a Form node whose operation is "completion".`)
			case !awaitsResponse(n) && (beforeUnused[n] || n.facts.Entrance() != nodefacts.Chat && (n.config.Version >= 2 || n.facts.Entrance() == nodefacts.Form)):
				_, path := n.facts.ResponseMode()
				f := p.report(n, path, "A Respond to Webhook node follows %q, which is not set to use it.", n.name).
					advise(`Set responseMode to "responseNode", or remove that node.`).warnIf(n.facts.Entrance() == nodefacts.Chat)
				if n.facts.Entrance() != nodefacts.Chat {
					f.fix(Medium, edit.Set(n.name, path, jsontree.NewString("responseNode")))
				}
			}
		}
	},
}
