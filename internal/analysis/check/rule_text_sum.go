package check

import (
	"cmp"

	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/token"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
)

var textSum = &Rule{
	Code: "text-sum", Severity: Warning, Area: Expressions,
	Doc: "With a string on either side, + joins and does not add: \"120\" + 5 is \"1205\". " +
		"Query parameters, the result of toFixed and fields that Edit Fields stores as strings are all strings.",
	node: eachScript(func(p *pass, n *node, s *flowScript) {
		var inText map[ast.Expression]bool
		for _, site := range s.analysis.Sites {
			sum, ok := site.Expression.(*ast.BinaryExpression)
			if !ok || sum.Operator != token.PLUS {
				continue
			}
			// In name + 1 + "st" the author is plainly making a text.
			if inText[sum] || isWrittenText(sum.Left) || isWrittenText(sum.Right) {
				if inText == nil {
					inText = map[ast.Expression]bool{}
				}
				inText[sum.Left] = true
				inText[sum.Right] = true
				continue
			}
			for _, sides := range [][2]ast.Expression{{sum.Left, sum.Right}, {sum.Right, sum.Left}} {
				if !isStoredNumber(s, sides[0]) || !isMeantAsNumber(n, s, sum, sides[1]) {
					continue
				}
				if f := p.reportSite(n, s, site, nil, "%s is a string, so + joins it and does not add.", s.spell(sides[0])); f != nil {
					f.advise("Wrap it in Number(…), or store it as a number.")
				}
				break
			}
		}
	}),
}

func isWrittenText(e ast.Expression) bool {
	switch e.(type) {
	case *ast.StringLiteral, *ast.TemplateLiteral:
		return true
	}
	return false
}

// isStoredNumber reports whether the value is a string that an author may take for a number: a field, or a rounded number.
func isStoredNumber(s *flowScript, e ast.Expression) bool {
	if value := s.types.Of(e); !value.Is(jsontree.String) || !isKnown(value) {
		return false
	}
	if call, ok := e.(*ast.CallExpression); ok {
		return calledMethod(call) == "toFixed"
	}
	_, isField := s.analysis.FieldOf(e)
	return isField
}

// isMeantAsNumber reports whether the other side of a sum, or the place of its result, asks for arithmetic.
func isMeantAsNumber(n *node, s *flowScript, sum, other ast.Expression) bool {
	if _, written := other.(*ast.NumberLiteral); written {
		return true
	}
	if _, isField := s.analysis.FieldOf(other); isField && s.types.Of(other).Is(jsontree.Number) {
		return true
	}
	holder := s.holder(n)
	return s.isWhole() && sum == s.Expression() && cmp.Or(holder.Get("operator", "type"), holder.Get("type")).Str() == "number"
}
