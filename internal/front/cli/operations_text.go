package cli

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/sluice-mcp/sluice/internal/control/approval"
	"github.com/sluice-mcp/sluice/internal/control/operation"
)

// printReviewed prints all that an approver is shown, and where the operation stands.
func printReviewed(ctx context.Context, w io.Writer, inbox *approval.Inbox, op *operation.Operation) error {
	lines, err := inbox.Lines(ctx, op, 0)
	if err != nil {
		return err
	}
	for _, line := range lines {
		printf(w, "%s\n", line)
	}
	printState(w, op)
	return nil
}

func printState(w io.Writer, op *operation.Operation) {
	printf(w, "\nState: %s since %s\n", string(op.State), op.ChangedAt.Format(time.RFC3339))
	if deadline := op.Deadline(); !deadline.IsZero() {
		printf(w, "Expires: %s\n", deadline.Format(time.RFC3339))
	}
	if b := op.Ballot; b != nil {
		printf(w, "Quorum: %d of %s\n", b.Quorum, fmt.Sprint(b.Eligible))
	}
	if op.Batch != "" {
		printf(w, "Step of: %s\n", op.Batch)
	}
	for _, vote := range op.Votes() {
		printDecision(w, &vote)
	}
	if op.AppliedBy != "" {
		printf(w, "Applied by: %s\n", op.AppliedBy)
	}
	printOutcome(w, op)
}

func printOutcome(w io.Writer, op *operation.Operation) {
	if op.Result != nil {
		printf(w, "Outcome: %s\n", op.Result.Message)
		for _, warning := range op.Result.Warnings {
			printf(w, "Warning: %s\n", warning)
		}
	}
	if op.Failure != nil {
		printf(w, "Outcome: %s: %s\n", string(op.Failure.Code), op.Failure.Message)
	}
	if ending := op.Ending(); ending != "" {
		printf(w, "%s\n", ending)
	}
	if e := op.Evidence; e != nil {
		printf(w, "Evidence (%s, recorded by %s): %s\n", e.Outcome, e.By, e.Detail)
	}
}

func printDecision(w io.Writer, d *operation.Decision) {
	verdict := "rejected"
	if d.Approved {
		verdict = "approved"
	}
	printf(w, "Decision: %s by %s (%s) at %s\n", verdict, d.By, d.Via, d.At.Format(time.RFC3339))
	if d.GrantedIn != "" {
		printf(w, "Given in: %s\n", d.GrantedIn)
	}
	if d.Grant != nil {
		printf(w, "Also allowed: %s\n", grantPhrase(d.Grant))
	}
	if d.Note != "" {
		printf(w, "Note: %s\n", d.Note)
	}
}

func grantPhrase(g *operation.Grant) string {
	scope := "this version"
	if g.WithinReach {
		scope = "any edit within the present reach"
	}
	return fmt.Sprintf("this kind of action on this target for %d min, with %s", g.Minutes, scope)
}
