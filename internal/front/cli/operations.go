package cli

import (
	"context"
	"io"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/sluice-mcp/sluice/internal/app"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/control/approval"
	"github.com/sluice-mcp/sluice/internal/control/operation"
	"github.com/sluice-mcp/sluice/internal/usecase/operations"
)

func operationsCommand(p Process) *cobra.Command {
	return group("operations", "See and decide what agents have asked for",
		operationsListCommand(p), operationsShowCommand(p), operationsApproveCommand(p), operationsRejectCommand(p),
		operationsWithdrawCommand(p), operationsStandingCommand(p), operationsCancelCommand(p), operationsLiftGuardCommand(p),
		operationsStatusCommand(p), operationsRemindCommand(p), operationsExpireCommand(p), operationsReconcileCommand(p))
}

// operationJSON is the agent's view of an operation, and what only a person is told.
type operationJSON struct {
	*operations.View
	Instance string              `json:"instance"`
	Actor    string              `json:"actor"`
	Tool     string              `json:"tool"`
	Reason   string              `json:"model_reason,omitzero"`
	Decision *operation.Decision `json:"decision,omitzero"`
	Review   *approval.Review    `json:"review,omitzero"`
	// Members are the steps of a batch.
	Members []operationJSON `json:"members,omitzero"`
}

func operationJSONOf(op *operation.Operation, review *approval.Review) operationJSON {
	view := operations.ViewOf(op)
	view.Instructions = "" // they are for the agent
	return operationJSON{View: view, Instance: op.Instance, Actor: op.Actor, Tool: op.Tool, Reason: op.Reason, Decision: op.Decision, Review: review}
}

func operationsListCommand(p Process) *cobra.Command {
	var filter operation.Filter
	var states []string
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List operations, newest first",
		Args:  cobra.NoArgs,
		RunE: p.withApp(func(ctx context.Context, a *app.App, _ []string) (err error) {
			if filter.Limit < 1 {
				return problem.New(problem.InvalidArguments, "--limit must be 1 or more")
			}
			filter.States, err = operation.ParseStates(states)
			if err != nil {
				return err
			}
			found, err := a.Inbox.Operations(ctx, filter)
			if err != nil {
				return err
			}
			// A refresh may move an operation out of the states that were asked for.
			a.Inbox.Refresh(ctx, found...)
			found = slices.DeleteFunc(found, func(op *operation.Operation) bool {
				return len(states) > 0 && !slices.Contains(filter.States, op.State)
			})
			switch {
			case asJSON:
				listed := make([]operationJSON, len(found))
				for i, op := range found {
					listed[i] = operationJSONOf(op, nil)
				}
				return printJSON(p.Stdout, listed)
			case len(found) == 0:
				printf(p.Stderr, "No operations.\n")
				return nil
			}
			table := newTable(p.Stdout)
			printf(table, "ID\tCREATED\tSTATE\tEFFECT\tSUMMARY\n")
			for _, op := range found {
				printf(table, "%s\t%s\t%s\t%s\t%s\n", op.ID, op.CreatedAt.Format(time.RFC3339), string(op.State), op.Plan.Effect().String(), op.Plan.Summary)
			}
			return table.Flush()
		}),
	}
	cmd.Flags().StringSliceVar(&states, "state", nil, "only these states, such as pending_approval,unknown")
	cmd.Flags().IntVar(&filter.Limit, "limit", 20, "at most this many")
	jsonFlag(cmd, &asJSON)
	return cmd
}

func operationsShowCommand(p Process) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "show ID",
		Short: "Show what an operation does, who decided it and how it ended",
		Args:  cobra.ExactArgs(1),
		RunE: p.withApp(func(ctx context.Context, a *app.App, args []string) error {
			op, err := a.Inbox.Operation(ctx, args[0])
			if err != nil {
				return err
			}
			a.Inbox.Refresh(ctx, op)
			if asJSON {
				return printOperationJSON(ctx, p.Stdout, a.Inbox, op)
			}
			return printReviewed(ctx, p.Stdout, a.Inbox, op)
		}),
	}
	jsonFlag(cmd, &asJSON)
	return cmd
}

func printOperationJSON(ctx context.Context, w io.Writer, inbox *approval.Inbox, op *operation.Operation) error {
	review, err := inbox.Review(ctx, op.ID)
	if err != nil {
		return err
	}
	members, err := inbox.Members(ctx, op)
	if err != nil {
		return err
	}
	shown := operationJSONOf(op, review)
	for _, m := range members {
		shown.Members = append(shown.Members, operationJSONOf(m.Operation, m.Review))
	}
	return printJSON(w, shown)
}

func operationsCancelCommand(p Process) *cobra.Command {
	return &cobra.Command{
		Use:   "cancel ID",
		Short: "End an operation that has not been sent, approved or not",
		Args:  cobra.ExactArgs(1),
		RunE: p.withApp(func(ctx context.Context, a *app.App, args []string) error {
			op, err := a.Inbox.Cancel(ctx, args[0], operatingUser())
			if err == nil {
				printf(p.Stdout, "Cancelled: %s\n", op.Plan.Summary)
			}
			return err
		}),
	}
}

func operationsStatusCommand(p Process) *cobra.Command {
	return &cobra.Command{
		Use: "approval-status ID", Short: "Print an operation's quorum and votes, as JSON", Args: cobra.ExactArgs(1),
		RunE: p.withApp(func(ctx context.Context, a *app.App, args []string) error {
			op, err := a.Inbox.Operation(ctx, args[0])
			if err != nil {
				return err
			}
			return printJSON(p.Stdout, operations.StatusOf(op))
		}),
	}
}

func operationsRemindCommand(p Process) *cobra.Command {
	return &cobra.Command{
		Use: "request-approval ID [APPROVER...]", Short: "Notify a team's approvers who have not voted, each once", Args: cobra.MinimumNArgs(1),
		RunE: p.withApp(func(ctx context.Context, a *app.App, args []string) error {
			_, notified, err := a.Inbox.Remind(ctx, args[0], operatingUser(), args[1:])
			if err == nil {
				printf(p.Stdout, "Notifications queued: %d\n", len(notified))
			}
			return err
		}),
	}
}
