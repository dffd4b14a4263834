package check

import (
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/js"
)

var expressionPrefix = &Rule{
	Code: "expression-prefix", Severity: Error, Area: Expressions,
	Doc: "n8n evaluates {{ }} only in a value whose first character is \"=\"; otherwise the braces are sent as they are. " +
		"SQL queries and HTML templates need no \"=\", and the placeholders of other template languages are left alone.",
	text: func(p *pass, n *node, t *text) {
		if !t.isPlain() || t.takesNoExpression() || !holdsN8nCode(t.value) {
			return
		}
		// Text that could not be an expression as a whole may be talking about expressions.
		parses := true
		resolves := true
		for _, part := range js.ParseTemplate(t.value).Parts {
			parses = parses && part.Script != nil
			resolves = resolves && parses && onlyKnownNames(part.Script) &&
				!slices.ContainsFunc(part.Script.NodeRefs(), func(ref js.NodeRef) bool { return !p.alone && p.byName[ref.Name] == nil })
		}
		f := p.report(n, t.path, `The value has {{ }} but does not start with "=", so it is used as plain text.`).
			warnIf(!parses && strings.Contains(t.value, "\n")).advise(`Make "=" its first character.`)
		if rest, misplaced := strings.CutPrefix(strings.TrimSpace(t.value), "="); resolves && misplaced {
			f.fix(High, t.rewrite(n, "="+rest))
		} else if resolves {
			f.fix(High, t.rewrite(n, "="+strings.ReplaceAll(t.value, quotedEquals, `"{{`)))
		}
	},
}
