package gate

import (
	"context"
	"fmt"
	"time"

	"github.com/sluice-mcp/sluice/internal/audit"
	"github.com/sluice-mcp/sluice/internal/identity"
	"github.com/sluice-mcp/sluice/internal/problem"
	"github.com/sluice-mcp/sluice/internal/store"
)

// reconcileFor is how long a start keeps looking for the outcome of an UNKNOWN operation.
const reconcileFor = 24 * time.Hour

// Recover marks what a dead process was sending as UNKNOWN, and looks for its true outcome. It sends nothing.
func (g *Gate) Recover(ctx context.Context, r Request) error {
	db, err := g.Desk.Store(ctx)
	if err != nil {
		return err
	}
	unknown, err := g.Desk.Operations(ctx, Filter{States: []State{Unknown}, Since: time.Now().Add(-reconcileFor), Limit: maxOpen, environment: db.Environment()})
	for _, op := range unknown {
		g.reconciled(ctx, r, db, op)
	}
	return err
}

// reconciled attaches to an UNKNOWN operation what n8n shows of it. The state stays, as that is what its caller was told.
func (g *Gate) reconciled(ctx context.Context, r Request, db *store.Store, op *Operation) *Operation {
	if op.State != Unknown || op.Evidence.final() {
		return op
	}
	action, err := g.storedAction(ctx, db, op)
	reconciler, ok := action.(Reconciler)
	var evidence *Evidence
	if err == nil && ok {
		evidence, err = reconciler.Reconcile(ctx, g.turn(r, db, op))
	}
	if err == nil && ok && (op.Evidence == nil || op.Evidence.Detail != evidence.Detail) {
		evidence.By = system
		var noted *Operation
		if noted, err = g.Desk.Attest(ctx, op.ID, *evidence); err == nil {
			return noted
		}
	}
	if err != nil {
		// Another look, such as the one at the start, may have settled it meanwhile.
		if latest, _ := g.Desk.Operation(ctx, op.ID); latest != nil {
			op = latest
		}
		g.Logger.Debug("the outcome of an operation could not be looked up", "operation", op.ID, "error", r.Veil.Text(err.Error()))
	}
	return op
}

// Attest attaches evidence to an UNKNOWN operation whose outcome is still open.
func (d *Desk) Attest(ctx context.Context, id string, evidence Evidence) (*Operation, error) {
	return d.change(ctx, id, func(tx *store.Tx, op *Operation) error {
		if !d.member.Can(identity.Administer) {
			return notFound(id)
		}
		if op.State != Unknown || op.Evidence.final() {
			return problem.New(problem.ReconciliationNotApplicable, "the outcome of operation %s is not in doubt", op.ID)
		}
		evidence.At, evidence.Detail = now(), fmt.Sprintf("%.*s", maxReason, evidence.Detail)
		if op.Evidence = &evidence; evidence.final() {
			if err := op.dropAction(tx); err != nil {
				return err
			}
		}
		if err := op.save(tx, Unknown); err != nil {
			return err
		}
		return op.audit(tx, evidence.By, auditEntry{"reconciliation_recorded", audit.Allowed})
	})
}
