package runs

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/sluice-mcp/sluice/internal/outside/n8n"
	"github.com/sluice-mcp/sluice/internal/testkit/n8nfake"
)

func TestALookThatFailsHalfWayHidesNoRetryFromTheNext(t *testing.T) {
	fake := n8nfake.New(t, nil)
	seed := func(fields string) string { return fake.SeedExecution(`{"workflowId":"w",` + fields + `}`) }
	failed := seed(`"status":"error"`)
	reader, _ := n8n.NewReader(fake.Config())
	tries := NewTries(reader, nil, "w")
	if err := tries.Look(t.Context()); err != nil {
		t.Fatal(err)
	}
	retry := seed(fmt.Sprintf(`"status":"error","retryOf":%q`, failed))
	for range newTriesPage {
		seed(`"status":"success"`)
	}
	fake.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.URL.Query().Has("cursor") {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(w, r)
	})
	if err := tries.Look(t.Context()); err == nil {
		t.Fatal("the second page was not asked for")
	}
	fake.Intercept(nil)
	if err := tries.Look(t.Context()); err != nil || tries.retryOf(failed) == nil {
		t.Errorf("execution %s is not known as a retry: %v", retry, err)
	}
}
