package check

import (
	"slices"

	"github.com/sluice-mcp/sluice/internal/model/nodefacts"
)

var formPage = &Rule{
	Code: "form-page", Severity: Error, Area: Connections, NeedsWhole: true,
	Doc: "A Form node is a further page of a form. It fails unless a Form Trigger comes before it, and an ending fails if another page follows.",
	workflow: func(p *pass) {
		isPage := ofType(formPageType)
		if !slices.ContainsFunc(p.nodes, isPage) {
			return
		}
		started := p.downstreamOf(entersBy(nodefacts.Form))
		continued := p.upstreamOf(isPage)
		for _, n := range p.nodes {
			switch {
			case !isPage(n) || !n.runs() || !n.reachable:
			case !started[n]:
				p.report(n, nil, "No Form Trigger comes before the page %q.", n.name).advise(`Start with one, or use a Wait node with resume "form".`)
			case continued[n] && n.config.Value("operation").Str() == "completion":
				p.report(n, nil, "%q ends the form, but another Form node follows it.", n.name).advise("Make it the last one.")
			}
		}
	},
}
