package check

import (
	"github.com/sluice-mcp/sluice/internal/jsontree"
	"github.com/sluice-mcp/sluice/internal/suggest"
)

var danglingConnection = &Rule{
	Code: "dangling-connection", Severity: Error, Area: Connections,
	Doc: "Both ends of a link are node names. n8n refuses to save a link from or to a name that no node has.",
	workflow: func(p *pass) {
		for source := range p.workflow.JSON().Get("connections").Members() {
			if p.byName[source] == nil {
				p.report(nil, jsontree.Keys("connections", source), "connections has links from %q, but no node has that name.", source).
					advise("%s", p.missingNodeAdvice(source))
			}
		}
	},
	link: func(p *pass, l *link) {
		switch {
		case l.from == nil:
			l.finding = &Finding{Severity: Error} // reported above
		case l.to == nil && l.finding == nil:
			p.reportLink(l, "%q links to %q, but no node has that name.", l.From, l.To).advise("%s", p.missingNodeAdvice(l.To))
		}
	},
}

func (p *pass) missingNodeAdvice(name string) string {
	for _, n := range p.nodes {
		if n.ID() == name {
			return "That is the id of " + quote(n.name) + "; links use names."
		}
	}
	if advice := suggest.DidYouMean(name, p.names()); advice != "" {
		return advice
	}
	return "Add the node or remove the link."
}
