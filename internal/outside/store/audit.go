package store

import (
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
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
	// Workflow and Operation repeat the ids in Detail. They are written for searching, and never read back.
	Workflow, Operation string
}

// AuditLink names a row by its number and hash.
type AuditLink struct {
	Seq  int64
	Hash string
}

// AuditEnds are the two ends of a chain. They are stored sealed, so only a holder of the key can move them.
type AuditEnds struct {
	// Start is the link before the first row that is kept, and Tip the last row. In an empty chain they are equal.
	Start, Tip AuditLink
}

// ErrAuditSeal says that the sealed ends cannot be trusted.
var ErrAuditSeal = errors.New("the audit trail's seal was removed or changed")

// AuditEnds returns the sealed ends, or ErrAuditSeal.
func (tx *Tx) AuditEnds() (e AuditEnds, err error) {
	if tx.trail.known {
		return tx.trail.ends, nil
	}
	var sealed []byte
	if err := tx.row(`SELECT sealed FROM audit_tips WHERE org_id = $1`, tx.org).Scan(&sealed); err != nil && !errors.Is(err, sql.ErrNoRows) {
		return e, err
	}
	text, err := tx.box.open(sealed, tx.endsLabel())
	if err != nil {
		return e, ErrAuditSeal
	}
	_, err = fmt.Sscan(string(text), &e.Start.Seq, &e.Start.Hash, &e.Tip.Seq, &e.Tip.Hash)
	return e, err
}

func (s *Store) endsLabel() string { return s.org + " audit ends" }

func (s *Store) sealEnds(e AuditEnds) []byte {
	return s.box.seal(fmt.Appendln(nil, e.Start.Seq, e.Start.Hash, e.Tip.Seq, e.Tip.Hash), s.endsLabel())
}

// trail holds what a transaction has appended to the chain, which is written in one go before it is read or committed.
type trail struct {
	rows []AuditRow
	ends AuditEnds
	// known says that ends is set, and moved that it is yet to be written.
	known, moved bool
}

// AppendAudit adds rows and seals the ends that the chain then has.
func (tx *Tx) AppendAudit(rows []AuditRow, ends AuditEnds) error {
	*tx.trail = trail{rows: append(tx.trail.rows, rows...), ends: ends, known: true, moved: true}
	return nil
}

func (tx *Tx) flushAudit() error {
	t := tx.trail
	if !t.moved {
		return nil
	}
	values := make([][]any, len(t.rows))
	for i, r := range t.rows {
		hashes := packHashes(r.PrevHash, r.Hash)
		if hashes != nil {
			r.PrevHash, r.Hash = "", ""
		}
		values[i] = []any{
			tx.org, r.Seq, r.Environment, r.PrevHash, r.Hash, r.OccurredAt.UnixMilli(),
			r.Actor, r.Action, r.SubjectType, r.SubjectID, r.Outcome, r.Detail, hashes, r.Workflow, r.Operation,
		}
	}
	if err := tx.insert("audit", "org_id, "+auditColumns+auditSearchColumns, values); err != nil {
		return err
	}
	t.rows, t.moved = nil, false
	return tx.exec(`UPDATE audit_tips SET sealed = $2 WHERE org_id = $1`, tx.org, tx.sealEnds(t.ends))
}

// AuditRows returns the organisation's rows after a number, oldest first.
func (tx *Tx) AuditRows(after int64, limit int) ([]AuditRow, error) {
	if err := tx.flushAudit(); err != nil {
		return nil, err
	}
	return collect(tx, scanAuditRow, `SELECT `+auditColumns+` FROM audit WHERE org_id = $1 AND seq > $2 ORDER BY seq LIMIT $3`, tx.org, after, limit)
}

// EachAuditRow visits all of the organisation's rows, oldest first, until visit returns an error.
func (tx *Tx) EachAuditRow(visit func(*AuditRow) error) error {
	if err := tx.flushAudit(); err != nil {
		return err
	}
	rows, err := tx.tx.QueryContext(tx.ctx, `SELECT `+auditColumns+` FROM audit WHERE org_id = $1 ORDER BY seq`, tx.org)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var row AuditRow
		if err := scanAuditRow(rows, &row); err != nil {
			return err
		}
		if err := visit(&row); err != nil {
			return err
		}
	}
	return rows.Err()
}

const auditColumns = `seq, env_id, prev_hash, entry_hash, occurred_at, actor, action, subject_type, subject_id, outcome, detail, hashes`

const auditSearchColumns = `, workflow_id, operation_id`

func scanAuditRow(rows *sql.Rows, r *AuditRow) error {
	var hashes sql.RawBytes
	err := rows.Scan(&r.Seq, &r.Environment, &r.PrevHash, &r.Hash, millis{&r.OccurredAt}, &r.Actor, &r.Action, &r.SubjectType, &r.SubjectID, &r.Outcome, &r.Detail, &hashes)
	if r.PrevHash == "" && r.Hash == "" && len(hashes) == 2*sha256.Size {
		r.PrevHash = hashPrefix + hex.EncodeToString(hashes[:sha256.Size])
		r.Hash = hashPrefix + hex.EncodeToString(hashes[sha256.Size:])
	}
	return err
}

const hashPrefix = "sha256:"

// packHashes returns nil if a hash would not read back as it is spelled, like the one before a chain's first row.
func packHashes(hashes ...string) (packed []byte) {
	for _, hash := range hashes {
		sum, _ := hex.DecodeString(strings.TrimPrefix(hash, hashPrefix))
		if len(sum) != sha256.Size || hashPrefix+hex.EncodeToString(sum) != hash {
			return nil
		}
		packed = append(packed, sum...)
	}
	return packed
}
