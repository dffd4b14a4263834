package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/sluice-mcp/sluice/internal/app"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/base/visible"
	"github.com/sluice-mcp/sluice/internal/format/workfile"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
	"github.com/sluice-mcp/sluice/internal/transform/sdkcode"
)

func convertCommand(p Process) *cobra.Command {
	var name string
	cmd := &cobra.Command{
		Use:     "convert FILE",
		Short:   "Turn a workflow's JSON into SDK code, or code into JSON",
		Long:    "Print the workflow in a file or, with -, on standard input in its other form: JSON as SDK code, and code as JSON.",
		Example: "  sluice convert orders.json > orders.ts\n  sluice convert orders.ts > orders.json",
		Args:    cobra.ExactArgs(1),
		RunE: p.withFiles(func(ctx context.Context, a *app.App, args []string) error {
			wf, form, err := p.oneWorkflow(args[0], name)
			if err != nil {
				return err
			}
			text, err := convert(ctx, a, wf, form)
			if err != nil {
				told := problem.From(err)
				return problem.New(told.Code, "%s: %s", args[0], told.Message).WithHint("%s", told.Hint)
			}
			if _, ok := terminalOf(p.Stdout); ok {
				text = visible.Text(text, "\n\t")
			}
			_, err = fmt.Fprint(p.Stdout, text)
			return err
		}),
	}
	nameFlag(cmd, &name)
	return cmd
}

func convert(ctx context.Context, a *app.App, wf *workflow.Workflow, from workfile.Form) (string, error) {
	if from != workfile.JSON {
		return string(wf.JSON().Indented("  ")) + "\n", nil
	}
	cat, err := cachedCatalog(ctx, a)
	if err != nil {
		return "", err
	}
	return sdkcode.GenerateFile(cat, wf)
}
