package sdkcode

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dop251/goja/ast"

	"github.com/sluice-mcp/sluice/internal/base/lazy"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
)

// rewiring adds nodes and links to builder code, and removes them.
type rewiring struct {
	*patcher
	g        *generator
	vertices map[string]*vertex
	// statements has the statement of each node that a constant holds, and variables that constant's name.
	statements map[*nodeDecl]span
	variables  map[*nodeDecl]string
	// wiring are the statements that link nodes, and export is the last of them. Nodes may be declared within them.
	wiring []span
	export span
}

func (p *patcher) rewire(after *workflow.Workflow) (string, error) {
	r := &rewiring{patcher: p, g: newGenerator(nil, after), vertices: map[string]*vertex{}, statements: map[*nodeDecl]span{}, variables: map[*nodeDecl]string{}}
	if err := r.g.read(); err != nil {
		return "", err
	}
	r.sortStatements()
	r.nameVertices()
	steps, enough := r.addedSteps()
	r.g.wire()
	r.g.group()
	if enough {
		clear(r.g.used)
		r.insert(r.export.end, steps)
	} else {
		r.replaceWiring()
	}
	r.reattach()
	r.declareNew()
	for decl, statement := range r.statements {
		if r.vertices[decl.name] == nil {
			r.remove(statement)
		}
	}
	return withImports(r.result(), slices.Sorted(maps.Keys(r.g.used))), nil
}

func (r *rewiring) sortStatements() {
	declared := map[ast.Expression]*nodeDecl{}
	for _, decl := range r.code.decls {
		declared[r.calls[decl.at]] = decl
	}
	for _, statement := range r.code.script.Statements {
		start := r.code.script.Offset(statement)
		if exported, ok := assignedTo(statement, exportName); ok {
			r.export = span{start, r.spanOf(exported).end}
		} else if s, ok := statement.(*ast.ExpressionStatement); ok {
			if _, isCall := s.Expression.(*ast.CallExpression); isCall {
				r.wiring = append(r.wiring, r.spanOf(s))
			}
		} else if s, ok := statement.(*ast.LexicalDeclaration); ok && len(s.List) == 1 {
			name := s.List[0].Target.(*ast.Identifier).Name.String()
			where := span{start, r.spanOf(s.List[0].Initializer).end}
			if decl := declared[s.List[0].Initializer]; decl != nil {
				r.statements[decl] = where
				r.variables[decl] = name
			} else if r.code.scope[name].isWiring() {
				r.wiring = append(r.wiring, where)
			}
		}
	}
	r.wiring = append(r.wiring, r.export)
}

func (v value) isWiring() bool {
	_, isFlow := v.data.(*flow)
	_, isBuilder := v.data.(*builder)
	return isFlow || isBuilder
}

// nameVertices gives each node the constant that it has, or a name that nothing has.
func (r *rewiring) nameVertices() {
	for _, v := range r.g.vertices {
		r.vertices[v.Name()] = v
		if name, held := r.variables[r.code.decls[v.Name()]]; held {
			v.variable = name
			v.isDeclared = true
			continue
		}
		for r.uses[v.variable] > 0 {
			v.variable = r.g.variableFor(v.Name())
		}
	}
}

// addedSteps spells what is new as calls to append to the export. They are enough if nothing has to be taken away.
func (r *rewiring) addedSteps() (steps string, enough bool) {
	before, after := r.code.Workflow, r.g.wf
	kept, added := compareMainLinks(before, after)
	enough = alike(before.JSON().Get("nodeGroups"), after.JSON().Get("nodeGroups"))
	served := map[string]bool{}
	for _, edge := range before.Edges() {
		enough = enough && (edge.Type != workflow.Main || kept[edge])
		served[edge.From] = served[edge.From] || edge.Type != workflow.Main
	}
	for _, n := range before.Nodes() {
		enough = enough && (r.vertices[n.Name()] != nil || served[n.Name()])
	}
	step := "\n" + r.margin(r.export.start) + r.unit + "."
	for _, v := range r.g.vertices {
		if v.role == "" && (r.code.decls[v.Name()] == nil || served[v.Name()]) {
			steps += step + "add(" + v.variable + ")"
		}
	}
	for _, edge := range added {
		from, to := r.vertices[edge.From], r.vertices[edge.To]
		for _, v := range []*vertex{from, to} {
			enough = enough && (v.isDeclared || r.code.decls[v.Name()] == nil)
		}
		steps += step + fmt.Sprintf("connect(%s, %d, %s, %d)", from.variable, edge.Output, to.variable, edge.Input)
	}
	return steps, enough
}

// replaceWiring writes all links as one chain. A node that was declared among them gets a constant in their place.
func (r *rewiring) replaceWiring() {
	decls := slices.SortedFunc(maps.Values(r.code.decls), func(a, b *nodeDecl) int { return cmp.Compare(a.at, b.at) })
	head := r.spanOf(r.start)
	for _, statement := range r.wiring {
		text, moved := "", []span{head}
		for _, decl := range decls {
			if !statement.holds(decl.at) || moved[len(moved)-1].holds(decl.at) {
				continue
			}
			call := r.spanOf(r.calls[decl.at])
			moved = append(moved, call)
			if v := r.vertices[decl.name]; v != nil {
				text += "const " + v.variable + " = " + r.source(call) + ";\n\n"
				v.isDeclared = true
			} else {
				text += r.commentLines(call)
			}
		}
		chain := ""
		if statement == r.export {
			chain = "export default " + r.source(head) + r.g.wiring.String()
		}
		text += r.withComments(chain, statement, moved)
		switch {
		case text == "":
			r.remove(statement)
		case chain == "" && strings.HasPrefix(r.text.parsed[statement.end:], ";"):
			r.splices = append(r.splices, splice{span{statement.start, statement.end + 1}, strings.TrimRight(text, "\n")})
		default:
			r.splices = append(r.splices, splice{statement, text})
		}
	}
}

// withComments puts each comment of an old statement by the step that it stood by, or else before the chain.
// Those in the parts that were moved have gone with them.
func (r *rewiring) withComments(chain string, old span, moved []span) string {
	lines := strings.Split(chain, "\n")
	before, behind := make([]string, len(lines)), make([]string, len(lines))
	for _, comment := range r.commentsIn(old) {
		if slices.ContainsFunc(moved, func(part span) bool { return part.holds(comment.start) }) {
			continue
		}
		step := strings.TrimSpace(r.text.parsed[r.lineStart(comment.start):comment.start])
		follows := step != ""
		for at := comment.end; !follows && at < old.end && (step == "" || strings.HasPrefix(step, "//")); at = r.lineEnd(at) + 1 {
			step = strings.TrimSpace(r.text.parsed[at:min(r.lineEnd(at), old.end)])
		}
		switch i := slices.IndexFunc(lines, func(line string) bool { return strings.TrimSpace(line) == step }); {
		case i <= 0:
			before[0] += r.source(comment) + "\n"
		case follows && i < len(lines)-1 && behind[i] == "":
			behind[i] = " " + r.source(comment)
		default:
			before[i] += indent + r.source(comment) + "\n"
		}
	}
	for i := range lines {
		lines[i] = before[i] + lines[i] + behind[i]
	}
	return strings.Join(lines, "\n")
}

// reattach rewrites the sub-nodes of each parent that has others now, and declares the new ones before it.
func (r *rewiring) reattach() {
	had, has := attachedTo(r.code.Workflow), attachedTo(r.g.wf)
	for _, n := range r.code.Workflow.Nodes() {
		v, decl := r.vertices[n.Name()], r.code.decls[n.Name()]
		if v == nil || slices.Equal(had[n.Name()], has[n.Name()]) {
			continue
		}
		config, ok := r.member(r.objects[decl.specAt], "config").(*ast.ObjectLiteral)
		if !ok {
			continue // The check of the result will say so.
		}
		for _, a := range v.attached {
			r.g.declare(a.from)
		}
		r.insert(r.statementAround(decl.at), r.g.out.String())
		r.g.out.Reset()
		if written := r.member(config, "subnodes"); written != nil {
			where := r.spanOf(written)
			r.replace(where, subnodesOf(v).formatAt(r.margin(where.start), r.unit))
		} else {
			inside := r.spanOf(config).start + len("{")
			r.insert(inside, " subnodes: "+subnodesOf(v).formatAt(r.margin(inside), r.unit)+",")
		}
	}
}

// statementAround is where the statement that holds an offset starts, with the comments on the lines above it.
func (r *rewiring) statementAround(at int) (start int) {
	for _, statement := range r.code.script.Statements {
		if offset := r.code.script.Offset(statement); offset <= at {
			start = offset
		}
	}
	for _, comment := range slices.Backward(r.commentsIn(span{0, start})) {
		if r.text.parsed[comment.end:start] != "\n" || comment.start == 0 || comment.start != r.lineStart(comment.start) {
			break
		}
		start = comment.start
	}
	return start
}

// member is the value that an object, which may be nil, is written with under a key.
func (p *patcher) member(object *ast.ObjectLiteral, key string) ast.Expression {
	if object == nil {
		return nil
	}
	for _, property := range object.Value {
		if name, _, value := p.readProperty(property); name == key {
			return value
		}
	}
	return nil
}

func (r *rewiring) declareNew() {
	for _, v := range r.g.vertices {
		if r.code.decls[v.Name()] == nil {
			r.g.declare(v)
		}
	}
	r.insert(r.statementAround(r.export.start), r.g.out.String())
}

var sdkImport = lazy.Regexp(`import\s*\{([\w\s,]*?),?\s*\}\s*from\s*['"]@n8n/workflow-sdk['"]`)

// withImports adds functions to the import of the SDK, if the code has one.
func withImports(source string, functions []string) string {
	found := sdkImport().FindStringSubmatchIndex(source)
	if found == nil {
		return source
	}
	list := source[found[2]:found[3]]
	imported := strings.Fields(strings.ReplaceAll(list, ",", " "))
	for _, function := range functions {
		if !slices.Contains(imported, function) {
			list += ", " + function
		}
	}
	return source[:found[2]] + list + source[found[3]:]
}
