package check

import (
	"errors"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/js"
)

var codeSyntax = &Rule{
	Code: "code-syntax", Severity: Error, Area: Expressions,
	Doc: "n8n saves and publishes code that does not parse, and the node fails when it runs. " +
		"Of Python, only strings, brackets and stray characters are checked.",
	text: func(p *pass, n *node, t *text) {
		if t.python != nil && t.python.Fault != "" {
			p.report(n, t.path, "The code is not valid Python.").advise("At %s: %s.", t.place(t.python.FaultOffset), t.python.Fault)
		}
		syntax, ok := errors.AsType[*js.SyntaxError](t.codeErr)
		if !ok {
			return
		}
		f := p.report(n, t.path, "The code is not valid JavaScript.").advise("At %s.", syntax)
		line := strings.TrimSpace(strings.Split(t.source, "\n")[syntax.Line-1])
		switch {
		case strings.Contains(line, "{{"):
			f.advise("Code takes no {{ }}: write $json.name as it is.")
		case strings.HasPrefix(line, "import "), strings.HasPrefix(line, "export "):
			f.advise("The code is the body of a function: it has require() and return, not import and export.")
		case strings.HasPrefix(line, "```"):
			f.advise("Remove the Markdown fence.")
		}
	},
}
