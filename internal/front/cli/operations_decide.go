package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/sluice-mcp/sluice/internal/app"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/control/approval"
	"github.com/sluice-mcp/sluice/internal/control/operation"
)

func operationsApproveCommand(p Process) *cobra.Command {
	decision := operation.Decision{Approved: true}
	var stands time.Duration
	var withinReach, apply bool
	var guards []string
	cmd := &cobra.Command{Use: "approve ID", Short: "Read an operation and approve it, at a terminal", Args: cobra.ExactArgs(1)}
	cmd.RunE = p.withApp(func(ctx context.Context, a *app.App, args []string) (err error) {
		decision.Guards, err = parseGuardFlags(guards)
		if err != nil {
			return err
		}
		switch {
		case !cmd.Flags().Changed("for") && withinReach:
			return problem.New(problem.InvalidArguments, "--within-reach needs --for, such as --for 15m")
		case !cmd.Flags().Changed("for"):
		case stands < time.Minute || stands > approval.MaxGrantMinutes*time.Minute || stands%time.Minute != 0:
			return problem.New(problem.InvalidArguments, "--for is %s; it takes whole minutes from 1m to %dm", stands, approval.MaxGrantMinutes)
		default:
			decision.Grant = &operation.Grant{Minutes: int(stands.Minutes()), WithinReach: withinReach}
		}
		if apply {
			return p.approveAndApply(ctx, a.Inbox, args[0], decision)
		}
		if err := p.confirm(ctx, a.Inbox, args[0], "approve", &decision); err != nil {
			return err
		}
		op, err := a.Inbox.Decide(ctx, args[0], decision)
		if err == nil {
			printf(p.Stdout, "Approved. The agent can carry it out until %s.\n", op.ExecuteBy.Format(time.RFC3339))
		}
		return err
	})
	cmd.Flags().BoolVar(&apply, "apply", false, "also carry it out now, with this shell's connection to n8n")
	cmd.Flags().StringArrayVar(&guards, "guard", nil, `go back after, e.g., "3 errors in 30m" or "20% in 50 runs"; "none" declines; STEP=TERMS names one step`)
	cmd.Flags().DurationVar(&stands, "for", 0, "also allow this kind of action on this target and version for so long, up to 1h")
	cmd.Flags().BoolVar(&withinReach, "within-reach", false, "widen --for to any edit that keeps within the present reach")
	cmd.Flags().StringVar(&decision.Note, "note", "", "a note, which the agent can read")
	return cmd
}

func operationsRejectCommand(p Process) *cobra.Command {
	var decision operation.Decision
	cmd := &cobra.Command{
		Use:   "reject ID",
		Short: "Read an operation and reject it, at a terminal",
		Args:  cobra.ExactArgs(1),
		RunE: p.withApp(func(ctx context.Context, a *app.App, args []string) error {
			if err := p.confirm(ctx, a.Inbox, args[0], "reject", &decision); err != nil {
				return err
			}
			_, err := a.Inbox.Decide(ctx, args[0], decision)
			if err == nil {
				printf(p.Stdout, "Rejected. Nothing was done.\n")
			}
			return err
		}),
	}
	cmd.Flags().StringVar(&decision.Note, "note", "", "a note, which the agent can read")
	return cmd
}

// approveAndApply says that it cannot apply before the person has read anything.
func (p Process) approveAndApply(ctx context.Context, inbox *approval.Inbox, id string, decision operation.Decision) error {
	op, err := inbox.Operation(ctx, id)
	if err != nil {
		return err
	}
	if err := inbox.MayApply(ctx, op); err != nil {
		return err
	}
	if err := p.confirm(ctx, inbox, id, "apply", &decision); err != nil {
		return err
	}
	op, err = inbox.ApproveAndApply(ctx, id, decision)
	if err != nil {
		return err
	}
	printf(p.Stdout, "State: %s\n", string(op.State))
	printOutcome(p.Stdout, op)
	if op.State != operation.Succeeded {
		return errFindings
	}
	return nil
}

// confirm shows a person all of an operation, and puts their name to the decision once they have typed its verb.
func (p Process) confirm(ctx context.Context, inbox *approval.Inbox, id, verb string, decision *operation.Decision) error {
	if err := p.needPerson(verb); err != nil {
		return err
	}
	op, err := inbox.Operation(ctx, id)
	if err != nil {
		return err
	}
	inbox.Refresh(ctx, op)
	decision.By = operatingUser()
	decision.Via = operation.ViaTerminal
	// One who has approved may still have it applied.
	if err := approval.MayDecide(op, inbox.Member); err != nil && (verb != "apply" || !inbox.CanApply(ctx, op)) {
		return err
	}
	if err := checkGrant(op, decision.Grant); err != nil {
		return err
	}
	guardLines, err := settleGuards(ctx, inbox, op, decision)
	if err != nil {
		return err
	}
	if err := printReviewed(ctx, p.Stdout, inbox, op); err != nil {
		return err
	}
	// A long diff has scrolled the summary away.
	printf(p.Stdout, "\n%s\n", op.Plan.Summary)
	for _, line := range guardLines {
		printf(p.Stdout, "%s\n", line)
	}
	if decision.Grant != nil {
		printf(p.Stdout, "You also allow %s.\n", grantPhrase(decision.Grant))
	}
	printf(p.Stdout, "Type %q to confirm: ", verb)
	if !p.types(ctx, verb) {
		printf(p.Stdout, "\nNothing was decided.\n")
		return errFindings
	}
	if decision.Approved && op.AwaitsSecrets() {
		return p.typeSecrets(ctx, inbox, op)
	}
	return nil
}

// checkGrant says why --for or --within-reach does not suit an operation, before the person has read it. grant may be nil.
func checkGrant(op *operation.Operation, grant *operation.Grant) error {
	refuse := func(why string) error { return problem.New(problem.InvalidArguments, "%s, so leave out --for", why) }
	switch atAll, withinReach := approval.Grantable(op); {
	case grant == nil:
	case op.State == operation.Approved:
		return refuse("this operation is approved already")
	case !atAll && op.IsBatch():
		return refuse("this is a batch, as `sluice push` makes one, and a batch can only be approved once")
	case !atAll && op.Registered():
		return refuse("the run of a reviewed workflow can only be approved once")
	case !atAll && (op.Ruling.Passkey || op.Quorum() > 1):
		return refuse("what needs a passkey or several approvers can only be approved once")
	case !atAll:
		return refuse("what has no existing target, or changes which rules apply to it, can only be approved once")
	case grant.WithinReach && !withinReach:
		return problem.New(problem.InvalidArguments, "this operation has no reach to keep within, so leave out --within-reach")
	}
	return nil
}

func (p Process) typeSecrets(ctx context.Context, inbox *approval.Inbox, op *operation.Operation) error {
	var values []string
	for _, secret := range op.Plan.Secrets {
		printf(p.Stdout, "%s of %q (not shown as you type): ", secret.Label, secret.Of)
		value, _ := p.readHidden(ctx) // a failure leaves it empty, which is refused
		values = append(values, value)
		printf(p.Stdout, "\n")
	}
	_, err := inbox.TypeSecrets(ctx, op.ID, operatingUser(), values)
	return err
}
