package check

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/catalog"
	"github.com/sluice-mcp/sluice/internal/jsontree"
	"github.com/sluice-mcp/sluice/internal/workflow"
)

// Endpoints lists where a workflow listens when it is published, each as a method and a path: "POST orders".
func Endpoints(cat *catalog.Catalog, wf *workflow.Workflow) ([]string, error) {
	var all []string
	for _, view := range wf.Nodes() {
		if !view.JSON().Has("webhookId") && !view.Parameters().Has("path") {
			continue
		}
		config, err := cat.Configure(view)
		if err != nil {
			return nil, err
		}
		all = append(all, newNode(view, config).endpoints()...)
	}
	return all, nil
}

// endpoints leaves out those that hang on an expression, or on a webhookId that is yet to be made.
func (n *node) endpoints() []string {
	if !n.isTrigger() {
		return nil
	}
	var all []string
	id := n.JSON().Get("webhookId").Str()
	for _, hook := range n.config.Description.Webhooks.Items() {
		path, methods := hook.Get("path").Str(), hook.Get("httpMethod")
		if catalog.IsExpression(methods) {
			methods = n.config.Value("httpMethod")
		}
		prefixed := !hook.Get("isFullPath").True()
		if !prefixed {
			// The expressions of the nodes that take a path differ in what they add to it.
			_, suffix, _ := strings.Cut(path, "}}")
			if strings.Contains(suffix, "{{") {
				suffix = ""
			}
			path = cmp.Or(strings.Trim(n.ownPath().Text(), "/ "), id) + suffix
			prefixed = strings.HasPrefix(path, ":") || strings.Contains(path, "/:")
		}
		if path == "" || path[0] == '=' || prefixed && id == "" {
			continue
		}
		if prefixed {
			path = id + "/" + path
		}
		for _, method := range append(methods.Strings(), methods.Str()) {
			if endpoint := method + " " + path; method != "" && method[0] != '=' && !slices.Contains(all, endpoint) {
				all = append(all, endpoint)
			}
		}
	}
	return all
}

// ownPath is the path that the author chose for a webhook, a form or an MCP server, or nil.
func (n *node) ownPath() *jsontree.Value {
	return cmp.Or(n.config.Value("path"), n.config.Value("options", "path"))
}

// endpointField is where to change a node's endpoints.
func (n *node) endpointField() jsontree.Path {
	switch {
	case n.ownPath().Text() == "":
		return jsontree.Keys("webhookId")
	case n.config.Value("path") == nil:
		return jsontree.Keys("parameters", "options", "path")
	}
	return jsontree.Keys("parameters", "path")
}

// responseMode is how a webhook, form, chat or Wait answers its caller.
func (n *node) responseMode() (string, jsontree.Path) {
	if n.Type() == chatStartType {
		return n.config.Value("options", "responseMode").Str(), jsontree.Keys("parameters", "options", "responseMode")
	}
	return n.config.Value("responseMode").Str(), jsontree.Keys("parameters", "responseMode")
}

// hasCaller tests for the nodes whose callers a Respond to Webhook node can answer.
var hasCaller = ofType(workflow.Webhook, formStartType, chatStartType, waitNodeType)

// awaitsResponse reports whether the node leaves the answer to a Respond to Webhook node, or may do so.
func awaitsResponse(n *node) bool {
	if !hasCaller(n) || n.config == nil {
		return hasCaller(n)
	}
	mode, _ := n.responseMode()
	return mode == "responseNode" || mode == "streaming" || strings.HasPrefix(mode, "=")
}
