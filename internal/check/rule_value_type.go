package check

import (
	"math"

	"github.com/sluice-mcp/sluice/internal/catalog"
	"github.com/sluice-mcp/sluice/internal/js"
	"github.com/sluice-mcp/sluice/internal/jsontree"
)

var valueType = &Rule{
	Code: "value-type", Severity: Error, Area: Nodes,
	Doc: "n8n hands a parameter to the node as it is written. The string \"false\" counts as true, and a word where a number belongs becomes NaN.",
	param: func(p *pass, n *node, param *catalog.Param) {
		v := param.Value
		if param.Given.Absent() || catalog.IsExpression(v) || param.Multiple || v.Is(jsontree.String) && v.Str() == "" {
			return
		}
		var want jsontree.Kind
		switch {
		case param.Type == "boolean" && !v.Is(jsontree.Bool):
			want = jsontree.Bool
		case param.Type == "number" && math.IsNaN(js.ToNumber(v)):
			want = jsontree.Number
		case param.Type == "multiOptions" && !v.Is(jsontree.Array):
			want = jsontree.Array
		case param.Composite() && !param.Given.Is(jsontree.Object):
			want = jsontree.Object
		default:
			return
		}
		p.report(n, param.Path(), "%q must be %s, but is %s.", param.Name, want, show(param.Given))
	},
}
