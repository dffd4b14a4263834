package n8n_test

import (
	"testing"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/outside/n8n"
	"github.com/sluice-mcp/sluice/internal/testkit/n8nfake"
)

func TestAReferenceIsSentWithAnIDAndAName(t *testing.T) {
	const given = `{"a":{"name":"A"},"b":{"id":"2","name":"B"},"c":{},"d":"D","e":{"id":"5"},"f":{"id":null,"name":null},"g":null}`
	const sent = `{"a":{"name":"A","id":null},"b":{"id":"2","name":"B"},"c":{"id":null,"name":""},"d":"D","e":{"id":"5","name":""},"f":{"id":null,"name":""},"g":null}`
	wf := parse(`{"name":"W","connections":{},"nodes":[{"name":"N","credentials":` + given + `}]}`)
	abilities := must(connect(t, n8nfake.New(t, nil).Config()).Abilities(t.Context()))
	for _, content := range []*jsontree.Value{must(abilities.CreateBody(wf)).JSON, must(abilities.UpdateBody(wf, wf)).JSON, n8n.ContentAsSent(wf)} {
		wantJSON(t, content.Get("nodes").At(0).Get("credentials"), sent)
	}
	wantJSON(t, wf.Nodes()[0].Credentials(), given)
}

func TestAReferenceThatCannotBeGivenAnIDIsRefused(t *testing.T) {
	abilities := must(connect(t, n8nfake.New(t, nil).Config()).Abilities(t.Context()))
	for _, reference := range []string{`5`, `true`, `[]`, `[{"id":"5","name":"A"}]`} {
		_, err := abilities.CreateBody(parse(`{"name":"W","connections":{},"nodes":[{"name":"N","credentials":{"a":` + reference + `}}]}`))
		wantProblem(t, err, problem.InvalidArguments)
	}
}
