package gate

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/sluice-mcp/sluice/internal/diff"
	"github.com/sluice-mcp/sluice/internal/n8n"
	"github.com/sluice-mcp/sluice/internal/problem"
	"github.com/sluice-mcp/sluice/internal/workflow"
)

// storedState is what n8n holds after a write. A failed write may have saved, so it is read, never assumed.
type storedState string

const (
	storedNothing storedState = "unchanged"
	storedChange  storedState = "changed"
	storedOther   storedState = "different"
	storedUnknown storedState = "unknown"
)

// refused reports whether n8n gave its last word. After any other failure the write may still be under way.
func refused(err error) bool {
	status, ok := errors.AsType[*n8n.StatusError](err)
	return n8n.NeverSent(err) || ok && status.Status <= http.StatusInternalServerError && status.Status >= http.StatusMultipleChoices
}

func (w *write) recoverUpdate(ctx context.Context, failure error) error {
	if n8n.NeverSent(failure) {
		return failure
	}
	stored, err := w.gate.reader.Workflow(ctx, w.plan.WorkflowID)
	if err != nil {
		w.stored = storedUnknown
		return failure
	}
	switch w.now = stored; {
	case stored.Revision() == w.before.Revision():
		if !refused(failure) {
			w.stored = storedUnknown
		}
	case !w.deviation(stored).Empty():
		w.stored = storedOther
	case refused(failure):
		w.restore(ctx)
	default:
		w.landed(stored)
		w.note("n8n's answer was lost, but a second read shows that the change is stored.")
		return nil
	}
	return failure
}

// restore takes back a change that n8n called wrong and yet kept.
func (w *write) restore(ctx context.Context) {
	w.stored = storedChange
	abilities, err := w.gate.reader.Abilities(ctx)
	if err != nil {
		return
	}
	body, err := abilities.UpdateBody(w.now, w.before)
	if err != nil {
		return
	}
	_, _ = w.gate.writer.UpdateWorkflow(ctx, w.plan.WorkflowID, body) // the read below is the judge
	switch stored, err := w.gate.reader.Workflow(ctx, w.plan.WorkflowID); {
	case err != nil:
		w.stored = storedUnknown
	case stored.Revision() == w.before.Revision():
		w.now, w.stored = stored, storedNothing
		w.note("n8n had stored the change in spite of its refusal, so the earlier state was restored.")
	default:
		w.now = stored
	}
}

// clockSkew is how far n8n's clock may lag before a workflow that it has just created looks old.
const clockSkew = 5 * time.Minute

// recoverCreate looks for the workflow by its name, its content and its age.
func (w *write) recoverCreate(ctx context.Context, failure error) error {
	if status, ok := errors.AsType[*n8n.StatusError](failure); n8n.NeverSent(failure) || ok && status.Status < http.StatusInternalServerError && refused(failure) {
		return failure
	}
	w.stored = storedUnknown
	var found []*workflow.Workflow
	for candidate, err := range w.gate.reader.AllWorkflows(ctx, n8n.WorkflowFilter{Name: w.plan.WorkflowName}) {
		if err != nil {
			return failure
		}
		created, _ := time.Parse(time.RFC3339, candidate.JSON().Get("createdAt").Str())
		if time.Since(created) < clockSkew && w.sameGraph(candidate) {
			found = append(found, candidate)
		}
	}
	if len(found) == 1 {
		w.landed(found[0])
		w.note("n8n's answer was lost, but a search shows that the workflow was created.")
		return nil
	}
	if len(found) == 0 && refused(failure) {
		w.stored = storedNothing
	}
	return failure
}

// sameGraph compares only nodes and links, as n8n's list lacks some of the rest.
func (w *write) sameGraph(listed *workflow.Workflow) bool {
	d := w.deviation(listed)
	d.Workflow, d.Pinned = nil, nil
	return d.Empty()
}

func (w *write) recoverTags(ctx context.Context, failure error) error {
	stored, err := w.gate.reader.Workflow(ctx, w.plan.WorkflowID)
	switch {
	case err == nil && w.hasPlannedTags(stored):
		w.now, w.stored = stored, storedChange
		return nil
	case err == nil && refused(failure) && slices.Equal(tagNames(stored), tagNames(w.before)):
		return fmt.Errorf("the tags were not changed: %w", failure)
	case w.stored == storedNothing:
		w.stored = storedUnknown
	}
	return fmt.Errorf("whether the tags were changed is unknown: %w", failure)
}

// Aftermath is what a failed write left in n8n.
type Aftermath struct {
	// Stored is unchanged, changed, different (neither the old nor the new state) or unknown.
	Stored     string     `json:"stored"`
	Revision   string     `json:"revision,omitempty"`
	SnapshotID int64      `json:"snapshotId,omitzero"`
	Changes    *diff.Diff `json:"changes,omitzero"`
	Notes      []string   `json:"notes,omitempty"`
}

// explain adds to a failure what n8n really holds.
func (w *write) explain(failure error) error {
	explained := problem.From(failure)
	aftermath := Aftermath{Stored: string(w.stored), Notes: w.notes, SnapshotID: w.snapshotID}
	switch w.stored {
	case storedNothing:
		aftermath.SnapshotID = 0
		explained.Message += "; nothing is saved"
	case storedUnknown:
		explained.Message += "; whether the change is saved is unknown, and it may still land"
		explained.Hint = "Read or list the workflow before you try again."
	case storedChange, storedOther:
		aftermath.Revision, aftermath.Changes = w.now.Revision(), diff.Compare(w.before, w.now).Brief(briefValueBytes, briefChanges)
		explained.Message += "; the stored draft has changed all the same, as details.changes shows"
		explained.Hint = fmt.Sprintf("Keep it, or roll back to snapshot %d with n8n_manage_workflow_versions.", w.snapshotID)
	}
	return explained.WithDetails(aftermath)
}
