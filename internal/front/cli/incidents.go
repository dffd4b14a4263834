package cli

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/sluice-mcp/sluice/internal/app"
	"github.com/sluice-mcp/sluice/internal/base/suggest"
	"github.com/sluice-mcp/sluice/internal/outside/n8n"
	"github.com/sluice-mcp/sluice/internal/usecase/incidents"
)

func incidentsCommand(p Process) *cobra.Command {
	var r incidents.Request
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "incidents [WORKFLOW_ID]",
		Short: "Find what is failing in production, silently too",
		Long: "Read the executions that are new since the last look, and list the incidents of one workflow or of all. Nothing in n8n is changed.\n\n" +
			"The exit code is 1 if an incident is open and not muted.",
		Example: "  sluice incidents\n  sluice incidents WORKFLOW_ID --json",
		Args:    cobra.MaximumNArgs(1),
		RunE: p.withApp(func(ctx context.Context, a *app.App, args []string) error {
			r.WorkflowID = strings.Join(args, "")
			report, err := p.incidents(ctx, a, r)
			if err != nil {
				return err
			}
			a.Hub.WarnOfUnusedObjectives(ctx)
			if asJSON {
				err = printJSON(p.Stdout, report)
			} else {
				p.printIncidents(report)
			}
			if err == nil && slices.ContainsFunc(report.Incidents, func(i incidents.Shown) bool { return !i.Muted }) {
				return errFindings
			}
			return err
		}),
	}
	jsonFlag(cmd, &asJSON)
	cmd.Flags().IntVar(&r.Limit, "limit", incidents.DefaultLimit, "the most incidents to list")
	cmd.Flags().StringVar(&r.ID, "id", "", "show only the incident with this `ID`, also if it has ended")
	cmd.AddCommand(incidentsMuteCommand(p), incidentsUnmuteCommand(p))
	return cmd
}

func (p Process) incidents(ctx context.Context, a *app.App, r incidents.Request) (*incidents.Report, error) {
	if a.Gate == nil {
		return nil, n8n.NoInstance("finding incidents")
	}
	call, err := p.instanceCall(ctx, a, "n8n_executions")
	if err != nil {
		return nil, err
	}
	call.OnProgress = p.sparseProgress()
	return a.Incidents.Report(ctx, call, r)
}

func (p Process) printIncidents(report *incidents.Report) {
	for _, i := range report.Incidents {
		p.printIncident(i)
	}
	if len(report.Ended) > 0 && report.Ended[0].ToRetry > 0 {
		printf(p.Stdout, "Ended, with failed runs that were not retried:\n\n")
	} else if len(report.Ended) > 0 {
		printf(p.Stdout, "Ended:\n\n")
	}
	for _, i := range report.Ended {
		p.printIncident(i)
	}
	for _, blind := range report.CannotTell {
		printf(p.Stdout, "Cannot tell for %s (%s): %s\n", suggest.Count(blind.Count, "workflow"), strings.Join(blind.WorkflowIDs, ", "), blind.Why)
	}
	printf(p.Stdout, "%s open in %s. %s\n", suggest.Count(len(report.Incidents), "incident"), suggest.Count(report.Workflows, "workflow"), report.Note)
}

func (p Process) printIncident(i incidents.Shown) {
	printf(p.Stdout, "%s  %s  %s (%s)%s\n  %s\n", i.ID, string(i.Kind), i.WorkflowName, i.WorkflowID, mutedNote(i), i.Summary)
	printf(p.Stdout, "  From %s to %s.", i.FirstAt.Local().Format(time.DateTime), i.LastAt.Local().Format(time.DateTime))
	if len(i.Examples) > 0 {
		printf(p.Stdout, " Executions: %s.", strings.Join(i.Examples, ", "))
	}
	if i.AfterPublish != nil {
		printf(p.Stdout, " It began after version %s was published.", i.AfterPublish.VersionID)
	}
	printf(p.Stdout, "\n")
	if d := i.Diagnosis; d != nil {
		if d.SubWorkflowID != "" {
			printf(p.Stdout, "  It begins at %q in the sub-workflow %s.\n", d.Node, d.SubWorkflowID)
		}
		if d.Source != "" {
			printf(p.Stdout, "  %s: %s\n", d.Parameter, d.Source)
		}
		for _, advice := range d.Advice {
			printf(p.Stdout, "  %s\n", advice)
		}
		if d.Fix != nil {
			printf(p.Stdout, "  There is a fix, which --json shows as edit operations.\n")
		}
	}
	printf(p.Stdout, "\n")
}
