package sdkcode

import (
	"cmp"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/suggest"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
)

// errorOutput stands for a node's error output until its parameters, which say where that is, are final.
const errorOutput = -1

type link struct {
	from, to      *nodeDecl
	output, input int
	kind          string
	at            int
}

// flow is a node or a chain of nodes: links arrive at its head and leave from its tail.
type flow struct {
	head, tail    *nodeDecl
	input, output int
	// parts are the flows of which a chain was made.
	parts []*flow
	// selected is set by output(), branched by onTrue() and its kin, and bareLoop on a loop with no branch yet.
	selected, branched, bareLoop bool
}

func alone(n *nodeDecl) *flow { return &flow{head: n, tail: n} }

// builder is the value of workflow(). Its methods go on from the node that was added last.
type builder struct {
	at                 int
	id, name, settings value
	last               *nodeDecl
	output             int
	groups             []invocation
}

func (in *interpreter) flow(v value) *flow {
	f, ok := v.data.(*flow)
	if !ok {
		in.fail(v.at, "Pass what node(), trigger() or a chain of them gives.", "A node is needed here, not %s.", v.kind())
	}
	if f.selected {
		in.fail(v.at, "Write a.output(1).to(b).", "An output alone connects nothing.")
	}
	return f
}

func (in *interpreter) expect(n *nodeDecl, c invocation, kind string) {
	if n.kind != kind {
		in.fail(c.at, "For other nodes write a.output(1).to(b).", "%s() needs a node of the type %s, and %q is not one.", c.name, kind, n.name)
	}
}

func (in *interpreter) connect(from *nodeDecl, output int, to *nodeDecl, input, at int) {
	in.spend(at, 10+max(output, 0), len(from.name)+len(to.name))
	for _, n := range []*nodeDecl{from, to} {
		if n.sub {
			in.fail(at, "Put it in its parent's config.subnodes.", "The sub-node %q cannot be part of a chain.", n.name)
		}
	}
	in.links = append(in.links, link{from, to, output, input, workflow.Main, at})
}

// fanOut links one output to each target, and returns the targets. If optional, there may be none.
func (in *interpreter) fanOut(from *nodeDecl, output int, targets value, optional bool) []*flow {
	var flows []*flow
	in.spend(targets.at, len(targets.items()), 0)
	for _, target := range targets.items() {
		if !target.absent() {
			f := in.flow(target)
			in.connect(from, output, f.head, f.input, target.at)
			flows = append(flows, f)
		}
	}
	if len(flows) == 0 && !optional {
		in.fail(targets.at, "Write .to(node) or .to([a, b]).", "There is no node to connect to.")
	}
	return flows
}

// branch carries out the methods that name an output.
func (in *interpreter) branch(from *nodeDecl, c invocation) {
	kind, output, targets := from.kind, 0, 0
	switch c.name {
	case "onTrue":
		kind = ifType
	case "onFalse":
		kind, output = ifType, 1
	case "onCase":
		kind, output, targets = switchType, in.port(c.arg(0)), 1
	case "onDone":
		kind = loopType
	case "onEachBatch":
		kind, output = loopType, 1
	default:
		output = errorOutput
	}
	in.atMost(c, targets+1)
	in.expect(from, c, kind)
	if linked := in.fanOut(from, output, c.arg(targets), c.arg(targets).data != nil); len(linked) > 0 && output == errorOutput {
		from.config.set("onError", textValue(c.at, "continueErrorOutput"))
	}
}

func (in *interpreter) flowMethod(f *flow, c invocation) *flow {
	if f.selected && c.name != "to" {
		in.fail(c.at, "Write a.output(1).to(b).", "Only to() can follow output().")
	}
	switch c.name {
	case "to":
		output := f.output
		in.atMost(c, 2)
		if c.arg(1).data != nil {
			output = in.port(c.arg(1))
		}
		targets := in.fanOut(f.tail, output, c.arg(0), false)
		return &flow{head: f.head, input: f.input, tail: targets[len(targets)-1].tail, parts: append([]*flow{f}, targets...)}
	case "input":
		in.atMost(c, 1)
		return &flow{head: f.tail, tail: f.tail, input: in.port(c.arg(0))}
	case "output":
		in.atMost(c, 1)
		return &flow{head: f.tail, tail: f.tail, output: in.port(c.arg(0)), selected: true}
	case "onError":
		in.branch(in.errorSource(f, c.at), c)
		return f
	case "onTrue", "onFalse", "onCase", "onDone", "onEachBatch":
		in.branch(f.tail, c)
		return &flow{head: f.head, input: f.input, tail: f.tail, branched: true}
	default:
		in.noMethod(c, "a node", "to input output onError onTrue onFalse onCase onEachBatch onDone")
		return nil
	}
}

// errorSource is the node that onError() means: as in n8n, the chain's only one with an error output, or its last.
func (in *interpreter) errorSource(f *flow, at int) *nodeDecl {
	var found []*nodeDecl
	for pending := []*flow{f}; len(pending) > 0; {
		part := pending[len(pending)-1]
		in.spend(at, 1+len(part.parts), 0)
		pending = append(pending[:len(pending)-1], part.parts...)
		if part.parts == nil && !part.branched && part.tail.config.values["onError"].scalar().Str() == "continueErrorOutput" {
			found = append(found, part.tail)
		}
	}
	if len(found) == 1 {
		return found[0]
	}
	return f.tail
}

func (in *interpreter) noMethod(c invocation, of, methods string) {
	hint := cmp.Or(suggest.DidYouMean(c.name, strings.Fields(methods)), "It has "+strings.ReplaceAll(methods, " ", ", ")+".")
	in.fail(c.at, hint, "There is no method %q on %s.", c.name, of)
}

func (in *interpreter) newBuilder(c invocation) *builder {
	if in.builder != nil {
		in.fail(c.at, "Give each workflow a file of its own.", "The code starts a second workflow.")
	}
	in.str(c.arg(0), "A workflow's id, its first argument,")
	in.str(c.arg(1), "A workflow's name, its second argument,")
	in.builder = &builder{at: c.at, id: c.arg(0), name: c.arg(1), settings: c.arg(2)}
	options := in.fields(c.arg(2), "A workflow's settings").values
	if options["nodes"].data != nil || options["connections"].data != nil {
		in.fail(c.arg(2).at, exportHint, "The third argument of workflow() is for settings only.")
	}
	if settings, wrapped := options["settings"]; wrapped {
		in.fields(c.arg(2), "A workflow's options", "settings")
		in.builder.settings = settings
	}
	return in.builder
}

func (in *interpreter) builderMethod(b *builder, c invocation) {
	switch c.name {
	case "add":
		in.atMost(c, 1)
		in.spend(c.at, len(c.arg(0).items()), 0)
		for _, item := range c.arg(0).items() {
			in.flow(item).head.added = true
		}
		if f, single := c.arg(0).data.(*flow); single {
			b.last = f.tail
			b.output = 0
		}
	case "to":
		in.advance(b, c)
	case "onTrue", "onFalse", "onCase", "onError", "onDone", "onEachBatch":
		if b.last == nil {
			in.fail(c.at, exportHint, "%s() must follow a node.", c.name)
		}
		in.branch(b.last, c)
	case "connect":
		in.atMost(c, 4)
		from := in.flow(c.arg(0)).tail
		from.added = true
		in.connect(from, in.port(c.arg(1)), in.flow(c.arg(2)).head, in.port(c.arg(3)), c.at)
	case "group":
		in.atMost(c, 3)
		b.groups = append(b.groups, c)
	case "toJSON", "validate":
	default:
		in.noMethod(c, "a workflow", "add to onTrue onFalse onCase onError connect group")
	}
}

// advance is the workflow's to(). Unlike a node's, it gives each target in a list the next output.
func (in *interpreter) advance(b *builder, c invocation) {
	in.atMost(c, 1)
	from, output := b.last, b.output
	_, several := c.arg(0).data.([]value)
	in.spend(c.at, len(c.arg(0).items()), 0)
	for i, target := range c.arg(0).items() {
		if several {
			output = i
			if target.absent() {
				continue
			}
		}
		f := in.flow(target)
		f.head.added = true
		if from != nil {
			in.connect(from, output, f.head, f.input, target.at)
		}
		b.last = f.tail
		b.output = 0
		if f.bareLoop {
			b.output = 1
		}
	}
}
