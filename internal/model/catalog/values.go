package catalog

import (
	"slices"
	"strconv"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
)

// IsExpression reports whether n8n evaluates the value.
func IsExpression(v *jsontree.Value) bool { return strings.HasPrefix(v.Str(), "=") }

// IsComputed reports whether only a run can tell the value. The editor often marks plain text as an expression.
func IsComputed(v *jsontree.Value) bool { return IsExpression(v) && strings.Contains(v.Str(), "{{") }

// Literal is the text of a value that is not computed. A number has one text, whether it is written 5 or 5.0.
func Literal(v *jsontree.Value) string {
	if whole, isWhole := v.Int(); isWhole {
		return strconv.Itoa(whole)
	}
	return strings.TrimPrefix(v.Text(), "=")
}

var filterDefaults = jsontree.MustParse(`{"caseSensitive":true,"leftValue":"","typeValidation":"strict","version":1}`)

// effective is the value that a simple parameter takes.
func (p *Property) effective(given *jsontree.Value) *jsontree.Value {
	value := given
	switch {
	case p.Type == "resourceLocator" && p.Default.Is(jsontree.Object):
		if given == nil {
			value = overlay(jsontree.NewObject().Set("__rl", yes), p.Default)
		}
	case p.Type == "filter" && given.Is(jsontree.Object):
		value = overlay(jsontree.NewObject(), given)
		if given.Get("combinator").Absent() {
			value.Set("combinator", jsontree.NewString("and"))
		}
		value.Set("options", overlay(filterDefaults.Clone(), given.Get("options")))
	case given == nil, given.Absent() && !slices.Contains([]string{"boolean", "number", "options"}, p.Type):
		value = p.Default
	}
	if p.NoExpression && IsExpression(value) && !onlyFromAI(value.Str()) {
		return jsontree.NewString(value.Str()[1:])
	}
	return value
}

func overlay(base, over *jsontree.Value) *jsontree.Value {
	for key, value := range over.Members() {
		base.Set(key, value)
	}
	return base
}

// onlyFromAI reports whether an expression is one $fromAI call, which n8n allows where others are not.
func onlyFromAI(expression string) bool {
	inner, opened := strings.CutPrefix(strings.TrimSpace(expression[1:]), "{{")
	inner, closed := strings.CutSuffix(inner, "}}")
	inner = strings.TrimSpace(strings.Replace(inner, "/*n8n-auto-generated-fromAI-override*/", "", 1))
	return opened && closed && strings.HasPrefix(strings.ToLower(inner), "$fromai(") && strings.HasSuffix(inner, ")")
}
