package cli_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestExamplePoliciesDoWhatTheySay(t *testing.T) {
	calling := func(url string) string {
		return `{"name":"W","nodes":[{"name":"Get","type":"n8n-nodes-base.httpRequest","typeVersion":4.2,"parameters":{"url":"` + url + `"}}]}`
	}
	files := map[string]string{
		"known.json": calling("https://crm.internal.example.com/x"), "other.json": calling("https://api.example.com@evil.test"),
		"shell.json": `{"tags":[{"name":"Prod"}],"nodes":[{"name":"Sh","type":"n8n-nodes-base.executeCommand","typeVersion":1}]}`,
	}
	for _, name := range []string{"sandbox", "hands-off-prod", "host-allow-list"} {
		text, err := os.ReadFile(filepath.Join("..", "..", "..", "examples", "policies", name+".yaml"))
		if err != nil {
			t.Fatal(err)
		}
		files[name] = string(text)
	}
	sh := newShell(t, files)
	for flags, want := range map[string]string{
		"shell.json": "Verdict: ask",
		"--effect run --action call-mcp-tool --tool crm/delete_contact --mode read-only": "Verdict: deny",
		"--policy sandbox shell.json":                                           "Verdict: allow",
		"--policy sandbox --effect destroy --mode read-only":                    "Verdict: deny",
		"--policy hands-off-prod shell.json":                                    "Verdict: deny",
		"--policy hands-off-prod --effect read shell.json":                      "Verdict: allow",
		"--policy hands-off-prod --tag dev":                                     `line 4): the workflow has no tag "prod"`,
		"--policy host-allow-list --action edit known.json":                     "Verdict: allow",
		"--policy host-allow-list --action edit other.json":                     `denies it, as the change adds the host "evil.test"`,
		"--policy host-allow-list --action edit shell.json":                     "Verdict: deny",
		"--policy host-allow-list --action edit --before other.json other.json": "Verdict: allow",
	} {
		stdout, _ := sh.run(0, "policy explain "+flags)
		stdout.has(want)
	}
	stdout, _ := sh.run(0, "policy check host-allow-list")
	stdout.has("valid. Rules: 1")
}

func TestPolicyCheckNamesEachFault(t *testing.T) {
	sh := newShell(t, map[string]string{
		"two":   "policy:\n  rules:\n    - {name: a, deny: {efect: live}}\n    - {name: b}\n",
		"names": "policy:\n  rules:\n    - {name: a, deny: {tool: n8n_get_workflw, nodeType: [slak, slack, n8n-nodes-x.y]}}\n",
		"top":   "polcy:\n  rules: []\n",
	})
	for file, want := range map[string][]string{
		"two": {"two:3: ", "\nsluice: two:4: "}, "names": {`Did you mean "n8n_get_workflow"`, `names:3: there is no node type "slak"`}, "top": {"polcy"},
	} {
		_, stderr := sh.run(1, "policy check "+file)
		stderr.has(want...).lacks(`"slack"`, "n8n-nodes-x")
	}
	for _, line := range []string{"check missing", "explain --effect lvie", "explain --action x", "explain --tool x", "explain --before two", "explain two"} {
		sh.run(2, "policy "+line)
	}
}

func TestAFaultInTheSettingsIsOnTheSameLineWithCRLF(t *testing.T) {
	for _, end := range []string{"\n", "\r\n"} {
		sh := newShell(t, map[string]string{"config.yaml": strings.Join([]string{"# one", "# two", "mode: build", "bogus: 1", ""}, end)})
		_, stderr := sh.run(2, "policy explain --policy config.yaml")
		stderr.has(`[4:1] unknown field "bogus"`)
	}
}
