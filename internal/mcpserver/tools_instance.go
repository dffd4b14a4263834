package mcpserver

import (
	"context"

	"github.com/sluice-mcp/sluice/internal/app"
	"github.com/sluice-mcp/sluice/internal/policy"
)

func instanceTools() []*Tool {
	return []*Tool{
		{
			Name: "n8n_health_check", Effect: policy.Read, Needs: Instance,
			Description: "Check the connection to n8n, and report its version, the catalogue and the mode.",
			Handler: handle(func(ctx context.Context, c *call, r app.HealthRequest) (data[*app.Health], error) {
				return withData(c.app.Health(ctx, r))
			}),
		},
	}
}
