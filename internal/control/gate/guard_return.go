package gate

import (
	"context"
	"fmt"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/base/suggest"
	"github.com/sluice-mcp/sluice/internal/control/access"
	"github.com/sluice-mcp/sluice/internal/control/approval"
	"github.com/sluice-mcp/sluice/internal/control/audit"
	"github.com/sluice-mcp/sluice/internal/control/identity"
	"github.com/sluice-mcp/sluice/internal/control/operation"
	"github.com/sluice-mcp/sluice/internal/control/policy"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
	"github.com/sluice-mcp/sluice/internal/outside/n8n"
	"github.com/sluice-mcp/sluice/internal/outside/store"
	"github.com/sluice-mcp/sluice/internal/transform/diff"
)

// goBack sends the return, as an operation of its own that has the approval of the guarded one.
// An error leaves the guard watching, and production as it was.
func (w *watch) goBack(ctx context.Context) error {
	earlier, err := w.earlierVersion(ctx)
	if n8n.Missing(err) {
		if err := w.copyEarlier(ctx); err != nil || !w.watching() {
			return err
		}
		earlier, err = w.earlierVersion(ctx)
	}
	if err != nil {
		return err
	}
	action := w.returnAction(earlier)
	return w.whileGuarded(ctx, scopedReturn{action}, func(lock *targetLock, stored *workflow.Workflow) error {
		action.before = stored
		proposal := Proposal{Plan: ownPlan(stored, w.op.Plan.Guard.Return, w.returnSummary(stored)), Action: action}
		back, err := w.startOwn(ctx, lock, proposal, w.returnReview(stored, earlier), func(tx *store.Tx, guarded, own *operation.Operation) error {
			// The guard is spent in the transaction that starts the return, so that no other process sends one too.
			guarded.Guard.State = operation.GuardReturning
			guarded.Guard.Return = own.ID
			return guarded.Audit(tx, operation.System, "guard_reached", audit.Allowed)
		})
		if err != nil || back == nil {
			return err
		}
		_, _ = w.send(ctx, w.call, lock, back, action) // its record has the outcome
		return w.settleReturn(context.WithoutCancel(ctx))
	})
}

// earlierVersion reads what to go back to from n8n's history. It is nil if nothing was live before.
func (w *watch) earlierVersion(ctx context.Context) (*workflow.Workflow, error) {
	if w.op.WayBack() == "" {
		return nil, nil
	}
	return w.options.Reader.WorkflowVersion(ctx, w.op.Plan.Target.ID, w.op.WayBack())
}

// whileGuarded does the work of sending an action under the workflow's lock, or lifts the guard if it has been overtaken.
func (w *watch) whileGuarded(ctx context.Context, action Action, work func(*targetLock, *workflow.Workflow) error) error {
	// A process whose key only reads must not spend the guard, which another may be able to keep.
	if err := w.checkScopes(ctx, action); err != nil {
		return err
	}
	lock, err := w.lock(ctx, w.op.Plan.Target)
	if err != nil {
		return err
	}
	defer lock.release()
	// This read comes last, to keep the gap in which someone could publish in the editor short.
	stored, err := w.options.Reader.Workflow(ctx, w.op.Plan.Target.ID)
	if err != nil {
		return err
	}
	if why, err := w.overtaken(ctx, stored); err != nil {
		return err
	} else if why != "" {
		return w.lift(ctx, why)
	}
	return work(lock, stored)
}

// scopedReturn names the scope that a return needs.
type scopedReturn struct{ *workflowAction }

func (r scopedReturn) Scopes() []string {
	if r.Unpublish {
		return []string{"workflow:deactivate"}
	}
	return []string{"workflow:activate"}
}

// returnAction publishes the earlier version, or unpublishes if that is nil.
func (w *watch) returnAction(earlier *workflow.Workflow) *workflowAction {
	action := &workflowAction{ID: w.op.Plan.Target.ID, Name: w.op.Plan.Target.Name, Unpublish: earlier == nil, publishDelay: w.options.PublishDelay}
	if earlier != nil {
		action.Publish = true
		action.Version = w.op.WayBack()
		action.Approved = graphOf(earlier).JSON()
		action.Renamed = w.op.Plan.Guard.Renamed
	}
	return action
}

func (w *watch) returnSummary(stored *workflow.Workflow) string {
	if earlier := w.op.Plan.Guard.Earlier; earlier != "" {
		return fmt.Sprintf("Go back to the earlier version %q of the workflow %q.", earlier, stored.Name())
	}
	return fmt.Sprintf("Unpublish the workflow %q again.", stored.Name())
}

// ownPlan is the plan of an operation that a guard sends.
func ownPlan(stored *workflow.Workflow, step operation.Step, summary string) operation.Plan {
	return operation.Plan{
		Target:    operation.Target{Type: operation.WorkflowTarget, ID: stored.ID(), Name: stored.Name()},
		Workflows: []policy.Workflow{access.Identify(stored)},
		Steps:     []operation.Step{step}, Summary: summary, Fingerprint: fingerprint(stored),
	}
}

// startOwn records an operation of the guard's as approved and being sent. In the same transaction, mark notes that in the guard.
// The review may be nil. It returns nil if a person has lifted the guard meanwhile.
func (w *watch) startOwn(
	ctx context.Context, lock *targetLock, proposal Proposal, review *approval.Review, mark func(tx *store.Tx, guarded, own *operation.Operation) error,
) (started *operation.Operation, err error) {
	own, err := w.newOperation(ctx, w.call, lock.db, &proposal)
	if err != nil {
		return nil, err
	}
	if err := w.approveReturn(own); err != nil {
		return nil, err
	}
	var parts operation.Parts
	parts.Action, err = jsontree.Marshal(proposal.Action)
	if err == nil && review != nil {
		parts.Review, err = review.Encode(w.call.Redactor)
	}
	if err != nil {
		return nil, err
	}
	err = w.change(ctx, func(tx *store.Tx, guarded *operation.Operation) error {
		started = new(*own) // The transaction may be tried again.
		if err := mark(tx, guarded, started); err != nil {
			return err
		}
		if err := guarded.Save(tx); err != nil {
			return err
		}
		if err := started.Open(tx, parts); err != nil {
			return err
		}
		if err := started.Move(tx, operation.Approved, operation.System, nil); err != nil {
			return err
		}
		return w.start(tx, w.call, started, proposal.Action)
	})
	if w.op.Guard.State == operation.GuardLifted {
		return nil, err
	}
	return started, err
}

// approveReturn gives a step of the return the approval of the guarded operation, unless the policy has come to ask for more.
// Rules go by who asked for the publish. That member's roles by now do not count, as it is the approver's guard.
func (w *watch) approveReturn(back *operation.Operation) error {
	call := w.call
	if w.op.Requester != "" {
		call.Member = &identity.Membership{PrincipalID: w.op.Requester, Roles: []identity.Role{identity.Admin}, WorkflowScope: "*"}
	}
	asked := *w.op
	asked.Plan = back.Plan
	if void := w.rejudge(call, &asked, w.op); void != nil {
		return problem.New(problem.Denied, "going back is not allowed: %s", strings.TrimPrefix(problem.From(void).Message, operation.NothingDone))
	}
	back.Reverts = w.op.ID
	back.Ruling = w.judge(asAsked(call, w.op), back.Plan)
	if d := w.op.Decision; d != nil {
		back.Decision = &operation.Decision{Approved: true, By: d.By, Via: operation.ViaGuard, GrantedIn: w.op.ID, At: d.At}
	}
	return nil
}

func (w *watch) returnReview(stored, earlier *workflow.Workflow) *approval.Review {
	guard := w.op.Guard
	live := w.call.Redactor.Workflow(stored.PublishedView())
	review := &approval.Review{
		Environment: w.call.Environment.Name, Production: w.call.Environment.Production, After: shown(live),
		Facts: []string{
			fmt.Sprintf("The guard of operation %s (%s) was reached: %s.", w.op.ID, guard.Terms, w.op.Tally()),
			fmt.Sprintf("These executions failed: %s.", suggest.List(guard.Failures)),
			"The draft and the settings stay as they are, and what the runs have done is not undone.",
		},
	}
	if earlier != nil {
		after := w.call.Redactor.Workflow(stored.WithGraphOf(earlier))
		review.Against = "the guarded version"
		review.Before = shown(live)
		review.After = shown(after)
		review.Diff = diff.Compare(live, after)
	}
	return review
}

// settleReturn goes by what became of the guard's return.
func (w *watch) settleReturn(ctx context.Context) error {
	back, err := w.ledger().Operation(ctx, w.op.Guard.Return)
	if err != nil || back.State == operation.Executing {
		return err
	}
	back = w.reconciled(ctx, w.call, back)
	switch {
	case tookEffect(back):
		return w.end(ctx, operation.GuardReturned, w.returnedSentences(back.ID))
	case back.InDoubt() && w.mayStillLand(back.StartedAt):
		return nil
	case back.InDoubt():
		return w.settleLostReturn(ctx, back)
	}
	return w.fail(ctx, fmt.Sprintf("operation %s failed: %s", back.ID, back.Failure.Message))
}

// mostLostReturns bounds how often a guard goes back anew.
const mostLostReturns = 2

// settleLostReturn is for a return of which n8n shows no effect, as when Sluice died between recording and sending it.
// The guard watches on, and so goes back anew, only if n8n's number of the publish proves that production has not been touched.
// Without that, the return may have landed, and a person may have published the guarded version again on purpose.
func (w *watch) settleLostReturn(ctx context.Context, back *operation.Operation) error {
	stored, err := w.options.Reader.Workflow(ctx, w.op.Plan.Target.ID)
	switch {
	case n8n.Missing(err):
		return w.lift(ctx, "the workflow has been deleted")
	case err != nil && !w.overdue():
		return err
	}
	number := w.op.Release.Live.Publish.Number
	untouched := err == nil && number != 0 && operation.LiveVersionOf(stored).Publish.Number == number
	if !untouched || w.op.Guard.LostReturns >= mostLostReturns {
		const unknown = "%s, so Sluice sent operation %s to go back, but n8n does not show its effect. A person has to look at the workflow."
		return w.end(ctx, operation.GuardFailed, fmt.Sprintf(unknown, w.op.Tally(), back.ID))
	}
	return w.change(ctx, func(tx *store.Tx, guarded *operation.Operation) error {
		guarded.Guard.State = operation.GuardWatching
		guarded.Guard.Return = ""
		guarded.Guard.LostReturns++
		if err := guarded.Save(tx); err != nil {
			return err
		}
		// Left in doubt, it would later be credited with the effect of the next return.
		evidence := operation.Found(operation.OutcomeFailed, "n8n's record of publishes shows that this was not carried out, so the guard tries again.")
		evidence.By = operation.System
		lost, err := operation.Get(tx, back.ID)
		if err != nil || !lost.InDoubt() {
			return err
		}
		return lost.Attest(tx, *evidence)
	})
}

func (w *watch) returnedSentences(returnID string) string {
	did := "unpublished the workflow again"
	if earlier := w.op.Plan.Guard.Earlier; earlier != "" {
		did = "went back to the version " + earlier
	}
	said := fmt.Sprintf("%s, so Sluice %s, in operation %s.", w.op.Tally(), did, returnID)
	if id := w.op.Guard.Copy; id != "" {
		said += " n8n had deleted that version, so its nodes and links are live as the version " + id + "."
	}
	if w.op.Guard.DraftNote == "" {
		said += " The draft is as it was."
	}
	return said
}
