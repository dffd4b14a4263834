package rehearse

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/token"

	"github.com/sluice-mcp/sluice/internal/analysis/itemshape"
	"github.com/sluice-mcp/sluice/internal/base/js"
	"github.com/sluice-mcp/sluice/internal/base/lazy"
)

// form is a piece of JavaScript in a spelling that its equivalents share. Layout, quotes, comments, the names of
// variables and the direction of a comparison are gone from it.
type form struct {
	text string
	// decides is set if it may have one value on all samples and another on real data, as a comparison may.
	decides bool
	// computed is set if it stems from an operation, which may leave all samples as they are, as trim does.
	computed bool
}

// The forms of a node's input item, of its first, and of any value of a named node where those are not told apart.
const (
	inputForm     = "$json"
	firstItemForm = "$input.first()"
	blurredForm   = "$named"
)

// joined is the form of an operation on others. A long one is a digest, as a variable's is repeated at each use.
func joined(operation string, parts ...form) form {
	const longest = 200
	var f form
	texts := make([]string, len(parts))
	for i, part := range parts {
		texts[i] = part.text
		f.decides = f.decides || part.decides
		f.computed = f.computed || part.computed
	}
	f.text = operation + "(" + strings.Join(texts, ",") + ")"
	if len(f.text) > longest {
		f.text = fmt.Sprintf("%x", sha256.Sum256([]byte(f.text)))
	}
	return f
}

func (f form) deciding() form {
	f.decides = true
	return f
}

// spelled is the form with another text.
func (f form) spelled(text string) form {
	f.text = text
	return f
}

// mayMislead reports whether scenarios may fail to tell the form from another.
func (f form) mayMislead() bool { return f.decides || f.computed }

func (f form) negated() form {
	if plain, isNegated := strings.CutPrefix(f.text, "not "); isNegated {
		return f.spelled(plain).deciding()
	}
	return f.spelled("not " + f.text).deciding()
}

func textForm(text string) form { return form{text: strconv.Quote(text)} }

func sortedForms(all []form) []form {
	return slices.SortedFunc(slices.Values(all), func(a, b form) int { return cmp.Compare(a.text, b.text) })
}

// speller gives the forms of one script.
type speller struct {
	script itemshape.Script
	wording
	// values has, for each variable's name, all that is ever put in it.
	values map[string][]func() form
	// tables names the variables that start as a list or an object.
	tables map[string]bool
	named  map[ast.Node]js.NodeRef
	// forms and variables are those made so far.
	forms     map[ast.Node]form
	variables map[string]form
	// declared has the variables' names in the script's order.
	declared []string
	// goesThroughItems is set if the script takes all its input items, so that the first is one among several.
	goesThroughItems bool
}

// wording says how the forms of one version name other nodes, and what they know of their fields.
type wording struct {
	// nameOf gives a name that a node has in both versions.
	nameOf func(name string) string
	// blurred is set if nodes have moved to or from a sub-workflow, which changes how they get at earlier values.
	blurred bool
	// workedOut has the fields that earlier logic works out in either version. reader is the node at hand.
	workedOut map[readField]bool
	reader    string
}

func newSpeller(script itemshape.Script, w wording) *speller {
	s := &speller{
		script: script, wording: w, values: map[string][]func() form{}, named: map[ast.Node]js.NodeRef{},
		forms: map[ast.Node]form{}, variables: map[string]form{}, tables: map[string]bool{},
	}
	for _, ref := range script.NodeRefs() {
		s.named[ref.Expression] = ref
	}
	for _, statement := range script.Statements {
		s.noteValuesWithin(statement, 0)
	}
	s.goesThroughItems = script.Template == "" && allItems().MatchString(script.Code)
	return s
}

var allItems = lazy.Regexp(`\$input\.all\b|(^|[^.\w$])items\b`)

// verbatim is the form of the whole script, in which a variable is known by its place among the others.
func (s *speller) verbatim() form {
	numbered := *s
	numbered.forms = map[ast.Node]form{}
	numbered.variables = map[string]form{}
	for i, name := range s.declared {
		numbered.variables[name] = form{text: fmt.Sprint("variable ", i)}
	}
	var all []form
	for _, statement := range s.script.Statements {
		all = append(all, numbered.of(statement))
	}
	return joined("script", all...)
}

// noteValuesWithin takes a piece of code with the number of loops and functions around it.
func (s *speller) noteValuesWithin(n ast.Node, depth int) {
	switch n.(type) {
	case nil:
		return
	case *ast.ForOfStatement, *ast.ForInStatement, *ast.ArrowFunctionLiteral, *ast.FunctionLiteral:
		depth++
	}
	s.noteValues(n, depth)
	js.Children(n, func(child ast.Node) { s.noteValuesWithin(child, depth) })
}

func (s *speller) noteValues(n ast.Node, depth int) {
	// An inner loop can read the variable of an outer one in place of its own.
	argument := func(place int) func() form {
		return func() form { return form{text: fmt.Sprint("argument ", place, " at depth ", depth)} }
	}
	switch n := n.(type) {
	case *ast.Binding:
		if n.Initializer != nil {
			s.bind(n.Target, func() form { return s.of(n.Initializer) })
			s.noteTable(n)
		}
	case *ast.CallExpression:
		if method, list := methodOf(n); method == "push" || method == "add" || method == "set" {
			s.fill(list, func() form { return joined(method, s.each(n.ArgumentList)...) })
		}
	case *ast.ParameterList:
		for place, parameter := range n.List {
			s.bind(parameter.Target, argument(place))
		}
	case *ast.ForDeclaration:
		// A loop's variable is what the first parameter is to map.
		s.bind(n.Target, argument(0))
	case *ast.FunctionDeclaration:
		s.bind(n.Function.Name, func() form { return s.of(n.Function) })
	case *ast.AssignExpression:
		s.bind(n.Left, func() form { return joined(n.Operator.String(), s.of(n.Right)) })
		switch entry := n.Left.(type) {
		case *ast.DotExpression:
			s.fill(entry.Left, func() form { return s.of(n) })
		case *ast.BracketExpression:
			s.fill(entry.Left, func() form { return s.of(n) })
		}
	}
}

func (s *speller) noteTable(declared *ast.Binding) {
	switch declared.Initializer.(type) {
	case *ast.ArrayLiteral, *ast.ObjectLiteral, *ast.NewExpression:
		if name, isName := declared.Target.(*ast.Identifier); isName {
			s.tables[name.Name.String()] = true
		}
	}
}

// fill notes an entry of a list or a table that the script makes itself.
func (s *speller) fill(table ast.Expression, entry func() form) {
	if name, isName := table.(*ast.Identifier); isName && s.tables[name.Name.String()] {
		s.bind(name, entry)
	}
}

// bind notes a value of a variable, or of each that a pattern takes from it.
func (s *speller) bind(target ast.Node, value func() form) {
	switch target := target.(type) {
	case *ast.Identifier:
		name := target.Name.String()
		if s.values[name] == nil {
			s.declared = append(s.declared, name)
		}
		s.values[name] = append(s.values[name], value)
	case *ast.ArrayPattern:
		for i, element := range target.Elements {
			s.bind(element, func() form { return joined("at", value(), form{text: strconv.Itoa(i)}) })
		}
	case *ast.ObjectPattern:
		for _, property := range target.Properties {
			switch p := property.(type) {
			case *ast.PropertyShort:
				s.bind(&p.Name, func() form { return s.member(value(), p.Name.Name.String()) })
			case *ast.PropertyKeyed:
				s.bind(p.Value, func() form { return s.indexed(value(), p.Key) })
			}
		}
	}
}

// circumstances tell when and how a workflow runs, which is much the same in all scenarios.
var circumstances = []string{"$now", "$today", "$execution", "$executionId", "$mode", "$workflow", "$prevNode", "$runIndex", "$itemIndex", "$position"}

// given is the form of a name that the script does not declare.
func (s *speller) given(name string) form {
	if name == inputForm && s.goesThroughItems {
		return form{text: firstItemForm + ".json"}
	}
	return form{text: name, decides: name == "$env" || name == "$vars", computed: slices.Contains(circumstances, name)}
}

// variable is the form of what a variable holds, or its name if the script puts nothing in it.
func (s *speller) variable(name string) form {
	if f, known := s.variables[name]; known {
		return f
	}
	if len(s.values[name]) == 0 {
		return s.given(name)
	}
	// A value may be made from the variable itself. Forms made meanwhile hold this stand-in, and so are not kept.
	s.variables[name] = form{text: "itself"}
	kept := s.forms
	s.forms = map[ast.Node]form{}
	var all []form
	for _, value := range s.values[name] {
		all = append(all, value())
	}
	s.forms = kept
	all = slices.Compact(all)
	if len(all) > 1 {
		all[0] = joined("variable", all...).deciding()
	}
	s.variables[name] = all[0]
	return all[0]
}

func (s *speller) of(n ast.Node) form {
	f, known := s.forms[n]
	if !known && n != nil {
		f = s.spell(n)
		f.computed = f.computed || s.isOperation(n, f)
		s.forms[n] = f
	}
	return f
}

func (s *speller) spell(n ast.Node) form {
	if ref, isNamed := s.named[n]; isNamed {
		return s.namedNode(ref, n)
	}
	switch n := n.(type) {
	case *ast.Identifier:
		return s.variable(n.Name.String())
	case *ast.StringLiteral:
		return textForm(n.Value.String())
	case *ast.TemplateElement:
		return textForm(n.Parsed.String())
	case *ast.NumberLiteral:
		return form{text: fmt.Sprint(n.Value)}
	case *ast.BooleanLiteral, *ast.RegExpLiteral, *ast.BranchStatement:
		return form{text: s.script.Text(n)}
	case *ast.Optional:
		return s.of(n.Expression)
	case *ast.OptionalChain:
		return s.of(n.Expression)
	case *ast.DotExpression:
		return s.member(s.of(n.Left), n.Identifier.Name.String())
	case *ast.BracketExpression:
		return s.indexed(s.of(n.Left), n.Member)
	case *ast.PropertyShort:
		return joined(":", textForm(n.Name.Name.String()), s.of(&n.Name))
	case *ast.PropertyKeyed:
		return joined(":", s.of(n.Key), s.of(n.Value))
	case *ast.CallExpression:
		return s.call(n)
	case *ast.BinaryExpression:
		return s.binary(n)
	case *ast.UnaryExpression:
		return joined(fmt.Sprint(n.Operator, n.Postfix), s.of(n.Operand))
	case *ast.AssignExpression:
		return joined(n.Operator.String()+"=", s.of(n.Left), s.of(n.Right))
	case *ast.ConditionalExpression:
		return joined("choice", sortedForms(s.cases(nil, n))...).deciding()
	case *ast.TemplateLiteral:
		if n.Tag == nil && len(n.Expressions) == 0 && len(n.Elements) == 1 {
			return s.of(n.Elements[0])
		}
	}
	var parts []form
	js.Children(n, func(child ast.Node) { parts = append(parts, s.of(child)) })
	if isAsync(n) {
		parts = append(parts, form{text: "async"})
	}
	return joined(fmt.Sprintf("%T", n), parts...)
}

func (s *speller) namedNode(ref js.NodeRef, n ast.Node) form {
	if s.blurred {
		return form{text: blurredForm}
	}
	parts := []form{textForm(s.nameOf(ref.Name))}
	if call, isCall := n.(*ast.CallExpression); isCall {
		parts = append(parts, s.each(call.ArgumentList[1:])...)
	}
	return joined(fmt.Sprint("node ", ref.Form), parts...)
}

func (s *speller) each(all []ast.Expression) (forms []form) {
	for _, e := range all {
		forms = append(forms, s.of(e))
	}
	return forms
}

func (s *speller) member(of form, name string) form {
	// Whether a node takes each of its input items or only the first shows in the scenarios that have several.
	isInputItem := of.text == "$input.item" || of.text == "argument 0 at depth 1" || of.text == firstItemForm && !s.goesThroughItems
	switch {
	case of.text == blurredForm:
		return of
	case name == "json" && isInputItem:
		return form{text: inputForm}
	}
	of.computed = of.computed || s.workedOut[readField{s.reader, name}]
	return of.spelled(of.text + "." + name)
}

func (s *speller) indexed(of form, index ast.Expression) form {
	if name, isText := index.(*ast.StringLiteral); isText {
		return s.member(of, name.Value.String())
	}
	if of.text == blurredForm {
		return of
	}
	return joined("at", of, s.of(index)).deciding()
}

var (
	// choosers are the methods that take one or all of a node's items, and testers those that say yes or no.
	choosers = []string{"first", "last", "all"}
	testers  = []string{"includes", "startsWith", "endsWith", "test", "match", "some", "every", "has", "isEmpty", "isNotEmpty"}
)

// methodOf names the method that is called, with what it is called on. For any other call it gives "" and the callee.
func methodOf(call *ast.CallExpression) (name string, on ast.Expression) {
	if dot, isMethod := call.Callee.(*ast.DotExpression); isMethod {
		return dot.Identifier.Name.String(), dot.Left
	}
	return "", call.Callee
}

func (s *speller) call(n *ast.CallExpression) form {
	method, on := methodOf(n)
	target := s.of(on)
	if slices.Contains(choosers, method) && len(n.ArgumentList) == 0 {
		if target.text == blurredForm {
			return target
		}
		return target.spelled(target.text + "." + method + "()")
	}
	f := joined("call "+method, append([]form{target}, s.each(n.ArgumentList)...)...)
	f.decides = f.decides || slices.Contains(testers, method)
	return f
}

func (s *speller) binary(n *ast.BinaryExpression) form {
	left, right := s.of(n.Left), s.of(n.Right)
	inAnyOrder := sortedForms([]form{left, right})
	switch n.Operator { //nolint:exhaustive // the others keep their order
	case token.LESS:
		return joined(">=", left, right).negated()
	case token.GREATER:
		return joined(">=", right, left).negated()
	case token.GREATER_OR_EQUAL:
		return joined(">=", left, right).deciding()
	case token.LESS_OR_EQUAL:
		return joined(">=", right, left).deciding()
	case token.STRICT_EQUAL, token.EQUAL:
		return joined(n.Operator.String(), inAnyOrder...).deciding()
	case token.STRICT_NOT_EQUAL:
		return joined(token.STRICT_EQUAL.String(), inAnyOrder...).negated()
	case token.NOT_EQUAL:
		return joined(token.EQUAL.String(), inAnyOrder...).negated()
	case token.MULTIPLY:
		return joined("*", inAnyOrder...)
	case token.LOGICAL_AND, token.LOGICAL_OR, token.COALESCE:
		return joined(n.Operator.String(), left, right).deciding()
	}
	return joined(n.Operator.String(), left, right)
}

// test is the form of an expression of which only the truth counts.
func (s *speller) test(e ast.Expression) form {
	if not, isUnary := e.(*ast.UnaryExpression); isUnary && not.Operator == token.NOT {
		return s.test(not.Operand).negated()
	}
	return s.of(e).deciding()
}

// guard is the tests that must hold for a piece of code to run.
type guard []form

func (g guard) and(test form) guard {
	if slices.Contains(g, test) {
		return g
	}
	return append(slices.Clip(g), test)
}

// over is the form of something that is given or done under the guard.
func (g guard) over(f form) form { return joined("when", joined("all", sortedForms(g)...), f) }

// cases lists the values that a choice may have, each under its guard. One that cannot come about is left out.
func (s *speller) cases(g guard, e ast.Expression) (all []form) {
	choice, isChoice := e.(*ast.ConditionalExpression)
	if !isChoice {
		return []form{g.over(s.of(e))}
	}
	test := s.test(choice.Test)
	if !slices.Contains(g, test.negated()) {
		all = s.cases(g.and(test), choice.Consequent)
	}
	if !slices.Contains(g, test) {
		all = append(all, s.cases(g.and(test.negated()), choice.Alternate)...)
	}
	return all
}
