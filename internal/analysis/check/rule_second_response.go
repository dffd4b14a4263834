package check

import (
	"slices"

	"github.com/sluice-mcp/sluice/internal/analysis/itemshape"
)

var secondResponse = &Rule{
	Code: "second-response", Severity: Warning, Area: Connections, NeedsWhole: true,
	Doc: "A caller gets one answer, from the first Respond to Webhook node that runs. n8n drops what a later one says, and what one in a loop says after the first round.",
	workflow: func(p *pass) {
		if !slices.ContainsFunc(p.nodes, responds) || slices.ContainsFunc(p.nodes, mayAnswerAgain) {
			return
		}
		for _, n := range p.nodes {
			if !responds(n) {
				continue
			}
			if earlier := responseBefore(n); earlier != nil {
				p.report(n, nil, "%q has answered the caller already, so nobody gets this answer.", earlier.name).advise("Keep one of the two.")
			} else if loop := p.shapes().batcherOf(n); loop != nil && p.shapes().input(loop, entersLoop).Count != itemshape.One {
				p.report(n, nil, "%q is inside the loop %q, so the caller gets only what the first round says.", n.name, loop.name).
					advise("Link it to the done output.")
			}
		}
	},
}

// mayAnswerAgain reports whether the node streams its answer in parts, or takes a further call in the middle of a run.
func mayAnswerAgain(n *node) bool {
	if !n.runs() || !awaitsResponse(n) {
		return false
	}
	mode, _ := n.facts.ResponseMode()
	return mode != "responseNode" || !n.isTrigger()
}

// responseBefore returns a Respond to Webhook node on the only way to n, or nil.
func responseBefore(n *node) *node {
	at := n
	for range maxLookBack {
		links := linksInto(at)
		if len(links) != 1 || links[0].carriesFailures() {
			return nil
		}
		at = links[0].from
		if responds(at) {
			return at
		}
	}
	return nil
}
