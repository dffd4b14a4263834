package check

import (
	"slices"
	"strings"

	"github.com/dop251/goja/ast"

	"github.com/sluice-mcp/sluice/internal/analysis/itemshape"
	"github.com/sluice-mcp/sluice/internal/base/js"
	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/transform/edit"
)

// eachCall visits the calls of the methods and functions with any of the names. receiver is nil for a function.
func (s script) eachCall(names []string, visit func(name string, receiver ast.Expression, arguments []ast.Expression)) {
	if len(s.Statements) == 0 {
		return
	}
	// Most scripts call none of them, and a search is quicker than a walk.
	source := s.Source
	if !s.text.isCode {
		source = s.Text(s.Statements[0])
	}
	if !slices.ContainsFunc(names, func(name string) bool { return strings.Contains(source, name) }) {
		return
	}
	s.Walk(func(at ast.Node) bool {
		call, ok := at.(*ast.CallExpression)
		if !ok {
			return true
		}
		var name string
		var receiver ast.Expression
		switch callee := js.Unwrap(call.Callee).(type) {
		case *ast.DotExpression:
			name = callee.Identifier.Name.String()
			receiver = callee.Left
		case *ast.Identifier:
			name = callee.Name.String()
		}
		if slices.Contains(names, name) {
			visit(name, receiver, call.ArgumentList)
		}
		return true
	})
}

// eachSiteCall visits the calls of methods, with what is known of their surroundings.
func (s *flowScript) eachSiteCall(visit func(site itemshape.Site, method string, call *ast.CallExpression)) {
	for _, site := range s.analysis.Sites {
		if call, ok := site.Expression.(*ast.CallExpression); ok {
			if method := calledMethod(call); method != "" {
				visit(site, method, call)
			}
		}
	}
}

// propertyOf returns the value under a key of an object that is written out, or nil.
func propertyOf(e ast.Expression, key string) ast.Expression {
	object, ok := e.(*ast.ObjectLiteral)
	if !ok {
		return nil
	}
	for _, property := range object.Value {
		if keyed, ok := property.(*ast.PropertyKeyed); ok && !keyed.Computed {
			if name, _ := js.StringValue(keyed.Key); name == key {
				return keyed.Value
			}
		}
	}
	return nil
}

// stringAt returns an argument if it is a string literal.
func stringAt(arguments []ast.Expression, i int) (value string, ok bool) {
	if i >= len(arguments) {
		return "", false
	}
	return js.StringValue(arguments[i])
}

// replaceString is the edit that gives one string literal of the script another value.
func (s script) replaceString(n *node, literal ast.Expression, value string) edit.Operation {
	start, end := s.Span(literal)
	shift := len(s.text.value) - len(s.Source)
	spelt := jsontree.NewString(value).String()
	if s.Source[start] == '\'' && !strings.ContainsAny(value, "'\\\n") {
		spelt = "'" + value + "'"
	}
	return s.text.rewrite(n, s.text.value[:start+shift]+spelt+s.text.value[end+shift:])
}

// calledMethod is "" for the call of a function.
func calledMethod(call *ast.CallExpression) string {
	if dot, ok := call.Callee.(*ast.DotExpression); ok {
		return dot.Identifier.Name.String()
	}
	return ""
}
