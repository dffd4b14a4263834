package signin_test

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/oauth2-proxy/mockoidc"

	"github.com/sluice-mcp/sluice/internal/app/config"
	"github.com/sluice-mcp/sluice/internal/control/audit"
	"github.com/sluice-mcp/sluice/internal/control/identity"
	"github.com/sluice-mcp/sluice/internal/front/signin"
	"github.com/sluice-mcp/sluice/internal/outside/store"
)

const (
	public      = "https://sluice.example.com"
	sharedToken = "0123456789abcdef0123456789abcdef"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// site is two replicas over one database, which take requests in turn.
type site struct {
	t        *testing.T
	db       *store.Store
	dir      *identity.Directory
	provider *mockoidc.MockOIDC
	replicas []http.Handler
	sent     int
	log      strings.Builder
}

func newSite(t *testing.T, withProvider bool) *site {
	t.Helper()
	return newSiteWithClaim(t, withProvider, "")
}

func newSiteWithClaim(t *testing.T, withProvider bool, subjectClaim string) *site {
	t.Helper()
	s := &site{t: t, db: must(store.Open(t.Context(), store.Options{Home: t.TempDir()}))}
	t.Cleanup(func() { s.ok(s.db.Close()) })
	s.dir = &identity.Directory{Store: func(context.Context) (*store.Store, error) { return s.db, nil }}
	cfg := &config.Config{Server: config.Server{PublicURL: public, AuthToken: sharedToken}}
	if withProvider {
		s.provider = must(mockoidc.Run())
		t.Cleanup(func() { _ = s.provider.Server.Close() })
		cfg.Server.OIDC = config.OIDC{Issuer: s.provider.Issuer(), ClientID: s.provider.ClientID, ClientSecret: s.provider.ClientSecret, SubjectClaim: subjectClaim}
	}
	for range 2 {
		a, mux := signin.New(cfg, s.dir, slog.New(slog.NewTextHandler(&s.log, nil))), http.NewServeMux()
		a.Routes(mux)
		caller := a.Require(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			c := identity.CallerFrom(r.Context())
			_, _ = io.WriteString(w, c.ID)
			for _, m := range c.Memberships {
				_, _ = io.WriteString(w, " "+m.String())
			}
		}))
		mux.Handle("/mcp", caller)
		mux.Handle("/mcp/", caller)
		mux.HandleFunc(signin.ConsolePath, func(w http.ResponseWriter, r *http.Request) {
			if person, csrf := a.Person(r); person != nil {
				_, _ = io.WriteString(w, csrf)
			} else {
				w.WriteHeader(http.StatusUnauthorized)
			}
		})
		s.replicas = append(s.replicas, mux)
	}
	return s
}

func (s *site) ok(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// send posts the form if there is one, and checks the status. The headers are names and values in turn.
func (s *site) send(status int, path, form string, headers ...string) *httptest.ResponseRecorder {
	s.t.Helper()
	r := httptest.NewRequestWithContext(s.t.Context(), http.MethodGet, path, strings.NewReader(form))
	if form != "" {
		r.Method = http.MethodPost
		r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	w := httptest.NewRecorder()
	s.sent++
	s.replicas[s.sent%len(s.replicas)].ServeHTTP(w, r)
	if w.Code != status {
		s.t.Fatalf("%s: status %d, want %d: %s", path, w.Code, status, w.Body)
	}
	return w
}

func (s *site) call(status int, token string) string {
	s.t.Helper()
	return s.send(status, "/mcp", "", "Authorization", "Bearer "+token).Body.String()
}

// claims are those of a good token, but for the changes.
func (s *site) claims(changes jwt.MapClaims) jwt.MapClaims {
	claims := jwt.MapClaims{"iss": s.provider.Issuer(), "aud": public + "/mcp", "sub": "someone", "exp": time.Now().Add(time.Hour).Unix()}
	for name, value := range changes {
		claims[name] = value
	}
	return claims
}

func (s *site) token(changes jwt.MapClaims) string {
	return must(s.provider.Keypair.SignJWT(s.claims(changes)))
}

// trail is an organisation's audit trail as text.
func (s *site) trail(org string) string {
	var text strings.Builder
	s.ok(must(s.db.OrgWide(s.t.Context(), org)).View(s.t.Context(), func(tx *store.Tx) error {
		return audit.Export(tx, func(line []byte) error {
			text.Write(line)
			return nil
		})
	}))
	return text.String()
}

func cookieOf(w *httptest.ResponseRecorder) string {
	lines := w.Header().Values("Set-Cookie")
	pair, _, _ := strings.Cut(lines[len(lines)-1], ";")
	return pair
}

func membership(id, org string, roles ...identity.Role) identity.Membership {
	return identity.Membership{PrincipalID: id, Org: org, Roles: roles, WorkflowScope: "*", Environments: []string{"*"}}
}

func has(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in: %s", part, text)
		}
	}
}
