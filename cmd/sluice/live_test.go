//go:build live

package main

import (
	"net/http"
	"testing"

	"github.com/sluice-mcp/sluice/internal/testkit/mcptest"
	"github.com/sluice-mcp/sluice/internal/testkit/n8nlive"
)

const partial = "n8n_update_partial_workflow"

// create stores a workflow through Sluice, and removes it when the test ends.
func create(t *testing.T, s *mcptest.Session, arguments string, values ...any) (id string) {
	t.Helper()
	id = s.Call("n8n_create_workflow", arguments, values...).Want("details.warnings", "").At("data.id").Str()
	n8nlive.Cleanup(t, id)
	return id
}

func wantWebhook(t *testing.T, path, want string) {
	t.Helper()
	if status, got := n8nlive.CallWebhook(t, http.MethodPost, path, `{"name":"world"}`); status != http.StatusOK || got != want {
		t.Errorf("the webhook answered %d %s, want %s", status, got, want)
	}
}

func TestLiveAgentBuildsAWorkflowThatAnswers(t *testing.T) {
	s := connect(t, mcptest.NewEnv(t, n8nlive.Config(t)))
	hook := s.Call("search_nodes", `{"query":"webhook"}`).At("results[0].workflowNodeType")
	set := s.Call("search_nodes", `{"query":"edit fields"}`).At("results[0].workflowNodeType")
	s.Call("get_node", `{"nodeType":%s}`, set).Says("assignments", "example")

	path := n8nlive.Unique("greet")
	id := create(t, s, `{"name":%q,"nodes":[
		{"name":"Hook","type":%s,"parameters":{"path":%[1]q,"httpMethod":"POST","responseMode":"lastNode"}},
		{"name":"Reply","type":"code","parameters":{"jsCode":"return [{json: {text: $json.greeting, to: $('Hook').first().json.body.name}}];"}}],
		"connections":{"Hook":{"main":[[{"node":"Reply","type":"main","index":0}]]}}}`, path, hook)
	s.Call(partial, `{"id":%q,"operations":[{"type":"insertNode","after":"Hook","node":{"name":"Greet","type":%s,"parameters":
		{"assignments":{"assignments":[{"name":"greeting","type":"string","value":"=Hello, {{ $('Hook').item.json.body.name }}"}]}}}}]}`, id, set).
		Want("details.warnings", "")
	s.Call(partial, `{"id":%q,"operations":[{"type":"updateNode","nodeName":"Hook","updates":{"name":"It's the door"}},{"type":"addTag","tag":"live test"}]}`, id).
		Want("details.warnings", "")
	s.Call("n8n_validate_workflow", `{"id":%q}`, id).Want("data.valid", "true")

	n8nlive.Publish(t, id)
	const answer = `{"text":"Hello, world","to":"world"}`
	wantWebhook(t, path, answer)

	before := s.Call("n8n_get_workflow", `{"id":%q}`, id).Want("data.state", `"live"`).At("data.revision")
	s.Call(partial, `{"id":%q,"expectedRevision":%s,"operations":[{"type":"removeNode","nodeName":"Greet","bridge":true}]}`, id, before).
		Want("data.state", `"draft ahead of live"`)
	wantWebhook(t, path, answer)
	s.Call("n8n_manage_workflow_versions", `{"workflowId":%q}`, id).Want("data.revision", before.String())
}

func TestLiveRollbackUndoesEveryKindOfChange(t *testing.T) {
	s := connect(t, mcptest.NewEnv(t, n8nlive.Config(t)))
	id := create(t, s, twoNodes)
	before := s.Call("n8n_get_workflow", `{"id":%q}`, id).At("data.revision")
	after := s.Call(partial, `{"id":%q,"operations":[{"type":"updateName","name":"Other"},{"type":"updateDescription","description":"Text"},
		{"type":"updateSettings","settings":{"timezone":"Asia/Tokyo","executionTimeout":60}},{"type":"addConnection","source":"A","target":"B"},
		{"type":"setNodeGroups","nodeGroups":[{"name":"Both","nodeNames":["A","B"]}]},{"type":"addTag","tag":"live test"}]}`, id).
		Want("details.warnings", "").At("data.revision")
	s.Call("n8n_get_workflow", `{"id":%q}`, id).Want("data.revision", after.String())
	s.Call("n8n_manage_workflow_versions", `{"workflowId":%q}`, id).Want("details.warnings", "")
	s.Call("n8n_get_workflow", `{"id":%q}`, id).Want("data.revision", before.String()).Want("data.tags", "[]")

	// n8n cannot unset this one, which must not stand in the way of the rest.
	s.Call(partial, `{"id":%q,"operations":[{"type":"updateSettings","settings":{"saveManualExecutions":false}},{"type":"removeNode","nodeName":"B"}]}`, id)
	s.Call("n8n_manage_workflow_versions", `{"workflowId":%q}`, id).Want("data.nodeCount", "2").Says("saveManualExecutions")
}

func TestLiveTwoProcessesLoseNoEdit(t *testing.T) {
	env := mcptest.NewEnv(t, n8nlive.Config(t))
	editAtOnce(t, env, create(t, connect(t, env), twoNodes))
}
