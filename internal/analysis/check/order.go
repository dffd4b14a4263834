package check

import (
	"slices"

	"github.com/sluice-mcp/sluice/internal/base/walk"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
)

// order is what the main links say about when nodes run.
type order struct {
	// groups are the nodes that lie on a common loop, or single nodes, with every group before those that it feeds.
	groups [][]*node
	// ancestors holds for each group the set of groups that lead to it. It is made on first use.
	ancestors [][]uint64
}

// predecessors yields the nodes that feed n by a main link.
func (n *node) predecessors(yield func(*node) bool) {
	for _, l := range n.in {
		if l.Type == workflow.Main && !yield(l.from) {
			return
		}
	}
}

// sort finds the loops and their order, by Tarjan's method over the reversed links.
func (g *graph) sort() {
	visited, low := make([]int, len(g.nodes)), make([]int, len(g.nodes))
	var stack []*node
	count := 0
	var visit func(n *node)
	visit = func(n *node) {
		count++
		visited[n.index] = count
		low[n.index] = count
		n.group = -1
		start := len(stack)
		stack = append(stack, n)
		for before := range n.predecessors {
			if visited[before.index] == 0 {
				visit(before)
			}
			if before.group < 0 {
				low[n.index] = min(low[n.index], low[before.index])
			}
		}
		if low[n.index] == visited[n.index] {
			for _, member := range stack[start:] {
				member.group = len(g.groups)
			}
			g.groups = append(g.groups, slices.Clone(stack[start:]))
			stack = stack[:start]
		}
	}
	for _, n := range g.nodes {
		if visited[n.index] == 0 {
			visit(n)
		}
	}
}

// leadsTo reports whether main links lead from one node to the other. A node leads to itself only on a loop.
func (g *graph) leadsTo(from, to *node) bool {
	if from.group > to.group {
		return false
	}
	if g.ancestors == nil {
		g.findAncestors()
	}
	return g.ancestors[to.group][from.group/64]&(1<<(from.group%64)) != 0
}

func (g *graph) findAncestors() {
	g.ancestors = make([][]uint64, len(g.groups))
	for i, group := range g.groups {
		set := make([]uint64, i/64+1)
		for _, n := range group {
			for before := range n.predecessors {
				set[before.group/64] |= 1 << (before.group % 64)
				for word, bits := range g.ancestors[before.group] {
					set[word] |= bits
				}
			}
		}
		g.ancestors[i] = set
	}
}

// hosts returns the nodes of the main flow in whose turn n runs: n itself, or those that a sub-node is
// attached to, directly or through other sub-nodes. There is always one: a sub-node in a ring that
// serves no other node is its own host.
func (n *node) hosts() []*node {
	// Most sub-nodes serve one node, and to follow those takes no record of the way. Only a ring comes to the limit.
	last := n
	for steps := 0; len(last.out) == 1 && last.isAttached() && steps < workflow.MaxNodes; steps++ {
		last = last.out[0].to
	}
	if !last.isAttached() {
		return []*node{last}
	}
	var hosts []*node
	for at := range walk.From([]*node{last}, (*node).attachedTo) {
		if !at.isAttached() {
			hosts = append(hosts, at)
		}
	}
	if hosts == nil {
		return []*node{n}
	}
	return hosts
}

// isAttached reports whether the node serves another as its sub-node.
func (n *node) isAttached() bool {
	return slices.ContainsFunc(n.out, func(l *link) bool { return l.Type != workflow.Main })
}

// attachedTo lists the nodes that n serves as a sub-node.
func (n *node) attachedTo() (served []*node) {
	for _, l := range n.out {
		if l.Type != workflow.Main {
			served = append(served, l.to)
		}
	}
	return served
}

// markReachable notes the nodes that can run: those that a start leads to, and the sub-nodes of these.
// A node of an unknown type that nothing feeds may be a trigger.
func (g *graph) markReachable() {
	var queue []*node
	reach := func(n *node) {
		if !n.reachable {
			n.reachable = true
			queue = append(queue, n)
		}
	}
	for _, n := range g.nodes {
		if n.isTrigger() || n.config == nil && len(n.in) == 0 && !n.IsNote() && !n.Disabled() {
			reach(n)
		}
	}
	for i := 0; i < len(queue); i++ {
		for _, l := range queue[i].out {
			if l.Type == workflow.Main {
				reach(l.to)
			}
		}
		for _, l := range queue[i].in {
			if l.Type != workflow.Main {
				reach(l.from)
			}
		}
	}
}

// maxLookBack bounds the steps of each search that a rule makes from one node, so that time stays linear.
const maxLookBack = 100

// shareAncestor reports whether b is a or leads to it, or some node leads to both.
func (g *graph) shareAncestor(a, b *node) bool {
	if g.leadsTo(b, a) || a == b {
		return true
	}
	if g.ancestors == nil {
		g.findAncestors()
	}
	first, second := g.ancestors[a.group], g.ancestors[b.group]
	for word := range min(len(first), len(second)) {
		if first[word]&second[word] != 0 {
			return true
		}
	}
	return false
}
