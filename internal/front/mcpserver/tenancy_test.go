package mcpserver_test

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
	"weak"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/sluice-mcp/sluice/internal/app"
	"github.com/sluice-mcp/sluice/internal/app/config"
	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/control/audit"
	"github.com/sluice-mcp/sluice/internal/control/identity"
	"github.com/sluice-mcp/sluice/internal/format/registry"
	"github.com/sluice-mcp/sluice/internal/front/mcpserver"
	"github.com/sluice-mcp/sluice/internal/outside/n8n"
	"github.com/sluice-mcp/sluice/internal/outside/store"
	"github.com/sluice-mcp/sluice/internal/testkit/mcptest"
	"github.com/sluice-mcp/sluice/internal/testkit/n8nfake"
)

// tenants are the organisations north and south, each with an environment "prod" that has the same ids.
// Each one's workflows and registry carry the word <org>mark.
type tenants struct {
	t    *testing.T
	env  mcptest.Env
	hub  *app.Hub
	team *mcpserver.Team
	n8n  map[string]*n8nfake.Server
}

func newTenants(t *testing.T, settings mcptest.Env) *tenants {
	t.Helper()
	ts := &tenants{t: t, env: mcptest.NewEnv(t, n8n.Config{}), n8n: map[string]*n8nfake.Server{}}
	maps.Copy(ts.env, settings)
	ts = ts.replica()
	for _, org := range []string{"north", "south"} {
		fake := n8nfake.New(t, nil)
		fake.Seed(strings.Replace(production, `"name":"Orders"`, `"name":"Orders `+org+`mark"`, 1))
		seedExecutions(fake)
		seedHoldings(fake)
		for _, id := range []string{"hook1", "hook2"} {
			fake.Seed(`{"id":"` + id + `","name":"Notify","active":true,"settings":{},"connections":{},"nodes":[
				{"id":"a","name":"Hook","type":"n8n-nodes-base.webhook","typeVersion":2.1,"position":[0,0],"parameters":{"path":"` + id + `","httpMethod":"POST"}}]}`)
		}
		ts.n8n[org] = fake
		noError(t, ts.hub.Directory.CreateOrganization(t.Context(), org, org))
		settings := app.Settings{URL: fake.URL, APIKey: fake.APIKey, MCPToken: n8nfake.MCPToken}
		noError(t, ts.hub.CreateEnvironment(t.Context(), "root", app.Environment{Org: org, Name: "prod"}, settings))
		reg, err := registry.Parse(fmt.Appendf(nil, `{apiVersion: n8n-operator/v1, metadata: {name: x}, workflows: [{id: notify, n8n_workflow_id: hook1,
 title: %smark, description: d, owner: o, version: 1, definition_hash: "%s", risk: low, side_effects: read_only, approval: none,
 trigger: {type: webhook, method: POST, path: /webhook/hook1, auth: none}, input_schema: {type: object, additionalProperties: false}}]}`,
			org, registry.Hash(fake.Stored("hook1"))), "workflows.yaml", registry.DefaultMaxArgumentBytes)
		noError(t, err)
		_, err = ts.app(org).Registered.Reload(t.Context(), ts.app(org).LocalCall(t.Context(), "root", ""), reg, nil)
		noError(t, err)
	}
	return ts
}

// replica is another server on the same database.
func (ts *tenants) replica() *tenants {
	c, err := config.Load(ts.env.Get)
	noError(ts.t, err)
	hub, err := app.NewHub(c, slog.New(slog.DiscardHandler))
	noError(ts.t, err)
	ts.t.Cleanup(func() { noError(ts.t, hub.Close()) })
	return &tenants{t: ts.t, env: ts.env, n8n: ts.n8n, hub: hub, team: mcpserver.NewTeam(hub)}
}

func (ts *tenants) app(org string) *app.App {
	a, err := ts.hub.App(ts.t.Context(), org, "prod")
	noError(ts.t, err)
	return a
}

func memberOf(org string, role identity.Role, scope string) *identity.Membership {
	return &identity.Membership{Org: org, Roles: []identity.Role{role}, WorkflowScope: scope, Environments: []string{"*"}}
}

func (ts *tenants) as(id string, memberships ...*identity.Membership) *mcptest.Session {
	for _, m := range memberships {
		m.PrincipalID = id
	}
	server, err := ts.team.ServerFor(ts.t.Context(), &identity.Caller{Principal: identity.Principal{ID: id, Kind: "user"}, Memberships: memberships})
	noError(ts.t, err)
	near, far := mcp.NewInMemoryTransports()
	_, err = server.Connect(ts.t.Context(), far, nil)
	noError(ts.t, err)
	return mcptest.Connect(ts.t, near, nil)
}

// everyStep is a call for each action of each tool that the session lists.
func (ts *tenants) everyStep(s *mcptest.Session, operation string) (steps []walkStep) {
	all := mcpserver.Tools()
	for listed, err := range usableTools(ts.t, s) {
		noError(ts.t, err)
		tool := all[slices.IndexFunc(all, func(t *mcpserver.Tool) bool { return t.Name == listed.Name })]
		for _, step := range walkSteps(ts.t, tool, listed) {
			arguments := jsontree.MustParse(strings.ReplaceAll(step.arguments, "$operation", operation))
			if arguments.Delete(""); arguments.Has("workflow_id") {
				arguments.Set("workflow_id", jsontree.NewString("notify"))
			}
			step.arguments = arguments.String()
			steps = append(steps, step)
		}
	}
	return steps
}

func (s walkStep) in(environment string) string {
	return jsontree.MustParse(s.arguments).Set("environment", jsontree.NewString(environment)).String()
}

const notifyOnce = `{"workflow_id":"notify","arguments":{}}`

func TestNothingOfOneOrganisationIsVisibleOrUsableFromAnother(t *testing.T) {
	ts := newTenants(t, nil)
	south := ts.as("southmark-admin", memberOf("south", identity.Admin, "*"))
	south.Call(partial, editing, prodID, setTotal)
	south.Call("list_workflows", `{}`).Says("southmark")
	operation := south.Call("prepare_operation", notifyOnce).Want("state", `"APPROVED"`).Get("operation_id").Str()
	asked := len(ts.n8n["south"].Requests())

	north := ts.as("admin", memberOf("north", identity.Admin, "*"))
	north.Call("n8n_workflow_versions", `{"mode":"list","workflowId":"prod1"}`).Want("data.versions", `[]`)
	steps := ts.everyStep(north, operation)
	// The calls that name the operation go last, as north's own audit trail then quotes them.
	slices.SortStableFunc(steps, func(a, b walkStep) int {
		return strings.Count(a.arguments, operation) - strings.Count(b.arguments, operation)
	})
	for _, step := range steps {
		answer := north.Try(step.tool.Name, step.arguments)
		names := strings.Contains(step.arguments, operation)
		if strings.Contains(answer.Text, "southmark") || names && !strings.Contains(answer.Text, string(problem.OperationNotFound)) || !names && strings.Contains(answer.Text, operation) {
			t.Errorf("%s %s gave %.300s", step.tool.Name, step.choice, answer.Text)
		}
		if step.tool.Needs&(mcpserver.Instance|mcpserver.Catalog) != 0 {
			if there, nowhere := north.Fail(problem.EnvironmentNotFound, step.tool.Name, step.in("south/prod")), north.Try(step.tool.Name, step.in("west/prod")); there.Text != nowhere.Text {
				t.Errorf("%s tells south from what does not exist", step.tool.Name)
			}
		}
	}
	uris := []string{"audit://operations/" + operation, "registry://workflows?environment=south%2Fprod"}
	for _, uri := range uris {
		if _, err := north.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: uri}); err == nil {
			t.Errorf("%s was read", uri)
		}
	}
	for resource, err := range north.Resources(t.Context(), nil) {
		noError(t, err)
		read, err := north.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: resource.URI})
		noError(t, err)
		if strings.Contains(read.Contents[0].Text, "southmark") {
			t.Errorf("%s shows south", resource.URI)
		}
	}
	if len(ts.n8n["south"].Requests()) != asked {
		t.Error("south's n8n was called")
	}
	south.Call("execute_operation", naming(operation)).Want("state", `"SUCCEEDED"`)

	both := ts.as("both", memberOf("north", identity.Admin, "*"), memberOf("south", identity.Viewer, "*"))
	both.Fail(problem.InvalidArguments, "list_workflows", `{}`).Says("north/prod", "south/prod")
	both.Call("list_workflows", `{"environment":"south/prod"}`).Says("southmark")
	both.Fail(problem.EnvironmentNotFound, "n8n_get_workflow", `{"id":"prod1","environment":"south/prod"}`)
	both.Fail(problem.EnvironmentNotFound, "prepare_operation", `{"workflow_id":"notify","arguments":{},"environment":"south/prod"}`)
	_, err := both.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: uris[1]})
	noError(t, err)
}

func TestOnePersonsAppsKeepAServerEach(t *testing.T) {
	ts := newTenants(t, nil)
	serverAs := func(role identity.Role) *mcp.Server {
		caller := &identity.Caller{Principal: identity.Principal{ID: "one"}, Memberships: []*identity.Membership{memberOf("north", role, "*")}}
		server, err := ts.team.ServerFor(t.Context(), caller)
		noError(t, err)
		return server
	}
	reading := serverAs(identity.Reader)
	building := serverAs(identity.Author)
	if reading == building || serverAs(identity.Reader) != reading {
		t.Error("two consents share a server, or push out each other's")
	}
}

func TestEachRoleCanDoJustWhatItsRowSays(t *testing.T) {
	ts := newTenants(t, nil)
	if _, err := ts.team.ServerFor(t.Context(), nil); !problem.Is(err, problem.Unauthorized) {
		t.Errorf("a call with no identity gave %v", err)
	}
	if got := ts.as("stranger").ToolNames(); !slices.Equal(got, []string{"list_environments", "whoami"}) {
		t.Errorf("someone without a role has %v", got)
	}
	rolesFor := func(tool *mcpserver.Tool) string {
		switch tool.Name {
		case "retry_operation":
			return "admin"
		case "prepare_operation":
			return "admin operator"
		case "execute_operation", "cancel_operation":
			return "admin operator author"
		case "request_approval":
			return "admin operator author approver"
		}
		if tool.Needs&(mcpserver.Registry|mcpserver.Operations|mcpserver.Several) != 0 || tool.Capability == identity.See {
			return "admin operator author approver viewer"
		}
		return "admin author"
	}
	for _, role := range identity.Roles {
		s := ts.as(string(role), memberOf("north", role, "*"))
		listed := s.ToolNames()
		for _, tool := range mcpserver.Tools() {
			_, err := s.CallTool(t.Context(), &mcp.CallToolParams{Name: tool.Name, Arguments: json.RawMessage(`{"environment":"none"}`)})
			if may := strings.Contains(rolesFor(tool), string(role)); may != slices.Contains(listed, tool.Name) || may != (err == nil) {
				t.Errorf("%s, %s: should be allowed: %t; the call gave %v", role, tool.Name, may, err)
			}
		}
	}
}

func TestAWorkflowOutsideTheScopeIsNeitherShownNorChanged(t *testing.T) {
	ts := newTenants(t, nil)
	admin := ts.as("admin", memberOf("north", identity.Admin, "*"))
	admin.Call(partial, editing, prodID, setTotal)
	operation := admin.Call("prepare_operation", notifyOnce).Get("operation_id").Str()
	r, s := &rig{n8n: ts.n8n["north"]}, ts.as("scoped", memberOf("north", identity.Admin, "Sales*"))
	sent := len(r.writes())
	for _, step := range ts.everyStep(s, operation) {
		answer := s.Try(step.tool.Name, step.arguments)
		if strings.Contains(answer.Text, "northmark") || len(r.writes()) > sent {
			t.Fatalf("%s %s gave %.300s", step.tool.Name, step.choice, answer.Text)
		}
		if strings.Contains(step.arguments, `"prod1"`) && step.tool.Needs&mcpserver.Instance != 0 {
			absent := s.Try(step.tool.Name, strings.ReplaceAll(step.arguments, "prod1", "none1"))
			if strings.ReplaceAll(absent.Text, "none1", "prod1") != answer.Text {
				t.Errorf("%s %s tells hidden from absent:\n%.300s\n%.300s", step.tool.Name, step.choice, answer.Text, absent.Text)
			}
		}
	}
	id := ts.n8n["north"].Seed(strings.Replace(sample(""), "Orders", "Sales", 1))
	s.Call(partial, editing, id, setTotal)
	s.Fail(problem.Denied, partial, editing, id, `{"type":"updateName","name":"Orders"}`)
}

func TestAChangeToAnEnvironmentReachesAnotherReplica(t *testing.T) {
	ts := newTenants(t, nil)
	other, ctx, fake := ts.replica(), t.Context(), ts.n8n["north"]
	caller := func() *mcptest.Session { return other.as("admin", memberOf("north", identity.Admin, "*")) }
	stale := caller().Call("prepare_operation", notifyOnce).Get("operation_id").Str()
	_, err := ts.app("north").Registered.ReloadOverlay(ctx, ts.app("north").LocalCall(t.Context(), "root", ""), registry.Overlay{Text: `{apiVersion: n8n-operator/v1, metadata: {name: x},
 overlays: [{workflow_id: notify, n8n_workflow_id: hook2, trigger_path: /webhook/hook2, definition_hash: "` + registry.Hash(fake.Stored("hook2")) + `"}]}`}, nil)
	noError(t, err)
	caller().Try("execute_operation", naming(stale))
	fresh := caller().Call("prepare_operation", notifyOnce).Get("operation_id").Str()
	caller().Call("execute_operation", naming(fresh))
	if writes := (&rig{n8n: fake}).writes(); len(writes) != 1 || writes[0].Path != "/webhook/hook2" {
		t.Errorf("only the overlay's webhook should be called, not %v", writes)
	}
	noError(t, ts.hub.UpdateEnvironment(ctx, "root", "north", "prod", func(_ *app.Environment, s *app.Settings) { s.APIKey = "another-key" }))
	caller().Fail(problem.Unauthorized, "n8n_get_workflow", prodSubject)
	noError(t, ts.hub.ArchiveEnvironment(ctx, "root", "north", "prod"))
	caller().Fail(problem.EnvironmentNotFound, "prepare_operation", `{"workflow_id":"notify","arguments":{},"environment":"prod"}`)
	caller().Call("get_operation", `{"operation_id":%q,"environment":"prod"}`, fresh)
	caller().Call("list_environments", `{}`).Want("environments[0].archived", `true`)
}

func TestATeamWithoutARegistryStillOverseesItsWork(t *testing.T) {
	fake := n8nfake.New(t, nil)
	ts := (&tenants{t: t, env: mcptest.NewEnv(t, fake.Config())}).replica()
	viewer := ts.as("v", memberOf("default", identity.Viewer, "*"))
	viewer.Call("get_metrics", `{}`)
	viewer.Call("list_audit_events", `{}`)
	viewer.Fail(problem.RegistryUnavailable, "list_workflows", `{}`)
}

func TestReplicasShareACallersQuota(t *testing.T) {
	ts := newTenants(t, mcptest.Env{"SLUICE_QUOTA_PER_DAY": "3"})
	here, there := ts.as("a", memberOf("north", identity.Viewer, "*")), ts.replica().as("a", memberOf("north", identity.Viewer, "*"))
	for _, s := range []*mcptest.Session{here, there, here} {
		s.Call("whoami", `{}`)
	}
	there.Fail(problem.RateLimited, "list_workflows", `{}`)
	ts.as("b", memberOf("north", identity.Viewer, "*")).Call("whoami", `{}`)
}

func TestASingleUserNamesAnEnvironmentOnlyWhenThereAreSeveral(t *testing.T) {
	w, staging := watchProduction(t, ""), n8nfake.New(t, nil)
	staging.Seed(sample(`"id":"staged",`))
	named := func(w *watched) bool {
		list, err := w.ListTools(t.Context(), nil)
		noError(t, err)
		text, err := json.Marshal(list)
		noError(t, err)
		return strings.Contains(string(text), `"environment":`)
	}
	noError(t, w.app.Hub.CreateEnvironment(t.Context(), "me", app.Environment{Org: "default", Name: "staging"}, app.Settings{URL: staging.URL, APIKey: staging.APIKey}))
	if named(w) || !named(w.again("", "", nil)) {
		t.Error("the argument should be listed just where there is a choice")
	}
	w.Fail(problem.InvalidArguments, "n8n_list_workflows", `{}`).Says("default", "staging")
	w.Call("n8n_get_workflow", `{"id":"staged","environment":"staging"}`)
	w.Fail(problem.NotFound, "n8n_get_workflow", `{"id":"staged","environment":"default"}`)
	w.Fail(problem.EnvironmentNotFound, "n8n_list_workflows", `{"environment":%q}`, staging.URL)
	id := w.waiting(w.Call("n8n_publish_workflow", `{"id":"staged","environment":"staging"}`))
	w.allow(id, nil)
	w.Call("execute_operation", `{"operation_id":%q,"environment":"staging"}`, id).Want("state", `"SUCCEEDED"`)
}

func TestAViewerHereAndAuthorThereIsToldThatATemplateIsUnknown(t *testing.T) {
	ts := newTenants(t, nil)
	caller := ts.as("both", memberOf("north", identity.Viewer, "*"), memberOf("south", identity.Author, "*"))
	caller.Fail(problem.NotFound, "get_template", `{"templateId":"no-such-template"}`).Says("template")
}

func TestAReplacedEnvironmentIsFreedOnceNoCallUsesIt(t *testing.T) {
	ts := newTenants(t, nil)
	change := func() {
		noError(t, ts.hub.UpdateEnvironment(t.Context(), "root", "north", "prod", func(e *app.Environment, _ *app.Settings) { e.Production = !e.Production }))
	}
	use := func() (*app.App, func()) {
		e, err := ts.hub.Environment(t.Context(), "north", "prod")
		noError(t, err)
		a, release, err := ts.hub.Use(t.Context(), e)
		noError(t, err)
		return a, release
	}
	change()
	held, releaseHeld := use()
	var replaced []weak.Pointer[app.App]
	for range 20 {
		change()
		admin := ts.as("admin", memberOf("north", identity.Admin, "*"))
		admin.Call("n8n_get_workflow", prodSubject)
		admin.Call("list_environments", `{}`)
		a, release := use()
		replaced = append(replaced, weak.Make(a))
		release()
	}
	change()
	ts.app("north")

	held.Recorder.Record(audit.Event{Actor: "root", Action: "still.open", SubjectType: "tool", SubjectID: "x", Outcome: audit.Allowed})
	noError(t, held.Recorder.Flush(t.Context()))
	db, err := held.Store(t.Context())
	noError(t, err)
	rows, err := store.Get(t.Context(), db, func(tx *store.Tx) ([]audit.Entry, error) { return audit.List(tx, audit.Filter{Action: "still.open"}) })
	if err != nil || len(rows) != 1 {
		t.Errorf("an App that is in use was closed: it recorded %d rows (%v)", len(rows), err)
	}
	replaced = append(replaced, weak.Make(held))
	releaseHeld()

	// Closing happens in the background.
	for deadline := time.Now().Add(20 * time.Second); len(replaced) > 0; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("%d replaced Apps are still in memory", len(replaced))
		}
		runtime.GC()
		replaced = slices.DeleteFunc(replaced, func(p weak.Pointer[app.App]) bool { return p.Value() == nil })
	}
}
