package gate

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/control/notify"
	"github.com/sluice-mcp/sluice/internal/control/operation"
	"github.com/sluice-mcp/sluice/internal/control/policy"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
	"github.com/sluice-mcp/sluice/internal/outside/store"
	"github.com/sluice-mcp/sluice/internal/testkit/catalogtest"
	"github.com/sluice-mcp/sluice/internal/testkit/n8nfake"
)

// guardRig is a crew with one workflow, whose draft is ahead of what is live.
type guardRig struct {
	*crew
	id, earlier, next string
	// op is the guarded publish.
	op string
}

// newGuardRig takes more fields of the workflow, such as "active":true.
func newGuardRig(t *testing.T, fields string, options *n8nfake.Options) *guardRig {
	t.Helper()
	r := &guardRig{crew: newCrewOn(t, 1, n8nfake.New(t, options))}
	r.seed(fields)
	return r
}

const live = `"active":true`

func (r *guardRig) seed(fields string) {
	r.id = r.n8n.Seed(fmt.Sprintf(`{"name":"Orders",%s,"connections":{},"nodes":[
		{"id":"1","name":"Tick","type":"n8n-nodes-base.scheduleTrigger","typeVersion":1.2,"position":[0,0],"parameters":{}}]}`, fields))
	r.earlier = r.n8n.Stored(r.id).LiveVersionID()
	r.next = r.editDraft("next")
}

// editDraft saves in the editor, and returns the new version.
func (r *guardRig) editDraft(note string) string {
	r.n8n.Mutate(r.id, func(wf *workflow.Workflow) { wf.Nodes()[0].JSON().Set("notes", jsontree.NewString(note)) })
	return r.n8n.Stored(r.id).VersionID()
}

func (r *guardRig) setPolicy(rules string) {
	var err error
	r.env.Policy, err = policy.Load("policy", fmt.Appendf(nil, "policy: {rules: [%s]}", rules))
	r.want("", err)
}

// ask asks for a change, with a guard unless that is "". It returns the id of what waits, or "" if nothing does.
func (r *guardRig) ask(by, batch, guard string, change Change) (string, error) {
	call := r.as(by)
	call.Catalog = catalogtest.Real(r.t)
	call.Batch = batch
	var err error
	change.Guard, err = operation.ParseGuard(guard)
	r.want("", err)
	_, err = r.Edit(r.t.Context(), call, r.id, func(*workflow.Workflow) (*Change, error) { return &change, nil })
	if pending, waits := errors.AsType[Pending](err); waits {
		return pending.ID, nil
	}
	return "", err
}

var publishing = Change{Publish: new(true)}

func (r *guardRig) askToPublish(guard string) {
	r.t.Helper()
	var err error
	r.op, err = r.ask("agent", "", guard, publishing)
	r.want("", err)
}

func (r *guardRig) approve(id, by string, guards map[string]string) error {
	_, err := r.inbox(r.member(by)).Decide(r.t.Context(), id, operation.Decision{Approved: true, By: by, Guards: guards})
	return err
}

// publish has the single user's agent publish with a guard, and a person approve.
func (r *guardRig) publish(guard string) {
	r.t.Helper()
	r.askToPublish(guard)
	r.want("", r.approve(r.op, "person", nil))
	r.want("", r.execute(r.stored(r.op), "agent"))
}

// runs stores a run of the guarded version for each letter: s succeeded, and f failed.
func (r *guardRig) runs(outcomes string) {
	for _, outcome := range outcomes {
		r.run(map[rune]string{'s': "success", 'f': "error"}[outcome], r.next, `"mode":"trigger"`)
	}
}

func (r *guardRig) run(status, version, fields string) string {
	return r.n8n.SeedExecution(fmt.Sprintf(`{"workflowId":%q,"status":%q,"workflowVersionId":%q,%s}`, r.id, status, version, fields))
}

func (r *guardRig) keep() error { return r.KeepGuard(r.t.Context(), r.as(operation.System), r.op) }

// look has the guard looked at, and checks its state, what it says, and the version that is live.
func (r *guardRig) look(state operation.GuardState, says, liveVersion string) *operation.Operation {
	r.t.Helper()
	r.want("", r.keep())
	op := r.stored(r.op)
	said := strings.Join(op.GuardSentences(), " ")
	if op.Guard.State != state || !strings.Contains(said, says) {
		r.t.Fatalf("the guard is %s, and says %q; want %s and %q", op.Guard.State, said, state, says)
	}
	r.equal(r.n8n.Stored(r.id).LiveVersionID(), liveVersion)
	return op
}

// endedAgo moves the end of the guard's time into the past.
func (r *guardRig) endedAgo(ago time.Duration) {
	_, err := r.ledger().Change(r.t.Context(), r.op, func(tx *store.Tx, op *operation.Operation) error {
		op.Guard.Until = time.Now().Add(-ago)
		return op.Save(tx)
	})
	r.want("", err)
}

func isPublish(method, path string) bool {
	return method == http.MethodPost && (strings.HasSuffix(path, "/publish") || strings.HasSuffix(path, "/activate"))
}

func (r *guardRig) publishesSent() int {
	return len(slices.DeleteFunc(r.n8n.Requests(), func(sent n8nfake.Request) bool { return !isPublish(sent.Method, sent.Path) }))
}

func (r *guardRig) guardEvents() []string {
	return slices.DeleteFunc(r.queued(), func(event string) bool { return strings.HasPrefix(event, notify.ApprovalRequested) })
}

// recordPublishes gives the live version n8n's record of when it was published, an entry for each event.
func recordPublishes(wf *jsontree.Value, events ...string) {
	record := jsontree.NewArray()
	for i, event := range events {
		record.Append(jsontree.MustParse(fmt.Sprintf(`{"id":%d,"event":%q,"createdAt":%q}`, i+1, event, time.Now().Add(-time.Second).Format(time.RFC3339))))
	}
	wf.Get("activeVersion").Set("workflowPublishHistory", record)
}

// numberNextPublish has n8n keep a record of the next publish.
func (r *guardRig) numberNextPublish() {
	r.n8n.Intercept(func(w http.ResponseWriter, request *http.Request, next http.Handler) {
		next.ServeHTTP(httptest.NewRecorder(), request)
		if isPublish(request.Method, request.URL.Path) {
			r.n8n.Intercept(nil)
			r.n8n.Mutate(r.id, func(wf *workflow.Workflow) { recordPublishes(wf.JSON(), "activated") })
			_, _ = w.Write(r.n8n.Stored(r.id).JSON().Bytes())
			return
		}
		next.ServeHTTP(w, request)
	})
}
