package check

import (
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/httpheader"
	"github.com/sluice-mcp/sluice/internal/base/jsontree"
)

var headerName = &Rule{
	Code: "header-name", Severity: Error, Area: Nodes,
	Doc: "A request fails before it is sent if the name of a header holds a colon, a space or another character that HTTP does not allow there.",
	node: func(p *pass, n *node) {
		if !n.isBuiltIn("httpRequest") {
			return
		}
		for i, header := range n.config.Value("headerParameters", "parameters").Items() {
			name := header.Get("name")
			// Spaces around a name are dropped.
			if trimmed := strings.TrimSpace(name.Str()); trimmed != "" && isFixed(name) && !httpheader.IsName(trimmed) {
				path := jsontree.Keys("parameters", "headerParameters", "parameters").Index(i).Key("name")
				blank := strings.ContainsAny(trimmed, "<[") // left for a person to fill in
				p.report(n, path, "%s cannot be the name of a header.", show(name)).warnIf(blank || !n.inUse()).
					advise(`Write the name alone, as in "Content-Type".`)
			}
		}
	},
}
