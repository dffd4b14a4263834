//go:build live

package main

import (
	"bytes"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/sluice-mcp/sluice/internal/app"
	"github.com/sluice-mcp/sluice/internal/app/config"
	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/control/approval"
	"github.com/sluice-mcp/sluice/internal/control/identity"
	"github.com/sluice-mcp/sluice/internal/format/registry"
	"github.com/sluice-mcp/sluice/internal/outside/n8n"
	"github.com/sluice-mcp/sluice/internal/outside/store"
	"github.com/sluice-mcp/sluice/internal/testkit/mcptest"
	"github.com/sluice-mcp/sluice/internal/testkit/n8nfake"
	"github.com/sluice-mcp/sluice/internal/testkit/pglive"
)

const (
	fleetClients = 50
	fleetToken   = "a-token-for-the-replica-tests-0123456789"
	fleetLimits  = "policy:\n  limits: {changesPerMinute: 1000000, livePerMinute: 1000000, concurrent: 1000, pending: 1000000}\n"
	fleetEntry   = `apiVersion: n8n-operator/v1
metadata: {name: test}
workflows:
- id: count
  n8n_workflow_id: counter
  title: Count
  description: Counts its calls
  owner: ops
  version: 1
  definition_hash: %s
  risk: medium
  side_effects: external_write
  approval: required
  trigger: {type: webhook, method: POST, path: /webhook/count, auth: none}
  input_schema: {type: object, additionalProperties: false, properties: {job: {type: integer}}}
  limits: {max_concurrent: 1000}
`
)

// fleet is replicas that share only a PostgreSQL of their own, before an n8n whose webhook counts its calls.
type fleet struct {
	t        testing.TB
	database *pglive.Cluster
	// app is on the same database, and its inbox stands for an approver's console.
	inbox    *approval.Inbox
	app      *app.App
	urls     []string
	replicas []*exec.Cmd
	client   *http.Client

	mu   sync.Mutex
	runs map[string]int
	// markers has that of each execution, whose id is its place from 1.
	markers []string
}

func newFleet(t testing.TB, replicas int) *fleet {
	t.Helper()
	f := &fleet{t: t, database: pglive.NewCluster(t), runs: map[string]int{}, client: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: fleetClients}}}
	fake := n8nfake.New(t, nil)
	fake.Seed(`{"id":"counter","name":"Count","active":true,"settings":{},"connections":{},"nodes":[{"id":"a","name":"Hook",
		"type":"n8n-nodes-base.webhook","typeVersion":2.1,"position":[0,0],"parameters":{"path":"count","httpMethod":"POST","responseMode":"lastNode"}}]}`)
	fake.Intercept(f.answer)
	settings := func() mcptest.Env {
		env := mcptest.NewEnv(t, fake.Config())
		env["SLUICE_MODE"], env["AUTH_TOKEN"], env["SLUICE_DATABASE_URL"], env["SLUICE_KEY"] = "operate", fleetToken, f.database.URL, pglive.Key
		env["SLUICE_QUOTA_PER_MINUTE"] = "1000000"
		f.must(os.WriteFile(filepath.Join(env["SLUICE_HOME"], "config.yaml"), []byte(fleetLimits), 0o600))
		return env
	}
	c, err := config.Load(settings().Get)
	f.must(err)
	f.app, err = app.New(c, slog.New(slog.DiscardHandler))
	f.must(err)
	t.Cleanup(func() { _ = f.app.Close() })
	entries, err := registry.Parse(fmt.Appendf(nil, fleetEntry, registry.Hash(fake.Stored("counter"))), "workflows.yaml", registry.DefaultMaxArgumentBytes)
	f.must(err)
	_, err = f.app.Registered.Reload(t.Context(), f.app.LocalCall(t.Context(), "person", ""), entries, nil)
	f.must(err)
	people := &identity.Directory{Store: f.app.Store}
	approver := identity.Membership{Org: store.DefaultOrg, Roles: []identity.Role{"approver"}, WorkflowScope: "*", Environments: []string{"*"}}
	approver.PrincipalID, err = people.CreateUser(t.Context(), "approver")
	f.must(err)
	f.must(people.Grant(t.Context(), approver))
	f.inbox = f.app.Hub.Inbox(&approver)
	for range replicas {
		url, process := serveHTTP(t, settings())
		f.urls, f.replicas = append(f.urls, url), append(f.replicas, process)
	}
	return f
}

// answer is the webhook and its executions. It lists only the newest, so that a run costs the same however many came before.
func (f *fleet) answer(w http.ResponseWriter, r *http.Request, next http.Handler) {
	const execution = `{"id":"%d","workflowId":"counter","status":"success","mode":"webhook"%s}`
	rest, isExecutions := strings.CutPrefix(r.URL.Path, "/api/v1/executions")
	if !isExecutions && r.URL.Path != "/webhook/count" {
		next.ServeHTTP(w, r)
		return
	}
	body, _ := io.ReadAll(r.Body)
	w.Header().Set("Content-Type", "application/json")
	f.mu.Lock()
	defer f.mu.Unlock()
	switch id, err := strconv.Atoi(strings.TrimPrefix(rest, "/")); {
	case !isExecutions:
		f.runs[string(body)]++
		f.markers = append(f.markers, r.Header.Get(n8n.MarkerHeader))
		fmt.Fprint(w, `{"counted":true}`)
	case err == nil:
		fmt.Fprintf(w, execution, id, fmt.Sprintf(`,"data":{"resultData":{"runData":{"Hook":[{"source":[],"data":{"main":[[{"json":{"headers":{%q:%q}}}]]}}]}}}`,
			strings.ToLower(n8n.MarkerHeader), f.markers[id-1]))
	default:
		var listed []string
		limit, _ := strconv.Atoi(r.FormValue("limit"))
		for id := len(f.markers); id > 0 && len(listed) < limit && r.FormValue("status") == ""; id-- {
			listed = append(listed, fmt.Sprintf(execution, id, ""))
		}
		fmt.Fprintf(w, `{"data":[%s]}`, strings.Join(listed, ","))
	}
}

func (f *fleet) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func jobArguments(job int) string { return fmt.Sprintf(`{"job":%d}`, job) }

func (f *fleet) prepare(replica, job int) (*jsontree.Value, error) {
	return f.call(replica, "prepare_operation", fmt.Sprintf(`{"workflow_id":"count","arguments":%s,"idempotency_key":"job-%d"}`, jobArguments(job), job))
}

// call returns what a tool answered, or an error if it failed or no answer came.
func (f *fleet) call(replica int, tool, arguments string) (*jsontree.Value, error) {
	message := fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,"arguments":%s}}`, tool, arguments)
	request, err := http.NewRequestWithContext(f.t.Context(), http.MethodPost, f.urls[replica%len(f.urls)]+"/mcp", strings.NewReader(message))
	if err != nil {
		return nil, err
	}
	request.Header = http.Header{
		"Authorization": {"Bearer " + fleetToken}, "Content-Type": {"application/json"},
		"Accept": {"application/json, text/event-stream"}, "Mcp-Protocol-Version": {"2025-06-18"},
	}
	response, err := f.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body) // a part does not parse
	_, data, _ := bytes.Cut(body, []byte("data: "))
	reply, err := jsontree.Parse(data)
	if err != nil || !reply.Has("result") || reply.Get("result", "isError").True() {
		return nil, fmt.Errorf("%s: HTTP %d: %s", tool, response.StatusCode, body)
	}
	return jsontree.Parse([]byte(reply.Get("result", "content").At(0).Get("text").Str()))
}

// share has the clients work through the jobs.
func share(jobs int, work func(job int)) {
	var next atomic.Int64
	var clients sync.WaitGroup
	for range fleetClients {
		clients.Go(func() {
			for job := int(next.Add(1) - 1); job < jobs; job = int(next.Add(1) - 1) {
				work(job)
			}
		})
	}
	clients.Wait()
}
