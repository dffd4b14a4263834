package registered

import (
	"crypto/sha256"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/control/access"
	"github.com/sluice-mcp/sluice/internal/format/registry"
	"github.com/sluice-mcp/sluice/internal/model/nodefacts"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
)

// hideInstance keeps n8n's address, the entry's path and the ids of its workflows out of all that the call answers.
func hideInstance(call access.Call, e *registry.Entry, pins []Dependency) {
	call.Redactor.Label(call.Reader().BaseURL(), "[instance]")
	call.Redactor.Label(e.Trigger.Path, "[webhook]")
	if address, err := url.Parse(call.Reader().BaseURL()); err == nil && strings.ContainsAny(address.Host, ".:") {
		call.Redactor.Label(address.Host, "[instance]")
	}
	for _, pin := range append([]Dependency{{WorkflowID: e.N8NWorkflowID}}, pins...) {
		// The short numbers of old releases would match any text.
		if len(pin.WorkflowID) >= 6 && pin.WorkflowID != e.ID {
			call.Redactor.Label(pin.WorkflowID, "[workflow]")
		}
	}
}

func hideNames(call access.Call, changes []DependencyChange) {
	for i := range changes {
		changes[i].Name = call.Redactor.Text(changes[i].Name)
	}
}

// unreachable words a failed read without the address or id that its message may hold.
func unreachable(err error) *problem.Error {
	return problem.New(problem.InstanceUnreachable, "n8n could not be read (%s)", problem.From(err).Code)
}

// identifying are the keys under which n8n keeps its own ids and addresses.
var identifying = []string{"credentials", "workflowId", "errorWorkflow", "callerIds", "webhookId", "cachedResultUrl", "dataTableId", "projectId"}

// masked returns a definition without its secrets, and with digests for n8n's ids: they show that an id changed, but not to what.
func masked(call access.Call, definition *jsontree.Value, salt string) *workflow.Workflow {
	wf, _ := workflow.From(definition.Clone()) // it was made from a workflow
	digest := func(v *jsontree.Value) {
		if v.Text() != "" {
			v.Replace(jsontree.NewString(fmt.Sprintf("digest:%.6x", sha256.Sum256([]byte(salt+v.Text())))))
		}
	}
	wf.JSON().Walk(nil, func(path jsontree.Path, v *jsontree.Value) bool {
		if slices.ContainsFunc(path, func(step jsontree.Step) bool { return slices.Contains(identifying, step.Key) }) {
			digest(v)
		}
		return true
	})
	for _, node := range wf.Nodes() {
		digest(node.JSON().Get("id"))
		if nodefacts.Of(node, nil).Entrance() == nodefacts.Webhook {
			digest(node.Parameters().Get("path"))
		}
	}
	return call.Redactor.Workflow(wf)
}
