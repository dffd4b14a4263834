package check_test

import (
	"fmt"
	"testing"

	"github.com/sluice-mcp/sluice/internal/analysis/check"
)

func TestSubNodesInARingThatServesNobodyAreStranded(t *testing.T) {
	const toolOf = `{"ai_tool": [[{"node": %q, "type": "ai_tool", "index": 0}]]}`
	for name, ring := range map[string]string{
		"two tools": fmt.Sprintf(`"A": `+toolOf+`, "B": `+toolOf, "B", "A"),
		"one tool":  fmt.Sprintf(`"A": `+toolOf+`, "B": `+toolOf, "A", "A"),
	} {
		wf := build(t, `{"nodes": [
			{"name": "Start", "type": "n8n-nodes-base.manualTrigger"},
			{"name": "Fetch", "type": "n8n-nodes-base.httpRequest", "parameters": {"url": "=https://a.test/{{ $('A').first().json.id }}"}},
			{"name": "A", "type": "@n8n/n8n-nodes-langchain.agentTool"},
			{"name": "B", "type": "@n8n/n8n-nodes-langchain.agentTool"}],
			"connections": {"Start": {"main": [[{"node": "Fetch", "type": "main", "index": 0}]]}, `+ring+`}}`)
		report := run(t, wf, check.Options{Profile: check.Strict})
		if len(withCode(report, "unreachable")) != 1 || len(withCode(report, "node-not-run")) != 1 {
			t.Errorf("%s: %s", name, spell(report.Findings))
		}
	}
}
