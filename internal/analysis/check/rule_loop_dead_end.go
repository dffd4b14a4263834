package check

import (
	"slices"

	"github.com/sluice-mcp/sluice/internal/analysis/itemshape"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
)

var loopDeadEnd = &Rule{
	Code: "loop-dead-end", Severity: Warning, Area: Connections, NeedsWhole: true,
	Doc: "Loop Over Items gives its next batch only when an item comes back to it. If a whole batch goes down a branch that does not lead back, " +
		"or is filtered out, the run ends there as a success, and the rest are never handled.",
	workflow: func(p *pass) {
		var failing map[*node]bool
		for _, group := range p.groups {
			loop := p.shapes().batcherOf(group[0])
			if loop == nil || !loop.reachable || resets(loop) || len(group) == 1 {
				continue
			}
			if failing == nil {
				failing = p.upstreamOf(isStop)
			}
			for _, n := range group {
				if forks(n) && !n.alwaysOutputs() && !p.shapes().returnsAnyway(n, loop) {
					p.checkWaysBack(n, loop, failing)
				}
			}
		}
	},
}

// returnsAnyway reports whether items come back to the loop on a way beside the node. In doubt they do.
func (f *flow) returnsAnyway(n, loop *node) bool {
	own := f.branchOf(n)
	joins := f.loopOf(loop).joins
	return len(joins) > maxLookBack || slices.ContainsFunc(joins, func(l *link) bool {
		b := f.branchAlong(l)
		return b != nil && commonBranch(b, own) == b && !f.feedsWithin(n, l, loop)
	})
}

// feedsWithin reports whether n lies before a link in the same round of a loop. In doubt it does not.
func (f *flow) feedsWithin(n *node, l *link, loop *node) bool {
	f.searches++
	for queue, i := []*node{l.from}, 0; i < len(queue) && i < maxLookBack; i++ {
		if queue[i] == n {
			return true
		}
		if state := &f.states[queue[i].index]; queue[i] != loop && state.seenIn != f.searches {
			state.seenIn = f.searches
			queue = slices.AppendSeq(queue, queue[i].predecessors)
		}
	}
	return false
}

func (p *pass) checkWaysBack(n, loop *node, failing map[*node]bool) {
	if !n.facts.ChoosesOutput() && !n.HasErrorOutput() {
		return
	}
	if n.isBuiltIn("filter") {
		if p.shapes().items(n, "").Count == itemshape.One {
			p.report(n, nil, "When %q drops an item, nothing comes back to %q, and the loop ends early.", n.name, loop.name).
				advise("Filter before the loop, or use an If whose false output leads back.")
		}
		return
	}
	for output := range n.outputs.count(workflow.Main) {
		links := n.leaving(output)
		if !slices.ContainsFunc(links, func(l *link) bool { return l.to.group == loop.group }) && !endsInFailure(links, failing) && !p.leavesForGood(links, loop) {
			p.report(n, nil, "When %q takes %s, nothing comes back to %q, and the loop ends early.", n.name, outputTitle(n, output), loop.name).
				advise("Link that output back to %q too.", loop.name)
			return
		}
	}
}

// leavesForGood reports whether the links go on to what follows the loop, as a search does that has found its item.
func (p *pass) leavesForGood(links []*link, loop *node) bool {
	return slices.ContainsFunc(links, func(l *link) bool { return p.followsDone(loop, l.to) })
}
