package check

import (
	"math"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/model/catalog"
	"github.com/sluice-mcp/sluice/internal/transform/edit"
)

var unknownVersion = &Rule{
	Code: "unknown-version", Severity: Error, Area: Nodes, Profile: Minimal, Folds: true,
	Doc: "`typeVersion` picks the node's parameters and behaviour. With one that does not exist, n8n refuses to publish or shows the wrong parameters. " +
		"A version just past the newest is a warning when the catalogue may be older than the instance.",
	anyNode: func(p *pass, n *node) {
		version, given := n.Version()
		if n.nodeType == nil || !given || n.nodeType.Has(version) {
			return
		}
		path := jsontree.Keys("typeVersion")
		versions := n.nodeType.Versions()
		newest := versions[len(versions)-1]
		if info := p.catalog.Info(); !info.Exact() && version > newest && version <= math.Floor(newest)+1 {
			p.report(n, path, "Version %s is newer than the catalogue (%s) knows, so the node was not checked.", catalog.FormatVersion(version), info).
				advise("The newest known is %s.", catalog.FormatVersion(newest)).warnIf(true)
			return
		}
		names := make([]string, len(versions))
		for i, known := range versions {
			names[i] = catalog.FormatVersion(known)
		}
		p.report(n, path, "%s has no version %s.", n.Type(), show(n.JSON().Get("typeVersion"))).
			advise("Its versions are %s.", strings.Join(names, ", ")).
			fix(Medium, edit.Set(n.name, path, jsontree.NewNumber(n.nodeType.Nearest(version))))
	},
}
