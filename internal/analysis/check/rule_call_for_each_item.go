package check

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/sluice-mcp/sluice/internal/base/js"
	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
	"github.com/sluice-mcp/sluice/internal/transform/edit"
)

var callForEachItem = &Rule{
	Code: "call-for-each-item", Severity: Error, Area: Nodes, Release: 3,
	Doc: "In n8n 3, Execute Sub-workflow has no mode `each`. The fix puts the call in a Loop Over Items, followed by a node that hands on all results at once; " +
		"what read all of the call's items then reads that node's. There is no fix where the loop would change what the call's own expressions or its error output give.",
	node: func(p *pass, n *node) {
		path := jsontree.Keys("parameters", "mode")
		if n.Type() != callNodeType || n.facts.Value("mode").Str() != "each" {
			return
		}
		f := p.report(n, path, "n8n 3 cannot call a sub-workflow once for each item.")
		once := edit.Set(n.name, path, jsontree.NewString("once"))
		if n.runsOnce() {
			f.advise(`This node takes only one item, so use the mode "once".`).fix(Medium, once)
			return
		}
		f.advise(`Use the mode "once" inside a Loop Over Items.`)
		if why := p.whyNoLoop(n); why != "" {
			f.advise("This one has to be rebuilt by hand, as %s.", why)
			return
		}
		loop := callLoop{call: n, name: p.unusedName("Loop for " + n.name), results: p.unusedName("Results of " + n.name)}
		if loop.waits() {
			f.advise("The loop drops a result that has no field and no file.")
		}
		if n.JSON().Get("retryOnFail").True() {
			f.advise("A retry then repeats only the call that failed.")
		}
		if n.GoesOnAfterFailure() && n.config.Version < 1.3 {
			f.advise("Every failed call then gives an item, and not only the first item's.")
		}
		f.fix(Low, slices.Concat([]edit.Operation{once}, p.readersMoved(loop), loop.operations())...)
	},
}

// countsItems are the variables whose value hangs on an item's place among the others, or on the node before.
var countsItems = []string{"$itemIndex", "$runIndex", "$position", "$thisItemIndex", "$thisRunIndex", "$prevNode", "$node", "$items", "$item", "$input"}

func (p *pass) whyNoLoop(n *node) string {
	switch {
	case n.HasErrorOutput():
		return "the items on its error output would not come back to the loop"
	case slices.ContainsFunc(n.in, func(l *link) bool { return l.from == n }):
		return "it feeds itself"
	case p.workflow.JSON().Get("pinData").Has(n.name):
		return "its pinned data would be given in every round"
	case len(n.in) > 1 && p.workflow.Settings().Get("executionOrder").Str() != "v1":
		return "the old execution order would mix the items of its several inputs in one loop"
	case n.facts.Value("options", "waitForSubWorkflow").Is(jsontree.String):
		return "an expression decides whether it waits"
	}
	for _, s := range n.scripts {
		for _, use := range s.uses {
			ownItem := use.Name == "$input" && len(use.Steps) > 0 && use.Steps[0].Name == "item"
			if slices.Contains(countsItems, use.Name) && !ownItem {
				return fmt.Sprintf("its %s would mean something else in a loop", use.Name)
			}
		}
	}
	return ""
}

func (p *pass) unusedName(stem string) string {
	name := stem
	for i := 2; p.byName[name] != nil; i++ {
		name = stem + " " + strconv.Itoa(i)
	}
	return name
}

// callLoop is the loop around a call, with the names of its two new nodes.
type callLoop struct {
	call          *node
	name, results string
}

func (l callLoop) waits() bool {
	wait := l.call.facts.Value("options", "waitForSubWorkflow")
	return wait == nil || wait.True()
}

// keepsFilledItems are the parameters of a Filter that drops the empty items which keep the loop going.
const keepsFilledItems = `{"conditions": {
  "options": {"caseSensitive": true, "leftValue": "", "typeValidation": "strict", "version": 2},
  "combinator": "and",
  "conditions": [{
    "id": "filled", "leftValue": "={{ Object.keys($json).length + Object.keys($binary ?? {}).length > 0 }}", "rightValue": "",
    "operator": {"type": "boolean", "operation": "true", "singleValue": true}
  }]
}}`

// operations name no other node of the workflow, so that the fixes of two calls in a row do not get in each other's way.
func (l callLoop) operations() []edit.Operation {
	const done, next, step = 0, 1, 200
	call := l.call.name
	x, y, _ := l.call.Position()
	at := func(x, y float64) *jsontree.Value {
		return jsontree.NewArray(jsontree.NewNumber(x), jsontree.NewNumber(y))
	}
	newNode := func(name, kind string, version float64, position, parameters *jsontree.Value) *jsontree.Value {
		return jsontree.NewObject().Set("name", jsontree.NewString(name)).Set("type", jsontree.NewString(workflow.BasePrefix+kind)).
			Set("typeVersion", jsontree.NewNumber(version)).Set("position", position).Set("parameters", parameters)
	}
	link := func(from string, output int, to string) workflow.Edge {
		return workflow.Edge{From: from, Output: output, To: to, Type: workflow.Main, ToType: workflow.Main}
	}

	// The loop starts anew when items come after it has ended. It takes the call's place, which decides the order of branches.
	reset := jsontree.NewString("={{ $node[" + jsontree.NewString(l.name).String() + "].context.done === true }}")
	loop := newNode(l.name, "splitInBatches", 3, at(x, y), jsontree.NewObject().Set("options", jsontree.NewObject().Set("reset", reset)))
	results := newNode(l.results, "noOp", 1, at(x+step, y+step), jsontree.NewObject())
	var operations []edit.Operation
	if l.waits() {
		// A call that gives nothing would end the loop.
		operations = append(operations, edit.Set(call, jsontree.Keys("alwaysOutputData"), jsontree.NewBool(true)))
		results = newNode(l.results, "filter", 2.2, at(x+step, y+step), jsontree.MustParse(keepsFilledItems))
	}
	if l.call.alwaysOutputs() {
		results.Set("alwaysOutputData", jsontree.NewBool(true))
	}
	return append(operations,
		edit.Operation{Type: "moveNode", NodeName: call, Position: at(x, y+step)},
		edit.Operation{Type: "insertNode", Node: loop, Before: call},
		edit.Operation{Type: "insertNode", Node: results, After: call},
		edit.Disconnect(link(l.name, done, call)),
		edit.Disconnect(link(call, 0, l.results)),
		edit.Connect(link(l.name, next, call)),
		edit.Connect(link(call, 0, l.name)),
		edit.Connect(link(l.name, done, l.results)),
	)
}

// readersMoved points the texts that read the call's output at the node with all results, as the call's last run has only one.
// A patch fails on a text that another fix has changed, where a new value would undo that fix.
func (p *pass) readersMoved(l callLoop) (operations []edit.Operation) {
	for _, reader := range p.nodes {
		var moved []*text
		for _, s := range reader.scripts {
			if reader == l.call || slices.Contains(moved, s.text) || !readsByPlace(s, l.call.name) {
				continue
			}
			moved = append(moved, s.text)
			// A part that does not parse stays as it is, and is another rule's finding.
			renamed, _ := s.text.renamed(l.call.name, l.results)
			patch := edit.Patch{Find: s.text.source, Replace: renamed}
			operations = append(operations, edit.Operation{Type: "patchNodeField", NodeName: reader.name, FieldPath: s.text.path.String(), Patches: []edit.Patch{patch}})
		}
	}
	return operations
}

// readsByPlace reports whether a script reads a node's output other than by item linking, which a loop keeps.
func readsByPlace(s script, name string) bool {
	return slices.ContainsFunc(s.NodeRefs(), func(ref js.NodeRef) bool {
		linked := slices.ContainsFunc(s.uses, func(use js.Use) bool {
			return len(use.Steps) > 1 && use.Steps[0].Expression == ref.Expression && use.Steps[1].Name == "item"
		})
		return ref.Name == name && !linked
	})
}
