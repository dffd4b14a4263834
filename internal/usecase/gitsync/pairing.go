package gitsync

import (
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
)

// A file need not have an id, and both its path and its workflow's name may change. This is where it finds the
// workflow that it stands for. A wrong match overwrites another workflow, so a doubtful file stays without one.

func (f *file) adopt(r *record) {
	f.record = r
	f.id = r.ID
}

func outlineOf(wf *workflow.Workflow) string {
	var nodes []string
	for _, n := range wf.Nodes() {
		nodes = append(nodes, n.Type()+" "+n.Name())
	}
	slices.Sort(nodes)
	return digest(strings.Join(nodes, "\n"))
}

// sign is evidence that a base b belongs to a file f.
type sign func(f, b *file) bool

// pairBases gives the files their bases, and returns the bases that are left, as files without a source.
func (s *session) pairBases(files []*file, records []*record) ([]*file, error) {
	bases, err := s.freeBases(files, records)
	if err != nil {
		return nil, err
	}
	free := slices.DeleteFunc(slices.Clone(files), func(f *file) bool { return f.record != nil })
	for _, matches := range s.signs(free, bases, records) {
		for _, b := range bases {
			if b.record == nil {
				continue
			}
			if i := slices.IndexFunc(free, func(f *file) bool { return f.record == nil && matches(f, b) }); i >= 0 {
				free[i].adopt(b.record)
				b.record = nil
			}
		}
	}
	return slices.DeleteFunc(bases, func(b *file) bool { return b.record == nil }), nil
}

func (s *session) freeBases(files []*file, records []*record) (bases []*file, err error) {
	taken := map[*record]bool{}
	for _, f := range files {
		taken[f.record] = true
	}
	for _, r := range records {
		if taken[r] {
			continue
		}
		b := &file{path: r.File, id: r.ID, exportID: r.ExportID, record: r}
		if err := s.openBase(b); err != nil {
			return nil, err
		}
		b.sum, _ = r.Agreed.sums()
		b.describe(b.base)
		b.close()
		bases = append(bases, b)
	}
	return bases, nil
}

// signs lists the signs, the surest first. A file is free while it has no record, and a base while it still has its own.
func (s *session) signs(free, bases []*file, records []*record) []sign {
	sharing := map[string]int{}
	for _, r := range records {
		sharing[r.File]++
	}
	inPlace := func(f, b *file) bool {
		return f.path == b.path && !f.source.isList() && sharing[b.path] == 1 && !s.otherID(f, b)
	}
	onlyRenamed := func(f, b *file) bool {
		return f.outline == b.outline && !s.otherID(f, b) && s.has(b.id) && s.differsInName(f, b)
	}
	// Copies show the same sign, and nothing says which of them is the original.
	alone := func(shows sign) sign {
		return func(f, b *file) bool {
			rivalFile := func(other *file) bool { return other != f && other.record == nil && shows(other, b) }
			rivalBase := func(other *file) bool { return other != b && other.record != nil && shows(f, other) }
			return shows(f, b) && !slices.ContainsFunc(free, rivalFile) && !slices.ContainsFunc(bases, rivalBase)
		}
	}
	return []sign{
		// The file is where it was.
		func(f, b *file) bool { return f.path == b.path && f.name == b.name && f.exportID == b.exportID },
		// It was only moved, perhaps to where another one was.
		func(f, b *file) bool { return f.sum == b.sum && f.name == b.name },
		// It is where it was, with another name, or has gained or lost its id.
		func(f, b *file) bool { return f.path == b.path && sameID(f, b) },
		func(f, b *file) bool { return f.path == b.path && f.name == b.name && !s.otherID(f, b) },
		// It is an export, and was moved.
		func(f, b *file) bool { return f.name == b.name && sameID(f, b) },
		// Its workflow was renamed, perhaps to what another one was called.
		func(f, b *file) bool { return inPlace(f, b) && f.outline == b.outline },
		// It was moved and edited, or converted.
		func(f, b *file) bool { return f.name == b.name && f.exportID == b.exportID },
		func(f, b *file) bool { return f.name == b.name && !s.otherID(f, b) },
		// It is an export that was moved, and its workflow renamed.
		alone(sameID),
		// It was exported anew, from another instance.
		func(f, b *file) bool { return f.path == b.path && f.name == b.name && !s.exportsAnother(f, b) },
		func(f, b *file) bool { return f.name == b.name && !s.exportsAnother(f, b) },
		// Its workflow was renamed and edited.
		inPlace,
		// It was moved, and its workflow renamed.
		alone(onlyRenamed),
	}
}

// sameID reports whether a file gives the id that a base's file gave, or that its workflow has on this instance.
func sameID(f, b *file) bool {
	return f.exportID != "" && (f.exportID == b.exportID || f.exportID == b.id)
}

// otherID reports whether the export of another workflow may have been saved over a base's file.
func (s *session) otherID(f, b *file) bool {
	return f.exportID != "" && b.exportID != "" && !sameID(f, b) || s.exportsAnother(f, b)
}

// exportsAnother reports whether a file has the id and the name of a workflow of this instance that is not the base's.
func (s *session) exportsAnother(f, b *file) bool {
	return !sameID(f, b) && slices.Contains(s.named[f.name], f.exportID)
}

// differsInName reports whether a file says what a base says, apart from the workflow's name.
func (s *session) differsInName(f, b *file) bool {
	defer f.close()
	defer b.close()
	if s.openFile(f) != nil || s.openFile(b) != nil {
		return false
	}
	f.workflow.JSON().Set("name", jsontree.NewString(b.name))
	return s.standsFor(f.workflow, b.base)
}

// claimExported pairs the files of a backup with the workflows that they were made from, even among namesakes.
func (s *session) claimExported(files []*file) {
	held := map[string]bool{}
	for _, f := range files {
		held[f.id] = true
	}
	for _, f := range files {
		if f.id == "" && !f.archived && !held[f.exportID] && slices.Contains(s.named[f.name], f.exportID) {
			f.id = f.exportID
			held[f.id] = true
		}
	}
}

// claim finds the workflow that a file without a base stands for, by its name. Files may share a name only if
// their ids tell them apart.
func (s *session) claim(f *file, files []*file) error {
	if f.id != "" || f.archived {
		return nil
	}
	free, rivals := slices.Clone(s.named[f.name]), 0
	for _, other := range files {
		holds := slices.Contains(s.named[f.name], other.id)
		if other == f || !holds && (other.source == nil || other.archived || other.name != f.name) {
			continue
		}
		if f.exportID == "" || other.exportID == "" || f.exportID == other.exportID {
			return problem.New(problem.InvalidArguments, "%s also stands for the workflow %q", other.path, f.name).
				WithHint("Give them names of their own.")
		}
		free = without(free, []string{other.id})
		if other.id == "" {
			rivals++
		}
	}
	if len(free) > 1 || len(free) == 1 && rivals > 0 {
		return problem.New(problem.InvalidArguments, "the instance has %d workflows named %q, and nothing says which this file stands for", len(s.named[f.name]), f.name).
			WithHint("Give them names of their own.")
	}
	if len(free) == 1 {
		f.id = free[0]
	}
	return nil
}
