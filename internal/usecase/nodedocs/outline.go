package nodedocs

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/model/catalog"
)

// An outline is what one version shows: a form for each operation.
type outline struct {
	forms map[operationKey]form
	// defaults is what a node gets that names neither resource nor operation.
	defaults operationKey
}

type operationKey struct{ resource, operation string }

func (k operationKey) String() string { return strings.Trim(k.resource+"/"+k.operation, "/") }

type form struct {
	fields          map[string]*field // by path
	credentials     []string
	inputs, outputs string
}

// A field sums up the properties that can appear at one path.
type field struct {
	name, title              string
	types, defaults, options []string
	required, empty, open    bool
	// acts is set for a switch that is on, a choice or a number that applies to every node without being written.
	acts bool
}

func (v view) outline() outline {
	o := outline{forms: map[operationKey]form{}, defaults: operationKey{v.selected(resourceName), v.selected(operationName)}}
	for _, group := range v.operations() {
		if len(group.Operations) == 0 {
			group.Operations = []string{""}
		}
		for _, operation := range group.Operations {
			if narrowed, err := v.narrow(group.Resource, operation); err == nil {
				o.forms[operationKey{group.Resource, operation}] = narrowed.reach().form()
			}
		}
	}
	if len(o.forms) == 0 {
		o.forms[operationKey{}] = v.reach().form()
	}
	return o
}

func (o outline) keep(resource, operation string) {
	maps.DeleteFunc(o.forms, func(k operationKey, _ form) bool {
		return resource != "" && k.resource != resource || operation != "" && k.operation != operation
	})
}

// find returns the form for an operation of either outline. Where only one of them has resources, or
// operations at all, the other's form is that of the default.
func (o outline) find(key operationKey, other outline) (form, bool) {
	if f, ok := o.forms[key]; ok {
		return f, true
	}
	translate := func(part *string, own, others string) {
		if own == "" && *part == others || others == "" && *part == "" {
			*part = own
		}
	}
	translate(&key.resource, o.defaults.resource, other.defaults.resource)
	translate(&key.operation, o.defaults.operation, other.defaults.operation)
	f, ok := o.forms[key]
	return f, ok
}

func (r reach) form() form {
	f := form{fields: map[string]*field{}, inputs: portList(r.Inputs()), outputs: portList(r.Outputs())}
	for _, use := range r.Description.Credentials {
		if r.possible(use.Display, true) {
			f.credentials = appendNew(f.credentials, use.Name)
		}
	}
	r.walk(func(path string, p *catalog.Property, when []string) {
		if r.chosen.Has(path) {
			return
		}
		if f.fields[path] == nil {
			f.fields[path] = &field{name: p.Name, title: p.DisplayName}
		}
		sum, value := f.fields[path], `""`
		if !blank(p.Default) {
			value = p.Default.String()
		}
		sum.types = appendNew(sum.types, p.Type)
		sum.defaults = appendNew(sum.defaults, value)
		sum.required = sum.required || p.Required
		sum.empty = sum.empty || blank(p.Default)
		sum.acts = sum.acts || path == p.Name && len(when) == 0 && hasActiveDefault(p)
		sum.open = sum.open || len(p.Choices) == 0 || p.LoadsChoices()
		for _, choice := range r.choices(p, path == p.Name) {
			sum.options = append(sum.options, choice.Value.Text())
		}
	})
	return f
}

func hasActiveDefault(p *catalog.Property) bool {
	switch p.Type {
	case "boolean":
		return p.Default.True()
	case "options", "number":
		return !slices.Contains([]string{"", "0", "none"}, p.Default.Text())
	}
	return false
}

func portList(ports []catalog.Port, _ bool) string {
	var types []string
	for _, port := range ports {
		types = append(types, port.Type)
	}
	return cmp.Or(strings.Join(types, ", "), "none")
}
