package check

import (
	"math"
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/js"
	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/model/catalog"
	"github.com/sluice-mcp/sluice/internal/transform/edit"
)

var valueType = &Rule{
	Code: "value-type", Severity: Error, Area: Nodes,
	Doc: "n8n hands a parameter to the node as it is written. The string \"false\" counts as true, a word where a number belongs becomes NaN, " +
		"and an object where text belongs becomes \"[object Object]\".",
	param: func(p *pass, n *node, param *catalog.Param) {
		want := wantedKind(param)
		v := param.Given
		if want == jsontree.Missing {
			return
		}
		f := p.report(n, param.Path(), "%q must be %s, but is %s.", param.Name, want, v.Kind())
		// Below the root, many a text field is passed on to a service that takes JSON.
		f.warnIf(param.Type == "string" && !param.Multiple && param.Scope != n.config.Root && (v.Is(jsontree.Array) || strings.HasSuffix(strings.ToLower(param.Name), "value")))
		meant := respell(v, want)
		switch {
		case meant != nil:
		case want == jsontree.Array && !strings.Contains(v.Str(), ","):
			meant = jsontree.NewArray(v.Clone())
		case v.Len() == 1 && v.At(0).Is(want):
			meant = v.At(0).Clone()
		case param.Type == "options" && v.Get("value").Is(want):
			meant = v.Get("value").Clone()
		case param.Type == "options" && want == jsontree.String && v.Kind() < jsontree.Array:
			meant = jsontree.NewString(v.Text())
		case want == jsontree.Bool && (v.Text() == "0" || v.Text() == "1"):
			meant = jsontree.NewBool(v.Text() == "1")
		}
		if meant == nil {
			f.advise("Write it as %s, or as an expression that gives one.", want)
			return
		}
		f.advise("Write it as %s.", want).fix(High, edit.Set(n.name, param.Path(), meant))
	},
}

// wantedKind returns the kind that the value should have, if it has another and that matters. Else it returns Missing.
func wantedKind(param *catalog.Param) jsontree.Kind {
	v := param.Given
	if v.Absent() || v.Is(jsontree.String) && (v.Str() == "" || !isFixed(v)) && param.Type != "collection" || param.Type == "fixedCollection" {
		return jsontree.Missing
	}
	want := v.Kind()
	harmless := false
	switch {
	case param.Multiple, param.Type == "multiOptions":
		want = jsontree.Array
		harmless = saysNothing(v) || catalog.IsExpression(v) || jsontree.Equal(v, param.Default)
	case param.Type == "collection":
		want = jsontree.Object
		harmless = saysNothing(v)
	case param.Name == "value1", param.Name == "value2":
		// The first If, Filter and Switch compare these as they are.
	case param.Type == "boolean":
		// Conditions compare strictly, whereas the node only asks whether it is true.
		want = jsontree.Bool
		harmless = !v.Is(want) && (v.Text() == "true" || v.Text() == "1" || v.Is(jsontree.Number) && v.Text() == "0") && !param.Scope.Properties.Steers(param.Name)
	case param.Type == "number":
		want = jsontree.Number
		harmless = v.Is(jsontree.String) && !math.IsNaN(js.ToNumber(v))
	case param.Type == "options":
		if v.Kind() >= jsontree.Array {
			want = jsontree.String
			harmless = saysNothing(v)
		} else if i := slices.IndexFunc(param.Choices, func(c catalog.Choice) bool { return c.Value.Text() == v.Text() }); i >= 0 {
			want = param.Choices[i].Value.Kind()
			harmless = v.Is(want) || !param.Scope.Properties.Steers(param.Name)
		}
	case param.Type == "string", param.Type == "dateTime", param.Type == "color":
		want = jsontree.String
		harmless = v.Kind() < jsontree.Array || saysNothing(v) || param.ValidateType == "array" || param.ValidateType == "object"
	}
	if harmless || v.Is(want) {
		return jsontree.Missing
	}
	return want
}
