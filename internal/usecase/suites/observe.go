package suites

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/analysis/diagnose"
	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/control/access"
	"github.com/sluice-mcp/sluice/internal/format/scenario"
	"github.com/sluice-mcp/sluice/internal/format/suite"
	"github.com/sluice-mcp/sluice/internal/model/nodefacts"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
	"github.com/sluice-mcp/sluice/internal/usecase/rehearse"
)

// observe puts a rehearsal into the form that a case is checked against. Its secrets are hidden before any message quotes it.
func observe(call access.Call, r *rehearse.Rehearsal, sc scenario.Scenario) (*suite.Run, error) {
	sent, err := jsontree.From(struct {
		Response *rehearse.Response `json:"response,omitzero"`
		Effects  []rehearse.Effect  `json:"effects"`
	}{r.FullResponse, r.AllEffects})
	if err != nil {
		return nil, err
	}
	hidden := call.Redactor.Tree(sent.Set("resultData", r.Execution.Data.Get("resultData").Pick("runData", "error", "lastNodeExecuted")))
	run := &suite.Run{
		Status: r.Execution.Status, Verdict: string(r.Verdict), Message: call.Redactor.Text(r.Message),
		Response: hidden.Get("response"), Effects: hidden.Get("effects").Items(), Nodes: nodeItems(hidden),
	}
	if run.Status == suite.Failure {
		failure := hidden.Get("resultData", "error")
		run.Cause = strings.TrimSpace(cmp.Or(failure.Get("message").Str(), run.Message))
		run.Error = strings.TrimSpace(run.Cause + " " + failure.Get("description").Str())
		// n8n adds the line of a Code node's error, which moves with each edit above it.
		run.Cause, _, _ = strings.Cut(run.Cause, " [line ")
	}
	for _, p := range r.Problems {
		where := strings.TrimSpace(fmt.Sprintf("%q %s", p.Node, p.Parameter))
		run.Problems = append(run.Problems, call.Redactor.Text(fmt.Sprintf("%s has a problem (%s): %s", where, p.Code, p.Message)))
	}
	for _, name := range slices.Sorted(maps.Keys(r.Coverage.NotRun)) {
		run.NotRun = append(run.NotRun, fmt.Sprintf("the logic of %q did not run, as %s; pin what it gives to test the rest", name, r.Coverage.NotRun[name]))
	}
	for _, unused := range r.UnusedAnswers {
		run.UnusedAnswers = append(run.UnusedAnswers, call.Redactor.Text(unused))
	}
	run.Unanswered = r.Unanswered
	addSubWorkflows(call, run, r)
	return run, sortNodes(call, run, r, sc)
}

// madeUpAndUsed names the nodes whose output was made up, but for those at which a path ends unseen.
func madeUpAndUsed(r *rehearse.Rehearsal) []string {
	edges := r.Execution.Workflow.Edges()
	return slices.DeleteFunc(slices.Clone(r.MadeUp), func(name string) bool {
		isResponse := r.FullResponse != nil && slices.ContainsFunc(diagnose.LastRun(r.Execution.Data, name).Outputs(), func(items []*jsontree.Value) bool {
			return len(items) > 0 && jsontree.Equal(items[0].Get("json"), cmp.Or(r.FullResponse.Body.At(0), r.FullResponse.Body))
		})
		return !isResponse && !slices.ContainsFunc(edges, func(e workflow.Edge) bool { return e.From == name })
	})
}

// nodeItems gathers what each node got and gave, from an execution's data.
func nodeItems(data *jsontree.Value) map[string]*suite.Node {
	nodes := map[string]*suite.Node{}
	for _, run := range diagnose.Runs(data) {
		node := nodes[run.Node]
		if node == nil {
			node = &suite.Node{}
			nodes[run.Node] = node
		}
		for _, input := range run.Inputs(data) {
			node.Input = append(node.Input, diagnose.Values(input.Items)...)
		}
		for i, items := range run.Outputs() {
			node.AddOutput(i, diagnose.Values(items))
		}
	}
	return nodes
}

// sortNodes fills in the run's lists of nodes.
func sortNodes(call access.Call, run *suite.Run, r *rehearse.Rehearsal, sc scenario.Scenario) error {
	wf := r.Execution.Workflow
	// The items of these nodes show elsewhere: in a later node, or as an effect or an error.
	shown := map[string]bool{}
	for _, edge := range wf.Edges() {
		shown[edge.From] = shown[edge.From] || run.Nodes[edge.To] != nil || edge.Type != workflow.Main
	}
	if run.Status != suite.Success {
		shown[diagnose.LastNode(r.Execution.Data)] = true
	}
	for _, n := range wf.Nodes() {
		name := n.Name()
		run.Names = append(run.Names, name)
		if run.Nodes[name] == nil || name == r.Trigger || n.Disabled() {
			continue
		}
		facts, err := nodefacts.Load(call.Catalog, n)
		if err != nil {
			return err
		}
		run.Nodes[name].OutputCount = outputCount(facts)
		_, pinned := sc.Pins[name]
		isLogic := facts.Rehearsal() == nodefacts.Computes || facts.Rehearsal() == nodefacts.CannotRun
		switch {
		case pinned && isLogic && !facts.CallsWorkflow():
			run.PinnedLogic = append(run.PinnedLogic, name)
		case slices.Contains(r.Coverage.Ran, name):
			run.Computed = append(run.Computed, name)
			if !shown[name] && facts.Rehearsal() != nodefacts.Requests && !facts.AnswersCaller() {
				run.Ends = append(run.Ends, name)
			}
		}
	}
	return nil
}

// outputCount includes the error output. It is zero if the description does not tell.
func outputCount(facts nodefacts.Facts) int {
	outputs, _ := facts.MainOutputs()
	count := len(outputs)
	if count > 0 && facts.HasErrorOutput() {
		count++
	}
	return count
}
