package cli

import (
	"context"
	"net/url"

	"github.com/spf13/cobra"

	"github.com/sluice-mcp/sluice/internal/app"
	"github.com/sluice-mcp/sluice/internal/base/problem"
)

// withEnvironment is withApp for a command whose argument names the environment.
func (p Process) withEnvironment(run func(context.Context, *app.App) error) func(*cobra.Command, []string) error {
	return p.withApp(func(ctx context.Context, a *app.App, args []string) error {
		a, err := a.Hub.App(ctx, a.Environment.Org, args[0])
		if err == nil && a.Registered == nil {
			err = problem.New(problem.InvalidArguments, "the environment's name is empty")
		}
		if err != nil {
			return err
		}
		return run(ctx, a)
	})
}

func environmentCommand(p Process) *cobra.Command {
	return group("environment", "Keep the n8n instances that callers can name",
		environmentCreateCommand(p), environmentUpdateCommand(p), environmentListCommand(p), overlayValidateCommand(p), overlayReloadCommand(p), overlayDiffCommand(p),
		&cobra.Command{
			Use: "archive NAME", Short: "Refuse new operations for good, and keep the history", Args: cobra.ExactArgs(1),
			RunE: p.withApp(func(ctx context.Context, a *app.App, args []string) error {
				return p.report(a.Hub.ArchiveEnvironment(ctx, operatingUser(), a.Environment.Org, args[0]), "Archived %s.", args[0])
			}),
		},
		&cobra.Command{
			Use: "show-safe NAME", Short: "Show an environment without its address and keys", Args: cobra.ExactArgs(1),
			RunE: p.withEnvironment(func(_ context.Context, a *app.App) error { return printJSON(p.Stdout, a.Environment) }),
		},
		&cobra.Command{
			Use: "health NAME", Short: "Check the connection to an environment", Args: cobra.ExactArgs(1),
			RunE: p.withEnvironment(func(ctx context.Context, a *app.App) error {
				health, err := a.Health(ctx, app.HealthRequest{})
				if err != nil {
					return err
				}
				return printJSON(p.Stdout, health)
			}),
		})
}

func environmentCreateCommand(p Process) *cobra.Command {
	var f environmentFlags
	var address string
	cmd := f.add(&cobra.Command{
		Use: "create NAME --url URL", Short: "Add an instance, asking for its API key and storing it encrypted", Args: cobra.ExactArgs(1),
		RunE: p.withApp(func(ctx context.Context, a *app.App, args []string) error {
			if u, err := url.Parse(address); err != nil || u.Host == "" || u.User != nil {
				return problem.New(problem.InvalidArguments, "--url must be the instance's address, such as https://n8n.example.com")
			}
			if f.key == "" {
				_ = f.cmd.Flags().Set("api-key-ref", "-") // any text is a valid value
			}
			change, err := f.change(ctx, p)
			if err != nil {
				return err
			}
			e, s := app.Environment{Org: a.Environment.Org, Name: args[0]}, app.Settings{URL: address}
			change(&e, &s)
			return p.report(a.Hub.CreateEnvironment(ctx, operatingUser(), e, s), "Created %s.", e.Name)
		}),
	})
	cmd.Flags().StringVar(&address, "url", "", "the instance's address")
	return cmd
}

func environmentUpdateCommand(p Process) *cobra.Command {
	var f environmentFlags
	return f.add(&cobra.Command{
		Use: "update NAME", Short: "Change what the flags name, such as a key; an empty value removes it", Args: cobra.ExactArgs(1),
		RunE: p.withApp(func(ctx context.Context, a *app.App, args []string) error {
			change, err := f.change(ctx, p)
			if err != nil {
				return err
			}
			return p.report(a.Hub.UpdateEnvironment(ctx, operatingUser(), a.Environment.Org, args[0], change), "Updated %s.", args[0])
		}),
	})
}

func environmentListCommand(p Process) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "list", Short: "List an organisation's environments", Args: cobra.NoArgs,
		RunE: p.withApp(func(ctx context.Context, a *app.App, _ []string) error {
			all, err := a.Hub.Environments(ctx, a.Environment.Org)
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(p.Stdout, all)
			}
			table := newTable(p.Stdout)
			printf(table, "NAME\tPRODUCTION\tARCHIVED\n")
			for _, e := range all {
				printf(table, "%s\t%t\t%t\n", e.Name, e.Production, e.Archived)
			}
			return table.Flush()
		}),
	}
	jsonFlag(cmd, &asJSON)
	return cmd
}
