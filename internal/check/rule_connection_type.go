package check

import (
	"slices"

	"github.com/sluice-mcp/sluice/internal/suggest"
	"github.com/sluice-mcp/sluice/internal/workflow"
)

var connectionTypes = []string{
	workflow.Main, "ai_agent", "ai_chain", "ai_document", "ai_embedding", "ai_languageModel", "ai_memory",
	"ai_outputParser", "ai_reranker", "ai_retriever", "ai_textSplitter", "ai_tool", "ai_vectorStore",
}

var connectionType = &Rule{
	Code: "connection-type", Severity: Error, Area: Connections,
	Doc: "A link has one type at both ends, and both nodes need a port of that type. n8n saves any other link and then ignores it, or fails in the run.",
	link: func(p *pass, l *link) {
		switch {
		case !l.open():
		case !slices.Contains(connectionTypes, l.Type):
			p.reportLink(l, "%s is not a connection type, in the link from %q to %q.", quote(l.Type), l.From, l.To).
				advise("The types are %s.", suggest.List(connectionTypes))
		case l.ToType != l.Type:
			p.reportLink(l, "The link from %q to %q leaves as %s but arrives as %s.", l.From, l.To, l.Type, quote(l.ToType)).
				advise("Use one type at both ends.")
		case l.from.outputs.known && l.from.outputs.count(l.Type) == 0:
			p.reportLink(l, "%q has no %s output, but links to %q by one.", l.From, l.Type, l.To).advise("%s", sideAdvice(l.from.outputs, "outputs"))
		case l.to.inputs.known && l.to.inputs.count(l.Type) == 0:
			p.reportLink(l, "%q has no %s input, but %q links to one.", l.To, l.Type, l.From).advise("%s", sideAdvice(l.to.inputs, "inputs"))
		}
	},
}

func sideAdvice(s side, noun string) string {
	if len(s.ports) == 0 {
		return "It has no " + noun + " at all."
	}
	return "As it is set up, its " + noun + " are " + suggest.List(s.types()) + "."
}
