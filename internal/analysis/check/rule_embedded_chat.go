package check

import (
	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/model/nodefacts"
)

var embeddedChat = &Rule{
	Code: "embedded-chat", Severity: Warning, Area: Nodes, Release: 3,
	Doc: "n8n 3 sends every WebSocket message of a chat as JSON. The page that n8n hosts follows by itself, but an embedded widget of a fixed version, or a client of your own, may not.",
	node: func(p *pass, n *node) {
		if n.facts.Entrance() == nodefacts.Chat && n.facts.Value("public").True() && n.facts.Value("mode").Str() == "webhook" {
			p.report(n, jsontree.Keys("parameters", "mode"), "n8n 3 sends this embedded chat its WebSocket messages as JSON.").
				advise("If the site pins a version of @n8n/chat or has its own client, update that.")
		}
	},
}
