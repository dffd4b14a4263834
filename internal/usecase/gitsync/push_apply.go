package gitsync

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/control/access"
	"github.com/sluice-mcp/sluice/internal/control/gate"
	"github.com/sluice-mcp/sluice/internal/control/operation"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
	"github.com/sluice-mcp/sluice/internal/transform/edit"
	"github.com/sluice-mcp/sluice/internal/usecase/workflows"
)

// progress is how far a job has got.
type progress struct {
	// saved is set once the instance has the file's draft, at the revision. finished is set once nothing is left to do.
	saved, finished bool
	revision        string
	// mayAgree is set if the file and the instance may now say the same, which their base does not record yet.
	mayAgree bool
	// held is set while the job has a step in the push's batch.
	held bool
	// waitsFor is what it cannot go on without, or "".
	waitsFor string
}

// call is on behalf of a tool, and adds whatever needs a person to the push's one request.
func (p *pusher) call(tool string) access.Call {
	call := p.Call(tool)
	call.Batch = p.batchName
	return call
}

// applyAll carries the jobs out. If their request is approved already, it sends that, and goes on with what waited for it.
func (p *pusher) applyAll(ctx context.Context) {
	for again := true; again; {
		p.batchName = rand.Text()
		batch, steps := "", 0
		for _, j := range p.jobs {
			err := p.apply(ctx, j)
			if pending, ok := errors.AsType[gate.Pending](err); ok && pending.Step != "" {
				batch = pending.ID
				j.held = true
				steps++
			} else if steps >= gate.MaxBatch && problem.Is(err, problem.TooLarge) {
				j.waitsFor = "the next request, as this one is full"
			} else if err != nil {
				p.abandon(j, err)
			}
			// A save that is held ends in resume, which needs the job open.
			if !j.held || j.saved {
				j.close()
			}
		}
		again = batch != "" && p.settle(ctx, batch)
	}
	for _, j := range p.jobs {
		if j.waitsFor != "" {
			j.item.Publish = false
			j.item.end(Pending, "it waits for "+j.waitsFor)
		}
	}
	p.noteAgreements(ctx)
}

// noteAgreements reads back what was saved, so that later commands can pass over it. Should that fail, they only take longer.
func (p *pusher) noteAgreements(ctx context.Context) {
	var readBack []*job
	for _, j := range p.jobs {
		if !j.saved || j.item.Stuck() || !j.mayAgree {
			continue
		}
		if wf, err := p.fetch(ctx, j.id); err == nil && wf.Revision() == j.revision {
			p.note(wf)
			j.stored = pack(wf)
			readBack = append(readBack, j)
		}
	}
	// References have their names only once all new workflows are noted.
	for _, j := range readBack {
		wf := j.stored.unpack()
		if p.openFile(j.file) == nil && p.standsFor(j.workflow, p.view(wf).portable) {
			j.record.Agreed = p.agreedWith(j.file, wf)
			_ = j.record.write()
		}
		j.close()
	}
}

func (p *pusher) abandon(j *job, err error) {
	j.finished = true
	j.item.Publish = false
	p.fail(j.item, err)
}

// settle puts the batch to the approvers, and reports whether it was approved already and all of it has now been sent.
func (p *pusher) settle(ctx context.Context, id string) bool {
	call, g := p.Call("execute_operation"), p.Workflows.Gate
	held := slices.DeleteFunc(slices.Clone(p.jobs), func(j *job) bool { return !j.held || j.finished })
	batch, _, err := g.Submit(ctx, call, id)
	if err == nil && batch.State == operation.PendingApproval {
		err = gate.Pending{Operation: batch}
	}
	if err == nil && len(batch.Plan.Members) != len(held) {
		err = problem.New(problem.Internal, "operation %s does not have a step for each file", batch.ID)
	}
	if err != nil {
		for _, j := range held {
			p.abandon(j, err)
		}
		return false
	}
	_, failure := g.Execute(ctx, call, batch.ID)
	for i, j := range held {
		step, err := g.Peek(ctx, call, batch.Plan.Members[i].ID)
		switch {
		case err != nil:
		case step.State == operation.Succeeded:
			err = p.resume(j, step)
		default:
			err = cmp.Or(failure, step.Executable())
		}
		if err != nil {
			p.abandon(j, err)
		}
		j.close()
	}
	return failure == nil
}

// resume takes a job past the step that was held, which has succeeded.
func (p *pusher) resume(j *job, step *operation.Operation) error {
	j.held = false
	switch {
	case j.source == nil:
		j.finished = true
		return os.Remove(p.basePath(j.id))
	case j.saved:
		j.finished = true
		return nil
	}
	var after gate.After
	if err := step.Result.Data.Decode(&after); err != nil {
		return err
	}
	j.item.Notes = append(j.item.Notes, step.Result.Warnings...)
	return p.noteSaved(j, after.ID, after.Revision)
}

// holdsUp reports whether the workflows that call this one must wait. A publish that is held comes before theirs, so it does not.
func (j *job) holdsUp() bool {
	unsaved := j.held && !j.saved
	return j.item.Stuck() || j.waitsFor != "" || unsaved && (j.id == "" || j.item.Publish)
}

func (p *pusher) apply(ctx context.Context, j *job) error {
	if j.finished || j.settled || j.item.State == Kept {
		return nil
	}
	if !j.saved {
		j.item.Notes = nil // Those of the dry run say what would happen.
	}
	j.waitsFor = ""
	if i := slices.IndexFunc(j.needs, (*job).holdsUp); i >= 0 && (j.item.State != Unchanged || j.item.Publish) {
		j.waitsFor = j.needs[i].path
		return nil
	}
	err := p.carryOut(ctx, j)
	j.finished = err == nil
	return err
}

func (p *pusher) carryOut(ctx context.Context, j *job) error {
	if j.source == nil {
		return p.remove(ctx, j, false)
	}
	if !j.saved {
		if err := p.save(ctx, j); err != nil {
			return err
		}
	}
	if !j.item.Publish {
		return nil
	}
	_, err := p.Workflows.Publish(ctx, p.call(workflows.PublishTool), workflows.PublishRequest{Subject: workflows.Subject{ID: j.id, ExpectedRevision: j.revision}})
	return err
}

func (p *pusher) save(ctx context.Context, j *job) error {
	if err := p.openJob(j); err != nil {
		return err
	}
	j.item.Notes = j.literals.notes()
	if j.item.State == Unchanged {
		return p.noteSaved(j, j.id, j.theirs.stored.Revision())
	}
	result, err := p.localise(j)
	if err != nil {
		return err
	}
	saved, err := p.put(ctx, j, result, false)
	if err != nil {
		return err
	}
	return p.noteSaved(j, saved.Data.ID, saved.Data.Revision)
}

// noteSaved brings the folder in line with an instance that has the file's draft.
func (p *pusher) noteSaved(j *job, id, revision string) error {
	j.saved = true
	j.revision = revision
	j.id = strings.Clone(id) // It is a part of n8n's whole answer.
	j.item.ID = j.id
	j.item.saved = j.item.State != Unchanged
	// The base of a workflow that the push did not touch stays as it is, so that the commit shows only the change.
	j.mayAgree = len(j.literals.outdated) == 0 && (j.item.State != Unchanged || j.base == nil)
	// Links that have followed a change must be in the file too, or the next push would take them back.
	if j.followed && !p.standsFor(j.workflow, j.ours) {
		j.item.Notes = append(j.item.Notes, "the file was updated with the links and references that followed your change")
		next := j.writeOut(j.ours)
		p.change(j.file, nil, next)
		if err := p.flush(j.file, next, j.theirs, j.item); err != nil {
			return err
		}
	}
	// The base is the file: what the editor added stays the instance's own change.
	base := p.withMarkers(j.ours)
	if j.base != nil && same(j.base, base) {
		base, _ = workflow.From(j.record.Workflow) // It is an object.
	}
	return p.saveBase(j.file, base, j.literals.now, "")
}

func (p *pusher) put(ctx context.Context, j *job, result *edit.Result, dry bool) (*workflows.Saved, error) {
	call, revision := p.call("n8n_create_workflow"), ""
	call.DryRun = dry
	if j.theirs != nil {
		call.Tool = "n8n_update_full_workflow"
		revision = j.theirs.stored.Revision()
	}
	saved, err := p.Workflows.Put(ctx, call, j.id, revision, result)
	if err == nil {
		j.item.Findings = saved.Details.Findings
		j.item.Notes = saved.Details.Warnings
	}
	return saved, err
}

func (p *pusher) remove(ctx context.Context, j *job, dry bool) error {
	call := p.call("n8n_delete_workflow")
	call.DryRun = dry
	saved, err := p.Workflows.Delete(ctx, call, workflows.Subject{ID: j.id, ExpectedRevision: j.stored.unpack().Revision()})
	if err != nil {
		return err
	}
	j.item.Notes = saved.Details.Warnings
	if dry {
		return nil
	}
	return os.Remove(p.basePath(j.id))
}
