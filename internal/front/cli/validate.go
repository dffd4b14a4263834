package cli

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"

	"github.com/google/uuid"
	"github.com/spf13/cobra"

	"github.com/sluice-mcp/sluice/internal/analysis/check"
	"github.com/sluice-mcp/sluice/internal/analysis/repair"
	"github.com/sluice-mcp/sluice/internal/app"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/base/visible"
	"github.com/sluice-mcp/sluice/internal/control/access"
	"github.com/sluice-mcp/sluice/internal/format/workfile"
	"github.com/sluice-mcp/sluice/internal/model/catalog"
	"github.com/sluice-mcp/sluice/internal/model/redact"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
	"github.com/sluice-mcp/sluice/internal/usecase/proof"
	"github.com/sluice-mcp/sluice/internal/usecase/workflows"
)

// validation is one run of sluice validate.
type validation struct {
	Process
	format, failOn, confidence choice
	profileName                string
	fix                        bool
	target                     int

	cat     *catalog.Catalog
	profile check.Profile
	// worsens tells whether fixes make a workflow's rehearsal worse.
	worsens func(without, with *workflow.Workflow) bool
	// compare tells whether upgrades keep its behaviour.
	compare repair.Comparer
}

func validateCommand(p Process) *cobra.Command {
	v := &validation{
		Process:    p,
		format:     choice{"text", []string{"text", "json", "sarif"}},
		failOn:     choice{"error", []string{"error", "warning"}},
		confidence: choice{"medium", []string{"high", "medium", "low"}},
	}
	cmd := &cobra.Command{
		Use:   "validate PATH...",
		Short: "Check workflow files, and fix them",
		Long: "Check the workflows, as JSON or SDK code, in files, in folders or, with -, on standard input.\n\n" +
			"The exit code is 0 without errors, 1 with errors, and 2 if something could not be read or rewritten.",
		Example: "  sluice validate workflows/\n  sluice validate --fix order-alert.json\n  sluice validate --format sarif . > sluice.sarif",
		Args: func(cmd *cobra.Command, paths []string) (err error) {
			if len(paths) == 0 {
				return errors.New("name the files or folders to check, or - for standard input")
			}
			if cmd.Flags().Changed("confidence") && !v.fix {
				return errors.New("--confidence goes with --fix")
			}
			if err := workflows.CheckTarget(v.target); err != nil {
				return err
			}
			v.profile, err = check.ParseProfile(v.profileName)
			return err
		},
		RunE: p.withFiles(v.run),
	}
	flags := cmd.Flags()
	flags.Var(&v.format, "format", "text, json or sarif")
	flags.StringVar(&v.profileName, "profile", check.Runtime.String(), "minimal, runtime, ai-friendly or strict")
	flags.IntVar(&v.target, "target", 0, "also report what this major release of n8n breaks or changes: 3")
	flags.Var(&v.failOn, "fail-on", "the least severity that gives exit code 1: error or warning")
	flags.BoolVar(&v.fix, "fix", false, "rewrite the files with the fixes applied; with -, print the fixed text")
	flags.Var(&v.confidence, "confidence", "the least confidence of a fix to apply: high, medium or low")
	return cmd
}

func (v *validation) run(ctx context.Context, a *app.App, paths []string) (err error) {
	v.cat, err = v.catalog(ctx, a)
	if err != nil {
		return err
	}
	call := access.Call{Actor: callActor, Catalog: v.cat, Redactor: redact.NewRedactor(nil)}
	v.worsens = a.Rehearser.Worsens(ctx, call)
	callees := calleeFolders{}
	var r validateReport
	for _, found := range workfile.FindWithCode(paths) {
		if err := ctx.Err(); err != nil {
			return err
		}
		v.compare = proof.ForFile(ctx, a.Rehearser, call, callees.at(filepath.Dir(found.Path)).Find).Compare
		file := fileReport{Path: inputName(found.Path)}
		if err := v.file(ctx, found, &file); errors.Is(err, workfile.ErrNoWorkflow) && !found.Named {
			r.Summary.Skipped++
		} else {
			r.add(file, err)
		}
	}
	if len(r.Files) == 0 {
		for _, folder := range paths {
			r.add(fileReport{Path: folder}, errors.New("no *.json, *.js or *.ts file in this folder holds a workflow"))
		}
	}
	if err := v.print(&r, v.fix && slices.Contains(paths, stdinPath)); err != nil {
		return err
	}
	switch s := r.Summary; {
	case s.Failures > 0:
		return errReported
	case s.Errors > 0 || s.Warnings > 0 && v.failOn.value == string(check.Warning):
		return errFindings
	}
	return nil
}

// file checks one file as it is after any fixes. If they cannot be saved, it is checked as it was.
func (v *validation) file(ctx context.Context, found workfile.Found, report *fileReport) (err error) {
	if found.Err != nil {
		return found.Err
	}
	source, err := v.readInput(found.Path)
	if err != nil {
		return err
	}
	save := source.Replace
	if v.fix && found.Path == stdinPath {
		// As a filter, the command passes on what it cannot fix, so that nothing is lost.
		out := source.Raw
		defer func() { err = errors.Join(err, v.passOn(out)) }()
		save = func(text []byte) error {
			encoded, err := source.Encode(text)
			if err == nil {
				out = encoded
			}
			return err
		}
	}
	doc, err := found.Decode(source.Text)
	if err != nil {
		return err
	}
	var unsaved error
	if v.fix {
		if fixed, fixes, err := v.repair(doc, unlessInterrupted(ctx, save)); err != nil {
			unsaved = problem.New(problem.OperationFailed, "not fixed: %w", err).WithHint("%s", problem.From(err).Hint)
		} else {
			doc = fixed
			report.Fixes = fixes
		}
	}
	report.Workflows, err = v.check(doc)
	return errors.Join(unsaved, err)
}

// unlessInterrupted saves nothing once the context has ended, as the rehearsals that hold a fix back may not have been made.
func unlessInterrupted(ctx context.Context, save func([]byte) error) func([]byte) error {
	return func(text []byte) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		return save(text)
	}
}

func (v *validation) passOn(raw []byte) error {
	if _, ok := terminalOf(v.Stdout); ok {
		raw = []byte(visible.Text(string(raw), "\r\n\t"))
	}
	_, err := v.Stdout.Write(raw)
	return err
}

func (v *validation) options(e workfile.Entry) check.Options {
	return check.Options{Profile: v.profile, Target: v.target, Fragment: e.Fragment(v.cat)}
}

// repair fixes every workflow of a document, and saves the text if that changed it.
func (v *validation) repair(doc *workfile.Document, save func([]byte) error) (*workfile.Document, []appliedFix, error) {
	var repaired []*workflow.Workflow
	var fixes []appliedFix
	for _, e := range doc.Entries {
		result, err := repair.Apply(v.cat, e.Workflow, repair.Options{
			Check: v.options(e), Least: check.Confidence(v.confidence.value), NewID: uuid.NewString, Worsens: v.worsens, Compare: v.compare,
		})
		if err != nil {
			return nil, nil, err
		}
		for _, sentence := range result.Remarks() {
			printf(v.Stderr, "%s\n", sentence)
		}
		repaired = append(repaired, result.Workflow)
		for _, f := range result.Fixes {
			fixes = append(fixes, appliedFix{Code: f.Code, Workflow: e.Workflow.Name(), Node: f.Node, Path: f.Field, Description: f.Description})
		}
	}
	if len(fixes) == 0 {
		return doc, nil, nil
	}
	fixed, err := doc.With(repaired)
	if err != nil {
		return nil, nil, err
	}
	return fixed, fixes, save(fixed.Text)
}

func (v *validation) check(doc *workfile.Document) ([]workflowReport, error) {
	var reports []workflowReport
	place := doc.Placer()
	for _, e := range doc.Entries {
		options := v.options(e)
		checked, err := check.Workflow(v.cat, e.Workflow, options)
		if err != nil {
			return reports, err
		}
		report := workflowReport{Name: e.Workflow.Name(), Fragment: options.Fragment, Valid: checked.Valid()}
		for _, f := range checked.Findings {
			placed := finding{Code: f.Code, Severity: f.Severity, Node: f.Node, Path: f.Path, Message: f.Message, Fixable: f.Confidence}
			placed.Line, placed.Column = place(e, f.Node, f.Path, f.Offset)
			report.Findings = append(report.Findings, placed)
		}
		slices.SortStableFunc(report.Findings, func(a, b finding) int { return cmp.Or(a.Line-b.Line, a.Column-b.Column) })
		reports = append(reports, report)
	}
	return reports, nil
}
