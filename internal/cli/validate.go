package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/sluice-mcp/sluice/internal/app"
	"github.com/sluice-mcp/sluice/internal/catalog"
	"github.com/sluice-mcp/sluice/internal/check"
	"github.com/sluice-mcp/sluice/internal/jsontree"
	"github.com/sluice-mcp/sluice/internal/textfile"
	"github.com/sluice-mcp/sluice/internal/workflow"
)

func validateCommand(p Process) *cobra.Command {
	return &cobra.Command{
		Use:   "validate FILE...",
		Short: "Check workflow files",
		Args:  cobra.MinimumNArgs(1),
		RunE: p.withApp(func(ctx context.Context, a *app.App, paths []string) error {
			cat, err := p.catalog(ctx, a)
			if err != nil {
				return err
			}
			var verdict error
			for _, path := range paths {
				valid, err := p.validateFile(cat, path)
				if err != nil {
					return fmt.Errorf("%s: %w", path, err)
				}
				if !valid {
					verdict = errFindings
				}
			}
			return verdict
		}),
	}
}

func (p Process) validateFile(cat *catalog.Catalog, path string) (valid bool, err error) {
	text, err := textfile.Read(path)
	if err != nil {
		return false, err
	}
	wf, err := workflow.Parse(text)
	if err != nil {
		return false, err
	}
	report, err := check.Workflow(cat, wf, check.Options{})
	if err != nil {
		return false, err
	}
	for _, f := range report.Findings {
		line, column := jsontree.Position(text, f.Offset)
		printf(p.Stdout, "%s:%d:%d: %s: %s [%s]\n", path, line, column, f.Severity, f.Message, f.Code)
	}
	return report.Valid(), nil
}
