package check

import (
	"github.com/sluice-mcp/sluice/internal/base/suggest"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
)

var outputIndex = &Rule{
	Code: "output-index", Severity: Error, Area: Connections,
	Doc: "Nothing ever leaves by an output that the node does not have, so what is linked there never runs.",
	link: func(p *pass, l *link) {
		if !l.open() || !l.from.outputs.lacks(l.Type, l.Output) {
			return
		}
		n := l.from
		count := l.from.outputs.count(l.Type)
		f := p.reportLink(l, "%q links to %q from output %d, which it does not have.", l.From, l.To, l.Output).
			advise("It has %s, counted from 0.", suggest.CountOrNo(count, "output"))
		edge := l.Edge
		next := l.Output == count && l.Type == workflow.Main && !n.HasErrorOutput()
		switch {
		case next && n.Type() == workflow.BasePrefix+"switch":
			f.advise(`Add a rule for it, or set options.fallbackOutput to "extra" for the items that match none.`)
		case next && !n.isTrigger():
			confidence := Medium
			if n.out[0].Output > 0 || count > 1 {
				confidence = Low // as likely a slip in counting
			}
			f.advise(`If that is meant for errors, set onError to "continueErrorOutput".`).fix(confidence, openErrorOutput(n))
		case count == 1:
			edge.Output = 0
			f.fix(Medium, relink(l, edge)...)
		}
	},
}
