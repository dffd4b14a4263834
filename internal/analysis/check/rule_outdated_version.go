package check

import (
	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/model/catalog"
	"github.com/sluice-mcp/sluice/internal/transform/edit"
	"github.com/sluice-mcp/sluice/internal/transform/upgrade"
)

var outdatedVersion = &Rule{
	Code: "outdated-version", Severity: Advice, Area: Nodes, Profile: AIFriendly,
	Doc: "An old `typeVersion` keeps its old behaviour, which is safe. There is a fix only as far as each step is known to leave this very node doing the same; " +
		"it writes out any default that changes on the way.",
	node: func(p *pass, n *node) {
		current := n.nodeType.DefaultVersion
		if n.config.Version >= current {
			return
		}
		path := jsontree.Keys("typeVersion")
		f := p.report(n, path, "The node is at version %s.", catalog.FormatVersion(n.config.Version)).advise("The current one is %s.", catalog.FormatVersion(current))
		if p.options.NoUpgrades {
			return
		}
		plan, err := upgrade.Of(p.catalog, p.workflow, n.Node, upgrade.Goal{Exact: true})
		if err != nil || plan.Node.Type() != n.Type() {
			f.advise("Before changing it, read get_node in mode breaking.")
			return
		}
		version, _ := plan.Node.Version()
		f.advise("Up to %s it does the same.", catalog.FormatVersion(version)).fix(Medium, edit.Upgrade(n.name, version))
	},
}
