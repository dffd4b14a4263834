//go:build live

package n8n_test

import (
	"context"
	"net/http"
	"testing"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/outside/n8n"
	"github.com/sluice-mcp/sluice/internal/testkit/n8nlive"
)

func TestLiveInstanceKeepsTheContract(t *testing.T) {
	email, password := n8nlive.Login(t)
	runContract(t, n8nlive.Config(t), email, password)
}

func TestLiveRunIsListedWithItsData(t *testing.T) {
	path := n8nlive.Unique("run")
	id := n8nlive.Create(t, `{"name":"`+path+`","settings":{},"connections":{},"nodes":[{"name":"Hook","type":"n8n-nodes-base.webhook",
		"typeVersion":2,"position":[0,0],"parameters":{"path":"`+path+`","httpMethod":"POST","responseMode":"lastNode"}}]}`)
	n8nlive.Publish(t, id)
	if status, answer := n8nlive.CallWebhook(t, http.MethodPost, path, `{"n":7}`); status != http.StatusOK {
		t.Fatalf("the webhook gave %d %s", status, answer)
	}
	c := connect(t, n8nlive.Config(t))
	var runs []n8n.Execution
	eventually(t, "the run is listed", func() bool {
		runs = must(c.Executions(t.Context(), n8n.ExecutionFilter{WorkflowID: id, Status: "success", IncludeData: true}))
		return len(runs) == 1
	})
	run := runs[0]
	if run.Mode != "webhook" || run.StartedAt.IsZero() || run.StoppedAt.IsZero() || !run.WorkflowData.Has("nodes") ||
		run.WorkflowVersionID != n8nlive.Stored(t, id).PublishedVersionID() {
		t.Errorf("got %+v", run)
	}
	wantJSON(t, run.Data.Get("resultData", "runData", "Hook").At(0).Get("data", "main").At(0).At(0).Get("json", "body"), `{"n":7}`)
}

func TestLiveAPartialReferenceGetsNoOtherCredential(t *testing.T) {
	// n8n links a reference without a name only if the project has one credential of the type, so no other test uses this type.
	const kind = "httpDigestAuth"
	c := connect(t, n8nlive.Config(t))
	other := must(c.CreateCredential(t.Context(), n8nlive.Unique("other"), kind, jsontree.MustParse(`{"user":"x","password":"y"}`), nil))
	t.Cleanup(func() { _, _ = c.DeleteCredential(context.Background(), other.ID) })
	for given, stored := range map[string]string{
		`{"name":"Yet to be made"}`: `{"id":null,"name":"Yet to be made"}`,
		`{}`:                        `{"id":null,"name":""}`,
		`{"id":"foreign"}`:          `{"id":"foreign","name":""}`,
	} {
		wf := parse(`{"name":"` + n8nlive.Unique("named") + `","settings":{},"connections":{},"nodes":[{"name":"Call","type":"n8n-nodes-base.httpRequest",
			"typeVersion":4.2,"position":[0,0],"parameters":{},"credentials":{"` + kind + `":` + given + `}}]}`)
		id := n8nlive.Create(t, must(must(c.Abilities(t.Context())).CreateBody(wf)).JSON.String())
		wantJSON(t, n8nlive.Stored(t, id).Nodes()[0].Credentials().Get(kind), stored)
	}
}
