package check

import (
	"cmp"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/suggest"
	"github.com/sluice-mcp/sluice/internal/model/catalog"
	"github.com/sluice-mcp/sluice/internal/transform/edit"
)

var unknownType = &Rule{
	Code: "unknown-type", Severity: Error, Area: Nodes, Profile: Minimal, Folds: true,
	Doc: "n8n cannot publish or run a workflow with a node type that it does not have, even an unconnected one. " +
		"A type outside the two built-in packages is only a warning, unless the catalogue is the instance's own. " +
		"The same goes for a type that is known only from `sluice catalog add` or the list of verified nodes.",
	anyNode: func(p *pass, n *node) {
		name := n.Type()
		path := jsontree.Keys("type")
		if n.nodeType != nil && p.catalog.PackageOf(name).Unconfirmed {
			p.report(n, path, "The package %s is not known to be installed on the instance.", quote(catalog.PackageName(name))).
				warnIf(!p.catalog.Info().Exact()).advise("Once it is installed in n8n, `sluice catalog sync --login` confirms it.")
		}
		if n.nodeType != nil || name == "" {
			return
		}
		if meant := p.catalog.Lookup(name); meant != nil {
			p.report(n, path, "n8n does not know the type by the name %s.", quote(name)).
				advise("A workflow must spell it %q.", meant.Name).fix(High, edit.Set(n.name, path, jsontree.NewString(meant.Name)))
			return
		}
		if mayBeInstalled(name) && !p.catalog.Info().Exact() {
			p.report(n, path, "The type %s is not in the catalogue, so the node was not checked.", quote(name)).warnIf(true).
				advise("If it is installed, `sluice catalog sync --login` adds it.")
			return
		}
		f := p.report(n, path, "There is no node type %s.", quote(name))
		if meant := nearestType(p.catalog, name); meant != nil {
			f.advise("Did you mean %q?", meant.Name).fix(Medium, edit.Set(n.name, path, jsontree.NewString(meant.Name)))
		} else {
			f.advise("Find the right one with search_nodes.")
		}
	},
}

// mayBeInstalled reports whether a type could come from a community or private package.
func mayBeInstalled(name string) bool {
	pkg, _, qualified := strings.Cut(name, ".")
	return qualified && !catalog.BuiltIn(name) && pkg != "nodes-base" && pkg != "nodes-langchain" && pkg != "n8n-nodes-langchain"
}

// typeAliases are retired and commonly guessed names that spelling would lead astray, or nowhere.
var typeAliases = map[string]string{
	"start": "manualTrigger", "manual": "manualTrigger", "schedule": "scheduleTrigger", "cronTrigger": "scheduleTrigger",
	"webhookTrigger": "webhook", "webhookResponse": "respondToWebhook", "http": "httpRequest", "editFields": "set",
	"loopOverItems": "splitInBatches", "sendEmail": "emailSend", "aiAgent": "agent",
}

func nearestType(cat *catalog.Catalog, name string) *catalog.NodeType {
	bare := catalog.BareName(name)
	if moved := cat.Lookup(cmp.Or(typeAliases[bare], bare)); moved != nil && !mayBeInstalled(name) {
		return moved
	}
	names := make([]string, len(cat.Types()))
	for i, t := range cat.Types() {
		names[i] = catalog.BareName(t.Name)
	}
	// A tool variant that does not exist is not a slip for the plain node, nor for another product's tool.
	if plain, variant := strings.CutSuffix(bare, "Tool"); variant && cat.Lookup(plain) != nil || mayBeInstalled(name) {
		return nil
	}
	nearest, ok := suggest.Nearest(bare, names)
	if !ok || !strings.EqualFold(nearest[:1], bare[:1]) {
		return nil // a slip seldom hits the first letter; another product's name does
	}
	return cat.Lookup(nearest)
}
