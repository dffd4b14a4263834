package check

import (
	"slices"

	"github.com/sluice-mcp/sluice/internal/transform/edit"
)

var loopWiring = &Rule{
	Code: "loop-wiring", Severity: Error, Area: Connections, NeedsWhole: true,
	Doc: "Loop Over Items sends each batch out of `loop` (output 1), and the next one only when items come back to it. `done` (output 0) fires after the last. " +
		"Without the way back, only the first batch is handled.",
	node: func(p *pass, n *node) {
		if !n.facts.Batches() || !n.reachable {
			return
		}
		loop := max(n.outputNamed("loop"), 0)
		done := n.outputNamed("done")
		body := n.leaving(loop)
		after := n.leaving(done)
		// A link from done straight back to the loop is no body, and nothing waits for it.
		after = slices.DeleteFunc(slices.Clone(after), func(l *link) bool { return l.to == n })
		returns := func(l *link) bool { return l.to.group == n.group }
		switch {
		case slices.ContainsFunc(body, returns) || slices.ContainsFunc(n.out, func(l *link) bool { return l.finding != nil }):
		case slices.ContainsFunc(after, returns) && !slices.ContainsFunc(p.groups[n.group], func(other *node) bool { return other != n && other.facts.Batches() }):
			var cut, added []edit.Operation
			for _, l := range slices.Concat(body, after) {
				edge := l.Edge
				edge.Output = loop + done - l.Output
				cut = append(cut, edit.Disconnect(l.Edge))
				added = append(added, edit.Connect(edge))
			}
			p.report(n, nil, "The body of the loop %q hangs on its done output, so it never runs.", n.name).
				advise("loop is output %d, and done is output %d.", loop, done).fix(Medium, append(cut, added...)...)
		case len(body) == 0 && len(after) > 0:
			p.report(n, nil, "Nothing is linked to the loop output of %q, so its done output never fires.", n.name).
				advise("Link the body to output %d, and its last node back to %q.", loop, n.name)
		case len(body) > 0:
			p.report(n, nil, "The body of the loop %q never leads back to it, so only the first batch is handled.", n.name).
				advise("Link the body's last node to %q.", n.name).warnIf(len(after) == 0)
		}
	},
}
