package n8n

import (
	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
)

// When a workflow is saved, n8n looks each credential up by the id in its reference, and by the name if that id is null.
// If the id is left out, the query has no condition on it, and the node gets whichever credential of the type comes first,
// whatever its name or project. See replaceInvalidCredentials in n8n's workflow-helpers.ts.

// withCredentialIDs returns a node in which each reference to a credential has an id, if only null. It shares the rest.
func withCredentialIDs(node *jsontree.Value) *jsontree.Value {
	for kind, reference := range node.Get("credentials").Members() {
		if reference.Is(jsontree.Object) && !reference.Has("id") {
			credentials := node.Get("credentials").Clone()
			credentials.Get(kind).Set("id", jsontree.NewNull())
			node = node.Pick(node.Keys()...).Set("credentials", credentials)
		}
	}
	return node
}

// ContentAsSent returns the fields of a workflow that people author, as a save leaves them if n8n links no credential.
func ContentAsSent(wf *workflow.Workflow) *jsontree.Value {
	content := wf.JSON().Pick(workflow.ContentKeys...)
	if !content.Get("nodes").Is(jsontree.Array) {
		return content
	}
	nodes := jsontree.NewArray()
	for _, node := range content.Get("nodes").Items() {
		nodes.Append(withCredentialIDs(node))
	}
	return content.Set("nodes", nodes)
}
