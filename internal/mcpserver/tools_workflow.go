package mcpserver

import (
	"context"
	"strings"

	"github.com/sluice-mcp/sluice/internal/author"
	"github.com/sluice-mcp/sluice/internal/edit"
	"github.com/sluice-mcp/sluice/internal/jsontree"
	"github.com/sluice-mcp/sluice/internal/policy"
)

func workflowTools() []*Tool {
	return []*Tool{
		{
			Name: "n8n_list_workflows", Effect: policy.Read, Needs: Instance,
			Description: "List workflows, without their graphs.",
			Handler: handle(func(ctx context.Context, c *call, r author.ListRequest) (data[*author.List], error) {
				return withData(c.app.Author.List(ctx, r))
			}),
		},
		{
			Name: "n8n_get_workflow", Effect: policy.Read, Needs: Instance,
			Description: "Read a workflow and its revision. For a large one, read mode structure, then only the nodeNames that you need.",
			Handler: handle(func(ctx context.Context, c *call, r author.GetRequest) (data[*jsontree.Value], error) {
				return withData(c.app.Author.Get(ctx, r))
			}),
		},
		{
			Name: "n8n_create_workflow", Effect: policy.Draft, Needs: Instance | Catalog,
			Description: "Create an unpublished workflow. It is laid out for you, and refused if it has errors.",
			Handler: handle(func(ctx context.Context, c *call, r author.CreateRequest) (saved, error) {
				return withSaved(c.app.Author.Create(ctx, c.Call, r))
			}),
		},
		{
			Name: "n8n_update_partial_workflow", Effect: policy.Draft, Needs: Instance | Catalog,
			Description: "Edit a workflow's draft with small operations, all or none. Refused if it adds errors. Each operation is {type, ...}: " +
				"insertNode {node:{name,type,parameters}, after?, before?}; " +
				`updateNode {nodeName, updates:{"parameters.url":value}} (null removes; "name" renames everywhere); ` +
				"patchNodeField {nodeName, fieldPath, patches:[{find,replace}]}; removeNode {nodeName, bridge?}; " +
				"addConnection {source, target, sourceIndex?, targetIndex?, sourceOutput? such as ai_tool}. All types: " +
				operationNames() + ". See tools_documentation topic operations.",
			Handler: handle(func(ctx context.Context, c *call, r author.EditRequest) (saved, error) {
				return withSaved(c.app.Author.Edit(ctx, c.Call, r))
			}),
		},
		{
			Name: "n8n_update_full_workflow", Effect: policy.Draft, Needs: Instance | Catalog,
			Description: "Replace the given fields of a workflow's draft. Nodes keep their ids, positions and credentials. Prefer n8n_update_partial_workflow.",
			Handler: handle(func(ctx context.Context, c *call, r author.ReplaceRequest) (saved, error) {
				return withSaved(c.app.Author.Replace(ctx, c.Call, r))
			}),
		},
		{
			Name: "n8n_workflow_versions", Effect: policy.Read, Needs: Instance,
			Description: "List, get or diff the snapshots taken before each change to a workflow.",
			Handler: handle(func(ctx context.Context, c *call, r author.VersionsRequest) (data[*author.Versions], error) {
				return withData(c.app.Author.Versions(ctx, r))
			}),
		},
		{
			Name: "n8n_manage_workflow_versions", Former: "n8n_workflow_versions", Effect: policy.Draft, Needs: Instance | Catalog,
			Description: "Roll a workflow's draft back to a snapshot. This can be undone in turn.",
			Handler: handle(func(ctx context.Context, c *call, r author.RestoreRequest) (saved, error) {
				return withSaved(c.app.Author.Restore(ctx, c.Call, r))
			}),
		},
	}
}

func operationNames() string {
	var names []string
	for _, kind := range edit.Kinds() {
		names = append(names, kind.Name)
	}
	return strings.Join(names, ", ")
}
