package check

import (
	"slices"

	"github.com/sluice-mcp/sluice/internal/base/js"
)

var nodeNotRun = &Rule{
	Code: "node-not-run", Severity: Error, Area: Expressions, NeedsWhole: true,
	Doc: "A node can read the output only of a node that has run, and .item and $node['Name'].json only of one that is linked before it. " +
		"Otherwise it fails.",
	script: func(p *pass, n *node, s script) {
		for ref := range s.references {
			target := p.unlinkedSource(n, ref)
			switch {
			case target == nil:
			case p.cannotHaveRun(target, n) && !ref.guarded:
				if f := p.reportOnce(n, s.text, "%q cannot have run when this node reads its output.", ref.Name); f != nil {
					f.warnIf(ref.use.Conditional).advise("Link it before this node, or read from a node that is.")
				}
			case ref.needsLink():
				if f := p.reportOnce(n, s.text, "No links lead from %q to this node, so its matching item cannot be found.", ref.Name); f != nil {
					f.warnIf(ref.use.Caught || ref.use.Conditional).
						advise("Link it before this node, with a Merge if it is on another branch, or use $('…').first() if it runs earlier.")
				}
			}
		}
	},
}

// unlinkedSource returns the node whose output the reference reads, if it does not lie before n. Sub-nodes are left out.
func (p *pass) unlinkedSource(n *node, ref scriptRef) *node {
	target := p.byName[ref.Name]
	readsOutput := ref.needsLink() || ref.Form != js.RefNode && (ref.reads == "first" || ref.reads == "last" || ref.reads == "all")
	if target == nil || !n.reachable || !readsOutput || p.runsBefore(target, n) || target.hosts()[0] != target {
		return nil
	}
	return target
}

// runsBefore reports whether links lead from the target to n, or to a node that n serves.
func (p *pass) runsBefore(target, n *node) bool {
	return slices.ContainsFunc(n.hosts(), func(host *node) bool { return p.leadsTo(target, host) || host == target && host != n })
}

// cannotHaveRun is for a target from which no links lead to n.
func (p *pass) cannotHaveRun(target, n *node) bool {
	return !target.reachable || !slices.ContainsFunc(n.hosts(), func(host *node) bool {
		return p.shareAncestor(target, host) && !onlyAfter(target, host)
	})
}

// onlyAfter reports whether every way to the target goes through the host. Past maxLookBack nodes the answer is no.
func onlyAfter(target, host *node) bool {
	for queue, i := []*node{target}, 0; i < len(queue); i++ {
		if queue[i] == host {
			continue
		}
		fed := false
		for before := range queue[i].predecessors {
			fed = true
			if before.reachable && !slices.Contains(queue, before) {
				queue = append(queue, before)
			}
			if len(queue) > maxLookBack {
				return false
			}
		}
		if !fed {
			return false
		}
	}
	return true
}
