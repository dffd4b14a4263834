package cli_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluice-mcp/sluice/internal/testkit/mcptest"
	"github.com/sluice-mcp/sluice/internal/testkit/n8nfake"
)

func TestSuiteFilesAreReadAsPeopleSaveThemAndFaultsNameTheirPlace(t *testing.T) {
	sh := newShell(t, map[string]string{
		"good/a.yaml":    "\ufeffworkflow: {id: w1}\r\ncases:\r\n  - name: Café\r\n",
		"bad/sub/b.yml":  "workflow: {id: w1}\ncases:\n  - name: x\n    expct: {}\n",
		"empty/notes.md": "",
	})
	stdout, _ := sh.run(0, "test --export good")
	stdout.has("id: w1", `- name: "Café"`)
	for line, cause := range map[string]string{
		"test good bad": `b.yml:4: a case has no key "expct"`, "test good empty": "empty holds no suite", "test good": "N8N_API_URL", "test --save": "needs a file",
	} {
		_, stderr := sh.run(2, line)
		stderr.has(cause)
	}
}

// ordersExample reads the example's workflow and suite. It must be called before the test leaves its folder.
func ordersExample(t *testing.T) (workflow, suite string) {
	t.Helper()
	return pageText(t, repository+"/examples/suites/orders.json"), pageText(t, repository+"/examples/suites/orders.yaml")
}

func replaceIn(t *testing.T, path, old, text string) {
	t.Helper()
	content := pageText(t, path)
	if !strings.Contains(content, old) {
		t.Fatalf("no %q in %s:\n%s", old, path, content)
	}
	if err := os.WriteFile(path, []byte(strings.Replace(content, old, text, 1)), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestAPulledFileIsTestedInPlaceOfTheDraftAndTheOutputSaysWhich(t *testing.T) {
	orders, tests := ordersExample(t)
	sh := newShell(t, map[string]string{"tests/orders.yaml": strings.Replace(tests, "{file: orders.json}", "{name: Orders}", 1)})
	fake := n8nfake.New(t, nil)
	sh.env = mcptest.NewEnv(t, fake.Config())
	fake.Seed(strings.Replace(orders, "{", `{"id":"w1",`, 1))
	sh.run(0, "pull workflows")
	replaceIn(t, "workflows/orders.json", "quantity * price", "quantity + price")

	out, _ := sh.run(0, "test tests --save")
	out.has("Orders (w1): testing the draft in n8n", "3 of 3 passed, covering 8 of 8 nodes and 4 of 4 branches", "Saved")
	for _, line := range []string{"test tests --files workflows", "test --files workflows"} {
		out, _ = sh.run(1, line)
		out.has("testing the file "+filepath.Join("workflows", "orders.json"), `"Invoice" sent 52.5 at request.body.total, not 148.5`)
	}
	sh.run(0, "test --mutate")
	out, _ = sh.run(0, "test --history")
	out.has("3/3", "8/8", "4/4", "19/23")

	out, _ = sh.run(0, "plan workflows --format markdown")
	out.has("### Plan: 0 of 1 unchanged", "orders.json`: **")
}

func TestUpdateRecordsWhatFailsAndLeavesTheRestAsItWasWritten(t *testing.T) {
	orders, tests := ordersExample(t)
	sh := newShell(t, map[string]string{
		"w/orders.json": orders, "w/orders.yaml": "\ufeff" + strings.ReplaceAll(tests, "\n", "\r\n"), "w/overlay.yaml": "credentials: {}\n",
		"down.yaml": "data: {customer: Kiosk, quantity: 1, price: 5}\nhttp: [{url: '*', status: 500}]\n",
	})
	replaceIn(t, "w/orders.json", `"responseCode": 400`, `"responseCode": 422`)
	out, _ := sh.run(1, "test --files w --junit report.xml")
	out.has("FAIL an order without a price is refused", "the response has 422 at status, not 400")
	out, _ = sh.run(0, "test w/orders.yaml --update")
	out.has("ok   a small order", "new  an order without a price", "Wrote")
	sh.run(0, "test w/orders.yaml --add down --scenario down.yaml")

	text, err := os.ReadFile("w/orders.yaml")
	untouched, _, _ := strings.Cut(tests, "  - name: an order without")
	if err != nil || !strings.HasPrefix(string(text), "\ufeff"+strings.ReplaceAll(untouched, "\n", "\r\n")) {
		t.Errorf("the file is now (%v):\n%s", err, text)
	}
	out, _ = sh.run(0, "test w/orders.yaml --format json")
	out.want("[0].cases[3]", `{"name":"down","passed":true}`)
	for line, cause := range map[string]string{
		"test w/orders.yaml --add down --scenario down.yaml": "already has a case", "test w/orders.yaml --add x": "--scenario",
		"test w/orders.yaml --case dwn": `no case "dwn"`, "test w/orders.yaml --files nowhere": "nowhere",
	} {
		_, stderr := sh.run(2, line)
		stderr.has(cause)
	}
}

func TestAddRecordsTheFirstCaseOfASuiteThatCannotRunYet(t *testing.T) {
	orders, _ := ordersExample(t)
	const head = "# Orders.\nworkflow: {file: orders.json}\n"
	sh := newShell(t, map[string]string{
		"orders.json": orders, "bare.yaml": head, "key.yaml": head + "cases:\n", "list.yaml": head + "cases: []\n",
		"small.yaml": "data: {customer: Kiosk, quantity: 1, price: 5}\n",
	})
	for _, file := range []string{"bare.yaml", "key.yaml", "list.yaml"} {
		_, stderr := sh.run(2, "test "+file)
		stderr.has("has 0 cases")
		sh.run(0, "test "+file+" --add small --scenario small.yaml")
		out, _ := sh.run(0, "test "+file)
		out.has("ok   small", "1 of 1 passed")
	}
}

func TestUsersTextStaysTextInMarkdown(t *testing.T) {
	orders, _ := ordersExample(t)
	sh := newShell(t, map[string]string{
		"orders.json": orders,
		"s.yaml":      "workflow: {file: orders.json}\ncases: [{name: \"`` @all <img src=x>\\n# [a](b)\", expect: {error: boom}}]",
	})
	out, _ := sh.run(1, "test s.yaml --format markdown")
	out.has("- **Failed:** ``` `` @all <img src=x>\\u000a# [a](b) ```\n")
}
