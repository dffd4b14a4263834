package check

import (
	"strings"

	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/token"

	"github.com/sluice-mcp/sluice/internal/analysis/itemshape"
	"github.com/sluice-mcp/sluice/internal/base/jsontree"
)

var objectInText = &Rule{
	Code: "object-in-text", Severity: Error, Area: Expressions,
	Doc: "An object that is put into a text becomes \"[object Object]\", and so does each one in a list. " +
		"An expression keeps its type only if there is nothing around its braces, not even a space.",
	node: eachScript(func(p *pass, n *node, s *flowScript) {
		if s.text.template != nil && !s.isWhole() && joinsPlainly(n, s.text) {
			p.checkTextPart(n, s, itemshape.Site{}, s.Expression())
		}
		for _, site := range s.analysis.Sites {
			for _, part := range madeText(s, site.Expression) {
				p.checkTextPart(n, s, site, part)
			}
		}
	}),
}

// madeText lists the values that an expression turns into text.
func madeText(s *flowScript, e ast.Expression) []ast.Expression {
	switch e := e.(type) {
	case *ast.TemplateLiteral:
		if e.Tag == nil {
			return e.Expressions
		}
	case *ast.BinaryExpression:
		if e.Operator == token.PLUS {
			return []ast.Expression{e.Left, e.Right}
		}
	case *ast.CallExpression:
		from, method, _ := itemshape.Member(e.Callee)
		if method == "join" && s.types.Of(from).Is(jsontree.Array) || method == "toString" && len(e.ArgumentList) == 0 {
			return []ast.Expression{from}
		}
		if owner, ok := from.(*ast.Identifier); ok && owner.Name == "JSON" && method == "parse" {
			return e.ArgumentList[:min(1, len(e.ArgumentList))]
		}
		if function, ok := e.Callee.(*ast.Identifier); ok && (function.Name == "String" || function.Name == "encodeURIComponent") {
			return e.ArgumentList
		}
	}
	return nil
}

func (p *pass) checkTextPart(n *node, s *flowScript, site itemshape.Site, part ast.Expression) {
	value := s.types.Of(part)
	what := "an object"
	if value.Is(jsontree.Array) && isKnown(value) {
		value = value.Element
		what = "a list of objects"
	}
	isObject := value.Is(jsontree.Object) && isKnown(value) && (value.IsData() || value.IsA(itemshape.Item)) && !value.Has("toString")
	if !isObject && !p.isRequestBody(n, s, part) {
		return
	}
	// What is only logged harms nobody.
	if s.text.isCode && strings.Contains(lineBefore(s.Source, s.Offset(part)), "console.") {
		return
	}
	if f := p.reportSite(n, s, site, value, "%s is %s, which as text is [object Object].", s.spell(part), what); f != nil {
		if call, ok := site.Expression.(*ast.CallExpression); ok && calledMethod(call) == "parse" {
			f.advise("It is parsed already.")
		} else {
			// Code may have no use for the text, or show it only when it fails.
			f.warnIf(s.text.isCode).advise("Take one of its fields, or wrap it in JSON.stringify(…).")
		}
	}
}

// isRequestBody reports whether the value is all that was posted to a webhook, which is mostly an object.
func (p *pass) isRequestBody(n *node, s *flowScript, e ast.Expression) bool {
	field, ok := s.analysis.FieldOf(e)
	return ok && len(field.Path) == 1 && field.Path[0].Key == "body" && p.shapes().itemsFor(n, field.Node).Has("webhookUrl")
}

// lineBefore returns the start of the line up to an offset, or as much of it as a person would read.
func lineBefore(source string, offset int) string {
	before := source[max(0, offset-200):offset]
	return before[strings.LastIndexByte(before, '\n')+1:]
}
