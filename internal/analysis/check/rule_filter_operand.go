package check

import (
	"cmp"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/js"
	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/model/catalog"
	"github.com/sluice-mcp/sluice/internal/model/nodefacts"
	"github.com/sluice-mcp/sluice/internal/transform/edit"
)

var filterOperand = &Rule{
	Code: "filter-operand", Severity: Error, Area: Nodes,
	Doc: "A condition fails with \"Wrong type\" when a value is not of the operator's type, such as \"10\" for a number under strict validation. " +
		"n8n also checks the right value of an operation that takes none, unless the operator has `singleValue`.",
	param: func(p *pass, n *node, param *catalog.Param) {
		for path, condition := range conditionsOf(param) {
			if operatorIsKnown(condition.Get("operator")) {
				checkOperands(p, n, path, condition, param.Value.Get("options"))
			}
		}
	},
}

func checkOperands(p *pass, n *node, path jsontree.Path, condition, options *jsontree.Value) {
	operator := condition.Get("operator")
	filterType := operator.Get("type").Str()
	wrong := func(key, want string) {
		f := p.report(n, path.Key(key), "The condition's %s must be %s.", key, describeFieldType(want))
		v := condition.Get(key)
		meant := respell(v, nodefacts.KindOfType(want))
		switch {
		case catalog.IsExpression(v):
			f.advise("Text outside {{ }}, even a space, makes it a string.")
		case meant != nil:
			f.advise("Write it without quotes.").fix(High, edit.Set(n.name, path.Key(key), meant))
		default:
			f.advise("Change the value, or the operator's type.")
		}
	}
	if !isOperand(condition.Get("leftValue"), filterType, options) {
		wrong("leftValue", filterType)
	}
	right := condition.Get("rightValue")
	rightType := cmp.Or(operator.Get("rightType").Str(), filterType)
	if truthy(operator.Get("singleValue")) || isOperand(right, rightType, options) {
		return
	}
	due := catalog.FilterRightType(filterType, operator.Get("operation").Str())
	switch {
	case due == "":
		p.report(n, path.Key("operator"), "The operator takes no right value, but lacks \"singleValue\": true.").
			fix(High, edit.Set(n.name, path.Key("operator").Key("singleValue"), jsontree.NewBool(true)))
	case due != rightType && isOperand(right, due, options):
		p.report(n, path.Key("operator"), "The operator lacks \"rightType\": %q.", due).
			fix(High, edit.Set(n.name, path.Key("operator").Key("rightType"), jsontree.NewString(due)))
	default:
		wrong("rightValue", rightType)
	}
}

// isOperand reports whether n8n may accept the value for a comparison of the type.
func isOperand(v *jsontree.Value, filterType string, options *jsontree.Value) bool {
	kind := nodefacts.KindOfType(filterType)
	strict := kind != jsontree.Missing && options.Get("typeValidation").Str() == "strict"
	switch {
	case v.Absent(), !strict && filterType == "boolean":
		return true
	case catalog.IsExpression(v):
		return !strict || kind == jsontree.String || isBlankText(v) || strings.HasPrefix(v.Str(), "={{") && strings.HasSuffix(v.Str(), "}}") || js.ParseTemplate(v.Str()[1:]).Single
	case !isFixed(v), filterType == "number" && js.ToNumber(options.Get("version")) >= 3 && (isBlankText(v) || saysNothing(v)):
		return true
	}
	return converts(v, filterType) && (!strict || v.Is(kind))
}
