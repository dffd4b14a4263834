package gate

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/jsontree"
	"github.com/sluice-mcp/sluice/internal/n8n"
	"github.com/sluice-mcp/sluice/internal/problem"
	"github.com/sluice-mcp/sluice/internal/store"
	"github.com/sluice-mcp/sluice/internal/workflow"
)

// workflowAction is the requests that one operation makes about one workflow.
type workflowAction struct {
	ID   string `json:"id,omitzero"`
	Name string `json:"name"`

	Unarchive bool      `json:"unarchive,omitzero"`
	Create    *n8n.Body `json:"create,omitzero"`
	Update    *n8n.Body `json:"update,omitzero"`
	// Intended is the draft that Create or Update should leave.
	Intended *jsontree.Value `json:"intended,omitzero"`
	// Tags are the names of all tags afterwards; nil leaves them alone.
	Tags       *[]string `json:"tags,omitzero"`
	TransferTo string    `json:"transferTo,omitzero"`
	Publish    bool      `json:"publish,omitzero"`
	// Version is the one to publish; "" is the one that Update makes.
	Version   string `json:"version,omitzero"`
	Unpublish bool   `json:"unpublish,omitzero"`
	Archive   bool   `json:"archive,omitzero"`
	Delete    bool   `json:"delete,omitzero"`

	// before is the workflow as it was last read.
	before *workflow.Workflow
}

func (*workflowAction) Kind() string { return "workflow" }

func (a *workflowAction) Current(ctx context.Context, t *Turn) (_ string, err error) {
	if a.Create != nil {
		return "", nil
	}
	if a.before, err = t.Reader.Workflow(ctx, a.ID); err != nil {
		return "", err
	}
	return fingerprint(a.before), nil
}

// Begin takes the snapshot. A deleted workflow's published version gets one too, as n8n's history goes with it.
func (a *workflowAction) Begin(tx *store.Tx, op *Operation) (err error) {
	if a.Delete && a.before.State() == workflow.Ahead {
		if _, err := tx.AddSnapshot(a.before.PublishedView(), op.ID, op.Tool); err != nil {
			return err
		}
	}
	if a.before != nil && (a.Update != nil || a.Tags != nil || a.Delete) {
		if op.SnapshotID, err = tx.AddSnapshot(a.before, op.ID, op.Tool); err != nil {
			return err
		}
	}
	if a.Publish {
		return MarkScratch(tx, op.Plan.Target, false)
	}
	return nil
}

func (a *workflowAction) Apply(ctx context.Context, t *Turn) (*Result, error) {
	w := &write{Turn: t, plan: a, before: a.before, now: a.before}
	failure := w.run(ctx)
	t.Unknown = new(w.stored == storedUnknown)
	t.Then(w.record)
	if failure != nil {
		return nil, w.explain(failure)
	}
	return w.result()
}

// Reconcile compares what n8n holds with what each request should have left.
func (a *workflowAction) Reconcile(ctx context.Context, t *Turn) (*Evidence, error) {
	w := &write{Turn: t, plan: a}
	var err error
	if a.Create != nil {
		found, err := w.findCreated(ctx)
		if err != nil || len(found) != 1 {
			return &Evidence{Outcome: OutcomeUnknown, Detail: fmt.Sprintf("n8n has %d new workflows with that name and content.", len(found))}, err
		}
		w.now = found[0]
	} else if w.now, err = t.Reader.Workflow(ctx, a.ID); a.Delete && problem.Is(err, problem.NotFound) {
		return &Evidence{Outcome: OutcomeSucceeded, Detail: "The workflow is gone from n8n."}, nil
	} else if err != nil {
		return nil, err
	}
	var done, missing []string
	for _, part := range w.parts() {
		if part.holds(w.now) {
			done = append(done, part.name)
		} else {
			missing = append(missing, part.name)
		}
	}
	detail := fmt.Sprintf("In n8n, workflow %s shows the effect of %s", w.now.ID(), strings.Join(done, ", "))
	switch {
	case len(missing) == 0:
		return &Evidence{Outcome: OutcomeSucceeded, Detail: detail + "."}, nil
	case len(done) == 0:
		detail = "n8n does not show the effect of "
	default:
		detail += ", but not of "
	}
	return &Evidence{Outcome: OutcomeUnknown, Detail: detail + strings.Join(slices.Compact(missing), ", ") + "."}, nil
}
