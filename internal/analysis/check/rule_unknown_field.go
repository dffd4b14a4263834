package check

import (
	"cmp"
	"maps"
	"slices"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/suggest"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
	"github.com/sluice-mcp/sluice/internal/transform/edit"
)

var (
	// harmlessFields are taken by n8n's API, or left out of a save without loss.
	harmlessFields = []string{"issues", "createdAt", "updatedAt"}
	// leftoverFields are what n8n's editor and its template site leave on a node. Only the API minds them.
	leftoverFields = []string{"cid", "creator", "color", "pinData", "extendsCredential", "rewireOutputLogTo"}
)

// fieldAliases are names for a node's fields that are too far off to be found by spelling.
var fieldAliases = map[string]string{
	"params": "parameters", "config": "parameters", "version": "typeVersion", "maxRetries": "maxTries", "retries": "maxTries",
	"retry": "retryOnFail", "retryDelay": "waitBetweenTries", "retryInterval": "waitBetweenTries", "continueOnError": "continueOnFail",
	"description": "notes",
}

var unknownField = &Rule{
	Code: "unknown-field", Severity: Error, Area: Structure, Profile: Minimal, Folds: true,
	Doc: "n8n's API refuses a node with a field that it does not know, and its editor drops the field. " +
		"A misspelt setting, or a parameter beside `parameters`, is an error, as it never takes effect.",
	anyNode: func(p *pass, n *node) {
		for key, value := range n.JSON().Members() {
			if _, known := workflow.NodeFields[key]; known || value.Absent() || slices.Contains(harmlessFields, key) ||
				slices.Contains(leftoverFields, key) && !p.mustBeSaved() {
				continue
			}
			path := jsontree.Keys(key)
			f := p.report(n, path, "A node has no field %s.", quote(key))
			field, _ := suggest.Nearest(key, slices.Sorted(maps.Keys(workflow.NodeFields)))
			field = cmp.Or(fieldAliases[key], field)
			var meant jsontree.Path
			switch {
			case n.config != nil && n.config.Root.Param(key) != nil:
				meant = jsontree.Keys("parameters", key)
				f.advise("It is a parameter, and belongs at %s.", meant)
			case field != "" && field != "id" && value.Is(workflow.NodeFields[field]):
				meant = jsontree.Keys(field)
				f.advise("Did you mean %q?", field)
			case key == "settings" || key == "options":
				f.advise("Settings such as onError and retryOnFail stand on the node itself, and all else in parameters.")
				continue
			}
			if meant != nil && saysNothing(n.JSON().Find(meant)) {
				f.warnIf(field == "notes" && len(meant) == 1 && !p.mustBeSaved()).fix(Medium, edit.Remove(n.name, path), edit.Set(n.name, meant, value))
			} else {
				f.warnIf(!p.mustBeSaved()).fix(Low, edit.Remove(n.name, path))
			}
		}
	},
}
