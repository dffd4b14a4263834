package check_test

import (
	"strings"
	"testing"

	"github.com/sluice-mcp/sluice/internal/analysis/check"
)

func TestWhatIsIgnoredOrCoveredIsOnlyAWarning(t *testing.T) {
	for name, c := range map[string]struct{ code, source string }{
		"a value with no place in the node": {"unknown-parameter",
			`{"name":"Get","type":"n8n-nodes-base.httpRequest","parameters":{"url":"https://example.com","options":{"useQueryString":true}}}`},
		"an option of another model": {"hidden-parameter",
			`{"name":"Draw","type":"@n8n/n8n-nodes-langchain.openAi","typeVersion":1.3,"parameters":{"resource":"image","prompt":"A fox","options":{"quality":"low"}}}`},
		"a former choice that still runs": {"invalid-choice",
			`{"name":"Code","type":"n8n-nodes-base.code","parameters":{"language":"python","pythonCode":"return _items"}}`},
		"a field with a fallback": {"missing-field",
			`[{"name":"A","type":"n8n-nodes-base.set","parameters":{"assignments":{"assignments":[{"name":"title","type":"string","value":"x"}]}}},
			  {"name":"B","type":"n8n-nodes-base.set","parameters":{"assignments":{"assignments":[{"name":"v","type":"string","value":"={{ $json.Title ?? 'none' }}"}]}}}]`},
		"a chat that is never answered": {"missing-respond-node",
			`[{"name":"Chat","type":"@n8n/n8n-nodes-langchain.chatTrigger","typeVersion":1.1,"parameters":{"public":true,"options":{"responseMode":"responseNode"}}},
			  {"name":"Work","type":"n8n-nodes-base.noOp"}]`},
		"a constant that only one branch changes": {"changed-constant",
			`{"name":"Code","type":"n8n-nodes-base.code","parameters":{"jsCode":"const n = 1; if ($json.more) { n = 2; } return {n};"}}`},
		"a loop whose done output leads back to it": {"loop-wiring",
			`{"nodes":[{"name":"Start","type":"n8n-nodes-base.manualTrigger"},{"name":"Loop","type":"n8n-nodes-base.splitInBatches"},{"name":"Work","type":"n8n-nodes-base.noOp"}],
			  "connections":{"Start":{"main":[[{"node":"Loop","type":"main","index":0}]]},
			  "Loop":{"main":[[{"node":"Loop","type":"main","index":0}],[{"node":"Work","type":"main","index":0}]]}}}`},
	} {
		report := run(t, build(t, c.source), check.Options{})
		if !report.Valid() || len(withCode(report, c.code)) != 1 {
			t.Errorf("%s should give one warning, but gives:%s", name, spell(report.Findings))
		}
	}
}

func TestAGuessAtAWebhooksBodyIsNotAppliedByDefault(t *testing.T) {
	wf := build(t, `[{"name":"Hook","type":"n8n-nodes-base.webhook","parameters":{"path":"in"}},
		{"name":"Get","type":"n8n-nodes-base.httpRequest","parameters":{"url":"=https://example.com/{{ $json.email }}"}}]`)
	found := withCode(run(t, wf, check.Options{}), "missing-field")
	if len(found) != 1 || found[0].Fix == nil || found[0].Confidence != check.Low {
		t.Errorf("got %+v", found)
	}
}

func TestWarningsOfOneCauseAreFoldedExceptInTheStrictProfile(t *testing.T) {
	wf := build(t, `[{"name":"Start","type":"n8n-nodes-base.scheduleTrigger"},{"name":"A","type":"n8n-nodes-acme.thing"},
		{"name":"B","type":"n8n-nodes-acme.thing"},{"name":"C","type":"n8n-nodes-acme.other"}]`)
	folded := withCode(run(t, wf, check.Options{}), check.UnknownType)
	if len(folded) != 2 || !strings.HasSuffix(folded[0].Message, `The same holds for "B".`) {
		t.Errorf("by default:%s", spell(folded))
	}
	if each := withCode(run(t, wf, check.Options{Profile: check.Strict}), check.UnknownType); len(each) != 3 {
		t.Errorf("in the strict profile:%s", spell(each))
	}
}

func TestAWrongTimeZoneIsOneFinding(t *testing.T) {
	wf := build(t, `{"nodes": [{"name": "Timer", "type": "n8n-nodes-base.scheduleTrigger"}], "connections": {}, "settings": {"timezone": "Europe/Munich"}}`)
	if errors := run(t, wf, check.Options{}).Errors(); len(errors) != 1 || errors[0].Code != "time-zone" {
		t.Error(spell(errors))
	}
}
