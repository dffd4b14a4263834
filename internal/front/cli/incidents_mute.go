package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/sluice-mcp/sluice/internal/app"
	"github.com/sluice-mcp/sluice/internal/base/timespan"
	"github.com/sluice-mcp/sluice/internal/control/identity"
	"github.com/sluice-mcp/sluice/internal/control/operation"
	"github.com/sluice-mcp/sluice/internal/usecase/incidents"
)

func incidentsMuteCommand(p Process) *cobra.Command {
	var length string
	cmd := &cobra.Command{
		Use:     "mute ID",
		Short:   "Stop an incident's notifications, for a time or until it ends",
		Example: "  sluice incidents mute inc_5e0c1b77a2 --for 4h",
		Args:    cobra.ExactArgs(1),
	}
	cmd.RunE = p.withApp(func(ctx context.Context, a *app.App, args []string) error {
		span, ok := timespan.Positive(length)
		if cmd.Flags().Changed("for") && !ok {
			return misuse(cmd, "--for must be a time with a unit, such as 30m, 4h or 7d")
		}
		board, incident, err := p.incidentToMute(ctx, a, args[0])
		if err != nil {
			return err
		}
		incident.Mute, err = board.Mute(ctx, incident, operation.ViaTerminal, span)
		if err == nil {
			printf(p.Stdout, "%s%s\n  %s\n", incident.ID, mutedNote(incident.Show()), incident.Summary)
		}
		return err
	})
	cmd.Flags().StringVar(&length, "for", "", "a `TIME` such as 4h or 7d (default: until the incident ends)")
	return cmd
}

func incidentsUnmuteCommand(p Process) *cobra.Command {
	return &cobra.Command{
		Use: "unmute ID", Short: "Take a mute back", Args: cobra.ExactArgs(1),
		RunE: p.withApp(func(ctx context.Context, a *app.App, args []string) error {
			board, incident, err := p.incidentToMute(ctx, a, args[0])
			if err != nil {
				return err
			}
			return p.report(board.Unmute(ctx, incident, operation.ViaTerminal), "Unmuted %s.", incident.ID)
		}),
	}
}

func (p Process) incidentToMute(ctx context.Context, a *app.App, id string) (app.Board, *incidents.Incident, error) {
	if err := p.needPerson("mute or unmute an incident"); err != nil {
		return app.Board{}, nil, err
	}
	boards, err := a.Hub.Boards(ctx, a.Environment.Org, identity.SingleUser(), operatingUser())
	if err != nil {
		return app.Board{}, nil, err
	}
	return app.FindIncident(ctx, boards, id)
}

// mutedNote follows an incident's heading.
func mutedNote(i incidents.Shown) string {
	switch {
	case !i.Muted:
		return ""
	case i.MutedUntil.IsZero():
		return "  muted until it ends"
	}
	return "  muted until " + i.MutedUntil.Local().Format(time.DateTime)
}
