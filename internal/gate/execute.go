package gate

import (
	"context"
	"errors"
	"net/http"
	"runtime/debug"
	"time"

	"github.com/sluice-mcp/sluice/internal/jsontree"
	"github.com/sluice-mcp/sluice/internal/n8n"
	"github.com/sluice-mcp/sluice/internal/policy"
	"github.com/sluice-mcp/sluice/internal/problem"
	"github.com/sluice-mcp/sluice/internal/store"
)

// Operation returns an operation that the caller may see, with what can be found out by now if it is UNKNOWN.
func (g *Gate) Operation(ctx context.Context, r Request, id string) (*Operation, error) {
	op, err := g.Peek(ctx, r, id)
	if err != nil {
		return nil, err
	}
	db, err := g.Desk.Store(ctx)
	if err != nil {
		return nil, err
	}
	return g.reconciled(ctx, r, db, op), nil
}

// Peek is Operation without a look at n8n.
func (g *Gate) Peek(ctx context.Context, r Request, id string) (*Operation, error) {
	db, err := g.Desk.Store(ctx)
	if err != nil {
		return nil, err
	}
	op, err := g.Desk.As(r.Access).Operation(ctx, id)
	if err != nil {
		return nil, err
	}
	if op.Environment != db.Environment() || r.Access == nil && op.Actor != r.Actor || g.registeredOnly(r) && !op.Registered() {
		return nil, notFound(id)
	}
	return op, nil
}

// Operations lists a single user's own operations, or those that a member may see.
func (g *Gate) Operations(ctx context.Context, r Request, f Filter) ([]*Operation, error) {
	db, err := g.Desk.Store(ctx)
	if err != nil {
		return nil, err
	}
	if f.environment, f.registered = db.Environment(), g.registeredOnly(r); r.Access == nil {
		f.actor = r.Actor
	}
	return g.Desk.As(r.Access).Operations(ctx, f)
}

// Cancel ends an operation that the caller controls and that has not been sent.
func (g *Gate) Cancel(ctx context.Context, r Request, id string) (*Operation, error) {
	if _, err := g.controlled(ctx, r, id); err != nil {
		return nil, err
	}
	return g.Desk.Cancel(ctx, id, r.Actor)
}

const decisionPoll = 200 * time.Millisecond

// Await is Operation, but gives a person some time to decide first.
func (g *Gate) Await(ctx context.Context, r Request, id string, patience time.Duration) (*Operation, error) {
	for deadline := time.Now().Add(patience); ; {
		op, err := g.Operation(ctx, r, id)
		if err != nil || op.State != PendingApproval || !time.Now().Before(deadline) {
			return op, err
		}
		select {
		case <-ctx.Done():
			return op, nil
		case <-time.After(decisionPoll):
		}
	}
}

// Execute sends an approved operation, if its target is still as it was and the policy has not come to deny it.
// The operation is returned whenever it exists, so that a failure can be told with its state.
func (g *Gate) Execute(ctx context.Context, r Request, id string) (*Operation, error) {
	op, err := g.controlled(ctx, r, id)
	if err != nil {
		return nil, err
	}
	if op.State != Approved {
		return op, op.unusable()
	}
	db, err := g.Desk.Store(ctx)
	if err != nil {
		return op, err
	}
	if op.Plan.Exclusive {
		unlock, err := db.Lock(ctx, op.Plan.Target.key())
		if err != nil {
			return op, err
		}
		defer unlock()
	}
	action, refusal, err := g.recheck(ctx, r, db, op)
	if err != nil {
		g.noteDrift(ctx, db, op, err)
		// Another process may have sent it meanwhile, which is the better answer.
		if now, _ := g.Desk.Operation(ctx, id); now != nil && now.State != Approved {
			return now, now.unusable()
		}
		return op, err
	}
	op, err = g.Desk.change(ctx, id, func(tx *store.Tx, op *Operation) error {
		switch {
		case op.State != Approved:
			return op.unusable()
		case refusal != nil:
			return op.move(tx, Canceled, system, refusal)
		default:
			return g.start(tx, r, op, action)
		}
	})
	if err != nil {
		return op, err
	}
	if refusal != nil {
		return op, refusal
	}
	_, err = g.dispatch(ctx, r, op, action)
	return op, err
}

// recheck reads the operation's action, and says why it must never be sent, if that is so.
func (g *Gate) recheck(ctx context.Context, r Request, db *store.Store, op *Operation) (action Action, refusal, err error) {
	if action, err = g.storedAction(ctx, db, op); err != nil {
		return nil, nil, err
	}
	switch ruling := g.judge(Request{Actor: op.Actor, Tool: op.Tool, Access: r.Access}, op.Plan); {
	case ruling.Verdict == policy.Deny:
		return action, ruling.refusal(), nil
	case ruling.Verdict == policy.Ask && op.Decision == nil:
		return action, problem.New(problem.ApprovalRequired, "nothing was done: by now this needs a person, as %s", ruling.Because()).WithHint("Prepare it again."), nil
	case ruling.Quorum > op.Quorum():
		return action, problem.New(problem.ApprovalRequired, "nothing was done: by now this needs %d approvals", ruling.Quorum).WithHint("Prepare it again."), nil
	}
	current, err := action.Current(ctx, g.turn(r, db, op))
	if err == nil && current != op.Plan.Fingerprint {
		refusal = problem.New(problem.StaleRevision, "nothing was done: the %s has changed since this was put to the approver", op.Plan.Target.Type).
			WithHint("The approval is void. Look at the change, then make the call again.")
	}
	return action, refusal, err
}

func (g *Gate) storedAction(ctx context.Context, db *store.Store, op *Operation) (Action, error) {
	blank := g.actions[op.Kind]
	if blank == nil {
		return nil, problem.New(problem.NotConfigured, "this Sluice is not set up for operations of the kind %q", op.Kind)
	}
	stored, err := store.Get(ctx, db, func(tx *store.Tx) ([]byte, error) { return tx.OperationPart(op.ID, store.Action) })
	if err != nil {
		return nil, err
	}
	action := blank()
	return action, jsontree.Unmarshal(stored, action)
}

func (g *Gate) turn(r Request, db *store.Store, op *Operation) *Turn {
	if r.Progress == nil {
		r.Progress = func(string) {}
	}
	return &Turn{Request: r, Reader: g.Reader, Store: db, Operation: op, gate: g}
}

// dispatch sends an operation that has been recorded as started, and records how it ended.
func (g *Gate) dispatch(ctx context.Context, r Request, op *Operation, action Action) (*Result, error) {
	abandoned := ctx.Done()
	// A write that has begun is seen through, or nobody would know what it did.
	ctx = context.WithoutCancel(ctx)
	db, err := g.Desk.Store(ctx)
	if err != nil {
		return nil, err
	}
	t := g.turn(r, db, op)
	t.Writer, t.Abandoned = g.writer, abandoned
	result, failure := g.apply(ctx, t, action)
	end := Succeeded
	if failure != nil {
		if end = Failed; t.Unknown == nil && Uncertain(failure) || t.Unknown != nil && *t.Unknown {
			end = Unknown
		}
		told := problem.From(failure)
		told.Message, told.Hint = r.Veil.Text(told.Message), r.Veil.Text(told.Hint)
		failure = told
	}
	op.Result = result
	started := *op
	err = db.Insist(ctx, func(tx *store.Tx) error {
		*op = started
		for _, change := range t.after {
			if err := change(tx); err != nil {
				return err
			}
		}
		return op.move(tx, end, r.Actor, failure)
	})
	if err != nil {
		g.Logger.Error("the end of an operation could not be recorded", "operation", op.ID, "error", err)
		if op.State = end; result != nil {
			result.Warnings = append(result.Warnings, "The outcome could not be written to Sluice's own record.")
		}
	}
	return result, failure
}

// apply turns a panic into an unknown outcome, so that the operation does not stay under way for ever.
func (g *Gate) apply(ctx context.Context, t *Turn, action Action) (result *Result, err error) {
	defer func() {
		if recover() != nil {
			g.Logger.Error("an action panicked", "operation", t.Operation.ID, "stack", string(debug.Stack()))
			t.Unknown, err = new(true), problem.New(problem.Internal, "a fault in Sluice cut the operation short; what it did is unknown")
		}
	}()
	return action.Apply(ctx, t)
}

// Uncertain reports whether n8n may have acted on a write that failed so.
func Uncertain(err error) bool {
	return !refused(err) && (problem.Is(err, problem.NoResponse) || problem.Is(err, problem.BadResponse))
}

// refused reports whether n8n gave its last word. After any other failure the write may still be under way.
func refused(err error) bool {
	status, ok := errors.AsType[*n8n.StatusError](err)
	return n8n.NeverSent(err) || ok && status.Status <= http.StatusInternalServerError && status.Status >= http.StatusMultipleChoices
}
