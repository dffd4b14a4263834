package gitsync

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
	"github.com/sluice-mcp/sluice/internal/transform/edit"
)

// localise turns the merged file into what this instance stores: its ids, its secrets and its pinned data.
func (p *pusher) localise(j *job) (*edit.Result, error) {
	wf, nodes := j.merged.Clone(), map[string]workflow.Node{}
	result := &edit.Result{AddTags: tagsOf(wf), Renamed: map[string]string{}, Warnings: slices.Concat(j.literals.notes(), j.warnings, p.renameNotes(j))}
	var stored *workflow.Workflow
	var hidden *jsontree.Value
	redactor := p.Call("").Redactor
	wf.JSON().Delete("tags")
	if j.theirs != nil {
		wf = j.writeOut(wf)
		stored = j.theirs.stored
		hidden = j.theirs.hidden.JSON()
		redactor = j.theirs.redactor
		for _, n := range j.theirs.hidden.Nodes() {
			nodes[n.ID()] = n
		}
		keepUnsetSettings(wf, stored)
		result.AddTags = without(result.AddTags, tagsOf(stored))
		result.RemoveTags = without(tagsOf(stored), tagsOf(j.merged))
	}
	p.resolveCredentials(wf, nodes)
	if err := cmp.Or(unmark(wf, hidden, nodes), p.resolveTables(wf, nodes), p.resolveWorkflows(j, wf, stored), p.resolveCallers(j, wf, stored)); err != nil {
		return nil, err
	}
	var err error
	result.Workflow, err = redactor.Restore(wf, stored)
	if err != nil || stored == nil {
		return result, err
	}
	pinned := jsontree.NewObject()
	for _, n := range wf.Nodes() {
		if was := nodes[n.ID()].Name(); was != "" {
			pinned.Set(n.Name(), stored.JSON().Get("pinData", was))
			if was != n.Name() {
				result.Renamed[was] = n.Name()
			}
		}
	}
	result.Workflow.JSON().Set("pinData", stored.JSON().Get("pinData"))
	if stored.JSON().Get("pinData").Len() > 0 {
		result.Workflow.JSON().Set("pinData", pinned)
	}
	return result, nil
}

// keepUnsetSettings puts back what a file leaves out for having no value, as n8n's API cannot remove most settings.
func keepUnsetSettings(wf, stored *workflow.Workflow) {
	for key, value := range stored.Settings().Members() {
		if isUnset(value) && !wf.Settings().Has(key) {
			wf.Settings().Set(key, value.Clone())
		}
	}
}

// renameNotes warns that a new name does not reach the files of the callers by itself.
func (p *pusher) renameNotes(j *job) []string {
	if j.theirs == nil || j.theirs.portable.Name() == j.merged.Name() {
		return nil
	}
	for _, other := range p.listed {
		if slices.ContainsFunc(other.needs, func(n need) bool { return n.isWorkflow() && n.id == j.id }) {
			return []string{"other workflows refer to this one; after the push, a pull writes its new name into their files"}
		}
	}
	return nil
}

// The functions below give each name in a file its id on the instance, in place. A name that has none stays as it is,
// which n8n stores in a draft, and is resolved by a later push.

// resolveCredentials lets a node keep the credential of that name that it has. before has the stored nodes by id.
func (s *session) resolveCredentials(wf *workflow.Workflow, before map[string]workflow.Node) {
	for _, n := range wf.Nodes() {
		for kind, ref := range credentialsOf(n) {
			name := ref.Get("name").Str()
			had, id := before[n.ID()].Credentials().Get(kind), s.credentials.sole(kind+" "+name)
			switch {
			case name == "":
			case had != nil && s.credentialName(kind, had) == name && (had.Get("id").Text() != "" || id == ""):
				ref.Replace(had.Clone())
			case id != "":
				ref.Set("id", jsontree.NewString(id))
			}
		}
	}
}

// resolveTables lets a node keep the table of that name that it has.
func (s *session) resolveTables(wf *workflow.Workflow, before map[string]workflow.Node) error {
	for n, locator := range tableLocators(wf) {
		name, named := strings.CutPrefix(locator.Get("value").Str(), tableByName)
		had := before[n.ID()].Parameters().Get("dataTableId")
		hadID, cached := had.Get("value").Str(), had.Get("cachedResultName").Str()
		switch id := s.tables.sole(name); {
		case !named:
		case cmp.Or(s.tables.names[hadID], cached) == name:
			locator.Replace(had.Clone().Set("mode", locator.Get("mode")))
		case s.tables.unread != nil && hadID != tableByName+name:
			return problem.New(problem.From(s.tables.unread).Code, "the data table %q cannot be looked up: %w", name, s.tables.unread)
		case id != "":
			locator.Set("value", jsontree.NewString(id))
			if locator.Get("mode").Str() == "list" {
				locator.Set("cachedResultName", jsontree.NewString(name))
			}
		}
	}
	return nil
}

// resolveWorkflows sees to sub-workflows and the error workflow. stored may be nil.
func (p *pusher) resolveWorkflows(j *job, wf, stored *workflow.Workflow) error {
	used := map[string]*jsontree.Value{}
	if stored != nil {
		for value, picker := range references(stored) {
			used[value.Text()] = cmp.Or(picker, used[value.Text()], value)
		}
	}
	for value, picker := range references(wf) {
		name, named := strings.CutPrefix(value.Text(), byName)
		if !named {
			continue
		}
		id, err := p.target(j, name, used)
		if err != nil {
			return err
		}
		if id == "" {
			continue
		}
		value.Replace(jsontree.NewString(id))
		if picker != nil && picker.Get("mode").Str() == "list" {
			picker.Set("cachedResultName", cmp.Or(used[id].Get("cachedResultName"), jsontree.NewString(name))).Set("cachedResultUrl", used[id].Get("cachedResultUrl"))
		}
	}
	return nil
}

// resolveCallers sees to the allowed callers. stored may be nil.
func (p *pusher) resolveCallers(j *job, wf, stored *workflow.Workflow) error {
	callers := callersOf(wf)
	for i, caller := range callers {
		if name, named := strings.CutPrefix(caller, byName); named {
			id, err := p.target(j, name, nil)
			if err != nil {
				return err
			}
			callers[i] = cmp.Or(id, caller)
		}
	}
	setCallers(wf, callers)
	if slices.Equal(callers, callersOf(stored)) && len(callers) > 0 {
		wf.Settings().Set(callersSetting, stored.Settings().Get(callersSetting))
	}
	return nil
}

// target prefers the workflow that the file names by its id, then the one of that name that is called already, then the
// folder's, then the instance's. It is "" for one that does not exist yet.
func (p *pusher) target(j *job, name string, used map[string]*jsontree.Value) (string, error) {
	var known []string
	for id := range used {
		if p.listed[id] != nil && p.listed[id].Name() == name {
			known = append(known, id)
		}
	}
	switch jobs := p.byName[name]; {
	case j.callees[name] != nil:
		return j.callees[name].id, nil
	case len(known) == 1:
		return known[0], nil
	case len(known) > 1 || len(jobs) > 1:
		return "", problem.New(problem.InvalidArguments, "several workflows are named %q", name).WithHint("Give them names of their own.")
	case len(jobs) == 1:
		return jobs[0].id, nil
	}
	return p.idNamed(name)
}
