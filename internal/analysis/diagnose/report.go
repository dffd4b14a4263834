// Package diagnose says what an execution did, and why it failed.
package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/suggest"
	"github.com/sluice-mcp/sluice/internal/model/catalog"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
)

// Execution is what a report is made from. Data and Workflow come from Hide or Hiding, and may be nil.
type Execution struct {
	ID, WorkflowID, Status string
	StartedAt, StoppedAt   time.Time
	// ResumesAt is when a waiting execution goes on by itself. It is zero if it waits for a call.
	ResumesAt time.Time
	Data      *jsontree.Value
	Workflow  *workflow.Workflow

	hider *hider
}

// Options vary a report. The zero value gives the short one, without a fix from the validator.
type Options struct {
	Catalog *catalog.Catalog
	// Samples is how many input items a failure shows: 2 if nil.
	Samples       *int
	Stack, NoPath bool
}

// Report is n8n's verdict on an execution, with what one needs to act on it.
type Report struct {
	ExecutionID string `json:"executionId"`
	WorkflowID  string `json:"workflowId,omitzero"`
	Status      string `json:"status"`
	DurationMS  int64  `json:"duration,omitzero"`
	// Note says what state an unfinished execution is in, or what cannot be known.
	Note    string   `json:"note,omitzero"`
	Failure *Failure `json:"errorInfo,omitzero"`
	// Output is what the last node gave, for each output with items.
	Output []Items `json:"output,omitzero"`
	// Nodes are those that ran, in order. A failure has its path instead.
	Nodes []Step `json:"itemCounts,omitzero"`
	// Empty are the connected outputs that gave nothing.
	Empty []Branch `json:"emptyBranches,omitzero"`
	// Handled are failures after which the run went on.
	Handled []Cause `json:"handledErrors,omitzero"`
}

// Step is a node that ran. Items counts over all its runs and outputs.
type Step struct {
	Node  string `json:"nodeName"`
	Items int    `json:"itemCount"`
	// Outputs is set for a node with several, and Runs for one that ran more than once.
	Outputs []int `json:"outputs,omitzero"`
	Runs    int   `json:"runs,omitzero"`
	// Status is set unless it is success.
	Status string `json:"status,omitzero"`
}

// Branch is an output that gave nothing, and the nodes connected to it.
type Branch struct {
	Node   string   `json:"nodeName"`
	Output int      `json:"output"`
	To     []string `json:"to"`
}

// Bounds on a report.
const (
	// FailureBytes is the size that the report of a failure keeps to, unless more samples or a stack are asked for.
	FailureBytes = 2500
	outputBytes  = 4000
	outputItems  = 10
	maxSteps     = 100
	maxBranches  = 20
	maxHandled   = 5
)

// Of reports on an execution. It fails only if the catalogue cannot be read.
func Of(e Execution, o Options) (*Report, error) {
	r := &Report{ExecutionID: e.ID, WorkflowID: e.WorkflowID, Status: e.Status, Note: e.note()}
	if !e.StartedAt.IsZero() && !e.StoppedAt.IsZero() {
		r.DurationMS = e.StoppedAt.Sub(e.StartedAt).Milliseconds()
	}
	if e.Redacted() {
		r.describeRedacted(e)
		return r, nil
	}
	if e.Status != "canceled" && !e.Data.Get("resultData", "error").Absent() {
		var err error
		r.Failure, err = failureOf(e, o)
		return r, err
	}
	runs := Runs(e.Data)
	steps := Steps(runs)
	if r.Nodes = steps[:min(len(steps), maxSteps)]; len(steps) > maxSteps {
		r.Note = strings.TrimSpace(r.Note + fmt.Sprintf(" Only the first %d of %d nodes are counted here.", maxSteps, len(steps)))
	}
	r.Handled = Handled(e)
	if e.Status == "success" {
		r.Output, r.Empty = finalOutput(e), emptyBranches(e.Workflow, steps)
	}
	return r, nil
}

// TimedOut reports whether n8n stopped the execution at its time limit. Its status is then that of one that a person stopped.
func (e Execution) TimedOut() bool {
	if e.Status != "canceled" {
		return false
	}
	if failure := e.Data.Get("resultData", "error"); !failure.Absent() || e.Workflow == nil {
		return strings.Contains(failure.Get("message").Str(), "timed out")
	}
	// n8n records no error if the limit passes while a node is at work.
	limit := time.Duration(number(e.Workflow.Settings().Get("executionTimeout"))) * time.Second
	return limit > 0 && e.StoppedAt.Sub(e.StartedAt) >= limit
}

func (e Execution) node(name string) (workflow.Node, bool) {
	if e.Workflow == nil {
		return workflow.Node{}, false
	}
	return e.Workflow.Node(name)
}

func (e Execution) note() string {
	switch last := cmp.Or(LastNode(e.Data), e.Data.Get("nextNode").Str()); {
	case e.Status == "waiting" && e.ResumesAt.IsZero():
		return fmt.Sprintf("It waits at %q for a call, a form or an answer. The nodes after that have not run.", last)
	case e.Status == "waiting":
		return fmt.Sprintf("It waits at %q until %s. The nodes after that have not run.", last, e.ResumesAt.Format(time.RFC3339))
	case e.Status == "new":
		return "It is queued, and has not begun."
	case e.Status == "running":
		return "It is still running. Unless the workflow saves its progress, n8n shows no data until it ends."
	case e.Status == "canceled":
		return "It was stopped, or ran out of time. What its nodes did until then is not undone, and may not all be recorded."
	case e.Status == "crashed":
		return "n8n went down while it ran, often for lack of memory. Its nodes may have done more than is recorded."
	case RunData(e.Data).Len() == 0 && e.Data.Get("resultData", "error").Absent():
		return "n8n gave no data for it, so what its nodes did cannot be known: the data was not saved, was pruned, or is too large to send."
	}
	return ""
}

// Steps sums runs up by node, in the order in which each first ran.
func Steps(runs []Run) []Step {
	var steps []Step
	places := map[string]int{}
	for _, run := range runs {
		if _, seen := places[run.Node]; !seen {
			places[run.Node], steps = len(steps), append(steps, Step{Node: run.Node})
		}
		step := &steps[places[run.Node]]
		step.Runs++
		for i, items := range run.Outputs() {
			if i == len(step.Outputs) {
				step.Outputs = append(step.Outputs, 0)
			}
			step.Outputs[i] += len(items)
			step.Items += len(items)
		}
		if status := run.JSON.Get("executionStatus").Str(); status != "success" {
			step.Status = status
		}
	}
	for i := range steps {
		if steps[i].Runs == 1 {
			steps[i].Runs = 0
		}
		if len(steps[i].Outputs) < 2 {
			steps[i].Outputs = nil
		}
	}
	return steps
}

func (s Step) itemsAt(output int) int {
	switch {
	case output < len(s.Outputs):
		return s.Outputs[output]
	case output == 0:
		return s.Items
	}
	return 0
}

func finalOutput(e Execution) (output []Items) {
	last := LastRun(e.Data, LastNode(e.Data))
	for i, items := range last.Outputs() {
		if len(items) > 0 {
			output = append(output, Items{Node: last.Node, Output: i, Count: len(items)})
		}
	}
	for i := range output {
		items := e.firstItems(last.Outputs()[output[i].Output], outputItems)
		output[i].Sample, output[i].Files = sample(items, outputBytes/len(output))
	}
	return output
}

func emptyBranches(wf *workflow.Workflow, steps []Step) (empty []Branch) {
	if wf == nil {
		return nil
	}
	ran := map[string]Step{}
	for _, step := range steps {
		ran[step.Node] = step
	}
	for _, edge := range wf.Edges() {
		if step, ok := ran[edge.From]; !ok || edge.Type != workflow.Main || step.itemsAt(edge.Output) > 0 {
			continue
		}
		if last := len(empty) - 1; last >= 0 && empty[last].Node == edge.From && empty[last].Output == edge.Output {
			empty[last].To = append(empty[last].To, edge.To)
		} else if len(empty) < maxBranches {
			empty = append(empty, Branch{edge.From, edge.Output, []string{edge.To}})
		}
	}
	return empty
}

// Handled finds the first failure of each node that was told to go on.
func Handled(e Execution) (causes []Cause) {
	if e.Workflow == nil {
		return nil
	}
	nodes := e.Workflow.NodesByName()
	for _, run := range Runs(e.Data) {
		failure := run.Error()
		if n, ok := nodes[run.Node]; ok && failure == nil && n.GoesOnAfterFailure() {
			for _, item := range slices.Concat(run.Outputs()...) {
				failure = e.errorIn(item)
				if !failure.Absent() {
					break
				}
			}
		}
		if !failure.Absent() && len(causes) < maxHandled && !slices.ContainsFunc(causes, func(c Cause) bool { return c.Node == run.Node }) {
			causes = append(causes, Cause{
				Node: run.Node, Message: suggest.Cut(cmp.Or(failure.Get("message").Str(), failure.Text(), failure.String()), textBytes),
				HTTPCode: suggest.Cut(cmp.Or(failure.Get("httpCode").Text(), failure.Get("status").Text()), textBytes),
			})
		}
	}
	return causes
}
