package gitsync

import (
	"slices"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
	"github.com/sluice-mcp/sluice/internal/transform/diff"
)

// valueBytes is how much of a changed value is shown.
const valueBytes = 200

// compare sees tags as files hold them.
func compare(before, after *workflow.Workflow) *diff.Diff {
	var both [2]*workflow.Workflow
	for i, wf := range []*workflow.Workflow{before, after} {
		if wf == nil {
			continue
		}
		tags := jsontree.NewArray()
		for _, name := range tagsOf(wf) {
			tags.Append(jsontree.NewObject().Set("name", jsontree.NewString(name)))
		}
		both[i] = wf.Clone()
		both[i].JSON().Set("tags", tags)
	}
	return diff.Compare(both[0], both[1])
}

func same(a, b *workflow.Workflow) bool { return compare(a, b).Empty() }

// differs does not count moves.
func differs(a, b *workflow.Workflow) bool {
	d := compare(a, b)
	d.Moved = nil
	return !d.Empty()
}

// changedSince does not count the settings that only theirs has, as n8n adds some by itself.
func changedSince(base, theirs *workflow.Workflow) bool {
	theirs = theirs.Clone()
	theirs.JSON().Set("settings", theirs.Settings().Pick(base.Settings().Keys()...))
	return differs(base, theirs)
}

// sameSteps reports whether two versions have the same nodes and links, which is what publishing puts in force.
func sameSteps(a, b *workflow.Workflow) bool {
	d := diff.Compare(namesForIDs(a), namesForIDs(b))
	return len(d.Added)+len(d.Removed)+len(d.Changed)+len(d.LinksAdded)+len(d.LinksRemoved) == 0
}

// namesForIDs returns a copy in which each node's id is its name. A merge leaves an instance its own ids, so a file's
// may differ from them for good.
func namesForIDs(wf *workflow.Workflow) *workflow.Workflow {
	wf = wf.Clone()
	names := map[string]string{}
	for _, n := range wf.Nodes() {
		names[n.ID()] = n.Name()
		n.JSON().Set("id", jsontree.NewString(n.Name()))
	}
	for _, group := range wf.JSON().Get("nodeGroups").Items() {
		for _, id := range group.Get("nodeIds").Items() {
			id.Replace(jsontree.NewString(names[id.Str()]))
		}
	}
	return wf
}

func (s Service) changes(before, after *workflow.Workflow) []string {
	redactor := s.Call("").Redactor
	return compare(redactor.Workflow(before), redactor.Workflow(after)).Lines(valueBytes)
}

func without(all, some []string) []string {
	return slices.DeleteFunc(all, func(name string) bool { return slices.Contains(some, name) })
}
