package sdkcode

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/model/catalog"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
)

// Generate writes a workflow's content as code. The catalogue, which may be nil, tells triggers from other nodes.
// The code is compiled again before it is returned, and a workflow that does not come back whole is refused.
func Generate(cat *catalog.Catalog, wf *workflow.Workflow) (string, error) {
	var loss error
	for _, plain := range []bool{false, true} {
		g := newGenerator(cat, wf)
		g.plain = plain
		loss = g.read()
		if loss != nil {
			break
		}
		code := g.write()
		loss = survives(wf, code)
		if loss == nil {
			return code, nil
		}
	}
	return "", problem.New(problem.InvalidArguments, "this workflow cannot be written as code without loss: %w", loss).WithHint("Work on it as JSON.")
}

type generator struct {
	cat *catalog.Catalog
	wf  *workflow.Workflow
	// plain spells every link as a connect call.
	plain bool

	vertices []*vertex
	// flow is the order in which the wiring first names the nodes.
	flow []*vertex
	// used holds the functions to import, and variables how often each name was asked for.
	used      map[string]bool
	variables map[string]int
	wiring    strings.Builder
	out       strings.Builder
}

func newGenerator(cat *catalog.Catalog, wf *workflow.Workflow) *generator {
	return &generator{cat: cat, wf: wf, used: map[string]bool{}, variables: map[string]int{}}
}

// vertex is a node with its links.
type vertex struct {
	workflow.Node
	variable string
	// next are the main links that leave it, and attached those of its sub-nodes.
	next, attached []arc
	// role is the type of link by which it serves a parent, if it does.
	role string
	// inputs counts the main links that arrive, and waiting those of them that are yet to be written.
	inputs, waiting          int
	named, wired, isDeclared bool
}

type arc struct {
	workflow.Edge
	from, to *vertex
}

func (g *generator) read() error {
	byName := map[string]*vertex{}
	for _, node := range g.wf.Nodes() {
		if node.Name() == "" || byName[node.Name()] != nil {
			return fmt.Errorf("every node needs a name of its own, and %q is none", node.Name())
		}
		v := &vertex{Node: node, variable: g.variableFor(node.Name())}
		byName[node.Name()] = v
		g.vertices = append(g.vertices, v)
	}
	for _, edge := range g.wf.Edges() {
		a := arc{edge, byName[edge.From], byName[edge.To]}
		switch {
		case a.from == nil || a.to == nil:
			return fmt.Errorf("the link from %q to %q names a node that is not there", edge.From, edge.To)
		case edge.Type == workflow.Main:
			a.from.next = append(a.from.next, a)
			a.to.inputs++
			a.to.waiting++
		case !slices.ContainsFunc(attachments, func(kind attachment) bool { return kind.link == edge.Type }) || edge.Input < 0 || edge.Input > maxAttachedInput:
			return fmt.Errorf("code has no way to link %q to input %d of %q by %q", edge.From, edge.Input, edge.To, edge.Type)
		default:
			a.from.role = edge.Type
			a.to.attached = append(a.to.attached, a)
		}
	}
	return nil
}

func (g *generator) write() string {
	g.wire()
	g.group()
	for _, v := range slices.Concat(g.flow, g.vertices) {
		g.declare(v)
	}
	g.out.WriteString("export default " + g.use("workflow") + "(" + quoted(g.wf.ID()) + ", " + quoted(g.wf.Name()))
	if settings := g.wf.Settings(); settings.Len() > 0 {
		g.out.WriteString(", " + g.literal(settings, false).format(0))
	}
	imports := &layout{open: "{", shut: "}"}
	for _, name := range slices.Sorted(maps.Keys(g.used)) {
		imports.add("", atom(name))
	}
	return "import " + imports.format(0) + " from '@n8n/workflow-sdk';\n\n" + g.out.String() + ")" + g.wiring.String() + ";\n"
}

func (g *generator) use(function string) string {
	g.used[function] = true
	return function
}

func (g *generator) group() {
	byID := map[string]*vertex{}
	for _, v := range g.vertices {
		byID[v.ID()] = v
	}
	for _, group := range g.wf.JSON().Get("nodeGroups").Items() {
		members := &layout{open: "[", shut: "]"}
		for _, id := range group.Get("nodeIds").Strings() {
			if v := byID[id]; v != nil {
				members.add("", atom(v.variable))
			}
		}
		arguments := quoted(group.Get("name").Str()) + ", " + members.format(1)
		if rest := without(group, "name", "nodeIds"); rest.Len() > 0 {
			arguments += ", " + g.literal(rest, false).format(1)
		}
		g.step(1, "group", arguments)
	}
}

func without(object *jsontree.Value, keys ...string) *jsontree.Value {
	return object.Pick(slices.DeleteFunc(slices.Clone(object.Keys()), func(key string) bool { return slices.Contains(keys, key) })...)
}
