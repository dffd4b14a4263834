package check

import (
	"cmp"

	"github.com/sluice-mcp/sluice/internal/analysis/itemshape"
	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/model/nodefacts"
)

var conditionType = &Rule{
	Code: "condition-type", Severity: Error, Area: Expressions,
	Doc: "A condition with strict type validation fails with \"Wrong type\" when an expression gives another type than the operator takes, " +
		"such as a number that Edit Fields stored as a string, or a query parameter. Loose validation converts texts, but no lists or objects.",
	node: eachScript(func(p *pass, n *node, s *flowScript) {
		if s.text.param.Type != "filter" || !s.isWhole() || s.text.hasWrongMember {
			return
		}
		operator := s.holder(n).Get("operator")
		want := operator.Get("type").Str()
		switch {
		case !operatorIsKnown(operator):
			return
		case s.key() == "rightValue" && !truthy(operator.Get("singleValue")):
			want = cmp.Or(operator.Get("rightType").Str(), want)
		case s.key() != "leftValue":
			return
		}
		kind := nodefacts.KindOfType(want)
		value := s.types.Result()
		if kind == jsontree.Missing || !isKnown(value) || !value.IsData() || value.Is(kind) {
			return
		}
		strict := s.text.param.Value.Get("options", "typeValidation").Str() == "strict"
		if !strict && (kind == jsontree.Bool || mayConvert(value, kind)) {
			return
		}
		f := p.report(n, s.text.path, "%s is %s, but the condition takes %s.", s.spell(s.Expression()), describe(value), kind).
			warnIf(value.KindCertainty() != itemshape.Closed || !n.inUse())
		if conversion := conversions[kind]; conversion != "" && !value.Is(jsontree.Object) && !value.Is(jsontree.Array) {
			f.advise("Change the operator's type, or convert the value with %s.", conversion)
		} else {
			f.advise("Change the operator's type.")
		}
	}),
}

var conversions = map[jsontree.Kind]string{jsontree.String: ".toString()", jsontree.Number: ".toNumber()", jsontree.Bool: ".toBoolean()"}

// mayConvert reports whether n8n can turn some values of a shape into another kind, as its type-validation.ts does.
func mayConvert(value *itemshape.Shape, to jsontree.Kind) bool {
	switch {
	case value.Is(to), value.Is(jsontree.String), to == jsontree.String:
		return true
	case to == jsontree.Number, to == jsontree.Bool:
		// A list of one number counts as that number.
		return !value.Is(jsontree.Object) && !value.Element.Is(jsontree.Object)
	}
	return false
}
