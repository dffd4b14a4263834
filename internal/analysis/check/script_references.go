package check

import (
	"slices"

	"github.com/dop251/goja/ast"

	"github.com/sluice-mcp/sluice/internal/base/js"
)

// scriptRef is a place where a script names a node.
type scriptRef struct {
	js.NodeRef
	use js.Use
	// reads is the member that is read from the node, or "".
	reads string
	// guarded is set if the script allows for a node that has not run.
	guarded bool
}

// references yields the places where the script names a node.
func (s script) references(yield func(scriptRef) bool) {
	refs := s.NodeRefs()
	if len(refs) == 0 {
		return
	}
	byExpression := make(map[ast.Expression]js.NodeRef, len(refs))
	for _, ref := range refs {
		byExpression[ref.Expression] = ref
	}
	asks := slices.ContainsFunc(s.uses, func(u js.Use) bool {
		return u.Name == "$runIndex" || len(u.Steps) == 2 && u.Steps[1].Name == "isExecuted"
	})
	for _, u := range s.uses {
		for i, step := range u.Steps {
			if ref, ok := byExpression[step.Expression]; ok {
				found := scriptRef{NodeRef: ref, use: u, guarded: asks || u.Caught}
				if ref.Form == js.RefItems {
					found.reads = "all"
				} else if i+1 < len(u.Steps) {
					found.reads = u.Steps[i+1].Name
				}
				if !yield(found) {
					return
				}
			}
		}
	}
}

// needsLink reports whether n8n follows the links back to the node.
func (r scriptRef) needsLink() bool {
	if r.Form == js.RefNode {
		return r.reads == "json" || r.reads == "binary" || r.reads == "data"
	}
	return r.reads == "item" || r.reads == "itemMatching" || r.reads == "pairedItem"
}

// followsPairing reports whether n8n finds the item by going back from the current one, node by node.
func (r scriptRef) followsPairing() bool { return r.needsLink() && r.use.Name == "$" }
