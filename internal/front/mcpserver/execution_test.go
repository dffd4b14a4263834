package mcpserver_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/control/access"
	"github.com/sluice-mcp/sluice/internal/control/audit"
	"github.com/sluice-mcp/sluice/internal/control/operation"
	"github.com/sluice-mcp/sluice/internal/outside/store"
	"github.com/sluice-mcp/sluice/internal/testkit/mcptest"
	"github.com/sluice-mcp/sluice/internal/testkit/n8nfake"
)

const (
	executionsTool = "n8n_executions"
	manageTool     = "n8n_manage_executions"
)

// failedExecution is a run of production with secrets that only their place, or the workflow, gives away.
const failedExecution = `{"id":"901","workflowId":"prod1","status":"error","workflowData":` + production + `,"data":{"resumeToken":"r7` + planted + `","resultData":{
"lastNodeExecuted":"Set","error":{"message":"saw code3` + planted + ` and door8` + planted + `"},"runData":{
"Hook":[{"executionIndex":0,"executionStatus":"success","source":[],"data":{"main":[[{"binary":{"f":{"data":"file9` + planted + `","mimeType":"image/png"}},
	"json":{"headers":{"x-door":"door8` + planted + `","content-type":"text/plain"},"body":{"link":"https://n8n.example/w/r7` + planted + `"},"webhookUrl":"u"}}]]}}],
"Set":[{"executionIndex":1,"executionStatus":"error","source":[{"previousNode":"Hook"}],"error":{"message":"saw door8` + planted + `"}}],
"Send":[{"executionIndex":2}],"Code":[{"executionIndex":3}]}}}}`

func seedExecutions(fake *n8nfake.Server) {
	fake.SeedExecution(failedExecution)
	fake.SeedExecution(`{"id":"902","workflowId":"prod1","status":"running"}`)
}

func init() {
	walkValues[executionsTool+".id"], walkValues[manageTool+".id"], walkValues["stop.id"] = `"901"`, `"901"`, `"902"`
	walkValues[executionsTool+".includeInputData"] = `true`
}

func TestExecutionsShowNoHeaderTokenOrFileInAnyMode(t *testing.T) {
	w := watchProduction(t, "")
	for _, mode := range []string{"error", "preview", "summary", "filtered", "full"} {
		w.wantNoSecret(w.Call(executionsTool, `{"id":"901","mode":%q,"includeInputData":true}`, mode).Says("untrusted"))
	}
	w.wantNoSecret(w.Call(executionsTool, `{"includeData":true}`).Want("data.executions[1].lastNodeExecuted", `"Set"`))
	w.Call(executionsTool, `{"id":"901","nodeNames":["Hook"]}`).
		Want("data.nodes.Hook.data.output[0][0].json.headers", `{"x-door":"[hidden]","content-type":"text/plain"}`).
		Want("data.nodes.Hook.data.output[0][0].binary", `{"f":{"mimeType":"image/png"}}`)
	w.Fail(problem.NotFound, executionsTool, `{"id":"901","nodeNames":["Hok"]}`).Says("Hook")
	w.Fail(problem.InvalidArguments, executionsTool, `{"id":"901","cursor":"0.0.-1"}`)
}

func TestAnItemsLimitOfMinusOneShowsEveryItem(t *testing.T) {
	w := watchProduction(t, "")
	w.n8n.SeedExecution(`{"id":"903","workflowId":"prod1","status":"success","workflowData":` + production + `,"data":{"resultData":{"runData":{
	"Hook":[{"executionIndex":0,"source":[],"data":{"main":[[{"json":{"n":1}},{"json":{"n":2}},{"json":{"n":3}}]]}}]}}}}`)
	w.Call(executionsTool, `{"id":"903","itemsLimit":-1}`).Want("data.nodes.Hook.data.output[0][2].json.n", `3`)
	w.Fail(problem.InvalidArguments, executionsTool, `{"id":"903","itemsLimit":-2}`).Says("from -1")
	w.Fail(problem.InvalidArguments, executionsTool, `{"action":"list","limit":-1}`).Says("from 0")
}

func TestReadOnlyModeListsExecutionsAndDeletesNone(t *testing.T) {
	w := watchProduction(t, "").again("", "", mcptest.Env{"SLUICE_MODE": "read-only"})
	sent := len(w.writes())
	w.Call(executionsTool, `{"action":"list"}`).Want("data.returned", `2`).Want("data.executions[0].status", `"running"`)
	rows := len(w.auditRows(audit.Filter{Action: "tool.called", Subject: manageTool}))
	if !w.Try(manageTool, `{"action":"delete","id":"901"}`).IsError || !w.Try(executionsTool, `{"action":"delete","id":"901"}`).IsError || len(w.writes()) > sent {
		t.Error("the delete was not refused")
	}
	if len(w.auditRows(audit.Filter{Action: "tool.called", Subject: manageTool})) == rows {
		t.Error("the refusal was not recorded")
	}
}

func TestRetryRunsTheDraftOnlyIfAskedAndAsApproved(t *testing.T) {
	w := watchProduction(t, "")
	w.Fail(problem.OperationFailed, "execute_operation", w.allow(w.waiting(w.Call(manageTool, `{"action":"retry","id":"901"}`)), nil))
	if last := w.writes()[len(w.writes())-1]; string(last.Body) != `{"loadWorkflow":false}` {
		t.Errorf("n8n was sent %s %s", last.Path, last.Body)
	}
	approved := w.allow(w.waiting(w.Call(manageTool, `{"action":"retry","id":"901","loadWorkflow":true}`).Says("draft, which is not the published one")), nil)
	w.edit(prodID, strings.Replace(setTotal, `"B"`, `"C"`, 1))
	sent := len(w.writes())
	if a := w.Try("execute_operation", approved).Says("the workflow's draft has changed since"); a.Get("state").Str() == string(operation.Succeeded) || len(w.writes()) > sent {
		t.Errorf("a draft that nobody approved was run: %s", a.Text)
	}
}

func TestReadRulesHideExecutions(t *testing.T) {
	w := watchProduction(t, "policy:\n  rules:\n    - {name: private, deny: {effect: read, tag: prod}}\n")
	w.Call(executionsTool, `{}`).Want("data.executions", `[]`)
	w.Fail(problem.Denied, executionsTool, `{"id":"901"}`)
	w.Fail(problem.Denied, manageTool, `{"action":"delete","id":"901"}`)
}

func TestExecutionWithoutAResultSaysWhy(t *testing.T) {
	r := newRig(t, nil)
	for status, says := range map[string]string{"success": "cannot be known", "error": "cannot be known", "running": "still running", "crashed": "went down", "canceled": "stopped"} {
		r.Call(executionsTool, `{"id":%q}`, r.n8n.SeedExecution(fmt.Sprintf(`{"status":%q}`, status))).Says(says)
	}
}

func TestExecutionsOfATemporaryCopyAreNotListed(t *testing.T) {
	r := newRig(t, nil)
	r.n8n.SeedExecution(`{"workflowId":"real1"}`)
	r.n8n.SeedExecution(`{"workflowId":"copy1"}`)
	db, err := r.app.Store(t.Context())
	noError(t, err)
	noError(t, db.Update(t.Context(), func(tx *store.Tx) error {
		return access.CopyRecords.Put(tx, "copy", access.CopyRecord{ID: "copy1", CreatedAt: time.Now()})
	}))
	r.Call(executionsTool, `{}`).Want("data.returned", `1`).Want("data.executions[0].workflowId", `"real1"`)
}
