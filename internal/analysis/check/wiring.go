package check

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice-mcp/sluice/internal/model/catalog"
	"github.com/sluice-mcp/sluice/internal/model/nodefacts"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
)

// The node types whose place in the graph their descriptions do not tell.
const (
	formPageType    = workflow.BasePrefix + "form"
	waitNodeType    = workflow.BasePrefix + "wait"
	callNodeType    = workflow.BasePrefix + "executeWorkflow"
	calledStartType = workflow.BasePrefix + "executeWorkflowTrigger"

	toolLink = "ai_tool"
)

// ofType makes a test for nodes of any of the types.
func ofType(types ...string) func(*node) bool {
	return func(n *node) bool { return slices.Contains(types, n.Type()) }
}

// entersBy makes a test for triggers with any of the entrances.
func entersBy(entrances ...nodefacts.Entrance) func(*node) bool {
	return func(n *node) bool { return slices.Contains(entrances, n.facts.Entrance()) }
}

// downstreamOf returns the nodes to which main links lead from a node that matches.
func (g *graph) downstreamOf(match func(*node) bool) map[*node]bool {
	return g.spread(match, func(n *node) []*link { return n.out }, func(l *link) *node { return l.to })
}

// upstreamOf returns the nodes from which main links lead to a node that matches.
func (g *graph) upstreamOf(match func(*node) bool) map[*node]bool {
	return g.spread(match, func(n *node) []*link { return n.in }, func(l *link) *node { return l.from })
}

func (g *graph) spread(match func(*node) bool, links func(*node) []*link, end func(*link) *node) map[*node]bool {
	var queue []*node
	for _, n := range g.nodes {
		if match(n) {
			queue = append(queue, n)
		}
	}
	found := map[*node]bool{}
	for i := 0; i < len(queue); i++ {
		for _, l := range links(queue[i]) {
			if next := end(l); l.Type == workflow.Main && !found[next] {
				found[next] = true
				queue = append(queue, next)
			}
		}
	}
	return found
}

// joinedTo lists the nodes that links in either direction join to start, itself first, through nodes that take accepts.
// take must accept a node only once.
func joinedTo(start *node, take func(*node) bool) []*node {
	var part []*node
	if take(start) {
		part = append(part, start)
	}
	for i := 0; i < len(part); i++ {
		for _, l := range part[i].in {
			if take(l.from) {
				part = append(part, l.from)
			}
		}
		for _, l := range part[i].out {
			if take(l.to) {
				part = append(part, l.to)
			}
		}
	}
	return part
}

// inUse reports whether a run can come to the node: a trigger leads to it, and it does not only serve disabled nodes.
func (n *node) inUse() bool {
	return n.reachable && slices.ContainsFunc(n.hosts(), func(host *node) bool { return !host.Disabled() })
}

// inUse reports whether a run can come to the link.
func (l *link) inUse() bool {
	return (l.from.reachable || l.to.reachable) && !l.from.Disabled() && !l.to.Disabled()
}

// leaving returns the links from one main output.
func (n *node) leaving(output int) []*link {
	var links []*link
	for _, l := range n.out {
		if l.Type == workflow.Main && l.Output == output {
			links = append(links, l)
		}
	}
	return links
}

// outputNamed finds a main output by its number or its name, such as "1" or "false". It gives -1 for none.
func (n *node) outputNamed(name string) int {
	if index, err := strconv.ParseUint(name, 10, 8); err == nil {
		return int(index)
	}
	return slices.IndexFunc(catalog.OfType(n.outputs.ports, workflow.Main), func(port catalog.Port) bool {
		return name != "" && strings.EqualFold(port.Name, name)
	})
}

// lacks reports whether the side is known not to have the port.
func (s side) lacks(connectionType string, index int) bool {
	return s.known && s.count(connectionType) <= index
}

func (g *graph) byNameOrID(reference string) *node {
	return cmp.Or(g.byName[reference], g.nodeWithID(reference))
}

func (g *graph) nodeWithID(id string) *node {
	if g.byID == nil {
		g.byID = make(map[string]*node, len(g.nodes))
		for _, n := range slices.Backward(g.nodes) {
			g.byID[n.ID()] = n
		}
		delete(g.byID, "")
	}
	return g.byID[id]
}

// fedInputs tells for each input of a type whether a link goes to it.
func (n *node) fedInputs(connectionType string) []bool {
	if n.fed[connectionType] == nil {
		fed := make([]bool, n.inputs.count(connectionType))
		for _, l := range n.in {
			if l.Type == connectionType && l.Input >= 0 && l.Input < len(fed) {
				fed[l.Input] = true
			}
		}
		if n.fed == nil {
			n.fed = map[string][]bool{}
		}
		n.fed[connectionType] = fed
	}
	return n.fed[connectionType]
}
