package console_test

import (
	"database/sql"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sluice-mcp/sluice/internal/control/audit"
	"github.com/sluice-mcp/sluice/internal/control/operation"
	"github.com/sluice-mcp/sluice/internal/outside/store"
)

func TestAnApprovalIsRecordedOnce(t *testing.T) {
	r := newRig(t)
	id := r.ask("Orders", "const total = 1;\nreturn [{json: {total}}];")
	path, form := "operations/"+id, r.form(id, "approve")
	r.send(http.StatusOK, path, nil).has("<svg", `const total = 1;</span></ins>`, "unverified", "Why Sluice asks")
	form.Set("note", "fine")
	form.Set("scope", "reach")
	for _, minutes := range []string{"61", "0", "soon"} {
		form.Set("minutes", minutes)
		r.send(http.StatusBadRequest, path, form)
	}
	form.Set("minutes", "15")
	r.send(http.StatusSeeOther, path, form)
	d := r.wantState(id, operation.Approved).Decision
	if d.By != "person" || d.Via != operation.ViaConsole || d.Note != "fine" || *d.Grant != (operation.Grant{Minutes: 15, WithinReach: true}) {
		t.Errorf("the decision is %+v", d)
	}
	r.send(http.StatusSeeOther, path, form) // A double click shows the approval.
	form.Set("decision", "reject")
	r.send(http.StatusConflict, path, form)
	r.send(http.StatusOK, path, nil).has("Approved, and not yet done", "15 minutes").lacks("Your decision")
	r.send(http.StatusOK, "", nil).has("Nothing waits for you", "Standing approvals")
	r.send(http.StatusSeeOther, "standing/"+id+"/end", form)
	r.send(http.StatusOK, "", nil).lacks("Standing approvals")
	r.send(http.StatusOK, "history", nil).has(id)
	r.send(http.StatusOK, "audit?operation="+id, nil).has("Verified.", "operation.approved", path)
}

func TestOnlyApproveApproves(t *testing.T) {
	r := newRig(t)
	id := r.ask("Orders", "return [];")
	r.send(http.StatusBadRequest, "operations/"+id, r.form(id, ""))
	r.send(http.StatusNotFound, "operations/op_none", r.form(id, "approve"))
	r.send(http.StatusSeeOther, "operations/"+id, r.form(id, "reject"))
	r.wantState(id, operation.Rejected)
}

func TestMarkupAndControlCharactersStayText(t *testing.T) {
	const text = "</title><script>alert(1)</script><b onclick=x>\x1b[2J\u202e"
	r := newRig(t)
	id := r.ask(text, "// "+text+"\nreturn [];")
	form := r.form(id, "reject")
	form.Set("note", text)
	check := func(paths ...string) {
		for _, path := range paths {
			r.send(http.StatusOK, path, nil).has("&lt;script&gt;").lacks("<script>", "<b on", "\x1b", "\u202e")
		}
	}
	check("", "operations/"+id, "operations/"+id+"/drawing.svg", "audit?operation=%3Cscript%3E")
	r.send(http.StatusSeeOther, "operations/"+id, form)
	check("history", "operations/"+id, "audit", "workflows", r.send(http.StatusOK, "workflows", nil).find(`(workflows/\w+)"`))
}

func TestTheTrailIsPagedAndTellsOfABreak(t *testing.T) {
	r := newRig(t)
	db, err := r.app.Store(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	events := make([]audit.Event, 60)
	for i := range events {
		events[i] = audit.Event{Actor: "agent", Action: "tool.called", Outcome: audit.Allowed}
	}
	if err := db.Update(t.Context(), func(tx *store.Tx) error { return audit.Append(tx, events...) }); err != nil {
		t.Fatal(err)
	}
	next := r.send(http.StatusOK, "audit", nil).has("None of the 60 rows").find(`before=(\d+)`)
	if last := r.send(http.StatusOK, "audit?before="+next, nil).lacks("Older"); strings.Count(last.Body.String(), "<td>tool.called") != 10 {
		t.Errorf("the last page is %s", last.Body)
	}
	r.send(http.StatusBadRequest, "audit?before=x", nil)

	raw, err := sql.Open("sqlite", filepath.Join(r.app.Config.Home, "sluice.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer raw.Close() //nolint:errcheck // a test's own file
	if _, err := raw.ExecContext(t.Context(), "UPDATE audit SET actor = 'other' WHERE seq = 7"); err != nil {
		t.Fatal(err)
	}
	r.send(http.StatusOK, "audit", nil).has("does not verify from row 7").lacks("Verified.")
}

func TestALongTrailIsVerifiedOnRequest(t *testing.T) {
	r := newRig(t)
	r.record(slices.Repeat([]audit.Event{{Actor: "agent", Action: "tool.called", Outcome: audit.Allowed}}, 2001)...)
	r.send(http.StatusOK, "audit", nil).has("Not verified yet").lacks("Verified.")
	r.send(http.StatusOK, "audit?verify=1", nil).has("None of the 2001 rows")
}

func (r *rig) record(events ...audit.Event) {
	sure(0, sure(r.app.Store(r.t.Context())).Update(r.t.Context(), func(tx *store.Tx) error { return audit.Append(tx, events...) }))
}

func TestTheTrailIsSearchedByWorkflowPersonOutcomeAndTheViewersDay(t *testing.T) {
	r := newRig(t)
	evening := time.Date(2030, 1, 1, 23, 30, 0, 0, time.UTC)
	r.record(
		audit.Event{At: evening, Actor: "one", Action: "first", Outcome: audit.Allowed, Detail: audit.Detail{WorkflowID: "w1"}},
		audit.Event{At: evening.Add(-2 * time.Hour), Actor: "two", Action: "second", Outcome: audit.Denied, Detail: audit.Detail{WorkflowID: "w2"}},
	)
	check := func() {
		for _, query := range []string{"workflow=w1", "person=one", "state=allowed", "from=2030-01-02&to=2030-01-02&zone=Europe/Berlin"} {
			r.send(http.StatusOK, "audit?"+query, nil).has("<td>first").lacks("<td>second")
		}
	}
	check()
	r.send(http.StatusOK, "audit?from=2030-01-01&to=2030-01-01", nil).has("<td>first", "<td>second")
	for _, query := range []string{"audit?from=soon", "audit?zone=Nowhere", "audit?state=odd", "history?state=odd"} {
		r.send(http.StatusBadRequest, query, nil)
	}

	// This is how rows from before format 4 are stored.
	raw := sure(sql.Open("sqlite", filepath.Join(r.app.Config.Home, "sluice.db")))
	defer raw.Close() //nolint:errcheck // a test's own file
	sure(raw.ExecContext(t.Context(), "UPDATE audit SET workflow_id = NULL, operation_id = NULL"))
	check()
}

func TestTheHistoryIsSearched(t *testing.T) {
	r := newRig(t)
	workflow, rejected := r.askAboutOrders()
	r.send(http.StatusSeeOther, "operations/"+rejected, r.form(rejected, "reject"))
	other := r.ask("Payroll", "return [];")
	for _, query := range []string{"workflow=" + workflow, "person=person", "state=REJECTED"} {
		r.send(http.StatusOK, "history?"+query, nil).has(rejected).lacks(other)
	}
	r.send(http.StatusOK, "history?to=2001-01-01", nil).has("Nothing matches")
	r.send(http.StatusOK, "history?from=2001-01-01", nil).has(rejected, other)
	r.send(http.StatusOK, "workflows?name=DESK", nil).has("Order desk").lacks("Payroll")
}

func TestATimelineShowsEachEditWithoutItsSecrets(t *testing.T) {
	const secret = "xoxb-" + "123456789012-1234567890123-abcdefghijklmnopqrstuvwx"
	r := newRig(t)
	workflow := r.n8n.Seed(fmt.Sprintf(orders, "const token = '"+secret+"';\nreturn [];"))
	first := r.setDiscount(workflow, 10)
	r.send(http.StatusOK, "workflows/"+workflow, nil).has("token", "Undo").lacks(secret)
	r.setDiscount(workflow, 15)
	last := r.setDiscount(workflow, 20)
	r.send(http.StatusOK, "workflows/"+workflow, nil).has("<mark>15</mark>", "<mark>20</mark>", first+"#changes-"+first)
	r.send(http.StatusOK, "operations/"+first, nil).has(`id="changes-`+first, "token").lacks(secret)

	r.send(http.StatusSeeOther, "operations/"+last+"/undo", r.form(last, ""))
	if code := r.n8n.Stored(workflow).JSON().String(); !strings.Contains(code, "? 15 :") {
		t.Errorf("after the undo it is %s", code)
	}
}

func TestAnOutdatedRequestSaysSoAndLeavesTheList(t *testing.T) {
	r := newRig(t)
	workflow, id := r.askAboutOrders()
	form := r.form(id, "approve")
	r.setDiscount(workflow, 90)
	r.send(http.StatusOK, "", nil).lacks(id)
	r.send(http.StatusSeeOther, "operations/"+id, form)
	r.send(http.StatusOK, "operations/"+id, nil).has("outdated", "Nothing happened").lacks("Your decision")
	r.wantState(id, operation.Canceled)
}

func TestOnlyTheListOfApprovalsReloadsItself(t *testing.T) {
	r := newRig(t)
	id := r.ask("Approvals", "return [];")
	r.send(http.StatusOK, "", nil).has(`http-equiv="refresh"`)
	r.send(http.StatusOK, "workflows/"+r.wantState(id, operation.PendingApproval).Plan.Target.ID, nil).lacks(`http-equiv="refresh"`)
}
