package gitsync

import (
	"cmp"
	"context"
	"os"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
)

const (
	parallelReads = 8
	// listBatch is how many changed workflows of a list wait in memory before it is written.
	listBatch = 50
	goneNote  = "the workflow is deleted, archived or hidden on the instance"
)

// Pull brings the instance's changes into the folder.
func (s Service) Pull(ctx context.Context, r Request) ([]*Item, error) {
	v, err := s.open(ctx, r)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(r.Dir, 0o750); err != nil {
		return nil, err
	}
	files, err := v.load(ctx)
	if err != nil {
		return nil, err
	}
	items, jobs, err := v.pullJobs(files)
	if err != nil {
		return nil, err
	}
	if err := v.pullAll(ctx, jobs); err != nil {
		return items, err
	}
	if err := v.dropBases(files); err != nil {
		return items, err
	}
	return items, r.checkNames("the instance", func(name string) bool { return len(v.named[name]) > 0 })
}

// pullJob is the pull of one workflow.
type pullJob struct {
	*file
	item   *Item
	theirs *remote
	// next is what the file is to stand for, and nil if it stays as it is.
	next *workflow.Workflow
	// agrees is set if the file has no change of its own.
	agrees bool
}

// pullJobs has an item for each workflow, and a job for those that have to be read.
func (s *session) pullJobs(files []*file) (items []*Item, jobs []*pullJob, err error) {
	items = []*Item{}
	paths, err := s.takenPaths(files)
	if err != nil {
		return nil, nil, err
	}
	byID := map[string]*file{}
	for _, f := range files {
		if err := s.claim(f, files); err != nil && s.chooses(f) {
			return nil, nil, problem.New(problem.InvalidArguments, "%s: %w", f.path, err)
		}
		byID[f.id] = f
		if f.record != nil && f.source != nil && !s.has(f.id) && s.chooses(f) {
			item := f.item(Kept)
			item.Notes = []string{goneNote}
			items = append(items, item)
		}
	}
	restored := map[string]bool{}
	for _, listed := range s.chosen() {
		f := cmp.Or(byID[listed.ID()], &file{id: listed.ID()})
		isNew := f.source == nil && (f.record == nil || s.Overwrite)
		// The place of a removed workflow may be a list that holds others, or held them.
		if isNew && (f.path == "" || s.exists(f.path) || restored[f.path]) {
			f.path = s.freePath(s.Call("").Redactor.Text(listed.Name()), paths)
		}
		item := f.item(Unchanged)
		items = append(items, item)
		switch {
		case f.source == nil && !isNew:
			item.end(Kept, "the folder no longer has this workflow; pull --overwrite brings it back, and push --prune deletes it")
		case !f.settled:
			restored[f.path] = true
			jobs = append(jobs, &pullJob{file: f, item: item})
		}
	}
	return items, jobs, nil
}

func (s *session) pullAll(ctx context.Context, jobs []*pullJob) error {
	var fresh, waiting []*pullJob
	finishWaiting := func() {
		for _, j := range waiting {
			s.finish(j)
		}
		waiting = nil
	}
	for _, j := range jobs {
		if err := cmp.Or(ctx.Err(), s.recheckCallees(ctx, s.listed[j.id].needs)); err != nil {
			finishWaiting()
			return err
		}
		if j.source == nil {
			fresh = append(fresh, j)
			continue
		}
		if err := s.pull(ctx, j); err != nil {
			s.fail(j.item, err)
		}
		if !j.source.isList() || j.next == nil {
			s.finish(j)
			continue
		}
		waiting = append(waiting, j)
		if len(waiting) == listBatch {
			finishWaiting()
		}
	}
	finishWaiting()
	return s.createAll(ctx, fresh)
}

// createAll writes new files side by side. It only reads the session.
func (s *session) createAll(ctx context.Context, jobs []*pullJob) error {
	var group errgroup.Group
	var counting sync.Mutex
	group.SetLimit(parallelReads)
	done := 0
	for _, j := range jobs {
		group.Go(func() error {
			if err := problem.Guard(s.Workflows.Logger, func() error { return s.createFile(ctx, j.file) }); err != nil {
				s.fail(j.item, err)
			} else {
				j.item.State = Create
			}
			counting.Lock()
			defer counting.Unlock()
			if done++; s.OnProgress != nil {
				s.OnProgress(done, len(jobs))
			}
			return ctx.Err()
		})
	}
	return group.Wait()
}

func (s *session) createFile(ctx context.Context, f *file) error {
	defer f.close()
	if err := s.openFile(f); err != nil {
		return err
	}
	stored, err := s.fetch(ctx, f.id)
	if err != nil {
		return err
	}
	theirs := s.view(stored)
	if err := s.create(f, theirs.portable); err != nil {
		return err
	}
	return s.saveBase(f, theirs.portable, nil, s.agreedWith(f, stored))
}

// agreedWith is the agreement of a file that says what the instance has, or "" if a push still has something to resolve.
func (s *session) agreedWith(f *file, stored *workflow.Workflow) agreement {
	theirs := summarise(stored)
	if slices.ContainsFunc(theirs.needs, s.canBind) {
		return ""
	}
	return s.agreement(f, theirs)
}

// pull works out what a file that is there has to stand for.
func (s *session) pull(ctx context.Context, j *pullJob) (err error) {
	if err := s.openFile(j.file); err != nil {
		return err
	}
	if j.theirs, err = s.read(ctx, j.id); err != nil {
		return err
	}
	if s.Overwrite {
		s.overwriteFile(j)
		return nil
	}
	m, err := s.merge(j.file, j.theirs)
	if err != nil {
		return err
	}
	j.digests = append(j.digests, m.literals.shared...)
	j.agrees = same(m.merged, j.theirs.portable)
	if len(m.literals.outdated) > 0 || !s.standsFor(j.workflow, m.merged) {
		j.item.Notes = m.literals.notes()
		s.update(j, m.written, m.writeOut(m.merged))
	}
	return nil
}

func (s *session) overwriteFile(j *pullJob) {
	j.agrees = true
	completed, err := s.complete(j.workflow, j.theirs.portable)
	if err != nil { // whatever is wrong with the file, it is to be replaced
		s.update(j, nil, j.theirs.portable)
		return
	}
	l := s.weighLiterals(j.file, completed.Workflow, j.theirs)
	j.digests = append(j.digests, l.shared...)
	if len(l.shared) != len(l.now) || !s.standsFor(j.workflow, j.theirs.portable) {
		s.update(j, completed.Workflow, j.theirs.portable)
	}
}

func (s *session) update(j *pullJob, before, next *workflow.Workflow) {
	j.item.State = Update
	if before != nil {
		j.item.Changes = s.changes(before, next)
	}
	if len(j.item.Changes) == 0 {
		j.item.Changes = s.changes(tidy(j.workflow), next)
	}
	j.next = next
	s.change(j.file, before, next)
}

// finish saves what pull has worked out, and closes the file.
func (s *session) finish(j *pullJob) {
	if !j.item.Stuck() {
		if err := s.savePulled(j); err != nil {
			s.fail(j.item, err)
		}
	}
	j.close()
	j.theirs = nil
	j.next = nil
}

// savePulled writes the file, and only then its base.
func (s *session) savePulled(j *pullJob) error {
	if j.next != nil {
		if err := s.flush(j.file, j.next, j.theirs, j.item); err != nil {
			return err
		}
	}
	var agreed agreement
	if j.agrees {
		agreed = s.agreedWith(j.file, j.theirs.stored)
	}
	return s.saveBase(j.file, j.theirs.portable, j.digests, agreed)
}
