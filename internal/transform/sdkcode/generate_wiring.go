package sdkcode

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice-mcp/sluice/internal/model/workflow"
)

// maxBranchNodes keeps a branch on one line. What follows gets an add of its own.
const maxBranchNodes = 4

// wire writes the calls on the workflow: from each trigger in the order of the flow, then what no trigger reaches, then the notes.
func (g *generator) wire() {
	for _, starts := range []func(*vertex) bool{
		func(v *vertex) bool { return v.inputs == 0 && g.isTrigger(v) },
		func(v *vertex) bool { return v.inputs == 0 && len(v.next) > 0 },
		func(v *vertex) bool { return len(v.next) > 0 && v.named },
		func(v *vertex) bool { return len(v.next) > 0 || v.role == "" && !v.IsNote() },
		func(v *vertex) bool { return v.role == "" },
	} {
		for _, v := range g.vertices {
			if starts(v) {
				g.wireFrom(v)
			}
		}
	}
}

// wireFrom goes depth first, and past a join only when all that leads to it is written.
func (g *generator) wireFrom(start *vertex) {
	for stack := []*vertex{start}; len(stack) > 0; {
		v := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		if v.wired || v.named && len(v.next) == 0 || v != start && !v.ready() {
			continue
		}
		ends := g.trunk(v)
		slices.Reverse(ends)
		stack = append(stack, ends...)
	}
}

func (v *vertex) is(kind string) bool { return v.Type() == workflow.BasePrefix+kind }
func (v *vertex) ready() bool         { return !v.wired && (v.waiting == 0 || v.is("splitInBatches")) }

// straight reports whether all that leaves the node is one link from its only output.
func (v *vertex) straight() bool {
	return len(v.next) == 1 && v.next[0].Output == 0 && !v.is("if") && !v.is("switch") && !v.is("splitInBatches")
}

// simple reports whether no output has several links, and none past the given one has any.
func (v *vertex) simple(last int) bool {
	for i, a := range v.next {
		if a.Output > last || i > 0 && v.next[i-1].Output == a.Output {
			return false
		}
	}
	return len(v.next) > 0
}

// loops reports whether the node can be written as splitInBatches. Before version 3 its outputs were in another order.
func (v *vertex) loops() bool {
	version, _ := v.Version()
	return v.is("splitInBatches") && version >= 3 && len(v.attached) == 0 && v.simple(1) &&
		!slices.ContainsFunc(v.next, func(a arc) bool { return a.Input != 0 || a.to == v })
}

// trunk writes a run of nodes and the branches at its end, and returns the nodes at which those stop.
func (g *generator) trunk(v *vertex) (ends []*vertex) {
	v.wired = true
	if g.plain {
		g.step(1, "add", g.mention(v))
		return g.connect(v)
	}
	method, target, known := "add", v.variable, v.named
	g.mention(v)
	for v.straight() {
		a := v.next[0]
		g.step(1, method, target)
		method, target = "to", g.arrive(a)
		v = a.to
		if !v.ready() || a.Input != 0 && v.loops() {
			g.step(1, method, target)
			return []*vertex{v}
		}
		v.wired = true
	}
	if v.loops() {
		g.step(1, method, g.use("splitInBatches")+"("+v.variable+")")
		for _, a := range slices.Backward(v.next) {
			g.step(2, []string{"onDone", "onEachBatch"}[a.Output], g.branch(a, &ends))
		}
		g.wiring.WriteString(")")
		return ends
	}
	if method == "to" || !known || v.hasNamedOutputs() {
		g.step(1, method, target)
	}
	return g.branches(v)
}

func (g *generator) connect(v *vertex) (ends []*vertex) {
	for _, a := range v.next {
		a.to.waiting--
		g.step(1, "connect", fmt.Sprintf("%s, %d, %s, %d", v.variable, a.Output, g.mention(a.to), a.Input))
		ends = append(ends, a.to)
	}
	return ends
}

// hasNamedOutputs reports whether the node's links can be written as onTrue, onFalse or onCase.
func (v *vertex) hasNamedOutputs() bool {
	return v.is("if") && v.simple(1) || v.is("switch") && !v.HasErrorOutput() && v.simple(workflow.MaxNodes)
}

func (g *generator) branches(v *vertex) (ends []*vertex) {
	named := v.hasNamedOutputs()
	// Where a node leads to itself, n8n keeps the order of its links only if connect makes them.
	if slices.ContainsFunc(v.next, func(a arc) bool { return a.to == v }) {
		return g.connect(v)
	}
	for _, a := range v.next {
		branch := g.branch(a, &ends)
		switch {
		case named && v.is("if"):
			g.step(2, []string{"onTrue", "onFalse"}[a.Output], branch)
		case named:
			g.step(2, "onCase", strconv.Itoa(a.Output)+", "+branch)
		case v.next[len(v.next)-1].Output == 0 && !v.is("if") && !v.is("switch"):
			g.step(1, "add", v.variable+".to("+branch+")")
		default:
			g.step(1, "add", fmt.Sprintf("%s.output(%d).to(%s)", v.variable, a.Output, branch))
		}
	}
	return ends
}

// branch spells a link's target and the straight run behind it.
func (g *generator) branch(a arc, ends *[]*vertex) string {
	source, text := a.from, g.arrive(a)
	for n := 1; n < maxBranchNodes && a.Input == 0 && a.to.inputs == 1 && !a.to.wired && a.to.straight(); n++ {
		a.to.wired = true
		a = a.to.next[0]
		target := g.arrive(a)
		if a.to == source && a.Input == 0 && source.loops() {
			target = g.use("nextBatch") + "(" + target + ")"
		}
		text += ".to(" + target + ")"
	}
	*ends = append(*ends, a.to)
	return text
}

// arrive spells a link's target, and counts the link as written.
func (g *generator) arrive(a arc) string {
	a.to.waiting--
	if a.Input != 0 {
		return fmt.Sprintf("%s.input(%d)", g.mention(a.to), a.Input)
	}
	return g.mention(a.to)
}

func (g *generator) mention(v *vertex) string {
	if !v.named {
		v.named = true
		g.flow = append(g.flow, v)
	}
	return v.variable
}

// step writes one call on a line of its own. A loop's call stays open for its branches.
func (g *generator) step(depth int, method, arguments string) {
	g.wiring.WriteString("\n" + strings.Repeat(indent, depth) + "." + method + "(" + arguments)
	if !strings.HasPrefix(arguments, "splitInBatches(") {
		g.wiring.WriteString(")")
	}
}
