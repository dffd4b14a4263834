package diagnose

import (
	"cmp"
	"slices"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
)

// Run is one run of one node. A node in a loop, or after two branches, has several.
type Run struct {
	Node string
	// Index counts the node's own runs, from 0.
	Index int
	// JSON is n8n's record of it.
	JSON *jsontree.Value
}

// RunData returns the runs by node name, from an execution's data.
func RunData(data *jsontree.Value) *jsontree.Value { return data.Get("resultData", "runData") }

// LastNode names the node that ran last, at which a failed execution failed. It is "" if the data does not say.
func LastNode(data *jsontree.Value) string { return data.Get("resultData", "lastNodeExecuted").Str() }

// Runs lists the runs of all nodes in the order in which they began.
func Runs(data *jsontree.Value) []Run {
	var runs []Run
	for node, list := range RunData(data).Members() {
		for i, run := range list.Items() {
			runs = append(runs, Run{node, i, run})
		}
	}
	slices.SortStableFunc(runs, func(a, b Run) int {
		return cmp.Or(cmp.Compare(number(a.JSON.Get("executionIndex")), number(b.JSON.Get("executionIndex"))),
			cmp.Compare(number(a.JSON.Get("startTime")), number(b.JSON.Get("startTime"))))
	})
	return runs
}

// LastRun returns a node's latest run. Its JSON is nil if the node never ran.
func LastRun(data *jsontree.Value, node string) Run {
	runs := RunData(data).Get(node)
	last := max(runs.Len()-1, 0)
	return Run{node, last, runs.At(last)}
}

// Outputs returns the items at each output. Those of a sub-node are at its own connection type.
func (r Run) Outputs() [][]*jsontree.Value {
	ports := r.JSON.Get("data")
	lists := ports.Get(workflow.Main)
	if lists == nil && len(ports.Keys()) > 0 {
		lists = ports.Get(ports.Keys()[0])
	}
	outputs := make([][]*jsontree.Value, len(lists.Items()))
	for i, list := range lists.Items() {
		outputs[i] = list.Items()
	}
	return outputs
}

// Error is n8n's record of the run's failure, or nil.
func (r Run) Error() *jsontree.Value {
	if failure := r.JSON.Get("error"); !failure.Absent() {
		return failure
	}
	return nil
}

// Input is what reached one input of a run.
type Input struct {
	From   Run
	Output int
	Items  []*jsontree.Value
}

// Inputs returns what reached the run, for each input that got something.
func (r Run) Inputs(data *jsontree.Value) []Input {
	var inputs []Input
	for _, source := range r.JSON.Get("source").Items() {
		if source.Absent() {
			continue
		}
		node, index := source.Get("previousNode").Str(), number(source.Get("previousNodeRun"))
		in := Input{From: Run{node, index, RunData(data).Get(node).At(index)}, Output: number(source.Get("previousNodeOutput"))}
		in.Items = in.From.JSON.Get("data", workflow.Main).At(in.Output).Items()
		inputs = append(inputs, in)
	}
	return inputs
}

// Values returns the json of each item.
func Values(items []*jsontree.Value) []*jsontree.Value {
	values := make([]*jsontree.Value, len(items))
	for i, item := range items {
		values[i] = item.Get("json")
	}
	return values
}

func number(v *jsontree.Value) int {
	n, _ := v.Int()
	return n
}
