package check

import (
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/suggest"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
	"github.com/sluice-mcp/sluice/internal/transform/edit"
)

var connectionTypes = []string{
	workflow.Main, "ai_agent", "ai_chain", "ai_document", "ai_embedding", "ai_languageModel", "ai_memory",
	"ai_outputParser", "ai_reranker", "ai_retriever", "ai_textSplitter", toolLink, "ai_vectorStore",
}

var connectionType = &Rule{
	Code: "connection-type", Severity: Error, Area: Connections,
	Doc: "A link has one type at both ends, and both nodes need a port of that type. n8n saves any other link and then ignores it, or fails in the run.",
	link: func(p *pass, l *link) {
		var f *Finding
		switch {
		case !l.open():
		case !slices.Contains(connectionTypes, l.Type):
			f = p.reportLink(l, "%s is not a connection type, in the link from %q to %q.", quote(l.Type), l.From, l.To).
				advise("The types are %s.", suggest.List(connectionTypes))
		case l.ToType != l.Type:
			f = p.reportLink(l, "The link from %q to %q leaves as %s but arrives as %s.", l.From, l.To, l.Type, quote(l.ToType)).
				advise("Use one type at both ends.")
		case l.from.outputs.lacks(l.Type, 0):
			f = p.reportLink(l, "%q has no %s output, but links to %q by one.", l.From, l.Type, l.To).advise("%s", sideAdvice(l.from.outputs, "outputs"))
		case l.to.inputs.lacks(l.Type, 0):
			f = p.reportLink(l, "%q has no %s input, but %q links to one.", l.To, l.Type, l.From)
			if offerSwitch(f, l) {
				return
			}
			f.advise("%s", sideAdvice(l.to.inputs, "inputs"))
		}
		if f != nil {
			offerLinkType(f, l)
		}
	},
}

// offerLinkType sets a fix if the two nodes have one type of port in common, or else one in the other direction.
func offerLinkType(f *Finding, l *link) {
	fitting := func(from, to *node) []string {
		return slices.DeleteFunc(from.outputs.types(), func(kind string) bool { return to.inputs.count(kind) == 0 })
	}
	edge := l.Edge
	forward := fitting(l.from, l.to)
	back := fitting(l.to, l.from)
	switch {
	case len(forward) == 1 && forward[0] != workflow.Main:
		edge.Type = forward[0]
		edge.ToType = forward[0]
		edge.Output = 0
		if l.to.inputs.lacks(edge.Type, edge.Input) {
			edge.Input = 0
		}
		f.advise("Link them by %s.", edge.Type).fix(High, relink(l, edge)...)
	case len(forward) == 1 && l.Type == workflow.Main:
		edge.ToType = workflow.Main
		f.fix(High, relink(l, edge)...)
	case len(forward) == 1 && !strings.HasPrefix(l.Type, "ai_") && l.from.outputs.lacks(workflow.Main, 1):
		edge.Type = workflow.Main
		edge.ToType = workflow.Main
		f.fix(Medium, relink(l, edge)...)
	case len(forward) == 0 && len(back) == 1 && back[0] != workflow.Main:
		f.advise("A link goes from the sub-node to the node that uses it.")
		edge = workflow.Edge{From: l.To, Type: back[0], To: l.From, ToType: back[0]}
		f.fix(High, edit.Disconnect(l.Edge))
		if !slices.ContainsFunc(l.to.out, func(other *link) bool { return other.to == l.from }) {
			f.Fix = append(f.Fix, edit.Connect(edge))
		}
	}
}

func sideAdvice(s side, noun string) string {
	if len(s.ports) == 0 {
		return "It has no " + noun + " at all."
	}
	return "As it is set up, its " + noun + " are " + suggest.List(s.types()) + "."
}
