package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/sluice-mcp/sluice/internal/format/suite"
	"github.com/sluice-mcp/sluice/internal/usecase/suites"
)

func (t *testRun) printResult(r *suite.Result) {
	w := t.Stdout
	title := r.Workflow
	if r.WorkflowID != "" {
		title += " (" + r.WorkflowID + ")"
	}
	printf(w, "%s: testing %s\n", cmp.Or(title, "A workflow without a name"), r.Tested)
	for _, c := range r.Cases {
		switch {
		case c.Recorded:
			printf(w, "  new  %s\n", c.Name)
		case c.Passed:
			printf(w, "  ok   %s\n", c.Name)
		default:
			printf(w, "  FAIL %s\n", c.Name)
		}
		for _, failure := range c.Failures {
			printf(w, "       %s\n", failure)
		}
		for _, note := range c.Notes {
			printf(w, "       note: %s\n", note)
		}
	}
	printf(w, "%d of %d passed, covering %s\n", len(r.Cases)-len(r.Failed()), len(r.Cases), r.Coverage.String())
	if len(r.Coverage.Untested) > 0 {
		printf(w, "  Not tested: %s\n", strings.Join(r.Coverage.Untested, ", "))
	}
	for _, b := range r.Coverage.Untaken {
		printf(w, "  Not taken: output %d of %s\n", b.Output, b.Node)
	}
	if m := r.Mutation; m != nil {
		printf(w, "%d of %d breaks were noticed\n", m.Noticed, m.Tried)
		for _, b := range m.Unnoticed {
			printf(w, "  %s: %s%s\n", b.Node, b.Change, whyUnnoticed(b))
		}
	} else if t.Mutate {
		printf(w, "No breaks were tried, as every case must pass first\n")
	}
}

func whyUnnoticed(b suite.Break) string {
	if b.Unreached {
		return " (no case gets there)"
	}
	return ""
}

func resultMarkdown(w io.Writer, r *suite.Result) {
	mark := markup("✅")
	if !r.Success {
		mark = "❌"
	}
	markdownf(w, "### %s %s: %d of %d passed\n\n", mark, r.Workflow, len(r.Cases)-len(r.Failed()), len(r.Cases))
	markdownf(w, "Tested %s, covering %s.\n\n", r.Tested, markup(r.Coverage.String()))
	for _, c := range r.Cases {
		switch {
		case !c.Passed:
			markdownf(w, "- **Failed:** %s\n", c.Name)
		case c.Recorded:
			markdownf(w, "- Recorded: %s\n", c.Name)
		case len(c.Notes) > 0:
			markdownf(w, "- Passed with notes: %s\n", c.Name)
		}
		for _, line := range slices.Concat([]string{c.Error}, c.Failures, c.Notes) {
			if line != "" {
				markdownf(w, "  - %s\n", line)
			}
		}
	}
	if len(r.Coverage.Untested) > 0 {
		markdownf(w, "- Not tested: %s\n", codeSpans(r.Coverage.Untested))
	}
	for _, b := range r.Coverage.Untaken {
		markdownf(w, "- Not taken: output %d of %s\n", b.Output, b.Node)
	}
	if m := r.Mutation; m != nil {
		markdownf(w, "- %d of %d breaks were noticed\n", m.Noticed, m.Tried)
		for _, b := range m.Unnoticed {
			markdownf(w, "  - %s: %s%s\n", b.Node, b.Change, markup(whyUnnoticed(b)))
		}
	}
	markdownf(w, "\n")
}

// printHistory prints the kept results of each job's workflow.
func (t *testRun) printHistory(ctx context.Context, jobs []*testJob) error {
	byWorkflow := map[string][]suites.Score{}
	for _, job := range jobs {
		call, draft, err := t.draftOf(ctx, job)
		if err != nil {
			return err
		}
		history, err := t.app.Suites.History(ctx, draft.ID())
		if err != nil {
			return err
		}
		byWorkflow[draft.ID()] = history
		name := call.Redactor.Text(draft.Name())
		switch t.format.value {
		case "text":
			printf(t.Stdout, "%s (%s)\n", name, draft.ID())
			printText(t.Stdout, historyTable(history))
		case "markdown":
			markdownf(t.Stdout, "### %s\n\n", name)
			markdownBlock(t.Stdout, historyTable(history))
		}
	}
	if t.format.value == "json" {
		return printJSON(t.Stdout, byWorkflow)
	}
	return nil
}

func historyTable(history []suites.Score) string {
	var text strings.Builder
	table := newTable(&text)
	printf(table, "WHEN\tVERSION\tPASSED\tNODES\tBRANCHES\tBREAKS NOTICED\n")
	for _, s := range history {
		passed := suite.Count{Covered: s.Cases - len(s.Failed), Of: s.Cases}
		printf(table, "%s\t%s\t%s\t%s\t%s\t%s\n",
			s.At.Format(time.RFC3339), cmp.Or(s.VersionID, "-"), fraction(passed), fraction(s.Nodes), fraction(s.Branches), fraction(s.Breaks))
	}
	_ = table.Flush() // it writes to memory
	return text.String()
}

func fraction(c suite.Count) string {
	if c.Of == 0 {
		return "-"
	}
	return fmt.Sprintf("%d/%d", c.Covered, c.Of)
}
