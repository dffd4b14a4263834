//go:build live

package console_test

import (
	"fmt"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/sluice-mcp/sluice/internal/analysis/diagnose"
	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/control/identity"
	"github.com/sluice-mcp/sluice/internal/control/operation"
	"github.com/sluice-mcp/sluice/internal/outside/store"
	"github.com/sluice-mcp/sluice/internal/testkit/browsertest"
	"github.com/sluice-mcp/sluice/internal/usecase/runs"
)

// visit is a rig whose console is open in a real browser.
type visit struct {
	*rig
	browsertest.Browser
	home string
}

func serve(b browsertest.Browser, r *rig) visit {
	server := httptest.NewUnstartedServer(nil)
	local := newLocal(r.t, server.Listener.Addr().String(), r.app)
	server.Config.Handler = local
	server.Start()
	r.t.Cleanup(server.Close)
	b.Use(browsertest.Desktop)
	b.Open(local.Link())
	home, _, _ := strings.Cut(local.Link(), "sign-in")
	return visit{r, b, home}
}

func (v visit) request(id string) { v.Open(v.home + "operations/" + id) }

func (v visit) change(id string, change func(*store.Tx, *operation.Operation) error) {
	sure(v.app.Inbox.Change(v.t.Context(), id, change))
}

// tabTo presses Tab until an element has the focus.
func tabTo(t *testing.T, b browsertest.Browser, selector string) {
	t.Helper()
	for range 40 {
		b.Do(chromedp.KeyEvent(kb.Tab))
		if browsertest.Eval[bool](b, fmt.Sprintf("document.activeElement.matches(%q)", selector)) {
			return
		}
	}
	t.Fatalf("the keyboard does not reach %s", selector)
}

// inFirstScreen is true if all of each element can be seen without scrolling, and nothing lies over its last line.
const inFirstScreen = `%q.split(",").every((selector) => {
	const element = document.querySelector(selector), box = element.getBoundingClientRect();
	return scrollY === 0 && box.bottom <= innerHeight && element.contains(document.elementFromPoint(box.left + 12, box.bottom - 8));
})`

// namePixels is the size at which the drawing's names are shown.
const namePixels = `((name) => parseFloat(getComputedStyle(name).fontSize) * name.getScreenCTM().a)(document.querySelector("[data-name]"))`

// inSight is true if the middle of a node lies in the drawing's frame.
const inSight = `((box, frame) => box.x + box.width / 2 > frame.left && box.x + box.width / 2 < frame.right && box.y + box.height / 2 > frame.top && box.y + box.height / 2 < frame.bottom)(
	document.querySelector(%q).getBoundingClientRect(), document.querySelector(".drawing").getBoundingClientRect())`

// TestLivePages needs Chromium, and no n8n. Its cases share one browser.
func TestLivePages(t *testing.T) {
	b := browsertest.Start(t)
	for _, c := range []struct {
		name string
		run  func(*testing.T, browsertest.Browser)
	}{
		{"a request is judged from its first screen", firstScreen},
		{"a large drawing opens on its change and can be moved", largeDrawing},
		{"the keyboard reaches the nodes and the decision", byKeyboard},
		{"deciding needs no scripts", withoutScripts},
		{"a request that has ended says how", endings},
		{"a batch shows each step", batch},
		{"a double click counts once", doubleClicks},
		{"a person types a secret", typedSecret},
		{"a team sees its votes", votes},
		{"the timeline and the searches say what was done", whatWasDone},
		{"names stay text", namesStayText},
	} {
		t.Run(c.name, func(t *testing.T) { c.run(t, b.In(t)) })
	}
}

func firstScreen(t *testing.T, b browsertest.Browser) {
	v := serve(b, newProductionRig(t))
	_, id := v.askAboutOrders()
	for _, screen := range []browsertest.Screen{browsertest.Phone, browsertest.Desktop} {
		v.Use(screen)
		v.request(id)
		v.Want(fmt.Sprintf(inFirstScreen, ".place,#summary,#risks,#evidence li:nth-child(3),[value=reject],[value=apply]"))
		v.Want(namePixels + " >= 11")
	}
	v.Shows(".place", "shop · production")
	v.Shows("#evidence", "Back-test", "would send")
	v.Shows("#risks", "crm.example.com", "Before:")
	v.Want(`["paid", "returned"].every((label) => [...document.querySelectorAll(".drawing text")].some((text) => text.textContent === label))`)
	v.Want(`document.querySelector('ins.line [data-new="7"]').nextSibling.querySelector("mark").textContent === "10"`)
	v.See("request", "Method", "GET", "POST", "unchanged lines", "2 unchanged nodes")

	v.Follow(`.drawing a[data-for="Book shipping"] path`, ".inspector")
	v.Shows(".inspector", "v1", "v2", "would send")
	v.See("node")

	v.Follow("[value=apply]", ".outcome")
	v.See("applied", "Published", "It listens at POST "+v.n8n.Config().BaseURL+"/webhook/orders", "Applied by person")
	v.Want(fmt.Sprintf(`document.querySelector(".outcome a").href.startsWith(%q)`, v.n8n.Config().BaseURL+"/workflow/"))
}

// chain is a published workflow of so many steps in a row.
func chain(steps int) string {
	nodes := []string{`{"id":"0","name":"Step 0","type":"n8n-nodes-base.webhook","typeVersion":2,"position":[0,0],"webhookId":"chain","parameters":{"path":"chain"}}`}
	var links []string
	for i := 1; i < steps; i++ {
		nodes = append(nodes, fmt.Sprintf(`{"id":"%d","name":"Step %[1]d","type":"n8n-nodes-base.noOp","typeVersion":1,"position":[%d,0],"parameters":{}}`, i, 220*i))
		links = append(links, fmt.Sprintf(`"Step %d":{"main":[[{"node":"Step %d","type":"main","index":0}]]}`, i-1, i))
	}
	return fmt.Sprintf(`{"name":"Long","active":true,"nodes":[%s],"connections":{%s}}`, strings.Join(nodes, ","), strings.Join(links, ","))
}

func largeDrawing(t *testing.T, b browsertest.Browser) {
	v := serve(b, newRig(t))
	workflow := v.n8n.Seed(chain(60))
	v.edit(workflow, `{"type":"disableNode","nodeName":"Step 40"}`)
	id := v.askToPublish(workflow)
	for _, screen := range []browsertest.Screen{browsertest.Phone, browsertest.Desktop} {
		v.Use(screen)
		v.request(id)
		v.Want(namePixels + " >= 11")
		v.Want(fmt.Sprintf(inSight, "[data-node=changed]"))
	}

	v.Want(`((map) => map.width > 0 && [...document.querySelectorAll(".drawing a")].map((node) => node.getBoundingClientRect()).every((node) =>
		node.right < map.left || node.left > map.right || node.bottom < map.top || node.top > map.bottom))(document.querySelector(".map").getBoundingClientRect())`)

	const scrolled = `document.querySelector(".drawing").scrollLeft`
	v.Do(chromedp.ScrollIntoView(chromedp.CSS(".drawing")))
	from := browsertest.Eval[float64](b, scrolled)
	y := browsertest.Eval[float64](b, `document.querySelector("[data-node=changed]").getBoundingClientRect().y + 40`)
	v.Do(chromedp.DragAndDropXY(640, y, 340, y, 10))
	v.Want(fmt.Sprint(scrolled, " > ", from+200, ` && document.querySelector(".inspector").hidden`))
	v.Do(chromedp.Click(chromedp.CSS("[data-zoom=in]")))
	v.Want(namePixels + " > 14")
	v.Do(chromedp.Click(chromedp.CSS("[data-zoom=fit]")))
	v.Want(fmt.Sprintf(inSight, `[data-for="Step 0"]`) + " && " + fmt.Sprintf(inSight, `[data-for="Step 59"]`))
	v.Follow("[data-zoom=next]", ".inspector")
	v.Shows(".inspector", "Step 40", "Deactivated")
	v.Want(namePixels + " >= 11")
}

func byKeyboard(t *testing.T, b browsertest.Browser) {
	v := serve(b, newRig(t))
	_, id := v.askAboutOrders()
	for _, screen := range []browsertest.Screen{browsertest.Phone, browsertest.Desktop} {
		v.Use(screen)
		v.Open(v.home)
		tabTo(t, b, "a.row")
		v.Do(chromedp.KeyEvent(kb.Enter))
		v.WaitFor(".tools")
		tabTo(t, b, ".drawing")
		size := browsertest.Eval[float64](b, namePixels)
		v.Do(chromedp.KeyEvent("+"))
		v.Want(fmt.Sprint(namePixels, " > ", size))
		tabTo(t, b, `[data-for="Work out discount"]`)
		v.Do(chromedp.KeyEvent(kb.Enter))
		v.Shows(".inspector", "regular ? 10")
		v.Do(chromedp.KeyEvent(kb.Escape))
		v.Want(`document.querySelector(".inspector").hidden && document.activeElement.dataset.for === "Work out discount"`)
	}
	v.request(id)
	tabTo(t, b, ".decide summary")
	v.Do(chromedp.KeyEvent(kb.Enter))
	tabTo(t, b, "textarea")
	v.Do(chromedp.KeyEvent("Not before Monday"))
	tabTo(t, b, "[value=reject]")
	v.Do(chromedp.KeyEvent(kb.Enter))
	v.WaitFor("#ending")
	if note := v.wantState(id, operation.Rejected).Decision.Note; note != "Not before Monday" {
		t.Errorf("the note is %q", note)
	}
}

func withoutScripts(t *testing.T, b browsertest.Browser) {
	v := serve(b, newRig(t))
	_, id := v.askAboutOrders()
	browsertest.Call(b, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true})
	defer browsertest.Call(b, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{})
	v.Use(browsertest.Phone)
	v.request(id)
	v.Want(`document.querySelector(".tools").hidden && ` + namePixels + " >= 11")
	v.Follow("[value=approve]", "#decision")
	v.Shows("#votes", "Approved by person", "UTC")
	v.wantState(id, operation.Approved)
	v.Follow("[formaction$=withdraw]", ".decide")
	v.wantState(id, operation.PendingApproval)
}

func endings(t *testing.T, b browsertest.Browser) {
	v := serve(b, newRig(t))
	workflow, id := v.askAboutOrders()
	v.request(id)
	v.setDiscount(workflow, 90)
	v.Follow("[value=approve]", "#ending")
	v.See("outdated", "Nothing happened. This request is outdated")

	id = v.askToPublish(workflow)
	v.change(id, func(tx *store.Tx, op *operation.Operation) error {
		op.ApproveBy = time.Now().Add(-time.Second)
		return op.Save(tx)
	})
	v.request(id)
	v.Shows("#ending", "Nothing happened", "ask the agent")

	// The draft deletes from the CRM. The live version, which is what stops, does not.
	id = v.agent.Try("n8n_publish_workflow", `{"action":"unpublish","id":%q}`, workflow).At("operation_id").Str()
	v.request(id)
	v.See("unpublish", `shipping.example.com (GET "/v1/parcels")`)
	v.Want(`!document.body.textContent.includes("crm.example.com")`)

	v.Follow(".decide summary", "select")
	v.Do(chromedp.SetValue(chromedp.CSS("select"), "15"))
	v.Follow("[value=approve]", "#decision")
	v.Open(v.home)
	v.See("standing", "Standing approvals", "Order desk")
	v.Follow("#standing button", "#requests:not(:has(#standing))")

	failure := &diagnose.Failure{Cause: diagnose.Cause{Node: "Book shipping", Message: "The service refused the parcel"}}
	run := sure(jsontree.From(runs.RunOutcome{Execution: &diagnose.Report{ExecutionID: "7", WorkflowID: workflow, Failure: failure}}))
	v.change(id, func(tx *store.Tx, op *operation.Operation) error {
		sure(0, op.Move(tx, operation.Executing, "agent", nil))
		return op.Move(tx, operation.Failed, "agent", problem.New(problem.OperationFailed, "the run failed").WithDetails(run))
	})
	v.request(id)
	v.See("failed", "The node Book shipping failed: The service refused the parcel")
	v.Want(`document.querySelector(".outcome a").href.endsWith("/executions/7")`)
}

func batch(t *testing.T, b browsertest.Browser) {
	v := serve(b, newRig(t))
	first, second := v.seedOrders(), v.n8n.Seed(chain(3))
	v.setDiscount(first, 10)
	v.agent.Try("n8n_publish_workflow", `{"id":%q,"batch":"both"}`, first)
	id := v.agent.Try("n8n_publish_workflow", `{"action":"unpublish","id":%q,"batch":"both"}`, second).At("operation_id")
	v.agent.Try("execute_operation", `{"operation_id":%s}`, id)
	v.request(id.Str())
	v.See("batch", `Step 1: Publish the workflow "Order desk"`, `Step 2: Unpublish the workflow "Long"`, "regular ? 10")
	v.Want(`document.querySelectorAll(".drawing").length === 2`)
	v.Follow("[value=apply]", ".outcome")
	v.wantState(id.Str(), operation.Succeeded)
}

func doubleClicks(t *testing.T, b browsertest.Browser) {
	v := serve(b, newRig(t))
	workflow, id := v.askAboutOrders()
	// Both clicks come in one turn of the page, so the second always falls on the same page.
	clickTwice := func(button string, next chromedp.CSS) {
		sent := browsertest.Eval[int](b, fmt.Sprintf(`{
			let sent = 0;
			addEventListener("submit", () => sent++);
			for (const detail of [1, 2]) document.querySelector(%q).dispatchEvent(new MouseEvent("click", {detail, bubbles: true, cancelable: true}));
			sent;
		}`, button))
		if sent != 1 {
			t.Errorf("a double click on %s sent its form %d times", button, sent)
		}
		v.WaitFor(next)
	}
	v.request(id)
	clickTwice("[value=apply]", ".outcome")
	v.wantState(id, operation.Succeeded)

	v.request(v.setDiscount(workflow, 15))
	clickTwice("[formaction$=undo]", ".timeline")
	v.Want(`document.querySelectorAll(".timeline > li").length === 5`)
}

func typedSecret(t *testing.T, b browsertest.Browser) {
	v := serve(b, newRig(t))
	id := v.askForSecret()
	v.request(id)
	v.Want(`!document.querySelector("[value=approve]")`)
	v.Follow(".decide .button", "[name=secret]")
	v.See("secret", "Shop key")
	tabTo(t, b, "[name=secret]")
	v.Do(chromedp.KeyEvent("typed-by-hand" + kb.Enter))
	v.WaitFor("[value=apply]")
	v.Follow("[value=apply]", ".outcome")
	v.Want(`!document.documentElement.outerHTML.includes("typed-by-hand")`)
	v.wantState(id, operation.Succeeded)
}

func votes(t *testing.T, b browsertest.Browser) {
	r := newTeamRig(t)
	asker, approver := r.join("asker", "*", identity.Admin), r.join("approver", "*", identity.Approver)
	id := asker.ask()
	server := httptest.NewServer(r.pages)
	t.Cleanup(server.Close)
	open := func(m member, path string) {
		browsertest.Call(b, network.SetCookie, network.SetCookieParams{Name: "sluice_session", Value: m.session, URL: server.URL + "/console/"})
		b.Open(server.URL + "/console/default/" + path)
	}
	open(asker, "")
	b.See("for-others", "Nothing waits for you", "Waiting for others")
	b.Use(browsertest.Phone)
	open(approver, "operations/"+id)
	b.Want(fmt.Sprintf(inFirstScreen, "#summary,#votes,[value=approve]"))
	b.See("votes", "waits for you", "0 of 1 approvals", "No vote yet: approver")
	b.Follow("[value=approve]", "#decision")
	b.Shows("#votes", "Approved by approver")
}

func whatWasDone(t *testing.T, b browsertest.Browser) {
	v := serve(b, newRig(t))
	workflow, id := v.askAboutOrders()
	v.send(303, "operations/"+id, v.form(id, "apply"))
	v.setDiscount(workflow, 15)
	v.ask("Payroll", "return [];")
	browsertest.Call(b, emulation.SetTimezoneOverride, emulation.SetTimezoneOverrideParams{TimezoneID: "Pacific/Kiritimati"})
	defer browsertest.Call(b, emulation.SetTimezoneOverride, emulation.SetTimezoneOverrideParams{})

	v.Open(v.home + "workflows")
	v.See("workflows", "Order desk", "Payroll")
	v.Follow(chromedp.CSS(`[href$="`+workflow+`"]`), ".timeline")
	there := v.wantState(id, operation.Succeeded).CreatedAt.In(sure(time.LoadLocation("Pacific/Kiritimati")))
	v.Shows(".timeline li:nth-child(2)", "approved by person", there.Format("3:04"))
	v.Follow(".timeline li:last-child summary", ".timeline li:last-child .entry")
	v.See("timeline", "asked by agent", "regular ? 5", "regular ? 15")
	v.Follow(".timeline li:first-child button", ".timeline > li:nth-child(5)")
	if stored := v.n8n.Stored(workflow).JSON().String(); strings.Contains(stored, "? 15") {
		t.Errorf("after the undo it is %s", stored)
	}

	v.Open(v.home + "history")
	v.Do(chromedp.SetValue(chromedp.CSS("[name=workflow]"), workflow), chromedp.SetValue(chromedp.CSS("[name=person]"), "person"),
		chromedp.SetValue(chromedp.CSS("[name=to]"), there.Format(time.DateOnly)), chromedp.SetValue(chromedp.CSS("[name=state]"), "SUCCEEDED"))
	v.Follow(".search button", ".search a")
	v.See("history", `Publish the workflow "Order desk"`)
	v.Want(`document.querySelectorAll(".row").length === 2 && location.search.includes("Kiritimati")`)
	v.Open(v.home + "audit?workflow=" + workflow)
	v.See("audit", "Verified.", "operation.approved", `Publish the workflow "Order desk"`)
	v.Want(`!document.querySelector("table").textContent.includes("Payroll")`)
}

func namesStayText(t *testing.T, b browsertest.Browser) {
	const name = "</title><img src=x onerror=alert(1)><b id=planted>\x1b[2J\u202e"
	v := serve(b, newRig(t))
	id := v.ask(name, "// "+name+"\nreturn [];")
	workflow := v.wantState(id, operation.PendingApproval).Plan.Target.ID
	for _, path := range []string{"", "workflows", "workflows/" + workflow, "history", "audit", "operations/" + id} {
		v.Open(v.home + path)
		v.Shows("main", `<b id=planted>`, `\u202e`)
		v.Want(`!document.querySelector("#planted, main img") && !/[\x1b\u202e]/.test(document.body.textContent)`)
	}
	v.Follow(".drawing a:last-of-type path", ".inspector")
	v.Shows(".inspector", `<b id=planted>\u001b[2J\u202e`)
	v.Want(`!document.querySelector("#planted")`)
}
