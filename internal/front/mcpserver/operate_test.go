package mcpserver_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/control/operation"
	"github.com/sluice-mcp/sluice/internal/control/policy"
	"github.com/sluice-mcp/sluice/internal/format/registry"
	"github.com/sluice-mcp/sluice/internal/front/mcpserver"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
	"github.com/sluice-mcp/sluice/internal/testkit/mcptest"
	"github.com/sluice-mcp/sluice/internal/testkit/n8nfake"
)

const (
	registeredID = "hiddenN8nId7"
	hookSecret   = "hook" + planted
	hookPath     = "/webhook/hidden-path"
	runInput     = `{"workflow_id":"notify","arguments":{"email":"a@example.com"}}`
)

// registeredRig is a Sluice in operate mode with one entry, whose host would accept any prompt.
func registeredRig(t *testing.T, approval string) *watched {
	t.Helper()
	fake := n8nfake.New(t, nil)
	fake.Seed(`{"id":"` + registeredID + `","name":"Notify","active":true,"tags":[{"name":"prod"}],"settings":{},"connections":{},"nodes":[
		{"id":"a","name":"Hook","type":"n8n-nodes-base.webhook","typeVersion":2.1,"position":[0,0],"credentials":{"httpHeaderAuth":{"id":"hiddenCredential","name":"Key"}},
		"parameters":{"path":"hidden-path","httpMethod":"POST","authentication":"headerAuth"}}]}`)
	env := mcptest.NewEnv(t, fake.Config())
	env["SLUICE_MODE"], env["HOOK"] = "operate", hookSecret
	w := watch(t, fake, env, "", "accept")
	w.register(approval, "")
	return w
}

func (w *watched) register(approval, more string) {
	reg, err := registry.Parse(fmt.Appendf(nil, `apiVersion: n8n-operator/v1
metadata: {name: test}
workflows:
- id: notify
  n8n_workflow_id: %s
  title: Notify
  description: Tells someone
  owner: ops
  version: 1
  definition_hash: %s
  risk: low
  side_effects: read_only
  approval: %s
  trigger: {type: webhook, method: POST, path: %s, auth: header, header_name: X-Key, secret_ref: "env:HOOK"}
  input_schema: {type: object, additionalProperties: false, properties: {email: {type: string}}}
  output: {redact: [$.email], max_bytes: 400, include_node_trace: true}
  %s
`, registeredID, registry.Hash(w.n8n.Stored(registeredID)), approval, hookPath, more), "workflows.yaml", registry.DefaultMaxArgumentBytes)
	noError(w.t, err)
	_, err = w.app.Registered.Reload(w.t.Context(), w.app.LocalCall(w.t.Context(), "person", ""), reg, nil)
	noError(w.t, err)
}

func (w *watched) prepared() string {
	return naming(w.Call("prepare_operation", runInput).Want("state", `"APPROVED"`).Get("operation_id").Str())
}

func (w *watched) wantRuns(want int) {
	w.t.Helper()
	if got := len(slices.DeleteFunc(w.n8n.Requests(), func(r n8nfake.Request) bool { return r.Path != hookPath })); got != want {
		w.t.Errorf("the webhook was called %d times, want %d", got, want)
	}
}

// answerWith lets the workflow run, and then answers in its place.
func (w *watched) answerWith(answer func(http.ResponseWriter, *http.Request)) {
	w.n8n.Intercept(func(out http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.URL.Path != hookPath {
			next.ServeHTTP(out, r)
			return
		}
		next.ServeHTTP(httptest.NewRecorder(), r)
		answer(out, r)
	})
}

func TestRegisteredRunWaitsForAPersonAndRunsOnce(t *testing.T) {
	w := registeredRig(t, "required")
	w.answerWith(func(out http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(out, `{"n8n_operator":{"execution_id":"1"},"data":{"email":"a@example.com","authenticated":%t}}`, r.Header.Get("X-Key") == hookSecret)
	})
	id := w.waiting(w.Call("prepare_operation", runInput))
	w.Fail(problem.ApprovalRequired, "execute_operation", naming(id))
	review, err := w.app.Inbox.Review(t.Context(), id)
	noError(t, err)
	mcptest.Want(t, review.Arguments, "email", `"a@example.com"`)
	if _, err := w.app.Inbox.Decide(t.Context(), id, operation.Decision{Approved: true, Grant: &operation.Grant{Minutes: 5}}); err == nil {
		t.Error("an approval of a registered run was made to stand")
	}
	op := w.allow(id, nil)
	var group sync.WaitGroup
	for _, caller := range slices.Repeat([]*watched{w, w.again("", "", nil)}, 5) {
		group.Go(func() { caller.Try("execute_operation", op) })
	}
	group.Wait()
	w.wantRuns(1)
	w.Fail(problem.HandleAlreadyUsed, "execute_operation", op)
	w.Call("get_execution_result", op).Want("state", `"SUCCEEDED"`).Want("result", `{"email":"[REDACTED]","authenticated":true}`)
	w.Call("get_operation", op).Want("arguments.email", `"[REDACTED]"`)
	w.Call("get_execution_log", op).Want("nodes[0].name", `"Hook"`)
	w.Call("list_operations", `{"workflow_id":"notify"}`).Says(id)
	read, err := w.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: "audit://operations/" + id})
	noError(t, err)
	mcptest.Want(t, jsontree.MustParse(read.Contents[0].Text), "state", `"SUCCEEDED"`)
}

func TestRegisteredRunEndsAsItsAnswerAndExecutionSay(t *testing.T) {
	for _, c := range []struct {
		status           int
		body, path, want string
	}{
		{200, "", "result", `{}`},
		{200, "done", "result", `{"value":"done"}`},
		{200, strings.Repeat("word ", 200), "result.truncated", `true`},
		{422, `{"email":"a@example.com"}`, "error.body.email", `"[REDACTED]"`},
		{504, "gateway", "state", `"UNKNOWN"`},
		{0, "", "reconciliation.outcome", `"succeeded"`},
	} {
		w := registeredRig(t, "none")
		w.answerWith(func(out http.ResponseWriter, _ *http.Request) {
			if c.status == 0 {
				panic(http.ErrAbortHandler)
			}
			out.WriteHeader(c.status)
			fmt.Fprint(out, c.body)
		})
		w.Call("execute_operation", w.prepared()).Want(c.path, c.want)
		w.wantRuns(1)
	}
}

func TestRegisteredRunThatFailsAfterItsAnswerIsFailedAndCanBeRetried(t *testing.T) {
	w := registeredRig(t, "none")
	w.n8n.Intercept(func(out http.ResponseWriter, r *http.Request, next http.Handler) {
		answer := httptest.NewRecorder()
		next.ServeHTTP(answer, r)
		out.Header().Set("Content-Type", "application/json")
		out.WriteHeader(answer.Code)
		fmt.Fprint(out, strings.ReplaceAll(answer.Body.String(), `"status":"success"`, `"status":"error"`))
	})
	op := w.prepared()
	failed := w.Call("execute_operation", op).Want("state", `"FAILED"`).Want("error.http_status", `200`)
	w.Call("retry_operation", op).Want("state", `"APPROVED"`).Want("parent_operation_id", failed.Get("operation_id").String())
	w.wantRuns(1)
}

func TestRegisteredRunIsRefusedUnspentOnceItsEntryOrWorkflowChanges(t *testing.T) {
	w := registeredRig(t, "none")
	op := w.prepared()
	w.register("none", "enabled: false")
	w.Fail(problem.WorkflowDisabled, "execute_operation", op)
	w.register("required", "")
	w.Fail(problem.DefinitionDrift, "execute_operation", op)
	w.register("none", "")
	w.n8n.Mutate(registeredID, func(wf *workflow.Workflow) { wf.JSON().Get("settings").Set("timezone", jsontree.NewString("UTC")) })
	w.Fail(problem.DefinitionDrift, "execute_operation", op)
	w.Call("prepare_operation", runInput).Want("state", `"BLOCKED"`).Says("DEFINITION_DRIFT")
	w.Call("get_operation", op).Want("handle_used", `false`)
	w.wantRuns(0)
}

func TestRegisteredRunIsOnlyTightenedByRules(t *testing.T) {
	for _, c := range [][3]string{{"required", "allow", "PENDING_APPROVAL"}, {"none", "ask", "PENDING_APPROVAL"}, {"none", "deny", "BLOCKED"}} {
		w := registeredRig(t, c[0]).again("policy:\n  rules:\n  - {name: r, "+c[1]+": {tag: prod}}\n", "", nil)
		w.Call("prepare_operation", runInput).Want("state", `"`+c[2]+`"`)
	}
}

func TestEveryRegistryToolKeepsToItsEffectAndNamesNothingOfN8N(t *testing.T) {
	for _, mode := range []policy.Mode{policy.Operate, policy.Build, policy.ReadOnly} {
		first := registeredRig(t, "none")
		first.answerWith(func(out http.ResponseWriter, r *http.Request) {
			out.WriteHeader(http.StatusBadRequest)
			fmt.Fprintf(out, `{"said":"http://%s%s %s %s"}`, r.Host, r.URL.Path, registeredID, hookSecret)
		})
		ran, waits := first.prepared(), first.prepared()
		first.Call("execute_operation", ran).Want("state", `"FAILED"`)
		w := first.again("", "", mcptest.Env{"SLUICE_MODE": string(mode)})
		w.walkRegistry(mode, ran)
		w.n8n.Intercept(func(out http.ResponseWriter, r *http.Request, _ http.Handler) {
			http.Error(out, r.Host+r.URL.Path, http.StatusInternalServerError)
		})
		w.walkRegistry(mode, waits)
		w.wantRuns(1)
	}
}

func (w *watched) walkRegistry(mode policy.Mode, op string) {
	names, entry := w.ToolNames(), `{"workflow_id":"notify"}`
	arguments := map[string]string{
		"get_metrics": `{"group_by":"workflow"}`, "list_audit_events": `{}`,
		"list_workflows": `{}`, "get_instance_health": `{}`, "list_operations": `{}`, "validate_input": runInput, "prepare_operation": runInput,
		"describe_workflow": entry, "preflight_workflow": entry, "diff_workflow_definition": entry,
	}
	for _, tool := range mcpserver.Tools() {
		operates := tool.Needs&(mcpserver.Registry|mcpserver.Operations) != 0
		want := operates && (mode != policy.ReadOnly || tool.Needs&mcpserver.Operations == 0)
		if offered := slices.Contains(names, tool.Name); offered != want && (operates || mode == policy.Operate) {
			w.t.Errorf("in %s mode, %s is offered: %t", mode, tool.Name, offered)
		}
		if !want {
			continue
		}
		given, ok := arguments[tool.Name]
		if !ok {
			given = op
		}
		before, answer := len(w.allOperations()), w.Try(tool.Name, given)
		if code := problem.Code(answer.Get("code").Str()); code == problem.Internal || code == problem.InvalidArguments {
			w.t.Errorf("%s gave %s", tool.Name, answer.Text)
		}
		if tool.Effect == policy.Read && len(w.allOperations()) != before {
			w.t.Errorf("%s made an operation", tool.Name)
		}
		for _, hidden := range []string{registeredID, "127.0.0.1", "hidden-path", "hiddenCredential", "/api/v1"} {
			if strings.Contains(answer.Text, hidden) {
				w.t.Errorf("%s names %s: %s", tool.Name, hidden, answer.Text)
			}
		}
		w.wantNoSecret(answer)
		w.Fail(problem.InvalidArguments, tool.Name, `{"unknown":1}`).Want("error.code", `"INVALID_ARGUMENTS"`)
	}
}

// everyTool is a Sluice in build mode with a registry, which offers all tools.
func everyTool(t *testing.T) *watched {
	t.Helper()
	return registeredRig(t, "none").again("", "", mcptest.Env{"SLUICE_MODE": "build"})
}
