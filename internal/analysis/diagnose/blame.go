package diagnose

import (
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/lazy"
	"github.com/sluice-mcp/sluice/internal/base/walk"
	"github.com/sluice-mcp/sluice/internal/model/catalog"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
)

// failedSubNode returns the run of the model, memory or other sub-node in which a node's failure began. n8n names only
// the agent or chain, which repeats the sub-node's message. The run's JSON is nil if there is none.
func failedSubNode(e Execution, failed Run, failure *jsontree.Value) (origin Run) {
	if e.Workflow == nil {
		return origin
	}
	failedAlike := map[string][]string{}
	for _, edge := range e.Workflow.Edges() {
		message := LastRun(e.Data, edge.From).JSON.Get("error", "message").Str()
		if edge.Type == workflow.Main || message == "" {
			continue
		}
		if strings.Contains(failure.Get("message").Str(), message) || failure.Get("node", "name").Str() == edge.From {
			failedAlike[edge.To] = append(failedAlike[edge.To], edge.From)
		}
	}
	// The walk comes to the deepest one last.
	for node := range walk.From([]string{failed.Node}, walk.Along(failedAlike)) {
		if node != failed.Node {
			origin = LastRun(e.Data, node)
		}
	}
	return origin
}

// missingFilePattern has the two messages of assertBinaryData in n8n-core.
var missingFilePattern = lazy.Regexp(`binary (?:file|field) '([^']*)'`)

func missingFile(message string) (name string, found bool) {
	match := missingFilePattern().FindStringSubmatch(message)
	if match == nil {
		return "", false
	}
	return match[1], true
}

// parameterNaming finds the parameter that names a file, also by its default. It is nil if an expression gave the name.
func parameterNaming(cat *catalog.Catalog, n workflow.Node, file string) (found jsontree.Path) {
	values := n.Parameters()
	if cat != nil {
		if config, _ := cat.Configure(n); config != nil { // what is written will do if the catalogue cannot be read
			values = config.Root.Values()
		}
	}
	values.Walk(jsontree.Keys("parameters"), func(path jsontree.Path, v *jsontree.Value) bool {
		names := strings.Split(strings.ReplaceAll(catalog.Literal(v), ", ", ","), ",")
		if found == nil && slices.Contains(names, file) && namesFile().MatchString(path.String()) {
			found = slices.Clone(path)
		}
		return found == nil
	})
	return found
}

var namesFile = lazy.Regexp(`(?i)binary|attach|file|field|property`)
