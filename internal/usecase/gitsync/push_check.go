package gitsync

import (
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
	"github.com/sluice-mcp/sluice/internal/outside/n8n"
)

// A dry run sends nothing, so what only n8n would refuse is looked for here. It would stop a push halfway.

func checkNewTags(names []string) error {
	for _, name := range names {
		if name != strings.TrimSpace(name) {
			return problem.New(problem.InvalidArguments, "the tag %q begins or ends with a space, which n8n would not keep", name).WithHint("Remove the space.")
		}
	}
	return nil
}

// checkSettings passes what the stored workflow, which may be nil, has already: n8n's editor knows more settings than its API.
func checkSettings(abilities n8n.Abilities, draft, stored *workflow.Workflow) error {
	for key, value := range draft.Settings().Members() {
		unchanged := stored != nil && jsontree.Equal(value, stored.Settings().Get(key))
		if abilities.Described && !unchanged && !slices.Contains(abilities.SettingsKeys, key) {
			return problem.New(problem.InvalidArguments, "this n8n's API does not accept the setting %q", key).WithHint("Correct its name, or remove it from the file.")
		}
	}
	return nil
}
