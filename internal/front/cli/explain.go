package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sluice-mcp/sluice/internal/analysis/explain"
	"github.com/sluice-mcp/sluice/internal/app"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/model/redact"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
)

func explainCommand(p Process) *cobra.Command {
	var asJSON bool
	var name string
	cmd := &cobra.Command{
		Use:   "explain [BEFORE] WORKFLOW",
		Short: "Say in plain sentences what a workflow does, or what a change does",
		Long: "Each is a file, - for standard input, or n8n:WORKFLOW[@VERSION] as in sluice diff.\n" +
			"Sub-workflows are followed if one of them is on the instance. (!) marks what can do most harm.",
		Example: "  sluice explain orders.json\n  sluice explain n8n:Orders@published n8n:Orders",
		Args:    cobra.RangeArgs(1, 2),
		RunE: p.withFilesIf(noneOnInstance, func(ctx context.Context, a *app.App, args []string) error {
			told, err := p.explain(ctx, a, args, name)
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(p.Stdout, told)
			}
			printf(p.Stdout, "%s\n\n", told.Summary)
			for _, line := range explain.Lines(told.Sentences) {
				printf(p.Stdout, "  %s\n", line)
			}
			return nil
		}),
	}
	jsonFlag(cmd, &asJSON)
	nameFlag(cmd, &name)
	return cmd
}

func noneOnInstance(args []string) bool {
	return !slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "n8n:") })
}

func (p Process) explain(ctx context.Context, a *app.App, args []string, name string) (told explain.Explanation, err error) {
	if len(args) == 2 {
		if err := distinct(args[0], args[1], ""); err != nil {
			return told, err
		}
	}
	var options explain.Options
	workflows := make([]*workflow.Workflow, len(args))
	for i, arg := range args {
		which, remote := strings.CutPrefix(arg, "n8n:")
		if !remote {
			workflows[i], _, err = p.oneWorkflow(arg, name)
			if err != nil {
				return told, err
			}
			workflows[i] = redact.NewRedactor(nil).Workflow(workflows[i])
			continue
		}
		if which == "" {
			return told, problem.New(problem.InvalidArguments, "n8n: names no workflow").WithHint("Add its id or its name, as in n8n:Orders.")
		}
		s, err := p.folderService(ctx, a)
		if err != nil {
			return told, err
		}
		workflows[i], err = s.Version(ctx, which)
		if err != nil {
			return told, err
		}
		options = s.Call("n8n_get_workflow").Surroundings(ctx)
	}
	options.Catalog, err = a.Catalogs.Get(ctx, nil)
	if err != nil {
		return told, err
	}
	if len(workflows) == 1 {
		return explain.Of(workflows[0], options)
	}
	return explain.Between(workflows[0], workflows[1], options)
}
