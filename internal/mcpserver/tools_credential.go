package mcpserver

import (
	"context"

	"github.com/sluice-mcp/sluice/internal/admin"
	"github.com/sluice-mcp/sluice/internal/gate"
	"github.com/sluice-mcp/sluice/internal/policy"
)

func credentialTools() []*Tool {
	return []*Tool{{
		Name: "n8n_manage_credentials", Effect: policy.Destroy, Needs: Instance, Outside: true, Untrusted: fromHoldings,
		Description: "Manage credentials; values are never returned. update keeps the fields not given. test calls the service.",
		Handler:     handle(manageCredentials),
	}}
}

// succeeded is a result in the form that callers of n8n_* tools expect.
type succeeded struct {
	Success bool `json:"success"`
	*gate.Result
}

func manageCredentials(ctx context.Context, c *call, r admin.CredentialRequest) (succeeded, error) {
	if r.Writes() {
		if err := c.awaitCatalog(ctx); err != nil {
			return succeeded{}, err
		}
	}
	result, err := c.app.Admin.Credentials(ctx, c.Request, r)
	return succeeded{true, result}, err
}
