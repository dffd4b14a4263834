package mcpserver

import (
	"context"

	"github.com/sluice-mcp/sluice/internal/control/policy"
	"github.com/sluice-mcp/sluice/internal/usecase/nodedocs"
)

func knowledgeTools() []*Tool {
	return []*Tool{
		{
			Name: "tools_documentation", Effect: policy.Read,
			Resources:   (*Server).addGuides,
			Description: "How to use these tools. Without a topic: an overview.",
			Handler: handle(func(_ context.Context, c *call, r documentationRequest) (markdown, error) {
				return documentation(c.server.offered, r)
			}),
		},
		{
			Name: "search_nodes", Effect: policy.Read, Needs: Catalog,
			Selector:    "mode",
			Description: "Find n8n nodes by product, task or operation, best first.",
			Handler: handle(func(_ context.Context, c *call, r nodedocs.SearchRequest) (*nodedocs.SearchResult, error) {
				return c.app.NodeDocs.Search(c.Catalog, r)
			}),
		},
		{
			Name: "get_node", Effect: policy.Read, Needs: Catalog,
			RareArguments: []string{"maxPropertyResults", "includeTypeInfo", "includeExamples"},
			Selector:      "mode",
			Description:   "A node type's parameters, credentials and ports, with a valid example. Give resource and operation to see just what applies there.",
			Handler: handle(func(_ context.Context, c *call, r nodedocs.NodeRequest) (*nodedocs.NodeResult, error) {
				return c.app.NodeDocs.Node(c.Catalog, r)
			}),
		},
	}
}
