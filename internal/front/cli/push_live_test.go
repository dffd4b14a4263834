//go:build live

package cli_test

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
	"github.com/sluice-mcp/sluice/internal/testkit/mcptest"
	"github.com/sluice-mcp/sluice/internal/testkit/n8nlive"
)

func TestLivePushMergesWithTheEditor(t *testing.T) {
	for _, format := range []string{"json", "code"} {
		t.Run(format, func(t *testing.T) {
			sh, name := newShell(t, nil), n8nlive.Unique("folder")
			sh.env = mcptest.NewEnv(t, n8nlive.Config(t))
			id := n8nlive.Create(t, syncedFlow(name))
			stored := func() string {
				return n8nlive.Stored(t, id).JSON().Pick("name", "nodes", "connections", "settings").String()
			}
			bothSidesEdit(t, sh, name, format, stored, func(old, text string) {
				if status, answer := n8nlive.API(t, http.MethodPut, "/workflows/"+id, strings.Replace(stored(), old, text, 1)); status != http.StatusOK {
					t.Fatal(status, answer)
				}
			})
		})
	}
}

func TestLivePushAndPullLoseNobodysWork(t *testing.T) {
	for name, story := range folderStories {
		t.Run(name, func(t *testing.T) {
			sh := newShell(t, nil)
			sh.env = mcptest.NewEnv(t, n8nlive.Config(t))
			if err := os.Mkdir("w", 0o700); err != nil {
				t.Fatal(err)
			}
			story(&folder{
				shell: sh, t: t, name: n8nlive.Unique("folder"),
				read: func(id string) *workflow.Workflow { return n8nlive.Stored(t, id) },
				made: func(id string) { n8nlive.Cleanup(t, id) },
				save: func(id, body string) {
					if status, answer := n8nlive.API(t, http.MethodPut, "/workflows/"+id, body); status != http.StatusOK {
						t.Fatal(status, answer)
					}
				},
			})
		})
	}
}

func TestLivePushLendsNoOtherCredential(t *testing.T) {
	n8nlive.Add(t, "/credentials", fmt.Sprintf(`{"name":%q,"type":"httpQueryAuth","data":{"name":"a","value":"b"}}`, n8nlive.Unique("unrelated")))
	for _, reference := range []string{`{"name":"Lacking"}`, `{"id":"lacking"}`, `{}`} {
		sh := newShell(t, map[string]string{"w/a.json": fmt.Sprintf(`{"name":%q,"connections":{},"nodes":[
{"name":"Get","type":"n8n-nodes-base.httpRequest","typeVersion":4.2,"credentials":{"httpQueryAuth":%s},
 "parameters":{"url":"https://example.com","authentication":"genericCredentialType","genericAuthType":"httpQueryAuth"}}]}`, n8nlive.Unique("folder"), reference)})
		sh.env = mcptest.NewEnv(t, n8nlive.Config(t))
		out, _ := sh.run(0, "push w --json")
		id := jsontree.MustParse(out.String()).At(0).Get("id").Str()
		n8nlive.Cleanup(t, id)
		if got := n8nlive.Stored(t, id).Nodes()[0].Credentials().Get("httpQueryAuth"); got.Get("id").Str() != jsontree.MustParse(reference).Get("id").Str() {
			t.Errorf("%s became %s", reference, got)
		}
		out, _ = sh.run(0, "plan w")
		out.has("1 of 1 unchanged")
	}
}
