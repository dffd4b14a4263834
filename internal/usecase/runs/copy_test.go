package runs

import (
	"testing"

	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
)

func TestACopyIsRefusedIfN8NLinksACredentialThatTheDraftLacks(t *testing.T) {
	with := func(reference string) *workflow.Workflow {
		wf, err := workflow.Parse([]byte(`{"nodes":[{"name":"Call","credentials":{"httpHeaderAuth":` + reference + `}}]}`))
		if err != nil {
			t.Fatal(err)
		}
		return wf
	}
	const linked = `{"id":"c1","name":"CRM"}`
	for _, c := range []struct {
		draft, copied string
		refused       bool
	}{
		{`{"name":"CRM"}`, linked, true},
		{`"CRM"`, linked, true},
		{`{"id":"foreign","name":"CRM"}`, linked, true},
		{`{"name":"CRM"}`, `{"id":null,"name":"CRM"}`, false},
		{`{"id":"c1","name":"Its old name"}`, linked, false},
	} {
		if err := checkLinks(with(c.draft), with(c.copied)); problem.Is(err, problem.InvalidArguments) != c.refused {
			t.Errorf("%s copied as %s gives %v", c.draft, c.copied, err)
		}
	}
}
