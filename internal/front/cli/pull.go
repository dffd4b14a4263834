package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/sluice-mcp/sluice/internal/app"
	"github.com/sluice-mcp/sluice/internal/control/access"
	"github.com/sluice-mcp/sluice/internal/outside/catalogsync"
	"github.com/sluice-mcp/sluice/internal/outside/n8n"
	"github.com/sluice-mcp/sluice/internal/usecase/gitsync"
)

func pullCommand(p Process) *cobra.Command {
	var r gitsync.Request
	format := choice{"json", []string{"json", "code"}}
	cmd := &cobra.Command{
		Use:   "pull DIR",
		Short: "Write the instance's workflows to a folder, merged with the changes there",
		Long: "Write one file for each workflow, without secrets, and merge the instance's changes into those that exist.\n\n" +
			"The exit code is 1 if a workflow has a conflict or an error, and its file is then left alone.",
		Example: "  sluice pull workflows --tag billing\n  sluice pull workflows --format code",
		Args:    cobra.ExactArgs(1),
		RunE: p.withFolder(&r, func(ctx context.Context, s gitsync.Service) error {
			r.Code = format.value == "code"
			report, done := p.pullProgress()
			r.OnProgress = report
			items, err := s.Pull(ctx, r)
			done()
			if err != nil && len(items) == 0 {
				return err
			}
			p.printItems(items, gitsync.CountUnchanged(items))
			if err == nil && slices.ContainsFunc(items, (*gitsync.Item).Stuck) {
				return errFindings
			}
			return err
		}),
	}
	filterFlags(cmd, &r.Filter)
	cmd.Flags().Var(&format, "format", "json or code, for new files")
	cmd.Flags().BoolVar(&r.Overwrite, "overwrite", false, "discard the files' own changes")
	return cmd
}

// pullProgress shows nothing for a few files, which are written before anyone could read it.
func (p Process) pullProgress() (report func(done, total int), finish func()) {
	const few = 20
	show, finish := progress(p.Stderr)
	return func(done, total int) {
		if total > few {
			show(catalogsync.Progress{Message: fmt.Sprintf("Pulling %d workflows", total), Done: float64(done), Total: float64(total)})
		}
	}, finish
}

func filterFlags(cmd *cobra.Command, f *gitsync.Filter) {
	cmd.Flags().StringArrayVar(&f.Names, "name", nil, "only the workflow with this name; may be repeated")
	cmd.Flags().StringArrayVar(&f.Tags, "tag", nil, "only workflows with this tag; if repeated, with all")
}

// withFolder makes the function of a command whose argument is a folder.
func (p Process) withFolder(r *gitsync.Request, run func(context.Context, gitsync.Service) error) func(*cobra.Command, []string) error {
	return p.withApp(func(ctx context.Context, a *app.App, args []string) error {
		s, err := p.folderService(ctx, a)
		if err != nil {
			return err
		}
		r.Dir = args[0]
		r.OnSkipped = p.tellSkipped
		return run(ctx, s)
	})
}

func (p Process) folderService(ctx context.Context, a *app.App) (gitsync.Service, error) {
	if a.Workflows == nil {
		return gitsync.Service{}, n8n.NoInstance("this")
	}
	cat, err := p.catalog(ctx, a)
	newCall := func(tool string) access.Call {
		call := a.LocalCall(ctx, callActor, tool)
		call.Catalog = cat
		return call
	}
	return gitsync.Service{Workflows: a.Workflows, Catalog: cat, Call: newCall}, err
}

func (p Process) printItems(items []*gitsync.Item, summary string) {
	for _, item := range items {
		if item.Idle() {
			continue
		}
		state := string(item.State)
		if item.Publish && !item.Stuck() {
			state += ", publish"
		}
		printf(p.Stdout, "%s: %s\n", item.Place(), state)
		for _, line := range item.Lines() {
			printf(p.Stdout, "  %s\n", line)
		}
		for _, line := range item.Reach {
			printf(p.Stdout, "  new reach: %s\n", line)
		}
		for _, f := range item.Findings {
			printf(p.Stdout, "  finding %s at %q: %s\n", f.Code, f.Node, f.Message)
		}
	}
	printf(p.Stdout, "%s\n", summary)
}
