package registered

import (
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/analysis/itemshape"
	"github.com/sluice-mcp/sluice/internal/base/js"
	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/walk"
	"github.com/sluice-mcp/sluice/internal/model/nodefacts"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
)

// inputSchema lists the fields of the request's body that the workflow reads. It requires those that every run needs.
func inputSchema(wf *workflow.Workflow, hook workflow.Node) *jsontree.Value {
	schema := texts("type", "object").Set("additionalProperties", jsontree.NewBool(false)).Set("properties", jsontree.NewObject())
	next := map[string][]string{}
	for _, edge := range wf.Edges() {
		next[edge.From] = append(next[edge.From], edge.To)
	}
	fed := fedBy(wf, hook, next)
	for _, n := range wf.Nodes() {
		if n.Disabled() || n.IsNote() {
			continue
		}
		alwaysRuns := slices.Contains(next[hook.Name()], n.Name())
		for _, read := range readsOf(n) {
			ofRequest := read.Node == hook.Name() || read.Node == "" && fed[n.Name()]
			if ofRequest && len(read.Path) > 1 && read.Path[0].Key == "body" {
				addField(schema, read.Path[1].Key, alwaysRuns && !read.Guarded && !nodefacts.Of(n, nil).Decides())
			}
		}
	}
	return schema
}

// fedBy names the nodes whose input may still be the webhook's item. next has the nodes that follow each.
func fedBy(wf *workflow.Workflow, hook workflow.Node, next map[string][]string) map[string]bool {
	nodes := wf.NodesByName()
	return walk.Reached(next[hook.Name()], func(name string) []string {
		n, exists := nodes[name]
		if !exists || !n.Disabled() && nodefacts.Of(n, nil).Items() == nodefacts.NewItems {
			return nil
		}
		return next[name]
	})
}

func readsOf(n workflow.Node) (reads []itemshape.Read) {
	n.Parameters().Walk(nil, func(path jsontree.Path, v *jsontree.Value) bool {
		if template, ok := strings.CutPrefix(v.Str(), "="); ok {
			for _, part := range js.ParseTemplate(template).Parts {
				if part.Err == nil && part.Script != nil {
					reads = append(reads, itemshape.Reads(part.Script, false)...)
				}
			}
		} else if len(path) == 1 && nodefacts.LanguageByName(path[0].Key) == nodefacts.JavaScript {
			if script, err := js.ParseCode(v.Str()); err == nil {
				reads = append(reads, itemshape.Reads(script, false)...)
			}
		}
		return true
	})
	return reads
}

func addField(schema *jsontree.Value, name string, required bool) {
	schema.Get("properties").Ensure(name, jsontree.Object)
	if required && !slices.Contains(schema.Get("required").Strings(), name) {
		schema.Ensure("required", jsontree.Array).Append(jsontree.NewString(name))
	}
}
