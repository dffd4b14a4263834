package check

import (
	"slices"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/model/catalog"
)

const mapperAdvice = `Write it like {"mappingMode": "defineBelow", "value": {"column": …}, "matchingColumns": [], "schema": […]}.`

var resourceMapper = &Rule{
	Code: "resource-mapper", Severity: Error, Area: Nodes,
	Doc: "A mapping of columns has a `mappingMode`, its values under `value`, and for an update the key in `matchingColumns`. " +
		"n8n refuses to publish one that lacks a field which its `schema` requires, or has a value of another type. " +
		"One that nobody has filled in yet is, like a missing credential, only a warning until the workflow is checked against its instance.",
	param: func(p *pass, n *node, param *catalog.Param) {
		if param.Type != "resourceMapper" || param.Value.Absent() || catalog.IsExpression(param.Value) || n.followsFromStray(param) {
			return
		}
		v := param.Value
		path := param.Path()
		purpose := param.TypeOptions.Get("resourceMapper", "mode").Str()
		mode := v.Get("mappingMode")
		modes := []string{"defineBelow", "autoMapInputData"}
		values := v.Get("value")
		defined := mode.Str() != "autoMapInputData"
		// This is how the editor leaves a mapping until someone picks a table and its columns.
		blank := p.awaitsSetup() && saysNothing(values) && saysNothing(v.Get("matchingColumns")) && v.Get("schema").Is(jsontree.Array)
		switch {
		case !v.Is(jsontree.Object), mode == nil && (purpose != "map" || values == nil && v.Len() > 0):
			p.report(n, path, "%q is not a mapping of columns.", param.Name).advise(mapperAdvice)
		case mode != nil && isFixed(mode) && !slices.Contains(modes, mode.Str()):
			p.report(n, path.Key("mappingMode"), "%s is not a mappingMode.", show(mode)).offerChoices(n, path.Key("mappingMode"), mode.Str(), modes)
		case defined && !saysNothing(values) && !values.Is(jsontree.Object) && !catalog.IsExpression(values):
			p.report(n, path.Key("value"), "The values of %q must be an object, but are %s.", param.Name, values.Kind()).advise(mapperAdvice)
		case defined && v.Has("schema") && !v.Get("schema").Is(jsontree.Array):
			p.report(n, path.Key("schema"), "The schema of %q must be a list, but is %s.", param.Name, v.Get("schema").Kind()).advise(mapperAdvice)
		case defined && lacksSheetSchema(n, v):
			p.report(n, path, "%q has no schema, which the node compares with the sheet.", param.Name).
				advise(`List each column in "schema", as in [{"id": "email", "displayName": "email", "type": "string"}].`)
		case defined && saysNothing(values) && n.isBuiltIn("googleSheets"):
			p.report(n, path, "%q has no values to write.", param.Name).warnIf(purpose == "add" || blank).advise(mapperAdvice)
		case (purpose == "update" || purpose == "upsert") && saysNothing(v.Get("matchingColumns")) && n.isBuiltIn("googleSheets", "postgres", "airtable"):
			p.report(n, path.Key("matchingColumns"), "%q names no column to match on.", param.Name).warnIf(blank).advise(`Name the key, as in "matchingColumns": ["id"].`)
		}
		if defined && !catalog.IsExpression(values) && (values.Is(jsontree.Object) || values.Is(jsontree.Null)) {
			checkMappedFields(p, n, param, purpose == "add")
		}
	},
}

// sheetSchemaFrom is the version of Google Sheets that began to read the schema when it adds rows.
const sheetSchemaFrom = 4.4

func lacksSheetSchema(n *node, mapping *jsontree.Value) bool {
	operation := n.config.Value("operation").Str()
	schema := mapping.Get("schema")
	return n.isBuiltIn("googleSheets") && n.config.Version >= sheetSchemaFrom && (operation == "append" && schema.Len() == 0 || operation == "appendOrUpdate" && schema == nil)
}

func checkMappedFields(p *pass, n *node, param *catalog.Param, adding bool) {
	values := param.Value.Get("value")
	for _, field := range param.Value.Get("schema").Items() {
		id := field.Get("id").Text()
		fieldType := field.Get("type").Str()
		value := values.Get(id)
		switch {
		case value == nil && adding && field.Get("required").True():
			p.report(n, param.Path().Key("value").Key(id), "The required field %s has no value.", quote(id)).advise("Give it one.")
		case value.Absent() || !isFixed(value):
		case !converts(value, fieldType),
			fieldType == "options" && !slices.ContainsFunc(field.Get("options").Items(), func(o *jsontree.Value) bool { return jsontree.Equal(o.Get("value"), value) }):
			p.report(n, param.Path().Key("value").Key(id), "The field %s must be %s.", quote(id), describeFieldType(fieldType)).
				advise("Change the value, or the field's type in the schema.")
		}
	}
}
