package check_test

import (
	"testing"

	"github.com/sluice-mcp/sluice/internal/analysis/check"
	"github.com/sluice-mcp/sluice/internal/base/jsontree"
)

func TestUpgradeGoesOnlyAsFarAsBehaviourIsKept(t *testing.T) {
	for _, c := range []struct{ node, want string }{
		{`"wait","typeVersion":1,"parameters":{"amount":2}`, `{"typeVersion":1.1,"parameters":{"amount":2,"unit":"hours"}}`},
		{`"wait","typeVersion":1,"parameters":{"resume":"webhook"}`, ``},
		{`"code","typeVersion":1,"parameters":{"jsCode":"return [];"}`, `{"typeVersion":2,"parameters":{"jsCode":"return [];"}}`},
		{`"code","typeVersion":1,"parameters":{"jsCode":"return [];","language":"pythonNative"}`, ``},
		{`"httpRequest","typeVersion":4.1,"parameters":{"url":"https://example.com"}`, `{"typeVersion":4.5,"parameters":{"url":"https://example.com"}}`},
		{`"httpRequest","typeVersion":4.3,"onError":"continueRegularOutput","parameters":{"url":"https://example.com"}`, `{"typeVersion":4.4,"parameters":{"url":"https://example.com"}}`},
		{`"httpRequest","typeVersion":4.2,"parameters":{"url":"=https://example.com/{{ $nodeVersion }}"}`, ``},
		{`"set","typeVersion":3.3,"parameters":{"includeOtherFields":true}`, `{"typeVersion":3.5,"parameters":{"includeOtherFields":true,"options":{"stripBinary":true}}}`},
		{`"set","typeVersion":3.3,"parameters":{}`, `{"typeVersion":3.5,"parameters":{"options":{}}}`},
		{`"if","typeVersion":1,"parameters":{}`, ``},
	} {
		wf := build(t, `{"name":"N","type":"n8n-nodes-base.`+c.node[1:]+`}`)
		f := withCode(run(t, wf, check.Options{Profile: check.AIFriendly}), "outdated-version")[0]
		var got, want *jsontree.Value
		if f.Fix != nil {
			got = applyFix(t, wf, f).Workflow.Nodes()[1].JSON().Pick("typeVersion", "parameters")
		}
		if c.want != "" {
			want = jsontree.MustParse(c.want)
		}
		if !jsontree.Equal(got, want) {
			t.Errorf("%s became %s, want %s", c.node, got, want)
		}
	}
}

func TestAnOutdatedNodeIsFoundWithoutPlanningItsUpgrade(t *testing.T) {
	wf := build(t, `{"name": "Fetch", "type": "n8n-nodes-base.httpRequest", "typeVersion": 4.2, "parameters": {"url": "https://a.test"}}`)
	for _, spared := range []bool{false, true} {
		found := withCode(run(t, wf, check.Options{Profile: check.Strict, NoUpgrades: spared}), "outdated-version")
		if len(found) != 1 || (found[0].Fix == nil) != spared {
			t.Errorf("NoUpgrades %t: %+v", spared, found)
		}
	}
}
