package check

import (
	"slices"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
)

var noTrigger = &Rule{
	Code: "no-trigger", Severity: Warning, Area: Connections, BlocksPublish: true,
	Doc: "Nothing starts a workflow that is empty or has no enabled trigger, and n8n refuses to publish it.",
	workflow: func(p *pass) {
		path := jsontree.Keys("nodes")
		switch {
		case slices.ContainsFunc(p.nodes, func(n *node) bool { return n.reachable }):
		case !slices.ContainsFunc(p.nodes, func(n *node) bool { return !n.IsNote() }):
			p.report(nil, path, "The workflow has no nodes.").advise("Begin with a trigger.")
		default:
			p.report(nil, path, "The workflow has no enabled trigger.").advise("Add one, such as a Webhook or a Schedule Trigger.")
		}
	},
}
