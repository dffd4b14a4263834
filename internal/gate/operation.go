package gate

import (
	"fmt"

	"github.com/sluice-mcp/sluice/internal/audit"
	"github.com/sluice-mcp/sluice/internal/jsontree"
	"github.com/sluice-mcp/sluice/internal/problem"
	"github.com/sluice-mcp/sluice/internal/store"
	"github.com/sluice-mcp/sluice/internal/workflow"
)

// State is where an operation stands.
type State string

// The states.
const (
	Preparing State = "PREPARING"
	Blocked   State = "BLOCKED"
	Approved  State = "APPROVED"
	Executing State = "EXECUTING"
	Succeeded State = "SUCCEEDED"
	Failed    State = "FAILED"
	Unknown   State = "UNKNOWN"
)

type transition struct{ from, to State }

type record struct {
	action  string
	outcome audit.Outcome
}

// transitions is the whole state machine, with what each move writes to the audit trail.
var transitions = map[transition]record{
	{"", Preparing}:        {"prepared", audit.Allowed},
	{Preparing, Blocked}:   {"blocked", audit.Denied},
	{Preparing, Approved}:  {"auto_approved", audit.Allowed},
	{Approved, Executing}:  {"execution_started", audit.Allowed},
	{Executing, Succeeded}: {"succeeded", audit.Allowed},
	{Executing, Failed}:    {"failed", audit.Failed},
	{Executing, Unknown}:   {"indeterminate", audit.Failed},
}

// operation is a plan on its way through the states.
type operation struct {
	id         string
	request    Request
	plan       *Plan
	state      State
	snapshotID int64
}

func (op *operation) row() *store.Operation {
	return &store.Operation{
		ID: op.id, Actor: op.request.Actor, Tool: op.request.Tool, Effect: op.plan.Effect.String(),
		TargetID: op.plan.WorkflowID, Fingerprint: op.plan.Fingerprint, State: string(op.state),
	}
}

func (op *operation) prepare(tx *store.Tx) (err error) {
	op.state = Preparing
	row := op.row()
	if row.Plan, err = jsontree.Marshal(op.plan); err != nil {
		return err
	}
	if err := tx.AddOperation(row); err != nil {
		return err
	}
	return op.audit(tx, transitions[transition{"", Preparing}], nil)
}

// move changes the state, and records that with the cause, if there is one, in the same transaction.
func (op *operation) move(tx *store.Tx, to State, cause error) error {
	from := op.state
	entry, legal := transitions[transition{from, to}]
	if !legal {
		return fmt.Errorf("an operation cannot go from %s to %s", from, to)
	}
	op.state = to
	if err := tx.MoveOperation(op.row(), string(from)); err != nil {
		return err
	}
	return op.audit(tx, entry, cause)
}

func (op *operation) audit(tx *store.Tx, entry record, cause error) error {
	detail := audit.Detail{Tool: op.request.Tool, Effect: op.plan.Effect.String(), WorkflowID: op.plan.WorkflowID, SnapshotID: op.snapshotID}
	if cause != nil {
		detail.Code = string(problem.From(cause).Code)
	}
	return audit.Append(tx, audit.Event{
		Actor: op.request.Actor, Action: "operation." + entry.action, SubjectType: "operation", SubjectID: op.id, Outcome: entry.outcome, Detail: detail,
	})
}

// start takes the snapshot of stored, unless the workflow is new, and marks the operation as being sent.
func (op *operation) start(tx *store.Tx, stored *workflow.Workflow) (err error) {
	if stored != nil {
		if op.snapshotID, err = tx.AddSnapshot(stored, op.id, op.request.Tool); err != nil {
			return err
		}
	}
	return op.move(tx, Executing, nil)
}

func (op *operation) finish(tx *store.Tx, w *write, failure error) error {
	end := Succeeded
	if failure != nil {
		end = Failed
	}
	switch w.stored {
	case storedUnknown:
		end = Unknown
	case storedNothing:
		if err := tx.DropSnapshot(op.snapshotID); err != nil {
			return err
		}
		op.snapshotID = 0
	case storedChange, storedOther:
		op.plan.WorkflowID = w.now.ID()
		if err := tx.NoteSeen(w.now); err != nil {
			return err
		}
	}
	return op.move(tx, end, failure)
}
