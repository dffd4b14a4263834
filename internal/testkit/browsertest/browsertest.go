// Package browsertest drives the Chromium on PATH, for tests of the console's pages.
package browsertest

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
)

// Screen is a size in CSS pixels, and a colour scheme.
type Screen struct {
	Width, Height int64
	Scheme        string
}

// The screens on which pages are checked.
var (
	Desktop = Screen{1280, 800, "light"}
	Phone   = Screen{390, 780, "light"}
	Screens = []Screen{{Phone.Width, Phone.Height, "dark"}, Phone, {Desktop.Width, Desktop.Height, "dark"}, Desktop}
)

func (s Screen) String() string { return fmt.Sprint(s.Width, "-", s.Scheme) }

// Browser is one tab. Its methods fail the test.
type Browser struct {
	t   *testing.T
	ctx context.Context
	axe string
}

// patience is how long one step may take, on a busy machine too.
const patience = 90 * time.Second

// Start starts a browser that ends with the test. That is costly, so subtests share it through In.
func Start(t *testing.T, extra ...chromedp.ExecAllocatorOption) Browser {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.DisableGPU, chromedp.Flag("disable-quic", true),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.WSURLReadTimeout(patience))
	ctx, cancel := chromedp.NewExecAllocator(context.Background(), append(options, extra...)...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	// The browser lives as long as the context of the first step, so that one has no deadline.
	if err := chromedp.Do(ctx, chromedp.Navigate("about:blank")); err != nil {
		t.Fatalf("Chromium, which must be on PATH: %v", err)
	}
	b := Browser{t, ctx, axeSource(t)}
	b.Use(Desktop)
	return b
}

// In is the same tab for a subtest.
func (b Browser) In(t *testing.T) Browser { return Browser{t, b.ctx, b.axe} }

// Get returns the result of an action.
func Get[T any](b Browser, action chromedp.Action[T]) T {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	value, err := chromedp.Run(ctx, action)
	if err != nil {
		b.t.Fatal(err)
	}
	return value
}

// Do runs steps in turn.
func (b Browser) Do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	Get(b, chromedp.Steps(steps...))
}

// Call sends a command of the DevTools protocol.
func Call[P, R any](b Browser, command cdp.Command[P, R], params P) {
	b.t.Helper()
	Get(b, func(ctx context.Context, target *chromedp.Target) (R, error) {
		return cdp.Call(ctx, target, command, params)
	})
}

// Eval returns the value of JavaScript, once that has settled.
func Eval[T any](b Browser, script string) T {
	b.t.Helper()
	return Get(b, chromedp.Evaluate[T](script, chromedp.EvalAwaitPromise))
}

// Want waits until JavaScript gives true. A page answers a key, a click or a new size only after the step has returned.
func (b Browser) Want(script string) {
	b.t.Helper()
	b.await(func(ctx context.Context) error {
		holds, err := chromedp.Run(ctx, chromedp.Evaluate[bool]("Boolean("+script+")"))
		if err == nil && !holds {
			return fmt.Errorf("this is not so: %s", script)
		}
		return err
	})
}

// await tries a check until it passes. Any error is tried again, as a page that is being replaced answers with one.
func (b Browser) await(check func(context.Context) error) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	var last error
	for {
		err := check(ctx)
		if err == nil {
			return
		}
		if ctx.Err() != nil {
			b.t.Fatal(cmp.Or(last, err))
		}
		last = err
		time.Sleep(20 * time.Millisecond)
	}
}

// WaitFor waits until an element can be seen, on a page whose scripts have run.
func (b Browser) WaitFor(element chromedp.CSS) {
	b.t.Helper()
	b.Want(fmt.Sprintf(`document.readyState === "complete" && document.querySelector(%q)?.checkVisibility()`, element))
}

// Open loads a page.
func (b Browser) Open(address string) {
	b.t.Helper()
	b.Do(chromedp.Navigate(address))
}

// Follow clicks, and waits for an element that is not to be seen before the click.
func (b Browser) Follow(target, next chromedp.CSS) {
	b.t.Helper()
	b.Do(chromedp.Click(target))
	b.WaitFor(next)
}

// Use switches to a screen.
func (b Browser) Use(s Screen) {
	b.t.Helper()
	b.Do(chromedp.EmulateViewport(s.Width, s.Height))
	Call(b, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: s.Scheme}}})
	b.Want(fmt.Sprintf(`matchMedia("(width: %dpx) and (prefers-color-scheme: %s)").matches`, s.Width, s.Scheme))
}

// Shows waits until an element has the texts where they can be seen.
func (b Browser) Shows(element chromedp.CSS, texts ...string) {
	b.t.Helper()
	script := fmt.Sprintf(`((element) => element?.checkVisibility() ? element.innerText : "")(document.querySelector(%q))`, element)
	b.await(func(ctx context.Context) error {
		shown, err := chromedp.Run(ctx, chromedp.Evaluate[string](script))
		for _, text := range texts {
			if err == nil && !strings.Contains(shown, text) {
				return fmt.Errorf("%s lacks %q:\n%s", element, text, shown)
			}
		}
		return err
	})
}

// See checks a page's text, and that on each screen it fits and axe-core finds nothing serious. It ends on the Desktop.
func (b Browser) See(name string, texts ...string) {
	b.t.Helper()
	b.Shows("main", texts...)
	b.Do(chromedp.Evaluate[chromedp.Void](b.axe))
	for _, screen := range Screens {
		b.Use(screen)
		if width := Eval[int64](b, "document.documentElement.scrollWidth"); width > screen.Width {
			b.t.Errorf("%s is %d wide on %s", name, width, screen)
		}
		for _, violation := range Eval[[]string](b, findViolations) {
			b.t.Errorf("%s on %s: %s", name, screen, violation)
		}
		b.Keep(fmt.Sprint(name, "-", screen))
	}
}

// Keep saves a picture of the whole page, which go test -artifacts keeps.
func (b Browser) Keep(name string) {
	b.t.Helper()
	if err := os.WriteFile(filepath.Join(b.t.ArtifactDir(), name+".png"), Get(b, chromedp.FullScreenshot(100)), 0o600); err != nil {
		b.t.Fatal(err)
	}
}

const findViolations = `axe.run({resultTypes: ["violations"], preload: false}).then(({violations}) => violations
	.filter((v) => v.impact === "serious" || v.impact === "critical")
	.map((v) => v.id + " at " + v.nodes[0].html.slice(0, 200) + ": " + v.nodes[0].failureSummary))`

func axeSource(t *testing.T) string {
	t.Helper()
	root, err := exec.CommandContext(t.Context(), "npm", "root").Output()
	if err != nil {
		t.Fatalf("npm root: %v", err)
	}
	source, err := os.ReadFile(filepath.Join(strings.TrimSpace(string(root)), "axe-core", "axe.min.js"))
	if err != nil {
		t.Fatalf("npm ci installs axe-core: %v", err)
	}
	return string(source)
}
