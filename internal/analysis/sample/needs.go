package sample

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/dop251/goja/ast"

	"github.com/sluice-mcp/sluice/internal/analysis/itemshape"
	"github.com/sluice-mcp/sluice/internal/base/js"
	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/lazy"
	"github.com/sluice-mcp/sluice/internal/model/nodefacts"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
)

// Node is what the samples need to know of one node of a workflow.
type Node struct {
	nodefacts.Facts
	Scripts []itemshape.Script
	// Next are the nodes that get its items, and SubNodes those whose expressions read its input.
	Next, SubNodes []*Node
	// outputs is Next by output.
	outputs map[int][]*Node

	// item collects what is asked of the node's items, once traced has been called. All nodes of a workflow share traced.
	item   *want
	traced func()
}

// Link makes the graph of a workflow's nodes, in their order.
func Link(wf *workflow.Workflow, facts []nodefacts.Facts) (nodes []*Node) {
	byName := map[string]*Node{}
	traced := sync.OnceFunc(func() { traceAll(nodes, byName) })
	for _, f := range facts {
		n := &Node{Facts: f, Scripts: itemshape.Scripts(f), outputs: map[int][]*Node{}, traced: traced}
		n.item = &want{source: n, isItem: true}
		byName[f.Name()] = n
		nodes = append(nodes, n)
	}
	for _, edge := range wf.Edges() {
		from, to := byName[edge.From], byName[edge.To]
		switch {
		case from == nil || to == nil:
		case edge.Type == workflow.Main:
			from.Next = append(from.Next, to)
			from.outputs[edge.Output] = append(from.outputs[edge.Output], to)
		default:
			to.SubNodes = append(to.SubNodes, from)
		}
	}
	return nodes
}

// Need is what the nodes after one node take from its items.
type Need struct {
	// JSON has a value for each field that is read, and Files one for each file that is used.
	JSON, Files *jsontree.Value
}

// Need follows the node's items through the workflow, also where nodes and code give them other names. It is safe for concurrent use.
func (n *Node) Need() Need {
	n.traced()
	need := Need{JSON: n.wantedJSON(), Files: jsontree.NewObject()}
	files := n.item.field("binary")
	for _, wanted := range files.fields {
		if !wanted.isDecided || wanted.decided != nil {
			need.Files.Set(wanted.name, file(wanted.reader))
		}
	}
	// Code that goes through all files needs one of any name.
	if len(files.fields) == 0 && files.likely == jsontree.Object {
		need.Files.Set("data", file(nil))
	}
	return need
}

func (n *Node) wantedJSON() *jsontree.Value { return n.item.field("json").object(maxElements) }

// flow has the items that go into each node and come out of it.
type flow struct {
	byName  map[string]*Node
	in, out map[*Node]value
}

func traceAll(nodes []*Node, byName map[string]*Node) {
	f := flow{byName: byName, in: map[*Node]value{}, out: map[*Node]value{}}
	for _, n := range nodes {
		n.item.field("json")
		n.item.field("binary")
		n.askForUploads()
	}
	order := runOrder(nodes)
	// The second round sees the items that come back in a loop.
	for range 2 {
		for _, n := range order {
			f.out[n] = f.trace(n, f.in[n], map[*Node]bool{})
			for _, next := range n.Next {
				f.in[next] = either(f.in[next], f.out[n])
			}
		}
	}
}

// runOrder puts each node after those that lead to it, but for the links that close a loop.
func runOrder(nodes []*Node) (order []*Node) {
	seen := map[*Node]bool{}
	var visit func(*Node)
	visit = func(n *Node) {
		if seen[n] {
			return
		}
		seen[n] = true
		for _, next := range slices.Backward(n.Next) {
			visit(next)
		}
		order = append(order, n)
	}
	for _, n := range nodes {
		if n.IsTrigger() {
			visit(n)
		}
	}
	slices.Reverse(order)
	return order
}

var notInFileName = lazy.Regexp(`\W`)

// askForUploads gives a form's items a file for each field that takes one.
func (n *Node) askForUploads() {
	for _, field := range n.Parameters().Get("formFields", "values").Items() {
		if field.Get("fieldType").Str() == "file" {
			name := n.FormFieldKey(field).Str()
			n.item.field("binary").field(notInFileName().ReplaceAllString(name, "_"))
		}
	}
}

// trace notes what a node and its sub-nodes ask of the items that it gets, and returns those that it gives.
func (f flow) trace(n *Node, in value, seen map[*Node]bool) value {
	if n.Disabled() || seen[n] {
		return in
	}
	seen[n] = true
	for _, sub := range n.SubNodes {
		f.trace(sub, in, seen)
	}
	results := make([]value, len(n.Scripts))
	for i, script := range n.Scripts {
		results[i] = f.tracerFor(n, script, in).trace(script.Script, script.Template != "")
		if script.Template != "" {
			n.useAsParameter(script, results[i])
		}
	}
	for _, taken := range n.FieldsTaken() {
		if field := named(in, taken.Name); taken.List {
			field.mustBe(jsontree.Array)
		}
	}
	for _, taken := range n.FilesTaken() {
		for _, w := range in.field("binary").field(taken.Name).wants() {
			if w.reader == nil || n.Rehearsal() == nodefacts.Computes && w.reader.Rehearsal() != nodefacts.Computes {
				w.reader = n
			}
		}
	}
	return n.gives(in, results)
}

// named is a field of items that a parameter names, perhaps with dots.
func named(items value, name string) value {
	path, err := jsontree.ParsePath(name)
	if err != nil || strings.HasPrefix(name, "$") {
		return nil
	}
	return items.field("json").path(path)
}

// handle is what $input and $('Name') give: a list, through all(), that also has the member item.
func handle(items value) value {
	return value{&built{own: map[string]value{"item": items}, elements: items}}
}

func (f flow) tracerFor(n *Node, script itemshape.Script, in value) *tracer {
	t := &tracer{refs: map[ast.Expression]value{}, variables: map[string]value{
		"$input": handle(in), "items": listOf(in), "item": in, "$json": in.field("json"), "$binary": in.field("binary"),
	}}
	if n.Runtime() == nodefacts.InFunctionItem {
		t.variables["item"] = in.field("json")
	}
	for _, ref := range script.NodeRefs() {
		source := f.byName[ref.Name]
		if source == nil {
			continue
		}
		items := f.out[source]
		if items == nil {
			items = value{source.item}
		}
		t.refs[ref.Expression] = handle(items)
		if ref.Form == js.RefNode {
			t.refs[ref.Expression] = items
		}
	}
	return t
}

// useAsParameter notes what the parameter that holds an expression asks of its value.
func (n *Node) useAsParameter(script itemshape.Script, v value) {
	key := script.Path[len(script.Path)-1].Key
	before := strings.TrimSuffix(script.Source[:script.Start], "{{")
	switch {
	case key == "url" && strings.TrimSpace(before) == "":
		v.like(Value("url", jsontree.String))
	case strings.HasSuffix(before, "://"):
		v.like(jsontree.NewString("example.com"))
	}
	if !script.Alone {
		return
	}
	switch kind := n.typeOf(script); kind {
	case "dateTime":
		v.like(jsontree.NewString(sampleTime))
	case "string":
		// Set turns anything into text.
		if script.Owner.Has("operator") {
			v.mayBe(jsontree.String)
		}
	default:
		v.mustBe(nodefacts.KindOfType(kind))
	}
	for _, w := range v.wants() {
		if !w.isDecided {
			w.decided, w.isDecided = carryingOn(n, w.source, script, w.name)
		}
	}
}

// typeOf is the type that a condition, an assignment or a mapping of columns declares for an expression, or "".
func (n *Node) typeOf(script itemshape.Script) string {
	path := script.Path
	if len(path) == 3 && path[1].Key == "value" {
		for _, column := range n.Parameters().Get(path[0].Key, "schema").Items() {
			if column.Get("id").Str() == path[2].Key {
				return column.Get("type").Str()
			}
		}
	}
	return cmp.Or(script.Owner.Get("operator", "type").Str(), script.Owner.Get("type").Str())
}
