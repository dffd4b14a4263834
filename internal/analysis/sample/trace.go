package sample

import (
	"strconv"
	"strings"

	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/token"

	"github.com/sluice-mcp/sluice/internal/base/js"
	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/lazy"
)

// A tracer goes through one script in the order of its text, and notes what it does with made-up values. It runs nothing.
// It takes every branch and knows no scopes, which at worst gives a sample a field too many.
type tracer struct {
	variables map[string]value
	// refs has what $('Name') and its kin give.
	refs map[ast.Expression]value
	// returned is what the function that is being traced gives.
	returned value
	steps    int
}

// maxTraceSteps ends the tracing of functions that call each other many times.
const maxTraceSteps = 20_000

// A function is traced at each call, with that call's arguments.
type function struct {
	parameters *ast.ParameterList
	body       ast.Node
	active     bool
}

// trace returns the value of an expression, or what code returns.
func (t *tracer) trace(script *js.Script, isExpression bool) value {
	if isExpression {
		return t.eval(script.Expression())
	}
	// A function may be called above its declaration.
	script.Walk(func(n ast.Node) bool {
		if declared, ok := n.(*ast.FunctionDeclaration); ok && declared.Function.Name != nil {
			t.variables[declared.Function.Name.Name.String()] = t.eval(declared.Function)
		}
		return true
	})
	script.Walk(t.visit)
	return t.returned
}

func (t *tracer) visit(n ast.Node) (descend bool) {
	switch n := n.(type) {
	case *ast.Binding:
		t.bind(n.Target, t.eval(n.Initializer))
	case *ast.ForOfStatement:
		element := t.eval(n.Source).mustBe(jsontree.Array).element(0)
		switch into := n.Into.(type) {
		case *ast.ForDeclaration:
			t.bind(into.Target, element)
		case *ast.ForIntoVar:
			t.bind(into.Binding.Target, element)
		case *ast.ForIntoExpression:
			t.bind(into.Expression, element)
		}
		js.Walk(n.Body, t.visit)
	case *ast.ReturnStatement:
		returned := t.eval(n.Argument)
		t.returned = either(returned, t.returned)
	case *ast.ExpressionBody:
		t.returned = t.eval(n.Expression)
	case ast.Expression:
		t.eval(n)
	default:
		return true
	}
	return false
}

// bind gives a value to a variable, or its parts to those of a pattern.
func (t *tracer) bind(target ast.Expression, v value) {
	switch target := target.(type) {
	case *ast.Identifier:
		t.variables[target.Name.String()] = v
	case *ast.AssignExpression:
		v.mayBe(kindOfLiteral(target.Right))
		t.bind(target.Left, v)
	case *ast.ArrayPattern:
		for i, element := range target.Elements {
			t.bind(element, v.element(i))
		}
	case *ast.ObjectPattern:
		for _, property := range target.Properties {
			switch property := property.(type) {
			case *ast.PropertyShort:
				field := v.field(property.Name.Name.String())
				field.mayBe(kindOfLiteral(property.Initializer))
				t.bind(&property.Name, field)
			case *ast.PropertyKeyed:
				if key, ok := js.StringValue(property.Key); ok {
					t.bind(property.Value, v.field(key))
				}
			}
		}
		t.bind(target.Rest, v)
	}
}

func (t *tracer) eval(e ast.Expression) value {
	t.steps++
	e = js.Unwrap(e)
	if ref, isRef := t.refs[e]; isRef || e == nil || t.steps > maxTraceSteps {
		return ref
	}
	switch e := e.(type) {
	case *ast.Identifier:
		return t.variables[e.Name.String()]
	case *ast.DotExpression:
		return readMember(t.eval(e.Left), e.Identifier.Name.String())
	case *ast.BracketExpression:
		return t.index(t.eval(e.Left), e.Member)
	case *ast.CallExpression:
		return t.call(e)
	case *ast.NewExpression:
		callGlobal(nameOf(e.Callee), t.arguments(e.ArgumentList))
		return nil
	case *ast.AwaitExpression:
		return t.eval(e.Argument)
	case *ast.BinaryExpression:
		return t.binary(e)
	case *ast.ConditionalExpression:
		t.eval(e.Test)
		return either(t.eval(e.Consequent), t.eval(e.Alternate))
	case *ast.AssignExpression:
		return t.assign(e)
	case *ast.ObjectLiteral:
		return t.object(e)
	case *ast.ArrayLiteral:
		return listOf(either(t.arguments(e.Value)...))
	case *ast.FunctionLiteral:
		return value{&function{parameters: e.ParameterList, body: e.Body}}
	case *ast.ArrowFunctionLiteral:
		return value{&function{parameters: e.ParameterList, body: e.Body}}
	}
	js.Walk(e, func(n ast.Node) bool { return n == e || t.visit(n) })
	return nil
}

func readMember(v value, name string) value {
	if name != "length" {
		return v.field(name)
	}
	for _, w := range v.wants() {
		if strings.HasSuffix(w.name, "s") {
			value{w}.mayBe(jsontree.Array)
		}
	}
	return nil
}

// counter matches what people call the position in a list. Any other computed key may as well be a field's name.
var counter = lazy.Regexp(`^([ijkn]|idx|\$?\w*[iI]ndex)$`)

func (t *tracer) index(v value, key ast.Expression) value {
	if name, isText := js.StringValue(key); isText {
		return readMember(v, name)
	}
	t.eval(key)
	switch key := key.(type) {
	case *ast.NumberLiteral:
		index, _ := strconv.Atoi(key.Literal) // any other number asks for the first element
		return v.element(min(index, maxIndex))
	case *ast.BinaryExpression:
		if key.Operator == token.MINUS || counter().MatchString(nameOf(key.Left)) {
			return v.element(0)
		}
	}
	if counter().MatchString(nameOf(key)) {
		return v.element(0)
	}
	return nil
}

// nameOf spells a variable, or one of its members such as JSON.parse. It is "" for anything else.
func nameOf(e ast.Expression) string {
	switch e := js.Unwrap(e).(type) {
	case *ast.Identifier:
		return e.Name.String()
	case *ast.DotExpression:
		if left, ok := e.Left.(*ast.Identifier); ok {
			return left.Name.String() + "." + e.Identifier.Name.String()
		}
	}
	return ""
}

func kindOfLiteral(e ast.Expression) jsontree.Kind {
	switch e.(type) {
	case *ast.ArrayLiteral:
		return jsontree.Array
	case *ast.ObjectLiteral:
		return jsontree.Object
	case *ast.NumberLiteral:
		return jsontree.Number
	case *ast.BooleanLiteral:
		return jsontree.Bool
	}
	return jsontree.Missing
}

// unhappy matches the values that code compares with in order to give up.
var unhappy = lazy.Regexp(`(?i)^$|err|fail|undefined|null|n/a`)

func (t *tracer) binary(e *ast.BinaryExpression) value {
	left, right := t.eval(e.Left), t.eval(e.Right)
	switch e.Operator {
	case token.LOGICAL_OR, token.COALESCE:
		left.mayBe(kindOfLiteral(e.Right))
		return either(left, right)
	case token.LOGICAL_AND:
		return right
	case token.MULTIPLY, token.SLASH, token.REMAINDER:
		either(left, right).mayBe(jsontree.Number)
	case token.EQUAL, token.STRICT_EQUAL, token.NOT_EQUAL, token.STRICT_NOT_EQUAL:
		if text, isText := js.StringValue(e.Right); isText && !unhappy().MatchString(text) {
			left.like(jsontree.NewString(text))
		}
		left.mayBe(kindOfLiteral(e.Right))
	default:
		left.mayBe(kindOfLiteral(e.Right))
	}
	return nil
}

func (t *tracer) assign(e *ast.AssignExpression) value {
	v := t.eval(e.Right)
	if e.Operator != token.ASSIGN {
		return nil
	}
	switch target := e.Left.(type) {
	case *ast.Identifier:
		// The assignment may be in a branch, so the variable may still have its old value.
		t.bind(target, either(v, t.eval(target)))
	case *ast.DotExpression:
		for _, part := range t.eval(target.Left) {
			if object, ok := part.(*built); ok {
				name := target.Identifier.Name.String()
				object.own[name] = either(v, object.own[name])
			}
		}
	default:
		t.bind(target, v)
	}
	return v
}

func (t *tracer) object(e *ast.ObjectLiteral) value {
	object := newObject()
	for _, property := range e.Value {
		switch property := property.(type) {
		case *ast.PropertyShort:
			object.own[property.Name.Name.String()] = t.eval(&property.Name)
		case *ast.PropertyKeyed:
			key, _ := js.StringValue(property.Key)
			object.own[key] = t.eval(property.Value)
		case *ast.SpreadElement:
			object.spread(t.eval(property.Expression))
		}
	}
	return value{object}
}
