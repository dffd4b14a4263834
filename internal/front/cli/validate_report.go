package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/sluice-mcp/sluice/internal/analysis/check"
	"github.com/sluice-mcp/sluice/internal/app"
	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/base/suggest"
	"github.com/sluice-mcp/sluice/internal/format/sarif"
)

// failureCode stands where a rule's code would, for a file that could not be read or rewritten.
const failureCode = "file"

// validateReport is what --format json prints. It has no source text and no fixed values, as they may hold secrets.
type validateReport struct {
	Valid   bool         `json:"valid"`
	Files   []fileReport `json:"files"`
	Summary struct {
		Workflows int `json:"workflows"`
		Fragments int `json:"fragments"`
		Errors    int `json:"errors"`
		Warnings  int `json:"warnings"`
		Fixable   int `json:"fixable"`
		Fixed     int `json:"fixed"`
		Failures  int `json:"failures"`
		Skipped   int `json:"skipped"`
	} `json:"summary"`
}

type fileReport struct {
	Path      string           `json:"path"`
	Failure   *finding         `json:"failure,omitzero"`
	Fixes     []appliedFix     `json:"fixes,omitempty"`
	Workflows []workflowReport `json:"workflows"`
}

type workflowReport struct {
	Name     string    `json:"name,omitempty"`
	Fragment bool      `json:"fragment,omitzero"`
	Valid    bool      `json:"valid"`
	Findings []finding `json:"findings"`
}

type finding struct {
	Code     string           `json:"code"`
	Severity check.Severity   `json:"severity"`
	Line     int              `json:"line,omitzero"`
	Column   int              `json:"column,omitzero"`
	Node     string           `json:"node,omitempty"`
	Path     string           `json:"path,omitempty"`
	Message  string           `json:"message"`
	Fixable  check.Confidence `json:"fixable,omitempty"`
}

type appliedFix struct {
	Code        string `json:"code"`
	Workflow    string `json:"workflow,omitempty"`
	Node        string `json:"node,omitempty"`
	Path        string `json:"path,omitempty"`
	Description string `json:"description"`
}

func (r *validateReport) add(file fileReport, failure error) {
	s := &r.Summary
	if failure != nil {
		file.Failure = describeFailure(failure)
		s.Failures++
	}
	s.Fixed += len(file.Fixes)
	for _, w := range file.Workflows {
		s.Workflows++
		s.Fragments += oneIf(w.Fragment)
		for _, f := range w.Findings {
			s.Errors += oneIf(f.Severity == check.Error)
			s.Warnings += oneIf(f.Severity == check.Warning)
			s.Fixable += oneIf(f.Fixable == check.High || f.Fixable == check.Medium)
		}
	}
	r.Files = append(r.Files, file)
	r.Valid = s.Errors+s.Failures == 0
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

func describeFailure(err error) *finding {
	told := problem.From(err)
	f := &finding{Code: failureCode, Severity: check.Error, Message: told.Message}
	if syntax, ok := errors.AsType[*jsontree.SyntaxError](err); ok {
		f.Line = syntax.Line
		f.Column = syntax.Column
		f.Message = syntax.Cause
	} else if path, ok := errors.AsType[*fs.PathError](err); ok {
		f.Message = strings.Replace(f.Message, path.Error(), path.Err.Error(), 1)
	}
	if told.Hint != "" {
		f.Message += ". " + told.Hint
	}
	return f
}

// print writes the report, to standard error if standard output is taken by a fixed text.
func (v *validation) print(r *validateReport, stdoutTaken bool) (err error) {
	out := v.Stdout
	if stdoutTaken {
		out = v.Stderr
	}
	switch v.format.value {
	case "json":
		err = printJSON(out, r)
	case "sarif":
		err = r.printSARIF(out)
	default:
		r.printText(out, v.Stderr)
	}
	// A summary after JSON on the same stream would spoil it.
	if !stdoutTaken || v.format.value == "text" {
		printf(v.Stderr, "%s\n", r.summary(v.fix))
	}
	return err
}

func printFinding(w io.Writer, path string, f finding) {
	if f.Line > 0 {
		path = fmt.Sprintf("%s:%d:%d", path, f.Line, f.Column)
	}
	printf(w, "%s: %s: %s [%s]\n", path, f.Severity, aboutNode(f.Node, f.Message), f.Code)
}

func (r *validateReport) printText(out, failures io.Writer) {
	for _, file := range r.Files {
		if file.Failure != nil {
			printFinding(failures, file.Path, *file.Failure)
		}
		for _, f := range file.Fixes {
			printf(out, "%s: fixed: %s [%s]\n", file.Path, aboutNode(f.Node, f.Description), f.Code)
		}
		for _, w := range file.Workflows {
			for _, f := range w.Findings {
				printFinding(out, file.Path, f)
			}
		}
	}
}

func aboutNode(node, message string) string {
	if node == "" {
		return message
	}
	return `node "` + node + `": ` + message
}

func (r *validateReport) printSARIF(out io.Writer) error {
	root, err := os.Getwd()
	if err != nil {
		return err
	}
	levels := map[check.Severity]sarif.Level{check.Error: sarif.Error, check.Warning: sarif.Warning, check.Advice: sarif.Note}
	rules := []sarif.Rule{{ID: failureCode, Level: sarif.Error, Doc: "The file could not be read as workflows, or could not be rewritten."}}
	for _, rule := range check.Rules {
		rules = append(rules, sarif.Rule{ID: rule.Code, Level: levels[rule.Severity], Doc: rule.Doc})
	}
	var results []sarif.Result
	for _, file := range r.Files {
		uri := sarif.FileURI(root, file.Path)
		add := func(f finding) {
			results = append(results, sarif.Result{Rule: f.Code, Level: levels[f.Severity], Message: aboutNode(f.Node, f.Message), URI: uri, Line: f.Line, Column: f.Column})
		}
		if file.Failure != nil {
			add(*file.Failure)
		}
		for _, w := range file.Workflows {
			for _, f := range w.Findings {
				add(f)
			}
		}
	}
	return printJSON(out, sarif.New(app.Version(), rules, results))
}

func (r *validateReport) summary(fixing bool) string {
	s := r.Summary
	text := fmt.Sprintf("Checked %s: %s, %s.", suggest.Count(s.Workflows, "workflow"), suggest.Count(s.Errors, "error"), suggest.Count(s.Warnings, "warning"))
	ifAny := func(format string, n int, noun string) {
		if n > 0 {
			text += fmt.Sprintf(format, suggest.Count(n, noun))
		}
	}
	ifAny(" Fixed %s.", s.Fixed, "finding")
	if !fixing {
		ifAny(" --fix can mend %s.", s.Fixable, "finding")
	}
	ifAny(" Took %s for copied nodes.", s.Fragments, "workflow")
	ifAny(" Skipped %s without a workflow.", s.Skipped, "file")
	ifAny(" Failed on %s.", s.Failures, "path")
	return text
}
