package gate

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/diff"
	"github.com/sluice-mcp/sluice/internal/jsontree"
	"github.com/sluice-mcp/sluice/internal/problem"
	"github.com/sluice-mcp/sluice/internal/suggest"
	"github.com/sluice-mcp/sluice/internal/workflow"
)

// write is the sending of one plan, and what is known of its result.
type write struct {
	gate *Gate
	plan *Plan
	// before is what the plan was made from, and now what n8n last said that it holds.
	before, now *workflow.Workflow
	snapshotID  int64
	stored      storedState
	notes       []string
}

func (w *write) run(ctx context.Context) error {
	w.stored = storedNothing
	for _, step := range []struct {
		wanted bool
		send   func(context.Context) error
	}{
		{w.plan.Create != nil, w.create},
		{w.plan.Update != nil, w.update},
		{w.plan.Tags != nil, w.setTags},
	} {
		if step.wanted {
			if err := step.send(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *write) create(ctx context.Context) error {
	created, err := w.gate.writer.CreateWorkflow(ctx, *w.plan.Create)
	if created == nil {
		return w.recoverCreate(ctx, err)
	}
	if err != nil {
		w.note("The workflow exists, but: %s.", err)
	}
	w.landed(created)
	return nil
}

func (w *write) update(ctx context.Context) error {
	saved, err := w.gate.writer.UpdateWorkflow(ctx, w.plan.WorkflowID, *w.plan.Update)
	if err != nil {
		return w.recoverUpdate(ctx, err)
	}
	if len(saved.LeftOut) > 0 {
		w.note("n8n refuses the stored setting %s in a save, so it was left out.", suggest.List(saved.LeftOut))
	}
	w.landed(saved.Workflow)
	return nil
}

// landed takes n8n's word for what it stored, and notes where that is not what was sent.
func (w *write) landed(stored *workflow.Workflow) {
	w.now, w.stored = stored, storedChange
	if d := w.deviation(stored); !d.Empty() {
		brief, _ := jsontree.Marshal(d.Brief(briefValueBytes, briefChanges))
		w.note("n8n stored something other than what was sent: %s", brief)
	}
	if w.before != nil && w.before.Published() && stored.PublishedVersionID() != w.before.PublishedVersionID() {
		w.note("The published version is no longer the one from before this edit.")
	}
}

// How much of a difference an answer shows.
const (
	briefValueBytes = 200
	briefChanges    = 20
)

// deviation compares what n8n holds with what the plan intended, but for the settings that n8n adds by itself.
func (w *write) deviation(stored *workflow.Workflow) *diff.Diff {
	got, want := stored.JSON().Pick(workflow.ContentKeys...), w.plan.Intended
	keys := want.Get("settings").Keys()
	if w.before != nil {
		keys = slices.Concat(keys, w.before.Settings().Keys())
	}
	got.Set("settings", got.Get("settings").Pick(keys...))
	gotView, _ := workflow.From(got)
	wantView, _ := workflow.From(want)
	return diff.Compare(wantView, gotView)
}

func (w *write) note(format string, args ...any) {
	w.notes = append(w.notes, fmt.Sprintf(format, args...))
}

func (w *write) setTags(ctx context.Context) error {
	ids, err := w.tagIDs(ctx)
	if err != nil {
		return fmt.Errorf("the tags were not changed: %w", err)
	}
	tags, err := w.gate.writer.SetWorkflowTags(ctx, w.plan.WorkflowID, ids)
	if err != nil {
		return w.recoverTags(ctx, err)
	}
	list, err := jsontree.From(tags)
	if err != nil {
		return err
	}
	w.now, w.stored = w.now.Clone(), storedChange
	if w.now.JSON().Set("tags", list); !w.hasPlannedTags(w.now) {
		return problem.New(problem.BadResponse, "n8n answered that the tags are now %s", suggest.List(tagNames(w.now)))
	}
	return nil
}

func (w *write) hasPlannedTags(wf *workflow.Workflow) bool {
	names := tagNames(wf)
	return len(names) == len(*w.plan.Tags) && !slices.ContainsFunc(*w.plan.Tags, func(name string) bool { return !containsFold(names, name) })
}

// tagIDs finds the planned tags, whatever their case, and creates those that are new.
func (w *write) tagIDs(ctx context.Context) ([]string, error) {
	all, err := w.gate.reader.Tags(ctx)
	if err != nil {
		return nil, err
	}
	ids := []string{}
	for _, name := range *w.plan.Tags {
		i := slices.IndexFunc(all, func(tag workflow.Tag) bool { return tag.Name == name })
		if i < 0 {
			i = slices.IndexFunc(all, func(tag workflow.Tag) bool { return strings.EqualFold(tag.Name, name) })
		}
		if i < 0 {
			created, err := w.gate.writer.CreateTag(ctx, name)
			if err != nil {
				return nil, err
			}
			i, all = len(all), append(all, created)
		}
		ids = append(ids, all[i].ID)
	}
	return ids, nil
}
