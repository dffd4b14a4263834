package gate

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"

	"github.com/oklog/ulid/v2"

	"github.com/sluice-mcp/sluice/internal/jsontree"
	"github.com/sluice-mcp/sluice/internal/policy"
	"github.com/sluice-mcp/sluice/internal/problem"
	"github.com/sluice-mcp/sluice/internal/store"
)

// maxReason bounds what the model may say to an approver.
const maxReason = 1000

// admission is a plan on its way into the store.
type admission struct {
	op             *Operation
	digest         string
	review, action []byte
}

// admit records a plan, and moves it as far as it can go without a person: to BLOCKED, PENDING_APPROVAL or EXECUTING.
func (g *Gate) admit(ctx context.Context, r Request, p *Plan, ruling Ruling) (*Operation, error) {
	db, err := g.Desk.Store(ctx)
	if err != nil {
		return nil, err
	}
	a, err := g.newAdmission(ctx, db, r, p, ruling)
	if err != nil {
		return nil, err
	}
	op := a.op
	err = db.Update(ctx, func(tx *store.Tx) error {
		if ruling.Verdict == policy.Ask {
			// The same call again gets the operation that it already has, and uses it if it is approved.
			if same, err := waiting(tx, a.digest); err != nil {
				return err
			} else if same != nil {
				if op = same; op.State == Approved {
					return g.start(tx, r, op, p.Action)
				}
				return nil
			}
		}
		if err := g.checkRates(tx, op); err != nil {
			return err
		}
		if err := a.add(tx); err != nil {
			return err
		}
		if err := g.rule(tx, op); err != nil || op.State != Approved {
			return err
		}
		return g.start(tx, r, op, p.Action)
	})
	if err != nil && !errors.As(err, new(*problem.Error)) {
		err = problem.New(problem.Internal, "nothing was changed, because the change could not be snapshotted and recorded: %w", err)
	}
	return op, err
}

func (g *Gate) newAdmission(ctx context.Context, db *store.Store, r Request, p *Plan, ruling Ruling) (*admission, error) {
	created := now()
	// These go to approvers as they are, and a name may hold a secret too.
	p.Summary, p.Target.Name = r.Veil.Text(p.Summary), r.Veil.Text(p.Target.Name)
	a := &admission{op: &Operation{
		ID: "op_" + ulid.Make().String(), Environment: db.Environment(), Instance: g.Reader.BaseURL(), State: Preparing, Actor: r.Actor, Tool: r.Tool,
		Reason: fmt.Sprintf("%.*s", maxReason, r.Veil.Text(r.Reason)), Plan: p, Kind: p.Action.Kind(), Ruling: ruling, CreatedAt: created, ChangedAt: created,
		ExecutionSeconds: g.Policy.Limits.ExecutionTTL.Seconds(),
	}}
	if r.Access != nil {
		a.op.Requester = r.Access.PrincipalID
	}
	var err error
	if a.action, err = jsontree.Marshal(p.Action); err != nil || ruling.Verdict != policy.Ask {
		return a, err
	}
	if r.Access != nil {
		if a.op.Ballot, err = g.ballot(ctx, a.op); err != nil {
			return nil, err
		}
	}
	a.op.ApproveBy = created.Add(g.Policy.Limits.ApprovalTTL)
	a.digest = digest(db, r.Actor, r.Tool, a.op.Kind, p.Fingerprint, string(a.action), fmt.Sprint(ruling.Quorum))
	if p.Review != nil {
		review, err := p.Review(ctx)
		if err != nil {
			return nil, err
		}
		a.review, err = review.conceal(r.Veil)
		return a, err
	}
	return a, nil
}

// digest is keyed, as it is stored in clear and its parts may hold secrets.
func digest(db *store.Store, parts ...string) string {
	mac := hmac.New(sha256.New, db.DeriveKey("operation digest"))
	fmt.Fprintf(mac, "%s %q", db.Environment(), parts)
	return hex.EncodeToString(mac.Sum(nil))
}

func waiting(tx *store.Tx, digest string) (*Operation, error) {
	found, err := find(tx, store.OperationFilter{Digest: digest}, 1)
	if err != nil || len(found) == 0 {
		return nil, err
	}
	if err := found[0].settle(tx); err != nil || !found[0].State.Waits() {
		return nil, err
	}
	return found[0], nil
}

// add begins an operation's record. Its row is written with the move that must follow in the same transaction.
func (a *admission) add(tx *store.Tx) error {
	a.op.unstored = a
	return a.op.audit(tx, a.op.Actor, transitions[transition{"", Preparing}])
}

// rule makes the move that the ruling calls for.
func (g *Gate) rule(tx *store.Tx, op *Operation) (err error) {
	switch op.Ruling.Verdict {
	case policy.Allow:
		return op.move(tx, Approved, system, nil)
	case policy.Ask:
		if op.Decision, err = standingDecision(tx, op); err != nil {
			return err
		}
		if op.Decision != nil {
			return op.move(tx, Approved, op.Decision.By, nil)
		}
		if err := checkCount(tx, store.OperationFilter{Actor: op.Actor}, PendingApproval, g.Policy.Limits.Pending); err != nil {
			return err
		}
		return op.move(tx, PendingApproval, op.Actor, nil)
	default:
		return op.move(tx, Blocked, system, op.Ruling.refusal())
	}
}

// start spends an approval: from here on the operation counts as sent.
func (g *Gate) start(tx *store.Tx, r Request, op *Operation, action Action) (err error) {
	if err := checkCount(tx, store.OperationFilter{Actor: op.Actor}, Executing, g.Policy.Limits.Concurrent); err != nil {
		return err
	}
	if op.Registered() {
		if err := checkCount(tx, store.OperationFilter{Target: op.Plan.Target.key()}, Executing, op.Plan.Terms.Concurrent); err != nil {
			return err
		}
	}
	if op.Owner, err = tx.Owner(); err != nil {
		return err
	}
	if beginner, ok := action.(Beginner); ok {
		if err := beginner.Begin(tx, op); err != nil {
			return err
		}
	}
	return op.move(tx, Executing, r.Actor, nil)
}
