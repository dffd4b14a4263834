package runs

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/control/access"
	"github.com/sluice-mcp/sluice/internal/control/gate"
	"github.com/sluice-mcp/sluice/internal/control/operation"
	"github.com/sluice-mcp/sluice/internal/control/policy"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
	"github.com/sluice-mcp/sluice/internal/outside/n8n"
	"github.com/sluice-mcp/sluice/internal/outside/store"
)

// StopExecution puts the stopping of an execution to the gate.
func (s *Service) StopExecution(ctx context.Context, call access.Call, id string) (*operation.Result, error) {
	e, stored, err := withWorkflow(ctx, call, id)
	if err != nil {
		return nil, err
	}
	if e.Ended() {
		return nil, problem.New(problem.InvalidTransition, "execution %s has already ended, with status %s", e.ID, e.Status)
	}
	p := propose(&executionAction{Verb: "stop", ID: e.ID}, e, stored)
	p.Plan.Summary = fmt.Sprintf("Stop execution %s of %q, which is %s.", e.ID, stored.Name(), e.Status)
	p.Plan.Steps = []operation.Step{{Action: policy.StopExecution, Effect: policy.Live, Object: e.ID, Why: "the rest of the run will not happen"}}
	return s.Gate.Do(ctx, call, p)
}

// DeleteExecution puts the deleting of an execution to the gate.
func (s *Service) DeleteExecution(ctx context.Context, call access.Call, id string) (*operation.Result, error) {
	e, stored, err := withWorkflow(ctx, call, id)
	if err != nil {
		return nil, err
	}
	if e.Status == "running" {
		return nil, problem.New(problem.InvalidTransition, "execution %s is still running", e.ID).WithHint("Stop it first.")
	}
	p := propose(&executionAction{Verb: "delete", ID: e.ID}, e, stored)
	p.Plan.Summary = fmt.Sprintf("Delete execution %s of %q, whose status is %s, with its data.", e.ID, stored.Name(), e.Status)
	p.Plan.Steps = []operation.Step{{Action: policy.DeleteExecution, Effect: policy.Destroy, Object: e.ID, Why: "no copy of it is kept"}}
	return s.Gate.Do(ctx, call, p)
}

// RetryOne begins the proposal to retry one execution, whose answer is the diagnosis of the new one.
// The caller adds the summary, the steps and the review.
func RetryOne(e *n8n.Execution, stored *workflow.Workflow, draft bool) gate.Proposal {
	return propose(&executionAction{Verb: "retry", ID: e.ID, Draft: draft}, e, stored)
}

func withWorkflow(ctx context.Context, call access.Call, id string) (*n8n.Execution, *workflow.Workflow, error) {
	e, err := call.Reader().Execution(ctx, id, false)
	if err != nil {
		return nil, nil, err
	}
	stored, err := call.Reader().Workflow(ctx, e.WorkflowID)
	return e, stored, err
}

func propose(action *executionAction, e *n8n.Execution, stored *workflow.Workflow) gate.Proposal {
	return gate.Proposal{Action: action, Plan: operation.Plan{
		Target: operation.Target{Type: "execution", ID: e.ID, Name: stored.Name()}, Workflows: []policy.Workflow{access.Identify(stored)},
		Fingerprint: action.fingerprint(e, stored),
	}}
}

type executionAction struct {
	Verb  string `json:"verb"`
	ID    string `json:"id"`
	Draft bool   `json:"draft,omitzero"`

	// workflowID and baseline are read with the fingerprint. stopped is set once n8n has answered a stop.
	workflowID string
	baseline   operation.Baseline
	stopped    bool
}

func (*executionAction) Kind() string { return "execution" }

func (a *executionAction) Scopes() []string { return []string{"execution:" + a.Verb} }

func (a *executionAction) Begin(_ *store.Tx, op *operation.Operation) error {
	op.Baseline = a.baseline
	return nil
}

// fingerprint leaves out the status itself, since a run that is to be stopped may go from running to waiting.
func (a *executionAction) fingerprint(e *n8n.Execution, stored *workflow.Workflow) string {
	state := fmt.Sprintf("%s ended=%t retried=%s", e.WorkflowID, e.Ended(), e.RetrySuccessID)
	if a.Draft {
		state += " " + stored.Revision()
	}
	return state
}

// gone is the fingerprint of an execution that n8n no longer has.
const gone = "gone"

// Outdated implements gate.Explainer.
func (a *executionAction) Outdated(planned, current string) string {
	if current == gone {
		return fmt.Sprintf("execution %s has been deleted", a.ID)
	}
	// The draft's revision is the last word of a fingerprint that has one.
	ofExecution := planned[:strings.LastIndex(planned, " ")+1]
	if a.Draft && strings.HasPrefix(current, ofExecution) {
		return "the workflow's draft has changed"
	}
	return ""
}

func (a *executionAction) Current(ctx context.Context, at *gate.Attempt) (string, error) {
	if a.Verb == "retry" {
		// Two retries at once would do the rest of the run twice.
		if err := at.Alone(ctx); err != nil {
			return "", err
		}
	}
	e, err := at.N8N.Execution(ctx, a.ID, false)
	var stored *workflow.Workflow
	if err == nil && a.Draft {
		stored, err = at.N8N.Workflow(ctx, e.WorkflowID)
	}
	if err == nil && a.Verb == "retry" {
		a.workflowID = e.WorkflowID
		// A key that may not list executions can still retry one. Only a lost answer then stays unexplained.
		newest, _ := at.N8N.NewestExecution(ctx, e.WorkflowID)
		a.baseline.NewestID, _ = strconv.Atoi(newest)
	}
	switch {
	case problem.Is(err, problem.NotFound):
		return gone, nil
	case err != nil:
		return "", err
	}
	return a.fingerprint(e, stored), nil
}

func (a *executionAction) Apply(ctx context.Context, at *gate.Attempt) gate.Outcome {
	switch a.Verb {
	case "stop":
		if err := at.Writer.StopExecution(ctx, a.ID); err != nil {
			return gate.Answered(nil, err)
		}
		a.stopped = true
		return gate.Confirm(ctx, at, a, &operation.Result{Message: fmt.Sprintf("Execution %s is stopped. What it had done is not undone.", a.ID)})
	case "delete":
		if err := at.Writer.DeleteExecution(ctx, a.ID); err != nil {
			return gate.Answered(nil, err)
		}
		return gate.Confirm(ctx, at, a, &operation.Result{Message: fmt.Sprintf("Execution %s is deleted.", a.ID)})
	}
	return a.retry(ctx, at)
}

func (a *executionAction) retry(ctx context.Context, at *gate.Attempt) gate.Outcome {
	failed, err := NewTries(at.N8N, at.Store, a.workflowID).stillLast(ctx, a.ID)
	if err != nil {
		return gate.Failed(err)
	}
	e, mayHaveRun, err := sendRetry(ctx, at, failed, a.Draft)
	if err != nil {
		return gate.Outcome{Err: err, Unknown: mayHaveRun}
	}
	verdict := judgeExecution(e)
	verdict.Why = fmt.Sprintf("execution %s was retried as execution %s, whose status is %s", a.ID, e.ID, e.Status)
	report, err := Report(ctx, at.Call, e)
	if err != nil {
		return verdict.outcome(struct{}{}, []string{"It could not be diagnosed: " + err.Error()})
	}
	return verdict.outcome(report, nil)
}

func (a *executionAction) Reconcile(ctx context.Context, at *gate.Attempt) (*operation.Evidence, error) {
	e, err := at.N8N.Execution(ctx, a.ID, false)
	switch {
	// n8n drops a stopped execution of a workflow that saves no failures.
	case n8n.Missing(err) && (a.Verb == "delete" || a.stopped):
		return operation.Found(operation.OutcomeSucceeded, "Execution %s is gone from n8n.", a.ID), nil
	case err != nil:
		return nil, err
	case a.Verb == "stop" && e.Status == "canceled":
		return operation.Found(operation.OutcomeSucceeded, "Execution %s is stopped.", a.ID), nil
	case a.Verb == "stop" && e.Ended():
		return operation.Found(operation.OutcomeFailed, "Execution %s was not stopped: it ended with the status %s.", a.ID, e.Status), nil
	case a.Verb != "retry":
		return operation.Found(operation.OutcomeUnknown, "n8n still has execution %s, whose status is %s.", a.ID, e.Status), nil
	}
	// n8n lists running executions only when asked for them.
	for _, status := range []string{"running", ""} {
		listed, err := at.N8N.Executions(ctx, n8n.ExecutionFilter{WorkflowID: e.WorkflowID, Status: status})
		if err != nil && status == "" {
			return nil, err
		}
		for _, retry := range listed {
			if retry.RetryOf == a.ID && startedSince(&retry, at.Operation) {
				return Evidence(at.Operation, &retry), nil
			}
		}
	}
	return operation.Found(operation.OutcomeUnknown, "n8n shows no retry of execution %s since this was sent.", a.ID), nil
}

// startedSince goes by the order of ids where it can, because n8n's clock need not agree with Sluice's.
func startedSince(e *n8n.Execution, op *operation.Operation) bool {
	if id, err := strconv.Atoi(e.ID); err == nil && op.Baseline.NewestID > 0 {
		return id > op.Baseline.NewestID
	}
	return !e.StartedAt.Before(op.StartedAt)
}
