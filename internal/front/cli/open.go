package cli

import (
	"cmp"
	"context"
	"log/slog"

	"github.com/spf13/cobra"

	"github.com/sluice-mcp/sluice/internal/app"
	"github.com/sluice-mcp/sluice/internal/app/config"
	"github.com/sluice-mcp/sluice/internal/outside/engine"
	"github.com/sluice-mcp/sluice/internal/outside/store"
)

type appWork = func(ctx context.Context, a *app.App, args []string) error

// withApp makes a command's function of one that needs the configured application.
func (p Process) withApp(run appWork) func(*cobra.Command, []string) error {
	return p.withFilesIf(func([]string) bool { return false }, run)
}

// withFiles is withApp for a command that needs no instance, and so leaves a stored one alone.
func (p Process) withFiles(run appWork) func(*cobra.Command, []string) error {
	return p.withFilesIf(func([]string) bool { return true }, run)
}

// withFilesIf is for a command whose flags and arguments decide between withFiles and withApp.
func (p Process) withFilesIf(onlyFiles func(args []string) bool, run appWork) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		load := config.Load
		if onlyFiles(args) && !cmd.Root().PersistentFlags().Changed("environment") {
			load = config.LoadForFiles
		}
		c, err := load(p.Getenv)
		if err != nil {
			return err
		}
		hub, err := app.NewHub(c, p.logger(c))
		if err != nil {
			return err
		}
		a, err := chosenApp(cmd, hub)
		if err == nil {
			err = run(commandContext(cmd), a, args)
		}
		// A failure to close is told by itself, as an error that only sets the exit code would hide it.
		if unclosed := hub.Close(); unclosed != nil {
			p.complain(unclosed)
			return cmp.Or(err, errReported)
		}
		return err
	}
}

func (p Process) logger(c *config.Config) *slog.Logger {
	return slog.New(slog.NewJSONHandler(p.Stderr, &slog.HandlerOptions{Level: c.LogLevel}))
}

// commandContext lets a command wait for the engine's install. The server cannot, as its hosts give up on a long call.
func commandContext(cmd *cobra.Command) context.Context {
	if cmd.Name() == "serve" {
		return cmd.Context()
	}
	return engine.Patient(cmd.Context())
}

// chosenApp is the App that --org and --environment name. Without a name it is that of N8N_API_URL, or the organisation's only one.
func chosenApp(cmd *cobra.Command, hub *app.Hub) (*app.App, error) {
	ctx, flags := cmd.Context(), cmd.Root().PersistentFlags()
	org, name := flags.Lookup("org").Value.String(), flags.Lookup("environment").Value.String()
	if org == store.DefaultOrg && name == "" {
		return hub.Root(), nil
	}
	if err := hub.CheckOrganization(ctx, org); err != nil {
		return nil, err
	}
	if name == "" {
		all, err := hub.Environments(ctx, org)
		if err != nil {
			return nil, err
		}
		if len(all) == 1 {
			name = all[0].Name
		}
	}
	return hub.App(ctx, org, name)
}

// withStore is withApp for a command that needs the database.
func (p Process) withStore(run func(ctx context.Context, a *app.App, db *store.Store, args []string) error) func(*cobra.Command, []string) error {
	return p.withApp(func(ctx context.Context, a *app.App, args []string) error {
		db, err := a.Store(ctx)
		if err != nil {
			return err
		}
		return run(ctx, a, db, args)
	})
}
