package gitsync

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/format/workfile"
	"github.com/sluice-mcp/sluice/internal/model/redact"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
)

// carry makes the change from before to next in written, which says what before says in its own way: in another
// order, or with ids for names. It changes none of the three, and returns written itself if there is no change.
func carry(written, before, next *jsontree.Value) *jsontree.Value {
	switch {
	case jsontree.Equal(before, next):
		return written
	case written.Kind() != next.Kind() || before.Kind() != next.Kind() || written.Len() != before.Len():
		return next // What written has beyond before, such as a credential's id, belongs to the old value.
	case next.Is(jsontree.Object):
		return carryMembers(written, before, next)
	case next.Is(jsontree.Array) && next.Len() == before.Len():
		list := jsontree.NewArray()
		for i, item := range next.Items() {
			list.Append(carry(written.At(i), before.At(i), item))
		}
		return list
	}
	return next
}

// carryMembers keeps the members that only written has.
func carryMembers(written, before, next *jsontree.Value) *jsontree.Value {
	object := written.Pick(written.Keys()...)
	for _, key := range before.Keys() {
		if !next.Has(key) {
			object.Delete(key)
		}
	}
	for key, value := range next.Members() {
		object.Set(key, carry(written.Get(key), before.Get(key), value))
	}
	return object
}

// rewritten is a file's workflow as it is written, with the changes that make it stand for next. All else stays: the
// fields of an export, its ids, and what the file leaves out. completed has the ids of the file's nodes, and may be nil.
func (s *session) rewritten(f *file, completed, next *workflow.Workflow) *workflow.Workflow {
	written, before := f.source.written(f.index), s.nameReferences(tidy(f.workflow))
	rest := []string{"name", "description", "settings", "connections", "nodeGroups"}
	wanted := next.JSON().Pick(rest...).Clone()
	for key, value := range impliedSettings().Members() {
		if !before.Settings().Has(key) && jsontree.Equal(value, next.Settings().Get(key)) {
			wanted.Get("settings").Delete(key)
		}
	}
	root := carryMembers(written.JSON(), before.JSON().Pick(rest...), wanted)
	nodes, renamed := carryNodes(written, before, cmp.Or(completed, before), next)
	root.Set("nodes", nodes)
	if pinned := root.Get("pinData"); pinned.Len() > 0 {
		followed := jsontree.NewObject()
		for name, items := range pinned.Members() {
			if now, known := renamed[name]; !known || now != "" {
				followed.Set(cmp.Or(now, name), items)
			}
		}
		root.Set("pinData", followed)
	}
	isExport := f.exportID != "" && f.source.contents.Form() != workfile.Builder
	if !slices.Equal(tagsOf(before), tagsOf(next)) && !f.source.tagsAreApart(f.index) {
		root.Set("tags", carryTags(root.Get("tags"), tagsOf(next), isExport && f.source.contents.Form() == workfile.JSON))
	}
	wf, _ := workflow.From(root.Clone()) // It is an object.
	if isExport {
		s.spellAsExport(f, wf)
	}
	return wf
}

// carryNodes keeps the file's order, with new nodes last. renamed has each old node's name now, or "" if it is gone.
func carryNodes(written, before, completed, next *workflow.Workflow) (nodes *jsontree.Value, renamed map[string]string) {
	nodes, renamed = jsontree.NewArray(), map[string]string{}
	became, old, kept := pairNodes(completed, next), before.Nodes(), map[string]bool{}
	filled := completed.NodesByName()
	var grouped []string
	for _, group := range next.JSON().Get("nodeGroups").Items() {
		grouped = append(grouped, group.Get("nodeIds").Strings()...)
	}
	for i, n := range written.Nodes() {
		now := became[n.Name()]
		if now.JSON() == nil || kept[now.Name()] {
			renamed[n.Name()] = ""
			continue
		}
		renamed[n.Name()] = now.Name()
		kept[now.Name()] = true
		needsID := !n.JSON().Has("id") && slices.Contains(grouped, now.ID())
		// What was filled in for a node that has not changed stays out of the file. A marker may have to give way.
		if !needsID && jsontree.Equal(filled[n.Name()].JSON(), now.JSON()) && !redact.HasPlaceholder(n.JSON()) {
			nodes.Append(n.JSON())
			continue
		}
		wanted := now.JSON().Pick(now.JSON().Keys()...)
		for _, key := range []string{"id", "position", "webhookId"} {
			if !n.JSON().Has(key) && (key != "id" || !needsID) {
				wanted.Delete(key)
			}
		}
		nodes.Append(carry(n.JSON(), old[i].JSON(), wanted))
	}
	for _, n := range next.Nodes() {
		if !kept[n.Name()] {
			nodes.Append(n.JSON())
		}
	}
	return nodes, renamed
}

// carryTags keeps the tags that stay as they are written. In n8n's own files a tag is an object.
func carryTags(written *jsontree.Value, names []string, asObjects bool) *jsontree.Value {
	tags, added := jsontree.NewArray(), slices.Clone(names)
	for _, tag := range written.Items() {
		asObjects = tag.Is(jsontree.Object)
		if name := cmp.Or(tag.Get("name"), tag).Str(); slices.Contains(names, name) {
			tags.Append(tag)
			added = without(added, []string{name})
		}
	}
	for _, tag := range textList(added).Items() {
		if asObjects {
			tag = jsontree.NewObject().Set("name", tag)
		}
		tags.Append(tag)
	}
	return tags
}

// spellAsExport turns names into ids, in place, so that n8n can still import the file: those that the folder's files
// give themselves and, in an export of this very instance, the instance's.
func (s *session) spellAsExport(f *file, wf *workflow.Workflow) {
	isOwn := f.exportID == f.id
	replaceWorkflows(wf, func(reference string, _ bool) string {
		name, named := strings.CutPrefix(reference, byName)
		if !named || len(s.named[name]) != 1 {
			return reference
		}
		id := s.named[name][0]
		for exportID, sibling := range s.siblings.byExportID {
			if sibling != nil && sibling.id == id {
				return exportID
			}
		}
		if isOwn {
			return id
		}
		return reference
	})
	if !isOwn {
		return
	}
	for _, n := range wf.Nodes() {
		for kind, ref := range credentialsOf(n) {
			if id := s.credentials.sole(kind + " " + ref.Get("name").Str()); id != "" && !ref.Has("id") {
				ref.Set("id", jsontree.NewString(id))
			}
		}
	}
	_ = s.resolveTables(wf, nil) // a table that cannot be looked up keeps its name
}
