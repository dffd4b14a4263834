package check

import (
	"strings"

	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/token"

	"github.com/sluice-mcp/sluice/internal/base/js"
)

var constantComparison = &Rule{
	Code: "constant-comparison", Severity: Warning, Area: Expressions,
	Doc: "Some tests in JavaScript come out the same for every item: `a === 'x' || 'y'`, `a === 'x' && a === 'y'`, `a !== 'x' || a !== 'y'`, " +
		"an assignment with `=` in place of a comparison, and a comparison with a new list or object.",
	script: func(p *pass, n *node, s script) {
		if !strings.Contains(s.text.source, "=") {
			return
		}
		s.Walk(func(at ast.Node) bool {
			advice := judgeTest(s, at)
			if advice == "" {
				return true
			}
			if f := p.reportOnce(n, s.text, "The test %s comes out the same for every item.", quote(s.Text(at))); f != nil {
				f.advise("%s", advice)
			}
			return false
		})
	},
}

const assignsAdvice = "Compare with ===, as = assigns."

// judgeTest says how to mend a test whose result is fixed, and is "" for anything else.
func judgeTest(s script, at ast.Node) string {
	switch at := at.(type) {
	case *ast.IfStatement:
		return judgeAssignment(at.Test)
	case *ast.AssignExpression:
		// $json.a = 'x' ? 1 : 2 assigns the whole choice.
		if choice, ok := at.Right.(*ast.ConditionalExpression); ok && isScalar(choice.Test) {
			return assignsAdvice
		}
	case *ast.BinaryExpression:
		return judgeComparisons(s, at)
	}
	return ""
}

func judgeAssignment(test ast.Expression) string {
	if assignment, ok := test.(*ast.AssignExpression); ok && assignment.Operator == token.ASSIGN && isScalar(assignment.Right) {
		return assignsAdvice
	}
	return ""
}

func judgeComparisons(s script, both *ast.BinaryExpression) string {
	if both.Operator == token.STRICT_EQUAL || both.Operator == token.STRICT_NOT_EQUAL {
		switch both.Right.(type) {
		case *ast.ArrayLiteral, *ast.ObjectLiteral:
			return "No value is identical to a new list or object. Test its length, or the number of its keys."
		}
		return ""
	}
	first, firstEquals := equalityOf(both.Left)
	if first == nil {
		return ""
	}
	if text, isText := js.StringValue(both.Right); both.Operator == token.LOGICAL_OR && isText && text != "" {
		return "Compare with each value, as in ['x', 'y'].includes(a)."
	}
	second, secondEquals := equalityOf(both.Right)
	if second == nil || s.Text(first.Left) != s.Text(second.Left) || strings.HasSuffix(s.Text(first.Left), ")") {
		return ""
	}
	a, _ := js.StringValue(first.Right)
	b, _ := js.StringValue(second.Right)
	switch {
	case a == b:
	case both.Operator == token.LOGICAL_AND && firstEquals && secondEquals:
		return "Did you mean ||?"
	case both.Operator == token.LOGICAL_OR && !firstEquals && !secondEquals:
		return "Did you mean &&?"
	}
	return ""
}

// equalityOf returns a comparison with fixed text, or nil, and whether it asks for equality or for its opposite.
func equalityOf(e ast.Expression) (comparison *ast.BinaryExpression, equals bool) {
	comparison, ok := e.(*ast.BinaryExpression)
	if !ok {
		return nil, false
	}
	_, isText := js.StringValue(comparison.Right)
	equals = comparison.Operator == token.STRICT_EQUAL || comparison.Operator == token.EQUAL
	differs := comparison.Operator == token.STRICT_NOT_EQUAL || comparison.Operator == token.NOT_EQUAL
	if !isText || !equals && !differs {
		return nil, false
	}
	return comparison, equals
}

func isScalar(e ast.Expression) bool {
	switch e.(type) {
	case *ast.StringLiteral, *ast.NumberLiteral, *ast.BooleanLiteral:
		return true
	}
	return false
}
