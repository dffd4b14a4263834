package cli

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/sluice-mcp/sluice/internal/analysis/check"
	"github.com/sluice-mcp/sluice/internal/app"
	"github.com/sluice-mcp/sluice/internal/outside/n8n"
	"github.com/sluice-mcp/sluice/internal/usecase/proof"
	"github.com/sluice-mcp/sluice/internal/usecase/refactor"
	"github.com/sluice-mcp/sluice/internal/usecase/workflows"
)

// upgrading is one run of sluice upgrade.
type upgrading struct {
	Process
	refactor.UpgradeOptions
	write, json bool
	workflowID  string
	// failed is set once a file could not be read.
	failed bool
}

func upgradeCommand(p Process) *cobra.Command {
	u := &upgrading{Process: p}
	cmd := &cobra.Command{
		Use:   "upgrade --to 3 [PATH...]",
		Short: "List what n8n 3 breaks or changes, and rewrite it with proof",
		Long: "Check the workflows in files and folders or, with no path, the drafts on the instance. What has a successor is\n" +
			"rewritten and compared with the old version. Nothing is saved without --write, and nothing is ever published.\n\n" +
			"The exit code is 1 while a workflow would break as it is stored, and 2 if something could not be read or saved.",
		Example: "  sluice upgrade --to 3 workflows/\n  sluice upgrade --to 3 --write workflows/\n  sluice upgrade --to 3 --no-proof",
		Args: func(_ *cobra.Command, paths []string) error {
			switch {
			case u.Release == 0:
				return errors.New("say which release of n8n to upgrade for, as in --to 3")
			case u.workflowID != "" && len(paths) > 0:
				return errors.New("--workflow is for the instance, so it goes with no path")
			case slices.Contains(paths, stdinPath):
				return errors.New("name files or folders; for standard input, use `sluice validate --target 3 --fix -`")
			}
			return workflows.CheckTarget(u.Release)
		},
		RunE: p.withFilesIf(func(paths []string) bool { return len(paths) > 0 }, u.run),
	}
	flags := cmd.Flags()
	flags.IntVar(&u.Release, "to", 0, "the major release of n8n: 3")
	flags.BoolVar(&u.write, "write", false, "save the rewritten files or drafts")
	flags.StringVar(&u.workflowID, "workflow", "", "only the workflow of the instance with this id")
	flags.BoolVar(&u.SkipProof, "no-proof", false, "do not compare the old and the new version, which is much quicker")
	flags.BoolVar(&u.AcceptDifferences, "accept-differences", false, "keep a rewrite even if it is seen to behave differently")
	jsonFlag(cmd, &u.json)
	return cmd
}

func (u *upgrading) run(ctx context.Context, a *app.App, paths []string) (err error) {
	var report *refactor.UpgradeReport
	if len(paths) > 0 {
		report, err = u.files(ctx, a, paths)
	} else {
		report, err = u.instance(ctx, a)
	}
	if err != nil {
		return err
	}
	if err := u.print(report); err != nil {
		return err
	}
	switch {
	case u.failed || slices.ContainsFunc(report.Workflows, func(w *refactor.Upgrade) bool { return w.NotSaved != "" }):
		return errReported
	case report.Summary.Breaking > 0:
		return errFindings
	}
	return nil
}

func (u *upgrading) instance(ctx context.Context, a *app.App) (*refactor.UpgradeReport, error) {
	if a.Gate == nil {
		return nil, n8n.NoInstanceOr("an upgrade of the drafts", "Without an n8n, name files or folders.")
	}
	call, err := u.instanceCall(ctx, a, "n8n_autofix_workflow")
	if err != nil {
		return nil, err
	}
	return a.Refactor.UpgradeStored(ctx, call, refactor.StoredUpgrade{UpgradeOptions: u.UpgradeOptions, ID: u.workflowID, Save: u.write})
}

func (u *upgrading) print(report *refactor.UpgradeReport) error {
	if u.json {
		return printJSON(u.Stdout, report)
	}
	for _, w := range report.Workflows {
		u.printWorkflow(w)
	}
	printf(u.Stdout, "%s\n", report.Summary.String())
	if report.Summary.Rewritten > 0 && !u.write {
		printf(u.Stdout, "Add --write to save the rewrites.\n")
	}
	return nil
}

func (u *upgrading) printWorkflow(w *refactor.Upgrade) {
	line := func(label, text string) { printf(u.Stdout, "  %-11s %s\n", label, text) }
	printf(u.Stdout, "%s (%s)\n", cmp.Or(w.Name, "A workflow with no name"), cmp.Or(w.Path, w.ID))
	rewritten := "can rewrite"
	if w.Saved {
		rewritten = "rewritten"
	}
	for _, point := range w.Rewritten {
		line(rewritten, aboutNode(point.Node, point.Message))
	}
	for _, note := range w.Notes {
		line("note", note)
	}
	if w.Proof != nil {
		line("proof", sayProof(w.Proof))
	}
	for _, point := range w.Left {
		label := "changes"
		if point.Severity == check.Error {
			label = "breaks"
		}
		line(label, aboutNode(point.Node, point.Message))
		if point.Withheld != nil {
			line("withheld", sayProof(point.Withheld)+" With --accept-differences it is rewritten even so.")
		}
	}
	if w.NotSaved != "" {
		line("not saved", w.NotSaved)
	}
	if w.LiveBreaks {
		line("breaks", "The published version would break. Publish the draft once it is upgraded.")
	}
	printf(u.Stdout, "\n")
}

func sayProof(p *proof.Proof) string {
	if len(p.Differences) > 0 && p.Differences[0].Example != "" {
		return p.Message + " For example: " + p.Differences[0].Example + "."
	}
	return p.Message
}
