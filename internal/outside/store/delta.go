package store

import (
	"cmp"
	"database/sql"
	"errors"
	"fmt"
)

// A snapshot is stored as its difference from an earlier one of its workflow, and its outcome as the difference from itself.

// wholeEvery is how often a workflow's snapshot stands alone. Reading one takes at most log2 of this many others.
const wholeEvery = 64

// baseFor picks the base of a new snapshot, and returns its id and content. Both are nil if it is to stand alone.
//
// Counted from 0, snapshot n rests on n without its lowest set bit, so 7 rests on 6, 6 on 4, and 4 on 0.
// Most differences then span an edit or two, and yet no chain is long.
func (tx *Tx) baseFor(workflowID string, number int64) (id *int64, content []byte) {
	n := number - 1
	if n%wholeEvery == 0 {
		return nil, nil
	}
	// If that one has been pruned, the next that is left stands in for it.
	err := tx.row(`SELECT id FROM snapshots WHERE org_id = $1 AND env_id = $2 AND workflow_id = $3 AND number >= $4 ORDER BY number LIMIT 1`,
		tx.scoped(workflowID, n&(n-1)+1)...).Scan(&id)
	if err == nil {
		content, err = tx.snapshotContent(*id)
	}
	if err != nil {
		return nil, nil // A damaged snapshot must not keep a new one from being taken.
	}
	return id, content
}

// snapshotContent returns a snapshot's workflow as JSON.
func (tx *Tx) snapshotContent(id int64) ([]byte, error) {
	var workflowID string
	var sealed, baseContent []byte
	var base sql.NullInt64
	err := tx.row(`SELECT workflow_id, content, base FROM snapshots WHERE org_id = $1 AND env_id = $2 AND id = $3`,
		tx.scoped(id)...).Scan(&workflowID, &sealed, &base)
	label := tx.label("snapshot", id, workflowID)
	switch {
	case errors.Is(err, sql.ErrNoRows), base.Valid && base.Int64 >= id:
		return nil, damagedError(label)
	case err == nil && base.Valid:
		baseContent, err = tx.snapshotContent(base.Int64)
	}
	if err != nil {
		return nil, err
	}
	return tx.openDraft(sealed, baseContent, label)
}

// detachFrom makes the snapshots that rest on one stand alone, so that it can be removed with all that only it held.
func (tx *Tx) detachFrom(base int64) error {
	resting, err := collect(tx, func(rows *sql.Rows, s *Snapshot) error { return rows.Scan(&s.ID, &s.WorkflowID) },
		`SELECT later.id, later.workflow_id FROM snapshots s JOIN snapshots later
			ON later.org_id = s.org_id AND later.env_id = s.env_id AND later.workflow_id = s.workflow_id
			AND later.number > s.number AND later.number < s.number + $4
		WHERE s.org_id = $1 AND s.env_id = $2 AND s.id = $3 AND later.base = s.id`, tx.scoped(base, wholeEvery)...)
	if err != nil {
		return err
	}
	for _, s := range resting {
		content, err := tx.snapshotContent(s.ID)
		if errors.As(err, new(damagedError)) {
			continue // It is lost already, and must not stop the pruning of others.
		}
		if err != nil {
			return err
		}
		err = tx.exec(`UPDATE snapshots SET content = $4, base = NULL WHERE org_id = $1 AND env_id = $2 AND id = $3`,
			tx.scoped(s.ID, tx.sealDraft(content, nil, tx.label("snapshot", s.ID, s.WorkflowID)))...)
		if err != nil {
			return err
		}
	}
	return nil
}

// checkBases fails if a snapshot of any organisation rests on one that is gone.
func (tx *Tx) checkBases() error {
	var id, base int64
	err := tx.row(`SELECT s.id, s.base FROM snapshots s WHERE s.base IS NOT NULL AND NOT EXISTS (
		SELECT 1 FROM snapshots b WHERE b.org_id = s.org_id AND b.env_id = s.env_id AND b.id = s.base) LIMIT 1`).Scan(&id, &base)
	if errors.Is(err, sql.ErrNoRows) {
		return nil
	}
	return cmp.Or(err, fmt.Errorf("snapshot %d rests on snapshot %d, which is missing", id, base))
}

// sealDraft compresses and encrypts a workflow's JSON. The base may be nil.
func (s *Store) sealDraft(content, base []byte, label string) []byte {
	return s.box.seal(packDraft(content, base), label)
}

func (s *Store) openDraft(sealed, base []byte, label string) ([]byte, error) {
	packed, err := s.box.open(sealed, label)
	if err != nil {
		return nil, err
	}
	// A base other than the one that it was packed with fails the checksum.
	content, err := unpackDraft(packed, base)
	if err != nil {
		return nil, damagedError(label)
	}
	return content, nil
}
