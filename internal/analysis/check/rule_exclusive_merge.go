package check

import (
	"fmt"

	"github.com/sluice-mcp/sluice/internal/analysis/itemshape"
	"github.com/sluice-mcp/sluice/internal/model/nodefacts"
)

var exclusiveMerge = &Rule{
	Code: "exclusive-merge", Severity: Error, Area: Connections, NeedsWhole: true,
	Doc: "A Merge that combines items, or waits for both inputs, gives nothing while one input is empty. " +
		"If its inputs hang on two outputs of one If or Switch, or on two triggers, a single item never fills both, and the run ends there as a success.",
	node: func(p *pass, n *node) {
		if !n.facts.Joining().NeedsAllInputs() || !n.reachable || n.alwaysOutputs() {
			return
		}
		flow := p.shapes()
		var inputs [2]*branch
		for _, l := range linksInto(n) {
			if l.Input == 0 || l.Input == 1 {
				inputs[l.Input] = commonBranch(inputs[l.Input], flow.branchAlong(l))
			}
		}
		taken := excluding(inputs[0], inputs[1])
		if taken == nil || p.onLoop(taken.fork) {
			return
		}
		cause := "they hang on different triggers"
		count := itemshape.One
		if !taken.isStart() {
			cause = fmt.Sprintf("%q sends an item down only one of them", taken.fork.name)
			count = flow.items(taken.fork, "").Count
		}
		// To split a list and then match its two halves by a field is a sound way to join them.
		if count == itemshape.One || count == itemshape.AnyCount && n.facts.Joining() != nodefacts.PairsByFields {
			p.report(n, nil, "%q needs items on both inputs, but %s.", n.name, cause).
				warnIf(count != itemshape.One || p.runsInLegacyOrder() || !taken.isStart() && mayRunAgain(taken.fork)).
				advise(`Set mode to "append", or link both branches straight to the next node.`)
		}
	},
}

// runsInLegacyOrder reports whether a Merge makes the branch run that it is waiting for. A new workflow does not.
func (p *pass) runsInLegacyOrder() bool {
	order := p.workflow.Settings().Get("executionOrder").Str()
	return order == "v0" || order == "" && p.workflow.ID() != ""
}

// mayRunAgain reports whether a node may run more than once, as branches join or a loop lies before it.
func mayRunAgain(n *node) bool {
	for range maxLookBack {
		links := linksInto(n)
		if len(links) != 1 {
			return len(links) > 1
		}
		n = links[0].from
	}
	return true
}
