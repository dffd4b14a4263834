package upgrade

import (
	"fmt"

	"github.com/sluice-mcp/sluice/internal/base/lazy"
)

var workflowTool = &Migration{Type: ai + "toolWorkflow", next: func(o Old) (*Step, error) {
	switch o.Version {
	case 2:
		return o.movesNoting(2.1, o.written(), true, "The model now gets all the items of the sub-workflow, and not only the first.")
	case 2.1:
		return namedAfterNode(o, 2.2, o.Value("name").Str())
	}
	return nil, errNoStep
}}

var codeTool = &Migration{Type: ai + "toolCode", next: func(o Old) (*Step, error) {
	switch o.Version {
	case 1, 1.1:
		return namedAfterNode(o, 1.2, o.Value("name").Str())
	case 1.2:
		return o.movesNoting(1.3, o.written(), o.is("schemaType", "fromJson"), "The model must now give every field of the example.")
	}
	return nil, errNoStep
}}

var notInToolName = lazy.Regexp(`[^\w-]+`)

// namedAfterNode is the step to the version of a tool that has no name of its own. Prompts and MCP clients go by that name.
func namedAfterNode(o Old, version float64, name string) (*Step, error) {
	if name != "" && notInToolName().ReplaceAllString(o.Name(), "_") != name {
		return nil, fmt.Errorf("its next version names the tool after the node; rename the node to %q first", name)
	}
	parameters := o.written()
	parameters.Delete("name")
	return o.movesWith(version, parameters, "name")
}
