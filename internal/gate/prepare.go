package gate

import (
	"context"
	"time"

	"github.com/sluice-mcp/sluice/internal/audit"
	"github.com/sluice-mcp/sluice/internal/policy"
	"github.com/sluice-mcp/sluice/internal/problem"
	"github.com/sluice-mcp/sluice/internal/store"
)

// EntryTarget is the Type of a registered workflow. Its ID is the registry's, never n8n's.
const EntryTarget = "registered"

// Terms are what a registry entry lays down for its runs.
type Terms struct {
	// Verdict is Allow or Ask. The operator's rules can only tighten it.
	Verdict          policy.Verdict `json:"verdict"`
	ApprovalSeconds  int            `json:"approvalSeconds"`
	ExecutionSeconds int            `json:"executionSeconds"`
	// PerMinute is no limit if zero. It and Concurrent count all callers' operations on the target.
	PerMinute  int `json:"perMinute,omitzero"`
	Concurrent int `json:"concurrent"`
	// Quorum is how many of a team must approve. The operator's rules can only raise it.
	Quorum int `json:"quorum,omitzero"`
	// Risk and SideEffects are the entry's own words, by which runs are counted.
	Risk        string `json:"risk,omitzero"`
	SideEffects string `json:"sideEffects,omitzero"`
}

// Registered reports whether the operation is a run of a registered workflow.
func (op *Operation) Registered() bool { return op.Plan.Terms != nil }

// Proposal is a plan with Terms, to be stored and not sent. The plan's Version identifies its arguments.
type Proposal struct {
	Plan *Plan
	// Key makes the same request again return the same operation. It may be "".
	Key string
	// Parent is the operation that this one retries, or nil.
	Parent *Operation
	// Invalid says why the arguments are unfit, and Blocked why the target is. Either ends the operation at once.
	Invalid, Blocked error
}

// MaxRetryDepth is the longest chain of retries.
const MaxRetryDepth = 10

// Retryable says why the operation cannot be the parent of another, if it cannot.
func (op *Operation) Retryable() error {
	switch op.State {
	case Failed, Unknown, Blocked, Expired, Rejected:
	default:
		return problem.New(problem.RetryNotApplicable, "operation %s is %s; only one that is FAILED, UNKNOWN, BLOCKED, EXPIRED or REJECTED can be retried", op.ID, op.State)
	}
	switch {
	case !op.Registered():
		return problem.New(problem.RetryNotApplicable, "operation %s is no run of a registered workflow", op.ID).WithHint("Make its call again.")
	case op.Depth >= MaxRetryDepth:
		return problem.New(problem.RetryNotApplicable, "a chain of retries ends after %d", MaxRetryDepth)
	}
	return nil
}

// Prepare records a proposal as INVALID, BLOCKED, PENDING_APPROVAL or APPROVED, in one transaction.
// replayed says that the key had an operation already, which is returned in its present state.
func (g *Gate) Prepare(ctx context.Context, r Request, p Proposal) (op *Operation, replayed bool, err error) {
	db, err := g.Desk.Store(ctx)
	if err != nil {
		return nil, false, err
	}
	a, err := g.newAdmission(ctx, db, r, p.Plan, g.judge(r, p.Plan))
	if err != nil {
		return nil, false, err
	}
	op, a.digest = a.op, ""
	op.ApproveBy, op.ExecutionSeconds = time.Time{}, float64(p.Plan.Terms.ExecutionSeconds)
	if p.Parent != nil {
		if err := p.Parent.Retryable(); err != nil {
			return nil, false, err
		}
		op.Parent, op.Depth = p.Parent.ID, p.Parent.Depth+1
	}
	if p.Key != "" {
		a.digest = digest(db, "idempotency", r.Actor, p.Plan.Target.key(), op.Parent, p.Key)
	}
	err = db.Update(ctx, func(tx *store.Tx) error {
		if earlier, err := a.earlier(tx); err != nil || earlier != nil {
			op, replayed = earlier, true
			return err
		}
		return g.store(tx, a, p)
	})
	if problem.Is(err, problem.RateLimited) {
		err = g.RefusePrepare(ctx, r, p.Plan.Target, err)
	}
	if err != nil {
		return nil, false, err
	}
	return op, replayed, nil
}

// earlier returns the operation that has the admission's key, or nil.
func (a *admission) earlier(tx *store.Tx) (*Operation, error) {
	if a.digest == "" {
		return nil, nil
	}
	found, err := find(tx, store.OperationFilter{Digest: a.digest}, 1)
	if err != nil || len(found) == 0 {
		return nil, err
	}
	if found[0].Plan.Version != a.op.Plan.Version {
		return nil, problem.New(problem.IdempotencyConflict, "the idempotency key belongs to operation %s, which has other arguments", found[0].ID).
			WithHint("Use a new key for new arguments.")
	}
	return found[0], found[0].settle(tx)
}

func (g *Gate) store(tx *store.Tx, a *admission, p Proposal) error {
	op, terms := a.op, p.Plan.Terms
	if terms.PerMinute > 0 {
		if err := checkRate(tx, store.OperationFilter{Target: p.Plan.Target.key()}, terms.PerMinute); err != nil {
			return err
		}
	}
	if err := g.checkRates(tx, op); err != nil {
		return err
	}
	if err := a.add(tx); err != nil {
		return err
	}
	switch {
	case p.Invalid != nil:
		return op.move(tx, Invalid, system, p.Invalid)
	case p.Blocked != nil:
		return op.move(tx, Blocked, system, p.Blocked)
	case op.Ruling.Verdict == policy.Ask:
		op.ApproveBy = op.CreatedAt.Add(time.Duration(terms.ApprovalSeconds) * time.Second)
	}
	return g.rule(tx, op)
}

// RefusePrepare records a refusal that leaves no operation, and returns it.
func (g *Gate) RefusePrepare(ctx context.Context, r Request, target Target, refusal error) error {
	db, err := g.Desk.Store(ctx)
	if err == nil {
		err = db.Update(ctx, func(tx *store.Tx) error {
			return audit.Append(tx, audit.Event{
				Actor: r.Actor, Action: "operation.prepare_denied", SubjectType: "workflow", SubjectID: target.ID, Outcome: audit.Denied,
				Detail: audit.Detail{Tool: r.Tool, Code: string(problem.From(refusal).Code)},
			})
		})
	}
	if err != nil {
		g.Logger.Error("a refusal could not be recorded", "error", err)
	}
	return refusal
}

// Action returns the stored action of a registered run, which is kept after its end for its arguments.
func (g *Gate) Action(ctx context.Context, op *Operation) (Action, error) {
	db, err := g.Desk.Store(ctx)
	if err != nil {
		return nil, err
	}
	return g.storedAction(ctx, db, op)
}

// dropAction removes a payload that nothing needs any more.
func (op *Operation) dropAction(tx *store.Tx) error {
	if op.Registered() {
		return nil
	}
	if op.unstored != nil {
		op.unstored.action = nil
		return nil
	}
	return tx.DropAction(op.ID)
}

// Expire makes every move that is due, which otherwise happens when an operation is next read, and returns what moved.
func (d *Desk) Expire(ctx context.Context) (moved []*Operation, err error) {
	db, err := d.Store(ctx)
	if err != nil {
		return nil, err
	}
	err = db.Update(ctx, func(tx *store.Tx) error {
		open, err := find(tx, store.OperationFilter{States: []string{string(PendingApproval), string(Approved), string(Executing)}}, maxOpen)
		for i := 0; err == nil && i < len(open); i++ {
			before := open[i].State
			if err = open[i].settle(tx); open[i].State != before {
				moved = append(moved, open[i])
			}
		}
		return err
	})
	return moved, err
}
