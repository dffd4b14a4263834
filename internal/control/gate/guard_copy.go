package gate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/analysis/reach"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/control/operation"
	"github.com/sluice-mcp/sluice/internal/control/policy"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
	"github.com/sluice-mcp/sluice/internal/outside/n8n"
	"github.com/sluice-mcp/sluice/internal/outside/store"
)

// n8n publishes only what is in its history, and without a licence it soon deletes an old version that is no longer live.
// The one way into the history is a save. So the guard saves its copy of the earlier graph, and at once saves the draft again.
// From before the first save until n8n shows the draft again, the guard names a snapshot of it, by which any later look can finish.

// mostCopySaves bounds the operations of one guard that save. Trying again is safe, as none of them changes production.
const mostCopySaves = 4

// copyAction puts a graph into n8n's history, and leaves the draft as it was.
// It records no authorship, since the draft stays the work of whoever wrote it.
type copyAction struct {
	ID string `json:"id"`

	// stored is the workflow as it was last read. It has the graph of draft, or that of earlier if an attempt was cut short.
	stored, draft, earlier *workflow.Workflow
	// version is the copy's id in the history, once there is one.
	version string
}

func copyKind() Kind {
	return Kind{Blank: func() Action { return &copyAction{} }, Does: []policy.Action{policy.EditWorkflow}}
}

func (*copyAction) Kind() string { return "guard copy" }

func (*copyAction) Scopes() []string { return []string{"workflow:update", "workflow:activate"} }

func (a *copyAction) Current(ctx context.Context, at *Attempt) (string, error) {
	return (&workflowAction{ID: a.ID}).Current(ctx, at)
}

func (a *copyAction) Reconcile(ctx context.Context, at *Attempt) (*operation.Evidence, error) {
	return ByFingerprint(ctx, at, a)
}

func (a *copyAction) Apply(ctx context.Context, at *Attempt) Outcome {
	abilities, err := at.N8N.Abilities(ctx)
	if err != nil {
		return Failed(err)
	}
	copied := a.stored
	if !equalGraphs(copied, a.earlier) {
		body, err := abilities.UpdateBody(copied, copied.WithGraphOf(a.earlier))
		if err != nil {
			return Failed(err)
		}
		saved, err := at.Writer.UpdateWorkflow(ctx, a.ID, body)
		if err != nil {
			return Answered(nil, err)
		}
		copied = saved.Workflow
	}
	notes, err := a.saveDraft(ctx, at, abilities, copied)
	switch {
	case err != nil:
		return Answered(nil, err)
	case !equalGraphs(copied, a.earlier):
		return Failed(problem.New(problem.BadResponse, "n8n stored something other than the earlier version"))
	}
	a.version = copied.VersionID()
	result, err := operation.NewResult(struct{}{}, "n8n's history has the earlier version again, as %s. Nothing was published.", a.version)
	result.Warnings = notes
	return Outcome{Result: result, Err: err}
}

// saveDraft saves the draft over the copy. It is a save like any other, so what others have saved since the draft was read is kept.
func (a *copyAction) saveDraft(ctx context.Context, at *Attempt, abilities n8n.Abilities, copied *workflow.Workflow) (notes []string, err error) {
	draft := withContent(copied, a.draft.JSON(), slices.Concat(workflow.GraphKeys, []string{"versionId", "versionCounter", "updatedAt"})...)
	body, err := abilities.UpdateBody(copied, draft)
	if err != nil {
		return nil, err
	}
	action := &workflowAction{ID: a.ID, Update: &body, Intended: n8n.ContentAsSent(draft)}
	save := &write{Attempt: at, action: action, before: draft, now: copied, ownVersion: copied.VersionID()}
	if err := save.update(ctx); err != nil {
		return nil, err
	}
	stored, err := at.N8N.Workflow(ctx, a.ID)
	if err == nil && stored.VersionID() == copied.VersionID() {
		err = errNoEffect()
	}
	return save.notes, err
}

// whyNoCopy says why the earlier graph could not be saved beside the draft, or returns "".
func whyNoCopy(abilities n8n.Abilities, draft, earlier *workflow.Workflow) string {
	if !abilities.DraftSaves {
		return "this release of n8n cannot save it without losing or publishing the draft"
	}
	for _, graph := range []*workflow.Workflow{earlier, draft} {
		if _, err := abilities.UpdateBody(draft, draft.WithGraphOf(graph)); err != nil {
			return problem.From(err).Message
		}
	}
	return ""
}

// copyEarlier puts the earlier graph back into n8n's history, as the guard's Copy, or else ends the guard.
func (w *watch) copyEarlier(ctx context.Context) error {
	gone := "n8n's history no longer has the earlier version " + w.op.Plan.Guard.Earlier + ", and "
	abilities, err := w.options.Reader.Abilities(ctx)
	if err != nil {
		return err
	}
	action := &copyAction{ID: w.op.Plan.Target.ID}
	return w.whileGuarded(ctx, action, func(lock *targetLock, stored *workflow.Workflow) (err error) {
		action.stored = stored
		action.draft = stored
		action.earlier, err = store.Get(ctx, lock.db, w.op.EarlierGraph)
		if err != nil {
			return err
		}
		switch why := whyNoCopy(abilities, stored, action.earlier); {
		case equalGraphs(stored, action.earlier):
			w.op.Guard.Copy = stored.VersionID()
			return nil
		case why != "":
			return w.fail(ctx, gone+why)
		case w.op.Guard.CopySaves >= mostCopySaves-1: // The last is kept for the draft.
			return w.fail(ctx, gone+"saving it again has not worked")
		}
		return w.sendCopy(ctx, lock, action)
	})
}

// sendCopy sends the action as an operation of its own. If that fails, the guard goes on naming the draft's snapshot.
func (w *watch) sendCopy(ctx context.Context, lock *targetLock, action *copyAction) error {
	step := operation.Step{Action: policy.EditWorkflow, Effect: policy.Draft, Reach: w.op.Plan.Guard.Return.Reach, Added: &reach.Reach{}}
	summary := fmt.Sprintf("Put the earlier version of the workflow %q back into n8n's history, and leave the draft as it was.", action.stored.Name())
	draft := action.stored.WithGraphOf(action.draft)
	setAside := func(tx *store.Tx, guarded, own *operation.Operation) (err error) {
		own.SnapshotID, err = tx.AddSnapshot(draft, own.ID, own.Tool)
		if err != nil {
			return err
		}
		guarded.Guard.CopySaves++
		guarded.Guard.Aside = &operation.DraftAside{Snapshot: own.SnapshotID, At: operation.Now()}
		// The operation changes nothing in the end, so an undo must pass over it.
		return errors.Join(tx.SetOutcome(own.SnapshotID, draft), tx.MarkUndone(own.SnapshotID))
	}
	op, err := w.startOwn(ctx, lock, Proposal{Plan: ownPlan(action.stored, step, summary), Action: action}, nil, setAside)
	if err != nil || op == nil {
		return err
	}
	result, err := w.send(ctx, w.call, lock, op, action)
	if err != nil {
		return fmt.Errorf("operation %s could not save the earlier version again: %w", op.ID, err)
	}
	w.op.Guard.Copy = action.version
	return w.noteDraftIsBack(context.WithoutCancel(ctx), strings.Join(result.Warnings, " "))
}

func (w *watch) noteDraftIsBack(ctx context.Context, note string) error {
	w.op.Guard.Aside = nil
	w.op.Guard.DraftNote = strings.TrimSpace(w.op.Guard.DraftNote + " " + w.call.Redactor.Text(note))
	return w.change(ctx, func(tx *store.Tx, op *operation.Operation) error { return op.Save(tx) })
}

// recoverDraft finishes a copy that was cut short, whatever has happened to production since. While Aside stays set, the guard waits.
func (w *watch) recoverDraft(ctx context.Context) error {
	aside := w.op.Guard.Aside
	lock, err := w.lock(ctx, w.op.Plan.Target)
	if err != nil {
		return err
	}
	defer lock.release()
	action := &copyAction{ID: w.op.Plan.Target.ID}
	err = lock.db.View(ctx, func(tx *store.Tx) (err error) {
		if _, action.draft, err = tx.Snapshot(aside.Snapshot); err != nil {
			return err
		}
		action.earlier, err = w.op.EarlierGraph(tx)
		return err
	})
	if err != nil {
		return err
	}
	action.stored, err = w.options.Reader.Workflow(ctx, action.ID)
	switch {
	case err != nil:
		return err
	case action.stored.VersionID() == action.draft.VersionID() && w.mayStillLand(aside.At):
		return nil
	case equalGraphs(action.stored, action.draft):
		return w.noteDraftIsBack(ctx, "")
	case !equalGraphs(action.stored, action.earlier):
		const theirs = "Someone saved the draft while it may have held the earlier version. Their save stays, and the draft from before is Sluice's snapshot %d."
		return w.noteDraftIsBack(ctx, fmt.Sprintf(theirs, aside.Snapshot))
	case w.op.Guard.CopySaves >= mostCopySaves:
		return w.fail(ctx, "it could not save the draft again")
	}
	if err := w.checkScopes(ctx, action); err != nil {
		return err
	}
	return w.sendCopy(ctx, lock, action)
}
