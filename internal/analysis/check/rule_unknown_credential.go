package check

import (
	"slices"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/model/catalog"
)

var unknownCredentialID = &Rule{
	Code: "unknown-credential-id", Severity: Error, Area: Nodes,
	Doc: "n8n saves and publishes a reference to a credential that it does not have, or that is of another type. The node then fails when it runs.",
	workflow: func(p *pass) {
		if p.options.Instance == nil || p.options.Instance.Credentials == nil {
			return
		}
		types := map[string]string{}
		for _, c := range p.options.Instance.Credentials {
			types[c.ID] = c.Type
		}
		for _, n := range p.nodes {
			for kind, reference := range n.Credentials().Members() {
				id := reference.Get("id").Text()
				path := jsontree.Keys("credentials", kind)
				if id == "" || types[id] == kind || !n.runs() || !n.readsCredential(kind) {
					continue
				}
				fault := "The instance has no credential with the id " + quote(id)
				if types[id] != "" {
					fault = "The credential " + quote(id) + " is of the type " + types[id] + ", not " + kind
				}
				p.offerCredential(p.report(n, path, "%s.", fault).warnIf(!n.inUse()), n, kind)
			}
		}
	},
}

// readsCredential tells a reference in use from one that an earlier way of signing in left behind.
func (n *node) readsCredential(kind string) bool {
	return slices.ContainsFunc(n.config.Credentials(), func(use catalog.CredentialUse) bool { return use.Name == kind }) ||
		slices.ContainsFunc(n.config.Root.Params, func(param *catalog.Param) bool { return param.Type == "credentialsSelect" && param.Value.Str() == kind })
}
