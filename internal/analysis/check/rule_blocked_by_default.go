package check

import (
	"slices"

	"github.com/sluice-mcp/sluice/internal/base/python"
	"github.com/sluice-mcp/sluice/internal/model/nodefacts"
)

var blockedByDefault = &Rule{
	Code: "blocked-by-default", Severity: Warning, Area: Expressions, Folds: true,
	Doc: "Unless its operator has allowed them, n8n refuses require(), Python's import, $env, and $evaluateExpression() in the Code node.",
	text: func(p *pass, n *node, t *text) {
		if t.python != nil && slices.ContainsFunc(t.python.Words, func(w python.Word) bool { return w.Text == "import" }) {
			p.report(n, t.path, "The code imports a module, which n8n refuses by default.").
				advise("Do without it, unless the instance lists it in N8N_RUNNERS_STDLIB_ALLOW or N8N_RUNNERS_EXTERNAL_ALLOW.")
		}
	},
	script: func(p *pass, n *node, s script) {
		for _, u := range s.uses {
			var what, advice string
			switch {
			case len(u.Steps) == 0 || u.Caught:
				continue
			case u.Name == "$env":
				what = "$env"
				advice = "Use a credential or $vars, unless the instance sets N8N_BLOCK_ENV_ACCESS_IN_NODE to false."
			case u.Name == "require" && n.runtimeOf(s.text) != nodefacts.InExpression && n.runtimeOf(s.text) != nodefacts.InUnknown:
				what = "require()"
				advice = "Use a node, unless the instance lists the module in NODE_FUNCTION_ALLOW_BUILTIN or NODE_FUNCTION_ALLOW_EXTERNAL."
			case u.Name == "$evaluateExpression" && n.runtimeOf(s.text).InTaskRunner():
				what = "$evaluateExpression() in code"
				advice = "Evaluate it in an Edit Fields node before this one."
			default:
				continue
			}
			if f := p.reportOnce(n, s.text, "n8n refuses %s by default.", what); f != nil {
				f.advise("%s", advice)
			}
		}
	},
}
