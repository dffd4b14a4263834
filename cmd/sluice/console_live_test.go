//go:build live

package main

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/creack/pty"

	"github.com/sluice-mcp/sluice/internal/testkit/mcptest"
	"github.com/sluice-mcp/sluice/internal/testkit/n8nlive"
)

// startConsole runs sluice console at a terminal, and returns the link that it prints.
func startConsole(t *testing.T, env mcptest.Env) string {
	t.Helper()
	cmd := command(env, "console", "--listen", "127.0.0.1:0")
	terminal, err := pty.Start(cmd)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = cmd.Process.Signal(os.Interrupt)
		if err := cmd.Wait(); err != nil {
			t.Errorf("the console ended with %v", err)
		}
		_ = terminal.Close()
	})
	var printed string
	for lines := bufio.NewScanner(terminal); lines.Scan(); printed += lines.Text() {
		if line := strings.TrimSpace(lines.Text()); strings.HasPrefix(line, "http://") {
			return line
		}
	}
	t.Fatalf("no link in %s", printed)
	return ""
}

type browser struct {
	t   *testing.T
	ctx context.Context
}

func startBrowser(t *testing.T) browser {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.DisableGPU, chromedp.Flag("disable-quic", true),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	ctx, cancel := context.WithTimeout(context.Background(), 90*time.Second)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	return browser{t, ctx}
}

func (b browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.t.Fatalf("Chromium, which must be on PATH: %v", err)
	}
}

func get[T any](b browser, action chromedp.Action[T]) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, action)
	if err != nil {
		b.t.Fatal(err)
	}
	return value
}

// follow clicks, and waits for an element of the next page.
func (b browser) follow(target, next chromedp.CSS) {
	b.t.Helper()
	b.do(chromedp.Click(target), chromedp.WaitVisible(next))
}

// see checks a page's text, and that it fits a phone and a desktop. go test -artifacts keeps the screenshots.
func (b browser) see(name string, texts ...string) {
	b.t.Helper()
	page := get(b, chromedp.Text(chromedp.CSS("main")))
	for _, text := range texts {
		if !strings.Contains(page, text) {
			b.t.Errorf("%s lacks %q:\n%s", name, text, page)
		}
	}
	for _, width := range []int64{390, 1280} {
		b.do(chromedp.EmulateViewport(width, 800))
		if got := get(b, chromedp.Evaluate[int64]("document.documentElement.scrollWidth")); got > width {
			b.t.Errorf("%s is %d wide on a screen of %d", name, got, width)
		}
		if err := os.WriteFile(filepath.Join(b.t.ArtifactDir(), fmt.Sprintf("%s-%d.png", name, width)), get(b, chromedp.FullScreenshot(100)), 0o600); err != nil {
			b.t.Fatal(err)
		}
	}
}

func (b browser) prefer(scheme string) {
	b.t.Helper()
	b.do(func(ctx context.Context, target *chromedp.Target) (chromedp.Void, error) {
		_, err := cdp.Call(ctx, target, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}})
		return chromedp.Void{}, err
	})
}

func TestLivePersonApprovesInTheBrowser(t *testing.T) {
	env := mcptest.NewEnv(t, n8nlive.Config(t))
	agent, path := connect(t, env), n8nlive.Unique("orders")
	const code = "const { name } = $('New order').first().json.body;\nconst discount = %d;\nreturn [{ json: { name, discount } }];"
	id := create(t, agent, `{"name":"Order discounts","nodes":[
		{"name":"New order","type":"webhook","parameters":{"path":%q,"httpMethod":"POST","responseMode":"lastNode"}},
		{"name":"Work out discount","type":"code","parameters":{"jsCode":%q}}],
		"connections":{"New order":{"main":[[{"node":"Work out discount","type":"main","index":0}]]}}}`, path, fmt.Sprintf(code, 5))
	n8nlive.Publish(t, id)
	const before, after = `{"name":"world","discount":5}`, `{"name":"world","discount":10}`
	wantWebhook(t, path, before)

	b := startBrowser(t)
	link := startConsole(t, env)
	base, _, _ := strings.Cut(link, "sign-in")
	b.do(chromedp.Navigate(base))
	b.see("signed-out", "Sign in from your terminal")
	b.do(chromedp.Navigate(link))
	b.see("empty", "Nothing waits for you")

	// The webhook's caller has a name, so the branch that calls out never runs.
	agent.Call(partial, `{"id":%q,"operations":[
		{"type":"updateNode","nodeName":"Work out discount","updates":{"parameters.jsCode":%q}},
		{"type":"insertNode","after":"New order","node":{"name":"Known customer?","type":"if","parameters":{"conditions":{"combinator":"and","conditions":[
			{"leftValue":"={{ $json.body.name }}","operator":{"type":"string","operation":"notEmpty","singleValue":true}}]}}}},
		{"type":"addNode","node":{"name":"Add to CRM","type":"httpRequest","parameters":{"method":"POST","url":"https://crm.example.test/leads"}}},
		{"type":"addConnection","source":"Known customer?","target":"Add to CRM","branch":"false"}]}`, id, fmt.Sprintf(code, 10))
	wantWebhook(t, path, before)
	const reason = "Known customers get 10% off, and new ones go to the CRM, as you asked."
	operation := agent.Try("n8n_publish_workflow", `{"id":%q,"reason":%q}`, id, reason).Says("PENDING_APPROVAL").At("operation_id")
	agent.Try("execute_operation", `{"operation_id":%s}`, operation)
	wantWebhook(t, path, before)

	b.do(chromedp.Navigate(base))
	b.see("pending", "Order discounts")
	b.follow(".row", "form")
	b.see("operation", reason, "const discount = 5;", "const discount = 10;", "crm.example.test", "Known customer?")
	b.prefer("dark")
	if fill := get(b, chromedp.Evaluate[string](`getComputedStyle(document.querySelector(".f-paper")).fill`)); fill != "rgb(18, 22, 29)" {
		t.Errorf("in dark mode the drawing's paper is %s", fill)
	}
	b.do(chromedp.SendKeys(chromedp.CSS("textarea"), "Agreed with sales"), chromedp.SetValue(chromedp.CSS("select"), "15"))
	b.see("dark", "For this version only")
	b.prefer("light")
	b.follow("button[value=approve]", "#decision")
	b.see("approved", "Approved, and not yet done", "Agreed with sales", "15 minutes, for this version")
	wantWebhook(t, path, before)

	agent.Call("execute_operation", `{"operation_id":%s}`, operation)
	wantWebhook(t, path, after)
	b.do(chromedp.Navigate(base + "history"))
	b.see("history", "succeeded")
	b.follow("nav a[href$=audit]", "table")
	b.see("audit", "Verified.", "operation.approved", "operation.succeeded")
}
