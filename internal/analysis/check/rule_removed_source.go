package check

import "github.com/sluice-mcp/sluice/internal/base/jsontree"

var removedSource = &Rule{
	Code: "removed-source", Severity: Error, Area: Nodes, Release: 3,
	Doc: "In n8n 3, Execute Sub-workflow no longer reads a workflow from a file or a URL.",
	node: func(p *pass, n *node) {
		if source := n.Parameters().Get("source").Str(); n.Type() == callNodeType && (source == "url" || source == "localFile") {
			p.report(n, jsontree.Keys("parameters", "source"), "n8n 3 removes the source %s.", quote(source)).
				advise(`Import the sub-workflow and call it with the source "database", or paste its JSON under the source "parameter".`)
		}
	},
}
