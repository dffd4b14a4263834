package runs

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sluice-mcp/sluice/internal/analysis/diagnose"
	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/control/access"
	"github.com/sluice-mcp/sluice/internal/model/redact"
	"github.com/sluice-mcp/sluice/internal/outside/n8n"
	"github.com/sluice-mcp/sluice/internal/testkit/n8nfake"
)

const lateSecret = "Zq8vLm2Xw7Rt5Kp9Hd3s"

// manyItems has a secret that only a late item gives away, and copies of it under harmless names. Another late item is an error.
func manyItems(from, to int) string {
	var items []string
	for i := from; i < to; i++ {
		extra := ""
		switch i {
		case 0, 1400:
			extra = `,"remark":"` + lateSecret + `"`
		case 1300:
			extra = `,"error":"declined","headers":{"x-own":"private"}`
		case 1350:
			extra = `,"statusText":"OK","sessionId":"` + lateSecret + `"`
		case 1450:
			extra = `,"password":"` + lateSecret + `"`
		}
		items = append(items, fmt.Sprintf(`{"json":{"n":%d,"text":"%060d"%s},"binary":{"file":{"fileName":"a.txt","data":"Y29udGVudA=="}}}`, i, i, extra))
	}
	return "[" + strings.Join(items, ",") + "]"
}

func TestALargeExecutionReadsAsItWouldUnfolded(t *testing.T) {
	const failure = `"error":{"message":"no luck with ` + lateSecret + `","context":{"itemIndex":1400}}`
	for status, ending := range map[string]string{
		"success": `"B":[{"executionIndex":1,"data":{"main":[` + manyItems(0, 1000) + `]}},{"executionIndex":2,"data":{"main":[null,` + manyItems(1000, 1400) + `]}}]}`,
		"error":   `"B":[{"executionIndex":1,"source":[{"previousNode":"A"}],` + failure + `}]},` + failure,
	} {
		data := `{"resultData":{"runData":{"A":[{"data":{"main":[` + manyItems(0, 2000) + `]}}],` + ending + `,"lastNodeExecuted":"B"}}`
		fake := n8nfake.New(t, nil)
		id := fake.SeedExecution(fmt.Sprintf(`{"status":%q,"data":%s,"workflowData":{"nodes":[{"name":"A","onError":"continueRegularOutput"},{"name":"B"}]}}`, status, data))
		reader, _ := n8n.NewReader(fake.Config())
		folded, err := reader.Execution(t.Context(), id, true)
		if err != nil {
			t.Fatal(err)
		}
		if late := diagnose.LastRun(folded.Data, "A").Outputs()[0][1999]; !late.Is(jsontree.String) {
			t.Fatalf("a late item is not folded: %s", late)
		}
		plain := *folded
		plain.Data = jsontree.MustParse(data)
		call := func() access.Call { return access.Call{Redactor: redact.NewRedactor([]byte("key"))} }

		want := allThatIsShown(t, Redacted(call(), &plain))
		for name, e := range map[string]diagnose.Execution{"folded": Redacted(call(), folded), "whole": RedactedWhole(call(), folded)} {
			got := allThatIsShown(t, e)
			if got != want {
				t.Errorf("%s, %s: got %.1500s\nwant %.1500s", status, name, got, want)
			}
			for _, secret := range []string{lateSecret, "private", "Y29udGVudA"} {
				if strings.Contains(got+e.Data.String(), secret) {
					t.Errorf("%s, %s: %s is shown", status, name, secret)
				}
			}
		}
		if !strings.Contains(want, `"n":1999`) || !strings.Contains(want, `"itemCount":2000`) {
			t.Errorf("items are missing from %.1500s", want)
		}
	}
}

// allThatIsShown is the report, and every page of items.
func allThatIsShown(t *testing.T, e diagnose.Execution) string {
	t.Helper()
	report, err := diagnose.Of(e, diagnose.Options{})
	if err != nil {
		t.Fatal(err)
	}
	shown, _ := jsontree.Marshal(report)
	for s := (diagnose.Selection{Items: -1, Inputs: true, Bytes: executionPageBytes}); ; {
		page, next, err := diagnose.Page(e, s)
		if err != nil {
			t.Fatal(err)
		}
		shown = append(shown, page.Bytes()...)
		if next == "" {
			return string(shown)
		}
		s.Cursor = next
	}
}

func TestTheItemsOfALongLoopAreFoldedToo(t *testing.T) {
	var rounds []string
	for i := range 1500 {
		rounds = append(rounds, fmt.Sprintf(`{"executionIndex":%d,"data":{"main":[[],%s]}}`, i, manyItems(i, i+1)))
	}
	data := `{"resultData":{"runData":{"Loop":[` + strings.Join(rounds, ",") + `]},"lastNodeExecuted":"Loop"}}`
	fake := n8nfake.New(t, nil)
	reader, _ := n8n.NewReader(fake.Config())
	folded, err := reader.Execution(t.Context(), fake.SeedExecution(`{"status":"success","data":`+data+`}`), true)
	if err != nil {
		t.Fatal(err)
	}
	if late := diagnose.LastRun(folded.Data, "Loop").Outputs()[1][0]; !late.Is(jsontree.String) {
		t.Errorf("the item of the last round is not folded: %s", late)
	}
	plain := *folded
	plain.Data = jsontree.MustParse(data)
	shown := func(e *n8n.Execution) string {
		return allThatIsShown(t, Redacted(access.Call{Redactor: redact.NewRedactor([]byte("key"))}, e))
	}
	if got, want := shown(folded), shown(&plain); got != want {
		t.Errorf("got %.1500s\nwant %.1500s", got, want)
	}
}
