package sdkcode

import (
	"cmp"
	"slices"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
)

// AsStored returns a compiled workflow arranged like the stored one in all that code does not say, so that
// none of it shows as a change: the order of nodes, empty outputs, and the order of a sub-node's parents.
func AsStored(compiled, stored *workflow.Workflow) *workflow.Workflow {
	wf := compiled.Clone()
	rank := map[string]int{}
	for i, node := range stored.Nodes() {
		rank[node.Name()] = i - workflow.MaxNodes // below the 0 of a new node
	}
	slices.SortStableFunc(wf.JSON().Get("nodes").Items(), func(a, b *jsontree.Value) int { return rank[a.Get("name").Str()] - rank[b.Get("name").Str()] })
	before, after, present := linksBySource(stored), linksBySource(wf), wf.NodesByName()
	connections := jsontree.NewObject()
	for name, links := range stored.JSON().Get("connections").Members() {
		if _, ok := present[name]; ok && slices.Equal(before[name], after[name]) {
			connections.Set(name, links.Clone())
		}
	}
	for name, links := range wf.JSON().Get("connections").Members() {
		connections.Set(name, cmp.Or(connections.Get(name), links))
	}
	wf.JSON().Set("connections", connections)
	return wf
}
