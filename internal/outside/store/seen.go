package store

import (
	"database/sql"
	"errors"
	"time"

	"github.com/sluice-mcp/sluice/internal/model/workflow"
)

// Seen revisions are a convenience, so few are kept and not for long.
const (
	seenPerWorkflow = 5
	seenFor         = 7 * 24 * time.Hour
)

// NoteSeen remembers a revision that a caller was given.
func (tx *Tx) NoteSeen(wf *workflow.Workflow) error {
	revision, now := wf.Revision(), time.Now()
	return errors.Join(
		tx.exec(`INSERT INTO seen_revisions (org_id, env_id, workflow_id, revision, content, seen_at) VALUES ($1, $2, $3, $4, $5, $6)
			ON CONFLICT (org_id, env_id, workflow_id, revision) DO UPDATE SET seen_at = excluded.seen_at`,
			tx.scoped(wf.ID(), revision, tx.sealDraft(draftOf(wf), nil, tx.label("seen", wf.ID(), revision)), now.UnixMilli())...),
		tx.exec(`DELETE FROM seen_revisions WHERE org_id = $1 AND env_id = $2 AND (seen_at < $4 OR workflow_id = $3 AND revision NOT IN (
			SELECT revision FROM seen_revisions WHERE org_id = $1 AND env_id = $2 AND workflow_id = $3 ORDER BY seen_at DESC LIMIT $5))`,
			tx.scoped(wf.ID(), now.Add(-seenFor).UnixMilli(), seenPerWorkflow)...))
}

// SeenLately reports whether NoteSeen would change nothing that matters: the revision is the last that was noted, and not long ago.
func (tx *Tx) SeenLately(workflowID, revision string) (bool, error) {
	var last string
	err := tx.row(`SELECT revision FROM seen_revisions WHERE org_id = $1 AND env_id = $2 AND workflow_id = $3 AND seen_at > $4
		ORDER BY seen_at DESC LIMIT 1`, tx.scoped(workflowID, time.Now().Add(-time.Hour).UnixMilli())...).Scan(&last)
	if errors.Is(err, sql.ErrNoRows) {
		return false, nil
	}
	return last == revision, err
}

// Revision returns the workflow as it was at a revision, or nil if no copy is kept.
func (tx *Tx) Revision(workflowID, revision string) (*workflow.Workflow, error) {
	const where = ` WHERE org_id = $1 AND env_id = $2 AND workflow_id = $3 AND revision = $4 LIMIT 1`
	var sealed []byte
	err := tx.row(`SELECT content FROM seen_revisions`+where, tx.scoped(workflowID, revision)...).Scan(&sealed)
	if err == nil {
		return tx.openWorkflow(sealed, nil, tx.label("seen", workflowID, revision))
	}
	var id int64
	if errors.Is(err, sql.ErrNoRows) {
		err = tx.row(`SELECT id FROM snapshots`+where, tx.scoped(workflowID, revision)...).Scan(&id)
	}
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	_, wf, err := tx.Snapshot(id)
	return wf, err
}
