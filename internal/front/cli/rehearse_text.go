package cli

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/suggest"
	"github.com/sluice-mcp/sluice/internal/base/visible"
	"github.com/sluice-mcp/sluice/internal/format/scenario"
	"github.com/sluice-mcp/sluice/internal/model/redact"
	"github.com/sluice-mcp/sluice/internal/usecase/rehearse"
)

// rehearsalText is a rehearsal for a person: what would be sent, what is wrong with it, and the verdict last.
func rehearsalText(r *rehearse.Rehearsal) string {
	var text strings.Builder
	for _, e := range r.Effects {
		writeEffect(&text, e)
	}
	if r.Response != nil {
		printf(&text, "The caller gets %d %s\n", r.Response.Status, jsonOrNothing(r.Response.Body))
	}
	for _, output := range r.Output {
		printf(&text, "%s gives %s: %s\n", output.Node, suggest.Count(output.Count, "item"), jsontree.NewArray(output.Sample...).String())
	}
	for _, p := range r.Problems {
		printf(&text, "\nproblem: %s, item %d: %s (%s)\n", strings.TrimSpace(nodeIn(p.Node, p.Workflow)+" "+p.Parameter), p.Item, p.Message, p.Code)
		if len(p.Fields) > 0 {
			printf(&text, "  There are: %s\n", strings.Join(p.Fields, ", "))
		}
		for _, fix := range p.Fix {
			for _, patch := range fix.Get("patches").Items() {
				printf(&text, "  Fix: replace %s by %s\n", patch.Get("find").Str(), patch.Get("replace").Str())
			}
			for name, value := range fix.Get("updates").Members() {
				printf(&text, "  Fix: set %s to %s\n", name, value.String())
			}
		}
	}
	if r.Failure != nil {
		for _, suggestion := range r.Failure.Suggestions {
			printf(&text, "\nhint: %s\n", suggestion.Description)
		}
	}
	text.WriteString("\n")
	if len(r.Coverage.NotReached) > 0 {
		printf(&text, "Not reached: %s\n", strings.Join(r.Coverage.NotReached, ", "))
	}
	if len(r.MadeUp) > 0 {
		printf(&text, "Made up: the output of %s\n", strings.Join(r.MadeUp, ", "))
	}
	for _, name := range slices.Sorted(maps.Keys(r.Coverage.NotRun)) {
		printf(&text, "Not run: %s, as %s\n", name, r.Coverage.NotRun[name])
	}
	for _, note := range r.Notes {
		printf(&text, "%s\n", note)
	}
	printf(&text, "%s: %s (%s)\n", string(r.Verdict), r.Message, r.Engine)
	return text.String()
}

func writeEffect(w io.Writer, e rehearse.Effect) {
	times := ""
	if e.Times > 1 {
		times = fmt.Sprintf(" (%d times)", e.Times)
	}
	printf(w, "%s → %s%s\n", nodeIn(e.Node, e.Workflow), e.Says, times)
	if e.Request != nil && e.Request.Body != nil {
		printf(w, "  %s\n", e.Request.Body.String())
	}
	for _, message := range e.Prompt.Items() {
		printf(w, "  %s: %s\n", message.Get("role").Str(), message.Get("text").String())
	}
	for name, value := range e.Values.Members() {
		printf(w, "  %s: %s\n", name, value.String())
	}
	if e.More > 0 {
		printf(w, "  and %d more from this node\n", e.More)
	}
}

func nodeIn(node, subWorkflow string) string {
	if subWorkflow == "" {
		return node
	}
	return subWorkflow + " › " + node
}

func jsonOrNothing(v *jsontree.Value) string {
	if v == nil {
		return "with no body"
	}
	return v.String()
}

// text is a report for a person, with its conclusion last.
func (r rehearsedFile) text() string {
	switch result := r.Result.(type) {
	case *rehearse.Rehearsal:
		return rehearsalText(result)
	case *rehearse.Exploration:
		return explorationText(result)
	case *rehearse.VersionComparison:
		return comparisonText(result)
	case *rehearse.Backtested:
		return backtestText(result)
	}
	return visible.Text(r.Message, "") + "\n"
}

func explorationText(e *rehearse.Exploration) string {
	var text strings.Builder
	for _, f := range e.Scenarios {
		printf(&text, "%s: %s, %s\n  %s\n", string(f.Harm), strings.Join(append([]string{f.Node}, f.AlsoAt...), ", "), f.When, f.Message)
		if f.Sends != nil {
			printf(&text, "  sends: %s\n", f.Sends.Content().String())
		}
		writeInput(&text, &f.Input)
		if f.Hint != "" {
			printf(&text, "  hint: %s\n", f.Hint)
		}
		text.WriteString("\n")
	}
	if len(e.Coverage.NotReached) > 0 {
		printf(&text, "Not reached: %s\n", strings.Join(e.Coverage.NotReached, ", "))
	}
	for _, note := range e.Notes {
		printf(&text, "%s\n", note)
	}
	printf(&text, "%s: %s (%s)\n", string(e.Verdict), e.Message, e.Engine)
	return text.String()
}

// writeInput writes a scenario as --scenario takes it.
func writeInput(w io.Writer, input *scenario.Written) {
	if written, err := jsontree.From(input); err == nil && written.Len() > 0 {
		printf(w, "  scenario: %s\n", written.String())
	}
}

func comparisonText(c *rehearse.VersionComparison) string {
	var text strings.Builder
	for _, d := range c.Differences {
		if d.Example == "" {
			printf(&text, "%s\n", d.Says)
			continue
		}
		printf(&text, "%d of %d: %s\n  for example %s\n", d.Count, c.Tried, d.Says, d.Example)
		if d.Input != nil {
			writeInput(&text, d.Input)
		}
	}
	if c.More > 0 {
		printf(&text, "and %d more differences\n", c.More)
	}
	for _, name := range slices.Sorted(maps.Keys(c.NotCovered)) {
		printf(&text, "Not proved: %s, as %s\n", name, c.NotCovered[name])
	}
	printf(&text, "%s: %s (%s)\n", string(c.Result), c.Message, c.Engine)
	return text.String()
}

// writeRehearsalsMarkdown lists the files, and then gives the details of those that need a look.
func writeRehearsalsMarkdown(w io.Writer, reports []rehearsedFile, redactor *redact.Redactor) {
	markdownf(w, "## Rehearsal\n\n")
	unchanged := 0
	for _, report := range reports {
		if report.Outcome == outcomeUnchanged {
			unchanged++
		} else {
			markdownf(w, "- **%s**: %s\n", markup(report.Outcome), report.Path)
		}
	}
	if unchanged > 0 || len(reports) == 0 {
		markdownf(w, "- Unchanged workflows: %d\n", unchanged)
	}
	markdownf(w, "\n")
	for _, report := range reports {
		if report.Outcome != outcomeUnchanged && report.Outcome != outcomeRemoved {
			markdownf(w, "### %s\n\n", report.Path)
			markdownBlock(w, redactor.Text(report.text()))
		}
	}
}

func backtestText(result *rehearse.Backtested) string {
	var text strings.Builder
	b := result.Backtest
	for _, d := range b.Differences {
		printf(&text, "%d of %d: %s\n  for example execution %s\n", d.Count, b.Runs, d.Says, d.Example)
	}
	if b.MoreDifferences > 0 {
		printf(&text, "and %d more differences\n", b.MoreDifferences)
	}
	for _, reason := range b.WhyInconclusive {
		printf(&text, "%d of %d cannot be judged: %s\n  for example execution %s\n", reason.Count, b.Runs, reason.Says, reason.Example)
	}
	printf(&text, "%s: %s\n", string(result.Verdict), b.Message)
	return text.String()
}
