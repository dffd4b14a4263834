package sdkcode

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/model/nodefacts"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
)

func (in *interpreter) assemble(b *builder) *Compiled {
	nodes, pinned, root := jsontree.NewArray(), jsontree.NewObject(), jsontree.NewObject()
	in.offsets[root] = b.at
	if b.id.truthy() {
		root.Set("id", in.tree(b.id, 0))
	}
	root.Set("name", in.tree(b.name, 0)).Set("nodes", nodes).Set("connections", jsontree.NewObject())
	root.Set("settings", in.tree(value{in.fields(b.settings, "A workflow's settings"), cmp.Or(b.settings.at, b.at)}, 0))
	built, _ := workflow.From(root) // It is an object.
	c := &Compiled{Workflow: built, Samples: map[string]*jsontree.Value{}, text: in.text, script: in.script, decls: in.named, nodes: map[string]*jsontree.Value{}, offsets: in.offsets, scope: in.scope}
	for _, n := range in.nodes {
		if n.name == "" {
			n.name = in.freeName("Sticky Note")
			in.named[n.name] = n
		}
		n.json = in.nodeTree(n)
		in.attachSubnodes(n)
		if n.same != nil {
			if !jsontree.Equal(n.json, n.same.json) {
				in.duplicate(n)
			}
		} else {
			nodes.Append(n.json)
			c.nodes[n.name] = n.json
		}
		if items := in.tree(n.config.values["pinData"], 0); !items.Absent() {
			pinned.Set(n.name, items)
		}
		if items := in.tree(n.config.values["output"], 0); !items.Absent() {
			c.Samples[n.name] = items
		}
	}
	in.requireAdded()
	in.writeLinks(built)
	if pinned.Len() > 0 {
		root.Set("pinData", pinned)
	}
	for _, group := range b.groups {
		root.Ensure("nodeGroups", jsontree.Array).Append(in.groupTree(b, group))
	}
	return c
}

func (in *interpreter) nodeTree(n *nodeDecl) *jsontree.Value {
	keys := append([]string{"id", "name", "parameters", "credentials", "subnodes", "pinData", "output", verbatimKey}, copiedKeys...)
	config := in.fields(value{n.config, n.at}, "A node's config", keys...).values
	for _, key := range []string{"name", verbatimKey} {
		if name := config[key]; !name.absent() && name.scalar().Str() != n.name {
			in.fail(name.at, "Give the name once, in the node's config.", "This differs from the name %q that the node was declared with.", n.name)
		}
	}
	out := jsontree.NewObject()
	in.offsets[out] = n.at
	if config["id"].truthy() {
		out.Set("id", in.tree(config["id"], 0))
	}
	out.Set("name", jsontree.NewString(n.name)).Set("type", jsontree.NewString(n.kind)).Set("typeVersion", in.tree(n.version, 0))
	parameters := in.tree(value{in.fields(config["parameters"], "A node's parameters"), cmp.Or(config["parameters"].at, n.at)}, 0)
	if config[verbatimKey].absent() {
		mendParameters(parameters)
	}
	out.Set("parameters", parameters)
	if !config["credentials"].absent() {
		out.Set("credentials", credentialReferences(in.tree(config["credentials"], 0)))
	}
	for _, key := range copiedKeys {
		out.Set(key, in.tree(config[key], 0))
	}
	encloseNodes(n, out)
	return out
}

// encloseNodes puts a note that has no place of its own around its nodes, if they all have one.
func encloseNodes(note *nodeDecl, out *jsontree.Value) {
	const margin, heading, nodeSize = 48, 128, 96
	var xs, ys []float64
	for _, n := range note.around {
		x, y, ok := workflow.NodeFrom(n.json).Position()
		if !ok {
			return
		}
		xs = append(xs, x)
		ys = append(ys, y)
	}
	if len(xs) == 0 || out.Has("position") {
		return
	}
	left, top := slices.Min(xs)-margin, slices.Min(ys)-heading
	workflow.NodeFrom(out).SetPosition(left, top)
	parameters := out.Get("parameters")
	parameters.Set("width", cmp.Or(parameters.Get("width"), jsontree.NewNumber(slices.Max(xs)+nodeSize+margin-left)))
	parameters.Set("height", cmp.Or(parameters.Get("height"), jsontree.NewNumber(slices.Max(ys)+nodeSize+margin-top)))
}

func placeholderHint(v *jsontree.Value) (hint string, ok bool) {
	hint, ok = strings.CutPrefix(v.Str(), placeholderStart)
	if !ok {
		return "", false
	}
	return strings.CutSuffix(hint, placeholderEnd)
}

// credentialReferences turns a placeholder into a reference with a name and no id, as newCredential(name) is.
func credentialReferences(credentials *jsontree.Value) *jsontree.Value {
	for _, reference := range credentials.Members() {
		if hint, ok := placeholderHint(cmp.Or(reference.Get("id"), reference)); ok {
			reference.Replace(jsontree.NewObject().Set("name", jsontree.NewString(cmp.Or(reference.Get("name").Str(), hint))))
		}
	}
	return credentials
}

func (in *interpreter) attachSubnodes(parent *nodeDecl) {
	if parent.config.values["subnodes"].absent() {
		return
	}
	types := subnodeTypes()
	slots := in.fields(parent.config.values["subnodes"], "subnodes", slices.Sorted(maps.Keys(types))...)
	for _, key := range slots.keys {
		if slots.values[key].absent() {
			continue
		}
		for input, slot := range slots.values[key].items() {
			if key != "model" {
				input = 0 // Only models have an input each: the second is the fallback.
			}
			in.spend(slot.at, 1, 0)
			for _, item := range slot.items() {
				sub := in.flow(item).head
				in.spend(item.at, 10, len(parent.name)+len(sub.name))
				in.links = append(in.links, link{cmp.Or(sub.same, sub), cmp.Or(parent.same, parent), 0, input, types[key], item.at})
			}
		}
	}
}

// requireAdded refuses a node that is neither added nor linked to one that is: to leave it out would lose it,
// and to put it in could switch on a trigger.
func (in *interpreter) requireAdded() {
	neighbours := map[*nodeDecl][]*nodeDecl{}
	for _, l := range in.links {
		neighbours[l.from] = append(neighbours[l.from], l.to)
		neighbours[l.to] = append(neighbours[l.to], l.from)
	}
	pending := slices.DeleteFunc(slices.Clone(in.nodes), func(n *nodeDecl) bool { return !n.added })
	for i := 0; i < len(pending); i++ {
		for _, n := range neighbours[pending[i]] {
			if !n.added {
				n.added = true
				pending = append(pending, n)
			}
		}
	}
	for _, n := range in.nodes {
		if !n.added && n.same == nil {
			in.fail(n.at, "Add it with .add(), .to() or config.subnodes, or delete it.", "The node %q is declared but is not part of the workflow.", n.name)
		}
	}
}

func (in *interpreter) writeLinks(w *workflow.Workflow) {
	written := map[workflow.Edge]int{}
	for _, l := range in.links {
		if l.output == errorOutput {
			l.output = in.errorOutputOf(l)
			in.spend(l.at, l.output, 0)
		}
		edge := workflow.Edge{From: l.from.name, Type: l.kind, Output: l.output, To: l.to.name, ToType: l.kind, Input: l.input}
		if _, again := written[edge]; !again {
			written[edge] = l.at
			w.Connect(edge)
		}
	}
	for edge, holder := range w.Links() {
		in.offsets[holder] = written[edge]
	}
}

// errorOutputOf counts the ordinary outputs of the link's source, after which the error output comes.
func (in *interpreter) errorOutputOf(l link) int {
	parameters := l.from.json.Get("parameters")
	if l.from.kind == switchType {
		if version, _ := l.from.version.scalar().Float(); version < 2 {
			return 4
		}
		if parameters.Get("mode").Str() == "expression" {
			return in.port(value{cmp.Or(parameters.Get("numberOutputs"), parameters.Get("outputsAmount"), jsontree.NewNumber(4)), l.at})
		}
		count := cmp.Or(parameters.Get("rules", "values"), parameters.Get("rules", "rules")).Len()
		if parameters.Get("options", "fallbackOutput").Str() == "extra" {
			count++
		}
		return count
	}
	facts := nodefacts.Of(workflow.NodeFrom(l.from.json), nil)
	if facts.OutputList() != "" {
		in.fail(l.at, "Set onError: 'continueErrorOutput' and write node.output(n).to(handler), where n is the number of its other outputs.",
			"onError() would connect one of the ordinary outputs of %q.", l.from.name)
	}
	return max(1, len(facts.FixedOutputs()))
}

func (in *interpreter) groupTree(b *builder, c invocation) *jsontree.Value {
	name, scope := in.str(c.arg(0), "A group's name"), in.str(b.id, "An id")
	options := in.fields(c.arg(2), "A group's options", "id", "description").values
	ids, seen := jsontree.NewArray(), map[*nodeDecl]bool{}
	for _, member := range c.arg(1).items() {
		head := in.flow(member).head
		n := cmp.Or(head.same, head)
		in.spend(c.at, 4, len(scope)+len(n.kind)+len(n.name)+len(n.json.Get("id").Str()))
		if !n.json.Has("id") {
			n.json.Set("id", derivedID(scope, n.kind, n.name))
		}
		if !seen[n] {
			seen[n] = true
			ids.Append(n.json.Get("id").Clone())
		}
	}
	group := jsontree.NewObject().Set("id", cmp.Or(in.tree(options["id"], 0), derivedID(scope, "group", name)))
	in.offsets[group] = c.at
	return group.Set("name", jsontree.NewString(name)).Set("nodeIds", ids).Set("description", in.tree(options["description"], 0))
}

// derivedID is a UUID that is the same each time the code is compiled.
func derivedID(parts ...string) *jsontree.Value {
	sum := sha256.Sum256([]byte(strings.Join(parts, ":")))
	sum[6] = sum[6]&0x0f | 0x40 // version 4
	sum[8] = sum[8]&0x3f | 0x80 // the standard variant
	return jsontree.NewString(fmt.Sprintf("%x-%x-%x-%x-%x", sum[:4], sum[4:6], sum[6:8], sum[8:10], sum[10:16]))
}
