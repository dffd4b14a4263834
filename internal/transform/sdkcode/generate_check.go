package sdkcode

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
)

// survives names the first part of a workflow's content that the code does not give back. It quotes no value.
func survives(wf *workflow.Workflow, code string) error {
	if wf.JSON().Get("description").Str() != "" {
		return errors.New("the language has no place for its description")
	}
	compiled, err := Compile(code)
	if err != nil {
		return withoutPlace(err)
	}
	return sameGraph(wf, compiled.Workflow)
}

// withoutPlace is for a fault in code that nobody gets to see.
func withoutPlace(err error) error {
	if fault, ok := errors.AsType[*Error](err); ok {
		return errors.New(strings.TrimSuffix(fault.Message, "."))
	}
	return err
}

// sameContent is sameGraph with the description and the tags.
func sameContent(wf, back *workflow.Workflow) error {
	for _, key := range headerKeys {
		if !alike(wf.JSON().Get(key), back.JSON().Get(key)) {
			return fmt.Errorf("its %s would change", key)
		}
	}
	return sameGraph(wf, back)
}

func sameGraph(wf, back *workflow.Workflow) error {
	if len(back.Nodes()) != wf.JSON().Get("nodes").Len() {
		return errors.New("not every entry of nodes would come back")
	}
	nodes, links, linksBack := back.NodesByName(), linksBySource(wf), linksBySource(back)
	for _, node := range wf.Nodes() {
		again := nodes[node.Name()].JSON()
		for _, key := range slices.Concat(node.JSON().Keys(), again.Keys()) {
			filledIn := node.JSON().Get(key).Absent() && slices.Contains([]string{"id", "position", "webhookId"}, key)
			if !filledIn && !alike(node.JSON().Get(key), again.Get(key)) {
				return fmt.Errorf("the field %q of %q would change", key, node.Name())
			}
		}
		if !slices.Equal(links[node.Name()], linksBack[node.Name()]) {
			return fmt.Errorf("the links from %q would change", node.Name())
		}
	}
	for _, key := range []string{"name", "settings", "nodeGroups", "pinData"} {
		if !alike(wf.JSON().Get(key), back.JSON().Get(key)) {
			return fmt.Errorf("its %s would change", key)
		}
	}
	return nil
}

// alike takes an empty field for a missing one.
func alike(a, b *jsontree.Value) bool {
	empty := func(v *jsontree.Value) bool { return v.Len() == 0 && v.Text() == "" }
	return empty(a) && empty(b) || jsontree.Equal(a, b)
}

// linksBySource keeps the order within each output, on which the order of a run can depend. The parents that
// share a sub-node each call it when they like, so they have none.
func linksBySource(wf *workflow.Workflow) map[string][]workflow.Edge {
	links := map[string][]workflow.Edge{}
	edges := wf.Edges()
	slices.SortStableFunc(edges, func(a, b workflow.Edge) int {
		if a.Type != b.Type || a.Type == workflow.Main {
			return strings.Compare(a.Type, b.Type)
		}
		return cmp.Or(strings.Compare(a.To, b.To), cmp.Compare(a.Input, b.Input))
	})
	for _, edge := range edges {
		edge.ToType = cmp.Or(edge.ToType, edge.Type)
		links[edge.From] = append(links[edge.From], edge)
	}
	return links
}
