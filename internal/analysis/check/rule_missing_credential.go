package check

import (
	"cmp"
	"fmt"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/suggest"
	"github.com/sluice-mcp/sluice/internal/transform/edit"
)

var missingCredential = &Rule{
	Code: "missing-credential", Severity: Warning, Area: Nodes, BlocksPublish: true,
	Doc: "A node without its credential fails, and n8n refuses to publish it if it is linked. A file gets one warning for all of them, as credentials belong to an instance; " +
		"in a stored workflow it is an error for each node that can run. In a file, a credential may be given by its name alone.",
	workflow: func(p *pass) {
		var names []string
		for _, n := range p.nodes {
			if !n.runs() || len(n.in) == 0 && !n.reachable && p.workflow.JSON().Get("connections", n.name).Len() == 0 && n.config.Description.Webhooks.Len() == 0 {
				continue
			}
			kind := p.lackedCredential(n)
			switch {
			case kind == "":
			case p.options.Instance == nil:
				names = append(names, n.name)
			default:
				f := p.report(n, jsontree.Keys("credentials", kind), "%q has no credential of the type %s.", n.name, kind)
				p.offerCredential(f, n, kind)
				if n.inUse() {
					f.Severity = Error
				}
			}
		}
		if len(names) > 0 {
			p.report(nil, jsontree.Keys("nodes"), "Credentials must be chosen before the workflow can run or be published.").advise("They are missing on %s.", suggest.List(names))
		}
	},
}

// lackedCredential returns a type of credential that the node needs and does not have, or "".
func (p *pass) lackedCredential(n *node) string {
	for _, kind := range n.facts.CredentialsNeeded() {
		given := n.Credentials().Get(kind)
		// n8n looks a name up when it saves a workflow, so only in a stored one does the lack of an id mean that it found none.
		named := p.options.Instance == nil && cmp.Or(given.Get("name"), given).Str() != ""
		if given.Get("id").Text() == "" && !named && !given.Get("__aiGatewayManaged").True() {
			return kind
		}
	}
	return ""
}

// offerCredential names the instance's credentials of a type. The fix takes the only one with the name that the node gives, or else the only one.
func (p *pass) offerCredential(f *Finding, n *node, kind string) {
	if p.options.Instance.Credentials == nil {
		return
	}
	given := n.Credentials().Get(kind)
	var fitting, named []StoredCredential
	var names []string
	for _, c := range p.options.Instance.Credentials {
		if c.Type == kind {
			fitting = append(fitting, c)
			names = append(names, fmt.Sprintf("%s (id %s)", c.Name, c.ID))
			if c.Name == cmp.Or(given.Get("name"), given).Str() {
				named = append(named, c)
			}
		}
	}
	if len(fitting) == 0 {
		f.advise("The instance has none of that type; a person can add one in n8n.")
		return
	}
	f.advise("The instance has %s.", suggest.List(names))
	confidence := Low // whose account a node acts in is for a person to judge
	if len(named) > 0 {
		fitting = named
		confidence = Medium
	}
	if len(fitting) == 1 {
		reference := jsontree.NewObject().Set("id", jsontree.NewString(fitting[0].ID)).Set("name", jsontree.NewString(fitting[0].Name))
		f.fix(confidence, edit.Set(n.name, jsontree.Keys("credentials", kind), reference))
	}
}
