package signin_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/sluice-mcp/sluice/internal/control/identity"
	"github.com/sluice-mcp/sluice/internal/front/signin"
)

// visitProvider starts to sign in, and returns the attempt's cookie and the address to which the provider sends the browser back.
func (s *site) visitProvider(next string) (cookie, back string) {
	s.t.Helper()
	start := s.send(http.StatusSeeOther, signin.SignInPath+"?next="+url.QueryEscape(next), "")
	has(s.t, start.Header().Get("Location"), "code_challenge_method=S256", "nonce=")
	answer, err := http.DefaultTransport.RoundTrip(must(http.NewRequestWithContext(s.t.Context(), http.MethodGet, start.Header().Get("Location"), nil)))
	s.ok(err)
	s.ok(answer.Body.Close())
	return cookieOf(start), answer.Header.Get("Location")
}

func TestAPersonSignsInAtTheProviderAndOutOnAnyReplica(t *testing.T) {
	s := newSite(t, true)
	attempt, back := s.visitProvider("/console/acme/history?before=x")
	other, _ := s.visitProvider("")
	s.send(http.StatusUnauthorized, back, "")
	s.send(http.StatusUnauthorized, back, "", "Cookie", other)
	done := s.send(http.StatusSeeOther, back, "", "Cookie", attempt)
	has(t, done.Header().Get("Location"), "/console/acme/history?before=x")
	has(t, done.Header().Values("Set-Cookie")[1], "__Host-", "HttpOnly", "Secure", "SameSite=Lax")
	s.send(http.StatusUnauthorized, back, "", "Cookie", attempt)

	session := cookieOf(done)
	csrf := s.send(http.StatusOK, signin.ConsolePath, "", "Cookie", session).Body.String()
	s.send(http.StatusForbidden, signin.SignOutPath, "csrf=wrong", "Cookie", session)
	s.send(http.StatusSeeOther, signin.SignOutPath, "csrf="+csrf, "Cookie", session)
	s.send(http.StatusUnauthorized, signin.ConsolePath, "", "Cookie", session)
	has(t, s.trail("default"), "signed_in", "signed_out")
}

func TestSigningInLeadsOnlyToTheConsole(t *testing.T) {
	s := newSite(t, true)
	for _, next := range []string{"https://other.example/", "//other.example/console/", "/console/../mcp", `/console/\other.example`, "%"} {
		attempt, back := s.visitProvider(next)
		if got := s.send(http.StatusSeeOther, back, "", "Cookie", attempt).Header().Get("Location"); got != signin.ConsolePath {
			t.Errorf("%s led to %s", next, got)
		}
	}
}

func TestALinkWorksOnceAndDisablingEndsItsSessionForGood(t *testing.T) {
	s, ctx := newSite(t, false), t.Context()
	id := must(s.dir.CreateUser(ctx, "reviewer"))
	link := signin.SignInPath + "?token=" + must(s.dir.CreateLink(ctx, id))
	session := cookieOf(s.send(http.StatusSeeOther, link, ""))
	s.send(http.StatusUnauthorized, link, "")
	s.send(http.StatusOK, signin.ConsolePath, "", "Cookie", session)
	s.ok(s.dir.SetDisabled(ctx, id, true))
	s.send(http.StatusUnauthorized, signin.ConsolePath, "", "Cookie", session)
	s.ok(s.dir.SetDisabled(ctx, id, false))
	s.send(http.StatusUnauthorized, signin.ConsolePath, "", "Cookie", session)
}

func TestTokensAndSessionsDoNotStandInForEachOther(t *testing.T) {
	s, ctx := newSite(t, true), t.Context()
	key := must(s.dir.CreateKey(ctx, must(s.dir.CreateService(ctx, "deploy")), false))
	for _, token := range []string{sharedToken, key, s.token(nil)} {
		s.call(http.StatusOK, token)
		s.send(http.StatusUnauthorized, signin.ConsolePath, "", "Authorization", "Bearer "+token, "Cookie", "__Host-sluice_session="+token)
	}
	attempt, back := s.visitProvider("")
	session := cookieOf(s.send(http.StatusSeeOther, back, "", "Cookie", attempt))
	s.send(http.StatusUnauthorized, "/mcp", "", "Cookie", session)
	s.call(http.StatusUnauthorized, strings.Split(session, "=")[1])
	if identity.TokenCaller().Memberships[0].Can(identity.Approve) {
		t.Error("the shared token can approve")
	}
}

func TestTheLogSaysWhyTheProviderSignsNobodyIn(t *testing.T) {
	s := newSite(t, true)
	secret := s.provider.ClientSecret
	s.provider.ClientSecret = "replaced"
	attempt, back := s.visitProvider("")
	s.send(http.StatusServiceUnavailable, back, "", "Cookie", attempt)
	has(t, s.log.String(), "SLUICE_OIDC_CLIENT_SECRET")

	attempt, back = s.visitProvider("")
	s.ok(s.provider.Server.Close())
	s.send(http.StatusServiceUnavailable, back, "", "Cookie", attempt)
	has(t, s.log.String(), "the provider gave no token")
	if strings.Contains(s.log.String(), secret) || strings.Contains(s.trail("default"), "sign_in_failed") {
		t.Errorf("the secret is logged, or the person is blamed: %s", &s.log)
	}
}
