package check

import (
	"slices"

	"github.com/dop251/goja/ast"

	"github.com/sluice-mcp/sluice/internal/analysis/itemshape"
	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/model/nodefacts"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
	"github.com/sluice-mcp/sluice/internal/transform/edit"
)

var emptyResult = &Rule{
	Code: "empty-result", Severity: Warning, Area: Connections, NeedsWhole: true,
	Doc: "A search that finds nothing gives no item, and the nodes after it do not run. " +
		"An If that is to notice this never gets to, unless the search has alwaysOutputData, with which it gives one empty item.",
	node: func(p *pass, n *node) {
		links := linksInto(n)
		if !n.facts.Decides() || len(links) != 1 || n.outputs.count(workflow.Main) < 2 || len(n.leaving(0)) == 0 && len(n.leaving(1)) == 0 {
			return
		}
		search := links[0].from
		if !search.runs() || search.alwaysOutputs() || search.GoesOnAfterFailure() || !mayFindNothing(search) {
			return
		}
		for _, s := range p.shapes().scriptsOf(n) {
			if output, asks := outputForNothing(n, s); asks && len(n.leaving(output)) > 0 {
				p.report(n, s.text.path, "When %q finds nothing, %q does not run, so it cannot test for that.", search.name, n.name).
					advise("Set alwaysOutputData on %q.", search.name).
					fix(Low, edit.Set(search.name, jsontree.Keys("alwaysOutputData"), jsontree.NewBool(true)))
				return
			}
		}
	},
}

func mayFindNothing(n *node) bool {
	yield := n.facts.Yield()
	return yield == nodefacts.Matches || yield == nodefacts.ListEach || n.isBuiltIn("filter")
}

// rowKeys are fields that every row has, so that a test for one is a test for the row.
var rowKeys = []string{"id", "_id", "row_number"}

// outputForNothing reports whether a condition asks if there is an item at all, and which output is for there being none.
func outputForNothing(n *node, s *flowScript) (output int, asks bool) {
	if !s.isWhole() || s.key() != "leftValue" || !n.isBuiltIn("if") {
		return 0, false
	}
	condition := s.holder(n)
	operation := condition.Get("operator", "operation").Str()
	subject := s.Expression()
	if call, ok := subject.(*ast.CallExpression); ok && (calledMethod(call) == "isEmpty" || calledMethod(call) == "isNotEmpty") {
		subject, _, _ = itemshape.Member(call.Callee)
		if operation == "true" || operation == "false" {
			holdsIfEmpty := (calledMethod(call) == "isEmpty") == (operation == "true")
			operation = "notEmpty"
			if holdsIfEmpty {
				operation = "empty"
			}
		}
	}
	if list, key, _ := itemshape.Member(subject); key == "length" && condition.Get("rightValue").Text() == "0" {
		if source, ok := s.analysis.ItemsOf(list); ok && (source == "" || source == linksInto(n)[0].from.name) {
			return outputFor(operation, "equals", "gt", "notEquals")
		}
	}
	field, ok := s.analysis.FieldOf(subject)
	if !ok || field.Node != "" || len(field.Path) > 1 || len(field.Path) == 1 && !slices.Contains(rowKeys, field.Path[0].Key) {
		return 0, false
	}
	if operation == "notExists" {
		operation = "empty"
	}
	return outputFor(operation, "empty", "exists", "notEmpty")
}

// outputFor returns an If's true output for the one operation, and its false output for the others.
func outputFor(operation, holds string, fails ...string) (output int, ok bool) {
	if operation == holds {
		return 0, true
	}
	return 1, slices.Contains(fails, operation)
}
