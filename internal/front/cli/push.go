package cli

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/sluice-mcp/sluice/internal/usecase/gitsync"
)

// errUnfinished ends a command with exitUnfinished: nothing is wrong, but something is left to do.
var errUnfinished = errors.New("unfinished")

func pushFlags(cmd *cobra.Command, r *gitsync.Request, asJSON *bool) {
	filterFlags(cmd, &r.Filter)
	cmd.Flags().BoolVar(&r.Publish, "publish", false, "also publish each draft that is not live")
	cmd.Flags().BoolVar(&r.Prune, "prune", false, "delete the workflows whose files were removed")
	cmd.Flags().BoolVar(&r.Overwrite, "overwrite", false, "discard the changes made on the instance")
	jsonFlag(cmd, asJSON)
}

func pushCommand(p Process) *cobra.Command {
	var r gitsync.Request
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "push DIR",
		Short: "Save a folder's changes as drafts, merged with the changes made in n8n",
		Long: "Apply what sluice plan shows, through the policy. Nothing is written if the plan has a conflict or an error.\n\n" +
			"The exit code is 1 for a conflict or an error in a workflow, and 3 while something waits for approval.",
		Example: "  sluice push workflows\n  sluice push workflows --name Orders --publish",
		Args:    cobra.ExactArgs(1),
		RunE: p.withFolder(&r, func(ctx context.Context, s gitsync.Service) error {
			items, applied, err := s.Push(ctx, r)
			if err != nil {
				return err
			}
			summary := gitsync.CountUnchanged(items)
			if applied {
				summary = gitsync.Outcome(items)
			} else {
				defer printf(p.Stderr, "sluice: nothing was pushed\n")
			}
			return p.conclude(items, summary, formatOr(asJSON, "text"), func(item *gitsync.Item) bool { return item.State == gitsync.Pending })
		}),
	}
	pushFlags(cmd, &r, &asJSON)
	return cmd
}

func planCommand(p Process) *cobra.Command {
	var r gitsync.Request
	var asJSON, exitCode bool
	format := reportFormat()
	cmd := &cobra.Command{
		Use:   "plan DIR",
		Short: "Show what a push would change, with reach and findings",
		Long: "Merge, validate and ask the policy as a push does, and change nothing.\n\n" +
			"The exit code is 1 for a conflict or an error in a workflow, and with --exit-code 3 if there is something to push.",
		Args: cobra.ExactArgs(1),
		RunE: p.withFolder(&r, func(ctx context.Context, s gitsync.Service) error {
			items, err := s.Plan(ctx, r)
			if err != nil {
				return err
			}
			return p.conclude(items, gitsync.CountUnchanged(items), formatOr(asJSON, format.value), func(item *gitsync.Item) bool {
				return exitCode && (item.Publish || item.State != gitsync.Unchanged && item.State != gitsync.Kept)
			})
		}),
	}
	pushFlags(cmd, &r, &asJSON)
	cmd.Flags().BoolVar(&exitCode, "exit-code", false, "exit with 3 if there is something to push")
	cmd.Flags().Var(&format, "format", reportFormats)
	cmd.MarkFlagsMutuallyExclusive("json", "format")
	return cmd
}

func formatOr(asJSON bool, format string) string {
	if asJSON {
		return "json"
	}
	return format
}

func (p Process) conclude(items []*gitsync.Item, summary, format string, unfinished func(*gitsync.Item) bool) error {
	switch format {
	case "text":
		p.printItems(items, summary)
	case "markdown":
		planMarkdown(p.Stdout, items)
	default:
		if err := printJSON(p.Stdout, items); err != nil {
			return err
		}
	}
	switch {
	case slices.ContainsFunc(items, func(item *gitsync.Item) bool { return item.Stuck() || item.Unfit }):
		return errFindings
	case slices.ContainsFunc(items, unfinished):
		return errUnfinished
	}
	return nil
}

func planMarkdown(w io.Writer, items []*gitsync.Item) {
	markdownf(w, "### Plan: %s\n\n", markup(gitsync.CountUnchanged(items)))
	for _, item := range slices.DeleteFunc(slices.Clone(items), (*gitsync.Item).Idle) {
		state := markup(item.State)
		if item.Publish && !item.Stuck() {
			state += ", publish"
		}
		markdownf(w, "- %s: **%s**\n", item.Place(), state)
		for _, line := range item.Lines() {
			markdownf(w, "  - %s\n", line)
		}
		for _, line := range item.Reach {
			markdownf(w, "  - New reach: %s\n", line)
		}
		for _, f := range item.Findings {
			markdownf(w, "  - Finding %s at %s: %s\n", f.Code, f.Node, f.Message)
		}
	}
	markdownf(w, "\n")
}
