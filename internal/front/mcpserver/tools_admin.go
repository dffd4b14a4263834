package mcpserver

import (
	"cmp"
	"context"

	"github.com/sluice-mcp/sluice/internal/control/access"
	"github.com/sluice-mcp/sluice/internal/control/operation"
	"github.com/sluice-mcp/sluice/internal/control/policy"
	"github.com/sluice-mcp/sluice/internal/outside/n8n"
	"github.com/sluice-mcp/sluice/internal/usecase/resources"
)

const fromHoldings = "from the instance's users and workflows"

func adminTools() []*Tool {
	return []*Tool{
		{
			Name: "n8n_list_catalog", Effect: policy.Read, Needs: Instance, Untrusted: fromHoldings,
			Usage:    frequent,
			Selector: "kind", IDOf: anotherObject,
			Relies: []reliance{
				relies(n8n.Folders, "folders"), relies(n8n.DataTables, "tables", "rows"), relies(n8n.ListCredentials, "credentials", "credentialUsage"),
			},
			Description: "List what the instance holds beside workflows.",
			Handler:     handle(listCatalog),
		},
		{
			Name: "n8n_manage_datatable", Effect: policy.Destroy, Needs: Instance, Untrusted: fromHoldings,
			Usage:       occasional,
			Selector:    "action",
			Unlisted:    []*field{unlisted[string]("reason"), unlisted[int]("timeoutMs")},
			Relies:      []reliance{relies(n8n.DataTables), relies(n8n.TableColumns, "addColumn", "renameColumn", "deleteColumn")},
			Description: "Data tables, their columns and rows.",
			Handler:     handle(manageTable),
		},
		{
			Name: "n8n_manage_folders", Effect: policy.Destroy, Needs: Instance, Untrusted: fromHoldings,
			Usage:       occasional,
			Selector:    "action",
			Aliases:     map[string]string{"skip": "cursor"},
			Unlisted:    []*field{unlisted[string]("reason")},
			Relies:      []reliance{relies(n8n.Folders)},
			Description: "Workflow folders.",
			Handler:     handle(manageFolders),
		},
		{
			Name: "n8n_manage_instance", Effect: policy.Destroy, Needs: Instance, Untrusted: fromHoldings,
			Usage:    seldom,
			Selector: "action", IDOf: anotherObject,
			Aliases:     map[string]string{"name": "key"},
			Unlisted:    []*field{unlisted[string]("reason")},
			Description: "Change tags, projects and variables.",
			Handler:     administer((*resources.Service).ManageInstance),
		},
		{
			Name: "n8n_evaluations", Effect: policy.Read, Needs: Instance, Untrusted: fromExecutions,
			Usage:        seldom,
			KeepsToScope: true, Selector: "action",
			Relies:      []reliance{relies(n8n.ReadEvaluations)},
			Description: "Read a workflow's evaluation runs.",
			Handler:     administer((*resources.Service).Evaluations),
		},
		{
			Name: "n8n_manage_evaluations", Former: "n8n_evaluations", Effect: policy.Run, Needs: Instance | Catalog,
			Usage:       seldom,
			Untrusted:   fromHoldings,
			Selector:    "action",
			Unlisted:    []*field{unlisted[string]("reason")},
			Relies:      []reliance{relies(n8n.RunEvaluations)},
			Description: "Run an evaluation for real, or cancel it.",
			Handler:     administer((*resources.Service).ManageEvaluation),
		},
	}
}

func administer[A any](do func(*resources.Service, context.Context, access.Call, A) (*operation.Result, error)) handler {
	return handle(func(ctx context.Context, c *call, r A) (succeeded, error) {
		return withResult(do(c.app.Resources, ctx, c.Call, r))
	})
}

// tableArguments adds n8n-mcp's way to give one column.
type tableArguments struct {
	resources.TableRequest
	Column *resources.Column `json:"column,omitzero" hidden:"true"`
}

func manageTable(ctx context.Context, c *call, r tableArguments) (succeeded, error) {
	if r.Column != nil {
		r.Columns = append(r.Columns, *r.Column)
	}
	return withResult(c.app.Resources.ManageTable(ctx, c.Call, r.TableRequest))
}

// folderArguments adds n8n-mcp's way to narrow a list.
type folderArguments struct {
	resources.FolderRequest
	NameFilter string `json:"nameFilter,omitzero" hidden:"true"`
}

func manageFolders(ctx context.Context, c *call, r folderArguments) (succeeded, error) {
	if r.Action == "list" {
		r.Name = cmp.Or(r.NameFilter, r.Name)
	}
	return withResult(c.app.Resources.ManageFolders(ctx, c.Call, r.FolderRequest))
}

func listCatalog(ctx context.Context, c *call, r resources.ListRequest) (listing, error) {
	found, err := c.app.Resources.List(ctx, c.Call, r)
	return listing{true, found}, err
}
