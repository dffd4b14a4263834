package check

import (
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/suggest"
	"github.com/sluice-mcp/sluice/internal/transform/edit"
)

var danglingConnection = &Rule{
	Code: "dangling-connection", Severity: Error, Area: Connections,
	Doc: "Both ends of a link are node names. n8n refuses to save a link from or to a name that no node has.",
	workflow: func(p *pass) {
		for source := range p.workflow.JSON().Get("connections").Members() {
			if p.byName[source] != nil {
				continue
			}
			f := p.report(nil, jsontree.Keys("connections", source), "connections has links from %q, but no node has that name.", source)
			if meant, confidence := p.meantEnd(f, source); meant != nil {
				p.offerRewrite(f, confidence, source, meant)
			} else if confidence == Low {
				f.fix(Low, edit.Rewrite(source, nil))
			}
		}
	},
	link: func(p *pass, l *link) {
		switch {
		case l.from == nil:
			l.finding = &Finding{Severity: Error} // reported above
		case l.to == nil && l.finding == nil:
			f := p.reportLink(l, "%q links to %q, but no node has that name.", l.From, l.To)
			if meant, confidence := p.meantEnd(f, l.To); confidence == Low {
				f.fix(Low, edit.Disconnect(l.Edge))
			} else if meant != nil && meant != l.from && slices.Contains(connectionTypes, l.Type) {
				edge := l.Edge
				edge.To = meant.name
				edge.ToType = l.Type
				f.fix(confidence, relink(l, edge)...)
			}
		}
	},
}

// maxGuesses bounds the findings that get a search through all names, so that time stays linear.
const maxGuesses = 100

// meantEnd advises on a name that no node has, and returns the node that it stands for.
// The confidence is Low if there is none, and "" if none was looked for.
func (p *pass) meantEnd(f *Finding, name string) (*node, Confidence) {
	if n := p.nodeWithID(name); n != nil {
		f.advise("That is the id of %s; links use names.", quote(n.name))
		return n, High
	}
	if len(p.findings) > maxGuesses {
		return nil, ""
	}
	if nearest, ok := suggest.Nearest(name, p.names()); ok {
		f.advise("Did you mean %q?", nearest)
		// A name that differs in a number alone is as likely a copy that was deleted.
		if strings.TrimRight(name, "0123456789 ") == strings.TrimRight(nearest, "0123456789 ") {
			return nil, ""
		}
		return p.byName[nearest], Medium
	}
	f.advise("Add the node or remove the link.")
	return nil, Low
}
