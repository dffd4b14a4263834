package check

import (
	"strings"

	"github.com/dop251/goja/ast"

	"github.com/sluice-mcp/sluice/internal/base/js"
	"github.com/sluice-mcp/sluice/internal/base/lazy"
	"github.com/sluice-mcp/sluice/internal/model/nodefacts"
)

var removedHelper = &Rule{
	Code: "removed-helper", Severity: Error, Area: Expressions, Release: 3,
	Doc: "n8n 3 has no `$getPairedItem`. There is a fix where each call in a text plainly follows the current item back to a named node.",
	text: func(p *pass, n *node, t *text) {
		calls := pairedItemCalls(n, t)
		if len(calls) == 0 {
			return
		}
		f := p.report(n, t.path, "n8n 3 removes $getPairedItem.").advise("Use $('Node').item, or $('Node').itemMatching(index) in code for all items.")
		if runtime := n.runtimeOf(t); runtime != nodefacts.InExpression && runtime != nodefacts.InEachItem {
			return
		}
		value := t.value
		for _, call := range calls {
			if call.linked == "" {
				return
			}
			value = strings.Replace(value, call.written, call.linked, 1)
		}
		f.fix(Low, t.rewrite(n, value))
	},
}

// pairedItemCall is a use of $getPairedItem. Both fields are empty unless it is plain what to write in its place.
type pairedItemCall struct{ written, linked string }

func pairedItemCalls(n *node, t *text) (calls []pairedItemCall) {
	if !strings.Contains(t.value, "$getPairedItem") {
		return nil
	}
	for _, s := range n.scripts {
		for _, use := range s.uses {
			if s.text != t || use.Name != "$getPairedItem" {
				continue
			}
			var call pairedItemCall
			if len(use.Steps) > 0 && followsCurrentItem(s, use.Steps[0].Call) {
				call.written = s.Text(use.Steps[0].Expression)
				call.linked = "$(" + s.Text(use.Steps[0].Call.ArgumentList[0]) + ").item"
			}
			calls = append(calls, call)
		}
	}
	return calls
}

// The arguments that say where the current item came from, and which it is, without their spaces.
var (
	currentSource = lazy.Regexp(`^\{previousNode:\$prevNode\.name(,previousNodeOutput:\$prevNode\.outputIndex|,previousNodeRun:\$prevNode\.runIndex)*,?\}$`)
	currentItem   = lazy.Regexp(`^(\$itemIndex|\{item:\$itemIndex,?\}|\$input\.item\.pairedItem)$`)
)

func followsCurrentItem(s script, call *ast.CallExpression) bool {
	if call == nil || len(call.ArgumentList) != 3 {
		return false
	}
	argument := func(i int) string { return strings.Join(strings.Fields(s.Text(call.ArgumentList[i])), "") }
	_, named := js.StringValue(call.ArgumentList[0])
	return named && currentSource().MatchString(argument(1)) && currentItem().MatchString(argument(2))
}
