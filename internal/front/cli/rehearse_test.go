package cli_test

import (
	"maps"
	"strings"
	"testing"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
)

var rehearsalFiles = map[string]string{
	"orders.json": `{"name":"Orders","nodes":[
		{"name":"Hook","type":"n8n-nodes-base.webhook","typeVersion":2.1,"parameters":{"path":"orders","httpMethod":"POST","responseMode":"lastNode"}},
		{"name":"Get","type":"n8n-nodes-base.httpRequest","typeVersion":4.2,"parameters":{"url":"=https://shop.example/orders/{{ $json.body.id }}?api_key=Zq7PlantedXv9Key"}},
		{"name":"Call","type":"n8n-nodes-base.executeWorkflow","typeVersion":1,"parameters":{"workflowId":"tell1"}}],
		"connections":{"Hook":{"main":[[{"node":"Get","type":"main","index":0}]]},"Get":{"main":[[{"node":"Call","type":"main","index":0}]]}}}`,
	"tell.json": `{"id":"tell1","name":"Tell","nodes":[
		{"name":"Called","type":"n8n-nodes-base.executeWorkflowTrigger","typeVersion":1,"parameters":{}},
		{"name":"Mail","type":"n8n-nodes-base.gmail","typeVersion":2.1,"parameters":{"sendTo":"a@example.com","subject":"=Total {{ $json.total }}","message":"Hi"}}],
		"connections":{"Called":{"main":[[{"node":"Mail","type":"main","index":0}]]}}}`,
	"paid.yaml":    "data: {id: 7}\nhttp:\n  - url: '*'\n    body: {total: \"12 \\e[2J\"}\npinData:\n  Mail: [{id: m1}]\n",
	"unknown.json": `{"order": 7}`,
	"typo.yaml":    "data: {id: 7}\npindata: {}\n",
	"empty/.keep":  "",
}

func TestRehearseShowsWhatAFileAndItsSubWorkflowsWouldSend(t *testing.T) {
	sh := newShell(t, rehearsalFiles)
	out, _ := sh.run(0, "rehearse orders.json --scenario paid.yaml")
	out.has("Get → GET https://shop.example/orders/7?", "Tell › Mail → Gmail: Send a message", `subject: "Total 12`, `The caller gets 200 {"id":"m1"}`, "passed: ").
		lacks("Zq7Planted", "\x1b")

	out, _ = sh.run(1, "rehearse orders.json --scenario paid.yaml --data unknown.json")
	out.has(`problem: Get parameters.url, item 0: No item has the field "body.id"`, "There are: order", "suspect: ")

	sh.stdin = `{"id": 8}`
	out, _ = sh.run(1, "rehearse orders.json --data - --files empty --format json")
	out.want("verdict", `"incomplete"`).want("pinNext", `["Call"]`).has("/orders/8").lacks("Zq7Planted")
}

func TestRehearseNamesWhatIsWrongWithItsInput(t *testing.T) {
	sh := newShell(t, rehearsalFiles)
	for line, want := range map[string]string{
		"missing.json":                     "missing.json",
		"orders.json --scenario typo.yaml": `typo.yaml:2`,
		"orders.json --data paid.yaml":     "paid.yaml",
		"orders.json --trigger Get":        `"Get" is no trigger`,
	} {
		stdout, stderr := sh.run(2, "rehearse "+line)
		if !strings.Contains(stderr.String(), want) || stdout.Len() > 0 {
			t.Errorf("%s printed %s%s", line, stdout, stderr)
		}
	}
}

func TestRehearseExploresAFileAndGivesAnInputThatShowsTheFault(t *testing.T) {
	sh := newShell(t, rehearsalFiles)
	out, _ := sh.run(1, "rehearse orders.json --explore")
	out.has(`broken-value: Get, when body.id of "Hook" is missing`, "scenario: {", "suspect: ").lacks("Zq7Planted")

	out, _ = sh.run(1, "rehearse orders.json --explore --format json")
	answer, err := jsontree.ParseText(out.String())
	if err != nil {
		t.Fatal(err)
	}
	files := maps.Clone(rehearsalFiles)
	files["found.json"] = answer.Get("scenarios").At(0).Get("input").String()
	out, _ = newShell(t, files).run(1, "rehearse orders.json --scenario found.json")
	out.has("problem: ", "suspect: ")
}

func TestRehearseComparesAFileWithAnEarlierOne(t *testing.T) {
	orders, tell := rehearsalFiles["orders.json"], rehearsalFiles["tell.json"]
	sh := newShell(t, map[string]string{
		"head/orders.json": orders, "head/tell.json": tell, "head/renamed.json": strings.ReplaceAll(orders, `"Get"`, `"Fetch"`),
		"base/orders.json": orders, "base/tell.json": strings.Replace(tell, "=Total", "=Sum", 1),
	})
	out, _ := sh.run(0, "rehearse head/renamed.json --against head/orders.json")
	out.has("same: They are the same in ")
	// Each version has the sub-workflows of its own folder.
	out, _ = sh.run(1, "rehearse head/orders.json --against base/orders.json")
	out.has("`subject` in \"Mail\"", `"Sum " → "Total "`, "differs: ").lacks("Zq7Planted")
	_, stderr := sh.run(2, "rehearse head/orders.json --against base")
	stderr.has("a file is compared with a file")
}

func TestRehearseShowsNoPartOfASecretInWhatItShortens(t *testing.T) {
	const key = "Zq7Planted" + "Xv9KeyAbCdEf123456Gh78Jk"
	// The padding moves the key across each place at which a text is cut.
	version := func(end string) string {
		code := "const apiKey = '" + key + end + "'; const texts = [70, 185, 3985].map((n) => '.'.repeat(n) + ' ' + apiKey);" +
			"for (const text of texts) await this.helpers.httpRequest({method: 'POST', url: 'https://a.example/' + text.slice(18), body: {text}});" +
			"throw new Error('.'.repeat(480) + ' ' + apiKey)"
		return `{"nodes":[{"name":"Go","type":"n8n-nodes-base.manualTrigger","typeVersion":1,"parameters":{}},
			{"name":"Send","type":"n8n-nodes-base.code","typeVersion":2,"parameters":{"jsCode":"` + code + `"}}],
			"connections":{"Go":{"main":[[{"node":"Send","type":"main","index":0}]]}}}`
	}
	sh := newShell(t, map[string]string{"old.json": version("a"), "new.json": version("b")})
	for _, flags := range []string{"", "--format json", "--against old.json", "--against old.json --format json"} {
		out, _ := sh.run(1, "rehearse new.json "+flags)
		out.has("SLUICE_SECRET_").lacks("Zq7Pl", "Gh78Jk")
	}
	out, _ := sh.run(1, "rehearse new.json --explore")
	out.has("No scenario ran to its end.").lacks("Zq7Pl", "Gh78Jk")
}

func TestRehearseHidesTheSecretsOfItsScenario(t *testing.T) {
	files := maps.Clone(rehearsalFiles)
	files["orders.json"] = strings.Replace(files["orders.json"], "$json.body.id", "$env.SHOP_SECRET", 1)
	files["env.yaml"] = "env: {SHOP_SECRET: Env4Rt5Yu6Io7Planted}"
	out, _ := newShell(t, files).run(0, "rehearse orders.json --scenario env.yaml")
	out.has("/orders/SLUICE_SECRET_").lacks("Env4Rt5")
}

func TestRehearseSaysWhyItDoesNotPass(t *testing.T) {
	const stub = `{"name":"Stub","nodes":[{"name":"Wait","type":"n8n-nodes-base.noOp","typeVersion":1,"parameters":{}}],"connections":{}}`
	tell := rehearsalFiles["tell.json"]
	sh := newShell(t, map[string]string{"drafts/stub.json": stub, "tell.json": tell, "both.json": "[" + tell + "," + stub + "]"})
	out, _ := sh.run(1, "rehearse drafts --format markdown")
	out.has("**incomplete**", "It cannot be rehearsed: ")
	out, _ = sh.run(1, "rehearse tell.json --against both.json")
	out.has("(Stub)", "It has been removed.")
}
