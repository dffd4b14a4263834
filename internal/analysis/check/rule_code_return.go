package check

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/token"

	"github.com/sluice-mcp/sluice/internal/base/js"
	"github.com/sluice-mcp/sluice/internal/base/python"
	"github.com/sluice-mcp/sluice/internal/model/nodefacts"
)

var codeReturn = &Rule{
	Code: "code-return", Severity: Error, Area: Expressions,
	Doc: "Code must return a list of items when it runs once for all, one object when it runs for each, and text in the Code tool. " +
		"An item's json is an object, and beside json, binary, pairedItem, error or index it can have no other key. " +
		"A return that only one branch reaches gives a warning.",
	text: func(p *pass, n *node, t *text) {
		if t.code == nil && (t.python == nil || t.python.Fault != "") {
			return
		}
		runtime := n.runtimeOf(t)
		if runtime == nodefacts.InUnknown {
			return
		}
		var r returnCheck
		var ends bool
		if t.python != nil {
			ends = slices.ContainsFunc(t.python.Words, func(w python.Word) bool { return w.Text == "return" || w.Text == "raise" })
		} else {
			r = returnCheck{pass: p, node: n, text: t, runtime: runtime}
			r.returns = returnsIn(t.code.Statements)
			ends = len(r.returns) > 0 || slices.ContainsFunc(t.code.Statements, func(s ast.Statement) bool {
				_, throws := s.(*ast.ThrowStatement)
				return throws
			})
		}
		if !ends {
			// For each item, n8n only drops the item.
			p.report(n, t.path, "The code returns nothing.").warnIf((runtime == nodefacts.InEachItem || runtime == nodefacts.InFunctionItem) && len(n.out) == 0).advise("%s", returnAdvice(runtime))
		}
		if runtime.InTaskRunner() {
			for i, statement := range r.returns {
				r.inBranch = len(r.returns) > 1 && (i < len(r.returns)-1 || !slices.Contains(t.code.Statements, ast.Statement(statement)))
				r.result(statement)
			}
		}
	},
}

func returnAdvice(runtime nodefacts.Runtime) string {
	switch runtime {
	case nodefacts.InEachItem, nodefacts.InFunctionItem:
		return "Return one object."
	case nodefacts.InCodeTool:
		return "Return text; turn anything else into JSON text first."
	case nodefacts.InSort:
		return "Return -1, 0 or 1."
	default:
		return `Return a list of items, as in [{"json": {"name": "value"}}].`
	}
}

// returnsIn finds the return statements of one function's body.
func returnsIn(body []ast.Statement) []*ast.ReturnStatement {
	var found []*ast.ReturnStatement
	for _, statement := range body {
		js.Walk(statement, func(at ast.Node) bool {
			if r, ok := at.(*ast.ReturnStatement); ok {
				found = append(found, r)
			}
			_, isExpression := at.(ast.Expression)
			return !isExpression
		})
		if _, last := statement.(*ast.ReturnStatement); last {
			break
		}
	}
	return found
}

// returnCheck judges what a piece of code returns, as far as its text tells.
type returnCheck struct {
	pass    *pass
	node    *node
	text    *text
	runtime nodefacts.Runtime
	returns []*ast.ReturnStatement
	// inBranch is set while the return at hand is one that no run need reach.
	inBranch bool
	// constants holds the values of the names that are declared once, with const, and pushed what is pushed onto each name.
	constants map[string]ast.Expression
	pushed    map[string][]ast.Expression
}

func (r *returnCheck) report(at ast.Node, certain bool, advice, format string, args ...any) {
	if f := r.pass.reportOnce(r.node, r.text, format, args...); f != nil {
		f.warnIf(!certain || r.inBranch).advise("See %s. %s", r.text.place(r.text.code.Offset(at)), advice)
	}
}

func (r *returnCheck) result(statement *ast.ReturnStatement) {
	value := statement.Argument
	kind := "nothing"
	if value != nil {
		kind = r.kindOf(value)
	}
	allowed := map[nodefacts.Runtime][]string{
		nodefacts.InAllItems: {aList, anObject},
		nodefacts.InEachItem: {anObject, "nothing", aBoolean},
		nodefacts.InCodeTool: {aText, aNumber},
	}[r.runtime]
	switch {
	case kind != "" && !slices.Contains(allowed, kind):
		r.report(statement, true, returnAdvice(r.runtime), "%s cannot be returned from %s.", strings.ToUpper(kind[:1])+kind[1:], r.runtime)
	case r.runtime == nodefacts.InCodeTool:
	case kind == anObject:
		r.item(value, false)
	case kind == aList:
		for _, element := range r.elements(value) {
			if kind := r.kindOf(element); kind == anObject {
				r.item(element, true)
			} else if kind != "" {
				r.report(element, true, returnAdvice(r.runtime), "The returned list holds %s where an item must be.", kind)
			}
		}
	}
}

// item checks an object that is written out. Only in a list does n8n refuse other keys; elsewhere it drops them.
func (r *returnCheck) item(value ast.Expression, inList bool) {
	object, ok := value.(*ast.ObjectLiteral)
	if !ok {
		return
	}
	var reserved, other string
	for _, property := range object.Value {
		var key string
		var content ast.Expression
		switch property := property.(type) {
		case *ast.PropertyShort:
			key = property.Name.Name.String()
			content = &property.Name
		case *ast.PropertyKeyed:
			key, _ = js.StringValue(property.Key)
			content = property.Value
		}
		switch key {
		case "json":
			if kind := r.kindOf(content); kind != "" && kind != anObject {
				r.report(object, true, "Put it under a key, as in {json: {values}}.", "An item's json is %s, and must be an object.", kind)
			}
			reserved = key
		case "binary", "pairedItem", "error", "index":
			if inList {
				reserved = cmp.Or(reserved, key)
			}
		default:
			other = cmp.Or(other, key)
		}
	}
	if reserved != "" && other != "" {
		r.report(object, inList, "Put all the data under json.", "An item cannot have %s beside %q.", quote(other), reserved)
	}
}

// elements lists what can be seen of a list's content.
func (r *returnCheck) elements(list ast.Expression) []ast.Expression {
	switch list := list.(type) {
	case *ast.ArrayLiteral:
		return list.Value
	case *ast.Identifier:
		// What the list starts with may be changed later, but what is pushed is there to stay.
		name := list.Name.String()
		pushed := r.pushed[name]
		delete(r.pushed, name)
		return pushed
	case *ast.CallExpression:
		if calledMethod(list) != "map" || len(list.ArgumentList) == 0 {
			return nil
		}
		arrow, ok := list.ArgumentList[0].(*ast.ArrowFunctionLiteral)
		if !ok || arrow.Async {
			return nil
		}
		switch body := arrow.Body.(type) {
		case *ast.ExpressionBody:
			return []ast.Expression{body.Expression}
		case *ast.BlockStatement:
			var values []ast.Expression
			for _, statement := range returnsIn(body.List) {
				values = append(values, statement.Argument)
			}
			if len(values) == 0 {
				r.report(arrow, true, "Add return, or put an object in brackets: item => ({json: …}).", "The function in map returns nothing.")
			}
			return values
		}
	}
	return nil
}

const aList, anObject, aText, aNumber, aBoolean = "a list", "an object", "text", "a number", "a boolean"

// kindOf is "" for a value whose kind cannot be seen.
func (r *returnCheck) kindOf(value ast.Expression) string {
	if id, ok := value.(*ast.Identifier); ok {
		if r.constants == nil {
			r.readConstants()
		}
		value = r.constants[id.Name.String()]
	}
	switch value := value.(type) {
	case *ast.ArrayLiteral:
		return aList
	case *ast.ObjectLiteral:
		return anObject
	case *ast.StringLiteral:
		return aText
	case *ast.TemplateLiteral:
		if value.Tag == nil {
			return aText
		}
	case *ast.NumberLiteral:
		return aNumber
	case *ast.BooleanLiteral:
		return aBoolean
	case *ast.CallExpression:
		switch calledMethod(value) {
		case "map", "flatMap", "filter", "split":
			return aList
		case "stringify", "join":
			return aText
		case "forEach":
			return "nothing"
		case "all":
			if len(value.ArgumentList) == 0 {
				return aList
			}
		}
	}
	return ""
}

func (r *returnCheck) readConstants() {
	r.constants = map[string]ast.Expression{}
	r.pushed = map[string][]ast.Expression{}
	declared := map[string]int{}
	r.text.code.Walk(func(at ast.Node) bool {
		switch at := at.(type) {
		case *ast.LexicalDeclaration:
			for _, binding := range at.List {
				if id, ok := binding.Target.(*ast.Identifier); ok && at.Token == token.CONST {
					r.constants[id.Name.String()] = binding.Initializer
				}
			}
		case *ast.Binding:
			countNames(at.Target, declared)
		case *ast.ForDeclaration:
			countNames(at.Target, declared)
		case *ast.CallExpression:
			if dot, ok := at.Callee.(*ast.DotExpression); ok && dot.Identifier.Name == "push" {
				if id, ok := dot.Left.(*ast.Identifier); ok {
					r.pushed[id.Name.String()] = append(r.pushed[id.Name.String()], at.ArgumentList...)
				}
			}
		}
		return true
	})
	// A name that is also free somewhere, as items often is, has two meanings.
	for _, id := range r.text.code.Free() {
		declared[id.Name.String()]++
	}
	maps.DeleteFunc(r.constants, func(name string, _ ast.Expression) bool { return declared[name] > 1 })
}

func countNames(pattern ast.Node, counts map[string]int) {
	js.Walk(pattern, func(at ast.Node) bool {
		if id, ok := at.(*ast.Identifier); ok {
			counts[id.Name.String()]++
		}
		return true
	})
}
