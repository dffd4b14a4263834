package runs

import (
	"fmt"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/walk"
	"github.com/sluice-mcp/sluice/internal/model/catalog"
	"github.com/sluice-mcp/sluice/internal/model/nodefacts"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
)

// retriggered is the copy of a workflow that starts at a Webhook of its own, whatever its trigger was.
type retriggered struct {
	*workflow.Workflow
	// hook names that Webhook. After it comes a Code node that has the trigger's name, and gives its item.
	hook, trigger string
	// responds is set if a node of the workflow answers the request.
	responds bool
}

// retrigger makes a copy that runs for real when it takes a POST at path. item is the json that the trigger gives.
// Other triggers and the error workflow go; all else stays, credentials too.
func retrigger(cat *catalog.Catalog, wf *workflow.Workflow, trigger string, item *jsontree.Value, path string) (*retriggered, error) {
	nodes := jsontree.NewArray()
	root := jsontree.NewObject().Set("name", jsontree.NewString(wf.Name())).Set("nodes", nodes).Set("connections", jsontree.NewObject()).
		Set("settings", wf.Settings().Pick("executionOrder", "timezone", "binaryMode", "executionTimeout").Clone())
	root.Ensure("settings", jsontree.Object)
	copied, err := workflow.From(root)
	if err != nil {
		return nil, err
	}
	r := &retriggered{Workflow: copied, hook: freeName(wf), trigger: trigger}
	reached := reachedFrom(wf, trigger)
	isTrigger := map[string]bool{}
	for _, n := range wf.Nodes() {
		if n.IsNote() {
			continue
		}
		facts, err := nodefacts.Load(cat, n)
		if err != nil {
			return nil, err
		}
		isTrigger[n.Name()] = facts.IsTrigger()
		switch {
		case n.Name() == trigger:
			// The item is one string literal, so nothing in it can be read as code.
			code := fmt.Sprintf("return [{ json: JSON.parse(%s), pairedItem: { item: 0 } }];", jsontree.NewString(item.String()))
			nodes.Append(nodeAt(n, trigger, "code", 2, jsontree.NewObject().Set("jsCode", jsontree.NewString(code))))
		case facts.IsTrigger():
			// It keeps its name, for $('Name').isExecuted.
			nodes.Append(nodeAt(n, n.Name(), "noOp", 1, jsontree.NewObject()))
		default:
			nodes.Append(n.JSON().Clone())
			r.responds = r.responds || facts.AnswersCaller() && reached[n.Name()] && !n.Disabled()
		}
	}
	for _, edge := range wf.Edges() {
		fromTrigger, hasSource := isTrigger[edge.From]
		toTrigger, hasTarget := isTrigger[edge.To]
		// A trigger's sub-nodes go with it, and what takes its place has one output.
		if hasSource && hasTarget && !toTrigger && (!fromTrigger || edge.Output == 0) {
			copied.Connect(edge)
		}
	}
	original, _ := wf.Node(trigger)
	r.listen(original, path)
	return r, nil
}

func (r *retriggered) listen(trigger workflow.Node, path string) {
	responseMode := "onReceived"
	if r.responds {
		responseMode = "responseNode"
	}
	parameters := jsontree.MustParse(`{"httpMethod":"POST","options":{}}`).
		Set("path", jsontree.NewString(path)).Set("responseMode", jsontree.NewString(responseMode))
	r.JSON().Get("nodes").Append(nodeAt(trigger, r.hook, "webhook", 2, parameters).Set("webhookId", jsontree.NewString(path)))
	r.Connect(workflow.Edge{From: r.hook, Type: workflow.Main, To: r.trigger})
}

// freeName is a name for the copy's Webhook that no node of the workflow has.
func freeName(wf *workflow.Workflow) string {
	for i := 1; ; i++ {
		name := fmt.Sprintf("Sluice %d", i)
		if _, taken := wf.Node(name); !taken {
			return name
		}
	}
}

// reachedFrom has the nodes that the first output of a trigger leads to.
func reachedFrom(wf *workflow.Workflow, trigger string) map[string]bool {
	next := map[string][]string{}
	for _, edge := range wf.Edges() {
		if edge.Type == workflow.Main && (edge.From != trigger || edge.Output == 0) {
			next[edge.From] = append(next[edge.From], edge.To)
		}
	}
	return walk.Reached([]string{trigger}, walk.Along(next))
}

// nodeAt makes a base node at another's place, which decides the order in which branches run.
func nodeAt(other workflow.Node, name, kind string, version float64, parameters *jsontree.Value) *jsontree.Value {
	made := jsontree.NewObject().Set("name", jsontree.NewString(name)).Set("type", jsontree.NewString(workflow.BasePrefix+kind)).
		Set("typeVersion", jsontree.NewNumber(version)).Set("parameters", parameters)
	x, y, _ := other.Position()
	workflow.NodeFrom(made).SetPosition(x, y)
	return made
}

// restore takes the copy's Webhook out of an execution's resultData, so that it reads as if the workflow itself had run.
func (r *retriggered) restore(resultData *jsontree.Value) {
	runData := resultData.Get("runData")
	if !runData.Has(r.hook) {
		return
	}
	for _, run := range runData.Get(r.trigger).Items() {
		run.Set("source", jsontree.NewArray())
	}
	runData.Delete(r.hook)
	if resultData.Get("lastNodeExecuted").Str() == r.hook {
		resultData.Set("lastNodeExecuted", jsontree.NewString(r.trigger))
	}
}
