package upgrade

import (
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/lazy"
	"github.com/sluice-mcp/sluice/internal/base/walk"
	"github.com/sluice-mcp/sluice/internal/model/nodefacts"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
)

// The kinds of link between an AI node and its sub-nodes.
const (
	memoryLink = "ai_memory"
	modelLink  = "ai_languageModel"
	parserLink = "ai_outputParser"
	toolLink   = workflow.Tool
)

// factsOf knows only what is written in a node if its description cannot be read.
func (o Old) factsOf(node workflow.Node) nodefacts.Facts {
	facts, err := nodefacts.Load(o.catalog, node)
	if err != nil {
		return nodefacts.Of(node, nil)
	}
	return facts
}

// subNodes lists the enabled nodes that serve this one over a kind of link.
func (o Old) subNodes(kind string) (nodes []nodefacts.Facts) {
	for edge := range o.Workflow.Links() {
		if edge.Type != kind || edge.To != o.Name() {
			continue
		}
		if node, ok := o.Workflow.Node(edge.From); ok && !node.Disabled() {
			nodes = append(nodes, o.factsOf(node))
		}
	}
	return nodes
}

// leadsTo reports whether items can go from this node to one that matches.
func (o Old) leadsTo(matches func(workflow.Node) bool) bool {
	return o.reaches(matches, func(e workflow.Edge) (string, string) { return e.From, e.To })
}

// comesAfter reports whether items can come to this node from one that matches.
func (o Old) comesAfter(matches func(workflow.Node) bool) bool {
	return o.reaches(matches, func(e workflow.Edge) (string, string) { return e.To, e.From })
}

func (o Old) reaches(matches func(workflow.Node) bool, ends func(workflow.Edge) (near, far string)) bool {
	nodes := o.Workflow.NodesByName()
	next := map[string][]string{}
	for edge := range o.Workflow.Links() {
		near, far := ends(edge)
		if _, exists := nodes[far]; exists && edge.Type == workflow.Main {
			next[near] = append(next[near], far)
		}
	}
	for name := range walk.From(next[o.Name()], walk.Along(next)) {
		if matches(nodes[name]) {
			return true
		}
	}
	return false
}

// mayStream reports whether a trigger of the workflow may stream its answer, which newer versions of some nodes then do.
func (o Old) mayStream() bool {
	return slices.ContainsFunc(o.Workflow.Nodes(), func(node workflow.Node) bool {
		mode, _ := nodefacts.Of(node, nil).ResponseMode()
		return mode == "streaming" || node.Parameters().Get("availableInChat").True()
	})
}

// readsOutputByNumber reports whether a node may pick an output of another, as $('X').all(1) and $items('X', 1) do.
func readsOutputByNumber(reader workflow.Node, name string) bool {
	text := reader.Parameters().String()
	namesIt := strings.Contains(text, strings.Trim(jsontree.NewString(name).String(), `"`))
	return strings.Contains(text, "$prevNode.outputIndex") || namesIt && outputNumber().MatchString(text)
}

var outputNumber = lazy.Regexp(`\)\.(all|first|last)\(\s*[^\s)]|\$items\([^)]*,`)
