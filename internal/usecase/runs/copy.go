package runs

import (
	"context"
	"crypto/rand"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/control/access"
	"github.com/sluice-mcp/sluice/internal/control/gate"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
	"github.com/sluice-mcp/sluice/internal/outside/n8n"
	"github.com/sluice-mcp/sluice/internal/outside/store"
)

const (
	registerPatience = 30 * time.Second
	registerPause    = 50 * time.Millisecond
)

// watchCopy posts to the copy until n8n has registered it. A request that found no webhook has started nothing.
func watchCopy(at *gate.Attempt, id, path string) *watch {
	call := n8n.Call{
		Method: http.MethodPost, Path: "/webhook/" + path, Header: http.Header{"Content-Type": {"application/json"}},
		Body: []byte("{}"),
	}
	w := &watch{search: n8n.Search{WorkflowID: id}}
	w.send = func(ctx context.Context) (*n8n.Reply, error) {
		for deadline := time.Now().Add(registerPatience); ; time.Sleep(registerPause) {
			reply, err := at.Writer.Trigger(ctx, call, MaxTimeout)
			if err != nil || !reply.Unregistered() || time.Now().After(deadline) {
				return reply, err
			}
			// The time that n8n takes to publish is not the run's.
			w.clock.Reset(w.limit)
		}
	}
	return w
}

// publishCopy fills in the record as it goes. The record has a name only if there may be something to remove.
func publishCopy(ctx context.Context, at *gate.Attempt, wf *workflow.Workflow, record *access.CopyRecord) error {
	abilities, err := at.N8N.Abilities(ctx)
	if err != nil {
		return err
	}
	project := wf.JSON().Get("projectId")
	name := access.CopyPrefix + strings.ToLower(rand.Text())
	wf, err = workflow.From(wf.JSON().Pick("nodes", "connections", "settings").Clone().Set("name", jsontree.NewString(name)))
	if err != nil {
		return err
	}
	settings := wf.JSON().Ensure("settings", jsontree.Object)
	settings.Set("saveDataSuccessExecution", jsontree.NewString("all")).Set("saveDataErrorExecution", jsontree.NewString("all")).Delete("availableInMCP")
	body, err := abilities.CreateBody(wf)
	if err != nil {
		return err
	}
	if project != nil && slices.Contains(abilities.CreateKeys, "projectId") {
		body.JSON.Set("projectId", project)
	}
	record.Owner, err = at.Store.Owner()
	if err != nil {
		return err
	}
	record.Name = name
	record.CreatedAt = time.Now()
	record.Operation = at.Operation.ID
	if err := saveRecord(ctx, at.Store, *record); err != nil {
		record.Name = ""
		return err
	}
	created, err := at.Writer.CreateWorkflow(ctx, body)
	if err != nil {
		if !gate.Uncertain(err) && dropRecord(ctx, at.Store, name) == nil {
			record.Name = ""
		}
		return copyProblem(err)
	}
	record.ID = created.ID()
	if err := saveRecord(ctx, at.Store, *record); err != nil {
		return err
	}
	if err := checkLinks(wf, created); err != nil {
		return err
	}
	if err := checkPlace(ctx, at, record.ID, project.Str(), settings.Get(redactionPolicy).Str()); err != nil {
		return err
	}
	_, err = at.Writer.Publish(ctx, record.ID, "")
	return copyProblem(err)
}

// checkLinks refuses a copy in which n8n has linked a credential by its name. The draft itself would fail without it,
// and nobody has been asked about the host to which the copy would send it.
func checkLinks(sent, created *workflow.Workflow) error {
	asSent := sent.NodesByName()
	for _, n := range created.Nodes() {
		for kind, reference := range n.Credentials().Members() {
			if reference.Get("id").Text() != asSent[n.Name()].Credentials().Get(kind, "id").Text() {
				return problem.New(problem.InvalidArguments, "nothing was run: node %q names the credential %q, but is not linked to it", n.Name(), reference.Get("name").Str()).
					WithHint("Set credentials.%s of that node to the credential's id and name, then run it again.", kind)
			}
		}
	}
	return nil
}

func copyProblem(err error) error {
	switch {
	case problem.Is(err, problem.Forbidden):
		return problem.New(problem.Forbidden, "this runs in a temporary copy of the workflow, but %w", err).
			WithHint("The API key needs the scopes workflow:create, workflow:read, workflow:list, workflow:activate, workflow:deactivate, workflow:delete, execution:list and execution:read.")
	case problem.Is(err, problem.Refused):
		return problem.New(problem.Refused, "n8n would not take the temporary copy of the workflow: %w", err).WithHint("n8n_validate_workflow may show the cause.")
	}
	return err
}

func saveRecord(ctx context.Context, db *store.Store, record access.CopyRecord) error {
	return db.Update(ctx, func(tx *store.Tx) error { return access.CopyRecords.Put(tx, record.Name, record) })
}

func dropRecord(ctx context.Context, db *store.Store, name string) error {
	return db.Update(ctx, func(tx *store.Tx) error { return access.CopyRecords.Delete(tx, name) })
}
