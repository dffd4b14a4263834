package cli

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"github.com/sluice-mcp/sluice/internal/app"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
	"github.com/sluice-mcp/sluice/internal/transform/draw"
)

func drawCommand(p Process) *cobra.Command {
	format := choice{"svg", []string{"svg", "mermaid"}}
	var against, output, name string
	cmd := &cobra.Command{
		Use:     "draw FILE",
		Short:   "Draw a workflow, or what changed in it",
		Long:    "Draw the workflow in a file or, with -, on standard input. The picture shows no parameters.",
		Example: "  sluice draw orders.json -o orders.svg\n  git show HEAD:orders.json | sluice draw orders.json --against - --format mermaid",
		Args:    cobra.ExactArgs(1),
		RunE: p.withFiles(func(ctx context.Context, a *app.App, args []string) error {
			if err := distinct(args[0], against, output); err != nil {
				return err
			}
			after, _, err := p.oneWorkflow(args[0], name)
			if err != nil {
				return err
			}
			var before *workflow.Workflow
			if against != "" {
				before, _, err = p.oneWorkflow(against, name)
				if err != nil {
					return err
				}
			}
			cat, err := cachedCatalog(ctx, a)
			if err != nil {
				return err
			}
			render := draw.SVG
			if format.value == "mermaid" {
				render = draw.Mermaid
			}
			picture, err := render(cat, before, after)
			if err != nil {
				return err
			}
			if output != "" && output != stdinPath {
				return os.WriteFile(output, picture, 0o666) //nolint:gosec // a picture to share, so the umask decides
			}
			_, err = p.Stdout.Write(picture)
			return err
		}),
	}
	cmd.Flags().Var(&format, "format", "svg or mermaid")
	cmd.Flags().StringVar(&against, "against", "", "an earlier version; what was added, changed and removed since is marked")
	cmd.Flags().StringVarP(&output, "output", "o", "", "the file to write, in place of standard output")
	nameFlag(cmd, &name)
	return cmd
}

// distinct refuses to read standard input twice, or to write over an input.
func distinct(file, against, output string) error {
	if file == stdinPath && against == stdinPath {
		return problem.New(problem.InvalidArguments, "only one of the two workflows can come from standard input")
	}
	target, _ := os.Stat(output) // what does not exist is no input
	for _, path := range []string{file, against} {
		if source, err := os.Stat(path); err == nil && os.SameFile(source, target) {
			return problem.New(problem.InvalidArguments, "the picture would replace the workflow in %s", path).WithHint("Give -o another name.")
		}
	}
	return nil
}
