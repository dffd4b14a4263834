package runs

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/analysis/diagnose"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/control/gate"
	"github.com/sluice-mcp/sluice/internal/control/operation"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
	"github.com/sluice-mcp/sluice/internal/outside/n8n"
	"github.com/sluice-mcp/sluice/internal/outside/store"
)

// Retries is the action that retries several failed runs, one after the other.
type Retries struct {
	Runs []FailedRun `json:"runs"`
	// Draft has each run go on in its workflow's draft, and not in the version that it ran.
	Draft bool `json:"draft,omitzero"`
	// Holds are the workflows whose change would have the retries do what nobody has seen.
	Holds []Hold `json:"holds,omitzero"`
}

// FailedRun is an execution, with the node at which it failed.
type FailedRun struct {
	ID         string `json:"id"`
	WorkflowID string `json:"workflowId"`
	Node       string `json:"node,omitzero"`
	// Request, if set, keeps the retry back once another run has served it.
	Request WebhookRequest `json:"request,omitzero"`
}

// Hold is how a workflow must stand for a retry to be sent.
type Hold struct {
	WorkflowID string `json:"workflowId"`
	// Revision is that of the draft, or "" if the draft does not count.
	Revision string `json:"revision,omitzero"`
	// Live is the version that is published by then. LiveNow differs from it if the same request publishes the draft.
	Live    string `json:"live,omitzero"`
	LiveNow string `json:"liveNow,omitzero"`
}

// HoldOf holds a workflow to its published version, or to its draft as the published one if that is to be published first.
func HoldOf(stored *workflow.Workflow, draftRuns, published bool) Hold {
	h := Hold{WorkflowID: stored.ID(), Live: liveVersion(stored), LiveNow: liveVersion(stored)}
	if draftRuns || published {
		h.Revision = stored.Revision()
	}
	if published {
		h.Live = stored.VersionID()
	}
	return h
}

// liveVersion is "" for a workflow that is not published.
func liveVersion(wf *workflow.Workflow) string {
	if !wf.Published() {
		return ""
	}
	return cmp.Or(wf.PublishedVersionID(), wf.VersionID())
}

// broken says how a workflow has left its hold, or is "". Until the retries are due, its publish may be yet to come.
func (h Hold) broken(ctx context.Context, at *gate.Attempt, due bool) (string, error) {
	stored, err := at.N8N.Workflow(ctx, h.WorkflowID)
	switch {
	case n8n.Missing(err):
		return fmt.Sprintf("the workflow %s has been deleted", h.WorkflowID), nil
	case err != nil:
		return "", err
	case h.Revision != "" && stored.Revision() != h.Revision:
		return fmt.Sprintf("the draft of the workflow %s has changed", h.WorkflowID), nil
	case liveVersion(stored) != h.Live && (due || liveVersion(stored) != h.LiveNow):
		return fmt.Sprintf("what is published of the workflow %s has changed", h.WorkflowID), nil
	}
	return "", nil
}

func (a *Retries) brokenHold(ctx context.Context, at *gate.Attempt, due bool) (string, error) {
	for _, h := range a.Holds {
		if how, err := h.broken(ctx, at, due); how != "" || err != nil {
			return how, err
		}
	}
	return "", nil
}

// Kind implements gate.Action.
func (*Retries) Kind() string { return "retries" }

// Scopes implements gate.Scoped.
func (*Retries) Scopes() []string { return []string{"execution:retry", "execution:list"} }

// Current is "" while every hold stands. Whether a run has been retried meanwhile is looked at in its turn.
func (a *Retries) Current(ctx context.Context, at *gate.Attempt) (string, error) {
	return a.brokenHold(ctx, at, false)
}

// Outdated implements gate.Explainer. The fingerprint is itself the clause.
func (*Retries) Outdated(_, current string) string { return current }

// fate is what became of one retry.
type fate string

const (
	retrySucceeded fate = "succeeded"
	retryFailed    fate = "failed again"
	retryGoesOn    fate = "not ended"
	retryUnknown   fate = "unknown"
	retryNotSent   fate = "not sent"
)

var fates = []fate{retrySucceeded, retryFailed, retryGoesOn, retryUnknown, retryNotSent}

// Retried says what became of each of several retries.
type Retried struct {
	Groups []RetriedGroup `json:"retries"`
}

// RetriedGroup is the runs with one outcome. RetryIDs are their new executions, in the same order.
type RetriedGroup struct {
	Outcome  fate     `json:"outcome"`
	Why      string   `json:"why,omitzero"`
	IDs      []string `json:"ids"`
	RetryIDs []string `json:"retryIds,omitzero"`
}

func (r *Retried) add(id string, outcome fate, why string, retry *n8n.Execution) {
	why = strings.ReplaceAll(why, "execution "+id, "it")
	i := slices.IndexFunc(r.Groups, func(g RetriedGroup) bool { return g.Outcome == outcome && g.Why == why })
	if i < 0 {
		i = len(r.Groups)
		r.Groups = append(r.Groups, RetriedGroup{Outcome: outcome, Why: why})
	}
	r.Groups[i].IDs = append(r.Groups[i].IDs, id)
	if retry != nil {
		r.Groups[i].RetryIDs = append(r.Groups[i].RetryIDs, retry.ID)
	}
}

// addEnded notes a retry by its execution, and returns its outcome.
func (r *Retried) addEnded(id string, retry *n8n.Execution) fate {
	outcome, why := retryUnknown, "its status is "+retry.Status
	switch judgeExecution(retry).Ending {
	case Succeeded:
		outcome, why = retrySucceeded, ""
	case Failed:
		outcome = retryFailed
		if node := diagnose.LastNode(retry.Data); node != "" {
			why = fmt.Sprintf("at %q", node)
		}
	case Running:
		outcome = retryGoesOn
	default:
	}
	r.add(id, outcome, why, retry)
	return outcome
}

func (r *Retried) count(outcome fate) (n int) {
	for _, g := range r.Groups {
		if g.Outcome == outcome {
			n += len(g.IDs)
		}
	}
	return n
}

// counts is a clause such as "12 of 13 retries succeeded, 1 failed again".
func (r *Retried) counts(total int) string {
	text := fmt.Sprintf("%d of %d retries succeeded", r.count(retrySucceeded), total)
	for _, outcome := range fates[1:] {
		if n := r.count(outcome); n > 0 {
			text += fmt.Sprintf(", %d %s", n, outcome)
		}
	}
	return text
}

// maxFailedInARow is how many retries from one node may go wrong in a row before the others from it are kept back.
const maxFailedInARow = 3

// retrying is a Retries that is being sent.
type retrying struct {
	*Retries
	Retried
	at     *gate.Attempt
	tries  map[string]*Tries
	served map[string]*Served
	// failedInARow goes by workflow and node.
	failedInARow map[[2]string]int
	// stopped says why no more are sent, or is "".
	stopped  string
	warnings []string
}

func (a *Retries) begin(at *gate.Attempt) *retrying {
	r := &retrying{Retries: a, at: at, tries: map[string]*Tries{}, served: map[string]*Served{}, failedInARow: map[[2]string]int{}}
	for _, run := range a.Runs {
		if r.tries[run.WorkflowID] == nil {
			r.tries[run.WorkflowID] = NewTries(at.N8N, at.Store, run.WorkflowID)
			r.served[run.WorkflowID] = NewServed(at.N8N, run.WorkflowID)
		}
	}
	return r
}

// Apply goes on after a retry that fails, as the runs do not depend on each other.
func (a *Retries) Apply(ctx context.Context, at *gate.Attempt) gate.Outcome {
	r := a.begin(at)
	r.checkHolds(ctx, "")
	for i, run := range a.Runs {
		from := [2]string{run.WorkflowID, run.Node}
		switch {
		case r.stopped != "":
			r.add(run.ID, retryNotSent, r.stopped, nil)
		case r.failedInARow[from] >= maxFailedInARow:
			r.add(run.ID, retryNotSent, fmt.Sprintf("%d retries in a row from %q had gone wrong", maxFailedInARow, run.Node), nil)
		default:
			at.Progress(fmt.Sprintf("Retry %d of %d: execution %s.", i+1, len(a.Runs), run.ID))
			switch r.retry(ctx, run) {
			case retryFailed, retryUnknown:
				r.failedInARow[from]++
			case retrySucceeded, retryGoesOn:
				r.failedInARow[from] = 0
			case retryNotSent:
			}
		}
	}
	return r.outcome()
}

// checkHolds stops the rest if a workflow has changed. lastSent is the execution that was retried just now, or "".
func (r *retrying) checkHolds(ctx context.Context, lastSent string) {
	how, err := r.brokenHold(ctx, r.at, true)
	r.stopped = how
	if err != nil {
		r.stopped = "n8n could not be read: " + problem.From(err).Message
	}
	// n8n cannot be told which version to retry with, so a save can slip in between the check and the retry.
	if how != "" && lastSent != "" {
		r.warnings = append(r.warnings, fmt.Sprintf("During the retry of execution %s, %s. That retry may have run with the change.", lastSent, how))
	}
}

func (r *retrying) retry(ctx context.Context, run FailedRun) fate {
	tries := r.tries[run.WorkflowID]
	e, err := tries.stillLast(ctx, run.ID)
	if err == nil {
		err = r.stillUnserved(ctx, run)
	}
	if err != nil {
		r.add(run.ID, retryNotSent, problem.From(err).Message, nil)
		r.checkHolds(ctx, "")
		return retryNotSent
	}
	defer r.checkHolds(ctx, run.ID)
	retry, mayHaveRun, err := sendRetry(ctx, r.at, e, r.Draft)
	if mayHaveRun && tries.Look(ctx) == nil {
		retry = tries.retryOf(run.ID)
	}
	switch {
	case retry != nil:
		return r.addEnded(run.ID, retry)
	case mayHaveRun:
		r.add(run.ID, retryUnknown, problem.From(err).Message, nil)
		return retryUnknown
	}
	r.add(run.ID, retryNotSent, problem.From(err).Message, nil)
	return retryNotSent
}

// stillUnserved fails if the run's caller has got its request through while the retry waited for approval.
func (r *retrying) stillUnserved(ctx context.Context, run FailedRun) error {
	served, err := r.served[run.WorkflowID].Since(ctx, run.Request, run.ID)
	if served {
		return problem.New(problem.InvalidTransition, ServedAlready)
	}
	return err
}

func (r *retrying) outcome() gate.Outcome {
	slices.SortStableFunc(r.Groups, func(a, b RetriedGroup) int { return slices.Index(fates, a.Outcome) - slices.Index(fates, b.Outcome) })
	for i, g := range r.Groups {
		r.Groups[i].Why = r.at.Redactor.Text(g.Why)
	}
	counts := r.counts(len(r.Runs))
	if r.stopped != "" && r.count(retryNotSent) > 0 {
		counts += ", as " + r.at.Redactor.Text(r.stopped)
	}
	result, err := operation.NewResult(r.Retried, "%s.", counts)
	if err != nil {
		return gate.Outcome{Err: err, Unknown: true}
	}
	result.Warnings = slices.Concat(r.warnings, r.at.Operation.Plan.Warnings)
	goOn := r.count(retryGoesOn)
	if r.count(retrySucceeded)+goOn == len(r.Runs) {
		result.Ongoing = goOn > 0
		return gate.Outcome{Result: result}
	}
	failure := problem.New(problem.OperationFailed, "%s", strings.Join(append([]string{result.Message}, result.Warnings...), " ")).WithDetails(result.Data).
		WithHint("What succeeded stays done. The same call again takes only what is left, each run from its last try.")
	return gate.Outcome{Result: result, Err: failure, Unknown: r.count(retryUnknown) > 0}
}

// Reconcile goes by the record of what was sent, and by the retries that n8n lists.
func (a *Retries) Reconcile(ctx context.Context, at *gate.Attempt) (*operation.Evidence, error) {
	r := a.begin(at)
	for _, tries := range r.tries {
		if err := tries.Look(ctx); err != nil {
			return nil, err
		}
	}
	for _, run := range a.Runs {
		if err := r.reconcile(ctx, run); err != nil {
			return nil, err
		}
	}
	detail := r.counts(len(a.Runs)) + "."
	for _, g := range r.Groups {
		if g.Outcome != retrySucceeded {
			detail += fmt.Sprintf(" Executions %s: %s.", strings.Join(g.IDs, ", "), g.Outcome)
		}
	}
	outcome := operation.OutcomeFailed
	if r.count(retrySucceeded) == len(a.Runs) {
		outcome = operation.OutcomeSucceeded
	} else if r.count(retryUnknown)+r.count(retryGoesOn) > 0 {
		outcome = operation.OutcomeUnknown
	}
	return operation.Found(outcome, "%s", detail), nil
}

func (r *retrying) reconcile(ctx context.Context, run FailedRun) error {
	sent, err := store.Get(ctx, r.at.Store, func(tx *store.Tx) (sentRetry, error) {
		sent, _, err := sentRetries.Get(tx, sentName(&n8n.Execution{ID: run.ID, WorkflowID: run.WorkflowID}))
		return sent, err
	})
	if err != nil {
		return err
	}
	tries := r.tries[run.WorkflowID]
	if err := tries.lookBackTo(ctx, run.ID); err != nil {
		return err
	}
	switch retry := tries.retryOf(run.ID); {
	case sent.Operation != r.at.Operation.ID:
		r.add(run.ID, retryNotSent, "", nil)
	case retry != nil:
		r.addEnded(run.ID, retry)
	case sent.RetryID != "" && !unfinished(sent.Status):
		r.addEnded(run.ID, &n8n.Execution{ID: sent.RetryID, Status: sent.Status})
	default:
		r.add(run.ID, retryUnknown, "", nil)
	}
	return nil
}
