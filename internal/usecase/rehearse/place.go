package rehearse

import (
	"slices"

	"github.com/sluice-mcp/sluice/internal/analysis/diagnose"
	"github.com/sluice-mcp/sluice/internal/analysis/itemshape"
	"github.com/sluice-mcp/sluice/internal/base/jsontree"
)

// This file reads what a node did in a run that has ended.

func (at place) runs() []diagnose.Run { return runsOf(at.Data, at.node.Name()) }

// runsOf lists a node's runs in an execution's data.
func runsOf(data *jsontree.Value, node string) (runs []diagnose.Run) {
	for i, run := range diagnose.RunData(data).Get(node).Items() {
		runs = append(runs, diagnose.Run{Node: node, Index: i, JSON: run})
	}
	return runs
}

// wasEvaluated reports whether the run came to one of the node's expressions. A node that evaluates {{ }} by itself does so for each one alone.
func (at place) wasEvaluated(script itemshape.Script) bool {
	counts := at.Evaluated[at.node.Name()]
	return counts[script.Template] > 0 || counts["={{"+script.Code+"}}"] > 0
}

// swallowed is the error of a node that failed as a whole and passed its input on, or nil.
func (at place) swallowed() *jsontree.Value {
	for _, run := range at.runs() {
		if failure := run.Error(); failure != nil && at.node.GoesOnAfterFailure() {
			return failure
		}
	}
	return nil
}

// outputItems is the json of all that a node gave, over its runs and outputs.
func (at place) outputItems() (items []*jsontree.Value) {
	for _, run := range at.runs() {
		items = append(items, diagnose.Values(slices.Concat(run.Outputs()...))...)
	}
	return items
}

// inputItems is the json of all that a node got. It is empty for a sub-node, whose $json is not simply its root's input.
func (at place) inputItems() (items []*jsontree.Value) {
	if at.node.root != nil {
		return nil
	}
	for _, run := range at.runs() {
		for _, input := range run.Inputs(at.Data) {
			items = append(items, diagnose.Values(input.Items)...)
		}
	}
	return items
}

// outputsOf is the json of a node's items at each output, over all its runs.
func outputsOf(data *jsontree.Value, node string) (outputs [][]*jsontree.Value) {
	for _, run := range runsOf(data, node) {
		for i, items := range run.Outputs() {
			if i == len(outputs) {
				outputs = append(outputs, nil)
			}
			outputs[i] = append(outputs[i], diagnose.Values(items)...)
		}
	}
	return outputs
}

func (at place) firstInput() []*jsontree.Value {
	for _, run := range at.runs() {
		for _, input := range run.Inputs(at.Data) {
			if len(input.Items) > 0 {
				return input.Items[:1]
			}
		}
	}
	return nil
}

// inputs lists the nodes whose items reached a node. A sub-node has its root's, and a sub-workflow's trigger its caller's.
func (at place) inputs() (inputs []place) {
	for depth := 0; at.node.root != nil && depth < maxDepth; depth++ {
		at.node = at.node.root
	}
	if at.node == at.start && at.caller != nil {
		return at.caller.inputs()
	}
	for _, run := range diagnose.RunData(at.Data).Get(at.node.Name()).Items() {
		for _, source := range run.Get("source").Items() {
			from := place{at.scope, at.byName[source.Get("previousNode").Str()]}
			if from.node != nil && from.node.root == nil && from.node != at.node && !slices.Contains(inputs, from) {
				inputs = append(inputs, from)
			}
		}
	}
	return inputs
}

func (sc *scope) wasReached(n *node) bool {
	return diagnose.RunData(sc.Data).Get(n.Name()).Len() > 0 || sc.asked[n.Name()] > 0 || sc.Evaluated[n.Name()] != nil
}

func (sc *scope) lastNode() string { return diagnose.LastNode(sc.Data) }
