package mcpserver

import (
	"context"

	"github.com/sluice-mcp/sluice/internal/operate"
	"github.com/sluice-mcp/sluice/internal/policy"
)

const fromInstance = "partly from the n8n instance and the services that it calls"

func operationTools() []*Tool {
	return []*Tool{
		{
			Name: "get_operation", Effect: policy.Read, Needs: Instance | Operations, Untrusted: fromInstance,
			Description: "The state of an operation, such as one that waits for a person's approval, and its outcome.",
			Handler: handle(func(ctx context.Context, c *call, r operate.GetRequest) (*operate.View, error) {
				return c.app.Operate.Get(ctx, c.Request, r)
			}),
		},
		{
			Name: "execute_operation", Effect: policy.Destroy, Needs: Instance | Operations, Outside: true, Untrusted: fromInstance,
			Description: "Carry out an approved operation, once, exactly as it was approved.",
			Handler: handle(func(ctx context.Context, c *call, r operate.ExecuteRequest) (*operate.View, error) {
				return c.app.Operate.Execute(ctx, c.Request, r)
			}),
		},
		{
			Name: "cancel_operation", Effect: policy.Draft, Needs: Instance | Operations,
			Description: "Withdraw an operation that has not been executed.",
			Handler: handle(func(ctx context.Context, c *call, r operate.CancelRequest) (*operate.View, error) {
				return c.app.Operate.Cancel(ctx, c.Request, r)
			}),
		},
		{
			Name: "list_operations", Effect: policy.Read, Needs: Instance | Operations, Untrusted: fromInstance,
			Description: "Your operations, newest first.",
			Handler: handle(func(ctx context.Context, c *call, r operate.ListRequest) (*operate.List, error) {
				return c.app.Operate.List(ctx, c.Request, r)
			}),
		},
	}
}
