package mcpserver_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/sluice-mcp/sluice/internal/front/mcpserver"
	"github.com/sluice-mcp/sluice/internal/testkit/golden"
)

const toolsPreface = `# Tools

<!-- Generated from the tools' definitions by "make docs". -->

The ~n8n_*~ tools are listed once ~N8N_API_URL~ and ~N8N_API_KEY~ are set. Their answers are ~{success: true, data}~.
A failure of any tool sets ~isError~ and is ~{success: false, code, error, hint, details}~.

- An object, list, number or boolean may arrive as JSON text, and an object with any keys also as [~{asJson: text}~](server.md#schemas). A blank or null optional argument is absent.
- A tool that changes something refuses an argument that it does not know, since it may be a dry run that the caller counts on.
- An answer has at most 48 KB. A larger workflow comes in pages of whole nodes (~offset~, ~maxBytes~). Any other long list is cut, and ~omitted~ counts what is missing.
- A list has at most 40 tools and 25 KB. [The server](server.md#the-list-of-tools) says how the rest is reached. Every name and argument on this page answers, listed or not.
- The limits are 16 MiB a request, 10,000 nodes, 200 levels of nesting and 500 operations a call. JSON-RPC batches are refused.

`

func TestDocsListEveryTool(t *testing.T) {
	golden.Check(t, "../../../docs/reference/tools.md", strings.ReplaceAll(toolsPreface, "~", "`")+strings.TrimSuffix(mcpserver.Reference(mcpserver.Tools()), "\n"))
}

func TestAToolsDocumentationNamesBatchJustIfTheToolTakesIt(t *testing.T) {
	for tool, takes := range map[string]bool{
		"n8n_publish_workflow": true, "n8n_delete_workflow": true, "n8n_get_workflow": false, "execute_operation": false,
	} {
		about := mcpserver.Reference(slices.DeleteFunc(mcpserver.Tools(), func(t *mcpserver.Tool) bool { return t.Name != tool }))
		if strings.Contains(about, "- `batch` (string)") != takes {
			t.Errorf("%s", about)
		}
	}
}
