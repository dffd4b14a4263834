package gate

import (
	"fmt"
	"time"

	"github.com/sluice-mcp/sluice/internal/audit"
	"github.com/sluice-mcp/sluice/internal/jsontree"
	"github.com/sluice-mcp/sluice/internal/problem"
	"github.com/sluice-mcp/sluice/internal/store"
)

// The actors that are nobody.
const (
	system = "system"
	clock  = "clock"
)

func now() time.Time { return time.Now().UTC().Truncate(time.Millisecond) }

// Operation is a plan on its way through the states. This is also its stored form.
type Operation struct {
	ID          string `json:"id"`
	Environment string `json:"environment"`
	// Instance is the address of the n8n, for an approver who has several.
	Instance string `json:"instance"`
	State    State  `json:"state"`
	Actor    string `json:"actor"`
	Tool     string `json:"tool"`
	// Requester is the principal who asked; "" for a single user.
	Requester string `json:"requester,omitzero"`
	// Reason is the caller's own word, which nobody has checked.
	Reason string `json:"reason,omitzero"`
	Plan   *Plan  `json:"plan"`
	Kind   string `json:"kind"`
	Ruling Ruling `json:"ruling"`
	// Parent is the operation that this one retries, and Depth the number of retries before it and it.
	Parent string `json:"parent,omitzero"`
	Depth  int    `json:"depth,omitzero"`
	// CheckedVersion is n8n's id of the version that was found to be the pinned one just before it was sent.
	CheckedVersion string `json:"checkedVersion,omitzero"`

	CreatedAt time.Time `json:"createdAt"`
	ChangedAt time.Time `json:"changedAt"`
	StartedAt time.Time `json:"startedAt,omitzero"`
	// ApproveBy and ExecuteBy are when it expires while it is pending and approved.
	ApproveBy time.Time `json:"approveBy,omitzero"`
	ExecuteBy time.Time `json:"executeBy,omitzero"`
	// ExecutionSeconds is how long an approval may wait to be used.
	ExecutionSeconds float64 `json:"executionSeconds"`

	// Challenge is the hash of what a host must send back with a person's answer.
	Challenge string    `json:"challenge,omitzero"`
	Decision  *Decision `json:"decision,omitzero"`
	// Ballot is set where a team decides. Decision is then the vote that settled it.
	Ballot *Ballot `json:"ballot,omitzero"`
	// Owner is the process that sends it.
	Owner      string    `json:"owner,omitzero"`
	SnapshotID int64     `json:"snapshotId,omitzero"`
	Result     *Result   `json:"result,omitzero"`
	Failure    *Failure  `json:"failure,omitzero"`
	Evidence   *Evidence `json:"evidence,omitzero"`

	// unstored is set from the admission until the first move.
	unstored *admission
}

// Failure is why an operation did not succeed.
type Failure struct {
	Code    problem.Code    `json:"code"`
	Message string          `json:"message"`
	Hint    string          `json:"hint,omitzero"`
	Details *jsontree.Value `json:"details,omitzero"`
}

func failureOf(err error) *Failure {
	p := problem.From(err)
	f := &Failure{Code: p.Code, Message: p.Message, Hint: p.Hint}
	if p.Details != nil {
		f.Details, _ = jsontree.From(p.Details) // the message stands without them
	}
	return f
}

// Evidence is what was found out about an operation after it ended as UNKNOWN.
type Evidence struct {
	// Outcome is "succeeded" or "failed" once that is certain, and else "unknown".
	Outcome     string    `json:"outcome"`
	Detail      string    `json:"detail"`
	ExecutionID string    `json:"execution_id,omitzero"`
	By          string    `json:"recorded_by"`
	At          time.Time `json:"recorded_at"`
}

// The outcomes that evidence can show.
const (
	OutcomeSucceeded = "succeeded"
	OutcomeFailed    = "failed"
	OutcomeUnknown   = "unknown"
)

func (e *Evidence) final() bool { return e != nil && e.Outcome != OutcomeUnknown }

func (op *Operation) row() (*store.Operation, error) {
	record, err := jsontree.Marshal(op)
	return &store.Operation{
		ID: op.ID, Actor: op.Actor, Effect: op.Plan.Effect().String(), Target: op.Plan.Target.key(), State: string(op.State),
		CreatedAt: op.CreatedAt, ChangedAt: op.ChangedAt, Record: record,
	}, err
}

// find reads operations from their encrypted records alone, so that a changed column approves nothing.
func find(tx *store.Tx, f store.OperationFilter, limit int) ([]*Operation, error) {
	rows, err := tx.Operations(f, limit)
	if err != nil {
		return nil, err
	}
	found := make([]*Operation, len(rows))
	for i, row := range rows {
		if err := jsontree.Unmarshal(row.Record, &found[i]); err != nil {
			return nil, err
		}
	}
	return found, nil
}

func load(tx *store.Tx, id string) (*Operation, error) {
	if id != "" {
		if found, err := find(tx, store.OperationFilter{ID: id}, 1); err != nil {
			return nil, err
		} else if len(found) == 1 {
			return found[0], nil
		}
	}
	return nil, notFound(id)
}

func notFound(id string) error {
	return problem.New(problem.OperationNotFound, "there is no operation %q", id)
}

func (op *Operation) save(tx *store.Tx, from State) error {
	row, err := op.row()
	if err != nil {
		return err
	}
	if a := op.unstored; a != nil {
		row.Digest, op.unstored = a.digest, nil
		return tx.AddOperation(row, a.review, a.action)
	}
	return tx.SaveOperation(row, string(from))
}

// move changes the state, and records that with its cause, if there is one, in the same transaction.
func (op *Operation) move(tx *store.Tx, to State, actor string, cause error) error {
	from := op.State
	entry, legal := transitions[transition{from, to}]
	if !legal {
		return problem.New(problem.InvalidTransition, "operation %s is %s, and cannot become %s", op.ID, from, to)
	}
	op.State, op.ChangedAt, op.Challenge = to, now(), ""
	if cause != nil {
		op.Failure = failureOf(cause)
	}
	switch to {
	case Approved:
		op.ExecuteBy = op.ChangedAt.Add(time.Duration(op.ExecutionSeconds * float64(time.Second)))
	case Executing:
		op.StartedAt = op.ChangedAt
	case PendingApproval, Unknown:
	default:
		if err := op.dropAction(tx); err != nil {
			return err
		}
	}
	if err := op.save(tx, from); err != nil {
		return err
	}
	if err := op.audit(tx, actor, entry); err != nil {
		return err
	}
	return op.alert(tx)
}

func (op *Operation) audit(tx *store.Tx, actor string, entry auditEntry) error {
	detail := audit.Detail{
		Tool: op.Tool, Action: op.Plan.Steps[len(op.Plan.Steps)-1].Action, Effect: op.Plan.Effect().String(), Rule: op.Ruling.Rule, SnapshotID: op.SnapshotID,
	}
	if target := op.Plan.Target; target.Type == WorkflowTarget {
		detail.WorkflowID = target.ID
	} else {
		detail.TargetID = target.ID
	}
	if op.Decision != nil {
		detail.Via, detail.OperationID = op.Decision.Via, op.Decision.GrantedIn
	}
	if op.Failure != nil {
		detail.Code = string(op.Failure.Code)
	}
	return audit.Append(tx.In(op.Environment), audit.Event{
		Actor: actor, Action: "operation." + entry.action, SubjectType: "operation", SubjectID: op.ID, Outcome: entry.outcome, Detail: detail,
	})
}

// Deadline is when the operation expires; zero if it does not wait.
func (op *Operation) Deadline() time.Time {
	switch op.State {
	case PendingApproval:
		return op.ApproveBy
	case Approved:
		return op.ExecuteBy
	default:
		return time.Time{}
	}
}

// lapsed reports whether the operation has run out of time, or has lost the process that was sending it.
func (op *Operation) lapsed(db *store.Store) bool {
	return op.State.Waits() && time.Now().After(op.Deadline()) || op.State == Executing && !db.Alive(op.Owner)
}

// settle makes the move that is due, if one is.
func (op *Operation) settle(tx *store.Tx) error {
	switch {
	case !op.lapsed(tx.Store):
		return nil
	case op.State == Executing:
		return op.move(tx, Unknown, system, problem.New(problem.NoResponse, "Sluice stopped while it was sending this, and has not sent it again"))
	default:
		return op.move(tx, Expired, clock, nil)
	}
}

// unusable says why an operation that is not approved cannot be executed.
func (op *Operation) unusable() error {
	const again = "Make the call again for a new operation."
	switch op.State {
	case PendingApproval:
		return Pending{op}.Unwrap()
	case Expired:
		return problem.New(problem.OperationExpired, "operation %s has expired, and nothing was done", op.ID).WithHint(again)
	case Canceled:
		return problem.New(problem.OperationCanceled, "operation %s was cancelled, and nothing was done", op.ID).WithHint(again)
	case Executing, Succeeded, Failed, Unknown:
		return problem.New(problem.HandleAlreadyUsed, "operation %s has been sent already, and is %s", op.ID, op.State).WithHint("get_operation has its outcome.")
	case Rejected:
		hint := "Do not ask again unless the person wants you to."
		if op.Decision.Note != "" {
			hint += fmt.Sprintf(" Their note: %q", op.Decision.Note)
		}
		return problem.New(problem.InvalidTransition, "a person rejected operation %s, and nothing was done", op.ID).WithHint("%s", hint)
	default:
		return problem.New(problem.InvalidTransition, "operation %s is %s, and cannot be executed", op.ID, op.State)
	}
}
