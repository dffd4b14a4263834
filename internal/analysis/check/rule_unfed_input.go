package check

import (
	"slices"

	"github.com/sluice-mcp/sluice/internal/model/nodefacts"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
	"github.com/sluice-mcp/sluice/internal/transform/edit"
)

var unfedInput = &Rule{
	Code: "unfed-input", Severity: Error, Area: Connections, NeedsWhole: true,
	Doc: "A Merge takes one branch on each input, chosen by the link's `index`. One that pairs items gives nothing if an input is empty, and one that appends has nothing to wait for.",
	node: func(p *pass, n *node) {
		if !n.reachable || n.inputs.count(workflow.Main) < 2 || slices.ContainsFunc(n.in, func(l *link) bool { return l.finding != nil }) {
			return
		}
		fed := n.fedInputs(workflow.Main)
		free := slices.Index(fed, false)
		joining := n.facts.Joining()
		if free < 0 || joining == nodefacts.Appends && len(n.in) < len(fed) {
			return // a spare input does no harm
		}
		f := p.report(n, nil, "Nothing is linked to input %d of %q.", free, n.name).
			advise("Give each branch its own input, with the link's index.").warnIf(!joining.NeedsAllInputs() || joining == nodefacts.ChoosesInput)
		if len(fed) == 2 && len(n.in) == 2 {
			edge := n.in[1-n.in[0].Input].Edge
			moved := edge
			moved.Input = free
			f.fix(Low, edit.Disconnect(edge), edit.Connect(moved))
		}
	},
}
