package gate

import (
	"context"

	"github.com/sluice-mcp/sluice/internal/check"
	"github.com/sluice-mcp/sluice/internal/workflow"
)

// Change is what a use case wants of a stored workflow. The gate works out its effect.
type Change struct {
	// Workflow is the draft as it should be; nil leaves it alone.
	Workflow            *workflow.Workflow
	AddTags, RemoveTags []string
	// Publish is true to publish and false to unpublish, and Archive likewise.
	Publish, Archive *bool
	// Version is an earlier version to publish in place of the draft.
	Version    *workflow.Workflow
	TransferTo string
	Delete     bool
	// Findings are shown to an approver.
	Findings []check.Finding
}

// Outcome says what happened to a workflow.
type Outcome struct {
	// Result is nil for a change that changes nothing.
	*Result
	// Saved is also false for a dry run.
	Saved bool
	Aftermath
}

// Aftermath describes a workflow after an operation.
type Aftermath struct {
	workflow.Status
	// SnapshotID is the state from before, to roll back to.
	SnapshotID int64 `json:"snapshotId,omitzero"`
	// Publication is set if the operation published or unpublished.
	Publication *Publication `json:"publication,omitzero"`
	URL         string       `json:"url,omitzero"`
}

// Create stores a new, unpublished workflow with the tags.
func (g *Gate) Create(ctx context.Context, r Request, wf *workflow.Workflow, tags []string) (*Outcome, error) {
	abilities, err := g.Reader.Abilities(ctx)
	if err != nil {
		return nil, err
	}
	p := g.newPlanner(r, abilities, nil, &Change{Workflow: wf, AddTags: tags})
	if err := p.create(); err != nil {
		return nil, err
	}
	return g.submit(ctx, r, p)
}

// Edit changes a stored workflow. Changes of one workflow take turns across processes, and propose
// is given a read made during its turn, which it must not change.
func (g *Gate) Edit(ctx context.Context, r Request, id string, propose func(stored *workflow.Workflow) (*Change, error)) (*Outcome, error) {
	// What is slow comes before the read, to keep the gap in which an editor could save short.
	abilities, err := g.Reader.Abilities(ctx)
	if err != nil {
		return nil, err
	}
	db, err := g.Desk.Store(ctx)
	if err != nil {
		return nil, err
	}
	unlock, err := db.Lock(ctx, Target{Type: WorkflowTarget, ID: id}.key())
	if err != nil {
		return nil, err
	}
	defer unlock()
	stored, err := g.Workflow(ctx, r, id)
	if err != nil {
		return nil, err
	}
	change, err := propose(stored)
	if err != nil {
		return nil, err
	}
	p := g.newPlanner(r, abilities, stored, change)
	if err := p.edit(ctx); err != nil {
		return nil, err
	}
	if len(p.plan.Steps) == 0 {
		return &Outcome{Aftermath: Aftermath{Status: stored.Status()}}, nil
	}
	return g.submit(ctx, r, p)
}

// Workflow reads a workflow for a caller, secrets and all, unless the operator's rules hide it.
func (g *Gate) Workflow(ctx context.Context, r Request, id string) (*workflow.Workflow, error) {
	wf, err := g.Reader.Workflow(ctx, id)
	if err != nil {
		return nil, err
	}
	return wf, g.MayRead(r, wf)
}

func (g *Gate) submit(ctx context.Context, r Request, p *planner) (*Outcome, error) {
	result, err := g.Do(ctx, r, p.finish())
	if err != nil {
		return nil, err
	}
	outcome := &Outcome{Result: result, Saved: !r.DryRun}
	if outcome.Saved {
		return outcome, result.Data.Decode(&outcome.Aftermath)
	}
	if p.stored != nil {
		outcome.Status = p.stored.Status()
	}
	return outcome, nil
}
