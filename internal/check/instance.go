package check

import (
	"cmp"
	"slices"

	"github.com/sluice-mcp/sluice/internal/catalog"
	"github.com/sluice-mcp/sluice/internal/jsontree"
	"github.com/sluice-mcp/sluice/internal/workflow"
)

// Instance is what the n8n that stores a workflow can add to a check. What could not be read is nil, and gives no finding.
type Instance struct {
	Credentials []StoredCredential
	// Workflows holds those that the workflow refers to, by id: null for one that does not exist, and no entry for one that could not be read.
	Workflows map[string]*jsontree.Value
	// Endpoints maps those of the other published workflows to the workflow's name.
	Endpoints map[string]string
	// LastRun is the latest execution's runData, and LastRunWorkflow the workflow as it ran then.
	LastRun, LastRunWorkflow *jsontree.Value
}

// StoredCredential names a credential on the instance.
type StoredCredential struct{ ID, Name, Type string }

// References lists the ids of the other workflows that a workflow calls or reports its errors to.
func References(wf *workflow.Workflow) []string {
	ids := []string{errorWorkflowID(wf)}
	for _, n := range wf.Nodes() {
		ids = append(ids, calledID(n))
	}
	slices.Sort(ids)
	return slices.DeleteFunc(slices.Compact(ids), func(id string) bool { return id == "" || id == wf.ID() })
}

func errorWorkflowID(wf *workflow.Workflow) string {
	if id := wf.Settings().Get("errorWorkflow").Str(); id != "DEFAULT" {
		return id
	}
	return ""
}

// calledID is the stored workflow that a node calls, or "" if there is none or only a run can tell.
func calledID(n workflow.Node) string {
	if n.Type() != callNodeType && n.Type() != workflow.LangChainPrefix+"toolWorkflow" || n.Disabled() {
		return ""
	}
	id := n.Parameters().Get("workflowId")
	if id = cmp.Or(id.Get("value"), id); catalog.IsExpression(id) || cmp.Or(n.Parameters().Get("source").Str(), "database") != "database" {
		return ""
	}
	return id.Text()
}

// referred returns another workflow of the instance. It is nil if it is missing, and if nothing is known of it.
func (p *pass) referred(id string) (wf *workflow.Workflow, missing bool) {
	if p.options.Instance == nil {
		return nil, false
	}
	root, known := p.options.Instance.Workflows[id]
	if root.Absent() {
		return nil, known
	}
	wf, _ = workflow.From(root) // one that cannot be viewed is as good as unread
	return wf, false
}

// startOf finds the first node of one of the types in the graph that production runs, or else in the draft.
func startOf(wf *workflow.Workflow, match func(*node) bool) *node {
	for _, view := range cmp.Or(wf.PublishedView(), wf).Nodes() {
		if n := newNode(view, nil); match(n) {
			return n
		}
	}
	return nil
}

var workflowIDPath = jsontree.Keys("parameters", "workflowId")
