package rehearse

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dop251/goja/ast"

	"github.com/sluice-mcp/sluice/internal/analysis/itemshape"
	"github.com/sluice-mcp/sluice/internal/analysis/sample"
	"github.com/sluice-mcp/sluice/internal/base/js"
	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/lazy"
	"github.com/sluice-mcp/sluice/internal/base/suggest"
)

func keysOf(objects []*jsontree.Value) (keys []string) {
	for _, object := range objects {
		for _, key := range object.Keys() {
			if len(keys) < shownFields && !slices.Contains(keys, key) {
				keys = append(keys, key)
			}
		}
	}
	return keys
}

// firstLacking finds the first step of a path that none of the items has, with the objects that lack it.
func firstLacking(items []*jsontree.Value, path jsontree.Path) (step int, holders []*jsontree.Value) {
	for i := range path {
		var inner []*jsontree.Value
		for _, holder := range items {
			if !holder.Is(jsontree.Object) {
				// Lists and texts have properties of their own, and a missing element is a missing value.
				return -1, nil
			}
			if v := holder.Get(path[i].Key); v != nil {
				inner = append(inner, v)
			}
		}
		if len(inner) == 0 && len(items) > 0 {
			return i, items
		}
		items = inner
	}
	return -1, nil
}

// scriptReads are the fields that a script reads. It needs the certain ones whenever it runs.
type scriptReads struct{ all, certain []itemshape.Read }

func (n *node) findReads() []scriptReads {
	reads := make([]scriptReads, len(n.Scripts))
	for i, script := range n.Scripts {
		reads[i].all = itemshape.Reads(script.Script, script.Tested())
		for _, read := range reads[i].all {
			if !read.Guarded && !mayBeSkipped(script.Script, read.Place) {
				reads[i].certain = append(reads[i].certain, read)
			}
		}
	}
	return reads
}

// checkFields raises a field name that no item has.
func (in *inspection) checkFields(at place) {
	if len(at.runs()) == 0 && at.Evaluated[at.node.Name()] == nil {
		return
	}
	for _, missing := range in.missingFiles {
		if missing.at == at && len(in.origins.of(at.inputs()...)) == 0 {
			in.raise(at, missing.problem)
		}
	}
	_, pinned := at.pins[at.node.Name()]
	for i, script := range at.node.Scripts {
		unused := script.Template != "" && !at.wasEvaluated(script)
		if unused || script.Template == "" && (pinned || at.skipped[at.node.Name()] != "") {
			continue
		}
		reads := at.node.reads()[i]
		for _, read := range reads.certain {
			in.checkRead(at, script, read, reads.all)
		}
	}
	for _, field := range at.node.FieldsTaken() {
		// A name with dots may be a path or one field's name, and a name in a list of several may be optional.
		if in.lacks(at.inputs(), at.inputItems(), field.Name) && !pinned {
			names := keysOf(at.inputItems())
			message := fmt.Sprintf("No item has the field %q.%s", field.Name, suggest.DidYouMean(field.Name, names))
			in.raise(at, Problem{Code: "unknown-field", Parameter: field.Parameter.String(), Message: message, Fields: names})
		}
	}
}

// lacks reports whether real items have a field neither under its whole name nor as a path.
func (in *inspection) lacks(from []place, items []*jsontree.Value, name string) bool {
	path, err := jsontree.ParsePath(name)
	if err != nil || len(in.origins.of(from...)) > 0 || strings.HasPrefix(name, "$") {
		return false
	}
	asPath, _ := firstLacking(items, path)
	asName, _ := firstLacking(items, jsontree.Keys(name))
	return asPath >= 0 && asName >= 0
}

func (in *inspection) checkRead(at place, script itemshape.Script, read itemshape.Read, all []itemshape.Read) {
	from, items, whose := at.inputs(), at.inputItems(), "No item"
	if n := at.byName[read.Node]; n != nil {
		from = []place{{at.scope, n}}
		items = from[0].outputItems()
		whose = fmt.Sprintf("No item of %q", read.Node)
	} else if read.Node != "" {
		return
	}
	step, holders := firstLacking(items, read.Path)
	madeUp := slices.ContainsFunc(from, func(source place) bool {
		return len(in.origins[source]) > 0 && (step > 0 || !in.origins.fieldsAreReal(source, 0))
	})
	if step < 0 || madeUp {
		return
	}
	// The field that is lacking may be one on the way, and be allowed for, as in a?.b.
	if slices.ContainsFunc(all, func(other itemshape.Read) bool {
		return other.Guarded && other.Node == read.Node && other.Path.String() == read.Path[:step+1].String()
	}) {
		return
	}
	name, names := read.Path[step].Key, keysOf(holders)
	p := Problem{
		Code: "unknown-field", Parameter: parameterPath(script), Fields: names,
		Message: fmt.Sprintf("%s has the field %q.%s", whose, read.Path[:step+1], suggest.DidYouMean(name, names)),
	}
	written := script.Text(read.Place)
	if nearest, ok := suggest.Nearest(name, names); ok && step == len(read.Path)-1 && itemshape.IsIdentifier(nearest) && strings.HasSuffix(written, "."+name) {
		patch := jsontree.NewObject().Set("find", jsontree.NewString(written)).Set("replace", jsontree.NewString(strings.TrimSuffix(written, name)+nearest))
		if strings.Count(at.node.Parameters().Find(script.Path).Str(), written) == 1 {
			p.Fix = append(p.Fix, jsontree.MustParse(`{"type":"patchNodeField"}`).Set("nodeName", jsontree.NewString(at.node.Name())).
				Set("fieldPath", jsontree.NewString(p.Parameter)).Set("patches", jsontree.NewArray(patch)))
		}
	}
	in.raise(at, p)
}

// mayBeSkipped reports whether a place in a script lies in a branch, so that the run may never have come to it.
func mayBeSkipped(script *js.Script, at ast.Node) (skipped bool) {
	start, end := script.Span(at)
	script.Walk(func(n ast.Node) bool {
		from, to := script.Span(n)
		switch n.(type) {
		case *ast.IfStatement, *ast.ConditionalExpression, *ast.SwitchStatement, *ast.TryStatement, *ast.FunctionDeclaration:
			skipped = skipped || from <= start && end <= to
		case *ast.ReturnStatement, *ast.BranchStatement:
			// What follows an early return may not be reached.
			skipped = skipped || to <= start
		}
		return !skipped
	})
	return skipped
}

// checkMerge raises items that go into a Merge and do not come out, where its settings do not ask for that.
func (in *inspection) checkMerge(at place) {
	if !at.node.Combines() || len(in.origins.of(at.inputs()...)) > 0 {
		return
	}
	for _, run := range at.runs() {
		most := 0
		for _, input := range run.Inputs(at.Data) {
			most = max(most, len(input.Items))
		}
		given := len(slices.Concat(run.Outputs()...))
		byPosition := strings.Contains(at.node.Parameters().String(), "ByPosition")
		if run.Error() == nil && given < most && (given == 0 || byPosition) {
			in.raise(at, Problem{Code: "items-lost", Item: given, Message: fmt.Sprintf("An input has %s, but only %d come out: the rest found no partner.", suggest.Count(most, "item"), given)})
		}
	}
}

// checkLoop raises a loop that stops before it has given out all its items.
func (in *inspection) checkLoop(at place) {
	output, loops := at.node.LoopOutput()
	runs := at.runs()
	if !loops || len(runs) == 0 || at.node.Parameters().Get("options").Has("reset") {
		return
	}
	waiting := 0
	for _, input := range runs[0].Inputs(at.Data) {
		waiting += len(input.Items)
	}
	done := 0
	for _, run := range runs {
		if outputs := run.Outputs(); output < len(outputs) {
			done += len(outputs[output])
		}
	}
	// Where a link does lead back, made-up data may be why no item took it.
	last := place{at.scope, at.byName[at.lastNode()]}
	isClosed := slices.ContainsFunc(at.node.Next, func(next *sample.Node) bool { return at.byName[next.Name()].reach()[at.node.Node] })
	if done < waiting && (!isClosed || len(in.origins.of(last)) == 0) {
		message := fmt.Sprintf("The loop ends after %d of %d items, as no item comes back to it.", done, waiting)
		in.raise(at, Problem{Code: "items-lost", Item: done, Message: message})
	}
}

// checkRepeats raises a node that reads nothing of its items, and so sends one thing again for each of them.
func (in *inspection) checkRepeats() {
	type sending struct {
		at      place
		content string
	}
	times := map[sending]int{}
	for _, e := range in.effects {
		if e.Prompt == nil && e.at.node.root == nil {
			times[sending{e.at, e.key()}]++
		}
	}
	for _, e := range in.effects {
		count := times[sending{e.at, e.key()}]
		if count < 2 || len(e.at.runs()) != 1 || count != len(e.at.inputItems()) || e.at.readsItems() || len(in.origins.of(e.at.inputs()...)) > 0 {
			continue
		}
		fix := jsontree.MustParse(`{"type":"updateNode","updates":{"executeOnce":true}}`).Set("nodeName", jsontree.NewString(e.Node))
		in.raise(e.at, Problem{
			Code: "repeated", Item: 1, Fix: []*jsontree.Value{fix},
			Message: fmt.Sprintf("It sends the same thing %d times, once for each item, as none of its parameters reads the item.", count),
		})
	}
}

// readsItems reports whether what a node sends may differ from item to item.
func (at place) readsItems() bool {
	// Databases, sheets and queues can be told to take the item as it is, and some of them do so by default.
	sendsItem := at.node.SendsWholeItem()
	return sendsItem || len(at.node.FilesTaken()) > 0 || slices.ContainsFunc(at.node.Scripts, func(script itemshape.Script) bool {
		return script.Template == "" || perItem().MatchString(script.Code)
	})
}

var perItem = lazy.Regexp(`\$(json|binary|itemIndex|node)\b|\.item\b|itemMatching|random`)
