package check

import (
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/lazy"
)

var urlPlaceholder = &Rule{
	Code: "url-placeholder", Severity: Warning, Area: Nodes, Folds: true,
	Doc: "Only the former HTTP Request Tool fills in a `{name}` in its URL. The HTTP Request node, and the tool made from it, send the braces as they are.",
	text: func(p *pass, n *node, t *text) {
		if t.param.Name != "url" || !strings.Contains(t.value, "{") || !n.isBuiltIn("httpRequest") {
			return
		}
		match := bracedName().FindStringSubmatch(strings.Join(t.fixedParts(), " "))
		if match == nil {
			return
		}
		f := p.report(n, t.path, "Nothing fills in %s in the URL.", quote(match[1]))
		if n.outputs.count(toolLink) > 0 {
			f.advise("Write {{ $fromAI('%s') }}, with \"=\" before the URL.", match[2])
		} else {
			f.advise("Write the value, or {{ $json.%s }} with \"=\" before the URL.", match[2])
		}
	},
}

// bracedName wants the name after a slash or "=", which leaves out the field lists of graph APIs, as in fields=posts{id}.
var bracedName = lazy.Regexp(`[/=](\$?\{([A-Za-z_][\w.]*)\})`)
