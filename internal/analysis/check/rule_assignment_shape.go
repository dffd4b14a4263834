package check

import (
	"slices"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/model/catalog"
	"github.com/sluice-mcp/sluice/internal/model/nodefacts"
	"github.com/sluice-mcp/sluice/internal/transform/edit"
)

const assignmentAdvice = `Write it like {"assignments": [{"name": "total", "value": 1, "type": "number"}]}.`

var assignmentTypes = []string{"string", "number", "boolean", "array", "object", "binary"}

var assignmentShape = &Rule{
	Code: "assignment-shape", Severity: Error, Area: Nodes,
	Doc: "Edit Fields reads its fields from `assignments.assignments`, and sets none if they are anywhere else. " +
		"It fails on a field without a `type`, or with a value that it cannot convert to that type.",
	param: func(p *pass, n *node, param *catalog.Param) {
		v := param.Given
		if param.Type != "assignmentCollection" || saysNothing(v) || catalog.IsExpression(v) {
			return
		}
		path := param.Path()
		list := v.Get("assignments")
		if !list.Is(jsontree.Array) && !catalog.IsExpression(list) {
			f := p.report(n, path, "%q has no list under the key \"assignments\".", param.Name).advise(assignmentAdvice)
			if v.Is(jsontree.Object) {
				v = v.Get(soleStranger(v))
			}
			if v.At(0).Has("name") {
				f.fix(High, edit.Set(n.name, path, jsontree.NewObject().Set("assignments", v.Clone())))
			}
		}
		for i, field := range list.Items() {
			checkAssignment(p, n, path.Key("assignments").Index(i), field)
		}
	},
}

func checkAssignment(p *pass, n *node, path jsontree.Path, field *jsontree.Value) {
	name := field.Get("name")
	value := field.Get("value")
	fieldType := field.Get("type")
	stranger := soleStranger(field, "id", "name", "value", "type")
	switch {
	case name.Absent(), value == nil && stranger != "":
		key := "value"
		if name.Absent() {
			key = "name"
		}
		f := p.report(n, path, "A field to set has no %q.", key).advise(assignmentAdvice)
		if stranger != "" {
			f.fix(Medium, moveValue(n, path.Key(stranger), path.Key(key), field.Get(stranger))...)
		}
	case value.Absent(), catalog.IsExpression(fieldType):
	case !fieldType.Is(jsontree.String):
		f := p.report(n, path.Key("type"), "The field %s has no type.", show(name)).advise(assignmentAdvice)
		if isFixed(value) {
			f.fix(High, edit.Set(n.name, path.Key("type"), jsontree.NewString(nodefacts.TypeName(value.Kind()))))
		}
	case isFixed(value) && !converts(value, fieldType.Str()) && !truthy(n.config.Value("options", "ignoreConversionErrors")):
		p.report(n, path.Key("value"), "The value of the field %s is not %s.", show(name), describeFieldType(fieldType.Str())).advise("Change the value or the type.")
	case !slices.Contains(assignmentTypes, fieldType.Str()):
		p.report(n, path.Key("type"), "The field %s has the unknown type %s.", show(name), show(fieldType)).
			warnIf(true).offerChoices(n, path.Key("type"), fieldType.Str(), assignmentTypes)
	}
}
