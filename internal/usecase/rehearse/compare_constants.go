package rehearse

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/dop251/goja/ast"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/model/nodefacts"
)

// A node can run in every scenario and still differ in none: a limit of 10 and one of 100 both let three items through.
// A refactoring keeps its constants, so one that only one version has is a change that the scenarios have missed.

// constantsOfChange lists the constants of all changed nodes, as a refactoring may move one from node to node.
func (s *side) constantsOfChange(other *side) (all []string) {
	for _, key := range s.changed {
		all = append(all, s.constants(s.nodes[key], other.nodes[s.inOther[key]])...)
		all = append(all, s.nodes[key].comparedNumbers()...)
	}
	return all
}

// comparedNumbers words the fixed operands of a node's conditions, which its other version may have in an expression.
func (n *node) comparedNumbers() (all []string) {
	n.Parameters().Walk(nil, func(_ jsontree.Path, v *jsontree.Value) bool {
		if number, isNumber := v.Get("value2").Float(); isNumber && n.Decides() {
			all = append(all, fmt.Sprint("the number ", math.Abs(number)))
		}
		return true
	})
	return all
}

// constants words the numbers, regular expressions and made-up variables of a node. counterpart may be nil.
func (s *side) constants(n, counterpart *node) (all []string) {
	for _, script := range n.Scripts {
		script.Walk(func(part ast.Node) bool {
			switch literal := part.(type) {
			case *ast.NumberLiteral:
				// 0 and 1 come and go with indexes and counts.
				if number := fmt.Sprint(literal.Value); number != "0" && number != "1" {
					all = append(all, "the number "+number)
				}
			case *ast.RegExpLiteral:
				all = append(all, "the pattern "+literal.Literal)
			}
			return true
		})
		all = append(all, s.madeUpVariables(script.Code)...)
	}
	// Another version of a node spells out what were the defaults of the old one.
	upgraded := counterpart != nil && counterpart.Type() == n.Type() && !jsontree.Equal(n.JSON().Get("typeVersion"), counterpart.JSON().Get("typeVersion"))
	// All settings of a stand-in are compared as what it sends.
	if n.how == nodefacts.StandsIn || n.Config == nil || upgraded {
		return all
	}
	for p := range n.Config.All() {
		if number, isNumber := p.Value.Float(); isNumber && p.Type == "number" && number > 1 && !n.Decides() && !n.AnswersCaller() {
			all = append(all, fmt.Sprint("the number ", number))
		}
	}
	return all
}

// madeUpVariables lists the variables that code reads and the caller did not give. Two of them may get the same sample.
func (s *side) madeUpVariables(code string) (names []string) {
	given := map[string]*jsontree.Value{"$vars": s.given.Vars, "$env": s.given.Env}
	for _, m := range variableName().FindAllStringSubmatch(code, -1) {
		if name := m[2] + m[3]; !given[m[1]].Has(name) {
			names = append(names, m[1]+"."+name)
		}
	}
	return names
}

func (n *node) usesStaticData() bool {
	return slices.ContainsFunc(n.Programs(), func(p nodefacts.Program) bool { return strings.Contains(p.Source.Str(), "getWorkflowStaticData") })
}
