package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/suggest"
	"github.com/sluice-mcp/sluice/internal/model/catalog"
	"github.com/sluice-mcp/sluice/internal/transform/edit"
)

var collectionShape = &Rule{
	Code: "collection-shape", Severity: Error, Area: Nodes,
	Doc: "A fixed collection keeps its entries under the name of a group, as in `\"rules\": {\"values\": […]}`. n8n drops entries that are anywhere else, " +
		"and cannot load a workflow with an object where it expects a list of them.",
	param: func(p *pass, n *node, param *catalog.Param) {
		if len(param.Groups) == 0 {
			return
		}
		before := len(p.findings)
		checkGroups(p, n, param)
		least, _ := param.TypeOptions.Get("minRequiredFields").Int()
		most, _ := param.TypeOptions.Get("maxAllowedFields").Int()
		count := len(param.Children)
		switch {
		case least+most == 0 || len(p.findings) > before || !n8nChecks(n, param):
		case count < least && !n.followsFromStray(param):
			p.report(n, param.Path(), "%q needs at least %s.", param.Name, suggest.CountOrNo(least, "field")).advise("%s", groupAdvice(param, &param.Groups[0]))
		case most > 0 && count > most:
			p.report(n, param.Path(), "%q takes at most %s.", param.Name, suggest.CountOrNo(most, "field"))
		}
	},
}

func checkGroups(p *pass, n *node, param *catalog.Param) {
	given := param.Given
	first := &param.Groups[0]
	if saysNothing(given) {
		return
	}
	// The entries may stand where the group's name should.
	if !given.Is(jsontree.Object) || !slices.ContainsFunc(given.Keys(), func(key string) bool {
		return param.Group(key) != nil || !first.Fields.Declares(key) || given.Get(key).Kind() >= jsontree.Array
	}) {
		f := p.report(n, param.Path(), "The entries of %q are not under the name of a group.", param.Name).advise("%s", groupAdvice(param, first))
		if entries := asEntries(param, first, given); entries != nil && len(param.Groups) == 1 {
			f.fix(High, edit.Set(n.name, param.Path(), jsontree.NewObject().Set(first.Name, entries)))
		}
		return
	}
	reported := false
	for key, value := range given.Members() {
		path := param.Path().Key(key)
		group := param.Group(key)
		switch {
		case group == nil && (saysNothing(value) || reported):
		case group == nil:
			reported = true
			group = likelyGroup(param, key)
			f := p.report(n, path, "n8n ignores %s, which is not a group of %q.", quote(key), param.Name).advise("%s", groupAdvice(param, group))
			if value.Has(group.Name) && value.Len() == 1 {
				value = value.Get(group.Name)
			}
			if entries := asEntries(param, group, value); entries != nil && !given.Has(group.Name) {
				f.fix(Medium, moveValue(n, path, param.Path().Key(group.Name), entries)...)
			}
		case !areEntries(param, value):
			f := p.report(n, path, "%q of %q does not have the shape that n8n expects.", key, param.Name).advise("%s", groupAdvice(param, group))
			if entries := asEntries(param, group, value); entries != nil {
				f.fix(High, edit.Set(n.name, path, entries))
			}
		}
	}
}

func likelyGroup(param *catalog.Param, key string) *catalog.Group {
	var names []string
	for _, group := range param.Groups {
		names = append(names, group.Name)
	}
	if nearest, ok := suggest.Nearest(key, names); ok {
		return param.Group(nearest)
	}
	return &param.Groups[0]
}

func areEntries(param *catalog.Param, v *jsontree.Value) bool {
	if !param.Multiple {
		return v.Is(jsontree.Object) || saysNothing(v)
	}
	return v.Is(jsontree.Array) && !slices.ContainsFunc(v.Items(), func(entry *jsontree.Value) bool { return !entry.Is(jsontree.Object) })
}

// asEntries returns the value in the shape of the group, or nil if it does not hold the group's fields.
func asEntries(param *catalog.Param, group *catalog.Group, v *jsontree.Value) *jsontree.Value {
	entries := v.Clone()
	if !entries.Is(jsontree.Array) {
		entries = jsontree.NewArray(entries)
	}
	for _, entry := range entries.Items() {
		if len(entry.Keys()) == 0 || slices.ContainsFunc(entry.Keys(), func(key string) bool { return !group.Fields.Declares(key) }) {
			return nil
		}
	}
	switch {
	case param.Multiple && entries.Len() > 0:
		return entries
	case entries.Len() == 1:
		return entries.At(0)
	}
	return nil
}

// maxSketched is how many of a group's fields a message shows.
const maxSketched = 4

func groupAdvice(param *catalog.Param, group *catalog.Group) string {
	var fields []string
	for _, field := range group.Fields.List() {
		if sketch := fmt.Sprintf("%q: …", field.Name); !field.Decorative() && len(fields) < maxSketched && !slices.Contains(fields, sketch) {
			fields = append(fields, sketch)
		}
	}
	entry := "{" + strings.Join(fields, ", ") + "}"
	if param.Multiple {
		entry = "[" + entry + "]"
	}
	return fmt.Sprintf("Write %q: {%q: %s}.", param.Name, group.Name, entry)
}
