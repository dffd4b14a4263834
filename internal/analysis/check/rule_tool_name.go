package check

import (
	"cmp"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/model/catalog"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
	"github.com/sluice-mcp/sluice/internal/transform/edit"
)

const maxToolName = 64

var toolName = &Rule{
	Code: "tool-name", Severity: Error, Area: Connections,
	Doc: "A model knows a tool by the node's name, in which anything but ASCII letters, digits and hyphens becomes `_`; older tools have a parameter for it. " +
		"An agent with two tools of one name fails, and so does an HTTP Request Tool whose name has a hyphen or starts with a digit.",
	node: func(p *pass, n *node) {
		var owners map[string]*node
		for _, l := range n.in {
			if l.Type != toolLink || !l.open() || !l.from.runs() {
				continue
			}
			tool := l.from
			name, path := nameAsTool(tool)
			if owners == nil {
				owners = map[string]*node{}
			}
			owner := owners[name]
			switch {
			case name == "":
			case owner != nil && owner != tool:
				p.report(tool, path, "%q and %q are both the tool %s to %q.", owner.name, tool.name, quote(name), n.name).
					advise("Name them so that they differ in ASCII letters or digits.").warnIf(!n.inUse() || n.isTrigger())
			case tool.Type() == workflow.LangChainPrefix+"toolHttpRequest" && (strings.Contains(name, "-") || name[0] >= '0' && name[0] <= '9'):
				p.report(tool, path, "%q is not a valid name for this tool.", tool.name).advise("Leave out hyphens, and begin with a letter.").warnIf(!n.inUse())
			case name != toolSpelling(name):
				p.report(tool, path, "Most models refuse the tool name %s.", quote(name)).warnIf(true).
					advise("Use letters, digits and underscores.").fix(Medium, edit.Set(tool.name, path, jsontree.NewString(toolSpelling(name))))
			}
			owners[name] = tool
		}
	},
}

// nameAsTool returns what a model calls the node, and where that comes from. It is "" for a set of tools, and if only a run can tell.
func nameAsTool(n *node) (string, jsontree.Path) {
	bare := catalog.BareName(n.Type())
	switch {
	case !catalog.BuiltIn(n.Type()) || strings.HasPrefix(bare, "mcp") || strings.HasSuffix(bare, "HitlTool"):
		return "", nil
	case !strings.HasSuffix(bare, "Tool"):
		if param := cmp.Or(n.config.Root.Param("toolName"), n.config.Root.Param("name")); param != nil {
			if catalog.IsExpression(param.Value) {
				return "", nil
			}
			return param.Value.Str(), param.Path()
		}
	}
	return toolSpelling(n.name), jsontree.Keys("name")
}

func toolSpelling(name string) string {
	var out []byte
	gap := false
	for _, c := range []byte(name) {
		if c == '_' || c == '-' || c >= '0' && c <= '9' || c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z' {
			out = append(out, c)
			gap = false
		} else if !gap {
			out = append(out, '_')
			gap = true
		}
	}
	if len(out) > maxToolName {
		return strings.TrimRight(string(out[:maxToolName]), "_-")
	}
	return string(out)
}
