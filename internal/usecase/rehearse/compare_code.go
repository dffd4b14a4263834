package rehearse

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/token"

	"github.com/sluice-mcp/sluice/internal/base/js"
)

// Scenarios show what code does with any value: reading fields, joining texts, building objects and going through
// lists. All else may act only on values that no scenario has, as trim does, or a test for one customer's name.
// So it also counts where the result of such a piece goes, and when it acts.

// codeTerms collects the terms of one script.
type codeTerms struct {
	*speller
	terms []term
	// done stands for the statements so far. One that changes a value unseen may undo them, or come too late for them.
	done form
	// changing is the first piece that changes a value, or the course of a loop or a function. It may be nil.
	changing ast.Node
	// mayMislead is set if any term may. Scenarios then need not show all that a change does.
	mayMislead bool
	// depth counts the loops and functions around the piece at hand, and optionals the uses of ?. on each form.
	depth     int
	optionals map[string]int
}

func (s *speller) terms() []term {
	c := &codeTerms{speller: s, optionals: map[string]int{}}
	c.statements(nil, s.script.Statements)
	// Forms know a variable by the values that it is given. They cannot tell which of two equal ones a change
	// went to, or which of two loops is left.
	if c.changing != nil && c.mayMislead {
		c.terms = append(c.terms, term{key: s.verbatim().text, code: s.script.Text(c.changing), says: "its form of the code around "})
	}
	return c.terms
}

func (c *codeTerms) noteChange(piece ast.Node) {
	if c.changing == nil {
		c.changing = piece
	}
}

func (c *codeTerms) add(place ast.Node, forms ...form) {
	for _, f := range forms {
		c.terms = append(c.terms, term{key: f.text, code: c.script.Text(place)})
		c.mayMislead = c.mayMislead || f.mayMislead()
	}
}

// statements reports whether the list always leaves its block, by a return or the like.
func (c *codeTerms) statements(g guard, list []ast.Statement) (leaves bool) {
	for _, statement := range list {
		switch n := statement.(type) {
		case nil, *ast.EmptyStatement:
		case *ast.BlockStatement:
			leaves = c.statements(g, n.List)
		case *ast.IfStatement:
			test := c.test(n.Test)
			yes := c.statements(g.and(test), []ast.Statement{n.Consequent})
			no := c.statements(g.and(test.negated()), []ast.Statement{n.Alternate})
			leaves = yes && no
			if (yes || no) && c.depth > 0 {
				c.noteChange(n)
			}
			if yes {
				g = g.and(test.negated())
			} else if no {
				g = g.and(test)
			}
		default:
			leaves = c.statement(g, n)
		}
		if leaves {
			return true
		}
	}
	return false
}

func (c *codeTerms) statement(g guard, statement ast.Statement) (leaves bool) {
	c.done = joined("then", c.done, g.over(c.of(statement)))
	switch n := statement.(type) {
	case *ast.ReturnStatement:
		if len(g) > 0 {
			c.add(n, c.cases(g, n.Argument)...)
			return true
		}
		js.Walk(n, c.visit)
		// The values of a choice are terms already, each under its guard.
		if _, isChoice := n.Argument.(*ast.ConditionalExpression); !isChoice && !spellsOutFields(n.Argument) && c.of(n.Argument).computed {
			c.add(n, c.of(n))
		}
		return true
	case *ast.ThrowStatement, *ast.BranchStatement:
		c.add(n, g.over(c.of(n)))
		return true
	case *ast.LexicalDeclaration, *ast.VariableStatement, *ast.FunctionDeclaration:
		// A variable's value is part of the form of whatever uses it.
		js.Walk(n, c.visit)
	case *ast.SwitchStatement, *ast.TryStatement:
		c.add(n, c.done.deciding())
		c.noteChange(n)
	default:
		done := c.done
		if len(g) == 0 {
			js.Walk(n, c.visit)
		}
		if len(g) > 0 || c.changesValue(n) {
			c.noteChange(n)
		}
		// A statement that sorts, deletes or assigns a result may come too early or too late.
		if len(g) > 0 || c.changesValue(n) && c.of(n).computed {
			c.add(n, done)
		}
	}
	return false
}

// changesValue reports whether a statement is there for what it changes, as an assignment or a call is.
func (c *codeTerms) changesValue(statement ast.Statement) bool {
	n, isExpression := statement.(*ast.ExpressionStatement)
	if !isExpression || c.script.Template != "" && n.Expression == c.script.Expression() {
		return false
	}
	if call, isCall := n.Expression.(*ast.CallExpression); isCall {
		if _, on := methodOf(call); c.of(on).text == "console" {
			return false
		}
	}
	return true
}

// changers are the methods that change the list, set or map that they are called on.
var changers = []string{"sort", "reverse", "push", "pop", "shift", "unshift", "splice", "add", "set", "delete"}

// changesInPassing reports whether a piece gives a value and also changes what the script can get at again.
func changesInPassing(part ast.Node) bool {
	switch n := part.(type) {
	case *ast.AssignExpression:
		return true
	case *ast.UnaryExpression:
		return n.Operator == token.INCREMENT || n.Operator == token.DECREMENT || n.Operator == token.DELETE
	case *ast.CallExpression:
		method, on := methodOf(n)
		switch on.(type) {
		case *ast.CallExpression, *ast.ArrayLiteral:
			return false
		}
		return method == "assign" || slices.Contains(changers, method)
	}
	return false
}

func (c *codeTerms) visit(part ast.Node) (descend bool) {
	if ref, isNamed := c.named[part]; isNamed {
		// The older forms take an item by its place, and not by what it came from.
		if ref.Form != js.RefCall && !c.blurred {
			c.add(part, c.of(part))
		}
		return false
	}
	// A loop's body need not be a block.
	if statement, isStatement := part.(ast.Statement); isStatement && c.changesValue(statement) || changesInPassing(part) {
		c.noteChange(part)
	}
	switch n := part.(type) {
	case *ast.BlockStatement, *ast.IfStatement:
		c.depth++
		c.statements(nil, []ast.Statement{n.(ast.Statement)})
		c.depth--
		return false
	case *ast.ConditionalExpression:
		c.add(n, c.cases(nil, n)...)
		return false
	case *ast.ObjectLiteral:
		c.overrides(n)
	case *ast.PropertyKeyed:
		// The fields of an item are the same with or without json around them.
		if c.of(n.Key) != textForm("json") || !spellsOutFields(n.Value) || c.of(n.Value).decides {
			c.add(n, placed(c.of(n.Key), c.partsOf(n.Value))...)
		}
	case *ast.PropertyShort:
		c.add(n, placed(textForm(n.Name.Name.String()), c.partsOf(&n.Name))...)
	case *ast.AssignExpression:
		c.add(n, placed(c.of(n.Left), c.partsOf(n.Right))...)
	case *ast.ForOfStatement:
		c.goesThrough(n.Source)
	case *ast.ForInStatement:
		c.goesThrough(n.Source)
	case *ast.Optional:
		// An expression gives nothing for a field of what is missing, with or without ?. before it.
		if c.script.Template == "" {
			// In code, one use without it is enough to fail.
			c.optionals[c.of(n).text]++
			c.add(n, joined(fmt.Sprint("?. ", c.optionals[c.of(n).text]), c.of(n)))
		}
	default:
		if c.isOperation(part, c.of(part)) {
			c.add(part, c.of(part))
		} else if call, isCall := part.(*ast.CallExpression); isCall {
			if method, list := methodOf(call); method == "map" || method == "forEach" {
				c.goesThrough(list)
			}
		}
	}
	return true
}

// goesThrough notes the list of a loop, which is no part of the form of the loop's variable.
// A list that is worked out may be equal to another on all samples, so it also counts which loop goes through it.
func (c *codeTerms) goesThrough(list ast.Expression) {
	switch f := c.of(list); {
	case f.computed:
		c.add(list, c.done)
	case f.text != "$input.all()" && f.text != "items":
		c.add(list, joined("each", f))
	}
}

// overrides notes each spread and each computed key with the fields before it, which only real data may have too.
func (c *codeTerms) overrides(object *ast.ObjectLiteral) {
	var earlier []form
	for _, property := range object.Value {
		key, isOpen := c.of(property), true
		switch p := property.(type) {
		case *ast.PropertyShort:
			key, isOpen = textForm(p.Name.Name.String()), false
		case *ast.PropertyKeyed:
			key, isOpen = c.of(p.Key), p.Computed
		}
		if isOpen && (len(earlier) > 0 || key.computed) {
			c.add(object, joined("over", append([]form{key}, sortedForms(earlier)...)...))
		}
		earlier = append(earlier, key)
	}
}

// placed ties decisions and results to the field that they go to, and to their places in its text. Two that come out
// alike on all samples could change places unseen.
func placed(field form, parts []form) []form {
	for len(parts) > 0 && !parts[len(parts)-1].mayMislead() {
		parts = parts[:len(parts)-1]
	}
	if len(parts) == 0 {
		return nil
	}
	return []form{joined(":", append([]form{field}, parts...)...)}
}

// partsOf is a value, or the values in it if it is a text that is put together. Those that scenarios show are all alike.
func (s *speller) partsOf(value ast.Node) (all []form) {
	js.Walk(value, func(part ast.Node) bool {
		_, isName := part.(*ast.Identifier)
		switch {
		case !isName && s.joinsTexts(part):
			return true
		case s.of(part).mayMislead():
			all = append(all, s.of(part))
		case !s.joinsTexts(part):
			all = append(all, form{text: "value"})
		}
		return false
	})
	return all
}

// partsOfExpression is partsOf for all that stands between {{ and }}. If that is one object, perhaps written as JSON,
// the order of its fields does not count: nothing in the expression goes by it, so any run shows what it does.
func (s *speller) partsOfExpression(whole ast.Expression) []form {
	value := whole
	if call, isCall := whole.(*ast.CallExpression); isCall && s.onlyWritesJSON(call) {
		value = call.ArgumentList[0]
	}
	object, isObject := value.(*ast.ObjectLiteral)
	if !isObject || !s.of(whole).mayMislead() || !hasDistinctNames(object) {
		return s.partsOf(whole)
	}
	var fields []form
	for _, property := range object.Value {
		fields = append(fields, s.of(property))
	}
	return []form{joined(fmt.Sprintf("fields of %T", whole), sortedForms(fields)...)}
}

// hasDistinctNames reports whether no field of an object can overwrite another.
func hasDistinctNames(object *ast.ObjectLiteral) bool {
	seen := map[string]bool{}
	for _, property := range object.Value {
		name := fieldSet(property)
		if name == "" || seen[name] {
			return false
		}
		seen[name] = true
	}
	return true
}

// spellsOutFields reports whether a value is written as one object, perhaps in a list, whose fields are terms by themselves.
func spellsOutFields(value ast.Node) bool {
	if list, isList := value.(*ast.ArrayLiteral); isList {
		return len(list.Value) == 1 && spellsOutFields(list.Value[0])
	}
	_, isObject := value.(*ast.ObjectLiteral)
	return isObject
}

// isOperation takes a piece of code with its form.
func (s *speller) isOperation(part ast.Node, f form) bool {
	switch n := part.(type) {
	case *ast.CallExpression:
		method, on := methodOf(n)
		takesInput := s.of(on).text == "$input" && (method == "all" || method == "first" && s.script.Template == "")
		return !takesInput && !s.onlyLists(n) && f.text != blurredForm && !s.onlyWritesJSON(n)
	case *ast.BinaryExpression:
		return !s.joinsTexts(n)
	case *ast.BracketExpression:
		_, byName := n.Member.(*ast.StringLiteral)
		return !byName && f.text != blurredForm
	case *ast.UnaryExpression, *ast.NewExpression, *ast.AwaitExpression:
		return true
	}
	return isAsync(part)
}

// isAsync reports whether a piece is a function whose errors do not reach a caller who does not wait.
func isAsync(part ast.Node) bool {
	switch n := part.(type) {
	case *ast.FunctionLiteral:
		return n.Async
	case *ast.ArrowFunctionLiteral:
		return n.Async
	}
	return false
}

// onlyLists reports whether a call only goes through a list or builds one. One such as map(Number) does more.
func (s *speller) onlyLists(call *ast.CallExpression) bool {
	method, _ := methodOf(call)
	if method == "push" || len(call.ArgumentList) == 0 {
		return method == "push"
	}
	switch call.ArgumentList[0].(type) {
	case *ast.ArrowFunctionLiteral, *ast.FunctionLiteral:
		return method == "map" || method == "forEach"
	}
	return false
}

func (s *speller) onlyWritesJSON(call *ast.CallExpression) bool {
	return s.of(call.Callee).text == "JSON.stringify" && len(call.ArgumentList) == 1
}

func (s *speller) joinsTexts(e ast.Node) bool {
	sum, isBinary := e.(*ast.BinaryExpression)
	if !isBinary {
		_, isTemplate := e.(*ast.TemplateLiteral)
		return isTemplate || strings.HasPrefix(s.of(e).text, `"`) && !s.of(e).mayMislead()
	}
	return sum.Operator == token.PLUS && (s.joinsTexts(sum.Right) || s.joinsTexts(sum.Left))
}
