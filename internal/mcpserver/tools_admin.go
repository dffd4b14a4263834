package mcpserver

import (
	"context"

	"github.com/sluice-mcp/sluice/internal/admin"
	"github.com/sluice-mcp/sluice/internal/gate"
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
		{
			Name: "n8n_manage_datatable", Effect: policy.Destroy, Needs: Instance, Untrusted: fromHoldings,
			Description: "Data tables, their columns and rows.",
			Handler:     administer((*admin.Service).ManageTable),
		},
		{
			Name: "n8n_manage_folders", Effect: policy.Destroy, Needs: Instance, Untrusted: fromHoldings,
			Description: "Workflow folders.",
			Handler:     administer((*admin.Service).ManageFolders),
		},
		{
			Name: "n8n_manage_instance", Effect: policy.Destroy, Needs: Instance, Untrusted: fromHoldings,
			Description: "Change tags, projects and variables.",
			Handler:     administer((*admin.Service).ManageInstance),
		},
		{
			Name: "n8n_evaluations", Effect: policy.Read, Needs: Instance, Untrusted: fromExecutions,
			Description: "Read a workflow's evaluation runs.",
			Handler:     administer((*admin.Service).Evaluations),
		},
		{
			Name: "n8n_manage_evaluations", Former: "n8n_evaluations", Effect: policy.Run, Needs: Instance | Catalog, Untrusted: fromHoldings,
			Description: "Run an evaluation for real, or cancel it.",
			Handler:     administer((*admin.Service).ManageEvaluation),
		},
	}
}

type administered struct {
	Success bool `json:"success"`
	*gate.Result
}

func administer[A any](do func(*admin.Service, context.Context, gate.Request, A) (*gate.Result, error)) handler {
	return handle(func(ctx context.Context, c *call, r A) (administered, error) {
		result, err := do(c.app.Admin, ctx, c.Request, r)
		return administered{true, result}, err
	})
}

type listing struct {
	Success bool `json:"success"`
	*admin.Listing
}

func listCatalog(ctx context.Context, c *call, r admin.ListRequest) (listing, error) {
	found, err := c.app.Admin.List(ctx, c.Request, r)
	return listing{true, found}, err
}
