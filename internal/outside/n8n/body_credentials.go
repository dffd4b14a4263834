package n8n

import (
	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
)

// When a workflow is saved, n8n looks each credential up by the id in its reference, and by the name if that finds none.
// Whichever of the two is left out puts no condition on the query. Without an id, the node gets the first credential of
// the type, whatever its project. Without a name, it gets the project's only one. See replaceInvalidCredentials in
// n8n's workflow-helpers.ts.

// withWholeReferences returns a node in which each reference to a credential has an id, if only null, and a name,
// if only "". It shares the rest.
func withWholeReferences(node *jsontree.Value) *jsontree.Value {
	for kind, reference := range node.Get("credentials").Members() {
		lacksID := !reference.Has("id")
		lacksName := reference.Get("name").Absent()
		if !reference.Is(jsontree.Object) || !lacksID && !lacksName {
			continue
		}
		credentials := node.Get("credentials").Clone()
		if lacksID {
			credentials.Get(kind).Set("id", jsontree.NewNull())
		}
		if lacksName {
			credentials.Get(kind).Set("name", jsontree.NewString(""))
		}
		node = node.Pick(node.Keys()...).Set("credentials", credentials)
	}
	return node
}

// checkReferences refuses what n8n would read as a reference that has no id, and which cannot be given one.
func checkReferences(node *jsontree.Value) error {
	for kind, reference := range node.Get("credentials").Members() {
		// The oldest form of a reference is the bare name.
		if reference.Absent() || reference.Is(jsontree.Object) || reference.Is(jsontree.String) {
			continue
		}
		return problem.New(problem.InvalidArguments, "credentials.%s of node %q must be an object with an id and a name, not %s",
			kind, node.Get("name").Str(), reference.Kind())
	}
	return nil
}

// ContentAsSent returns the fields of a workflow that people author, as a save leaves them if n8n links no credential.
func ContentAsSent(wf *workflow.Workflow) *jsontree.Value {
	content := wf.JSON().Pick(workflow.ContentKeys...)
	if !content.Get("nodes").Is(jsontree.Array) {
		return content
	}
	nodes := jsontree.NewArray()
	for _, node := range content.Get("nodes").Items() {
		nodes.Append(withWholeReferences(node))
	}
	return content.Set("nodes", nodes)
}
