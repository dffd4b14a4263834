package check

import (
	"slices"

	"github.com/sluice-mcp/sluice/internal/analysis/itemshape"
	"github.com/sluice-mcp/sluice/internal/base/jsontree"
)

var replacedField = &Rule{
	Code: "replaced-field", Severity: Warning, Area: Expressions,
	Doc: "A node that calls a service gives the service's answer in place of its input, so the fields from before it are gone from $json. " +
		"HTTP Request gives only the body of the response, unless it is set to include the status and the headers.",
	node: func(p *pass, n *node) {
		if len(n.scripts) == 0 || p.alone {
			return
		}
		l := madeBy(n)
		if l == nil || !l.from.runs() || !l.from.facts.CallsService() || l.carriesFailures() || l.from.GoesOnAfterFailure() && !l.from.HasErrorOutput() {
			return
		}
		service := l.from
		now := p.shapes().itemsFor(n, "")
		if now == nil || now.Certainty != itemshape.Open {
			return
		}
		for _, s := range p.shapes().scriptsOf(n) {
			for _, read := range s.reads {
				if read.Node != "" || read.File || now.Has(read.Path[0].Key) || read.Guarded && !s.isWhole() {
					continue
				}
				name := read.Path[0].Key
				if now.IsA(itemshape.ResponseBody) && (name == "statusCode" || name == "statusMessage") && len(read.Path) == 1 {
					p.report(n, s.text.path, "%q gives only the body of the response, and no %s.", service.name, quote(name)).
						advise("Set its options.response.response.fullResponse, and neverError to go on after a status of 400 or more.")
					return
				}
				if !read.Guarded && isLeftBehind(read.Path, p.shapes().itemsFor(service, ""), now, service) {
					p.report(n, s.text.path, "The input items are what %q answered, and no longer have the field %s from before it.", service.name, quote(name)).
						advise("Read it from the node that has it, with $('Name').item.json.")
					return
				}
			}
		}
	},
}

// isLeftBehind reports whether a field is one of the items before a service, which its answer is unlikely to have too.
func isLeftBehind(path jsontree.Path, before, answer *itemshape.Shape, service *node) bool {
	name := path[0].Key
	if !before.Has(name) || before.Certainty == itemshape.Open {
		return false
	}
	if answer.IsA(itemshape.ResponseBody) {
		// Any name may be in the answer, so only those of n8n's own triggers are plain.
		ofWebhook := before.Has("webhookUrl") && len(path) > 1
		return service.facts.ResponseFormat() != "" && len(answer.Fields) == 0 && (ofWebhook || name == "chatInput")
	}
	// A node that stores rows answers with the columns that it was given.
	operation := service.config.Value("operation").Str()
	return len(answer.Fields) > 0 && slices.Contains([]string{"send", "post", "reply", "sendMessage"}, operation)
}
