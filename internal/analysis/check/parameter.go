package check

import (
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/suggest"
	"github.com/sluice-mcp/sluice/internal/model/catalog"
	"github.com/sluice-mcp/sluice/internal/transform/edit"
)

func (n *node) isBuiltIn(names ...string) bool { return n.config.Description.IsBuiltIn(names...) }

// saysNothing reports whether the value is missing, null, or an empty string, list or object.
func saysNothing(v *jsontree.Value) bool {
	return v.Text() == "" && v.Len() == 0
}

// isFixed reports whether n8n takes the value as it is written, and the author meant it to.
// Braces without their "=" are a fault of their own.
func isFixed(v *jsontree.Value) bool {
	return !catalog.IsExpression(v) && !strings.Contains(v.Str(), "{{")
}

// moveValue is the edit that gives a value another place in its node.
func moveValue(n *node, from, to jsontree.Path, value *jsontree.Value) []edit.Operation {
	return []edit.Operation{edit.Remove(n.name, from), edit.Set(n.name, to, value.Clone())}
}

// offerChoices lists the choices for the value at the path, and repairs it if one of them is near.
func (f *Finding) offerChoices(n *node, path jsontree.Path, written string, choices []string) {
	f.advise("%s The choices are %s.", suggest.DidYouMean(written, choices), suggest.List(choices))
	if nearest, ok := suggest.Nearest(written, choices); ok {
		f.fix(Medium, edit.Set(n.name, path, jsontree.NewString(nearest)))
	}
}

// soleStranger returns the object's only key that is not among the known ones, or "".
func soleStranger(object *jsontree.Value, known ...string) string {
	others := slices.DeleteFunc(slices.Clone(object.Keys()), func(key string) bool { return slices.Contains(known, key) })
	if len(others) != 1 {
		return ""
	}
	return others[0]
}

// n8nChecks reports whether n8n's own check reaches the parameter: at the root, or in a fixed collection there.
func n8nChecks(n *node, param *catalog.Param) bool {
	scope := param.Scope
	return (scope == n.config.Root || scope.Group != nil && scope.Parent.Scope == n.config.Root) && param.Shown()
}

func isMissing(param *catalog.Param) bool {
	switch {
	case !param.Required:
		return false
	case param.TypeOptions.Has("multipleValues"):
		return slices.ContainsFunc(param.Value.Items(), func(v *jsontree.Value) bool { return isEmpty(param.Property, v) })
	}
	return isEmpty(param.Property, param.Value)
}

// isMalformed reports whether another rule finds fault with the form of the parameter or of the entry that it is in.
func isMalformed(param *catalog.Param) bool {
	entry := param.Scope.Given
	return !entry.Absent() && !entry.Is(jsontree.Object) || isLocator(param.Property) && locatorLacksValue(param.Given)
}

// isEmpty is n8n's own test for a missing value.
func isEmpty(property *catalog.Property, v *jsontree.Value) bool {
	switch {
	case isLocator(property):
		if v.Is(jsontree.Object) {
			v = v.Get("value")
			if v.Is(jsontree.Number) {
				return false
			}
		}
		return !truthy(v)
	case property.Type == "multiOptions":
		return v.Is(jsontree.Array) && v.Len() == 0
	case property.Type == "string", property.Type == "dateTime", property.Type == "options":
		return v == nil || v.Is(jsontree.String) && v.Str() == ""
	}
	return false
}

func truthy(v *jsontree.Value) bool {
	switch v.Kind() {
	case jsontree.Array, jsontree.Object:
		return true
	case jsontree.Number:
		f, _ := v.Float()
		return f != 0
	default:
		return v.True() || v.Str() != ""
	}
}

func isLocator(property *catalog.Property) bool {
	return property.Type == "resourceLocator" || property.Type == "workflowSelector" || property.Type == "agentSelector"
}

func formAdvice(param *catalog.Param) string {
	if isLocator(param.Property) {
		return `Set it like {"__rl": true, "mode": "id", "value": "…"}.`
	}
	if len(param.Groups) > 0 {
		return groupAdvice(param, &param.Groups[0])
	}
	return "Give it a value."
}

// isBlankText is also true of an expression with nothing in it.
func isBlankText(v *jsontree.Value) bool {
	return v.Absent() || v.Is(jsontree.String) && strings.TrimSpace(strings.TrimPrefix(v.Str(), "=")) == ""
}
