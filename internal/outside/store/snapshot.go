package store

import (
	"database/sql"
	"errors"
	"time"

	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
)

// Snapshot describes a workflow as it was just before a change.
type Snapshot struct {
	ID         int64  `json:"id"`
	WorkflowID string `json:"workflowId"`
	// Number counts the snapshots of one workflow.
	Number      int64     `json:"versionNumber"`
	Revision    string    `json:"revision"`
	OperationID string    `json:"operationId"`
	Tool        string    `json:"trigger"`
	Size        int       `json:"size"`
	CreatedAt   time.Time `json:"createdAt"`
}

// AddSnapshot stores the workflow and returns the snapshot's id.
func (tx *Tx) AddSnapshot(wf *workflow.Workflow, operationID, tool string) (int64, error) {
	var id, number int64
	err := tx.row(`SELECT
		(SELECT COALESCE(MAX(id), 0) + 1 FROM snapshots WHERE org_id = $1 AND env_id = $2),
		(SELECT COALESCE(MAX(number), 0) + 1 FROM snapshots WHERE org_id = $1 AND env_id = $2 AND workflow_id = $3)`,
		tx.scoped(wf.ID())...).Scan(&id, &number)
	if err != nil {
		return 0, err
	}
	content := draftOf(wf)
	base, baseContent := tx.baseFor(wf.ID(), number)
	return id, tx.exec(`INSERT INTO snapshots (org_id, env_id, id, workflow_id, number, revision, operation_id, tool, size, content, created_at, base)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)`,
		tx.scoped(id, wf.ID(), number, wf.Revision(), operationID, tool, len(content),
			tx.sealDraft(content, baseContent, tx.label("snapshot", id, wf.ID())), time.Now().UnixMilli(), base)...)
}

// draftOf leaves out the second copy of the graph and the owners' details, which no restore writes.
func draftOf(wf *workflow.Workflow) []byte {
	kept := wf.JSON().Pick(wf.JSON().Keys()...)
	kept.Delete("activeVersion")
	kept.Delete("shared")
	return kept.Bytes()
}

// DropSnapshot removes a snapshot, such as that of a change that proved not to have happened.
func (tx *Tx) DropSnapshot(id int64) error {
	if err := tx.detachFrom(id); err != nil {
		return err
	}
	return tx.exec(`DELETE FROM snapshots WHERE org_id = $1 AND env_id = $2 AND id = $3`, tx.scoped(id)...)
}

const snapshotColumns = `id, workflow_id, number, revision, operation_id, tool, size, created_at`

func (s *Snapshot) fields() []any {
	return []any{&s.ID, &s.WorkflowID, &s.Number, &s.Revision, &s.OperationID, &s.Tool, &s.Size, millis{&s.CreatedAt}}
}

// Snapshots lists a workflow's snapshots, newest first.
func (tx *Tx) Snapshots(workflowID string, limit, offset int) ([]Snapshot, error) {
	return collect(tx, func(rows *sql.Rows, s *Snapshot) error { return rows.Scan(s.fields()...) },
		`SELECT `+snapshotColumns+` FROM snapshots WHERE org_id = $1 AND env_id = $2 AND workflow_id = $3
		ORDER BY number DESC LIMIT $4 OFFSET $5`, tx.scoped(workflowID, limit, offset)...)
}

// Snapshot returns one snapshot with its workflow.
func (tx *Tx) Snapshot(id int64) (*Snapshot, *workflow.Workflow, error) {
	var s Snapshot
	err := tx.row(`SELECT `+snapshotColumns+` FROM snapshots WHERE org_id = $1 AND env_id = $2 AND id = $3`, tx.scoped(id)...).Scan(s.fields()...)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil, problem.New(problem.NotFound, "there is no snapshot %d", id).WithHint("n8n_workflow_versions lists them.")
	}
	if err != nil {
		return nil, nil, err
	}
	content, err := tx.snapshotContent(id)
	if errors.As(err, new(damagedError)) {
		return nil, nil, problem.New(problem.NotConfigured, "snapshot %d cannot be read, as it or one that it rests on is damaged: %w", id, err).
			WithHint("Other snapshots may be sound, and n8n's own history (source native) may have this version. A backup of Sluice's database has it.")
	}
	if err != nil {
		return nil, nil, err
	}
	wf, err := workflow.Parse(content)
	return &s, wf, err
}

// SetOutcome stores the workflow as the change that followed a snapshot left it.
func (tx *Tx) SetOutcome(id int64, wf *workflow.Workflow) error {
	before, err := tx.snapshotContent(id)
	if err != nil {
		return err
	}
	return tx.exec(`UPDATE snapshots SET outcome = $4 WHERE org_id = $1 AND env_id = $2 AND id = $3`,
		tx.scoped(id, tx.sealDraft(draftOf(wf), before, tx.label("outcome", id, wf.ID())))...)
}

// Outcome returns what SetOutcome stored, or nil.
func (tx *Tx) Outcome(s *Snapshot) (*workflow.Workflow, error) {
	var sealed []byte
	err := tx.row(`SELECT outcome FROM snapshots WHERE org_id = $1 AND env_id = $2 AND id = $3`, tx.scoped(s.ID)...).Scan(&sealed)
	if err != nil || sealed == nil {
		return nil, err
	}
	before, err := tx.snapshotContent(s.ID)
	if err != nil {
		return nil, err
	}
	return tx.openWorkflow(sealed, before, tx.label("outcome", s.ID, s.WorkflowID))
}

// MarkUndone takes the change that followed a snapshot off the list of those to undo.
func (tx *Tx) MarkUndone(id int64) error {
	return tx.exec(`UPDATE snapshots SET undone = 1 WHERE org_id = $1 AND env_id = $2 AND id = $3`, tx.scoped(id)...)
}

// SnapshotsToUndo lists a workflow's snapshots that are not marked as undone, newest first.
func (tx *Tx) SnapshotsToUndo(workflowID string) ([]Snapshot, error) {
	return collect(tx, func(rows *sql.Rows, s *Snapshot) error { return rows.Scan(s.fields()...) },
		`SELECT `+snapshotColumns+` FROM snapshots WHERE org_id = $1 AND env_id = $2 AND workflow_id = $3 AND undone = 0
		ORDER BY number DESC`, tx.scoped(workflowID)...)
}

func (tx *Tx) openWorkflow(sealed, base []byte, label string) (*workflow.Workflow, error) {
	content, err := tx.openDraft(sealed, base, label)
	if err != nil {
		return nil, err
	}
	return workflow.Parse(content)
}
