package check

import (
	"cmp"
	"slices"

	"github.com/sluice-mcp/sluice/internal/base/suggest"
	"github.com/sluice-mcp/sluice/internal/model/catalog"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
)

var unfitSubNode = &Rule{
	Code: "unfit-sub-node", Severity: Error, Area: Connections,
	Doc: "Some inputs take only certain sub-nodes: an agent needs a chat model that can call tools, for one. The editor refuses others, and a run with them fails.",
	link: func(p *pass, l *link) {
		if l.Type == workflow.Main || !l.open() || l.from.nodeType == nil || !l.to.inputs.known {
			return
		}
		port := catalog.OfType(l.to.inputs.ports, l.Type)[l.Input]
		kind := l.from.Type()
		// A list of what is allowed falls behind as n8n gains nodes.
		if barred := slices.Contains(port.Except, kind); barred || len(port.Only) > 0 && !slices.Contains(port.Only, kind) {
			f := p.reportLink(l, "The input %s of %q does not take a node of the type of %q.", quote(cmp.Or(port.Name, port.Type)), l.To, l.From).warnIf(!barred || !l.inUse())
			if !barred {
				f.advise("It takes %s.", suggest.List(port.Only))
			} else if l.Type == "ai_languageModel" {
				f.advise("Use a chat model.")
			}
		}
	},
}
