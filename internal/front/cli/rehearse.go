package cli

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sluice-mcp/sluice/internal/app"
	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/format/scenario"
	"github.com/sluice-mcp/sluice/internal/model/redact"
	"github.com/sluice-mcp/sluice/internal/outside/engine"
	"github.com/sluice-mcp/sluice/internal/usecase/rehearse"
)

// rehearsal is one run of sluice rehearse.
type rehearsal struct {
	Process
	format                 choice
	scenarioPath, dataPath string
	folder, against        string
	backtest               string
	explore                bool
	written                scenario.Written
}

func rehearseCommand(p Process) *cobra.Command {
	r := &rehearsal{Process: p, format: reportFormat()}
	cmd := &cobra.Command{
		Use:   "rehearse FILE|FOLDER",
		Short: "See what a workflow would send, with nothing sent",
		Long: "Run the workflow of a file, or each of a folder, in n8n's own engine on this machine, and show what it would send.\n" +
			"No n8n server takes part, but for reading the runs of a back-test, and whatever is not given is made up.\n\n" +
			"The exit code is 0 if all passed or behave as before, 1 if not, and 2 if a workflow could not be read or run.",
		Example: "  sluice rehearse orders.json\n  sluice rehearse orders.json --data order.json\n  sluice rehearse orders.json --scenario declined.yaml\n" +
			"  sluice rehearse orders.json --explore\n  sluice rehearse workflows --against base/workflows --format markdown",
		Args: cobra.ExactArgs(1),
		RunE: p.withFilesIf(func([]string) bool { return r.backtest == "" }, r.run),
	}
	flags := cmd.Flags()
	flags.Var(&r.format, "format", reportFormats)
	flags.StringVar(&r.dataPath, "data", "", "a JSON file, or - for standard input, with the body, form fields or trigger item")
	flags.StringVar(&r.written.Message, "message", "", "the message for a chat")
	flags.StringVar(&r.written.TriggerNodeName, "trigger", "", "the trigger to start at")
	flags.StringVar(&r.scenarioPath, "scenario", "", "a YAML or JSON file with data, headers, pinData, http, model, now, vars and env")
	flags.StringVar(&r.folder, "files", "", "the folder that holds the sub-workflows (default: FOLDER, or that of FILE)")
	flags.BoolVar(&r.explore, "explore", false, "derive scenarios, and show what goes wrong in them")
	flags.StringVar(&r.against, "against", "", "an earlier version of the file or folder, to compare with in derived scenarios")
	flags.StringVar(&r.backtest, "backtest", "", "the id of a published workflow in n8n, to compare FILE with on its past runs")
	cmd.MarkFlagsMutuallyExclusive("explore", "against")
	for _, other := range []string{"explore", "against", "data", "message", "trigger", "scenario", "files"} {
		cmd.MarkFlagsMutuallyExclusive("backtest", other)
	}
	return cmd
}

func (r *rehearsal) run(ctx context.Context, a *app.App, args []string) error {
	if r.backtest != "" {
		return r.runBacktest(ctx, a, args[0])
	}
	later, err := r.readVersion(args[0], r.folder)
	if err != nil {
		return err
	}
	earlier, err := r.earlierVersion(later)
	if err != nil {
		return err
	}
	given, err := r.scenario()
	if err != nil {
		return err
	}
	call, err := r.fileCall(ctx, a)
	if err != nil {
		return err
	}
	// The redactor learns the scenario's secrets, wherever the run may carry them.
	if tree, err := jsontree.From(given); err == nil {
		call.Redactor.Tree(tree)
	}
	job := &rehearsalJob{rehearser: a.Rehearser, call: call, given: given, explore: r.explore, earlier: earlier, later: later}
	reports, err := job.run(engine.Patient(ctx))
	if err != nil {
		return err
	}
	// A single workflow has several reports if the earlier file held others too.
	if err := r.print(call.Redactor, reports, later.several || len(reports) != 1); err != nil {
		return err
	}
	if slices.ContainsFunc(reports, func(report rehearsedFile) bool { return report.Verdict != rehearse.Passed }) {
		return errFindings
	}
	return nil
}

// earlierVersion is nil if there is nothing to compare with.
func (r *rehearsal) earlierVersion(later *filesVersion) (*filesVersion, error) {
	if r.against == "" {
		if len(later.files) == 0 {
			return nil, problem.New(problem.InvalidArguments, "%s holds no workflow", later.root)
		}
		return nil, nil
	}
	earlier, err := r.readVersion(r.against, "")
	if err == nil && earlier.isFolder != later.isFolder {
		err = problem.New(problem.InvalidArguments, "a file is compared with a file, and a folder with a folder")
	}
	return earlier, err
}

// scenario reads the scenario's file, and lets the flags win over it.
func (r *rehearsal) scenario() (written scenario.Written, err error) {
	if r.scenarioPath != "" {
		written, err = readScenario(r.scenarioPath)
		if err != nil {
			return written, err
		}
	}
	written.Message = cmp.Or(r.written.Message, written.Message)
	written.TriggerNodeName = cmp.Or(r.written.TriggerNodeName, written.TriggerNodeName)
	if r.dataPath != "" {
		written.Data, err = r.readJSON(r.dataPath)
		if err != nil {
			return written, err
		}
	}
	_, err = written.Parse()
	return written, err
}

func (r *rehearsal) print(redactor *redact.Redactor, reports []rehearsedFile, several bool) error {
	var text strings.Builder
	switch {
	case r.format.value == "markdown":
		writeRehearsalsMarkdown(&text, reports, redactor)
	case r.format.value == "text" && several:
		for _, report := range reports {
			printf(&text, "== %s\n", report.Path)
			text.WriteString(report.text() + "\n")
		}
	case r.format.value == "text":
		text.WriteString(reports[0].text())
	default:
		var answer any = reports
		if !several {
			answer = reports[0].Result
		}
		tree, err := jsontree.From(answer)
		if err != nil {
			return err
		}
		return printJSON(r.Stdout, redactor.Tree(tree))
	}
	printText(r.Stdout, redactor.Text(text.String()))
	return nil
}
