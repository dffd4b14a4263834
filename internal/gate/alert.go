package gate

import (
	"context"
	"time"

	"github.com/sluice-mcp/sluice/internal/notify"
	"github.com/sluice-mcp/sluice/internal/problem"
	"github.com/sluice-mcp/sluice/internal/store"
)

// stuckAfter is how long an operation may be under way before people are told.
const stuckAfter = time.Hour

func (op *Operation) event(kind string) notify.Event {
	return notify.Event{
		Type: kind, Environment: EnvironmentName(op.Environment), SubjectType: "operation", SubjectID: op.ID, Reference: "sluice operations show " + op.ID,
	}
}

// alert queues what a team must hear of the move that the operation has just made.
func (op *Operation) alert(tx *store.Tx) (err error) {
	switch {
	case op.Requester == "":
	case op.State == PendingApproval:
		_, err = notify.Enqueue(tx, op.event(notify.ApprovalRequested), "")
	case op.State == Unknown:
		_, err = notify.Enqueue(tx, op.event(notify.OperationUnknown), "")
	case op.Failure != nil && op.Failure.Code == problem.DefinitionDrift:
		err = op.alertDrift(tx)
	}
	return err
}

// alertDrift tells of an entry's drift once a day for each pin, however many runs it stops.
func (op *Operation) alertDrift(tx *store.Tx) error {
	e := op.event(notify.DriftDetected)
	e.SubjectType, e.SubjectID, e.Reference = "workflow", op.Plan.Target.ID, "sluice registry diff-live "+op.Plan.Target.ID
	_, err := notify.Enqueue(tx, e, op.Plan.Fingerprint+now().Format(time.DateOnly))
	return err
}

// noteDrift is alert for a refusal that leaves the operation as it is.
func (g *Gate) noteDrift(ctx context.Context, db *store.Store, op *Operation, refusal error) {
	if op.Requester == "" || !problem.Is(refusal, problem.DefinitionDrift) {
		return
	}
	if err := db.Update(ctx, op.alertDrift); err != nil {
		g.Logger.Error("a notification of drift could not be queued", "operation", op.ID, "error", err)
	}
}

// Sweep ends the operations that have expired or lost their process, and tells of those that are stuck.
func (d *Desk) Sweep(ctx context.Context) error {
	db, err := d.Store(ctx)
	if err != nil {
		return err
	}
	open, err := settled(ctx, db, store.OperationFilter{States: []string{string(PendingApproval), string(Approved), string(Executing)}}, maxOpen)
	for _, op := range open {
		if err == nil && op.Requester != "" && op.State == Executing && time.Since(op.StartedAt) > stuckAfter {
			err = db.Update(ctx, func(tx *store.Tx) error {
				_, err := notify.Enqueue(tx, op.event(notify.OperationStuck), "")
				return err
			})
		}
	}
	return err
}
