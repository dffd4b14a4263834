package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/sluice-mcp/sluice/internal/app"
	"github.com/sluice-mcp/sluice/internal/control/notify"
	"github.com/sluice-mcp/sluice/internal/outside/store"
)

func notificationsCommand(p Process) *cobra.Command {
	list := &cobra.Command{
		Use: "list", Short: "List the notifications that wait, and those that were given up on", Args: cobra.NoArgs,
		RunE: p.withStore(func(ctx context.Context, _ *app.App, db *store.Store, _ []string) error {
			backlog, err := notify.ReadBacklog(ctx, db)
			if err != nil {
				return err
			}
			table := newTable(p.Stdout)
			printf(table, "ID\tSTATE\tTYPE\tSUBJECT\tATTEMPTS\tERROR\n")
			rows := func(state string, deliveries []notify.Delivery) {
				for _, d := range deliveries {
					printf(table, "%s\t%s\t%s\t%s\t%d\t%s\n", d.Event.ID, state, d.Event.Type, d.Event.SubjectID, d.Attempts, d.LastError)
				}
			}
			rows("failed", backlog.Failed)
			rows("queued", backlog.Queued)
			return table.Flush()
		}),
	}
	retry := &cobra.Command{
		Use: "retry-failed", Short: "Queue again the notifications that were given up on", Args: cobra.NoArgs,
		RunE: p.withStore(func(ctx context.Context, _ *app.App, db *store.Store, _ []string) error {
			count, err := notify.RetryFailed(ctx, db)
			if err == nil {
				printf(p.Stdout, "Queued again: %d\n", count)
			}
			return err
		}),
	}
	return group("notifications", "Look after the queue of notifications", list, retry)
}
