package check

import (
	"github.com/sluice-mcp/sluice/internal/model/workflow"
	"github.com/sluice-mcp/sluice/internal/transform/edit"
)

var duplicateConnection = &Rule{
	Code: "duplicate-connection", Severity: Error, Area: Connections,
	Doc: "n8n follows a link as often as it is listed, so the target and all that comes after it run twice on the same items.",
	workflow: func(p *pass) {
		seen := make(map[workflow.Edge]int, len(p.links))
		for _, l := range p.links {
			seen[l.Edge]++
			if l.open() && seen[l.Edge] == 2 {
				p.reportLink(l, "The link from %q to %q is listed more than once.", l.From, l.To).
					warnIf(l.Type != workflow.Main || !l.inUse()).fix(High, edit.Disconnect(l.Edge), edit.Connect(l.Edge))
			}
		}
	},
}
