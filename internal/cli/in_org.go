package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/sluice-mcp/sluice/internal/app"
	"github.com/sluice-mcp/sluice/internal/gate"
	"github.com/sluice-mcp/sluice/internal/problem"
	"github.com/sluice-mcp/sluice/internal/store"
)

// choosingOrg gives commands the flag that inChosenOrg reads.
func choosingOrg(commands ...*cobra.Command) []*cobra.Command {
	for _, cmd := range commands {
		cmd.Flags().String("org", store.DefaultOrg, "the organisation")
	}
	return commands
}

// inChosenOrg is withApp for a command that works on one organisation's rows, which must exist.
func (p Process) inChosenOrg(run func(ctx context.Context, a *app.App, db *store.Store, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		return p.withApp(func(ctx context.Context, a *app.App, args []string) error {
			db, err := a.Store(ctx)
			if err != nil {
				return err
			}
			if flag := cmd.Flag("org"); flag != nil && flag.Value.String() != db.Organization() {
				if db, err = existingOrg(ctx, db, flag.Value.String()); err != nil {
					return err
				}
			}
			return run(ctx, a, db, args)
		})(cmd, args)
	}
}

func existingOrg(ctx context.Context, db *store.Store, org string) (*store.Store, error) {
	known, err := db.Organizations(ctx)
	if err != nil {
		return nil, err
	}
	if !slices.Contains(known, org) {
		return nil, problem.New(problem.NotFound, "there is no organisation %q", org)
	}
	return db.OrgWide(ctx, org)
}

// atChosenDesk is withApp with the desk of the chosen organisation.
func (p Process) atChosenDesk(run func(ctx context.Context, a *app.App, args []string) error) func(*cobra.Command, []string) error {
	return p.inChosenOrg(func(ctx context.Context, a *app.App, db *store.Store, args []string) error {
		a.Desk = gate.DeskOf(db)
		return run(ctx, a, args)
	})
}
