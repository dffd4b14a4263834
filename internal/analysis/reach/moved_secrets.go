package reach

import (
	"maps"
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/lazy"
	"github.com/sluice-mcp/sluice/internal/model/catalog"
	"github.com/sluice-mcp/sluice/internal/model/redact"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
)

var (
	// outsideValue matches a read of n8n's vault, variables or environment, with dots or brackets.
	outsideValue = lazy.Regexp(`\$(?:secrets|env|vars)(?:\??\.\w+|\[["'][\w -]+["']\])+`)
	identifier   = lazy.Regexp(`[\w-]+`)
)

// outsideSecretsIn returns the secrets that a value's expressions or code read from n8n, each spelt as in "$env.API_KEY".
func outsideSecretsIn(v *jsontree.Value) (references []string) {
	v.Walk(nil, func(_ jsontree.Path, v *jsontree.Value) bool {
		for _, read := range outsideValue().FindAllString(v.Str(), -1) {
			path := identifier().FindAllString(read, -1)
			switch {
			case len(path) < 2:
			case path[0] == "secrets":
				references = append(references, "$"+strings.Join(path, "."))
			case redact.NamesSecret(path[1]):
				references = append(references, "$"+path[0]+"."+path[1])
			}
		}
		return true
	})
	return references
}

// eachSecret visits the placeholders and the references to secrets in a node's parameters, each with the name of its field.
func eachSecret(n workflow.Node, visit func(field, secret string)) {
	n.Parameters().Walk(nil, func(_ jsontree.Path, object *jsontree.Value) bool {
		for key, value := range object.Members() {
			if !value.Is(jsontree.String) {
				continue
			}
			for _, reference := range outsideSecretsIn(value) {
				visit(redact.NameOf(object, key), reference)
			}
			if redact.HasPlaceholder(value) {
				for _, secret := range redact.Find("", value.Str()) {
					visit(redact.NameOf(object, key), value.Str()[secret.Start:secret.End])
				}
			}
		}
		return true
	})
}

// secretsHeld returns the secrets that are anywhere in the nodes of the workflows, of which some may be nil.
func secretsHeld(workflows []*workflow.Workflow) map[string]bool {
	held := map[string]bool{}
	for _, wf := range workflows {
		if wf == nil {
			continue
		}
		for _, n := range wf.Nodes() {
			eachSecret(n, func(_, secret string) { held[secret] = true })
		}
	}
	return held
}

// secretFields returns the secrets that nodes put in named fields, from which another node's expression can read them.
func secretFields(wf *workflow.Workflow) map[string][]string {
	fields := map[string][]string{}
	for _, n := range wf.Nodes() {
		eachSecret(n, func(field, secret string) { fields[field] = append(fields[field], secret) })
	}
	return fields
}

// secretsOf returns the secrets that a node holds or reads.
func secretsOf(n workflow.Node, fields map[string][]string) []string {
	secrets := map[string]bool{}
	eachSecret(n, func(_, secret string) { secrets[secret] = true })
	for _, reference := range outsideSecretsIn(n.Parameters()) {
		secrets[reference] = true
	}
	n.Parameters().Walk(nil, func(_ jsontree.Path, v *jsontree.Value) bool {
		if !catalog.IsComputed(v) {
			return true
		}
		_, expression, _ := strings.Cut(v.Str(), "{{")
		for _, word := range identifier().FindAllString(expression, -1) {
			for _, secret := range fields[word] {
				secrets[secret] = true
			}
		}
		return true
	})
	return slices.Sorted(maps.Keys(secrets))
}
