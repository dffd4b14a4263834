package gitsync

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/model/catalog"
	"github.com/sluice-mcp/sluice/internal/model/nodefacts"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
)

// A file refers to workflows, credentials and data tables by name, as their ids differ from instance to instance.
const (
	byName      = "workflow:"
	tableByName = "table:"
	// callersSetting lists, with commas between them, the workflows that may call this one.
	callersSetting = "callerIds"
)

// references yields each value that names another workflow, with the picker that holds it, if any.
func references(wf *workflow.Workflow) iter.Seq2[*jsontree.Value, *jsontree.Value] {
	return func(yield func(value, picker *jsontree.Value) bool) {
		found := []nodefacts.Call{{Value: wf.Settings().Get("errorWorkflow")}}
		for _, n := range wf.Nodes() {
			if call := nodefacts.Of(n, nil).Call(); call.Source == nodefacts.Stored {
				found = append(found, call)
			}
		}
		for _, call := range found {
			value, picker := call.Value, call.Selector
			if value.Text() != "" && value.Text() != "DEFAULT" && !catalog.IsExpression(value) && !yield(value, picker) {
				return
			}
		}
	}
}

// called lists the names of the workflows that a file refers to.
func called(wf *workflow.Workflow) (names []string) {
	for value := range references(wf) {
		if name, ok := strings.CutPrefix(value.Text(), byName); ok {
			names = append(names, name)
		}
	}
	return names
}

func callersOf(wf *workflow.Workflow) (callers []string) {
	if wf == nil {
		return nil
	}
	for caller := range strings.SplitSeq(wf.Settings().Get(callersSetting).Str(), ",") {
		if caller = strings.TrimSpace(caller); caller != "" {
			callers = append(callers, caller)
		}
	}
	return callers
}

// setCallers leaves the spelling of a list that has not changed.
func setCallers(wf *workflow.Workflow, callers []string) {
	if !slices.Equal(callers, callersOf(wf)) {
		wf.Settings().Set(callersSetting, jsontree.NewString(strings.Join(callers, ", ")))
	}
}

func fitsCallers(name string) bool {
	return !strings.Contains(name, ",") && name == strings.TrimSpace(name)
}

// replaceWorkflows changes, in place, each reference to a workflow and each allowed caller.
func replaceWorkflows(wf *workflow.Workflow, with func(reference string, isCaller bool) string) {
	for value := range references(wf) {
		if other := with(value.Text(), false); other != value.Text() {
			value.Replace(jsontree.NewString(other))
		}
	}
	callers := callersOf(wf)
	for i, caller := range callers {
		callers[i] = with(caller, true)
	}
	setCallers(wf, callers)
}

// tableLocators yields each node that chooses a data table by its id, with that choice.
func tableLocators(wf *workflow.Workflow) iter.Seq2[workflow.Node, *jsontree.Value] {
	return func(yield func(workflow.Node, *jsontree.Value) bool) {
		for _, n := range wf.Nodes() {
			locator := n.Parameters().Get("dataTableId")
			if id := locator.Get("value"); locator.Get("mode").Str() != "name" && id.Str() != "" && !catalog.IsExpression(id) && !yield(n, locator) {
				return
			}
		}
	}
}

// credentialsOf yields, by type, a node's references to stored credentials. One that n8n's gateway manages is none.
func credentialsOf(n workflow.Node) iter.Seq2[string, *jsontree.Value] {
	return func(yield func(string, *jsontree.Value) bool) {
		for kind, ref := range n.Credentials().Members() {
			if !ref.Get("__aiGatewayManaged").True() && !yield(kind, ref) {
				return
			}
		}
	}
}

// nameReferences replaces the instance's ids by names, in place.
func (s *session) nameReferences(wf *workflow.Workflow) *workflow.Workflow {
	replaceWorkflows(wf, func(id string, isCaller bool) string {
		other := s.listed[id]
		// A caller's name has to lead back to the id.
		if other == nil || isCaller && (!s.has(id) || len(s.named[other.Name()]) != 1 || !fitsCallers(other.Name())) {
			return id
		}
		return byName + other.Name()
	})
	for _, picker := range references(wf) {
		if picker != nil {
			picker.Set("cachedResultUrl", nil).Set("cachedResultName", nil)
		}
	}
	s.nameResources(wf)
	return wf
}

// nameResources is nameReferences for credentials and data tables.
func (s *session) nameResources(wf *workflow.Workflow) {
	for _, n := range wf.Nodes() {
		for kind, ref := range credentialsOf(n) {
			s.nameCredential(kind, ref)
		}
	}
	for _, locator := range tableLocators(wf) {
		if name := s.tableName(locator.Get("value").Str(), locator.Get("cachedResultName").Str()); name != "" {
			locator.Set("value", jsontree.NewString(tableByName+name)).Set("cachedResultName", nil).Set("cachedResultUrl", nil)
		}
	}
}

func (s *session) nameCredential(kind string, ref *jsontree.Value) {
	if name := s.credentialName(kind, ref); name != "" {
		if ref.Is(jsontree.String) { // as early releases of n8n wrote it
			ref.Replace(jsontree.NewObject())
		}
		ref.Set("id", nil).Set("name", jsontree.NewString(name))
	} else if ref.Is(jsontree.Object) {
		// The empty name and the null id that a push has added are no change.
		ref.Delete("name")
		if ref.Get("id").Absent() {
			ref.Delete("id")
		}
	}
}

// credentialName prefers the credential's own name to the node's copy, which a rename leaves behind.
func (s *session) credentialName(kind string, ref *jsontree.Value) string {
	return cmp.Or(s.credentials.names[kind+" "+ref.Get("id").Text()], cmp.Or(ref.Get("name"), ref).Str())
}

// checkCredentials refuses a node that gives one credential's id with another's name, as after an edit of the name
// alone. n8n would go by the id. That is no doubt if the stored workflow, which may be nil, has the same pair.
func (s *session) checkCredentials(wf, stored *workflow.Workflow) error {
	counterparts := map[string]workflow.Node{}
	if stored != nil {
		counterparts = pairNodes(wf, stored)
	}
	for _, n := range wf.Nodes() {
		for kind, ref := range credentialsOf(n) {
			written, meant := ref.Get("name").Str(), s.credentialName(kind, ref)
			had := counterparts[n.Name()].Credentials().Get(kind)
			if written == "" || written == meant || jsontree.Equal(ref, had) {
				continue
			}
			if len(s.credentials.ids[kind+" "+written]) == 0 && wasRenamed(ref, had) {
				continue
			}
			return problem.New(problem.InvalidArguments, "the node %q names the credential %q, but gives the id of %q", n.Name(), written, meant).
				WithHint("Remove the id, or correct the name.")
		}
	}
	return nil
}

// wasRenamed reports whether a reference's id can be trusted over a name that no credential has. Early releases of n8n
// counted their ids, so one that comes from another instance may be any credential's. had is the stored node's reference.
func wasRenamed(ref, had *jsontree.Value) bool {
	id := ref.Get("id").Text()
	counted := strings.Trim(id, "0123456789") == ""
	return !counted || id == had.Get("id").Text()
}

// tableName is the name by which a file knows a table, or "" if the id has to stay. cached is the node's copy of it.
func (s *session) tableName(id, cached string) string {
	if name, named := strings.CutPrefix(id, tableByName); named {
		return name
	}
	name := cmp.Or(s.tables.names[id], cached)
	if s.tables.unread != nil || len(s.tables.ids[name]) > 1 {
		return ""
	}
	return name
}
