package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/sluice-mcp/sluice/internal/app"
	"github.com/sluice-mcp/sluice/internal/outside/engine"
)

func engineCommand(p Process) *cobra.Command {
	return group("engine", "Install and inspect the engine in which workflows are rehearsed", engineInstallCommand(p), engineStatusCommand(p))
}

func engineInstallCommand(p Process) *cobra.Command {
	var from string
	var ai bool
	cmd := &cobra.Command{
		Use:   "install",
		Short: "Install n8n's engine now, and not at the first rehearsal",
		Long: "Install a locked set of n8n's packages with your npm, which runs none of their scripts.\n\n" +
			"With --from, nothing is downloaded: rehearsals read the packages of that n8n, where they are, until you install without it.",
		Example: "  sluice engine install --ai\n  sluice engine install --from /usr/local/lib/node_modules/n8n",
		Args:    cobra.NoArgs,
		RunE: p.withFiles(func(ctx context.Context, a *app.App, _ []string) error {
			if _, err := a.Hub.Engines.Install(ctx, from, engine.Need{AI: ai, Progress: p.tellProgress}); err != nil {
				return err
			}
			return p.printEngine(ctx, a, false)
		}),
	}
	cmd.Flags().StringVar(&from, "from", "", "use the n8n that is installed in this folder")
	cmd.Flags().BoolVar(&ai, "ai", false, "the AI nodes too, which otherwise come with the first workflow that has one")
	return cmd
}

func engineStatusCommand(p Process) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Say which engine is in use, and whether the wall holds",
		Args:  cobra.NoArgs,
		RunE:  p.withFiles(func(ctx context.Context, a *app.App, _ []string) error { return p.printEngine(ctx, a, asJSON) }),
	}
	jsonFlag(cmd, &asJSON)
	return cmd
}

func (p Process) printEngine(ctx context.Context, a *app.App, asJSON bool) error {
	s, err := a.Hub.Engines.Status(ctx)
	if err != nil {
		return err
	}
	if asJSON {
		return printJSON(p.Stdout, s)
	}
	printf(p.Stdout, "engine:  %s\n", describeEngine(s))
	printf(p.Stdout, "folder:  %s\n", s.Folder)
	printf(p.Stdout, "Node.js: %s, at %s\n", s.NodeVersion, s.Node)
	printf(p.Stdout, "wall:    %s\n", describeWall(s))
	return nil
}

func describeEngine(s engine.Status) string {
	switch {
	case s.AIInstalled:
		return s.Name + ", with the AI nodes"
	case s.Installed:
		return s.Name + "; the AI nodes come when a workflow needs them"
	}
	return s.Name + ", not installed yet"
}

func describeWall(s engine.Status) string {
	if s.Walled {
		return "it holds: a file and a connection were refused"
	}
	return "missing: " + s.WhyNoWall
}
