package check

import (
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/suggest"
)

var missingNode = &Rule{
	Code: "missing-node", Severity: Error, Area: Expressions, NeedsWhole: true,
	Doc: "$('Name'), $node['Name'] and $items('Name') need a node of exactly that name. " +
		"Without one the node fails, even behind ?., || or isExecuted; only try and catch let it go on.",
	script: func(p *pass, n *node, s script) {
		for ref := range s.references {
			if ref.Name == "" || p.byName[ref.Name] != nil {
				continue
			}
			f := p.reportOnce(n, s.text, "No node is called %q.", ref.Name)
			if f == nil {
				continue
			}
			f.warnIf(ref.use.Caught || !n.reachable).advise("It is named at %s.", s.text.place(ref.Start))
			if len(p.findings) > maxGuesses {
				continue
			}
			nearest, ok := suggest.Nearest(ref.Name, p.names())
			if !ok {
				f.advise("Name a node that runs before this one.")
				continue
			}
			f.advise("Did you mean %q?", nearest)
			if source, err := s.text.renamed(ref.Name, nearest); err == nil && p.runsBefore(p.byName[nearest], n) {
				f.fix(Medium, s.text.rewrite(n, strings.TrimSuffix(s.text.value, s.text.source)+source))
			}
		}
	},
}
