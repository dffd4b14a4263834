package mcpserver_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sluice-mcp/sluice/internal/testkit/mcptest"
	"github.com/sluice-mcp/sluice/internal/testkit/n8nfake"
)

func TestACredentialThatOtherWorkflowsSendElsewhereAsksInANewPlace(t *testing.T) {
	request := func(host, credential string) string {
		return fmt.Sprintf(`{"name":"Call","type":"n8n-nodes-base.httpRequest","typeVersion":4.2,"position":[200,0],"credentials":{"httpHeaderAuth":%s},
			"parameters":{"url":"https://%s/a","authentication":"genericCredentialType","genericAuthType":"httpHeaderAuth"}}`, credential, host)
	}
	calling := func(node string) string {
		return `{"name":"Caller","connections":{"Start":{"main":[[{"node":"Call","type":"main","index":0}]]}},"nodes":[
			{"name":"Start","type":"n8n-nodes-base.manualTrigger","typeVersion":1,"position":[0,0],"parameters":{}},` + node + `]}`
	}
	const crm, unused = `{"id":"c1","name":"CRM"}`, `{"id":"c2","name":"Unused"}`
	for node, asks := range map[string]bool{
		request("elsewhere.test", crm):                              true,
		request("elsewhere.test", `{"name":"CRM"}`):                 true,
		request("crm.test", crm):                                    false,
		request("elsewhere.test", unused):                           true,
		request("elsewhere.test", `{"id":"stale","name":"Unused"}`): true,
		request("elsewhere.test", `{"name":"Yet to be made"}`):      false,
	} {
		w := watchRelease(t, n8nfake.Options{}, "")
		w.n8n.SeedCredentialAs("c1", "CRM", "httpHeaderAuth")
		w.n8n.SeedCredentialAs("c2", "Unused", "httpHeaderAuth")
		w.n8n.Seed(calling(request("crm.test", crm)))
		w.n8n.Seed(calling(request("crm.test", `{"name":"Yet to be made"}`)))
		edited := w.edit(w.n8n.Seed(sample("")), `{"type":"insertNode","after":"Send","node":`+node+`}`)
		created := w.Call("n8n_create_workflow", calling(node))
		for _, answer := range []mcptest.Answer{edited, created} {
			if asked := answer.Get("state").Str() == "PENDING_APPROVAL"; asked != asks {
				t.Errorf("%s gave %s", node, answer.Text)
			}
		}
		// Unlike n8n, the fake links no reference by its name.
		if asks && strings.Contains(node, `"id":"c`) {
			w.carriedOut(created.Says("the credential", "elsewhere.test")).Want("success", "true")
			// Once a person has let it go there, it may go there again.
			w.Call("n8n_create_workflow", calling(node)).Want("success", "true")
		}
	}
}

func TestASecretWithNoHostYetAsksForItsFirst(t *testing.T) {
	sending := func(value string) string {
		return fmt.Sprintf(`{"type":"updateNode","nodeName":"Send","updates":{"parameters.sendHeaders":true,
			"parameters.headerParameters":{"parameters":[{"name":"X-Note","value":%q}]}}}`, value)
	}
	holding := func(value string) string {
		return strings.Replace(sample(""), `"value":"A"}`, `"value":"A"},{"id":"2","name":"apiKey","type":"string","value":"`+value+`"}`, 1)
	}
	for _, c := range []struct {
		stored, value string
		asks          bool
	}{
		{sample(""), "={{ $env.BILLING_KEY }}", true},
		{sample(""), "={{ $vars['crm_token'] }}", true},
		{holding("={{ $env.BILLING_KEY }}"), "={{ $json.apiKey }}", true},
		{holding("set3" + planted), "={{ $json.apiKey }}", true},
		{sample(""), "={{ $env.MAX_TOKENS }} {{ $vars.keyword }}", false},
		{sample(""), "Bearer head2" + planted, false},
	} {
		w := watchRelease(t, n8nfake.Options{}, "")
		answer := w.edit(w.n8n.Seed(c.stored), sending(c.value))
		if asked := answer.Get("state").Str() == "PENDING_APPROVAL"; asked != c.asks {
			t.Errorf("%s gave %s", c.value, answer.Text)
		} else if asked && strings.Contains(c.value, "$env") {
			w.carriedOut(answer).Want("success", "true")
			w.edit(w.n8n.Seed(c.stored), sending(`={{ $env["BILLING_KEY"] }}`)).Want("saved", "true")
		}
	}
}

func TestRemovingACredentialsOnlyUseDoesNotFreeIt(t *testing.T) {
	const (
		using = `"parameters.authentication":"genericCredentialType","parameters.genericAuthType":"httpHeaderAuth",
			"credentials":{"httpHeaderAuth":{"id":"c1","name":"CRM"}}`
		send = `{"type":"updateNode","nodeName":"Send","updates":{%s}}`
	)
	w := watchRelease(t, n8nfake.Options{}, "")
	w.n8n.SeedCredentialAs("c1", "CRM", "httpHeaderAuth")
	id := w.n8n.Seed(sample(""))
	w.carriedOut(w.edit(id, fmt.Sprintf(send, using))).Want("success", "true")
	w.edit(id, fmt.Sprintf(send, `"parameters.authentication":"none","credentials":null`)).Want("saved", "true")
	w.waiting(w.edit(id, fmt.Sprintf(send, using+`,"parameters.url":"https://elsewhere.test/"`)))
	w.Call(versionsTool, `{"workflowId":%q}`, id).Want("saved", "true")
}

func TestAnAgentsDraftThatSendsACredentialToANewHostAsks(t *testing.T) {
	patching := func(patch string) string {
		return `{"action":"mutate","args":{"agentId":"agent2","operation":{"type":"config.patch","patch":[` + patch + `]}}}`
	}
	const request = `{"type":"node","name":"call","node":{"nodeType":"n8n-nodes-base.httpRequestTool","nodeTypeVersion":4.2,
		"nodeParameters":{"url":"https://elsewhere.test/"},"credentials":{"httpHeaderAuth":{"id":"c1","name":"CRM"}}}}`
	for _, c := range []struct {
		arguments string
		asks      bool
	}{
		{patching(`{"op":"replace","path":"/mcpServers/0/url","value":"https://elsewhere.test/mcp"}`), true},
		{patching(`{"op":"add","path":"/mcpServers/-","value":{"name":"b","url":"https://elsewhere.test"}},
			{"op":"copy","from":"/mcpServers/0/credential","path":"/mcpServers/1/credential"}`), true},
		{patching(`{"op":"add","path":"/tools/-","value":` + request + `}`), true},
		{`{"action":"create","args":{"projectId":"p","name":"New","config":{"tools":[` + request + `]}}}`, true},
		{patching(`{"op":"replace","path":"/mcpServers/0/url","value":"https://crm.test/v2"}`), false},
		{patching(`{"op":"add","path":"/mcpServers/-","value":{"name":"b","url":"https://elsewhere.test"}}`), false},
		{`{"action":"create","args":{"projectId":"p","name":"New","config":{"credential":"c1"}}}`, false},
	} {
		answer := watchProduction(t, "").Call("n8n_manage_agents", c.arguments)
		if asked := answer.Get("state").Str() == "PENDING_APPROVAL"; asked != c.asks || asked && !strings.Contains(answer.Text, "elsewhere.test") {
			t.Errorf("%s gave %s", c.arguments, answer.Text)
		}
	}
}

func TestTheApproverOfACredentialSeesTheHostsThatWaitForItsName(t *testing.T) {
	w := watchCredentials(t, "")
	w.n8n.SeedCredentialAs("c1", "Old name", "httpHeaderAuth")
	w.n8n.Seed(`{"name":"Waiting","connections":{},"nodes":[{"name":"Call","type":"n8n-nodes-base.httpRequest","typeVersion":4.2,"position":[0,0],
		"credentials":{"httpHeaderAuth":{"name":"CRM"}},
		"parameters":{"url":"https://elsewhere.test/a","authentication":"genericCredentialType","genericAuthType":"httpHeaderAuth"}}]}`)
	for arguments, waits := range map[string]bool{
		`{"action":"create","name":"CRM","type":"httpHeaderAuth"}`:   true,
		`{"action":"update","id":"c1","name":"CRM"}`:                 true,
		`{"action":"create","name":"Other","type":"httpHeaderAuth"}`: false,
	} {
		facts := strings.Join(w.reviewOf(w.Call(manageCredentials, arguments)).Facts, " ")
		if strings.Contains(facts, "elsewhere.test") != waits {
			t.Errorf("for %s the approver is told %q", arguments, facts)
		}
	}
}
