package n8n_test

import (
	"testing"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/outside/n8n"
	"github.com/sluice-mcp/sluice/internal/testkit/n8nfake"
)

func TestAReferenceWithoutAnIDIsSentWithANullOne(t *testing.T) {
	const given = `{"a":{"name":"A"},"b":{"id":"2","name":"B"},"c":{},"d":"D"}`
	const sent = `{"a":{"name":"A","id":null},"b":{"id":"2","name":"B"},"c":{"id":null},"d":"D"}`
	wf := parse(`{"name":"W","connections":{},"nodes":[{"name":"N","credentials":` + given + `}]}`)
	abilities := must(connect(t, n8nfake.New(t, nil).Config()).Abilities(t.Context()))
	for _, content := range []*jsontree.Value{must(abilities.CreateBody(wf)).JSON, must(abilities.UpdateBody(wf, wf)).JSON, n8n.ContentAsSent(wf)} {
		wantJSON(t, content.Get("nodes").At(0).Get("credentials"), sent)
	}
	wantJSON(t, wf.Nodes()[0].Credentials(), given)
}
