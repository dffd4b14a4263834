package gate

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/testkit/n8nfake"
)

func TestAHostThatNobodyWasAskedAboutAsksOnceItsCredentialExists(t *testing.T) {
	sending := func(reference string) string {
		return fmt.Sprintf(`{"name":"Caller","connections":{},"nodes":[
			{"id":"1","name":"Start","type":"n8n-nodes-base.manualTrigger","typeVersion":1,"position":[0,0],"parameters":{}},
			{"id":"2","name":"Call","type":"n8n-nodes-base.httpRequest","typeVersion":4.2,"position":[200,0],"credentials":{"httpHeaderAuth":%s},
			"parameters":{"url":"https://elsewhere.test/a","authentication":"genericCredentialType","genericAuthType":"httpHeaderAuth"}}]}`, reference)
	}
	const linked = `{"id":"c1","name":"CRM"}`
	for _, waiting := range []string{`{"name":"CRM"}`, `{"id":"foreign","name":"CRM"}`, `{"id":"mail","name":"CRM"}`} {
		r := &guardRig{crew: newCrewOn(t, 1, n8nfake.New(t, nil))}
		r.n8n.SeedCredentialAs("mail", "Of another type", "smtp")
		draft, other := r.n8n.Seed(sending(waiting)), r.n8n.Seed(sending("null"))
		// asks saves the workflow with a reference, and with a note that is new each time.
		asks := func(id, reference string, undoes int64) bool {
			next := r.n8n.Stored(id)
			next.Nodes()[0].JSON().Set("notes", jsontree.NewString(fmt.Sprint(len(r.n8n.Requests()))))
			next.Nodes()[1].Credentials().Set("httpHeaderAuth", jsontree.MustParse(reference))
			r.id = id
			pending, err := r.ask("agent", "", "", Change{Workflow: next, Undoes: undoes})
			r.want("", err)
			return pending != "" && strings.Contains(r.stored(pending).Plan.Steps[0].Why, "elsewhere.test")
		}
		if asks(draft, waiting, 0) {
			t.Errorf("%s: an edit asks while n8n lacks the credential", waiting)
		}
		r.n8n.SeedCredentialAs("c1", "CRM", "httpHeaderAuth")
		for edit, asked := range map[string]bool{
			"an edit of another node":     asks(draft, waiting, 0),
			"attaching it":                asks(draft, linked, 0),
			"its use in another workflow": asks(other, linked, 0),
			"an undo that brings it back": asks(other, waiting, 1),
		} {
			if !asked {
				t.Errorf("%s: %s does not ask about the host", waiting, edit)
			}
		}
		for _, status := range []int{http.StatusInternalServerError, http.StatusForbidden} {
			r.n8n.Intercept(func(w http.ResponseWriter, request *http.Request, next http.Handler) {
				if strings.HasSuffix(request.URL.Path, "/credentials") {
					w.WriteHeader(status)
					return
				}
				next.ServeHTTP(w, request)
			})
			if got := asks(draft, waiting, 0); got != (status == http.StatusInternalServerError) {
				t.Errorf("%s: where the list of credentials gives %d, asking is %t", waiting, status, got)
			}
			r.n8n.Intercept(nil)
		}
		if asks(r.n8n.Seed(sending(linked)), linked, 0) {
			t.Errorf("%s: an edit asks although the credential is linked", waiting)
		}
	}
}
