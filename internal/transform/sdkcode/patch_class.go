package sdkcode

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/dop251/goja/ast"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
)

func (p *patcher) classParameters(f field, old, now *jsontree.Value) {
	now = cmp.Or(now, jsontree.NewObject())
	if f.parameters != nil {
		p.value(f.parameters, old, now)
	} else if now.Len() > 0 {
		p.insert(f.end, " = "+p.spell(now, f.end))
	}
}

// rewireClass gives each new node a field and each new link a statement, and removes those of what is gone.
func (p *patcher) rewireClass(after *workflow.Workflow) (string, error) {
	c, g := p.code.class, newGenerator(nil, after)
	names, present := map[string]string{}, after.NodesByName()
	for decl, f := range c.fields {
		names[decl.name] = f.name
		if present[decl.name].JSON() == nil {
			p.remove(span{f.start, f.end})
		}
	}
	var fields strings.Builder
	for _, n := range after.Nodes() {
		for names[n.Name()] == "" {
			letters := []rune(g.variableFor(n.Name()))
			letters[0] = unicode.ToUpper(letters[0])
			if name := string(letters); c.named[name] == nil {
				names[n.Name()] = name
				fields.WriteString(p.classField(n, name))
			}
		}
	}
	statements := slices.Concat(p.relinkMain(after, names), p.relinkSubnodes(after, names))
	body := ""
	for _, statement := range statements {
		body += p.unit + p.unit + statement + "\n"
	}
	switch {
	case body == "":
	case c.routing == nil:
		fields.WriteString(p.unit + "@links()\n" + p.unit + "defineRouting() {\n" + body + p.unit + "}\n")
	default:
		p.insertLines(offsetOf(p.code.script, c.routing.RightBrace), body)
	}
	switch {
	case fields.Len() == 0:
	case c.routingStart > 0 && (c.fieldsEnd == 0 || p.after(c.fieldsEnd) < 0):
		p.insertLines(c.routingStart, fields.String())
	case c.routingStart > 0:
		p.insert(p.after(c.fieldsEnd)+1, "\n"+strings.TrimSuffix(fields.String(), "\n"))
	default:
		p.insertLines(c.end, "\n"+fields.String())
	}
	return p.result(), nil
}

// insertLines puts whole lines before what stands at an offset.
func (p *patcher) insertLines(at int, lines string) {
	if start := p.lineStart(at); strings.TrimSpace(p.text.parsed[start:at]) == "" {
		p.insert(start, lines)
	} else {
		p.insert(at, "\n"+lines)
	}
}

func (p *patcher) classField(n workflow.Node, name string) string {
	spec := n.JSON().Pick("id", "webhookId", "name", "type").Set("version", n.JSON().Get("typeVersion"))
	for key, value := range without(n.JSON(), "typeVersion", "parameters").Members() {
		spec.Set(key, value)
	}
	var g generator
	decorator := g.literal(spec, false)
	decorator.tall = true
	parameters := g.literal(cmp.Or(n.Parameters(), jsontree.NewObject()), false)
	return p.unit + "@node(" + decorator.formatAt(p.unit, p.unit) + ")\n" + p.unit + name + " = " + parameters.formatAt(p.unit, p.unit) + ";\n\n"
}

// removeLinks removes the statements that make the chosen links.
func (p *patcher) removeLinks(chosen func(workflow.Edge) bool) {
	starts := map[int]bool{}
	for edge, holder := range p.code.Workflow.Links() {
		if chosen(edge) {
			starts[p.code.offsets[holder]] = true
		}
	}
	if len(starts) == 0 {
		return
	}
	for _, statement := range p.code.class.routing.List {
		if s, ok := statement.(*ast.ExpressionStatement); ok && starts[p.code.script.Offset(s)] {
			p.remove(p.spanOf(s))
		}
	}
}

// relinkMain returns the statements to add. As those come last, a link stays only while its output's order does.
func (p *patcher) relinkMain(after *workflow.Workflow, names map[string]string) (statements []string) {
	kept, added := compareMainLinks(p.code.Workflow, after)
	p.removeLinks(func(edge workflow.Edge) bool { return edge.Type == workflow.Main && !kept[edge] })
	for _, edge := range added {
		statements = append(statements, fmt.Sprintf("this.%s.out(%d).to(this.%s.in(%d));", names[edge.From], edge.Output, names[edge.To], edge.Input))
	}
	return statements
}

// compareMainLinks splits the later links into those that can stay where they are written, and those to write after them.
func compareMainLinks(before, after *workflow.Workflow) (kept map[workflow.Edge]bool, added []workflow.Edge) {
	outputOf := func(edge workflow.Edge) workflow.Edge {
		return workflow.Edge{From: edge.From, Type: edge.Type, Output: edge.Output}
	}
	rest := map[workflow.Edge][]workflow.Edge{}
	for _, edge := range before.Edges() {
		rest[outputOf(edge)] = append(rest[outputOf(edge)], edge)
	}
	kept = map[workflow.Edge]bool{}
	for _, edge := range after.Edges() {
		edge.ToType = edge.Type
		if edge.Type != workflow.Main {
			continue
		}
		output := outputOf(edge)
		if i := slices.Index(rest[output], edge); i >= 0 {
			kept[edge] = true
			rest[output] = rest[output][i+1:]
		} else {
			added = append(added, edge)
			rest[output] = nil
		}
	}
	return kept, added
}

// relinkSubnodes returns a new uses() for each parent whose sub-nodes differ.
func (p *patcher) relinkSubnodes(after *workflow.Workflow, names map[string]string) (statements []string) {
	had, has := attachedTo(p.code.Workflow), attachedTo(after)
	p.removeLinks(func(edge workflow.Edge) bool {
		return edge.Type != workflow.Main && !slices.Equal(had[edge.To], has[edge.To])
	})
	for _, parent := range slices.Sorted(maps.Keys(has)) {
		if slices.Equal(had[parent], has[parent]) {
			continue
		}
		subs := map[string][]string{}
		for _, edge := range has[parent] {
			subs[edge.Type] = append(subs[edge.Type], "this."+names[edge.From]+".output")
		}
		slots := &layout{open: "{", shut: "}", tall: true}
		for _, kind := range slices.Sorted(maps.Keys(subs)) {
			text := strings.Join(subs[kind], ", ")
			if len(subs[kind]) > 1 || kind == "ai_tool" || kind == "ai_document" {
				text = "[" + text + "]"
			}
			slots.add(kind, atom(text))
		}
		statements = append(statements, "this."+names[parent]+".uses("+slots.formatAt(p.unit+p.unit, p.unit)+");")
	}
	return statements
}
