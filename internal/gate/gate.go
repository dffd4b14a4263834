// Package gate stands before every write. It turns a change into a plan, decides on it, records
// that, and alone holds the client that can write to n8n.
package gate

import (
	"context"
	"crypto/rand"
	"log/slog"
	"strings"

	"github.com/sluice-mcp/sluice/internal/n8n"
	"github.com/sluice-mcp/sluice/internal/policy"
	"github.com/sluice-mcp/sluice/internal/problem"
	"github.com/sluice-mcp/sluice/internal/store"
	"github.com/sluice-mcp/sluice/internal/workflow"
)

// Gate guards one n8n instance.
type Gate struct {
	reader *n8n.Reader
	writer *n8n.Writer
	store  func(context.Context) (*store.Store, error)
	mode   policy.Mode
	log    *slog.Logger
}

// Options are what a Gate needs.
type Options struct {
	Reader *n8n.Reader
	// Write configures the client that writes.
	Write n8n.Config
	// Store opens the database on first use.
	Store  func(context.Context) (*store.Store, error)
	Mode   policy.Mode
	Logger *slog.Logger
}

// New does no I/O.
func New(o Options) (*Gate, error) {
	writer, err := n8n.NewWriter(o.Write)
	if err != nil {
		return nil, err
	}
	return &Gate{reader: o.Reader, writer: writer, store: o.Store, mode: o.Mode, log: o.Logger}, nil
}

// Request says who asks.
type Request struct {
	Actor string
	Tool  string
	// DryRun stops after the decision, and records nothing.
	DryRun bool
}

// Outcome says what happened.
type Outcome struct {
	OperationID string
	// Saved is false for a dry run and for a change that changes nothing.
	Saved bool
	// Workflow is what n8n holds now, and Before what it held until a save.
	Workflow, Before *workflow.Workflow
	// SnapshotID undoes the change; 0 if there was nothing to undo.
	SnapshotID int64
	// Notes tell where n8n did something other than what was sent.
	Notes []string
}

// Create stores a new, unpublished workflow.
func (g *Gate) Create(ctx context.Context, r Request, wf *workflow.Workflow) (*Outcome, error) {
	abilities, err := g.reader.Abilities(ctx)
	if err != nil {
		return nil, err
	}
	p, err := planCreate(abilities, wf)
	if err != nil {
		return nil, err
	}
	return g.submit(ctx, r, p, nil)
}

// Edit changes a stored workflow. Edits of one workflow take turns across processes, and propose
// is given a read made during its turn, which it must not change.
func (g *Gate) Edit(ctx context.Context, r Request, id string, propose func(stored *workflow.Workflow) (*Change, error)) (*Outcome, error) {
	// What is slow comes before the read, to keep the gap in which an editor could save short.
	abilities, err := g.reader.Abilities(ctx)
	if err != nil {
		return nil, err
	}
	db, err := g.store(ctx)
	if err != nil {
		return nil, err
	}
	unlock, err := db.Lock(ctx, "workflow "+id)
	if err != nil {
		return nil, err
	}
	defer unlock()
	stored, err := g.reader.Workflow(ctx, id)
	if err != nil {
		return nil, err
	}
	change, err := propose(stored)
	if err != nil {
		return nil, err
	}
	p, err := planEdit(abilities, stored, change)
	if err != nil {
		return nil, err
	}
	if p.empty() {
		return &Outcome{Workflow: stored}, nil
	}
	return g.submit(ctx, r, p, stored)
}

// submit decides on a plan made from stored, which is nil for a new workflow, and carries it out.
func (g *Gate) submit(ctx context.Context, r Request, p *Plan, stored *workflow.Workflow) (*Outcome, error) {
	refusal := g.decide(p)
	if r.DryRun {
		return &Outcome{Workflow: stored}, refusal
	}
	db, err := g.store(ctx)
	if err != nil {
		return nil, err
	}
	op := &operation{id: "op_" + strings.ToLower(rand.Text()), request: r, plan: p}
	err = db.Update(ctx, func(tx *store.Tx) error {
		if err := op.prepare(tx); err != nil {
			return err
		}
		if refusal != nil {
			return op.move(tx, Blocked, refusal)
		}
		if err := op.move(tx, Approved, nil); err != nil {
			return err
		}
		return op.start(tx, stored)
	})
	if err != nil {
		return nil, problem.New(problem.Internal, "nothing was changed, because the change could not be snapshotted and recorded: %w", err)
	}
	if refusal != nil {
		return nil, refusal
	}
	return g.execute(ctx, db, op, stored)
}

func (g *Gate) decide(p *Plan) error {
	switch g.mode.Verdict(p.Effect) {
	case policy.Allow:
		return nil
	case policy.Ask:
		return problem.New(problem.Denied, "nothing was saved: %s, which needs a person's approval", p.Why).
			WithHint("Leave that part out, and ask a person to do it in n8n's editor.")
	default:
		return problem.New(problem.Denied, "nothing was saved: Sluice is in %s mode", g.mode)
	}
}

// execute sends an operation that has been recorded as started, and records how it ended.
func (g *Gate) execute(ctx context.Context, db *store.Store, op *operation, stored *workflow.Workflow) (*Outcome, error) {
	// A write that has begun is seen through, or nobody would know what it did.
	ctx = context.WithoutCancel(ctx)
	w := &write{gate: g, plan: op.plan, before: stored, now: stored, snapshotID: op.snapshotID}
	failure := w.run(ctx)
	if err := db.Update(ctx, func(tx *store.Tx) error { return op.finish(tx, w, failure) }); err != nil {
		g.log.Error("the end of an operation could not be recorded", "operation", op.id, "error", err)
		w.notes = append(w.notes, "The outcome could not be written to Sluice's own record.")
	}
	if failure != nil {
		return nil, w.explain(failure)
	}
	return &Outcome{OperationID: op.id, Saved: true, Workflow: w.now, Before: stored, SnapshotID: op.snapshotID, Notes: w.notes}, nil
}
