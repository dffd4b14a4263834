package cli_test

import (
	"bytes"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluice-mcp/sluice/internal/testkit/n8nfake"
)

func doctorShell(t *testing.T, fake *n8nfake.Server) *shell {
	t.Helper()
	sh := homeShell(t)
	sh.env["N8N_API_URL"], sh.env["N8N_API_KEY"] = fake.URL, fake.APIKey
	return sh
}

// moveEndpoint serves an endpoint under another path, and the editor's page where it was.
func moveEndpoint(fake *n8nfake.Server, from, to string) {
	fake.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if strings.HasPrefix(r.URL.Path, from) {
			_, _ = io.WriteString(w, "<!DOCTYPE html>")
			return
		}
		r.URL.Path = strings.Replace(r.URL.Path, to, from, 1)
		next.ServeHTTP(w, r)
	})
}

func TestDoctorFindsAMovedEndpointUntilItIsSet(t *testing.T) {
	for _, c := range []struct{ variable, from, fault string }{
		{"N8N_ENDPOINT_WEBHOOK", "/webhook/", "FAIL  webhooks"},
		{"N8N_PUBLIC_API_ENDPOINT", "/api/", "FAIL  address"},
	} {
		fake := n8nfake.New(t, nil)
		moveEndpoint(fake, c.from, "/moved/")
		sh := doctorShell(t, fake)
		out, _ := sh.run(1, "doctor")
		out.has(c.fault, c.variable)
		sh.env[c.variable] = "moved"
		sh.run(0, "doctor")
	}
}

func TestDoctorTriesANamedEnvironmentsEndpointOnAnotherHost(t *testing.T) {
	editor, hooks := n8nfake.New(t, nil), n8nfake.New(t, nil)
	moveEndpoint(editor, "/webhook/", "/nowhere/")
	sh := homeShell(t)
	sh.stdin = editor.APIKey
	sh.run(0, "environment create staging --url "+editor.URL)
	out, _ := sh.run(1, "doctor")
	out.has("staging", "FAIL  webhooks", "--webhook-endpoint")
	sh.run(2, "environment update staging --webhook-endpoint ftp://hooks.test")
	sh.run(0, "environment update staging --webhook-endpoint "+hooks.URL+"/webhook")
	out, _ = sh.run(0, "doctor --environment staging")
	out.has(hooks.URL + "/webhook")
}

func TestAnotherHostForTriggersGetsNoKeyAndNoHeaders(t *testing.T) {
	editor, hooks := n8nfake.New(t, nil), n8nfake.New(t, nil)
	sh := doctorShell(t, editor)
	sh.env["N8N_ENDPOINT_WEBHOOK"], sh.env["N8N_CF_CLIENT_SECRET"] = hooks.URL+"/webhook", "hunter2"
	sh.run(0, "doctor")
	requests := hooks.Requests()
	if len(requests) != 1 || requests[0].Header.Get("X-N8N-API-KEY")+requests[0].Header.Get("CF-Access-Client-Secret") != "" {
		t.Errorf("it was sent %v", requests)
	}
}

func TestDoctorSaysWhatAnOlderReleaseLacks(t *testing.T) {
	out, _ := doctorShell(t, n8nfake.New(t, &n8nfake.Options{Old: true, Release: "1.123.81", Without: []string{"archive"}})).run(0, "doctor")
	out.has("warn  release", "archive workflows", "save a draft", "warn  catalogue", "may not match", "--login")
	out, _ = doctorShell(t, n8nfake.New(t, &n8nfake.Options{Old: true})).run(1, "doctor")
	out.has("FAIL  release", "oldest release")
}

func TestDoctorFindsDamagedPages(t *testing.T) {
	sh := doctorShell(t, n8nfake.New(t, nil))
	sh.run(0, "doctor")
	path := filepath.Join(sh.env["SLUICE_HOME"], "sluice.db")
	sound, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	const pageSize = 4096
	for start := pageSize; start < len(sound); start += 3 * pageSize {
		damaged := bytes.Clone(sound)
		copy(damaged[start:], bytes.Repeat([]byte{0xff}, pageSize))
		if err := os.WriteFile(path, damaged, 0o600); err != nil {
			t.Fatal(err)
		}
		out, _ := sh.run(1, "doctor")
		out.has("FAIL  database")
	}
}

func TestDoctorDoesNotPassAnOrganisationOnAnothersInstance(t *testing.T) {
	fake := n8nfake.New(t, nil)
	sh := doctorShell(t, fake)
	sh.stdin = fake.APIKey
	sh.run(0, "environment create staging --url "+fake.URL)
	sh.run(0, "identity bootstrap acme")
	out, _ := sh.run(1, "doctor --org acme")
	out.has(`the organisation "acme" has none`)
	out, _ = sh.run(1, "doctor --org acne")
	out.has(`there is no organisation "acne"`)
	out, _ = sh.run(0, "identity list-orgs")
	out.lacks("acne")
}
