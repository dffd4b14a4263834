package rehearse_test

import (
	"testing"

	"github.com/sluice-mcp/sluice/internal/usecase/rehearse"
)

// The engine keeps what n8n works out from a workflow alone. These tests rehearse in turn, so that one process gets all runs.

func TestARunThatChangesParametersLeavesTheNextAsItWas(t *testing.T) {
	const count = "const options = $('Get').params.options;\noptions.seen = (options.seen ?? 0) + 1;\nreturn [{seen: options.seen, method: $('Get').params.method}];"
	for range 3 {
		rehearsed(t, `{"data":{}}`, hook, getStep("Get", "https://api.test/a"), codeStep("Count", count)).has("response.body", `{"seen":1,"method":"GET"}`)
	}
}

func TestEachRunIsRefusedByWhatItsOwnTriggerLeadsTo(t *testing.T) {
	steps := []step{hook, getStep("Get", "https://api.test/a"), called.after("None", 0), getStep("Unset", "")}
	for range 2 {
		rehearsed(t, `{"triggerNodeName":"Hook"}`, steps...).is(rehearse.Passed)
		rehearsed(t, `{"triggerNodeName":"Called"}`, steps...).is(rehearse.Failed).says("n8n would not start it")
	}
}

func TestTheSameNodesWithOtherLinksReadOtherItems(t *testing.T) {
	check := ifStep("Check", "={{ $json.n }}", "number gt", "1")
	rows := codeStep("Rows", "return [{n: 1}, {n: 2}];")
	read := setStep("Read", "first number ={{ $('Check').first().json.n }}")
	for range 2 {
		rehearsed(t, `{"data":{}}`, hook, rows, check, read.after("Check", 0)).has("response.body", `{"first":2}`)
		rehearsed(t, `{"data":{}}`, hook, rows, check, read.after("Check", 1)).has("response.body", `{"first":1}`)
	}
}

func TestEachTimeZoneAndTimeHasItsOwnOffset(t *testing.T) {
	offsets := setStep("Offsets", "all string ={{ ['Europe/Berlin', 'Asia/Tokyo'].map(zone => $now.setZone(zone).offset).join() }}")
	rehearsed(t, `{"data":{},"now":"2026-01-10T10:00:00Z"}`, hook, offsets).has("response.body.all", `"60,540"`)
	rehearsed(t, `{"data":{},"now":"2026-07-10T10:00:00Z"}`, hook, offsets).has("response.body.all", `"120,540"`)
}

func TestAToolShortensAPage(t *testing.T) {
	const options = `"url":"https://shop.test/page","optimizeResponse":true,"responseType":"html","cssSelector":"p","onlyContent":true`
	page := builtIn("Page", "httpRequestTool", 4.2, "{"+options+"}").serving("Ask", "ai_tool")
	agent := askStep("Ask", "ai.agent", 2.2, "Read it", `,"options":{"returnIntermediateSteps":true}`)
	written := `{"data":{},"http":[{"url":"*","headers":{"content-type":"text/html"},"body":"<h1>Shop</h1><p>Open <b>today</b></p>"}]}`
	rehearsed(t, written, hook, agent, modelFor("Ask"), page).is(rehearse.Passed).says("Open today")
}
