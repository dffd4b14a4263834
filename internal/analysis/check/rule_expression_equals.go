package check

import "strings"

// quotedEquals is how an expression starts in a workflow's JSON, and not inside a value that holds JSON.
const quotedEquals = `"={{`

var expressionEquals = &Rule{
	Code: "expression-equals", Severity: Error, Area: Expressions,
	Doc: "Only the first \"=\" of a value marks an expression. A second one, or one before braces further on, becomes part of the result.",
	text: func(p *pass, n *node, t *text) {
		if t.template == nil || n.resolvesBraces(t.param) {
			return
		}
		rest := strings.TrimLeft(t.source, "= ")
		switch {
		case strings.HasPrefix(rest, "{{") && strings.Contains(t.source[:len(t.source)-len(rest)], "=") && !isJSONOfSet(n, t):
			f := p.report(n, t.path, `The value starts with more than one "=", so its result starts with "=".`).advise("Keep one.")
			// In a spreadsheet that makes a formula.
			f.warnIf(n.isBuiltIn("googleSheets", "microsoftExcel"))
			if f.Severity == Error {
				f.fix(Medium, t.rewrite(n, "="+rest))
			}
		case strings.Contains(t.source, quotedEquals) && !isWorkflowText(t.source):
			p.report(n, t.path, `An "=" before {{ inside the value becomes part of the result.`).warnIf(true).
				advise("Remove the one at %s.", t.place(strings.Index(t.source, quotedEquals)+1)).
				fix(Medium, t.rewrite(n, strings.ReplaceAll(t.value, quotedEquals, `"{{`)))
		}
	},
}
