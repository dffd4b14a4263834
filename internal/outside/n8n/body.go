package n8n

import (
	"cmp"
	"slices"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
)

// Body is a prepared write. It is plain data, shares nothing with its sources and survives a JSON round trip.
type Body struct {
	// JSON is the exact request.
	JSON *jsontree.Value `json:"json"`
	// Draft asks n8n not to publish the save.
	Draft bool `json:"draft,omitzero"`
	// Description belongs to a new workflow. n8n takes it only in an update, which then follows the creation.
	Description string `json:"description,omitzero"`
	// Echoed names the settings in JSON that the edit did not change. Only these may be left out if n8n refuses them.
	Echoed []string `json:"echoed,omitzero"`
	// Doubtful names those of Echoed that the instance may not know, the likeliest first.
	Doubtful []string `json:"doubtful,omitzero"`
}

// transientNodeKeys are bookkeeping that n8n works out again.
var transientNodeKeys = []string{"issues", "createdAt", "updatedAt"}

// CreateBody prepares the creation of wf. Tags have their own call, and ids and other fields that n8n owns are left out.
func (a Abilities) CreateBody(wf *workflow.Workflow) (Body, error) {
	root := wf.JSON()
	request, err := a.graph(root, nil, "Leave that field out.")
	if err != nil {
		return Body{}, err
	}
	body := Body{JSON: request.Set("settings", chosenSettings(wf.Settings())), Draft: a.DraftSaves}
	for _, key := range []string{"description", "nodeGroups", "pinData", "staticData", "parentFolderId", "projectId"} {
		switch value := root.Get(key); {
		case empty(value):
		case slices.Contains(a.CreateKeys, key):
			request.Set(key, value.Clone())
		case key == "description" && value.Is(jsontree.String) && slices.Contains(a.UpdateKeys, key):
			body.Description = value.Str()
		default:
			return Body{}, unwritable(key)
		}
	}
	return body, nil
}

// UpdateBody prepares the write that turns stored into next.
// A required field or staticData that next lacks stays as it is; a description, pinData or nodeGroups that it lacks is removed.
func (a Abilities) UpdateBody(stored, next *workflow.Workflow) (Body, error) {
	before, after := stored.JSON(), next.JSON()
	request, err := a.graph(after, before, "Make this edit in n8n's editor, or give the field up: updateNode with that field set to null.")
	if err != nil {
		return Body{}, err
	}
	body := Body{JSON: request, Draft: a.DraftSaves}
	if err := a.addSettings(&body, stored.Settings(), firstPresent(next.Settings(), stored.Settings())); err != nil {
		return Body{}, err
	}
	for key, value := range optionalChanges(before, after).Members() {
		if !slices.Contains(a.UpdateKeys, key) {
			return Body{}, unwritable(key)
		}
		request.Set(key, value.Clone())
	}
	return body, nil
}

// optionalChanges returns the fields that differ among those that n8n keeps when they are left out.
func optionalChanges(before, after *jsontree.Value) *jsontree.Value {
	changes := jsontree.NewObject()
	changed := func(key string) bool {
		old, value := before.Get(key), after.Get(key)
		return (!empty(old) || !empty(value)) && !jsontree.Equal(old, value)
	}
	for key, none := range jsontree.MustParse(`{"description":"","nodeGroups":[],"pinData":{}}`).Members() {
		if changed(key) {
			changes.Set(key, firstPresent(after.Get(key), none))
		}
	}
	// Runs write staticData, so sending back what was read could undo them.
	if changed("staticData") {
		changes.Set("staticData", after.Get("staticData"))
	}
	changes.Set("parentFolderId", after.Get("parentFolderId"))
	if changed("projectId") && !empty(after.Get("projectId")) {
		changes.Set("projectId", after.Get("projectId"))
	}
	return changes
}

// graph returns the name, nodes and connections of root, or of fallback where root has none.
func (a Abilities) graph(root, fallback *jsontree.Value, lossHint string) (*jsontree.Value, error) {
	field := func(key string) *jsontree.Value { return firstPresent(root.Get(key), fallback.Get(key)) }
	name, nodes := field("name"), cmp.Or(field("nodes"), jsontree.NewArray())
	if name.Str() == "" {
		return nil, problem.New(problem.InvalidArguments, "a workflow needs a name")
	}
	if !nodes.Is(jsontree.Array) {
		return nil, problem.New(problem.InvalidArguments, "nodes must be a list, not %s", nodes.Kind())
	}
	if settings := field("settings"); settings != nil && !settings.Is(jsontree.Object) {
		return nil, problem.New(problem.InvalidArguments, "settings must be an object, not %s", settings.Kind())
	}
	writable := jsontree.NewArray()
	for i, node := range nodes.Items() {
		if !node.Is(jsontree.Object) {
			return nil, problem.New(problem.InvalidArguments, "nodes[%d] must be an object, not %s", i, node.Kind())
		}
		if err := checkReferences(node); err != nil {
			return nil, err
		}
		kept, lost := a.writableNode(withWholeReferences(node))
		if lost != "" {
			return nil, problem.New(problem.WouldLoseData, "node %q has the field %q, which n8n's API does not accept, so saving would drop it",
				node.Get("name").Str(), lost).WithHint("%s", lossHint)
		}
		writable.Append(kept)
	}
	return jsontree.NewObject().
		Set("name", name.Clone()).
		Set("nodes", writable).
		Set("connections", cmp.Or(field("connections"), jsontree.NewObject()).Clone()), nil
}

// writableNode copies what n8n accepts of a node, or names a field whose content that would lose.
func (a Abilities) writableNode(node *jsontree.Value) (kept *jsontree.Value, lost string) {
	kept = jsontree.NewObject()
	for key, value := range node.Members() {
		switch {
		case value.Absent(): // n8n refuses null even for the fields that it knows.
		case slices.Contains(a.NodeKeys, key):
			kept.Set(key, value.Clone())
		case !empty(value) && !slices.Contains(transientNodeKeys, key):
			return nil, key
		}
	}
	return kept, ""
}

func unwritable(key string) error {
	if key == "projectId" {
		return problem.New(problem.InvalidArguments, "this n8n's API does not accept projectId in this request").
			WithHint("Save the workflow without it, then transfer it to the project.")
	}
	return problem.New(problem.WouldLoseData, "this n8n's API does not accept %q, so it would not be saved", key).
		WithHint("Leave it as it is and set it in n8n's editor, or upgrade n8n.")
}

// empty is true of missing, null, "", [] and {}.
func empty(value *jsontree.Value) bool { return value.Len() == 0 && value.Text() == "" }

func firstPresent(values ...*jsontree.Value) *jsontree.Value {
	for _, value := range values {
		if !value.Absent() {
			return value
		}
	}
	return nil
}
