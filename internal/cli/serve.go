package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/sluice-mcp/sluice/internal/app"
	"github.com/sluice-mcp/sluice/internal/mcpserver"
	"github.com/sluice-mcp/sluice/internal/problem"
)

func serveCommand(p Process) *cobra.Command {
	return &cobra.Command{
		Use:   "serve",
		Short: "Serve MCP on standard input and output",
		Args:  cobra.NoArgs,
		RunE: p.withApp(func(ctx context.Context, a *app.App, _ []string) error {
			if mode := p.Getenv("MCP_MODE"); mode != "" && mode != "stdio" {
				return problem.New(problem.NotConfigured, "MCP_MODE is %q, but Sluice serves only stdio", mode)
			}
			if !a.Config.HasInstance() {
				a.Logger.Info("the n8n_* tools are off until both N8N_API_URL and N8N_API_KEY are set")
			}
			a.Start(ctx)
			return mcpserver.New(a).ServeStdio(ctx, p.Stdin, p.Stdout)
		}),
	}
}
