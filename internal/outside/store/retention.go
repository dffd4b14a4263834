package store

import (
	"database/sql"
	"errors"
	"time"
)

// unsettled are the states of an operation that may yet run, or whose end a person has to find out.
const unsettled = `('PREPARING', 'PENDING_APPROVAL', 'APPROVED', 'EXECUTING', 'UNKNOWN')`

// PruneSnapshots removes up to limit of the organisation's snapshots from before a time, and counts them.
// One goes only if its workflow has a later one that is settled, as an unsettled one may still be dropped.
// So the highest id and each workflow's highest number stay, and those of a pruned snapshot are not given again.
func (tx *Tx) PruneSnapshots(before time.Time, limit int) (int64, error) {
	settled := func(snapshot string) string {
		return `NOT EXISTS (SELECT 1 FROM operations o WHERE o.org_id = $1 AND o.env_id = s.env_id
			AND o.id = ` + snapshot + `.operation_id AND o.state IN ` + unsettled + `)`
	}
	type row struct {
		environment string
		id          int64
	}
	// The newest go first, so that few are made whole only to be removed.
	old, err := collect(tx, func(rows *sql.Rows, r *row) error { return rows.Scan(&r.environment, &r.id) },
		`SELECT s.env_id, s.id FROM snapshots s WHERE s.org_id = $1 AND s.created_at < $2 AND `+settled("s")+` AND EXISTS (
			SELECT 1 FROM snapshots later WHERE later.org_id = $1 AND later.env_id = s.env_id
			AND later.workflow_id = s.workflow_id AND later.number > s.number AND `+settled("later")+`)
		ORDER BY s.env_id DESC, s.id DESC LIMIT $3`, tx.org, before.UnixMilli(), limit)
	if err != nil {
		return 0, err
	}
	for _, snapshot := range old {
		if err := tx.In(snapshot.environment).DropSnapshot(snapshot.id); err != nil {
			return 0, err
		}
	}
	return int64(len(old)), nil
}

// PruneOperations removes up to limit of the organisation's operations that finished before a time, and counts them.
func (tx *Tx) PruneOperations(before time.Time, limit int) (int64, error) {
	return tx.remove(`DELETE FROM operations WHERE org_id = $1 AND (env_id, id) IN (
		SELECT env_id, id FROM operations WHERE org_id = $1 AND changed_at < $2 AND state NOT IN `+unsettled+` LIMIT $3)`,
		tx.org, before.UnixMilli(), limit)
}

// PruneAudit removes the rows up to and including last, seals that as the chain's start, and counts them.
func (tx *Tx) PruneAudit(last AuditLink) (int64, error) {
	ends, err := tx.AuditEnds()
	if err != nil || last.Seq <= ends.Start.Seq { // another process was first
		return 0, err
	}
	if err := errors.Join(tx.AppendAudit(nil, AuditEnds{Start: last, Tip: ends.Tip}), tx.flushAudit()); err != nil {
		return 0, err
	}
	return tx.remove(`DELETE FROM audit WHERE org_id = $1 AND seq <= $2`, tx.org, last.Seq)
}
