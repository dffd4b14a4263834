package gate

import (
	"strings"
	"testing"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/control/operation"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
)

// setCredential saves a reference in the editor.
func (r *guardRig) setCredential(reference string) {
	r.n8n.Mutate(r.id, func(wf *workflow.Workflow) {
		wf.Nodes()[0].JSON().Set("credentials", jsontree.MustParse(`{"smtp":`+reference+`}`))
	})
}

func TestAGuardCopiesAVersionWhoseCredentialHasNoID(t *testing.T) {
	for _, lostSave := range []int{0, 2} {
		r := newGuardRig(t, live, nil)
		r.setCredential(`{"name":"Mail"}`)
		r.editDraft("earlier")
		r.n8n.Publish(r.id)
		r.next = r.editDraft("next")
		r.publish("1 error in 5m")
		r.editDraft("a person's work")
		r.n8n.Forget()
		r.runs("f")
		if lostSave != 0 {
			r.atSave(nth(lostSave), dropUnsent)
			r.wantGraphs(operation.GuardWatching, "", "next", "earlier")
		}
		r.wantGraphs(operation.GuardReturned, "The draft is as it was", "earlier", "a person's work")
	}
}

func TestAPersonMayLinkACredentialThatHasNoIDWhileSluiceSaves(t *testing.T) {
	r := newGuardRig(t, `"active":false`, nil)
	r.setCredential(`{"name":"Mail"}`)
	r.atSave(nth(1), func(func()) { r.setCredential(`{"id":"c1","name":"Mail"}`) })
	result, err := r.Edit(t.Context(), r.as("agent"), r.id, func(stored *workflow.Workflow) (*Change, error) {
		next := stored.Clone()
		next.Nodes()[0].JSON().Set("notes", jsontree.NewString("the agent's"))
		return &Change{Workflow: next}, nil
	})
	r.want("", err)
	if said := strings.Join(result.Warnings, " "); !strings.Contains(said, "merged back") {
		t.Errorf("the answer warns: %s", said)
	}
	node := r.n8n.Stored(r.id).Nodes()[0]
	r.equal(node.JSON().Get("notes").Str()+" "+node.Credentials().Get("smtp", "id").Str(), "the agent's c1")
}

func TestATagThatN8NWouldRefuseStopsTheWholeEdit(t *testing.T) {
	r := newGuardRig(t, `"active":false`, nil)
	before := r.n8n.Stored(r.id)
	next := before.Clone()
	next.Nodes()[0].JSON().Set("notes", jsontree.NewString("new"))
	_, err := r.ask("agent", "", "", Change{Workflow: next, AddTags: []string{strings.Repeat("ü", 25)}})
	r.want(problem.InvalidArguments, err)
	r.equal(r.n8n.Stored(r.id).Revision(), before.Revision())
	_, err = r.ask("agent", "", "", Change{AddTags: []string{strings.Repeat("ü", 24)}})
	r.want("", err)
}
