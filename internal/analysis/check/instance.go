package check

import (
	"cmp"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
)

// Instance is what the n8n that stores a workflow can add to a check. What could not be read is nil, and gives no finding.
type Instance struct {
	Credentials []StoredCredential
	// Workflows holds those that the workflow refers to, by id: null for one that does not exist, and no entry for one that could not be read.
	Workflows map[string]*jsontree.Value
	// CallsDrafts is set for a release that runs a sub-workflow or an error workflow as it was last saved.
	CallsDrafts bool
	// Tables are the data tables.
	Tables []StoredTable
	// Endpoints maps those of the other published workflows to the workflow's name.
	Endpoints map[string]string
	// LastRun is the latest execution's runData, and LastRunWorkflow the workflow as it ran then.
	LastRun, LastRunWorkflow *jsontree.Value
}

// StoredCredential names a credential on the instance.
type StoredCredential struct{ ID, Name, Type string }

// StoredTable is a data table on the instance.
type StoredTable struct {
	ID, Name, ProjectID string
	Columns             []string
}

// AboutOthers are the codes of the rules that hold a workflow against the workflows, tables and credentials that it names.
func AboutOthers() []string {
	codes := []string{injection.Code, outsideHost.Code, outsidePrompt.Code} // these look into sub-workflows
	for _, rule := range otherObjectRules {
		codes = append(codes, rule.Code)
	}
	return codes
}

// projectOf returns the id of the project that owns a workflow, or "" if that is not known.
func projectOf(wf *workflow.Workflow) string {
	for _, share := range wf.JSON().Get("shared").Items() {
		if share.Get("role").Str() == "workflow:owner" {
			return share.Get("projectId").Str()
		}
	}
	return wf.JSON().Get("projectId").Str()
}

// canBeCalled reports whether production has a version of another workflow to run.
func (p *pass) canBeCalled(other *workflow.Workflow) bool {
	return other.Published() || p.options.Instance.CallsDrafts
}

// calledID is the stored workflow that the node calls, or "" if there is none or only a run can tell.
func (n *node) calledID() string {
	if n.Disabled() {
		return ""
	}
	return n.facts.Call().ID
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

// startOf finds the first node that matches in the graph that production runs, or else in the draft.
func startOf(wf *workflow.Workflow, match func(*node) bool) *node {
	for _, view := range cmp.Or(wf.PublishedView(), wf).Nodes() {
		if n := newNode(view); match(n) {
			return n
		}
	}
	return nil
}

var workflowIDPath = jsontree.Keys("parameters", "workflowId")

// mustBeSaved reports whether n8n's API has yet to accept the workflow, which is stricter than its editor.
func (p *pass) mustBeSaved() bool { return p.options.Publishing && p.workflow.ID() == "" }
