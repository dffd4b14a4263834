package check

import (
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/model/catalog"
	"github.com/sluice-mcp/sluice/internal/model/nodefacts"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
)

// Endpoints lists where a workflow listens when it is published, each as a method and a path: "POST orders".
func Endpoints(cat *catalog.Catalog, wf *workflow.Workflow) ([]string, error) {
	var all []string
	for _, view := range wf.Nodes() {
		if !view.JSON().Has("webhookId") && !view.Parameters().Has("path") {
			continue
		}
		facts, err := nodefacts.Load(cat, view)
		if err != nil {
			return nil, err
		}
		all = append(all, facts.Endpoints()...)
	}
	return all, nil
}

// endpointField is where to change a node's endpoints.
func (n *node) endpointField() jsontree.Path {
	path, field := n.facts.ChosenPath()
	if path.Text() == "" {
		return jsontree.Keys("webhookId")
	}
	return field
}

// hasCaller tests for the nodes whose callers a Respond to Webhook node can answer.
func hasCaller(n *node) bool { return n.facts.Responds() }

// awaitsResponse reports whether the node leaves the answer to a Respond to Webhook node, or may do so.
func awaitsResponse(n *node) bool {
	if !hasCaller(n) {
		return false
	}
	if n.config == nil {
		return true
	}
	mode, _ := n.facts.ResponseMode()
	return mode == "responseNode" || mode == "streaming" || strings.HasPrefix(mode, "=")
}

// isRespondNode tests for the Respond to Webhook nodes, whether or not they can run.
func isRespondNode(n *node) bool { return n.facts.AnswersCaller() }

// responds tests for the Respond to Webhook nodes that can run.
func responds(n *node) bool { return isRespondNode(n) && n.runs() && n.reachable }
