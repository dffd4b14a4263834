package console_test

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/sluice-mcp/sluice/internal/app"
	"github.com/sluice-mcp/sluice/internal/app/config"
	"github.com/sluice-mcp/sluice/internal/control/identity"
	"github.com/sluice-mcp/sluice/internal/front/console"
	"github.com/sluice-mcp/sluice/internal/front/mcpserver"
	"github.com/sluice-mcp/sluice/internal/front/signin"
	"github.com/sluice-mcp/sluice/internal/outside/store"
	"github.com/sluice-mcp/sluice/internal/testkit/mcptest"
	"github.com/sluice-mcp/sluice/internal/testkit/n8nfake"
)

func sure[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

type teamRig struct {
	t     *testing.T
	hub   *app.Hub
	pages *console.Team
	n8n   *n8nfake.Server
}

func newTeamRig(t *testing.T) *teamRig {
	t.Helper()
	fake := n8nfake.New(t, nil)
	c, logger := sure(config.Load(mcptest.NewEnv(t, fake.Config()).Get)), slog.New(slog.DiscardHandler)
	hub := sure(app.NewHub(c, logger))
	t.Cleanup(func() { _ = hub.Close() })
	return &teamRig{t, hub, console.NewTeam(signin.New(c, hub.Directory, logger), console.Options{Hub: hub, Logger: logger}), fake}
}

// member is a person who is signed in.
type member struct {
	*teamRig
	id, session string
}

func (r *teamRig) join(name, scope string, roles ...identity.Role) member {
	id := sure(r.hub.Directory.CreateUser(r.t.Context(), name))
	if len(roles) > 0 {
		sure(0, r.hub.Directory.Grant(r.t.Context(), identity.Membership{PrincipalID: id, Org: "default", Roles: roles, WorkflowScope: scope, Environments: []string{"*"}}))
	}
	return member{r, id, sure(r.hub.Directory.StartSession(r.t.Context(), id))}
}

func (m member) send(status int, path string, form url.Values) reply {
	m.t.Helper()
	r := httptest.NewRequestWithContext(m.t.Context(), http.MethodGet, signin.ConsolePath+path, strings.NewReader(form.Encode()))
	if form != nil {
		r.Method = http.MethodPost
		r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	r.Header.Set("Cookie", "sluice_session="+m.session)
	w := httptest.NewRecorder()
	m.pages.ServeHTTP(w, r)
	if w.Code != status {
		m.t.Fatalf("%s %s as %s: status %d, want %d\n%s", r.Method, path, m.id, w.Code, status, w.Body)
	}
	return reply{w, m.t}
}

func (m member) approve(status int, page string) {
	m.t.Helper()
	m.send(status, page, url.Values{"decision": {"approve"}, "csrf": {m.send(http.StatusOK, "default/", nil).find(`name="csrf" value="(\w+)"`)}})
}

func (m member) agent() *mcptest.Session {
	ctx := m.t.Context()
	near, far := mcp.NewInMemoryTransports()
	sure(sure(mcpserver.NewTeam(m.hub).ServerFor(ctx, sure(m.hub.Directory.Caller(ctx, m.id)))).Connect(ctx, far, nil))
	return mcptest.Connect(m.t, near, nil)
}

// ask has the member's agent ask to publish a workflow, and returns the operation's id.
func (m member) ask() string {
	agent := m.agent()
	id := agent.Call("n8n_create_workflow", `{"name":"Orders","nodes":[{"name":"Hook","type":"webhook","parameters":{"path":"in"}}],"connections":{}}`).At("data.id")
	agent.Try("n8n_publish_workflow", `{"id":%s}`, id)
	return m.send(http.StatusOK, "default/", nil).find(`operations/(\w+)"`)
}

func TestWhoeverAskedIsLedToTypeTheSecret(t *testing.T) {
	r := newTeamRig(t)
	asker := r.join("asker", "*", identity.Admin)
	r.join("approver", "*", identity.Approver)
	page := "default/operations/" + asker.agent().Try("n8n_manage_credentials", newSecret).At("operation_id").Str()
	asker.send(http.StatusOK, page, nil).has(page + "/secrets").lacks("Your decision")
}

func TestATeamDecidesByRoleAndScope(t *testing.T) {
	r := newTeamRig(t)
	asker, approver := r.join("asker", "*", identity.Admin), r.join("approver", "*", identity.Approver)
	author, elsewhere := r.join("author", "*", identity.Author), r.join("elsewhere", "Billing*", identity.Admin)
	id := asker.ask()
	page := "default/operations/" + id

	asker.send(http.StatusOK, page, nil).has("others must decide it", "No vote yet", "waits for approval").lacks("waits for you")
	asker.send(http.StatusOK, "default/", nil).has("Nothing waits for you", "Waiting for others")
	asker.approve(http.StatusForbidden, page)
	author.send(http.StatusOK, page, nil).has("but not decide it")
	author.approve(http.StatusNotFound, page)
	elsewhere.approve(http.StatusNotFound, page)
	for _, hidden := range []string{page, page + "/drawing.svg", "default/audit", "default/audit?operation=" + id} {
		elsewhere.send(http.StatusNotFound, hidden, nil)
	}

	approver.send(http.StatusOK, page, nil).has("Your decision", "Sign out", "waits for you", "0 of 1")
	approver.approve(http.StatusSeeOther, page)
	author.send(http.StatusOK, page, nil).has(`Approved</span> by <bdi title="` + approver.id + `">approver<`)
	author.send(http.StatusOK, "default/history?person="+approver.id, nil).has(id, "approved by <bdi>approver<")
	author.send(http.StatusOK, "default/history?person="+author.id, nil).lacks(id)
	workflow := "default/" + author.send(http.StatusOK, "default/workflows", nil).find(`(workflows/\w+)"`)
	author.send(http.StatusOK, workflow, nil).has("asked by <bdi>asker<")
	elsewhere.send(http.StatusNotFound, workflow, nil)
	for _, list := range []string{"default/workflows", "default/history"} {
		elsewhere.send(http.StatusOK, list, nil).lacks("Orders")
	}
	approver.send(http.StatusNotFound, "default/audit", nil)
	if rows := approver.send(http.StatusOK, "default/audit?operation="+id, nil).has("vote_approved"); strings.Contains(rows.Body.String(), "banner") {
		t.Error("the page speaks of a verification that was not made")
	}
	asker.send(http.StatusOK, "default/audit", nil).has("Verified", "membership_granted")
}

func TestAPersonChoosesAmongTheirOwnOrganisations(t *testing.T) {
	r := newTeamRig(t)
	sure(0, r.hub.Directory.CreateOrganization(t.Context(), "acme", ""))
	member{teamRig: r}.send(http.StatusUnauthorized, "default/", nil).has("console-link")
	member{teamRig: r}.send(http.StatusOK, "console.css", nil)
	r.join("new", "").send(http.StatusOK, "", nil).has("no organisation yet", "local_new")

	m := r.join("admin", "*", identity.Admin)
	id := m.ask()
	m.send(http.StatusSeeOther, "", nil)
	if m.send(http.StatusNotFound, "acme/", nil).Body.String() != m.send(http.StatusNotFound, "nowhere/", nil).Body.String() {
		t.Error("a stranger can tell that the organisation exists")
	}
	sure(0, r.hub.Directory.Grant(t.Context(), identity.Membership{PrincipalID: m.id, Org: "acme", Roles: identity.Roles, WorkflowScope: "*", Environments: []string{"*"}}))
	m.send(http.StatusOK, "", nil).has(`href="/console/acme/"`, `href="/console/default/"`)
	m.send(http.StatusNotFound, "acme/operations/"+id, nil)
}

func TestOnlyAnAuditorIsToldTheCauseOfAFault(t *testing.T) {
	r := newTeamRig(t)
	admin, scoped := r.join("admin", "*", identity.Admin), r.join("scoped", "Billing*", identity.Approver)
	// A record that cannot be decoded stands for any failure of the database.
	db := sure(sure(r.hub.Store(t.Context())).OrgWide(t.Context(), "default"))
	sure(0, db.Update(t.Context(), func(tx *store.Tx) error { return store.Memo[int]("environment").Put(tx, "payroll", 7) }))
	admin.send(http.StatusInternalServerError, "default/", nil).has("JSON")
	scoped.send(http.StatusInternalServerError, "default/", nil).has("log has the cause").lacks("JSON")
}
