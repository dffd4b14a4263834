package check

import (
	"github.com/sluice-mcp/sluice/internal/transform/edit"
	"github.com/sluice-mcp/sluice/internal/transform/upgrade"
)

// fixByUpgrade sets the fix that follows a plan, and says what may then differ.
func (f *Finding) fixByUpgrade(plan *upgrade.Plan) {
	confidence := Medium
	for _, caveat := range plan.Caveats {
		f.advise("%s", caveat)
		confidence = Low
	}
	version, _ := plan.Node.Version()
	f.fix(confidence, edit.Upgrade(f.Node, version))
}

// offerUpgrade adds the fix that takes a node to the first version that it can reach from least on, or says why there is none.
func (p *pass) offerUpgrade(f *Finding, n *node, least float64) {
	why := ""
	for _, version := range n.nodeType.Versions() {
		if version < least {
			continue
		}
		plan, err := upgrade.Of(p.catalog, p.workflow, n.Node, upgrade.Goal{Version: version})
		switch {
		case err != nil:
			why = err.Error()
		case plan.Stopped != "":
			why = plan.Stopped
		default:
			f.fixByUpgrade(plan)
			return
		}
	}
	if why != "" {
		f.advise("This one has to be changed by hand, as %s.", why)
	}
}
