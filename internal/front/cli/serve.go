package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/sluice-mcp/sluice/internal/app"
	"github.com/sluice-mcp/sluice/internal/app/config"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/front/httpserver"
	"github.com/sluice-mcp/sluice/internal/front/mcpserver"
	"github.com/sluice-mcp/sluice/internal/outside/n8n"
)

func serveCommand(p Process) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve MCP on standard input and output",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			switch mode := p.Getenv("MCP_MODE"); mode {
			case "", "stdio":
				return p.withApp(p.serveStdio)(cmd, args)
			case "http":
				return p.serveHTTP(cmd, "")
			default:
				return problem.New(problem.NotConfigured, "MCP_MODE is %q; it must be stdio or http", mode)
			}
		},
	}
	cmd.AddCommand(serveHTTPCommand(p))
	return cmd
}

func (p Process) serveStdio(ctx context.Context, a *app.App, _ []string) error {
	if !a.Config.HasInstance() && !a.Hub.MayHaveEnvironments() {
		a.Logger.Info("the n8n_* tools are off, as there is no n8n", "hint", n8n.HowToConnect)
	}
	a.Preload()
	a.Start(ctx)
	server := mcpserver.New(a)
	pages, stopConsole := consoleOnDemand(ctx, a)
	defer stopConsole()
	server.LocalPages = pages
	return server.ServeStdio(ctx, p.Stdin, p.Stdout)
}

func serveHTTPCommand(p Process) *cobra.Command {
	var listen string
	cmd := &cobra.Command{
		Use:   "http",
		Short: "Serve MCP and the console to a team",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return p.serveHTTP(cmd, listen) },
	}
	cmd.Flags().StringVar(&listen, "listen", "", "host and port; port 0 picks a free one (default: HOST and PORT, or 127.0.0.1:3000)")
	return cmd
}

func (p Process) serveHTTP(cmd *cobra.Command, listen string) error {
	if err := refuseFlags(cmd, "a team's server serves every organisation and environment", "org", "environment"); err != nil {
		return err
	}
	c, err := config.Load(p.Getenv)
	if err != nil {
		return err
	}
	settings, err := httpserver.ReadSettings(listen, p.Getenv)
	if err != nil {
		return err
	}
	return httpserver.Run(cmd.Context(), c, settings, p.logger(c))
}
