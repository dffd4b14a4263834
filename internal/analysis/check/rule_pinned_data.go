package check

import (
	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/suggest"
)

const maxPinnedMiB = 12

var pinnedData = &Rule{
	Code: "pinned-data", Severity: Error, Area: Structure,
	Doc: "`pinData` holds a list of items under a node's name, and n8n refuses more than 12 MiB of it. A pin under another name pins nothing, so a test runs the real node.",
	workflow: func(p *pass) {
		pins := p.workflow.JSON().Get("pinData")
		path := jsontree.Keys("pinData")
		if !pins.Absent() && !pins.Is(jsontree.Object) {
			p.report(nil, path, "pinData must be an object keyed by node name, but is %s.", pins.Kind())
		} else if pins.Len() > 0 && len(pins.Bytes()) > maxPinnedMiB<<20 {
			p.report(nil, path, "pinData is larger than %d MiB.", maxPinnedMiB).advise("Pin fewer items.")
		}
		for name, items := range pins.Members() {
			if p.byName[name] == nil {
				f := p.report(nil, path.Key(name), "pinData has items for %q, but no node has that name.", name).warnIf(true)
				if len(p.findings) <= maxGuesses {
					f.advise("%s", suggest.DidYouMean(name, p.names()))
				}
			} else if !items.Is(jsontree.Array) {
				p.report(nil, path.Key(name), "The pinned data of %q must be a list of items, but is %s.", name, items.Kind()).advise(`Write [{"json": {...}}].`)
			}
		}
	},
}
