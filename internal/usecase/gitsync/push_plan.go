package gitsync

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/analysis/reach"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
)

func (s Service) plan(ctx context.Context, r Request) (*pusher, error) {
	v, err := s.open(ctx, r)
	if err != nil {
		return nil, err
	}
	p := &pusher{session: v, byName: map[string][]*job{}}
	if p.files, err = v.load(ctx); err != nil {
		return nil, err
	}
	for _, f := range p.files {
		if v.chooses(f) && (f.source != nil || v.has(f.id)) {
			p.addJob(f)
		}
	}
	hasFile := func(name string) bool {
		return slices.ContainsFunc(p.files, func(f *file) bool { return f.name == name })
	}
	if err := r.checkNames(r.Dir, hasFile); err != nil {
		return nil, err
	}
	if len(p.jobs) == 0 {
		return nil, problem.New(problem.NotFound, "%s has no such workflow", r.Dir)
	}
	var order []*job
	for _, j := range p.jobs {
		order = p.planJob(ctx, j, order)
	}
	p.jobs = order
	return p, ctx.Err()
}

// addJob settles what needs no look into the file: which workflow it stands for, and whether that is there.
func (p *pusher) addJob(f *file) {
	err := p.claim(f, p.files)
	j := &job{file: f, item: f.item(Unchanged)}
	switch {
	case err != nil:
		p.fail(j.item, err)
	case j.id == "" && j.archived:
		j.item.end(Kept, "the file says that the workflow is archived, so it is not created")
	case j.id == "":
		j.item.State = Create
	case !p.has(j.id):
		j.item.end(Conflict, goneNote+"; remove the file, or remove "+p.basePath(j.id)+" to create it anew")
	case j.source == nil && !p.Prune:
		j.item.end(Kept, "the folder no longer has this workflow; --prune deletes it")
	case p.Publish && p.listed[j.id].State() != workflow.Live:
		j.settled = false
	}
	p.jobs = append(p.jobs, j)
	if f.source != nil && j.item.State != Kept {
		p.byName[f.name] = append(p.byName[f.name], j)
	}
}

// planJob plans a job after the workflows that it calls, and appends them to order as it goes.
func (p *pusher) planJob(ctx context.Context, j *job, order []*job) []*job {
	if j.visited || ctx.Err() != nil {
		return order
	}
	j.visited = true
	if !j.settled && !j.item.Stuck() && j.item.State != Kept {
		err := p.prepare(ctx, j)
		if err == nil {
			order = p.planCallees(ctx, j, order)
			err = p.foresee(ctx, j)
		}
		if err != nil {
			p.fail(j.item, err)
		}
		j.close()
	}
	j.planned = true
	return append(order, j)
}

func (p *pusher) planCallees(ctx context.Context, j *job, order []*job) []*job {
	if j.source == nil {
		return order
	}
	for _, name := range called(j.merged) {
		for _, callee := range p.byName[name] {
			order = p.planJob(ctx, callee, order)
			if callee.planned {
				j.needs = append(j.needs, callee)
			} else if callee.id == "" {
				p.circular = true
			}
		}
	}
	if p.allowsNewCaller(j) {
		p.circular = true
	}
	return order
}

// prepare opens a job, and works out what the instance should hold, still in a file's terms.
func (p *pusher) prepare(ctx context.Context, j *job) (err error) {
	if j.id == "" {
		return p.openJob(j)
	}
	if j.theirs, err = p.read(ctx, j.id); err != nil {
		return err
	}
	j.stored = pack(j.theirs.stored)
	if err := p.openJob(j); err != nil {
		return err
	}
	if j.source == nil {
		if !p.Overwrite && changedSince(j.base, j.theirs.portable) {
			return conflictOf("the file was removed, but the workflow has changed on the instance")
		}
		j.item.State = Delete
		return nil
	}
	j.item.Notes = j.literals.notes()
	j.item.Behind = changedSince(namesForIDs(j.ours), namesForIDs(j.merged))
	if !same(j.theirs.portable, j.merged) {
		j.item.State = Update
	}
	return nil
}

func (p *pusher) allowsNewCaller(j *job) bool {
	return slices.ContainsFunc(callersOf(j.merged), func(caller string) bool {
		name, named := strings.CutPrefix(caller, byName)
		return named && p.creates(name)
	})
}

func (p *pusher) creates(name string) bool {
	return slices.ContainsFunc(p.byName[name], func(j *job) bool { return j.id == "" })
}

// noteBindings makes an update of a workflow that was saved with names for which there are ids by now.
func (p *pusher) noteBindings(j *job) {
	if j.theirs == nil || j.item.State != Unchanged && j.item.State != Update {
		return
	}
	for _, n := range needsOf(j.theirs.stored) {
		if p.canBind(n) || n.id == "" && n.isWorkflow() && p.creates(n.name) {
			j.item.State = Update
			j.item.Changes = append(j.item.Changes, p.Call("").Redactor.Text(fmt.Sprintf("link to %q, which the instance did not have before", n.name)))
		}
	}
	j.item.Changes = slices.Compact(j.item.Changes)
}

// foresee takes a job through the validator and the gate as a dry run.
func (p *pusher) foresee(ctx context.Context, j *job) error {
	p.noteBindings(j)
	switch state := j.item.State; {
	case state == Delete:
		return p.remove(ctx, j, true)
	case state == Unchanged && p.Publish && j.theirs.stored.State() != workflow.Live:
		return cmp.Or(p.noteSteps(ctx, j, j.theirs.stored), p.foreseePublish(ctx, j, j.theirs.stored, nil))
	case state != Create && state != Update:
		return nil
	}
	result, err := p.localise(j)
	if err != nil {
		return err
	}
	abilities, err := p.Call("").Reader().Abilities(ctx)
	if err != nil {
		return err
	}
	var stored, before, shown *workflow.Workflow
	if j.theirs != nil {
		stored = j.theirs.stored
		j.item.savePublishes = stored.Published() && !abilities.DraftSaves
		before = j.theirs.hidden
		shown = j.theirs.portable
	}
	if err := p.noteSteps(ctx, j, result.Workflow); err != nil {
		return err
	}
	j.item.Changes = append(p.changes(shown, j.merged), j.item.Changes...)
	had, err := reach.Of(p.Catalog, before)
	if err != nil {
		return err
	}
	has, err := reach.Of(p.Catalog, p.Call("").Redactor.Workflow(result.Workflow))
	if err != nil {
		return err
	}
	j.item.Reach = has.Beyond(had).Lines()
	if _, err := p.put(ctx, j, result, true); err != nil {
		return err
	}
	if err := cmp.Or(checkNewTags(result.AddTags), checkSettings(abilities, result.Workflow, stored)); err != nil || !p.Publish {
		return err
	}
	return p.foreseePublish(ctx, j, result.Workflow, result.Renamed)
}
