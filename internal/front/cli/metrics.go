package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/sluice-mcp/sluice/internal/app"
	"github.com/sluice-mcp/sluice/internal/control/identity"
	"github.com/sluice-mcp/sluice/internal/control/operation"
	"github.com/sluice-mcp/sluice/internal/usecase/incidents"
	"github.com/sluice-mcp/sluice/internal/usecase/operations"
)

func metricsCommand(p Process) *cobra.Command {
	var request operations.MetricsRequest
	show := &cobra.Command{
		Use: "show", Short: "Print counts and durations of operations, and the open incidents, of every environment as JSON", Args: cobra.NoArgs,
		RunE: p.withApp(func(ctx context.Context, a *app.App, _ []string) error {
			metrics, err := operations.Measure(request, func(f operation.Filter) ([]*operation.Operation, error) { return a.Inbox.Operations(ctx, f) })
			if err != nil {
				return err
			}
			open, err := incidentMetrics(ctx, a)
			if err != nil {
				return err
			}
			return printJSON(p.Stdout, struct {
				*operations.Metrics
				Incidents []environmentIncidents `json:"incidents"`
			}{metrics, open})
		}),
	}
	show.Flags().StringVar(&request.Window, "window", "24h", "1h, 24h, 7d or 30d")
	show.Flags().StringVar(&request.GroupBy, "group-by", "", "workflow, risk, side_effects or outcome")
	return group("metrics", "Sum up operations and incidents", show)
}

// environmentIncidents is one environment's part of `sluice metrics show`.
type environmentIncidents struct {
	Environment string `json:"environment"`
	Instance    string `json:"instance"`
	incidents.Metrics
}

func incidentMetrics(ctx context.Context, a *app.App) ([]environmentIncidents, error) {
	boards, err := a.Hub.Boards(ctx, a.Environment.Org, identity.SingleUser(), operatingUser())
	all := make([]environmentIncidents, len(boards))
	for i, board := range boards {
		all[i] = environmentIncidents{board.Environment.Name, board.Instance, board.Metrics()}
	}
	return all, err
}
