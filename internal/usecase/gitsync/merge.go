package gitsync

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/sluice-mcp/sluice/internal/model/workflow"
	"github.com/sluice-mcp/sluice/internal/transform/edit"
	"github.com/sluice-mcp/sluice/internal/transform/merge"
)

// merging is a file joined with the instance's workflow.
type merging struct {
	// written is the completed file, and ours that with the marker for the literals that are no change.
	written, ours, merged *workflow.Workflow
	// writeOut undoes those markers.
	writeOut func(*workflow.Workflow) *workflow.Workflow
	literals literals
	// followed is set if completing the file took more than filling in: links or references had to follow a change.
	followed bool
	warnings []string
}

// merge joins an open file with the instance's workflow. Its error may be a *conflict.
func (s *session) merge(f *file, theirs *remote) (*merging, error) {
	if err := s.checkCredentials(f.workflow, theirs.stored); err != nil {
		return nil, err
	}
	f = f.withoutStaleMarkers(theirs.portable)
	base := f.base
	if base == nil || s.Overwrite {
		// n8n adds settings of its own, which are no difference.
		base = theirs.portable.Clone()
		base.JSON().Set("settings", base.Settings().Pick(f.workflow.Settings().Keys()...))
	}
	completed, err := s.complete(f.workflow, base)
	if err != nil {
		return nil, err
	}
	m := &merging{written: completed.Workflow, warnings: completed.Warnings}
	m.followed = len(completed.Renamed) > 0 || movesOutputs(base, m.written)
	ours := m.written.Clone()
	m.literals = s.weighLiterals(f, ours, theirs)
	m.ours, m.writeOut = s.markShared(ours, theirs)

	merged, conflicts := merge.Workflows(s.Catalog, base, m.ours, theirs.portable)
	if !s.Overwrite {
		conflicts = append(conflicts, m.literals.conflicts()...)
	}
	if len(conflicts) > 0 {
		return nil, conflictOf(conflicts...)
	}
	m.merged = tidy(merged)
	if f.base == nil && !s.Overwrite && !couldStemFrom(theirs.portable, m.merged) {
		c := conflictOf("the instance has a different workflow of this name, and no base says which side changed")
		c.changes = s.changes(theirs.portable, m.merged)
		return nil, c
	}
	return m, nil
}

// couldStemFrom reports whether the instance's workflow is what a push of the file creates, or has created when it is
// cut short: n8n takes the tags, and on some releases the description, only once the workflow is there.
func couldStemFrom(theirs, ours *workflow.Workflow) bool {
	ours = ours.Clone()
	for _, key := range []string{"tags", "description"} {
		if !theirs.JSON().Has(key) {
			ours.JSON().Delete(key)
		}
	}
	return !differs(theirs, ours)
}

// mergeNew is merge for a file that has no workflow on the instance yet.
func (s *session) mergeNew(f *file) (*merging, error) {
	if err := s.checkCredentials(f.workflow, nil); err != nil {
		return nil, err
	}
	completed, err := s.complete(f.workflow, nil)
	if err != nil {
		return nil, err
	}
	wf := completed.Workflow
	return &merging{ours: wf, merged: wf, warnings: completed.Warnings, literals: s.weighLiterals(f, wf, nil)}, nil
}

// movesOutputs reports whether a node's outputs have changed their places since the base.
func movesOutputs(base, wf *workflow.Workflow) bool {
	before := pairNodes(wf, base)
	return slices.ContainsFunc(wf.Nodes(), func(n workflow.Node) bool { return edit.MovesOutputs(before[n.Name()], n) })
}

// linkedAsInABase reports whether some instance has had a file's node with these outputs and these links. They are
// then no oversight, and what was tried on staging must reach production as it is.
func (s *session) linkedAsInABase(wf *workflow.Workflow, n workflow.Node) bool {
	linksIn := func(version *workflow.Workflow) []workflow.Edge {
		return slices.DeleteFunc(version.Edges(), func(link workflow.Edge) bool { return link.From != n.Name() })
	}
	instances, _ := os.ReadDir(filepath.Join(s.Dir, ".sluice")) // a base that cannot be read vouches for nothing
	for _, instance := range instances {
		records, _ := readRecords(filepath.Join(s.Dir, ".sluice", instance.Name()))
		for _, r := range records {
			if r.readWhole() != nil {
				continue
			}
			base, _ := workflow.From(r.Workflow) // It is an object.
			there, found := base.Node(n.Name())
			if found && base.Name() == wf.Name() && !edit.MovesOutputs(there, n) && slices.Equal(linksIn(base), linksIn(wf)) {
				return true
			}
		}
	}
	return false
}
