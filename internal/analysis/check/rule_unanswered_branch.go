package check

import (
	"slices"

	"github.com/sluice-mcp/sluice/internal/analysis/itemshape"
	"github.com/sluice-mcp/sluice/internal/model/nodefacts"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
)

var unansweredBranch = &Rule{
	Code: "unanswered-branch", Severity: Warning, Area: Connections, NeedsWhole: true,
	Doc: "If a run ends without reaching a Respond to Webhook node, the caller that waits for one gets an empty 200, whatever went wrong.",
	workflow: func(p *pass) {
		// A Respond node of a version that the catalogue lacks counts too.
		answers := func(n *node) bool { return isRespondNode(n) && !n.Disabled() && n.reachable }
		if !slices.ContainsFunc(p.nodes, answers) {
			return
		}
		awaited := p.downstreamOf(func(n *node) bool { return n.runs() && n.facts.Entrance() == nodefacts.Webhook && awaitsResponse(n) })
		answering := p.upstreamOf(answers)
		answered := p.downstreamOf(answers)
		failing := p.upstreamOf(isStop)
		// covering has the Respond nodes by the branches in which they run.
		covering := map[*branch][]*node{}
		for _, n := range p.nodes {
			if answers(n) {
				covering[p.shapes().branchOf(n)] = append(covering[p.shapes().branchOf(n)], n)
			}
		}
		for _, n := range p.nodes {
			if !awaited[n] || !answering[n] || answered[n] || !n.runs() || n.alwaysOutputs() || p.onLoop(n) {
				continue
			}
			when, advice := deadEnd(n, func(l *link) bool { return answering[l.to] || answers(l.to) || failing[l.to] || isStop(l.to) })
			if when != "" && p.shapes().items(n, "").Count != itemshape.Many && !p.isAnsweredBeside(n, covering) {
				p.report(n, nil, "When %q %s, no Respond to Webhook node is reached, and the caller gets an empty answer.", n.name, when).advise("%s", advice)
			}
		}
	},
}

// deadEnd says when no item leaves a node along a link that leads on, and what to do about it. When is "" if one always does.
func deadEnd(n *node, leadsOn func(*link) bool) (when, advice string) {
	switch {
	case n.isBuiltIn("filter"):
		return "drops the item", "Use an If, and answer on both outputs."
	case n.facts.Yield() == nodefacts.Matches && !slices.ContainsFunc(n.out, func(l *link) bool { return l.to.facts.Decides() }):
		return "finds nothing", "Set alwaysOutputData, and test for the empty item."
	case !forks(n):
		return "", ""
	}
	for output := range n.outputs.count(workflow.Main) {
		if !slices.ContainsFunc(n.leaving(output), leadsOn) {
			return "takes " + outputTitle(n, output), "Link that output to one."
		}
	}
	return "", ""
}

// isAnsweredBeside reports whether a Respond node runs whichever output of n is taken.
func (p *pass) isAnsweredBeside(n *node, covering map[*branch][]*node) bool {
	own := p.shapes().branchOf(n)
	for b := own; b != nil && own.depth-b.depth < maxLookBack; b = b.parent {
		if len(covering[b]) > maxLookBack {
			return true
		}
		if slices.ContainsFunc(covering[b], func(respond *node) bool { return !p.leadsTo(n, respond) || p.shapes().hasWayBeside(n, respond) }) {
			return true
		}
	}
	return false
}

// hasWayBeside reports whether items come to a node on a way that neither goes through the fork nor excludes it.
func (f *flow) hasWayBeside(fork, n *node) bool {
	f.searches++
	queue := slices.Clone(linksInto(n))
	for i := 0; i < len(queue); i++ {
		l := queue[i]
		if i == maxLookBack || !f.descends(l, fork) && excluding(f.branchAlong(l), f.branchOf(fork)) == nil {
			return true
		}
		if state := &f.states[l.from.index]; l.from != fork && f.descends(l, fork) && state.seenIn != f.searches {
			state.seenIn = f.searches
			queue = append(queue, linksInto(l.from)...)
		}
	}
	return false
}
