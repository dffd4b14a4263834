package check

import (
	"slices"

	"github.com/sluice-mcp/sluice/internal/base/js"
	"github.com/sluice-mcp/sluice/internal/base/suggest"
	"github.com/sluice-mcp/sluice/internal/model/nodefacts"
)

var unknownMember = &Rule{
	Code: "unknown-member", Severity: Error, Area: Expressions,
	Doc: "$input, $('Node'), items, dates and n8n's other objects have fixed members, and some methods exist only in expressions. " +
		"Code fails on a wrong one or reads undefined; an expression silently comes out empty.",
	script: func(p *pass, n *node, s script) {
		runtime := n.runtimeOf(s.text)
		var excused map[string]bool
		for _, u := range s.uses {
			if u.Name == "this" && len(u.Steps) > 0 {
				if excused == nil {
					excused = excusedNames(s)
				}
				if excused[u.Steps[0].Name] {
					continue
				}
			}
			if root, ok := scriptVariables()[runtime][u.Name]; ok && root.kind != "" {
				p.followMembers(n, s, u, root, runtime)
			}
		}
	},
}

// followMembers goes along a chain for as long as the kind of its value is known.
func (p *pass) followMembers(n *node, s script, u js.Use, at member, runtime nodefacts.Runtime) {
	name := u.Name
	report := func(step int, advice, format string, args ...any) {
		s.text.hasWrongMember = true
		if f := p.reportOnce(n, s.text, format, args...); f != nil {
			f.warnIf(u.Caught || hasFallback(u, step) || u.Conditional && !isCalled(u, step) && runtime != nodefacts.InExpression).
				advise("It is at %s.", s.text.place(s.Offset(u.Root))).advise("%s", advice)
		}
	}
	for i, step := range u.Steps {
		switch {
		case at.method && step.Call != nil:
			at.method = false
			continue
		case at.method && name != "$" && !slices.Contains([]string{"call", "apply", "bind"}, step.Name):
			report(i, "Add () after it.", "%s is a method, and is not called.", quote(name))
			return
		case at.method, at.kind == "", u.Assigned && i == len(u.Steps)-1:
			return
		case step.Call != nil:
			if at.kind != "DateTime" {
				report(i, "Remove the ().", "%s is not a function.", quote(name))
			}
			return
		case at.kind == "nodes":
			at.kind = "oldNode"
			continue
		case at.kind == "items" && (step.Name == "" || step.Name[0] <= '9'):
			at.kind = "item"
			continue
		case at.kind == "data" && !isCalled(u, i):
			continue
		case step.Name == "", at.kind == "item" && p.combinesFiles():
			return // with that setting, items are their data
		}
		object := scriptObjects()[at.kind]
		if at.kind == "this" {
			object = scriptObject{title: "this", members: scriptVariables()[runtime]}
		}
		next, found := object.members[step.Name]
		name = step.Name
		switch {
		case isCalled(u, i) && runtime == nodefacts.InExpression && object.extensions.has(name) && !next.method:
			return
		case found && (at.kind == "data" || at.kind == "items" || at.kind == "this" && next.kind == ""):
			return
		case found && !next.method && isCalled(u, i):
			report(i+1, "Remove the ().", "%s is not a function.", quote(name))
			return
		case found && next.method && i == len(u.Steps)-1 && !u.Tested && at.kind != "DateTime" && at.kind != "helpers":
			report(i, "Add () after it.", "%s is a method, and is not called.", quote(name))
		case found:
			at = next
		case !isInherited(name):
			report(i, memberAdvice(at.kind, name, object, runtime), "%s has no %s in %s.", object.title, quote(name), runtime)
			return
		default:
			return
		}
	}
}

func isCalled(u js.Use, step int) bool { return step+1 < len(u.Steps) && u.Steps[step+1].Call != nil }

// isInherited reports whether every object has the member, or else the expression sandbox refuses it.
func isInherited(name string) bool {
	return slices.Contains([]string{"toString", "toLocaleString", "valueOf", "hasOwnProperty"}, name) || refusedMembers().has(name)
}

func memberAdvice(kind, name string, object scriptObject, runtime nodefacts.Runtime) string {
	isItemPart := name == "json" || name == "binary"
	switch {
	case runtime != nodefacts.InExpression && object.extensions.has(name):
		return "It exists only in expressions."
	case isItemPart && (kind == "node" || kind == "input"):
		return "Choose an item first: .item." + name + " or .first()." + name + "."
	case isItemPart && kind == "items":
		return "Choose an item first, as in [0]." + name + ", or map over the list."
	case kind == "oldNode" && scriptObjects()["node"].members.has(name):
		return "That belongs to $('Node name')."
	case kind == "item":
		return "Its fields are under .json."
	case kind == "this":
		return "Code has $input, $getWorkflowStaticData and helpers, and cannot read credentials."
	case kind == "date" && name == "toISOString":
		return `Did you mean "toISO"?`
	case name == "add" || name == "subtract":
		return "A date is moved by plus({days: 1}) and minus({days: 1})."
	}
	names := object.members.sorted()
	if runtime == nodefacts.InExpression {
		names = append(names, object.extensions.sorted()...)
	}
	if advice := suggest.DidYouMean(name, names); advice != "" || len(object.members) > 10 {
		return advice
	}
	return "It has " + suggest.List(object.members.sorted()) + "."
}
