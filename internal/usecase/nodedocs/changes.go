package nodedocs

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/suggest"
)

// Change is one difference between two versions.
type Change struct {
	Kind     string `json:"kind"`
	Property string `json:"property,omitzero"`
	From     string `json:"from,omitzero"`
	To       string `json:"to,omitzero"`
	// Default is what a new parameter does to a node that does not set it.
	Default string `json:"default,omitzero"`
	// Breaking is set where a node that only has its typeVersion raised may fail or behave differently.
	Breaking bool `json:"breaking,omitzero"`
	// Operations names those affected, as resource/operation. It is left out if all are.
	Operations string `json:"operations,omitzero"`
	Action     string `json:"action,omitzero"`
}

// The kinds of change.
const (
	added, removed, moved            = "added", "removed", "moved"
	typeChanged, defaultChanged      = "typeChanged", "defaultChanged"
	nowRequired, nowOptional         = "nowRequired", "nowOptional"
	optionsAdded, optionsRemoved     = "optionsAdded", "optionsRemoved"
	operationAdded, operationRemoved = "operationAdded", "operationRemoved"
	authAdded, authRemoved           = "authAdded", "authRemoved"
	inputsChanged, outputsChanged    = "inputsChanged", "outputsChanged"
)

// changesBetween lists the differences, breaking ones first. One that several operations share is listed once.
func changesBetween(before, after outline) []Change {
	changes, where := []Change{}, map[Change][]string{}
	keys := slices.Concat(slices.Collect(maps.Keys(before.forms)), slices.Collect(maps.Keys(after.forms)))
	slices.SortFunc(keys, func(a, b operationKey) int {
		return cmp.Or(cmp.Compare(a.resource, b.resource), cmp.Compare(a.operation, b.operation))
	})
	compared := 0
	for _, key := range slices.Compact(keys) {
		old, had := before.find(key, after)
		current, has := after.find(key, before)
		var found []Change
		switch {
		case had && has:
			found = old.changesTo(current)
			compared++
		case key == operationKey{}:
		case had:
			found = []Change{{Kind: operationRemoved, Breaking: true}}
		default:
			found = []Change{{Kind: operationAdded}}
		}
		for _, change := range found {
			if where[change] == nil {
				changes = append(changes, change)
			}
			where[change] = appendNew(where[change], key.String())
		}
	}
	for i, change := range changes {
		if list := where[change]; len(list) < compared || change.Kind == operationAdded || change.Kind == operationRemoved {
			changes[i].Operations = strings.Join(list, ", ")
		}
	}
	from, to := before.defaults, after.defaults
	for _, c := range []Change{{Property: resourceName, From: from.resource, To: to.resource}, {Property: operationName, From: from.operation, To: to.operation}} {
		if c.From != c.To && c.From != "" && c.To != "" {
			changes = append(changes, Change{Kind: defaultChanged, Property: c.Property, From: fmt.Sprintf("%q", c.From), To: fmt.Sprintf("%q", c.To), Breaking: true})
		}
	}
	harmless := slices.DeleteFunc(slices.Clone(changes), func(c Change) bool { return c.Breaking })
	return append(breaking(changes), harmless...)
}

func (f form) changesTo(next form) []Change {
	var changes []Change
	gone, fresh := f.onlyPaths(next), next.onlyPaths(f)
	for _, path := range gone {
		old := f.fields[path]
		i := slices.IndexFunc(fresh, func(other string) bool {
			return next.fields[other].name == old.name || next.fields[other].title == old.title && slices.Equal(next.fields[other].types, old.types)
		})
		if i < 0 {
			changes = append(changes, Change{Kind: removed, Property: path, Breaking: true})
			continue
		}
		changes = append(changes, Change{Kind: moved, Property: path, To: fresh[i], Breaking: true})
		changes = append(changes, old.changesTo(next.fields[fresh[i]], fresh[i])...)
		fresh = slices.Delete(fresh, i, i+1)
	}
	for _, path := range fresh {
		now := next.fields[path]
		change := Change{Kind: added, Property: path, To: spell(now.types), Breaking: now.required && now.empty && path == now.name}
		if now.acts {
			change.Default = spell(now.defaults)
			change.Breaking = true
		}
		changes = append(changes, change)
	}
	for _, path := range slices.Sorted(maps.Keys(f.fields)) {
		if now := next.fields[path]; now != nil {
			changes = append(changes, f.fields[path].changesTo(now, path)...)
		}
	}
	if names := without(f.credentials, next.credentials); names != "" {
		changes = append(changes, Change{Kind: authRemoved, From: names, Breaking: true})
	}
	if names := without(next.credentials, f.credentials); names != "" {
		changes = append(changes, Change{Kind: authAdded, To: names})
	}
	if f.inputs != next.inputs {
		changes = append(changes, Change{Kind: inputsChanged, From: f.inputs, To: next.inputs, Breaking: true})
	}
	if f.outputs != next.outputs {
		changes = append(changes, Change{Kind: outputsChanged, From: f.outputs, To: next.outputs, Breaking: true})
	}
	return changes
}

// onlyPaths lists the paths that the other form lacks, without those inside one of them.
func (f form) onlyPaths(other form) []string {
	var paths []string
	for _, path := range slices.Sorted(maps.Keys(f.fields)) {
		inside := func(outer string) bool {
			return strings.HasPrefix(path, outer+".") || strings.HasPrefix(path, outer+"[")
		}
		if other.fields[path] == nil && !slices.ContainsFunc(paths, inside) {
			paths = append(paths, path)
		}
	}
	return paths
}

func (f *field) changesTo(next *field, path string) []Change {
	var changes []Change
	add := func(kind, from, to string, breaks bool) {
		changes = append(changes, Change{Kind: kind, Property: path, From: from, To: to, Breaking: breaks})
	}
	if spell(f.types) != spell(next.types) {
		add(typeChanged, spell(f.types), spell(next.types), without(f.types, next.types) != "")
	} else if without(f.defaults, next.defaults) != "" {
		// Inside a collection only what is written exists, so a default there changes nothing.
		add(defaultChanged, spell(f.defaults), spell(next.defaults), path == f.name || strings.Count(path, ".") > 1)
	}
	if !f.required && next.required {
		add(nowRequired, "", "", next.empty)
	} else if f.required && !next.required {
		add(nowOptional, "", "", false)
	}
	if !f.open && !next.open {
		if values := without(f.options, next.options); values != "" {
			add(optionsRemoved, values, "", true)
		}
		if values := without(next.options, f.options); values != "" {
			add(optionsAdded, "", values, false)
		}
	}
	return changes
}

func spell(values []string) string {
	return suggest.Cut(strings.Join(slices.Compact(slices.Sorted(slices.Values(values))), " | "), 400)
}

func without(values, others []string) string {
	return spell(slices.DeleteFunc(slices.Clone(values), func(value string) bool { return slices.Contains(others, value) }))
}
