package check

import (
	"slices"

	"github.com/sluice-mcp/sluice/internal/analysis/itemshape"
	"github.com/sluice-mcp/sluice/internal/model/catalog"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
)

// maxRounds is how often a loop is gone round before its shapes are given up as unknown.
const maxRounds = 6

// onLoop reports whether items can come back to the node.
func (g *graph) onLoop(n *node) bool {
	return len(g.groups[n.group]) > 1 || slices.ContainsFunc(n.in, func(l *link) bool { return l.Type == workflow.Main && l.from == n })
}

// entersLoop reports whether the link comes from outside the group of the node that it leads to.
func entersLoop(l *link) bool { return l.Type == workflow.Main && l.from.group != l.to.group }

// inRunOrder lists the nodes of a loop that items can come to, each before those that it feeds in the same round.
func inRunOrder(group []*node) []*node {
	var order []*node
	seen := map[*node]bool{}
	var visit func(n *node)
	visit = func(n *node) {
		if seen[n] {
			return
		}
		seen[n] = true
		for _, l := range n.out {
			if l.Type == workflow.Main && l.to.group == n.group {
				visit(l.to)
			}
		}
		order = append(order, n)
	}
	for _, n := range group {
		if slices.ContainsFunc(n.in, entersLoop) {
			visit(n)
		}
	}
	slices.Reverse(order)
	return order
}

// settle goes round a loop, from where items enter it, until its shapes no longer change.
func (f *flow) settle(group []*node) {
	order := inRunOrder(group)
	for round := 0; round < maxRounds && len(order) > 0; round++ {
		changed := false
		for _, n := range order {
			old := f.states[n.index].out
			now := f.work(n)
			changed = changed || !old.known || !old.regular.Equal(now.regular) || !old.batch.Equal(now.batch) || !old.failed.Equal(now.failed)
			f.states[n.index].out = now
		}
		if !changed {
			return
		}
	}
	for _, n := range group {
		f.states[n.index].out = outputs{known: true}
	}
}

func (l *link) carriesBatches() bool {
	return isBatcher(l.from) && (l.Output == 1) == (l.from.config.Version >= 3)
}

func isBatcher(n *node) bool { return n.runs() && n.facts.Batches() }

// resets reports whether a Loop Over Items may start afresh with the items that come to it.
func resets(n *node) bool {
	reset := n.config.Value("options", "reset").Text()
	return reset != "" && reset != "false"
}

// workBatches is for Loop Over Items, which makes its batches from the first items that it gets, unless it is reset.
func (f *flow) workBatches(n *node, out *outputs) {
	out.batch = out.regular
	out.batch.Count = itemshape.AnyCount
	if entries := f.loopOf(n).entries; len(entries) == 1 && entries[0] == n && !resets(n) {
		out.batch = f.input(n, entersLoop)
	}
	// At the end it gives all that came back to it.
	out.regular.Count = itemshape.AnyCount
	if out.batch.Count == itemshape.Many {
		out.regular.Count = itemshape.Many
	}
	if size := n.config.Value("batchSize"); size.Text() == "1" {
		out.batch.Count = itemshape.One
	} else if catalog.IsExpression(size) {
		out.batch.Count = itemshape.AnyCount
	}
}

// loopParts are the nodes of a loop at which items enter it, its Loop Over Items nodes, and the links by which items come
// back to those or into a Merge.
type loopParts struct {
	entries, batchers []*node
	joins             []*link
}

func (f *flow) loopOf(n *node) *loopParts {
	group := f.groups[n.group]
	state := &f.states[group[0].index]
	if state.loop != nil {
		return state.loop
	}
	parts := &loopParts{}
	for _, member := range group {
		if slices.ContainsFunc(member.in, entersLoop) {
			parts.entries = append(parts.entries, member)
		}
		if isBatcher(member) {
			parts.batchers = append(parts.batchers, member)
		}
		for _, l := range linksInto(member) {
			if !entersLoop(l) && (isBatcher(member) || member.inputs.count(workflow.Main) > 1) {
				parts.joins = append(parts.joins, l)
			}
		}
	}
	state.loop = parts
	return parts
}

// batcherOf returns the Loop Over Items on a node's loop, if there is just one.
func (f *flow) batcherOf(n *node) *node {
	if f.onLoop(n) && len(f.loopOf(n).batchers) == 1 {
		return f.loopOf(n).batchers[0]
	}
	return nil
}
