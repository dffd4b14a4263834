package cli

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/sluice-mcp/sluice/internal/app"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/control/access"
	"github.com/sluice-mcp/sluice/internal/control/gate"
	"github.com/sluice-mcp/sluice/internal/format/suite"
	"github.com/sluice-mcp/sluice/internal/outside/n8n"
	"github.com/sluice-mcp/sluice/internal/usecase/suites"
)

// testRun is one run of sluice test.
type testRun struct {
	Process
	suites.Options
	workflowID, folder    string
	format                choice
	junit                 string
	save, export, history bool
	// add names a new case, which is made from one of scenarioPath and executionID.
	add, scenarioPath, executionID string

	app *app.App
	// onInstance is made when it is first needed, as it opens the database.
	onInstance *access.Call
	folders    calleeFolders
	// saved holds the files that this run has stored, by workflow id.
	saved map[string]string
}

func testCommand(p Process) *cobra.Command {
	t := &testRun{Process: p, format: reportFormat(), folders: calleeFolders{}, saved: map[string]string{}}
	cmd := &cobra.Command{
		Use:   "test [FILE|DIR...]",
		Short: "Run test suites on workflow files, or on the drafts in n8n",
		Long: "Rehearse the cases of the suites in YAML files and folders or, without any, of the stored ones. They run in n8n's engine\n" +
			"on this machine, and nothing is sent. A suite tests the file that it names, or else the workflow's draft in n8n.\n\n" +
			"The exit code is 0 if every case passes, 1 if one fails, and 2 if something could not be read, run or saved.",
		Example: "  sluice test tests --files workflows --junit report.xml\n  sluice test orders.yaml --update\n  sluice test orders.yaml --mutate\n" +
			"  sluice test orders.yaml --add \"a declined card\" --execution 4711\n  sluice test --save orders.yaml",
		RunE: p.withFilesIf(t.onlyFiles, t.run),
	}
	flags := cmd.Flags()
	flags.StringVar(&t.folder, "files", "", "test the workflow files in this folder, and not the drafts in n8n")
	flags.StringVar(&t.workflowID, "workflow", "", "the id of the draft to test, in place of the workflow that a suite names")
	flags.StringVar(&t.Case, "case", "", "run only the case of this name")
	flags.BoolVar(&t.Record, "update", false, "have each case that fails, or expects nothing, expect what the workflow does now")
	flags.StringVar(&t.add, "add", "", "record a case of this name, from --scenario or --execution")
	flags.StringVar(&t.scenarioPath, "scenario", "", "for --add: a scenario's file, as sluice rehearse takes it")
	flags.StringVar(&t.executionID, "execution", "", "for --add: the id of a past run in n8n")
	flags.BoolVar(&t.Mutate, "mutate", false, "also break the workflow in small ways, and list what no case notices")
	flags.Var(&t.format, "format", reportFormats)
	flags.StringVar(&t.junit, "junit", "", "write a JUnit report to this file")
	flags.BoolVar(&t.save, "save", false, "also make each file the stored suite of its workflow")
	flags.BoolVar(&t.export, "export", false, "run nothing, and print the suite as YAML")
	flags.BoolVar(&t.history, "history", false, "run nothing, and print the results that are kept, version by version")
	for _, runs := range []string{"save", "junit", "update", "add", "mutate"} {
		cmd.MarkFlagsMutuallyExclusive("export", "history", runs)
	}
	cmd.MarkFlagsMutuallyExclusive("scenario", "execution")
	cmd.MarkFlagsMutuallyExclusive("add", "case")
	return cmd
}

// onlyFiles reports whether the flags alone rule out the instance. Without --files, each suite decides.
func (t *testRun) onlyFiles(paths []string) bool {
	return len(paths) > 0 && t.folder != "" && t.workflowID == "" && t.executionID == "" && !t.save && !t.history
}

func (t *testRun) run(ctx context.Context, a *app.App, paths []string) error {
	t.app = a
	if t.save && len(paths) == 0 {
		return errors.New("--save needs a file")
	}
	if (t.add == "") != (t.scenarioPath == "" && t.executionID == "") {
		return errors.New("--add goes with one of --scenario and --execution")
	}
	jobs, err := t.findJobs(ctx, paths)
	switch {
	case err != nil:
		return err
	case len(jobs) > 1 && (t.export || t.add != ""):
		return fmt.Errorf("there are %d suites; name one file, or choose a stored suite with --workflow", len(jobs))
	case t.export:
		printText(t.Stdout, jobs[0].suite.YAML())
		return nil
	case t.history:
		return t.printHistory(ctx, jobs)
	}
	return t.runAll(ctx, jobs)
}

// instance returns the call by which n8n and the stored suites are read.
func (t *testRun) instance(ctx context.Context) (call access.Call, err error) {
	if t.onInstance != nil {
		return *t.onInstance, nil
	}
	if t.app.Suites == nil {
		return call, n8n.NoInstanceOr("this", "To test files instead, pass --files DIR, or give the suite workflow: {file: …}.")
	}
	call = t.app.LocalCall(ctx, callActor, "n8n_manage_tests")
	if !t.export && !t.history {
		call.Catalog, err = t.catalog(ctx, t.app)
		if err != nil {
			return call, err
		}
	}
	call.OnProgress = t.tellProgress
	t.onInstance = &call
	return call, nil
}

func (t *testRun) runAll(ctx context.Context, jobs []*testJob) (outcome error) {
	var results []*suite.Result
	for _, job := range jobs {
		result, err := t.runOne(ctx, job)
		if err != nil {
			told := problem.From(err)
			if job.call.Redactor != nil {
				told.Message = job.call.Redactor.Text(told.Message)
			}
			if result == nil {
				result = &suite.Result{Workflow: job.path, Tested: "nothing", Cases: []suite.CaseResult{{Name: "the suite", Error: told.Message}}}
			}
			told.Message = job.path + ": " + told.Message
			t.complain(told)
			outcome = errReported
		} else if !result.Success && outcome == nil {
			outcome = errFindings
		}
		results = append(results, result)
	}
	if err := t.report(results); err != nil {
		return err
	}
	return outcome
}

// runOne runs a suite, and saves what the flags ask for. An error with a result is one of saving.
func (t *testRun) runOne(ctx context.Context, job *testJob) (*suite.Result, error) {
	if err := t.locate(ctx, job); err != nil {
		return nil, err
	}
	tests, options := job.suite, t.Options
	if t.add != "" {
		added, err := t.newCase(ctx, job)
		if err != nil {
			return nil, err
		}
		tests = tests.With(added)
		options.Case = added.Name
		options.Record = true
	}
	var outcome *suites.Outcome
	var err error
	if job.draft != nil {
		outcome, err = t.app.Suites.RunDraft(ctx, job.call, job.draft, tests, options)
	} else {
		outcome, err = suites.Runner{Rehearser: t.app.Rehearser}.Run(ctx, job.call, job.target, tests, options)
	}
	if err != nil {
		return nil, err
	}
	if t.format.value == "text" {
		t.printResult(outcome.Result)
	}
	if t.add != "" && !outcome.Result.Success {
		return outcome.Result, errors.New("the case was not added, as it could not be recorded")
	}
	changed := outcome.Suite.Digest() != job.suite.Digest()
	if changed && job.file != nil {
		err = t.rewrite(job, outcome.Suite)
	}
	if err == nil && (t.save || changed && job.file == nil) {
		err = t.store(ctx, job, outcome.Suite)
	}
	return outcome.Result, err
}

func (t *testRun) rewrite(job *testJob, tests *suite.Suite) error {
	text, err := tests.Rewrite(job.path, job.file.Text)
	if err != nil {
		return err
	}
	if err := job.file.Replace(text); err != nil {
		return err
	}
	t.tell("Wrote %s. Read what it now expects before you commit it.\n", job.path)
	return nil
}

// store makes a suite its workflow's stored one.
func (t *testRun) store(ctx context.Context, job *testJob, tests *suite.Suite) error {
	call, draft, err := t.draftOf(ctx, job)
	if err != nil {
		return err
	}
	if earlier := t.saved[draft.ID()]; earlier != "" {
		return fmt.Errorf("not saved: a workflow has one stored suite, and %s is for the same workflow", earlier)
	}
	t.saved[draft.ID()] = job.path
	result, err := t.app.Suites.SaveSuite(ctx, call, draft, tests)
	if pending, ok := errors.AsType[gate.Pending](err); ok {
		return problem.New(problem.ApprovalRequired, "not saved yet, as %s", pending.Ruling.Because()).
			WithHint("Approve with `sluice operations approve %s`, then run this command again.", pending.ID)
	} else if err != nil {
		return err
	}
	t.tell("%s\n", result.Message)
	return nil
}

// tell says what was saved, and keeps it out of a report that a program reads.
func (t *testRun) tell(format string, args ...any) {
	if t.format.value == "text" {
		printf(t.Stdout, format, args...)
	} else {
		printf(t.Stderr, format, args...)
	}
}

func (t *testRun) report(results []*suite.Result) error {
	if t.junit != "" {
		report, err := suite.JUnit(results)
		if err != nil {
			return err
		}
		if err := os.WriteFile(t.junit, report, 0o600); err != nil {
			return err
		}
	}
	switch t.format.value {
	case "json":
		return printJSON(t.Stdout, results)
	case "markdown":
		for _, r := range results {
			resultMarkdown(t.Stdout, r)
		}
	}
	return nil
}
