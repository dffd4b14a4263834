package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/sluice-mcp/sluice/internal/app"
	"github.com/sluice-mcp/sluice/internal/base/suggest"
	"github.com/sluice-mcp/sluice/internal/outside/n8n"
	"github.com/sluice-mcp/sluice/internal/usecase/scan"
)

func scanCommand(p Process) *cobra.Command {
	var r scan.Request
	format := choice{"markdown", []string{"markdown", "json", "sarif"}}
	failOn := choice{"high", []string{"critical", "high", "medium", "low"}}
	cmd := &cobra.Command{
		Use:   "scan",
		Short: "Find the risks in every workflow, or the workflows that use something",
		Long: "Run n8n's audit and Sluice's rules over the instance. Nothing is changed.\n\n" +
			"The exit code is 1 with a finding as grave as --fail-on, and 2 if something could not be checked.",
		Example: "  sluice scan\n  sluice scan --format sarif > n8n.sarif\n  sluice scan --host api.stripe.com",
		Args:    cobra.NoArgs,
		RunE: p.withApp(func(ctx context.Context, a *app.App, _ []string) error {
			if err := r.Fits(format.value); err != nil {
				return err
			}
			report, err := p.scan(ctx, a, r)
			if err != nil {
				return err
			}
			return p.printScan(report, format.value, scan.Severity(failOn.value))
		}),
	}
	flags := cmd.Flags()
	flags.Var(&format, "format", "markdown, json or sarif")
	flags.Var(&failOn, "fail-on", "the least severity that gives exit code 1: critical, high, medium or low")
	flags.StringSliceVar(&r.CustomChecks, "checks", nil, "only these of Sluice's checks: "+suggest.List(scan.Checks))
	flags.StringSliceVar(&r.Categories, "categories", nil, "only these parts of n8n's audit: "+suggest.List(scan.Categories))
	flags.IntVar(&r.DaysAbandoned, "days-abandoned", 0, "days without a run after which n8n's audit calls a credential unused")
	flags.StringVar(&r.Credential, "credential", "", "list the workflows that use the credential with this id, name or type")
	flags.StringVar(&r.Host, "host", "", "list the workflows that send to this host or its subdomains")
	flags.StringVar(&r.NodeType, "node", "", "list the workflows that have a node of this type")
	return cmd
}

func (p Process) scan(ctx context.Context, a *app.App, r scan.Request) (*scan.Report, error) {
	if a.Gate == nil {
		return nil, n8n.NoInstance("a scan")
	}
	call, err := p.instanceCall(ctx, a, "n8n_audit_instance")
	if err != nil {
		return nil, err
	}
	return scan.Service{Logger: a.Logger}.Scan(ctx, call, r)
}

func (p Process) printScan(report *scan.Report, format string, failOn scan.Severity) (err error) {
	switch format {
	case "json":
		err = printJSON(p.Stdout, report)
	case "sarif":
		err = printJSON(p.Stdout, report.SARIF(app.Version()))
	default:
		printText(p.Stdout, report.Markdown())
	}
	switch {
	case err != nil:
		return err
	case len(report.NotChecked) > 0:
		for _, missed := range report.NotChecked {
			printf(p.Stderr, "sluice: not checked: %s\n", missed)
		}
		return errReported
	case slices.ContainsFunc(report.Findings, func(f scan.Finding) bool { return f.Severity.AtLeast(failOn) }):
		return errFindings
	}
	return nil
}
