package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/sluice-mcp/sluice/internal/app"
)

func operationsStandingCommand(p Process) *cobra.Command {
	var asJSON bool
	var end string
	cmd := &cobra.Command{
		Use:   "standing",
		Short: "List the standing approvals with what they cover, or end one",
		Args:  cobra.NoArgs,
		RunE: p.withApp(func(ctx context.Context, a *app.App, _ []string) error {
			if end != "" {
				if err := a.Inbox.EndStanding(ctx, end, operatingUser()); err != nil {
					return err
				}
				printf(p.Stdout, "Ended. Sluice asks again for what it covered.\n")
				return nil
			}
			standing, err := a.Inbox.StandingApprovals(ctx)
			switch {
			case err != nil:
				return err
			case asJSON:
				return printJSON(p.Stdout, standing)
			case len(standing) == 0:
				printf(p.Stderr, "No standing approvals.\n")
			}
			for _, s := range standing {
				printf(p.Stdout, "%s, given by %s to %s in %s, until %s\n  %s\n", s.ID, s.Approver, s.Actor, s.Environment, s.Until.Format(time.RFC3339), s.Covers)
			}
			return nil
		}),
	}
	cmd.Flags().StringVar(&end, "end", "", "end the one with this `ID`")
	jsonFlag(cmd, &asJSON)
	cmd.MarkFlagsMutuallyExclusive("end", "json")
	return cmd
}

func operationsWithdrawCommand(p Process) *cobra.Command {
	return &cobra.Command{
		Use:   "withdraw ID",
		Short: "Take back an approval that has not been used",
		Args:  cobra.ExactArgs(1),
		RunE: p.withApp(func(ctx context.Context, a *app.App, args []string) error {
			op, err := a.Inbox.Withdraw(ctx, args[0], operatingUser())
			if err == nil {
				printf(p.Stdout, "Withdrawn. This waits for a decision again: %s\n", op.Plan.Summary)
			}
			return err
		}),
	}
}
