package gate

import (
	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
	"github.com/sluice-mcp/sluice/internal/outside/n8n"
	"github.com/sluice-mcp/sluice/internal/transform/diff"
)

// equalGraphs compares nodes and links. nil stands for nothing published, and equals no graph.
func equalGraphs(a, b *workflow.Workflow) bool {
	return a != nil && b != nil && diff.Compare(graphOf(asSent(a)), graphOf(asSent(b))).Empty()
}

// asSent is the workflow as a save leaves it, so that what Sluice fills in for n8n is not taken for somebody's edit.
func asSent(wf *workflow.Workflow) *workflow.Workflow {
	return withContent(wf, n8n.ContentAsSent(wf), "nodes")
}

func graphOf(wf *workflow.Workflow) *workflow.Workflow {
	graph, _ := workflow.From(wf.JSON().Pick("nodes", "connections")) // it is part of a workflow
	return graph
}

// withContent returns the workflow with the keys taken from content. It shares values with both.
func withContent(wf *workflow.Workflow, content *jsontree.Value, keys ...string) *workflow.Workflow {
	root := wf.JSON().Pick(wf.JSON().Keys()...)
	for _, key := range keys {
		root.Set(key, content.Get(key))
	}
	view, _ := workflow.From(root) // Both are workflows.
	return view
}
