package check

import (
	"slices"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/suggest"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
	"github.com/sluice-mcp/sluice/internal/transform/edit"
)

var inputIndex = &Rule{
	Code: "input-index", Severity: Error, Area: Connections,
	Doc: "A link's `index` is the input of its target. A node does not read an input that it does not have, so what is sent there is lost.",
	link: func(p *pass, l *link) {
		if !l.open() || !l.to.inputs.lacks(l.Type, l.Input) {
			return
		}
		count := l.to.inputs.count(l.Type)
		edge := l.Edge
		f := p.reportLink(l, "%q links to input %d of %q, which it does not have.", l.From, l.Input, l.To).
			advise("It has %s, counted from 0.", suggest.CountOrNo(count, "input"))
		fed := l.to.fedInputs(l.Type)
		free := slices.Index(fed, false)
		numberInputs := l.to.config.Root.Param("numberInputs")
		switch {
		case free < 0 && offerSwitch(f, l):
		case free < 0 && numberInputs != nil && l.Input == count:
			f.advise("numberInputs adds more.").fix(Medium, edit.Set(l.To, numberInputs.Path(), jsontree.NewNumber(count+1)))
		case count == 1 && (free == 0 || l.Type == workflow.Main || l.Type == toolLink):
			edge.Input = 0
			f.fix(High, relink(l, edge)...)
		case free >= 0:
			edge.Input = free
			f.fix(Medium, relink(l, edge)...)
		}
	},
}
