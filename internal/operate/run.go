package operate

import (
	"cmp"
	"context"
	"encoding/base64"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/sluice-mcp/sluice/internal/gate"
	"github.com/sluice-mcp/sluice/internal/jsontree"
	"github.com/sluice-mcp/sluice/internal/n8n"
	"github.com/sluice-mcp/sluice/internal/problem"
	"github.com/sluice-mcp/sluice/internal/registry"
	"github.com/sluice-mcp/sluice/internal/secretref"
	"github.com/sluice-mcp/sluice/internal/store"
	"github.com/sluice-mcp/sluice/internal/testrun"
	"github.com/sluice-mcp/sluice/internal/workflow"
)

// run is one request to a registered workflow, with the entry as it was when the arguments were frozen.
type run struct {
	Entry     *registry.Entry `json:"entry"`
	Arguments *jsontree.Value `json:"arguments"`

	service *Service
	// checked is the last preflight, and newest the workflow's newest execution then.
	checked *Preflight
	newest  string
	pins    []Pin
}

// RunAction makes the empty action into which the gate reads a stored run.
func (s *Service) RunAction() gate.Action { return &run{service: s} }

func (*run) Kind() string { return "registered run" }

// Current refuses a run whose entry or workflow is no longer what was approved. The handle is not spent by that.
func (a *run) Current(ctx context.Context, t *gate.Turn) (string, error) {
	entry, loaded, err := a.service.enabledEntry(ctx, t.Request, EntryRequest{WorkflowID: a.Entry.ID})
	if err != nil {
		return "", err
	}
	fingerprint, err := fingerprintOf(loaded, entry)
	if err != nil {
		return "", err
	}
	if fingerprint != t.Operation.Plan.Fingerprint {
		return "", problem.New(problem.DefinitionDrift, "nothing was done: the registry entry %q has changed since the operation was prepared", entry.ID).
			WithHint("Prepare it again.")
	}
	a.pins = loaded.Pins[entry.ID]
	// A key that may not read executions can still run the workflow.
	a.newest, _ = t.Reader.NewestExecution(ctx, entry.N8NWorkflowID)
	if a.checked, err = a.service.Preflight(ctx, t.Request, entry); err != nil {
		return "", err
	}
	return fingerprint, a.checked.Err()
}

// Begin keeps the version for a reconciliation after a crash.
func (a *run) Begin(_ *store.Tx, op *gate.Operation) error {
	op.CheckedVersion = a.checked.VersionID
	return nil
}

// call resolves the trigger's secret, which lives no longer than the request.
func (a *run) call(t *gate.Turn) (n8n.Call, error) {
	trigger := a.Entry.Trigger
	call := n8n.Call{Method: trigger.Method, Path: trigger.Path, Header: http.Header{"Content-Type": {"application/json"}}, Body: a.Arguments.Bytes()}
	if trigger.Auth != registry.None {
		secret, err := secretref.Resolve(trigger.SecretRef, a.service.Getenv)
		if err != nil {
			a.service.Gate.Logger.Error("a webhook's secret cannot be read", "entry", a.Entry.ID, "error", err)
			return call, problem.New(problem.SecretUnavailable, "nothing was sent: the secret of the workflow's trigger cannot be read").WithHint(seeLog)
		}
		t.Veil.Learn(secret)
		if trigger.Auth == registry.BasicAuth {
			_, password, ok := strings.Cut(secret, ":")
			if !ok {
				return call, problem.New(problem.SecretUnavailable, "nothing was sent: the secret for basic authentication must be USER:PASSWORD")
			}
			encoded := base64.StdEncoding.EncodeToString([]byte(secret))
			t.Veil.Learn(password, encoded)
			call.Header.Set("Authorization", "Basic "+encoded)
		} else {
			call.Header.Set(trigger.Header(), secret)
		}
	}
	if err := call.Check(); err != nil {
		a.service.Gate.Logger.Error("a webhook cannot be called", "entry", a.Entry.ID, "error", t.Veil.Text(err.Error()))
		return call, problem.New(problem.NotConfigured, "nothing was sent: the trigger's path, header name or secret is not one that HTTP can carry").WithHint(seeLog)
	}
	return call, nil
}

// Apply sends the request once. The execution, where n8n keeps it, has the last word on how the run ended.
func (a *run) Apply(ctx context.Context, t *gate.Turn) (*gate.Result, error) {
	t.Unknown = new(false)
	call, err := a.call(t)
	if err != nil {
		return nil, err
	}
	seen := a.service.Runs.Follow(ctx, t, a.Entry.N8NWorkflowID, a.newest, call, time.Duration(a.Entry.Limits.TimeoutSeconds)*time.Second)
	switch {
	case seen.Unstarted && seen.Reply != nil:
		return nil, problem.New(problem.WorkflowInactive, "the workflow did not run: n8n has no such webhook registered")
	case seen.Unstarted:
		return nil, problem.New(problem.InstanceUnreachable, "the workflow did not run: n8n could not be reached, and the request was never sent")
	}
	failure := a.verdict(seen)
	t.Unknown = new(problem.Is(failure, problem.DispatchIndeterminate))
	record := a.record(t, seen)
	result, err := gate.NewResult(record, "The workflow was sent its request.")
	if err != nil {
		return nil, err
	}
	if record.Definition == otherVersion {
		result.Warnings = []string{"A version other than the pinned one ran: it was published just as the request left. Tell the person."}
	}
	return result, failure
}

// verdict is nil for a run that is known to have succeeded.
func (a *run) verdict(seen testrun.Followed) error {
	unknown := func(why string) error {
		return problem.New(problem.DispatchIndeterminate, "%s, so the outcome is unknown; the request is not sent again", why).
			WithHint("Do not retry yet. get_operation shows the true outcome under reconciliation, once n8n's executions tell it.")
	}
	switch reply, execution := seen.Reply, seen.Execution; {
	case reply == nil || reply.Cut:
		return unknown("the request left, but no whole answer came in time")
	case execution != nil && !execution.Ended():
		return unknown("the workflow has not ended yet")
	case execution != nil && execution.Status != "success":
		return problem.New(problem.OperationFailed, "the workflow ran, and ended with the status %q", execution.Status)
	case reply.Status > http.StatusInternalServerError && !a.answersItself(execution):
		return unknown("the answer may be a proxy's and not the workflow's")
	case reply.Status >= http.StatusMultipleChoices:
		return problem.New(problem.OperationFailed, "the webhook answered with HTTP %d", reply.Status)
	case execution == nil && cmp.Or(a.checked.Webhook.Parameters().Get("responseMode").Str(), "onReceived") == "onReceived":
		return unknown("the workflow answers before it runs, and n8n shows no execution of it")
	}
	return nil
}

// answersItself reports whether the status of the answer can be the workflow's own choice.
func (a *run) answersItself(execution *n8n.Execution) bool {
	if execution == nil {
		return false
	}
	return slices.ContainsFunc(a.checked.Workflow.Nodes(), func(n workflow.Node) bool {
		code := n.Parameters().Get("options", "responseCode")
		status, literal := code.Int()
		return !code.Absent() && (!literal || status > http.StatusInternalServerError) && execution.Data.Get("resultData", "runData").Has(n.Name())
	})
}

// Reconcile looks for the execution that carries the operation's marker.
func (a *run) Reconcile(ctx context.Context, t *gate.Turn) (*gate.Evidence, error) {
	execution, err := a.service.Runs.ExecutionOf(ctx, t.Operation, a.Entry.N8NWorkflowID)
	if execution == nil {
		return &gate.Evidence{Outcome: gate.OutcomeUnknown, Detail: "n8n shows no execution of this request. It may not have arrived, or its execution was not saved."}, err
	}
	return evidenceOf(t.Operation, execution), nil
}

func evidenceOf(op *gate.Operation, execution *n8n.Execution) *gate.Evidence {
	e := &gate.Evidence{Outcome: gate.OutcomeFailed, ExecutionID: execution.ID, Detail: "Its execution has the status " + execution.Status + "."}
	if !execution.Ended() {
		e.Outcome = gate.OutcomeUnknown
	} else if execution.Status == "success" {
		e.Outcome = gate.OutcomeSucceeded
	}
	if versionOf(op, execution) == otherVersion {
		e.Detail += " It ran a version other than the pinned one."
	}
	return e
}
