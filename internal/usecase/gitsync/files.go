package gitsync

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/format/workfile"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
)

// file is a workflow of the folder, with its base on one instance. Either may be missing.
// A folder may have thousands, so their trees are in memory only from openFile to close.
type file struct {
	// path is below the folder, with slashes. The workflows of a list share it.
	path string
	// source is nil if the workflow was removed from the folder, and index is its place there.
	source *source
	index  int
	// exportID is the id that the file gives the workflow: that on the instance from which it was exported.
	name, exportID string
	tags           []string
	archived       bool
	// sum is that of the workflow's text, and outline that of its nodes' names and types.
	sum, outline string

	id string
	// record is the base as it is stored, or nil. Only its head is read until the file is opened.
	record *record
	// settled is set if neither side has changed since they were last found to agree. Nothing more is then read.
	settled bool

	opened
}

// opened is what a file has while it is open.
type opened struct {
	// workflow has names for the ids of the folder's other workflows, and callees has those.
	workflow *workflow.Workflow
	callees  map[string]*file
	// base is the last state that the file and the instance both came from.
	base *workflow.Workflow
	// digests are those of the literals that the file has shared with the instance.
	digests []string
}

// describe copies what it takes from the workflow, since a part of a text would keep all of it in memory.
func (f *file) describe(wf *workflow.Workflow) {
	f.name = strings.Clone(wf.Name())
	f.outline = outlineOf(wf)
	for _, tag := range tagsOf(wf) {
		f.tags = append(f.tags, strings.Clone(tag))
	}
}

func (f *file) item(state State) *Item {
	item := &Item{File: f.path, ID: f.id, State: state}
	if f.source.isList() {
		item.Name = f.name
	}
	return item
}

// openFile reads a file and its base. It refuses a file that no longer says what the command first saw in it.
func (s *session) openFile(f *file) error {
	if src := f.source; src != nil {
		if src.contents == nil {
			if err := src.load(); err != nil {
				return err
			}
		}
		if f.index >= src.count || src.sum(f.index, f.exportID) != f.sum {
			return problem.New(problem.StaleRevision, "the file has changed since it was read").WithHint("Run the command again.")
		}
		f.workflow = src.workflow(f.index).Clone()
		f.callees = s.siblings.name(f.workflow, src.repository)
	}
	if f.record == nil {
		return nil
	}
	return s.openBase(f)
}

func (f *file) close() {
	f.opened = opened{}
	f.source.release()
	if f.record != nil {
		f.record.Workflow = nil
	}
}

// filesIn decodes a source, which it reads unless that is done.
func filesIn(src *source) (files []*file, err error) {
	if src.text == nil {
		if err := src.read(); err != nil {
			return nil, err
		}
	}
	if err := src.decode(); err != nil {
		return nil, err
	}
	for i := range src.count {
		if err := checkShape(src.written(i)); err != nil {
			return nil, src.invalid(err)
		}
		wf := src.workflow(i)
		f := &file{path: src.path, source: src, index: i, exportID: strings.Clone(wf.ID()), archived: wf.Archived(), sum: src.sum(i, wf.ID())}
		f.describe(wf)
		files = append(files, f)
	}
	return files, nil
}

// load reads the folder and gives each file its base. A base whose file is gone is a file without a source.
func (s *session) load(ctx context.Context) ([]*file, error) {
	records, err := readRecords(s.baseDir)
	if err != nil {
		return nil, err
	}
	for _, r := range records {
		if err := s.recheck(ctx, r.ID); err != nil {
			return nil, err
		}
	}
	files, err := s.readFolder(records)
	if err != nil {
		return nil, err
	}
	removed, err := s.pairBases(files, records)
	if err != nil {
		return nil, err
	}
	s.siblings = siblingsOf(files)
	for _, f := range files {
		f.settled = s.isSettled(f)
		// A workflow that the list skipped would be created twice.
		if f.record == nil && s.named[f.name] == nil && s.chooses(f) {
			if err := s.list(ctx, f.name); err != nil {
				return nil, err
			}
		}
	}
	files = append(files, removed...)
	s.claimExported(files)
	return files, nil
}

// isSettled is false for a file that was moved, whose base has to learn of that.
func (s *session) isSettled(f *file) bool {
	if f.record == nil || s.Overwrite || !s.has(f.id) {
		return false
	}
	return f.record.File == f.path && f.record.Agreed == s.agreement(f, s.listed[f.id])
}

// version is a file's text at a path.
type version struct{ path, sum string }

// readFolder decodes only the files that have changed on either side. The others are known by their records.
func (s *session) readFolder(records []*record) (files []*file, err error) {
	if info, err := os.Stat(s.Dir); err != nil || !info.IsDir() {
		return nil, errors.Join(problem.New(problem.InvalidArguments, "%s is no folder", s.Dir), err)
	}
	sources, err := sourcesAt(s.Dir)
	if err != nil {
		return nil, err
	}
	atPath, unchanged := map[string][]*record{}, map[version]*record{}
	for _, r := range records {
		atPath[r.File] = append(atPath[r.File], r)
		if sum, content := r.Agreed.sums(); s.has(r.ID) && content == s.listed[r.ID].sum {
			unchanged[version{r.File, sum}] = r
		}
	}
	var skipped []string
	for _, src := range sources {
		found, err := s.readSource(src, atPath[src.path], unchanged)
		src.release()
		switch {
		// What had a base must not be passed over, or it would count as removed.
		case errors.Is(err, workfile.ErrNoWorkflow) && !slices.ContainsFunc(records, src.holds):
			skipped = append(skipped, src.path)
		case err != nil && !problem.Is(err, problem.InvalidArguments):
			return nil, fmt.Errorf("%s: %w", src.Path, err)
		case err != nil:
			return nil, err
		}
		for _, f := range found {
			if r := unchanged[version{f.path, f.sum}]; r != nil {
				f.adopt(r)
				delete(unchanged, version{f.path, f.sum})
			}
		}
		files = append(files, found...)
	}
	if s.OnSkipped != nil && len(skipped) > 0 {
		s.OnSkipped(skipped)
	}
	return files, nil
}

// holds reports whether a record's file is the source, or lies below it.
func (s *source) holds(r *record) bool {
	return r.File == s.path || strings.HasPrefix(r.File, s.path+"/")
}

// readSource is given the records of the source's path, and those whose workflow the instance has not changed.
func (s *session) readSource(src *source, own []*record, unchanged map[version]*record) ([]*file, error) {
	if err := src.read(); err != nil {
		return nil, err
	}
	if len(own) == 1 {
		sum := src.sum(0, own[0].ExportID)
		if r := unchanged[version{src.path, sum}]; r != nil {
			listed := s.listed[r.ID]
			return []*file{{path: src.path, source: src, name: listed.Name(), tags: tagsOf(listed.Workflow), exportID: r.ExportID, sum: sum}}, nil
		}
	}
	return filesIn(src)
}

func (s *session) chooses(f *file) bool { return s.takes(f.name, f.tags) }
