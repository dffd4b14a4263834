package cli

import (
	"cmp"
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/sluice-mcp/sluice/internal/app"
	"github.com/sluice-mcp/sluice/internal/app/config"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/base/suggest"
	"github.com/sluice-mcp/sluice/internal/control/notify"
	"github.com/sluice-mcp/sluice/internal/outside/n8n"
	"github.com/sluice-mcp/sluice/internal/usecase/incidents"
)

func watchCommand(p Process) *cobra.Command {
	var once bool
	var every string
	cmd := &cobra.Command{
		Use:   "watch",
		Short: "Keep looking for incidents, and notify as they open and end",
		Long: "Look at the new executions of every environment on a schedule, or of those that --org and --environment choose. " +
			"Incidents are printed and notified as they open and end. It also does the rest of a server's background work.\n\n" +
			"With --once, it prints only what is new, and the exit code is 2 if a look or a notification has failed.",
		Example: "  sluice watch\n  sluice watch --every 5m --environment prod\n  sluice watch --once",
		Args:    cobra.NoArgs,
	}
	cmd.RunE = p.withApp(func(ctx context.Context, a *app.App, _ []string) error {
		w, err := chosenWatching(cmd, a, every)
		if err != nil {
			return err
		}
		watched, err := a.Hub.Watched(ctx, w)
		switch {
		case err != nil:
			return err
		case len(watched) == 0:
			return n8n.NoInstanceOr("watching", "A named environment is watched too, unless it is archived.")
		case once:
			return p.watchOnce(ctx, a.Hub, watched)
		}
		printf(p.Stderr, "Watching %s, with a look every %s. Ctrl+C stops it.\n", suggest.Count(len(watched), "environment"), w.Every.String())
		a.Hub.StartWatching(ctx, w)
		a.Hub.Follow(ctx, w, p.printTold)
		return nil
	})
	cmd.Flags().BoolVar(&once, "once", false, "look once, deliver the notifications and exit, as for cron")
	cmd.Flags().StringVar(&every, "every", "", "the pause between two looks, a `TIME` such as 5m (default: watch.every, or 1m)")
	cmd.MarkFlagsMutuallyExclusive("once", "every")
	return cmd
}

func chosenWatching(cmd *cobra.Command, a *app.App, every string) (app.Watching, error) {
	// The setting "off" is for a server. Whoever types this command wants looks.
	w := app.Watching{Every: cmp.Or(a.Config.WatchEvery, config.DefaultWatchEvery)}
	if cmd.Flags().Changed("every") {
		w.Every, _ = config.ParseWatchEvery(every) // zero for what is no pause
		if w.Every == 0 {
			return w, misuse(cmd, "--every must be a time of at least 1s, such as 5m")
		}
	}
	if cmd.Flags().Changed("environment") {
		w.Environment = a.Environment.Name
	}
	if cmd.Flags().Changed("org") || w.Environment != "" {
		w.Org = a.Environment.Org
	}
	return w, nil
}

func (p Process) watchOnce(ctx context.Context, hub *app.Hub, watched []app.Environment) (failure error) {
	for _, e := range watched {
		if err := p.lookOnce(ctx, hub, e); err != nil {
			told := problem.From(err)
			p.complain(problem.New(told.Code, "%s/%s was not looked at: %s", e.Org, e.Name, told.Message).WithHint("%s", told.Hint))
			failure = errReported
		}
	}
	hub.WarnOfUnusedObjectives(ctx)
	if err := hub.WorkOnce(ctx, watched); err != nil {
		return err
	}
	return failure
}

func (p Process) lookOnce(ctx context.Context, hub *app.Hub, e app.Environment) error {
	round, err := hub.WatchOnce(ctx, e)
	if err != nil {
		return err
	}
	for _, told := range round.Told {
		if told.Type != notify.WatchFailed {
			p.printTold(e, told, nil)
		}
	}
	if round.Failure != nil {
		return round.Failure.Err()
	}
	return nil
}

func (p Process) printTold(e app.Environment, told incidents.Told, failure *incidents.LookFailure) {
	printf(p.Stdout, "%s  %s/%s  ", time.Now().Format(time.DateTime), e.Org, e.Name)
	switch i := told.Incident; told.Type {
	case notify.WatchFailed:
		printf(p.Stdout, "cannot look: %s\n", failure.Message)
		if failure.Hint != "" {
			printf(p.Stdout, "  %s\n", failure.Hint)
		}
	case notify.WatchResumed:
		printf(p.Stdout, "can look again\n")
	case notify.IncidentEnded:
		printf(p.Stdout, "ended   %s  %s  %s (%s)\n", i.ID, string(i.Kind), i.WorkflowName, i.WorkflowID)
	default:
		printf(p.Stdout, "opened  %s  %s  %s (%s)%s\n  %s\n", i.ID, string(i.Kind), i.WorkflowName, i.WorkflowID, mutedNote(i.Show()), i.Summary)
	}
}
