package signin

import (
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/sluice-mcp/sluice/internal/control/identity"
)

// sendToProvider begins an attempt, which callback ends.
func (a *Auth) sendToProvider(w http.ResponseWriter, r *http.Request) {
	client, _, err := a.client(r)
	if err != nil {
		a.Unavailable(w, err)
		return
	}
	// The browser keeps the attempt, so any replica can finish it.
	state, verifier := rand.Text(), oauth2.GenerateVerifier()
	attempt := url.Values{"state": {state}, "verifier": {verifier}}
	if next := ConsolePage(r.URL.Query().Get("next")); len(next) <= longestNext {
		attempt.Set("next", next)
	}
	http.SetCookie(w, a.cookie(attemptCookie, attempt.Encode(), attemptTime))
	http.Redirect(w, r, client.AuthCodeURL(state, oauth2.S256ChallengeOption(verifier), oidc.Nonce(state)), http.StatusSeeOther) //nolint:gosec // The operator configured the provider.
}

func (a *Auth) client(r *http.Request) (*oauth2.Config, *oidc.IDTokenVerifier, error) {
	found, err := a.provider.discover(r.Context())
	if err != nil {
		return nil, nil, err
	}
	return &oauth2.Config{
		ClientID: a.OIDC.ClientID, ClientSecret: a.OIDC.ClientSecret, Endpoint: found.endpoint,
		RedirectURL: a.PublicURL + callbackPath, Scopes: []string{oidc.ScopeOpenID, "profile", "email"},
	}, found.id, nil
}

func (a *Auth) callback(w http.ResponseWriter, r *http.Request) {
	private(w)
	attempt, _ := url.ParseQuery(a.cookieValue(r, attemptCookie)) // a damaged one has no state
	http.SetCookie(w, a.cookie(attemptCookie, "", -time.Second))
	person, err := a.exchange(r, attempt)
	a.admit(w, r, "provider", attempt.Get("next"), person, err)
}

func (a *Auth) exchange(r *http.Request, attempt url.Values) (*identity.Caller, error) {
	query := r.URL.Query()
	if !a.HasProvider() || !IsSecret(query.Get("state"), attempt.Get("state")) || query.Get("code") == "" {
		return nil, identity.ErrUnknown
	}
	client, verifier, err := a.client(r)
	if err != nil {
		return nil, err
	}
	ctx := oidc.ClientContext(r.Context(), &http.Client{Timeout: providerTimeout})
	tokens, err := client.Exchange(ctx, query.Get("code"), oauth2.VerifierOption(attempt.Get("verifier")))
	if err != nil {
		return nil, exchangeFailure(err)
	}
	raw, _ := tokens.Extra("id_token").(string)
	token, err := verifier.Verify(ctx, raw)
	if err != nil {
		// The token came straight from the provider, so the fault is not the person's.
		return nil, fmt.Errorf("the provider's ID token cannot be used: %w", err)
	}
	if !IsSecret(token.Nonce, attempt.Get("state")) {
		return nil, identity.ErrUnknown
	}
	return a.meet(ctx, token)
}

// exchangeFailure tells a bad code, which is the person's to try again, from what only the operator can cure.
// The provider's own text is left out, as it may quote the client's secret.
func exchangeFailure(err error) error {
	refusal, answered := errors.AsType[*oauth2.RetrieveError](err)
	switch {
	case !answered:
		return fmt.Errorf("the provider gave no token: %w", err)
	case refusal.ErrorCode == "invalid_client", refusal.ErrorCode == "unauthorized_client":
		return fmt.Errorf("the provider refuses SLUICE_OIDC_CLIENT_ID or SLUICE_OIDC_CLIENT_SECRET (%s)", refusal.ErrorCode)
	case refusal.Response.StatusCode >= http.StatusInternalServerError:
		return fmt.Errorf("the provider answered the request for a token with the status %d", refusal.Response.StatusCode)
	}
	return fmt.Errorf("%w: the provider refuses the code (%s)", identity.ErrUnknown, refusal.ErrorCode)
}
