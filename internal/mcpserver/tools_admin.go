package mcpserver

import (
	"context"

	"github.com/sluice-mcp/sluice/internal/admin"
	"github.com/sluice-mcp/sluice/internal/policy"
)

const fromHoldings = "from the instance's users and workflows"

func adminTools() []*Tool {
	return []*Tool{
		{
			Name: "n8n_list_catalog", Effect: policy.Read, Needs: Instance, Untrusted: fromHoldings,
			Description: "List what the instance holds beside workflows.",
			Handler:     handle(listCatalog),
		},
	}
}

type listing struct {
	Success bool `json:"success"`
	*admin.Listing
}

func listCatalog(ctx context.Context, c *call, r admin.ListRequest) (listing, error) {
	found, err := c.app.Admin.List(ctx, c.Request, r)
	return listing{true, found}, err
}
