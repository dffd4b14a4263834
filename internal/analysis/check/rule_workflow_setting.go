package check

import (
	"maps"
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/suggest"
	"github.com/sluice-mcp/sluice/internal/transform/edit"
)

type settingForm struct {
	kind    jsontree.Kind
	choices string
}

var settingForms = map[string]settingForm{
	"executionOrder": {jsontree.String, "v1 v0"}, "timezone": {jsontree.String, ""}, "errorWorkflow": {jsontree.String, ""},
	"executionTimeout": {jsontree.Number, ""}, "saveExecutionProgress": {jsontree.Bool, ""}, "saveManualExecutions": {jsontree.Bool, ""},
	"saveDataErrorExecution": {jsontree.String, "all none"}, "saveDataSuccessExecution": {jsontree.String, "all none"},
	"callerPolicy": {jsontree.String, "any none workflowsFromAList workflowsFromSameOwner"}, "callerIds": {jsontree.String, ""},
	"timeSavedMode": {jsontree.String, "fixed dynamic"}, "timeSavedPerExecution": {jsontree.Number, ""},
	"availableInMCP": {jsontree.Bool, ""}, "customTelemetryTags": {jsontree.Array, ""}, "credentialResolverId": {jsontree.String, ""},
	"binaryMode": {jsontree.String, "separate combined"}, "redactionPolicy": {jsontree.String, "none non-manual manual-only all"},
}

var workflowSetting = &Rule{
	Code: "workflow-setting", Severity: Error, Area: Structure, Profile: Minimal,
	Doc: "n8n's API refuses a setting that it does not know or a value of the wrong kind. " +
		"A name that is like no known one is a warning, as a newer n8n may have it.",
	workflow: func(p *pass) {
		for key, value := range p.workflow.Settings().Members() {
			path := jsontree.Keys("settings", key)
			form, known := settingForms[key]
			choices := strings.Fields(form.choices)
			switch {
			case value.Absent():
			case !known:
				f := p.report(nil, path, "There is no setting %s.", quote(key))
				if meant, ok := suggest.Nearest(key, slices.Sorted(maps.Keys(settingForms))); ok && !p.workflow.Settings().Has(meant) {
					f.advise("Did you mean %q?", meant).fix(Medium, changeSetting(key, jsontree.NewNull()), changeSetting(meant, value))
				} else {
					f.warnIf(!p.mustBeSaved())
				}
			case value.Is(jsontree.String) && (value.Str() == "" || value.Str() == "DEFAULT") &&
				(!p.mustBeSaved() || form == settingForm{kind: jsontree.String}): // how the editor leaves one unset
			case len(choices) > 0 && !slices.Contains(choices, value.Str()):
				p.report(nil, path, "%s is not a choice of %s.", show(value), key).advise("Use one of %s.", suggest.List(choices))
			case !value.Is(form.kind):
				f := p.report(nil, path, "%s must be %s, but is %s.", key, form.kind, show(value))
				if meant := respell(value, form.kind); meant != nil {
					f.fix(High, changeSetting(key, meant))
				}
			}
		}
	},
}

func changeSetting(key string, value *jsontree.Value) edit.Operation {
	return edit.Operation{Type: "updateSettings", Settings: jsontree.NewObject().Set(key, value.Clone())}
}
