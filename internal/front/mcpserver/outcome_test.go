package mcpserver_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sluice-mcp/sluice/internal/app"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/control/identity"
	"github.com/sluice-mcp/sluice/internal/format/registry"
	"github.com/sluice-mcp/sluice/internal/testkit/mcptest"
)

const (
	retryFailed  = `{"action":"retry","id":"901"}`
	allowRetries = "policy: {rules: [{name: retries, allow: {action: retry-execution}}]}"
)

func TestRetriesThatARuleAllowsRunOneAtATime(t *testing.T) {
	w := watchProduction(t, allowRetries)
	var running, overlaps atomic.Int32
	w.n8n.Intercept(func(out http.ResponseWriter, r *http.Request, next http.Handler) {
		if strings.HasSuffix(r.URL.Path, "/retry") {
			overlaps.Add(running.Add(1) - 1)
			defer running.Add(-1)
			time.Sleep(100 * time.Millisecond)
		}
		next.ServeHTTP(out, r)
	})
	var group sync.WaitGroup
	for _, caller := range []*watched{w, w, w.again("", "", nil)} {
		group.Go(func() { caller.Try(manageTool, retryFailed) })
	}
	group.Wait()
	if overlaps.Load() != 0 {
		t.Error("two retries of one execution ran at once")
	}
}

func TestARetryThatFailsAgainIsAFailedRun(t *testing.T) {
	w := watchProduction(t, allowRetries)
	w.Fail(problem.OperationFailed, manageTool, retryFailed).Want("details.status", `"error"`)
	w.Call("list_operations", `{}`).Want("operations[0].state", `"FAILED"`)
}

func TestAnAnswerWithoutAnExecutionIsUnknownForEveryKindOfRun(t *testing.T) {
	t.Parallel()
	accept := func(out http.ResponseWriter, _ *http.Request, _ http.Handler) { fmt.Fprint(out, `{"ok":true}`) }
	w := watchProduction(t, allowRuns)
	w.onTrigger(accept)
	w.Fail(problem.DispatchIndeterminate, testTool, runOrders)
	w.Call("list_operations", `{}`).Want("operations[0].state", `"UNKNOWN"`)

	w = registeredRig(t, "none")
	w.onTrigger(accept)
	w.Call("execute_operation", w.prepared()).Want("state", `"UNKNOWN"`)
}

func TestAChangeWhoseAnswerIsLostIsReconciled(t *testing.T) {
	for _, c := range []struct{ tool, arguments, outcome string }{
		{tableTool, `{"action":"createTable","name":"New"}`, "succeeded"},
		{tableTool, `{"action":"deleteTable","tableId":"table1"}`, "succeeded"},
		{tableTool, `{"action":"deleteColumn","tableId":"table1","columnId":"state"}`, "succeeded"},
		{instanceTool, `{"action":"renameTag","id":"tag1","name":"live"}`, "succeeded"},
		{instanceTool, `{"action":"deleteVariable","id":"var1"}`, "succeeded"},
		{"n8n_manage_credentials", `{"action":"delete","id":"cred1"}`, "succeeded"},
		{"n8n_manage_credentials", `{"action":"test","id":"cred1"}`, "unknown"},
		{manageTool, `{"action":"delete","id":"901"}`, "succeeded"},
		{manageTool, `{"action":"stop","id":"902"}`, "succeeded"},
		{manageTool, retryFailed, "failed"},
	} {
		t.Run(c.arguments, func(t *testing.T) {
			w := watchProduction(t, "policy: {rules: [{name: all, allow: {}}]}")
			w.n8n.Intercept(func(out http.ResponseWriter, r *http.Request, next http.Handler) {
				if r.Method == http.MethodGet {
					next.ServeHTTP(out, r)
					return
				}
				next.ServeHTTP(httptest.NewRecorder(), r)
				panic(http.ErrAbortHandler)
			})
			w.Fail(problem.NoResponse, c.tool, c.arguments)
			w.Call("get_operation", naming(w.allOperations()[0].ID)).Want("state", `"UNKNOWN"`).Want("reconciliation.outcome", strconv.Quote(c.outcome))
		})
	}
}

func TestAPublishAnswersAlikeHoweverItWasAllowed(t *testing.T) {
	byRule := watchProduction(t, "policy: {rules: [{name: all, allow: {}}]}").Call(publishTool, prodSubject)
	byPrompt := watchProduction(t, "").again("", "accept", nil).Call(publishTool, prodSubject)
	w := watchProduction(t, "")
	byExecuting := w.Call(executeTool, w.allow(w.askToPublish(), nil))
	for _, a := range []mcptest.Answer{byRule, byPrompt, byExecuting} {
		a.Want("success", "true").Want("data.state", `"live"`)
		if got, want := a.Get("data").Keys(), byRule.Get("data").Keys(); !slices.Equal(got, want) {
			t.Errorf("data has %q, want %q", got, want)
		}
	}
}

func TestDeletingAProjectIsNotCalledARenaming(t *testing.T) {
	w := watchProduction(t, "policy: {rules: [{name: prod, ask: {tag: prod}}]}")
	const inTeam = `"shared":[{"role":"workflow:owner","projectId":"team1"}],`
	w.n8n.Seed(sample(`"tags":[{"name":"prod"}],` + inTeam))
	w.n8n.Seed(sample(inTeam))
	w.n8n.SeedAt("/projects/team1/folders", `{"id":"folder2","name":"Billing","totalWorkflows":2,"totalSubFolders":0}`)
	for _, c := range [][2]string{{instanceTool, `{"action":"deleteProject","id":"team1"}`}, {folderTool, `{"action":"delete","projectId":"team1","folderId":"folder2"}`}} {
		w.Call(c[0], c[1]).Want("state", `"PENDING_APPROVAL"`)
		op := w.allOperations()[0]
		if why := op.Ruling.Because(); len(op.Plan.Workflows) != 2 || strings.Contains(why, "name or tags") {
			t.Errorf("of %v the approver is told: %s", op.Plan.Workflows, why)
		}
	}
}

func TestLimitsCountByEnvironment(t *testing.T) {
	ts := newTenants(t, nil)
	ctx, fake := t.Context(), ts.n8n["north"]
	noError(t, ts.hub.CreateEnvironment(ctx, "root", app.Environment{Org: "north", Name: "staging"}, app.Settings{URL: fake.URL, APIKey: fake.APIKey}))
	reg, err := registry.Parse(fmt.Appendf(nil, `{apiVersion: n8n-operator/v1, metadata: {name: x}, workflows: [{id: notify, n8n_workflow_id: hook1,
 title: t, description: d, owner: o, version: 1, definition_hash: "%s", risk: low, side_effects: read_only, approval: none, limits: {rate_limit_per_minute: 1},
 trigger: {type: webhook, method: POST, path: /webhook/hook1, auth: none}, input_schema: {type: object, additionalProperties: false}}]}`,
		registry.Hash(fake.Stored("hook1"))), "workflows.yaml", registry.DefaultMaxArgumentBytes)
	noError(t, err)
	_, err = ts.app("north").Registered.Reload(ctx, ts.app("north").LocalCall(ctx, "root", ""), reg, nil)
	noError(t, err)
	s := ts.as("operator", memberOf("north", identity.Operator, "*"))
	const prepare = `{"workflow_id":"notify","arguments":{},"environment":%q}`
	s.Call("prepare_operation", prepare, "staging")
	s.Fail(problem.RateLimited, "prepare_operation", prepare, "staging")
	s.Call("prepare_operation", prepare, "prod").Want("state", `"APPROVED"`)
}

func TestARunThatHasNotEndedIsNoSuccess(t *testing.T) {
	t.Parallel()
	for _, allowedBy := range []string{"rule", "prompt", "executing"} {
		t.Run(allowedBy, func(t *testing.T) {
			w := watchProduction(t, "")
			tool, arguments := testTool, runOrders
			switch allowedBy {
			case "rule":
				w = watchProduction(t, allowRuns)
			case "prompt":
				w = w.again("", "accept", nil)
			default:
				tool, arguments = executeTool, w.allow(w.waiting(w.Call(testTool, runOrders)), nil)
			}
			var resumed atomic.Bool
			w.n8n.Intercept(func(out http.ResponseWriter, r *http.Request, next http.Handler) {
				if resumed.Load() || !strings.Contains(r.URL.Path, "/executions") {
					next.ServeHTTP(out, r)
					return
				}
				answer := httptest.NewRecorder()
				next.ServeHTTP(answer, r)
				out.Header().Set("Content-Type", "application/json")
				out.WriteHeader(answer.Code)
				fmt.Fprint(out, strings.ReplaceAll(answer.Body.String(), `"status":"success"`, `"status":"waiting"`))
			})
			if a := w.Call(tool, arguments).Want("success", "false").Want("data.execution.status", `"waiting"`); a.At("data.executionId").Str() == "" {
				t.Errorf("the answer names no execution: %s", a.Text)
			}
			op := naming(w.allOperations()[0].ID)
			w.Call("get_operation", op).Want("state", `"UNKNOWN"`).Want("reconciliation.outcome", `"unknown"`)
			resumed.Store(true)
			w.Call("get_operation", op).Want("reconciliation.outcome", `"succeeded"`)
		})
	}
}
