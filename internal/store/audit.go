package store

import (
	"database/sql"
	"errors"
	"fmt"
	"time"
)

// AuditRow is one link of an organisation's chain. Package audit computes the hashes.
type AuditRow struct {
	Seq         int64
	Environment string
	PrevHash    string
	Hash        string
	OccurredAt  time.Time
	Actor       string
	Action      string
	SubjectType string
	SubjectID   string
	Outcome     string
	Detail      string
}

// Environment is the id of the environment that the store shows.
func (s *Store) Environment() string { return s.env }

// AuditTip returns the number and hash of the last row that was appended; 0 if there is none.
func (tx *Tx) AuditTip() (seq int64, hash string, err error) {
	var sealed []byte
	err = tx.row(`SELECT sealed FROM audit_tips WHERE org_id = $1`, tx.org).Scan(&sealed)
	if errors.Is(err, sql.ErrNoRows) {
		return 0, "", nil
	}
	if err != nil {
		return 0, "", err
	}
	tip, err := tx.box.open(sealed, tx.tipLabel())
	if err != nil {
		return 0, "", err
	}
	_, err = fmt.Sscan(string(tip), &seq, &hash)
	return seq, hash, err
}

func (s *Store) tipLabel() string { return s.org + " audit tip" }

// AppendAudit adds a row and makes it the tip.
func (tx *Tx) AppendAudit(r *AuditRow) error {
	return errors.Join(
		tx.exec(`INSERT INTO audit (org_id, env_id, seq, prev_hash, entry_hash, occurred_at, actor, action, subject_type, subject_id, outcome, detail)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)`,
			tx.org, r.Environment, r.Seq, r.PrevHash, r.Hash, r.OccurredAt.UnixMilli(), r.Actor, r.Action, r.SubjectType, r.SubjectID, r.Outcome, r.Detail),
		tx.exec(`INSERT INTO audit_tips (org_id, sealed) VALUES ($1, $2) ON CONFLICT (org_id) DO UPDATE SET sealed = excluded.sealed`,
			tx.org, tx.box.seal(fmt.Appendln(nil, r.Seq, r.Hash), tx.tipLabel())))
}

// AuditRows returns the organisation's rows after a number, oldest first.
func (tx *Tx) AuditRows(after int64, limit int) ([]AuditRow, error) {
	return collect(tx, scanAuditRow, `SELECT `+auditColumns+` FROM audit WHERE org_id = $1 AND seq > $2 ORDER BY seq LIMIT $3`, tx.org, after, limit)
}

const auditColumns = `seq, env_id, prev_hash, entry_hash, occurred_at, actor, action, subject_type, subject_id, outcome, detail`

func scanAuditRow(rows *sql.Rows, r *AuditRow) error {
	return rows.Scan(&r.Seq, &r.Environment, &r.PrevHash, &r.Hash, millis{&r.OccurredAt}, &r.Actor, &r.Action, &r.SubjectType, &r.SubjectID, &r.Outcome, &r.Detail)
}
