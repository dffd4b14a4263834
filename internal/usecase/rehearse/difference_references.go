package rehearse

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/lazy"
	"github.com/sluice-mcp/sluice/internal/model/catalog"
)

// itemReference matches $('Name').item.json.field and its kin. It captures the name, the choice of item, and the
// field in one of its two spellings.
var itemReference = lazy.Regexp(`\$\(\s*['"](.+?)['"]\s*\)\??\.(item|first\(\)|last\(\))\??\.json\b(?:\??\.(\w+)|(?:\?\.)?\[['"]([^'"]*)['"]\])?`)

// traceReferences rewrites the expressions in settings that are compared as they are written. Each reference gets
// one spelling, and names the node that the value comes from, also if it comes through the call of a sub-workflow.
func (sc *scope) traceReferences(settings *jsontree.Value) {
	settings.Walk(nil, func(_ jsontree.Path, v *jsontree.Value) bool {
		if catalog.IsExpression(v) {
			v.Replace(jsontree.NewString(itemReference().ReplaceAllStringFunc(v.Str(), sc.traced)))
		}
		return true
	})
}

func (sc *scope) traced(reference string) string {
	match := itemReference().FindStringSubmatch(reference)
	name, choice, field := match[1], match[2], cmp.Or(match[3], match[4])
	if sc.caller != nil && name == sc.start.Name() && field != "" {
		given := sc.caller.node.Parameters().Get("workflowInputs", "value", field).Str()
		given = strings.TrimSuffix(strings.TrimSuffix(strings.TrimPrefix(given, "={{ "), " }}"), " ?? undefined")
		if given != "" && itemReference().FindString(given) == given {
			return sc.caller.traced(given)
		}
	}
	traced := fmt.Sprintf("$('%s').%s.json", sc.giverOf(name), choice)
	if field != "" {
		traced += "." + field
	}
	return traced
}

// giverOf is the node whose items a node gives: itself, or for a call the last node of the sub-workflow.
func (sc *scope) giverOf(name string) string {
	for _, callee := range sc.callees {
		if last := callee.lastNode(); callee.caller.node.Name() == name && last != "" {
			return callee.giverOf(last)
		}
	}
	return name
}
