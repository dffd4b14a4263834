package gate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/control/operation"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
	"github.com/sluice-mcp/sluice/internal/outside/n8n"
	"github.com/sluice-mcp/sluice/internal/transform/diff"
)

// storedState is what n8n holds after a write. A failed write may have saved, so it is read, never assumed.
type storedState string

const (
	storedNothing storedState = "unchanged"
	storedChange  storedState = "changed"
	storedOther   storedState = "different"
	storedUnknown storedState = "unknown"
)

func (w *write) recoverUpdate(ctx context.Context, failure error) error {
	if n8n.NeverSent(failure) {
		return failure
	}
	stored, err := w.N8N.Workflow(ctx, w.now.ID())
	if err != nil {
		w.stored = storedUnknown
		return failure
	}
	w.now = stored
	switch {
	case stored.Revision() == w.before.Revision():
		if !refused(failure) {
			w.stored = storedUnknown
		}
	case !w.deviation(stored).Empty():
		w.stored = storedOther
	case refused(failure):
		w.restore(ctx)
	default:
		w.noteStored(stored)
		w.note("n8n's answer was lost, but a second read shows that the change is stored.")
		return nil
	}
	return failure
}

// restore takes back a change that n8n called wrong and yet kept.
func (w *write) restore(ctx context.Context) {
	w.stored = storedChange
	abilities, err := w.N8N.Abilities(ctx)
	if err != nil {
		return
	}
	body, err := abilities.UpdateBody(w.now, w.before)
	if err != nil {
		return
	}
	_, _ = w.Writer.UpdateWorkflow(ctx, w.now.ID(), body) // the read below is the judge
	switch stored, err := w.N8N.Workflow(ctx, w.now.ID()); {
	case err != nil:
		w.stored = storedUnknown
	case asSent(stored).Revision() == asSent(w.before).Revision():
		w.now = stored
		w.stored = storedNothing
		w.note("n8n had stored the change in spite of its refusal, so the earlier state was restored.")
	default:
		w.now = stored
	}
}

// clockSkew is how far n8n's clock may lag before a workflow that it has just created looks old.
const clockSkew = 5 * time.Minute

// recoverCreate looks for the workflow by its name, its content and its age.
func (w *write) recoverCreate(ctx context.Context, failure error) error {
	// After a 500, n8n may have created the workflow all the same.
	status, answered := errors.AsType[*n8n.StatusError](failure)
	turnedDown := answered && status.Status < http.StatusInternalServerError && refused(failure)
	if n8n.NeverSent(failure) || turnedDown {
		return failure
	}
	w.stored = storedUnknown
	found, err := w.findCreated(ctx)
	if err != nil {
		return failure
	}
	if len(found) == 1 {
		w.noteStored(found[0])
		w.note("n8n's answer was lost, but a search shows that the workflow was created.")
		return nil
	}
	if len(found) == 0 && refused(failure) {
		w.stored = storedNothing
	}
	return failure
}

func (w *write) findCreated(ctx context.Context) (found []*workflow.Workflow, err error) {
	for candidate, err := range w.N8N.AllWorkflows(ctx, n8n.WorkflowFilter{Name: w.action.Name}) {
		if err != nil {
			return nil, err
		}
		if w.Operation.StartedAt.Sub(candidate.CreatedAt()) >= clockSkew || !w.sameGraph(candidate) {
			continue
		}
		// A twin that another operation is known to have made says nothing about this one.
		if twin, err := IsScratch(ctx, w.Store, operation.Target{Type: operation.WorkflowTarget, ID: candidate.ID()}); err != nil {
			return nil, err
		} else if !twin {
			found = append(found, candidate)
		}
	}
	return found, nil
}

// sameGraph compares only nodes and links, as n8n's list lacks some of the rest.
func (w *write) sameGraph(listed *workflow.Workflow) bool {
	d := w.deviation(listed)
	d.Workflow = nil
	d.Pinned = nil
	return d.Empty()
}

func (w *write) recoverTags(ctx context.Context, failure error) error {
	stored, err := w.N8N.Workflow(ctx, w.now.ID())
	switch {
	case err == nil && w.hasPlannedTags(stored):
		w.now = stored
		w.stored = storedChange
		return nil
	case err == nil && refused(failure) && slices.Equal(stored.TagNames(), w.now.TagNames()):
		return fmt.Errorf("the tags were not changed: %w", failure)
	case w.stored == storedNothing:
		w.stored = storedUnknown
	}
	return fmt.Errorf("whether the tags were changed is unknown: %w", failure)
}

// Leftover is what a failed write left in n8n.
type Leftover struct {
	// Stored is unchanged, changed, different (neither the old nor the new state) or unknown.
	Stored     string     `json:"stored"`
	Revision   string     `json:"revision,omitempty"`
	SnapshotID int64      `json:"snapshotId,omitzero"`
	Changes    *diff.Diff `json:"changes,omitzero"`
	Notes      []string   `json:"notes,omitempty"`
}

// explain adds to a failure what n8n really holds.
func (w *write) explain(failure error) error {
	// n8n's message may quote the workflow, whose secrets the redactor must know by then.
	intended, _ := workflow.From(cmp.Or(w.action.Intended, jsontree.NewObject()))
	w.Redactor.Workflow(intended)
	w.Redactor.Workflow(w.before)
	explained := problem.From(failure)
	left := Leftover{Stored: string(w.stored), Notes: w.notes, SnapshotID: w.Operation.SnapshotID}
	switch w.stored {
	case storedNothing:
		left.SnapshotID = 0
		explained.Message += "; nothing is saved"
	case storedUnknown:
		explained.Message += "; whether the change is saved is unknown, and it may still land"
		explained.Hint = "Read or list the workflow before you try again."
	case storedChange, storedOther:
		left.Revision = w.now.Revision()
		left.Changes = w.compare(w.before, w.now).Brief(briefValueBytes, briefChanges)
		if left.Changes.Empty() {
			explained.Message += fmt.Sprintf("; the workflow's state is now %q", w.now.State())
			break
		}
		explained.Message += "; the stored draft has changed all the same, as details.changes shows"
		if w.stored == storedOther {
			explained.Hint = "Read the workflow before you try again."
			break
		}
		// Naming the snapshot would restore it whole, over anything that others have saved.
		explained.Hint = "Keep it, or undo your part: call n8n_manage_workflow_versions with only workflowId."
	}
	return explained.WithDetails(left)
}
