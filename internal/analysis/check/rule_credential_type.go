package check

import (
	"slices"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/suggest"
	"github.com/sluice-mcp/sluice/internal/model/catalog"
)

var credentialType = &Rule{
	Code: "credential-type", Severity: Error, Area: Nodes, Folds: true,
	Doc: "A node looks for its credential, as `{\"id\": …, \"name\": …}`, under the one type that its authentication setting selects, and fails if it is under another. " +
		"A credential on a node that is set to use none is a warning: the request goes out without it.",
	param: func(p *pass, n *node, param *catalog.Param) {
		name := param.Given.Str()
		if param.Type != "credentialsSelect" || name == "" || !isFixed(param.Given) || p.catalog.HasCredential(name) {
			return
		}
		if n.Credentials().Get(name).Has("id") && !p.catalog.Info().Exact() {
			return // some instance has the type
		}
		if names := p.catalog.CredentialNames(); names != nil {
			hint := suggest.DidYouMean(name, names)
			// A community package may bring the type.
			p.report(n, param.Path(), "There is no credential type %s.", quote(name)).
				warnIf(!p.catalog.Info().Exact() && hint == "" && param.Name != "genericAuthType").advise("%s", hint)
		}
	},
	node: func(p *pass, n *node) {
		if n.Credentials().Len() == 0 {
			return
		}
		used, known := credentialTypesInUse(p, n)
		served := slices.ContainsFunc(used, n.Credentials().Has)
		for name, reference := range n.Credentials().Members() {
			path := jsontree.Keys("credentials", name)
			switch {
			case reference.Absent():
			case !isCredentialReference(reference):
				p.report(n, path, "The credential %s is not a reference to a stored credential.", quote(name)).
					advise(`Write it like {"id": "…", "name": "…"}; secrets belong in n8n's credential store.`)
			case served || !known:
				// The editor keeps the credentials of settings that were tried earlier.
			default:
				reportUnusedCredential(p, n, name, used)
			}
		}
	},
}

// isCredentialReference takes a bare name too: early releases wrote that, and n8n still looks it up.
func isCredentialReference(v *jsontree.Value) bool {
	return v.Is(jsontree.String) || v.Is(jsontree.Object) && (v.Len() == 0 || v.Has("id") || v.Has("name"))
}

// credentialTypesInUse returns the types that the node asks for. They are not known while a setting is faulty or computed.
func credentialTypesInUse(p *pass, n *node) (used []string, known bool) {
	for _, use := range n.config.Credentials() {
		used = append(used, use.Name)
	}
	for _, param := range n.config.Root.Params {
		name := param.Value.Str()
		switch {
		case param.Type == "credentialsSelect" && p.catalog.HasCredential(name):
			used = append(used, name)
		case param.Type == "credentialsSelect", param.Name == "authentication" && (isStrangeChoice(param, param.Value) || n.followsFromStray(param)):
			return nil, false
		}
	}
	return used, true
}

func reportUnusedCredential(p *pass, n *node, name string, used []string) {
	path := jsontree.Keys("credentials", name)
	f := p.report(n, path, "The node, as it is set up, does not use a credential of the type %s.", quote(name)).warnIf(used == nil)
	if used != nil {
		f.advise("It uses %s.", suggest.List(used))
	}
	offered := n.config.Description.Credentials
	i := slices.IndexFunc(offered, func(use catalog.CredentialUse) bool { return use.Name == name })
	switch {
	case i >= 0:
		if needed := switchesFor(n, n.config.Root, offered[i].Display); len(needed) > 0 && !slices.ContainsFunc(needed, func(t toggle) bool { return t.faulty }) {
			needed.explain(n, f)
		}
	case used == nil && n.config.Root.Param("authentication") != nil:
		f.advise(`Select it under "authentication", or remove it.`)
	case used == nil:
		f.advise("Remove it.")
	case len(used) == 1 && !p.catalog.HasCredential(name):
		f.fix(Medium, moveValue(n, path, jsontree.Keys("credentials", used[0]), n.Credentials().Get(name))...)
	}
}
