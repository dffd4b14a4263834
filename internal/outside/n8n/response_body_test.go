package n8n_test

import (
	"bytes"
	"compress/gzip"
	"net/http"
	"strings"
	"testing"

	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/outside/n8n"
	"github.com/sluice-mcp/sluice/internal/testkit/n8nfake"
)

func gzipped(parts ...string) []byte {
	var out bytes.Buffer
	for _, part := range parts {
		w := gzip.NewWriter(&out)
		_, _ = w.Write([]byte(part))
		_ = w.Close()
	}
	return out.Bytes()
}

func TestACompressedAnswerIsReadWholeOrNotAtAll(t *testing.T) {
	name := strings.Repeat("long ", 2000)
	whole := `{"id":"w","nodes":[],"name":"` + name + `"}`
	for kind, c := range map[string]struct {
		body []byte
		want problem.Code
	}{
		"in one piece":   {gzipped(whole), ""},
		"in two pieces":  {gzipped(whole[:9000], whole[9000:]), ""},
		"cut short":      {gzipped(whole)[:40], problem.NoResponse},
		"not compressed": {[]byte("{}"), problem.NoResponse},
		"too large":      {gzipped(whole + strings.Repeat(" ", 1<<20)), problem.BadResponse},
	} {
		t.Run(kind, func(t *testing.T) {
			fake := n8nfake.New(t, nil)
			fake.Intercept(func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
				w.Header().Set("Content-Encoding", r.Header.Get("Accept-Encoding"))
				_, _ = w.Write(c.body)
			})
			reader := must(n8n.NewReader(fake.Config()))
			reader.LimitResponses(1 << 20)
			wf, err := reader.Workflow(t.Context(), "w")
			if c.want != "" {
				wantProblem(t, err, c.want)
			} else if err != nil || wf.Name() != name {
				t.Errorf("got %v", err)
			}
		})
	}
}
