package mcpserver_test

import (
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
	"github.com/sluice-mcp/sluice/internal/testkit/mcptest"
	"github.com/sluice-mcp/sluice/internal/testkit/n8nfake"
)

const (
	charging = `{"id":"bill","name":"Billing","settings":{"executionOrder":"v1"},"connections":{"Hook":{"main":[[{"node":"Charge","type":"main","index":0}]]}},"nodes":[
		{"id":"a","name":"Hook","type":"n8n-nodes-base.webhook","typeVersion":2.1,"position":[0,0],"webhookId":"bill","parameters":{"path":"bill","httpMethod":"POST"}},
		{"id":"b","name":"Charge","type":"n8n-nodes-base.httpRequest","typeVersion":4.2,"position":[200,0],"parameters":{"method":"POST","url":"https://pay.test/charges"}}]}`
	noteCharge = `{"id":"bill","operations":[{"type":"updateNode","nodeName":"Charge","updates":{"notes":%q}}]}`
)

// outage is a workflow on a fake n8n whose runs have failed at a service.
type outage struct {
	*watched
	mu sync.Mutex
	// retried are the executions that n8n was told to retry.
	retried []string
	// ending gives the status of a retry. For "lost" it succeeds with no answer, and for "dropped" nothing happens.
	ending func(id string) string
}

func watchOutage(t *testing.T, yaml string) *outage {
	t.Helper()
	fake := n8nfake.New(t, nil)
	fake.Publish(fake.Seed(charging))
	o := &outage{watched: watch(t, fake, mcptest.NewEnv(t, fake.Config()), yaml, ""), ending: func(string) string { return "success" }}
	fake.Intercept(func(out http.ResponseWriter, r *http.Request, next http.Handler) {
		retried, isRetry := strings.CutSuffix(r.URL.Path, "/retry")
		if !isRetry {
			next.ServeHTTP(out, r)
			return
		}
		o.mu.Lock()
		defer o.mu.Unlock()
		id := path.Base(retried)
		o.retried = append(o.retried, id)
		switch status := o.ending(id); status {
		case "lost":
			o.seedRetry(id, "success")
			panic(http.ErrAbortHandler)
		case "dropped":
			panic(http.ErrAbortHandler)
		default:
			fmt.Fprintf(out, `{"id":%q,"retryOf":%q,"status":%q}`, o.seedRetry(id, status), id, status)
		}
	})
	return o
}

func (o *outage) seed(body, httpCode, members string) string {
	failure := fmt.Sprintf(`{"name":"NodeApiError","message":"The service failed","httpCode":%q}`, httpCode)
	return o.n8n.SeedExecution(fmt.Sprintf(`{"workflowId":"bill","workflowData":%s,%s,"data":{"resultData":{"lastNodeExecuted":"Charge","error":%s,"runData":{
		"Hook":[{"executionIndex":0,"source":[],"data":{"main":[[{"json":{"webhookUrl":"https://n8n.test/webhook/bill","body":%s}}]]}}],
		"Charge":[{"executionIndex":1,"source":[{"previousNode":"Hook"}],"error":%[3]s}]}}}}`, charging, members, failure, body))
}

func (o *outage) seedRetry(of, status string) string {
	return o.seed(`{}`, "503", fmt.Sprintf(`"mode":"retry","retryOf":%q,"status":%q`, of, status))
}

func (o *outage) fail(count int, httpCode string) (ids []string) {
	for range count {
		ids = append(ids, o.seed(`{}`, httpCode, `"mode":"webhook","status":"error"`))
	}
	return ids
}

func retryOf(ids []string, more string) string {
	list, _ := jsontree.Marshal(ids)
	return fmt.Sprintf(`{"action":"retry","ids":%s%s}`, list, more)
}

func (o *outage) approved(ids []string, more string) string {
	o.t.Helper()
	return o.allow(o.waiting(o.Call(manageTool, retryOf(ids, more))), nil)
}

func (o *outage) wantRetried(want ...string) {
	o.t.Helper()
	o.mu.Lock()
	defer o.mu.Unlock()
	if !slices.Equal(o.retried, want) {
		o.t.Errorf("n8n was told to retry %v, want %v", o.retried, want)
	}
}

func TestMoreRunsThanABatchHasStepsAreRetriedWithOneApproval(t *testing.T) {
	o := watchOutage(t, "")
	ids := o.fail(130, "503")
	o.Call(executeTool, o.approved(ids, "")).Says("130 of 130 retries succeeded")
	o.Fail(problem.InvalidTransition, manageTool, retryOf(ids[:2], "")).Says("already retried with success")
	o.wantRetried(ids...)
}

func TestEachRunIsRetriedOnceWhoeverAsks(t *testing.T) {
	o := watchOutage(t, "")
	ids := o.fail(6, "503")
	// In the editor, one retry failed before the request, and after it one succeeded, one failed and one is running.
	lastTry := o.seedRetry(ids[0], "error")
	first, second := o.approved(ids, ""), o.approved(ids[4:], "")
	o.seedRetry(ids[1], "success")
	o.seedRetry(ids[2], "error")
	o.seedRetry(ids[3], "running")
	o.Call(executeTool, second)
	o.Fail(problem.OperationFailed, executeTool, first).Says("1 of 6 retries succeeded, 5 not sent", "retried meanwhile", "being retried")
	o.wantRetried(ids[4], ids[5], lastTry)
	o.Fail(problem.InvalidTransition, manageTool, `{"action":"retry","id":%q}`, ids[0]).Says("already retried with success")
}

func TestARetryWhoseAnswerIsLostIsNeverSentAgain(t *testing.T) {
	o := watchOutage(t, "")
	ids := o.fail(3, "503")
	o.ending = func(id string) string {
		return map[string]string{ids[0]: "lost", ids[1]: "dropped", ids[2]: "success"}[id]
	}
	approved := o.approved(ids, "")
	o.Fail(problem.OperationFailed, executeTool, approved).Says("2 of 3 retries succeeded, 1 unknown")
	restarted := o.again("", "", nil)
	restarted.Call("get_operation", approved).Want("state", `"UNKNOWN"`).Want("reconciliation.outcome", `"unknown"`)
	restarted.Fail(problem.InvalidTransition, manageTool, retryOf(ids, `,"force":true`)).Says("does not show what became of it")
	restarted.Fail(problem.InvalidTransition, manageTool, `{"action":"retry","id":%q}`, ids[1])
	o.seedRetry(ids[1], "success")
	restarted.Call("get_operation", approved).Want("reconciliation.outcome", `"succeeded"`)
	o.wantRetried(ids...)
}

func TestRetriesGoOnAfterAFailureButNotAfterThreeInARow(t *testing.T) {
	o := watchOutage(t, "")
	ids := o.fail(7, "503")
	o.ending = func(id string) string {
		if id == ids[1] {
			return "success"
		}
		return "error"
	}
	o.Fail(problem.OperationFailed, executeTool, o.approved(ids, "")).Says("1 of 7 retries succeeded, 4 failed again, 2 not sent").
		Want("error.details.retries[2].ids", fmt.Sprintf(`[%q,%q]`, ids[5], ids[6]))
	o.wantRetried(ids[:5]...)
}

func TestRetriesStopOnceTheDraftOrThePublishChanges(t *testing.T) {
	for name, change := range map[string]func(*outage){
		"the draft of the workflow bill has changed": func(o *outage) {
			o.n8n.Mutate("bill", func(wf *workflow.Workflow) { wf.Nodes()[1].JSON().Set("notes", jsontree.NewString("unseen")) })
		},
		"what is published of the workflow bill has changed": func(o *outage) {
			o.n8n.Mutate("bill", func(wf *workflow.Workflow) {
				wf.JSON().Set("active", jsontree.NewBool(false)).Set("activeVersionId", jsontree.NewNull()).Delete("activeVersion")
			})
		},
	} {
		t.Run(name, func(t *testing.T) {
			o := watchOutage(t, "")
			ids := o.fail(3, "503")
			o.Call(partial, noteCharge, "fix")
			o.ending = func(string) string {
				change(o)
				return "success"
			}
			o.Fail(problem.OperationFailed, executeTool, o.approved(ids, `,"publish":true`)).Says("1 of 3 retries succeeded, 2 not sent", name, "may have run with the change")
			o.wantRetried(ids[0])
		})
	}
	o := watchOutage(t, "")
	o.Call(partial, noteCharge, "fix")
	approved := o.approved(o.fail(2, "503"), `,"publish":true`)
	o.Call(partial, noteCharge, "unseen")
	o.Fail(problem.StaleRevision, executeTool, approved)
	o.wantPublishes(0)
	o.wantRetried()

	approved = o.approved(o.fail(2, "503"), `,"loadWorkflow":true`)
	o.Call(partial, noteCharge, "unseen again")
	o.Fail(problem.StaleRevision, executeTool, approved).Says("the draft of the workflow bill has changed since")
}

func TestRiskyRetriesNeedForceAndAPerson(t *testing.T) {
	o := watchOutage(t, allowRetries)
	const failed = `"mode":"webhook","status":"error"`
	safe, inDoubt := o.seed(`{"order":1}`, "503", failed), o.fail(1, "504")[0]
	resent, crashed := o.seed(`{"order":1}`, "503", failed), o.seed(`{}`, "", `"mode":"webhook","status":"crashed"`)
	ids := []string{safe, inDoubt, resent, crashed}
	o.Call(manageTool, retryOf(ids, "")).Says("1 of 1 retries succeeded", "its write may have been made", "the very same data", "how far the run got")
	o.wantRetried(safe)
	o.waiting(o.Call(manageTool, retryOf([]string{inDoubt}, `,"force":true`)).Says("1 run may repeat a write"))
	o.waiting(o.Call(manageTool, fmt.Sprintf(`{"action":"retry","id":%q}`, inDoubt)).Says("1 run may repeat a write"))
	o.wantRetried(safe)
}

func TestARequestThatIsServedAfterTheApprovalIsNotRetried(t *testing.T) {
	o := watchOutage(t, "")
	approved := o.approved([]string{o.seed(`{"order":1}`, "503", `"mode":"webhook","status":"error"`)}, "")
	o.seed(`{"order":1}`, "", `"mode":"webhook","status":"success"`)
	o.Fail(problem.OperationFailed, executeTool, approved).Says("not sent", "the very same data")
	o.wantRetried()
}

func TestARequestThatALaterRunHasServedIsNotRetried(t *testing.T) {
	o := watchOutage(t, allowRetries)
	const failed, succeeded = `"mode":"webhook","status":"error"`, `"mode":"webhook","status":"success"`
	o.seed(`{"order":2}`, "", succeeded)
	served, unserved := o.seed(`{"order":1}`, "503", failed), o.seed(`{"order":2}`, "503", failed)
	o.seed(`{"order":1}`, "", succeeded)
	for i := range 30 {
		o.seed(fmt.Sprintf(`{"other":%d}`, i), "", succeeded)
	}
	o.Call(manageTool, retryOf([]string{served, unserved}, "")).Says("1 of 1 retries succeeded", "the very same data and has succeeded")
	o.wantRetried(unserved)
}

func TestNothingIsPublishedForRetriesThatAreDenied(t *testing.T) {
	o := watchOutage(t, "policy: {rules: [{name: never, deny: {action: retry-execution}}, {name: rest, allow: {}}]}")
	o.Call(partial, noteCharge, "fix")
	o.Fail(problem.Denied, manageTool, retryOf(o.fail(1, "503"), `,"publish":true`))
	o.wantPublishes(0)
}
