package gitsync

import (
	"cmp"
	"slices"
	"sync"

	"github.com/google/uuid"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
	"github.com/sluice-mcp/sluice/internal/transform/edit"
)

var fileKeys = []string{"name", "description", "tags", "settings", "nodes", "connections", "nodeGroups"}

// tagsOf reads tags as n8n gives them and as files hold them.
func tagsOf(wf *workflow.Workflow) (names []string) {
	for _, tag := range wf.JSON().Get("tags").Items() {
		names = append(names, cmp.Or(tag.Get("name"), tag).Str())
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// ordered has the first keys first, and the others sorted.
func ordered(object *jsontree.Value, first ...string) *jsontree.Value {
	return object.Pick(append(first, slices.Sorted(slices.Values(object.Keys()))...)...)
}

// tidy returns a copy with only what belongs in a file, in a fixed order.
func tidy(wf *workflow.Workflow) *workflow.Workflow {
	wf = wf.Clone()
	root, tags, nodes := wf.JSON(), textList(tagsOf(wf)), jsontree.NewArray()
	for _, n := range wf.Nodes() {
		if n.Parameters().Absent() { // n8n stores none as {}
			n.JSON().Set("parameters", jsontree.NewObject())
		}
		nodes.Append(ordered(n.JSON(), "name", "id", "type", "typeVersion", "position"))
	}
	root.Set("tags", tags).Set("nodes", nodes).Set("settings", ordered(wf.Settings())).Set("connections", ordered(root.Get("connections")))
	dropUnsetSettings(wf)
	for _, key := range []string{"description", "tags", "nodeGroups"} {
		if root.Get(key).Len() == 0 && root.Get(key).Str() == "" {
			root.Delete(key)
		}
	}
	root.Replace(root.Pick(fileKeys...))
	return wf
}

// isUnset is true of what n8n's editor stores for a setting without a value. Its API refuses or drops most of these.
func isUnset(setting *jsontree.Value) bool {
	return setting.Absent() || setting.Is(jsontree.String) && (setting.Str() == "" || setting.Str() == "DEFAULT")
}

func dropUnsetSettings(wf *workflow.Workflow) {
	for _, key := range slices.Clone(wf.Settings().Keys()) {
		if isUnset(wf.Settings().Get(key)) {
			wf.Settings().Delete(key)
		}
	}
}

// complete fills in what a person may leave out of a file, from before where that has it. before may be nil.
// The same file gets the same ids, so that a push after an approval asks for what was approved.
func (s *session) complete(written, before *workflow.Workflow) (*edit.Result, error) {
	last := uuid.NewSHA1(uuid.Nil, written.JSON().Canonical())
	options := edit.Options{Catalog: s.Catalog, NewID: func() string {
		last = uuid.NewSHA1(last, nil)
		return last.String()
	}}
	own := s.nameReferences(tidy(written))
	options.LinksFit = func(n workflow.Node) bool { return s.linkedAsInABase(own, n) }
	sent := own.Clone()
	sent.JSON().Set("tags", nil).Ensure("nodeGroups", jsontree.Array)
	var result *edit.Result
	var err error
	if before == nil {
		result, err = edit.Import(sent, options)
	} else {
		result, err = edit.Replace(lendable(before, own), sent, options)
	}
	if err != nil {
		return nil, err
	}
	if before != nil && len(result.Renamed) == 0 {
		// What nobody touched is not repaired.
		had, has := before.NodesByName(), own.NodesByName()
		for _, n := range result.Workflow.Nodes() {
			if old := had[n.Name()].JSON(); old != nil && jsontree.Equal(old, has[n.Name()].JSON()) {
				n.JSON().Replace(old.Clone())
			}
		}
	}
	settleConditions(result.Workflow, own, before)
	for key, value := range result.Workflow.Settings().Members() {
		if !own.Settings().Has(key) && (key == edit.OrderSetting || jsontree.Equal(value, impliedSettings().Get(key))) {
			own.Settings().Set(key, value)
		}
	}
	for _, key := range []string{"description", "tags", "settings"} {
		result.Workflow.JSON().Set(key, own.JSON().Get(key))
	}
	result.Workflow = tidy(result.Workflow)
	return result, nil
}

// settleConditions gives a file's conditions the same options each time, in place. Those that the file leaves out
// stay as they were before. New ones that n8n's editor wrote get none added, as a later default could change the outcome.
func settleConditions(completed, own, before *workflow.Workflow) {
	written, earlier := own.NodesByName(), map[string]workflow.Node{}
	if before != nil {
		earlier = pairNodes(completed, before)
	}
	for _, n := range completed.Nodes() {
		n.Parameters().Walk(nil, func(path jsontree.Path, filter *jsontree.Value) bool {
			if !filter.Get("conditions").Is(jsontree.Array) || !filter.Get("options").Is(jsontree.Object) {
				return true
			}
			if given := written[n.Name()].Parameters().Find(path).Get("options"); given.Has("caseSensitive") && given.Has("typeValidation") {
				filter.Set("options", given.Clone())
			}
			for key, value := range earlier[n.Name()].Parameters().Find(path).Get("options").Members() {
				if !filter.Get("options").Has(key) {
					filter.Get("options").Set(key, value.Clone())
				}
			}
			return false
		})
	}
}

// impliedSettings are those that n8n adds by itself. They say what their absence says, so a file need not have them.
var impliedSettings = sync.OnceValue(func() *jsontree.Value {
	return jsontree.MustParse(`{"callerPolicy":"workflowsFromSameOwner","availableInMCP":false,"binaryMode":"separate","timeSavedMode":"fixed"}`)
})

// lendable drops the nodes' optional fields, since in a file to leave one out is to remove it.
func lendable(before, own *workflow.Workflow) *workflow.Workflow {
	before = before.Clone()
	has := own.NodesByName()
	for _, n := range before.Nodes() {
		keys := []string{"name", "id", "type", "typeVersion", "position", "webhookId"}
		if same := has[n.Name()].JSON(); same == nil || same.Has("parameters") {
			keys = append(keys, "parameters")
		}
		if n.HasErrorOutput() && has[n.Name()].HasErrorOutput() { // the output has to be seen to move
			keys = append(keys, "onError")
		}
		n.JSON().Replace(n.JSON().Pick(keys...))
	}
	return before
}
