// Package sdkcode translates between workflows and n8n's builder language, and reads and patches n8n-as-code's
// classes. Code is interpreted from its syntax tree, within limits, and never run.
package sdkcode

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/dop251/goja/ast"

	"github.com/sluice-mcp/sluice/internal/base/js"
	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/suggest"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
)

const (
	maxSourceBytes = 4 << 20
	maxSteps       = 2_000_000
	maxTextBytes   = 32 << 20
	maxValueDepth  = jsontree.MaxDepth - 3
	maxPort        = 1000

	exportHint = "End with: export default workflow('id', 'Name').add(start).to(next);"
)

// Error says where code leaves the language, and what to write instead.
type Error struct {
	// Line and Column count from 1, and Column counts characters.
	Line, Column  int
	Message, Hint string
}

func (e *Error) Error() string {
	return strings.TrimSpace(fmt.Sprintf("line %d, column %d: %s %s", e.Line, e.Column, e.Message, e.Hint))
}

// Compiled is the workflow that some code describes.
type Compiled struct {
	// Workflow has its nodes in the order of their declaration. They have an id, position or webhookId only where
	// the code gives one, except that a group's members, to which it refers by id, always have an id.
	Workflow *workflow.Workflow
	// Samples holds, by node name, the example items given as output. They are no part of the workflow.
	Samples map[string]*jsontree.Value

	text    *sourceText
	script  *js.Script
	decls   map[string]*nodeDecl
	nodes   map[string]*jsontree.Value
	offsets map[*jsontree.Value]int
	scope   map[string]value
	// class is nil for builder code.
	class *class
}

// Place says where the value at the path was written, or else the nearest value around it. The path starts at
// the named node, or at the workflow if the name is "".
func (c *Compiled) Place(node string, path jsontree.Path) (line, column int) {
	at, ok := c.nodes[node]
	if !ok {
		at = c.Workflow.JSON()
	}
	offset := c.offsets[at]
	for i := range path {
		at = at.Find(path[i : i+1])
		if known, ok := c.offsets[at]; ok {
			offset = known
		}
	}
	return c.text.place(offset)
}

// interpreter holds the state of one compilation. Its methods stop with fail, which Compile turns into an error.
type interpreter struct {
	text         *sourceText
	script       *js.Script
	scope        map[string]value
	steps, bytes int
	offsets      map[*jsontree.Value]int
	nodes        []*nodeDecl
	named        map[string]*nodeDecl
	numbered     map[string]int
	links        []link
	builder      *builder
	// missing has, by offset, the keys that were read from an object that lacks them.
	missing map[int]string
}

// Compile interprets builder code, or a class with n8n-as-code's decorators. Any error is an *Error.
func Compile(source string) (compiled *Compiled, err error) {
	if len(source) > maxSourceBytes {
		return nil, &Error{1, 1, "The code is larger than 4 MiB.", "Split the workflow into sub-workflows."}
	}
	in := &interpreter{
		text: prepare(source), scope: map[string]value{}, offsets: map[*jsontree.Value]int{},
		named: map[string]*nodeDecl{}, numbered: map[string]int{}, missing: map[int]string{},
	}
	defer func() {
		if stopped := recover(); stopped != nil {
			failure, ours := stopped.(*Error)
			if !ours {
				panic(stopped)
			}
			compiled, err = nil, failure
		}
	}()
	in.parse()
	if in.text.decorated {
		return in.compileClass(), nil
	}
	for _, statement := range in.script.Statements {
		in.statement(statement)
	}
	result, ok := in.scope[exportName]
	if !ok {
		in.fail(len(in.text.parsed), exportHint, "The code exports no workflow.")
	}
	exported, ok := result.data.(*builder)
	if !ok {
		in.fail(result.at, exportHint, "The default export is %s, not a workflow.", result.kind())
	}
	return in.assemble(exported), nil
}

func (in *interpreter) parse() {
	for at, r := range in.text.parsed {
		if r == utf8.RuneError && !strings.HasPrefix(in.text.parsed[at:], "\uFFFD") {
			in.fail(at, "Save the code as UTF-8.", "This byte is not text.")
		}
	}
	script, err := js.ParseCode(in.text.parsed)
	if syntax, ok := errors.AsType[*js.SyntaxError](err); ok {
		in.fail(syntax.Offset, "Write plain JavaScript without types, and escape quotes inside strings.", "%s.", syntax.Message)
	}
	if err != nil {
		in.fail(0, "Use only const, literals and builder calls, and break a very long chain into statements.", "The code is too deeply nested, or uses syntax outside the language.")
	}
	in.script = script
}

func (in *interpreter) statement(statement ast.Statement) {
	switch s := statement.(type) {
	case *ast.EmptyStatement:
	case *ast.ExpressionStatement:
		in.eval(s.Expression)
	case *ast.LexicalDeclaration:
		if s.Token.String() != "const" {
			in.fail(in.at(s), "Write const.", "let is not part of the language.")
		}
		for _, binding := range s.List {
			name, ok := binding.Target.(*ast.Identifier)
			if !ok || binding.Initializer == nil {
				in.fail(in.at(s), "Give each value a const of its own.", "A declaration takes one name and one value.")
			}
			in.scope[name.Name.String()] = in.eval(binding.Initializer)
		}
	case *ast.VariableStatement:
		in.fail(in.at(s), "Write const.", "var is not part of the language.")
	default:
		in.fail(in.at(s), "Use const, builder calls and export default. Branch with ifElse(), loop with splitInBatches(), and compute in a Code node.",
			"This kind of statement is not part of the language.")
	}
}

// at is where the node starts. It walks down the left of a chain, so eval does not ask it of each link.
func (in *interpreter) at(n ast.Node) int { return in.script.Offset(n) }

func (in *interpreter) fail(at int, hint, format string, args ...any) {
	for i, arg := range args {
		if text, ok := arg.(string); ok {
			args[i] = suggest.Cut(text, 200)
		}
	}
	line, column := in.text.place(at)
	panic(&Error{Line: line, Column: column, Message: fmt.Sprintf(format, args...), Hint: strings.TrimSpace(hint)})
}

// spend accounts for work before it is done.
func (in *interpreter) spend(at, steps, bytes int) {
	in.steps += steps
	in.bytes += bytes
	if in.steps > maxSteps || in.bytes > maxTextBytes {
		in.fail(at, "Build large data at run time, in a Code node.", "The code builds too much: the limits are 2 million steps and 32 MiB of text.")
	}
}
