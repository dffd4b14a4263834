package rehearse

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"

	"github.com/sluice-mcp/sluice/internal/analysis/sample"
	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/format/scenario"
	"github.com/sluice-mcp/sluice/internal/model/nodefacts"
)

// change is a way in which a variation differs from its path. Where not all can be tried, the earlier go first.
type change uint8

const (
	serviceFails change = iota
	serviceTimesOut
	offSchema
	nothingGiven
	manyItems
	awkwardText
	fieldMissing
	fieldEmpty
	otherType
)

// isFailure reports whether the change is a service that does not do its part.
func (c change) isFailure() bool { return c <= offSchema }

// isOrdinary reports whether the change gives an input that any workflow should take.
func (c change) isOrdinary() bool { return c == manyItems || c == awkwardText }

// variation is a path with one answer changed.
type variation struct {
	situation
	change change
	// node is the key of the node whose answer is changed, and field the path in it, unless it is changed as a whole.
	node, field string
	// from is the path that it is judged against.
	from trial
}

// awkwardEnd is added to a text. It has what breaks JSON, SQL and addresses that are put together by hand.
const (
	awkwardMark = "O'Neil"
	awkwardEnd  = " " + awkwardMark + " & #2 said \"Grüße\" \\ 你好\nمرحبا "
)

// vary tries the variations of every path.
func (x *explorer) vary(found *findings) error {
	settled, err := x.settlePaths()
	if err != nil {
		return err
	}
	known := map[cause]bool{}
	for _, path := range settled {
		found.add(x.judgeAnswer(path)...)
		for _, p := range path.Problems {
			known[causeOf(p)] = true
		}
	}
	variations := x.variations(settled)
	results := make([][]finding, len(variations))
	ran := make([]bool, len(variations))
	err = x.rehearser.Each(x.ctx, len(variations), func(ctx context.Context, i int) error {
		if x.outOfTime() {
			return nil
		}
		t, err := x.rehearse(ctx, variations[i].situation)
		if err == nil {
			results[i] = x.judgeVariation(variations[i], t, known)
			ran[i] = true
		}
		return err
	})
	for i := range variations {
		found.add(results[i]...)
		x.tried += oneIf(ran[i])
		x.cutShort = x.cutShort || !ran[i]
	}
	return err
}

// settlePaths runs each path once more with its samples taken as real. What goes wrong then is the samples' fault,
// and what goes wrong only in a variation is that variation's.
func (x *explorer) settlePaths() (settled []trial, err error) {
	for _, path := range x.paths {
		s := path.fixed()
		changed := false
		for i, a := range s.answers {
			if a.madeUp && !x.pinsLogic(a) {
				s.answers[i].madeUp = false
				changed = true
			}
		}
		switch {
		case x.outOfTime():
			x.cutShort = true
			return settled, nil
		case changed:
			path, err = x.rehearse(x.ctx, s)
		}
		if err != nil {
			return nil, err
		}
		settled = append(settled, path)
	}
	return settled, nil
}

// variations changes each answer, and each field that is read, on the first path that shows what comes of it.
func (x *explorer) variations(paths []trial) (all []variation) {
	// A path that came to its end shows most.
	paths = slices.Clone(paths)
	slices.SortStableFunc(paths, func(a, b trial) int { return cmp.Compare(oneIf(b.Ended()), oneIf(a.Ended())) })
	done := map[[3]string]bool{}
	isNew := func(node, field string, readers ...string) (isNew bool) {
		for _, reader := range readers {
			isNew = isNew || !done[[3]string{node, field, reader}]
			done[[3]string{node, field, reader}] = true
		}
		return isNew
	}
	for _, from := range paths {
		addFor := func(field string) addVariation {
			return func(c change, changed answer, format string, args ...any) {
				changed.madeUp = false
				all = append(all, variation{from.with(changed).called(fmt.Sprintf(format, args...)), c, changed.node, field, from})
			}
		}
		for _, a := range from.answersGiven() {
			n := x.nodes[a.node]
			if n == nil || x.aside[a.node] || x.pinsLogic(a) || a.fails() {
				continue
			}
			if isNew(a.node, "", "") {
				varyAnswer(from, n, a, addFor(""))
			}
			for _, path := range fieldsOf(a) {
				if readers := x.readersOf(from, n, a, path); isNew(a.node, path.String(), readers...) {
					x.varyField(n, a, path, addFor(path.String()))
				}
			}
		}
	}
	slices.SortStableFunc(all, func(a, b variation) int { return cmp.Compare(a.change, b.change) })
	x.cutShort = x.cutShort || len(all) > maxVariations
	return all[:min(len(all), maxVariations)]
}

type addVariation func(c change, changed answer, format string, args ...any)

func (a answer) fails() bool {
	return a.failure != "" || a.http.Fail != "" || a.http.Status >= http.StatusBadRequest
}

// timedOut stands in failureOf for a service that gives no status.
const timedOut = 0

// failureOf is an answer with which a node fails.
func failureOf(from trial, node string, status int) answer {
	failure := answer{node: node, kind: listAnswer, failure: "The service failed"}
	if status == timedOut {
		failure.failure = "The service did not answer in time"
	}
	for _, a := range from.answersGiven() {
		switch {
		case a.node != node:
		case a.kind == modelAnswer:
			failure.kind = modelAnswer
		case a.kind == httpAnswer && status == timedOut:
			return answer{node: node, kind: httpAnswer, http: scenario.Answer{Fail: "timeout"}}
		case a.kind == httpAnswer:
			return answer{node: node, kind: httpAnswer, http: scenario.Answer{Status: status}}.withJSON(jsontree.MustParse(`{"message":"Internal error"}`))
		}
	}
	return failure
}

// varyAnswer has a node fail, time out, and give nothing or much.
func varyAnswer(from trial, n *node, a answer, add addVariation) {
	// What a tool or a store gives goes to a model, whose answer is made up whatever it was told.
	if a.kind == triggerAnswer || n.root != nil {
		return
	}
	_, writes := n.Writes()
	add(serviceFails, failureOf(from, a.node, http.StatusInternalServerError), "when %q fails", a.node)
	if writes || a.kind == httpAnswer {
		add(serviceTimesOut, failureOf(from, a.node, timedOut), "when %q times out", a.node)
	}
	switch {
	case a.kind == modelAnswer:
		prose := a.withJSON(jsontree.NewString("Sorry, I cannot help with that."))
		if !a.json().Is(jsontree.String) {
			prose.kind = textAnswer
		}
		add(offSchema, prose, "when the model of %q does not answer as it was asked to", a.node)
	case writes:
	case a.kind == httpAnswer && a.json().Is(jsontree.Object):
		add(nothingGiven, a.withJSON(jsontree.NewObject()), "when %q gets an empty answer", a.node)
	case a.kind == httpAnswer && a.json().Is(jsontree.Array) && a.json().Len() > 0:
		add(nothingGiven, a.withJSON(jsontree.NewArray()), "when %q gets an empty list", a.node)
		add(manyItems, a.withJSON(jsontree.NewArray(several(a.json().At(0))...)), "when %q gets several items", a.node)
	case n.GivesList() && len(a.items) > 0:
		add(nothingGiven, answer{node: a.node, kind: listAnswer}, "when %q finds nothing", a.node)
		many := answer{node: a.node, kind: listAnswer, items: a.severalItems()}
		add(manyItems, many, "when %q finds several items", a.node)
	}
}

// severalItems is the answer's first item, and others like it.
func (a answer) severalItems() (items []*jsontree.Value) {
	for _, json := range several(a.json()) {
		items = append(items, a.withJSON(json).items[0])
	}
	return items
}

func several(one *jsontree.Value) []*jsontree.Value {
	return []*jsontree.Value{one, sample.Another(one, 1), sample.Another(one, 2)}
}

// maxFields bounds the fields of one answer that are looked at.
const maxFields = 500

// fieldsOf lists the paths of an answer's plain values and lists. Of a list's elements it takes the first.
func fieldsOf(a answer) (paths []jsontree.Path) {
	a.json().Walk(nil, func(path jsontree.Path, v *jsontree.Value) bool {
		isElement := len(path) > 0 && path[len(path)-1].Index
		if len(paths) >= maxFields || isElement && path[len(path)-1].Key != "0" {
			return false
		}
		if !v.Is(jsontree.Object) && !isElement && (len(path) > 0 || v.Is(jsontree.String)) {
			paths = append(paths, slices.Clone(path))
		}
		return true
	})
	return paths
}

// readers names the nodes of a trial that spell a field's name.
func (t trial) readers(name string) (readers []string) {
	for key, at := range t.reached() {
		spells := slices.ContainsFunc(at.node.FieldsTaken(), func(field nodefacts.Named) bool { return hasWord(field.Name, name) })
		for _, script := range at.node.Scripts {
			spells = spells || hasWord(script.Code, name)
		}
		if spells {
			readers = append(readers, key)
		}
	}
	return readers
}

// readersOf names the nodes that may read one field of an answer.
func (x *explorer) readersOf(from trial, n *node, a answer, path jsontree.Path) []string {
	switch {
	// A service that answers with text does so in a format of its own, such as CSV.
	case n.root != nil, len(path) == 0 && a.kind == httpAnswer:
		return nil
	case len(path) == 0:
		// A model's text comes under a name of n8n's choosing.
		return []string{"any"}
	case a.kind == itemAnswer || a.kind == triggerAnswer && n.Entrance() == nodefacts.Event:
		// A sample from a schema has many fields with common names, so a name alone says too little.
		if n.need().JSON.Find(path) == nil && x.described(n).Find(path) != nil {
			return nil
		}
	case n.Entrance() == nodefacts.Webhook && path[0].Key != "body" && path[0].Key != "query":
		return nil
	}
	return from.readers(path[len(path)-1].Key)
}

// described is an item with the fields that a node's description promises.
func (x *explorer) described(n *node) *jsontree.Value {
	return sample.Item(n.describedShape(x.call.Catalog))
}

// varyField makes one field missing, empty, of another type or awkward, as far as its source could.
func (x *explorer) varyField(n *node, a answer, path jsontree.Path, add addVariation) {
	value, name := a.json().Find(path), ""
	field := "the answer to " + strconv.Quote(a.node)
	if len(path) > 0 {
		name = path[len(path)-1].Key
		field = fmt.Sprintf("%s of %q", path, a.node)
	}
	set := func(c change, to *jsontree.Value, says string) {
		add(c, a.withJSON(sample.With(a.json(), path, to)), "when %s %s", field, says)
	}
	if value.Is(jsontree.Array) && value.Len() > 0 {
		set(nothingGiven, jsontree.NewArray(), "is an empty list")
		set(manyItems, jsontree.NewArray(several(value.At(0))...), "has several elements")
	}
	if sample.IsFreeText(name, value) {
		set(awkwardText, jsontree.NewString(value.Str()+awkwardEnd), "holds quotes, a new line and other scripts")
	}
	_, writes := n.Writes()
	entrance := n.Entrance()
	anySender := entrance == nodefacts.Webhook || entrance == nodefacts.SubWorkflow || entrance == nodefacts.Manual
	// A service keeps to its description and always gives an id, a parser checks its model, and a form its required fields.
	promised := len(path) == 0 || writes || a.kind == modelAnswer || entrance == nodefacts.Chat || sample.IsID(name) || x.described(n).Find(path) != nil
	switch {
	case entrance == nodefacts.Form:
		if isOptionalFormField(n, name) {
			set(fieldEmpty, emptyFormValue(value), "is left empty")
		}
		return
	case promised && !anySender || len(path) == 0:
		return
	}
	set(fieldMissing, nil, "is missing")
	if value.Str() != "" {
		set(fieldEmpty, jsontree.NewString(""), "is empty")
	}
	if other := ofOtherType(value); other != nil && anySender && path[0].Key != "query" {
		set(otherType, other, "is "+other.String())
	}
}

func isOptionalFormField(form *node, name string) bool {
	return slices.ContainsFunc(form.Parameters().Get("formFields", "values").Items(), func(field *jsontree.Value) bool {
		return form.FormFieldKey(field).Str() == name && !field.Get("requiredField").True()
	})
}

func emptyFormValue(filled *jsontree.Value) *jsontree.Value {
	if filled.Is(jsontree.String) {
		return jsontree.NewString("")
	}
	return jsontree.NewNull()
}

// ofOtherType is a value as a careless sender gives it, or nil.
func ofOtherType(v *jsontree.Value) *jsontree.Value {
	switch v.Kind() {
	case jsontree.Number, jsontree.Bool:
		return jsontree.NewString(v.String())
	case jsontree.String:
		return jsontree.NewNumber(42)
	case jsontree.Array:
		return v.At(0)
	default:
		return nil
	}
}
