package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/model/catalog"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
)

// branch is a condition under which a node runs: that items left a node by one of its outputs, within another branch.
// Branches form a tree. Its root always holds, and the root's children are the triggers.
type branch struct {
	// skip is a branch further out, or the parent.
	parent, skip *branch
	depth        int
	// fork is the node whose output it is.
	fork *node
	// output may also be started or joined.
	output int
}

const (
	// started is for the branch of a trigger, and joined for that of a node in which only some of the ways meet again.
	started = -1 - iota
	joined
)

// forks reports whether items may leave the node by one output and not by another, or by none.
func forks(n *node) bool {
	if !n.runs() || isBatcher(n) {
		return false
	}
	return n.facts.Decides() || n.outputs.count(workflow.Main) > 1
}

// branchOf returns the branch in which the node runs. It is nil for a node that never does.
func (f *flow) branchOf(n *node) *branch {
	if !f.forked {
		f.forked = true
		root := &branch{}
		root.skip = root
		for _, group := range f.groups {
			if len(group) > 1 {
				group = inRunOrder(group)
			}
			for _, member := range group {
				f.states[member.index].branch = f.findBranch(member, root)
			}
		}
	}
	return f.states[n.index].branch
}

func (f *flow) findBranch(n *node, root *branch) *branch {
	if n.reachable && !takesItems(n) {
		return root.inner(n, started)
	}
	links := linksInto(n)
	if len(links) == 1 {
		return f.branchAlong(links[0])
	}
	var common *branch
	ways := map[*branch]bool{}
	for _, l := range links {
		if b := f.branchAlong(l); b != nil {
			common = commonBranch(common, b)
			ways[b] = true
		}
	}
	if common == nil || covers(ways, common) {
		return common
	}
	return common.inner(n, joined)
}

// covers reports whether one of the ways is taken whenever a branch is: it is among them, or all outputs of a fork in it are.
func covers(ways map[*branch]bool, b *branch) bool {
	taken := map[*node]int{}
	for way := range ways {
		if way.parent == b && way.output >= 0 {
			taken[way.fork]++
		}
	}
	for fork, count := range taken {
		if count > 1 && count == fork.outputs.count(workflow.Main) {
			return true
		}
	}
	return ways[b]
}

// branchAlong is the condition under which items go along a main link.
func (f *flow) branchAlong(l *link) *branch {
	from := f.branchOf(l.from)
	if from == nil || !forks(l.from) {
		return from
	}
	state := &f.states[l.from.index]
	if state.forks == nil {
		state.forks = map[int]*branch{}
	}
	if state.forks[l.Output] == nil {
		state.forks[l.Output] = from.inner(l.from, l.Output)
	}
	return state.forks[l.Output]
}

// inner returns a new branch within this one.
func (b *branch) inner(fork *node, output int) *branch {
	// The skips are those of a skew-binary list, by which any outer branch is a logarithmic number of steps away.
	skip := b
	if b.depth-b.skip.depth == b.skip.depth-b.skip.skip.depth {
		skip = b.skip.skip
	}
	return &branch{parent: b, skip: skip, depth: b.depth + 1, fork: fork, output: output}
}

// outer returns the branch around this one that has the depth, or this one if it is no deeper.
func (b *branch) outer(depth int) *branch {
	for b.depth > depth {
		if b.skip.depth >= depth {
			b = b.skip
		} else {
			b = b.parent
		}
	}
	return b
}

// commonBranch returns the innermost branch that holds both. A nil one is left out.
func commonBranch(a, b *branch) *branch {
	if a == nil || b == nil {
		return cmp.Or(a, b)
	}
	a, b = a.outer(b.depth), b.outer(a.depth)
	for a != b {
		if a.skip != b.skip {
			a, b = a.skip, b.skip
		} else {
			a, b = a.parent, b.parent
		}
	}
	return a
}

// excluding returns the branch around a that an item takes instead of going into b, or nil if it can go into both.
func excluding(a, b *branch) *branch {
	if a == nil || b == nil {
		return nil
	}
	common := commonBranch(a, b)
	a, b = a.outer(common.depth+1), b.outer(common.depth+1)
	switch {
	case a == common || b == common:
		return nil
	case a.isStart() && b.isStart():
		return a
	case a.fork != b.fork || a.fork.alwaysOutputs():
		return nil
	case a.fork.facts.ChoosesOutput() || a.fork.HasErrorOutput() && a.fork.outputs.count(workflow.Main) == 2:
		return a
	}
	return nil
}

func (b *branch) isStart() bool { return b.output == started }

// alwaysOutputs reports whether the node is set to give an empty item when it has none.
func (n *node) alwaysOutputs() bool { return n.JSON().Get("alwaysOutputData").True() }

// String words the branch as a condition.
func (b *branch) String() string {
	if b.isStart() {
		return fmt.Sprintf("%q starts the run", b.fork.name)
	}
	return fmt.Sprintf("%q takes %s", b.fork.name, outputTitle(b.fork, b.output))
}

// outputTitle words an output as `its "false" output` or `output 2`.
func outputTitle(n *node, output int) string {
	ports := catalog.OfType(n.outputs.ports, workflow.Main)
	if output < len(ports) && strings.Trim(ports[output].Name, "0123456789") != "" {
		return fmt.Sprintf("its %q output", ports[output].Name)
	}
	return fmt.Sprintf("output %d", output)
}

// endsInFailure reports whether one of the links leads to a Stop and Error node.
func endsInFailure(links []*link, failing map[*node]bool) bool {
	return slices.ContainsFunc(links, func(l *link) bool { return failing[l.to] || isStop(l.to) })
}

func isStop(n *node) bool { return n.facts.OnlyFails() && !n.Disabled() }
