package console

import (
	"context"

	"github.com/sluice-mcp/sluice/internal/analysis/explain"
	"github.com/sluice-mcp/sluice/internal/app"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/control/operation"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
	"github.com/sluice-mcp/sluice/internal/outside/store"
	"github.com/sluice-mcp/sluice/internal/transform/diff"
)

// reviewSnapshots makes up for the review that an edit lacks if nobody was asked about it.
func (p *part) reviewSnapshots(ctx context.Context, s *Session, a *app.App) error {
	before, after, err := storedVersions(ctx, s, p.Operation)
	if err != nil || after == nil {
		return err
	}
	// Snapshots are kept whole, so unlike a review they hold secrets.
	redactor := a.Redactor(ctx)
	p.before = redactor.Workflow(before)
	p.after = redactor.Workflow(after)
	p.Review.Diff = diff.Compare(p.before, p.after)
	p.Review.Against = "the draft before it"
	told, err := explain.Between(p.before, p.after, explain.Options{Catalog: p.catalog})
	p.Review.Tell(told)
	return err
}

// storedVersions returns the draft before and after a change about which nobody was asked.
// after is nil if the operation changed no draft, or if retention has removed the copy.
func storedVersions(ctx context.Context, s *Session, op *operation.Operation) (before, after *workflow.Workflow, err error) {
	if !editsDraft(op) {
		return nil, nil, nil
	}
	db, err := s.Inbox.Store(ctx)
	if err != nil {
		return nil, nil, err
	}
	err = db.View(ctx, func(tx *store.Tx) error {
		tx = tx.In(op.Environment)
		if op.SnapshotID != 0 {
			var snapshot *store.Snapshot
			snapshot, before, err = tx.Snapshot(op.SnapshotID)
			// The number of a snapshot that retention removed may have gone to another.
			if problem.Is(err, problem.NotFound) || err == nil && snapshot.OperationID != op.ID {
				return nil
			}
			if err == nil {
				after, err = tx.Outcome(snapshot)
			}
		}
		if err == nil && after == nil && op.Result != nil {
			after, err = tx.Revision(op.Plan.Target.ID, op.Result.Data.Get("revision").Str())
		}
		return err
	})
	return before, after, err
}
