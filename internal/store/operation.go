package store

import (
	"fmt"
	"time"
)

// Operation is the record of one plan on its way through the gate.
type Operation struct {
	ID          string
	Actor       string
	Tool        string
	Effect      string
	TargetID    string
	Fingerprint string
	State       string
	// Plan and Outcome are the gate's own JSON. They are stored encrypted.
	Plan, Outcome []byte
}

// AddOperation stores a new operation.
func (tx *Tx) AddOperation(op *Operation) error {
	return tx.exec(`INSERT INTO operations (org_id, env_id, id, actor, tool, effect, target_id, fingerprint, plan, state, created_at, changed_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $11)`,
		tx.scoped(op.ID, op.Actor, op.Tool, op.Effect, op.TargetID, op.Fingerprint,
			tx.box.seal(op.Plan, tx.label("plan", op.ID)), op.State, time.Now().UnixMilli())...)
}

// MoveOperation stores op's state, target and outcome if the stored state is still from.
func (tx *Tx) MoveOperation(op *Operation, from string) error {
	result, err := tx.tx.ExecContext(tx.ctx, `UPDATE operations SET state = $5, target_id = $6, outcome = $7, changed_at = $8
		WHERE org_id = $1 AND env_id = $2 AND id = $3 AND state = $4`,
		tx.scoped(op.ID, from, op.State, op.TargetID, tx.box.seal(op.Outcome, tx.label("outcome", op.ID)), time.Now().UnixMilli())...)
	if err != nil {
		return err
	}
	if moved, err := result.RowsAffected(); err != nil || moved == 1 {
		return err
	}
	return fmt.Errorf("operation %s is no longer %s", op.ID, from)
}
