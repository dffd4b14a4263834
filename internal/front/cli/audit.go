package cli

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/sluice-mcp/sluice/internal/app"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/base/visible"
	"github.com/sluice-mcp/sluice/internal/control/audit"
	"github.com/sluice-mcp/sluice/internal/outside/store"
)

func auditCommand(p Process) *cobra.Command {
	return group("audit", "Read and check the record of who did what", auditListCommand(p), auditVerifyCommand(p), auditExportCommand(p),
		auditPackCommand(p), auditVerifyPackCommand(p))
}

// withTrail makes a command's function of one that reads one state of the database.
func (p Process) withTrail(read func(tx *store.Tx, home string) error) func(*cobra.Command, []string) error {
	return p.withStore(func(ctx context.Context, a *app.App, db *store.Store, _ []string) error {
		return db.View(ctx, func(tx *store.Tx) error { return read(tx, a.Config.Home) })
	})
}

func auditListCommand(p Process) *cobra.Command {
	var filter audit.Filter
	var since string
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List rows, newest first",
		Args:  cobra.NoArgs,
		RunE: p.withTrail(func(tx *store.Tx, _ string) (err error) {
			filter.Since, err = parseMoment("--since", since)
			if err != nil {
				return err
			}
			entries, err := audit.List(tx, filter)
			switch {
			case err != nil:
				return err
			case asJSON:
				return printJSON(p.Stdout, entries)
			case len(entries) == 0:
				printf(p.Stderr, "No entries.\n")
				return nil
			}
			return printAuditEntries(p.Stdout, entries)
		}),
	}
	flags := cmd.Flags()
	flags.StringVar(&since, "since", "", "only from this age (90m, 7d), UTC date or RFC 3339 time on")
	flags.StringVar(&filter.Actor, "actor", "", "only this actor")
	flags.StringVar(&filter.Action, "action", "", "only this action, or those that continue it after a dot")
	flags.StringVar(&filter.Subject, "subject", "", "only this subject or operation id")
	flags.StringVar(&filter.Workflow, "workflow", "", "only this workflow id")
	flags.StringVar((*string)(&filter.Outcome), "outcome", "", "only allowed, denied or error")
	flags.Int64Var(&filter.Before, "before", 0, "only rows before this number, for the next page")
	flags.IntVar(&filter.Limit, "limit", audit.DefaultLimit, "at most this many")
	jsonFlag(cmd, &asJSON)
	return cmd
}

func printAuditEntries(w io.Writer, entries []audit.Entry) error {
	table := newTable(w)
	printf(table, "ROW\tTIME\tACTOR\tACTION\tSUBJECT\tOUTCOME\tDETAIL\n")
	for _, e := range entries {
		printf(table, "%d\t%s\t%s\t%s\t%s\t%s\t%s\n", e.Seq, e.At.Format(time.RFC3339), e.Actor, e.Action,
			cmp.Or(e.SubjectID, "-"), string(e.Outcome), e.Detail.String())
	}
	return table.Flush()
}

func auditVerifyCommand(p Process) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "verify",
		Short: "Check that no row was changed, removed or inserted; exit with 2 if one was",
		Args:  cobra.NoArgs,
		RunE: p.withTrail(func(tx *store.Tx, home string) error {
			v, err := audit.Verify(tx)
			switch {
			case err != nil:
				return err
			case v.OK && v.Entries == 0:
				// A deleted database or a mistyped folder looks just like this, so it is no pass.
				return problem.New(problem.NotFound, "nothing has been recorded in %s", home).
					WithHint("If Sluice has been used, check SLUICE_HOME and whether sluice.db was replaced.")
			case asJSON:
				err = printJSON(p.Stdout, v)
			case v.OK:
				printf(p.Stdout, "The audit trail is intact: rows %d to %d, ending at %s\n", v.Pruned+1, v.Pruned+v.Entries, v.Tip)
			}
			return cmp.Or(err, brokenTrail(v))
		}),
	}
	jsonFlag(cmd, &asJSON)
	return cmd
}

func brokenTrail(v audit.Verification) error {
	if v.OK {
		return nil
	}
	return fmt.Errorf("the audit trail is broken at row %d: %s", v.FirstBreak, v.Reason)
}

func auditExportCommand(p Process) *cobra.Command {
	return &cobra.Command{
		Use:   "export",
		Short: "Print every row as a line of JSON, oldest first; exit with 2 if they do not verify",
		Args:  cobra.NoArgs,
		RunE: p.withTrail(func(tx *store.Tx, _ string) error {
			out := bufio.NewWriter(p.Stdout)
			err := audit.Export(tx, func(line []byte) error {
				_, err := out.WriteString(visible.Text(string(line), "") + "\n") // its escapes are JSON's too
				return err
			})
			if err := cmp.Or(err, out.Flush()); err != nil {
				return err
			}
			v, err := audit.Verify(tx)
			return cmp.Or(err, brokenTrail(v))
		}),
	}
}
