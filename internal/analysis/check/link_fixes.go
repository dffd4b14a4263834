package check

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/model/catalog"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
	"github.com/sluice-mcp/sluice/internal/transform/edit"
)

// relink makes the operations that put an edge in a link's place.
func relink(l *link, edge workflow.Edge) []edit.Operation {
	operations := []edit.Operation{edit.Disconnect(l.Edge)}
	if !slices.ContainsFunc(l.from.out, func(other *link) bool { return other.Edge == edge }) {
		operations = append(operations, edit.Connect(edge))
	}
	return operations
}

// offerSwitch names the parameter that would give the target the input which a sub-node's link goes to.
func offerSwitch(f *Finding, l *link) bool {
	n := l.to
	if l.Type == workflow.Main || n.config == nil {
		return false
	}
	for _, param := range n.config.Root.Params {
		values := []*jsontree.Value{jsontree.NewBool(true)}
		if param.Type != "boolean" {
			values = nil
			for _, choice := range param.Choices {
				values = append(values, choice.Value)
			}
		}
		for _, value := range values {
			parameters := n.config.Root.Values().Clone().Set(param.Name, value.Clone())
			if ports, _ := n.config.Description.Configure(n.config.Version, parameters).Inputs(); len(catalog.OfType(ports, l.Type)) > l.Input {
				f.advise("It has that input only when %s is %s.", param.Name, show(value)).warnIf(!l.inUse())
				if param.Type == "boolean" {
					f.fix(Medium, edit.Set(n.name, param.Path(), value))
				}
				return true
			}
		}
	}
	return false
}

// offerRewrite sets a fix that writes all the links under a key of connections anew, as those of the node from.
// It sets none unless every one of them can be read.
func (p *pass) offerRewrite(f *Finding, confidence Confidence, key string, from *node) {
	byType := p.workflow.JSON().Get("connections", key)
	if from == nil {
		return
	}
	if !byType.Is(jsontree.Object) {
		byType = jsontree.NewObject().Set(workflow.Main, byType.Clone())
	}
	listed := func(v *jsontree.Value) []*jsontree.Value {
		if v.Is(jsontree.Array) || v.Absent() {
			return v.Items()
		}
		return []*jsontree.Value{v}
	}
	var edges []workflow.Edge
	for kind, outputs := range byType.Members() {
		first := 0
		named := !slices.Contains(connectionTypes, kind)
		if named {
			first = from.outputNamed(kind)
			kind = workflow.Main
		}
		for output, links := range listed(outputs) {
			// In a flat list, links may share an output or have one each.
			if flat := !links.Is(jsontree.Array); flat && (named || from.outputs.lacks(kind, 1)) {
				output = 0
			} else if flat && output > 0 {
				confidence = Low
			}
			for _, value := range listed(links) {
				to := p.byNameOrID(cmp.Or(value.Str(), value.Get("node").Str()))
				input, err := strconv.ParseUint(cmp.Or(value.Get("index").Text(), "0"), 10, 8)
				if first < 0 || to == nil || err != nil {
					return
				}
				edges = append(edges, workflow.Edge{From: from.name, Type: kind, Output: first + output, To: to.name, Input: int(input)})
			}
		}
	}
	f.fix(confidence, edit.Rewrite(key, edges))
}
