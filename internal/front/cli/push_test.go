package cli_test

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/sluice-mcp/sluice/internal/app"
	"github.com/sluice-mcp/sluice/internal/app/config"
	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/control/operation"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
	"github.com/sluice-mcp/sluice/internal/testkit/mcptest"
	"github.com/sluice-mcp/sluice/internal/testkit/n8nfake"
)

const (
	firstHeaderSecret  = "Zq7PlantedOne9xKw2Lm"
	secondHeaderSecret = "Hb4PlantedTwo8vRt5Np"
)

// syncedFlow is the body of a workflow with two secrets and two nodes to edit.
func syncedFlow(name string) string {
	return fmt.Sprintf(`{"name":%q,"settings":{"executionOrder":"v1"},"nodes":[
{"id":"s","name":"Start","type":"n8n-nodes-base.manualTrigger","typeVersion":1,"position":[0,0],"parameters":{}},
{"id":"a","name":"A","type":"n8n-nodes-base.httpRequest","typeVersion":4.2,"position":[200,0],"notes":"note-a","parameters":{"url":"https://api.example.com/v1","sendHeaders":true,
 "headerParameters":{"parameters":[{"name":"X-Api-Key","value":%q},{"name":"X-Auth-Token","value":%q}]}}},
{"id":"b","name":"B","type":"n8n-nodes-base.noOp","typeVersion":1,"position":[400,0],"notes":"note-b","parameters":{}}],
"connections":{"Start":{"main":[[{"node":"A","type":"main","index":0}]]},"A":{"main":[[{"node":"B","type":"main","index":0}]]}}}`, name, firstHeaderSecret, secondHeaderSecret)
}

func folderShell(t *testing.T) (*shell, *n8nfake.Server) {
	sh, fake := newShell(t, nil), n8nfake.New(t, nil)
	sh.env = mcptest.NewEnv(t, fake.Config())
	return sh, fake
}

func folderBytes(t *testing.T) map[string]string {
	t.Helper()
	files := map[string]string{}
	err := fs.WalkDir(os.DirFS("w"), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := os.ReadFile(filepath.Join("w", path))
		files[path] = string(text)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func putInFolder(t *testing.T, name, text string) {
	t.Helper()
	if err := os.WriteFile(filepath.Join("w", name), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func editInFolder(t *testing.T, name, old, text string) {
	t.Helper()
	before := folderBytes(t)[name]
	if !strings.Contains(before, old) {
		t.Fatalf("no %q in %s:\n%s", old, name, before)
	}
	putInFolder(t, name, strings.Replace(before, old, text, 1))
}

func holdsAll(t *testing.T, text string, parts ...string) *stream {
	t.Helper()
	s := &stream{t: t}
	s.WriteString(text)
	return s.has(parts...)
}

// bothSidesEdit is the story that the fake and a real n8n both have to pass.
func bothSidesEdit(t *testing.T, sh *shell, name, format string, stored func() string, inEditor func(old, text string)) {
	file, pull := name+map[string]string{"json": ".json", "code": ".ts"}[format], "pull w --format "+format+" --name "+name
	sh.run(0, pull)
	first := folderBytes(t)
	holdsAll(t, fmt.Sprint(first), "SLUICE_SECRET_000000000000").lacks("Planted", "versionId", "updatedAt")
	sh.env["SLUICE_HOME"] = t.TempDir() // a colleague's machine
	if sh.run(0, pull); !maps.Equal(first, folderBytes(t)) {
		t.Error("a second pull changed the folder")
	}
	sh.run(0, "plan w --exit-code")
	sh.run(0, "diff n8n:"+name+" w/"+file)

	editInFolder(t, file, "note-a", "file-a")
	inEditor("note-b", "editor-b")
	sh.run(3, "plan w --exit-code")
	sh.run(0, "push w")
	holdsAll(t, stored(), "file-a", "editor-b", firstHeaderSecret, secondHeaderSecret)
	sh.run(0, "plan w --exit-code")

	editInFolder(t, file, "file-a", "again-a")
	sh.run(0, pull)
	holdsAll(t, folderBytes(t)[file], "again-a", "editor-b")
	inEditor("file-a", "editor-a")
	for _, line := range []string{"push w", pull} {
		out, _ := sh.run(1, line)
		out.has(`"A" was changed on both sides`)
	}
	holdsAll(t, stored(), "editor-a")
	holdsAll(t, folderBytes(t)[file], "again-a")
	sh.run(0, "push w --overwrite")
	holdsAll(t, stored(), "again-a", firstHeaderSecret)
}

func TestPushMergesWithTheEditor(t *testing.T) {
	for _, format := range []string{"json", "code"} {
		t.Run(format, func(t *testing.T) {
			sh, fake := folderShell(t)
			id := fake.Seed(`{"tags":[{"name":"billing"}],"description":"d","pinData":{"B":[{"json":{"pin":1}}]},` + syncedFlow("orders")[1:])
			stored := func() string { return fake.Stored(id).JSON().String() }
			bothSidesEdit(t, sh, "orders", format, stored, func(old, text string) {
				fake.Mutate(id, func(wf *workflow.Workflow) {
					wf.JSON().Set("nodes", jsontree.MustParse(strings.Replace(wf.JSON().Get("nodes").String(), old, text, 1)))
				})
			})
			holdsAll(t, stored(), "billing", `"pin":1`, `"description":"d"`)
			holdsAll(t, fmt.Sprint(folderBytes(t)), "billing").lacks("pinData")
		})
	}
}

func TestPushKeepsEachSecretInItsPlace(t *testing.T) {
	sh, fake := folderShell(t)
	id := fake.Seed(syncedFlow("orders"))
	sh.run(0, "pull w")
	editInFolder(t, "orders.json", "X-Api-Key", "X-Other-Key")
	out, _ := sh.run(1, "push w")
	out.has("no secret there")

	sh.run(0, "pull w --overwrite")
	wf := jsontree.MustParse(folderBytes(t)["orders.json"])
	wf.Get("nodes").At(1).Get("parameters", "headerParameters", "parameters").RemoveFunc(func(v *jsontree.Value) bool { return v.Get("name").Str() == "X-Api-Key" })
	wf.Get("nodes").At(2).Delete("notes")
	putInFolder(t, "orders.json", wf.String())
	sh.run(0, "push w")
	holdsAll(t, fake.Stored(id).JSON().String(), secondHeaderSecret).lacks(firstHeaderSecret, "note-b")

	sh.env = mcptest.NewEnv(t, n8nfake.New(t, nil).Config())
	out, _ = sh.run(1, "push w")
	out.has("no secret there")
}

func TestPullGivesSafeLastingNames(t *testing.T) {
	sh, fake := folderShell(t)
	var id string
	for _, name := range []string{"../../etc/x", "Заказы", "CON", "🙂", "Same", "same", "Same", "Sluice temporary copy 1", "Old"} {
		id = fake.Seed(syncedFlow(name))
	}
	sh.run(0, "pull w")
	fake.Mutate(id, func(wf *workflow.Workflow) { wf.JSON().Set("name", jsontree.NewString("New")) })
	out, _ := sh.run(0, "pull w")
	out.has("7 of 8 unchanged")
	for _, name := range []string{"etc-x", "заказы", "workflow-con", "workflow", "same", "same-2", "same-3"} {
		holdsAll(t, folderBytes(t)[name+".json"], "nodes")
	}
	holdsAll(t, folderBytes(t)["old.json"], `"New"`)
	sh.run(0, "plan w --exit-code")
}

func TestPushFindsAWorkflowThatTheListSkips(t *testing.T) {
	sh, fake := folderShell(t)
	id := fake.Seed(syncedFlow("orders"))
	sh.run(0, "pull w")
	fake.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Method == http.MethodGet && r.URL.Path == "/api/v1/workflows" {
			r.URL.RawQuery = "name=none"
		}
		next.ServeHTTP(w, r)
	})
	editInFolder(t, "orders.json", "note-a", "file-a")
	sh.run(0, "push w")
	holdsAll(t, fake.Stored(id).JSON().String(), "file-a")
}

func TestPushCompletesAFileWrittenByHand(t *testing.T) {
	sh, _ := folderShell(t)
	sh.run(0, "pull w")
	putInFolder(t, "new.json", `{"name":"New","connections":{},"nodes":[{"name":"Hook","type":"n8n-nodes-base.webhook","parameters":{"path":"one"}}]}`)
	for _, path := range []string{"one", "onex", "onexx"} {
		sh.run(0, "push w")
		sh.run(0, "plan w --exit-code")
		sh.run(0, "diff n8n: w")
		editInFolder(t, "new.json", path, path+"x")
	}
}

func TestPushWithoutABaseOverwritesNothing(t *testing.T) {
	sh, fake := folderShell(t)
	fake.Seed(syncedFlow("orders"))
	sh.run(0, "pull w")
	if err := os.RemoveAll("w/.sluice"); err != nil {
		t.Fatal(err)
	}
	sh.run(0, "plan w --exit-code")
	editInFolder(t, "orders.json", "note-a", "file-a")
	out, _ := sh.run(1, "push w")
	out.has("no base")
	sh.run(1, "pull w")
}

func TestPushDeletesOnlyWithPruneAndApproval(t *testing.T) {
	sh, fake := folderShell(t)
	id := fake.Seed(syncedFlow("orders"))
	sh.run(0, "pull w")
	if err := os.Remove("w/orders.json"); err != nil {
		t.Fatal(err)
	}
	sh.run(0, "push w")
	out, _ := sh.run(3, "push w --prune")
	if fake.Stored(id) == nil {
		t.Fatal("deleted without approval")
	}
	approveOperation(t, sh, regexp.MustCompile(`op_\w+`).FindString(out.String()))
	if sh.run(0, "push w --prune"); fake.Stored(id) != nil {
		t.Error("not deleted after the approval")
	}
}

func TestPushMapsNamesToAnotherInstance(t *testing.T) {
	for _, format := range []string{"json", "code"} {
		t.Run(format, func(t *testing.T) {
			sh, staging := folderShell(t)
			staging.SeedCredentialAs("stagingCred", "Shop", "httpHeaderAuth")
			staging.Seed(`{"id":"stagingSub","name":"Sub","settings":{"executionOrder":"v1"},"connections":{},"nodes":[
{"id":"e","name":"Failed","type":"n8n-nodes-base.errorTrigger","typeVersion":1,"position":[0,200],"parameters":{}},
{"id":"t","name":"In","type":"n8n-nodes-base.executeWorkflowTrigger","typeVersion":1.1,"position":[0,0],"parameters":{"inputSource":"passthrough"}}]}`)
			staging.Seed(`{"name":"Main","settings":{"executionOrder":"v1","errorWorkflow":"stagingSub"},"nodes":[
{"id":"h","name":"Hook","type":"n8n-nodes-base.webhook","typeVersion":2,"position":[0,0],"webhookId":"w1","parameters":{"path":"p","authentication":"headerAuth"},"credentials":{"httpHeaderAuth":{"id":"stagingCred","name":"Shop"}}},
{"id":"c","name":"Call","type":"n8n-nodes-base.executeWorkflow","typeVersion":1.2,"position":[200,0],"parameters":{"workflowId":{"__rl":true,"mode":"list","value":"stagingSub","cachedResultUrl":"/workflow/stagingSub"}}}],
"connections":{"Hook":{"main":[[{"node":"Call","type":"main","index":0}]]}}}`)
			sh.run(0, "pull w --format "+format)
			sh.run(0, "validate w")
			stagingEnv, production := sh.env, n8nfake.New(t, nil)
			sh.env = mcptest.NewEnv(t, production.Config())
			out, _ := sh.run(0, "push w")
			out.has(`before publishing: create the httpHeaderAuth credential "Shop"`)
			sh.run(0, "plan w --exit-code")
			out, _ = sh.run(1, "plan w --publish")
			out.has("not published: Hook")
			production.SeedCredentialAs("productionCred", "Shop", "httpHeaderAuth")
			out, _ = sh.run(0, "push w --json")
			items := jsontree.MustParse(out.String())
			sub, main := items.At(0).Get("id").Str(), production.Stored(items.At(1).Get("id").Str())
			holdsAll(t, main.JSON().String(), "productionCred", `"value":"`+sub, `"errorWorkflow":"`+sub).lacks("staging", "workflow:Sub")
			if main.Published() {
				t.Error("published unasked")
			}
			sh.run(0, "plan w --exit-code")
			for name, value := range stagingEnv {
				sh.env["OTHER_"+name] = value
			}
			sh.run(0, "diff n8n: other:")
			out, _ = sh.run(3, "push w --publish")
			request := regexp.MustCompile(`op_\w+`).FindString(out.String())
			if out, _ = sh.run(3, "push w --publish"); strings.Count(out.String(), request) != 2 {
				t.Errorf("both workflows should still wait for %s:\n%s", request, out.String())
			}
			approveOperation(t, sh, request)
			if sh.run(0, "push w --publish"); !production.Stored(main.ID()).Published() {
				t.Error("not published after one approval")
			}
		})
	}
}

func approveOperation(t *testing.T, sh *shell, id string) {
	t.Helper()
	c, err := config.Load(sh.env.Get)
	if err != nil {
		t.Fatal(err)
	}
	a, err := app.New(c, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	_, err = a.Inbox.Decide(t.Context(), id, operation.Decision{Approved: true, By: "person"})
	if err = errors.Join(err, a.Close()); err != nil {
		t.Fatal(err)
	}
}

func TestPullLeavesOutWhatThePolicyHides(t *testing.T) {
	sh, fake := folderShell(t)
	fake.Seed(syncedFlow("orders"))
	fake.Seed(`{"tags":[{"name":"hr"}],` + syncedFlow("payroll")[1:])
	rules := "policy:\n  rules:\n    - {name: hide, deny: {effect: read, tag: hr}}\n"
	if err := os.WriteFile(filepath.Join(sh.env["SLUICE_HOME"], "config.yaml"), []byte(rules), 0o600); err != nil {
		t.Fatal(err)
	}
	sh.run(0, "pull w")
	holdsAll(t, fmt.Sprint(folderBytes(t)), "orders").lacks("payroll")
}
