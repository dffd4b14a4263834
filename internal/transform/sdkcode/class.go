package sdkcode

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/file"

	"github.com/sluice-mcp/sluice/internal/base/js"
	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
)

// n8n-as-code writes a workflow as a class: @workflow({…}) stands before it, @node({…}) before each field, whose value
// is the node's parameters, and @links() before the method that links them. Its values are read as builder code's are.

const (
	classHint = "Write @workflow({ name: 'Name' }) export class Name { … }."
	linkHint  = "Write this.A.out(0).to(this.B.in(0)); or this.Agent.uses({ ai_tool: [this.Tool.output] });"
)

// class is where the parts of a decorated class stand in the parsed text.
type class struct {
	title  *ast.ObjectLiteral
	fields map[*nodeDecl]field
	named  map[string]*nodeDecl
	// routing is the body of the method that links the nodes, or nil.
	routing *ast.BlockStatement
	// routingStart is at that method's decorator, fieldsEnd past the last node, and end at the closing brace.
	routingStart, fieldsEnd, end int
}

// field is a node with its decorator. parameters is nil if the field has no value.
type field struct {
	name       string
	start, end int
	parameters ast.Expression
}

func (in *interpreter) compileClass() *Compiled {
	c := &class{fields: map[*nodeDecl]field{}, named: map[string]*nodeDecl{}}
	var title value
	var body *ast.ClassLiteral
	for _, statement := range in.script.Statements {
		if declared, ok := statement.(*ast.ClassDeclaration); ok && c.title != nil && body == nil {
			body = declared.Class
			in.classBody(c, body)
			continue
		}
		given, isTitle := assignedTo(statement, "$workflow")
		if !isTitle {
			in.statement(statement)
			continue
		}
		if c.title != nil {
			in.fail(in.at(statement), "Give each workflow a file of its own.", "The code starts a second workflow.")
		}
		c.title = in.decoratorArgument(given)
		title = in.eval(given)
	}
	if body == nil {
		in.fail(len(in.text.parsed), classHint, "No class has the decorator @workflow.")
	}
	given := in.fields(title, "The argument of @workflow")
	if name := given.values["name"]; !name.absent() {
		in.str(name, "A workflow's name")
	}
	compiled := in.assemble(&builder{at: title.at, id: given.values["id"], name: given.values["name"], settings: given.values["settings"]})
	for _, key := range []string{"description", "tags", "nodeGroups", "isArchived"} {
		compiled.Workflow.JSON().Set(key, in.tree(given.values[key], 0))
	}
	compiled.class = c
	return compiled
}

// assignedTo returns the value that a statement gives to a variable.
func assignedTo(statement ast.Statement, variable string) (ast.Expression, bool) {
	if s, ok := statement.(*ast.ExpressionStatement); ok {
		if assignment, ok := s.Expression.(*ast.AssignExpression); ok {
			name, ok := assignment.Left.(*ast.Identifier)
			return assignment.Right, ok && name.Name.String() == variable
		}
	}
	return nil, false
}

func (in *interpreter) decoratorArgument(given ast.Expression) *ast.ObjectLiteral {
	object, ok := given.(*ast.ObjectLiteral)
	if !ok {
		in.fail(in.at(given), "Write { key: value }.", "A decorator takes an object.")
	}
	return object
}

func (in *interpreter) classBody(c *class, body *ast.ClassLiteral) {
	c.end = offsetOf(in.script, body.RightBrace)
	for i := 0; i < len(body.Body); i++ {
		decorator, ok := body.Body[i].(*ast.FieldDefinition)
		if !ok || !strings.HasPrefix(keyOf(decorator.Key), "$") {
			continue // What has no decorator is no part of the workflow.
		}
		var decorated ast.ClassElement
		i++
		if i < len(body.Body) {
			decorated = body.Body[i]
		}
		property, isField := decorated.(*ast.FieldDefinition)
		method, isMethod := decorated.(*ast.MethodDefinition)
		switch name := keyOf(decorator.Key); {
		case name == "$node" && isField && decorator.Initializer != nil && !strings.HasPrefix(keyOf(property.Key), "$"):
			in.nodeField(c, decorator, property)
		case name == "$links" && isMethod && c.routing == nil:
			c.routing = method.Body.Body
			c.routingStart = in.at(decorator.Key)
		default:
			in.fail(in.at(decorator.Key), "@node({…}) stands before a field, and @links() before one method.", "This decorator is out of place.")
		}
	}
	if c.routing != nil {
		for _, statement := range c.routing.List {
			in.linkStatement(c, statement)
		}
	}
}

// offsetOf is the place of a brace in the parsed text.
func offsetOf(script *js.Script, brace file.Idx) int {
	return script.Offset(&ast.Identifier{Idx: brace})
}

func keyOf(key ast.Expression) string {
	text, _ := js.StringValue(key)
	return text
}

func (in *interpreter) nodeField(c *class, decorator, property *ast.FieldDefinition) {
	at, name := in.at(decorator.Key), keyOf(property.Key)
	spec := in.eval(in.decoratorArgument(decorator.Initializer))
	given := in.fields(spec, "The argument of @node")
	n := &nodeDecl{at: at, specAt: spec.at, version: given.values["version"], config: newObject(), added: true}
	if given.values["name"].absent() || given.values["type"].absent() || !n.version.scalar().Is(jsontree.Number) {
		in.fail(at, "Write @node({ name: 'Set', type: 'n8n-nodes-base.set', version: 3.4 }).", "A node needs a name, a type and a number as its version.")
	}
	if c.named[name] != nil {
		in.fail(in.at(property.Key), "Give each field its own name.", "Two fields are named %q.", name)
	}
	n.kind = in.str(given.values["type"], "A type")
	for _, key := range given.keys {
		if key != "type" && key != "version" {
			n.config.set(key, given.values[key])
		}
	}
	n.config.set(verbatimKey, given.values["name"])
	_, end := in.script.Span(property.Key)
	if property.Initializer != nil {
		n.config.set("parameters", in.eval(property.Initializer))
		_, end = in.script.Span(property.Initializer)
	}
	in.register(n)
	c.named[name] = n
	c.fields[n] = field{name: name, start: at, end: end, parameters: property.Initializer}
	c.fieldsEnd = end
}

// methodCall takes receiver.name(arguments) apart. The name is "" for anything else.
func methodCall(e ast.Expression) (receiver ast.Expression, name string, arguments []ast.Expression) {
	if call, ok := e.(*ast.CallExpression); ok {
		if callee, ok := call.Callee.(*ast.DotExpression); ok {
			return callee.Left, callee.Identifier.Name.String(), call.ArgumentList
		}
	}
	return nil, "", nil
}

func (in *interpreter) linkStatement(c *class, statement ast.Statement) {
	if _, empty := statement.(*ast.EmptyStatement); empty {
		return
	}
	at := in.at(statement)
	var expression ast.Expression
	if s, ok := statement.(*ast.ExpressionStatement); ok {
		expression = s.Expression
	}
	switch receiver, name, arguments := methodCall(expression); {
	case name == "uses" && len(arguments) == 1:
		in.uses(c, in.thisNode(c, receiver, at), arguments[0], at)
	case name == "to" && len(arguments) == 1:
		from, output := in.nodePort(c, receiver, "out", at)
		to, input := in.nodePort(c, arguments[0], "in", at)
		in.connect(from, output, to, input, at)
	default:
		in.fail(at, linkHint, "This statement is no link.")
	}
}

// nodePort reads this.A.out(0), this.A.error() or this.B.in(0).
func (in *interpreter) nodePort(c *class, e ast.Expression, side string, at int) (*nodeDecl, int) {
	receiver, name, arguments := methodCall(e)
	if side == "out" && name == "error" && len(arguments) == 0 {
		return in.thisNode(c, receiver, at), errorOutput
	}
	if name != side || len(arguments) != 1 {
		in.fail(at, linkHint, "This statement is no link.")
	}
	return in.thisNode(c, receiver, at), in.port(in.eval(arguments[0]))
}

func (in *interpreter) thisNode(c *class, e ast.Expression, at int) *nodeDecl {
	member, ok := e.(*ast.DotExpression)
	if ok {
		_, ok = member.Left.(*ast.ThisExpression)
	}
	if !ok {
		in.fail(at, linkHint, "A node is named as this.Name.")
	}
	n := c.named[member.Identifier.Name.String()]
	if n == nil {
		in.fail(in.at(&member.Identifier), "Check its spelling.", "No field with @node is named %q.", member.Identifier.Name.String())
	}
	return n
}

// modelLink is the one type of link of which each sub-node has an input of its own: the second model is the fallback.
const modelLink = "ai_languageModel"

func (in *interpreter) uses(c *class, parent *nodeDecl, argument ast.Expression, at int) {
	slots, ok := argument.(*ast.ObjectLiteral)
	if !ok {
		in.fail(at, linkHint, "uses() takes an object.")
	}
	for _, property := range slots.Value {
		slot, ok := property.(*ast.PropertyKeyed)
		if !ok || !strings.HasPrefix(keyOf(slot.Key), "ai_") {
			in.fail(at, linkHint, "Each key of uses() is a type of link, such as ai_tool.")
		}
		kind, subs := keyOf(slot.Key), []ast.Expression{slot.Value}
		if list, ok := slot.Value.(*ast.ArrayLiteral); ok {
			subs = list.Value
		}
		for input, e := range subs {
			output, ok := e.(*ast.DotExpression)
			if !ok || output.Identifier.Name != "output" {
				in.fail(at, linkHint, "A sub-node is named as this.Name.output.")
			}
			if kind != modelLink {
				input = 0
			}
			sub := in.thisNode(c, output.Left, at)
			in.spend(at, 10, len(parent.name)+len(sub.name))
			in.links = append(in.links, link{sub, parent, 0, input, kind, at})
		}
	}
}

// IsClass reports whether the code is a class with n8n-as-code's decorators.
func (c *Compiled) IsClass() bool { return c.class != nil }

// attachedTo lists the links of each parent's sub-nodes, in an order that does not depend on the workflow's.
func attachedTo(wf *workflow.Workflow) map[string][]workflow.Edge {
	attached := map[string][]workflow.Edge{}
	for _, edge := range wf.Edges() {
		edge.ToType = edge.Type
		if edge.Type != workflow.Main {
			attached[edge.To] = append(attached[edge.To], edge)
		}
	}
	for _, edges := range attached {
		slices.SortFunc(edges, func(a, b workflow.Edge) int {
			return cmp.Or(cmp.Compare(a.Type, b.Type), cmp.Compare(a.Input, b.Input), cmp.Compare(a.From, b.From))
		})
	}
	return attached
}
