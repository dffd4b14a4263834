package mcpserver

import (
	"context"

	"github.com/sluice-mcp/sluice/internal/admin"
	"github.com/sluice-mcp/sluice/internal/policy"
)

func agentTools() []*Tool {
	return []*Tool{
		{
			Name: "n8n_explore_node_resources", Effect: policy.Run, Needs: Instance | Catalog | Token, Untrusted: "from an outside service",
			Description: "Fetch a node's real dropdown values (channels, sheets, models) with a credential.",
			Handler: handle(func(ctx context.Context, c *call, r admin.ExploreRequest) (succeeded, error) {
				result, err := c.app.Admin.Explore(ctx, c.Request, r)
				return succeeded{true, result}, err
			}),
		},
		{
			Name: "n8n_manage_agents", Effect: policy.Destroy, Needs: Instance | Token, Outside: true, Untrusted: "from n8n's agents and their tools",
			Description: "Build and run n8n's standalone Agents (not the AI Agent node). Read action reference first.",
			Handler: handle(func(ctx context.Context, c *call, r admin.AgentRequest) (succeeded, error) {
				result, err := c.app.Admin.Agents(ctx, c.Request, r)
				return succeeded{true, result}, err
			}),
		},
	}
}
