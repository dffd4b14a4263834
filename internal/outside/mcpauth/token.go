package mcpauth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/model/redact"
)

// OAuth's names of the grant types.
const (
	byCode    = "authorization_code"
	byClient  = "client_credentials"
	byRefresh = "refresh_token"
)

// renewalMargin is how long before its end a token is renewed, unless that is more than half of its life.
const renewalMargin = time.Minute

// Token implements mcpclient.Tokens. Of all callers on all replicas, one renews a token and the others wait for it.
func (a *Account) Token(ctx context.Context, refused string) (string, error) {
	g, due, err := a.current(ctx, refused)
	if err != nil {
		return "", err
	}
	if !due {
		return g.AccessToken, nil
	}
	unlock, err := a.lock(ctx)
	if err != nil {
		return "", err
	}
	defer unlock()
	g, due, err = a.current(ctx, refused)
	if err == nil && due {
		// The answer must be stored even if the caller leaves, as the old refresh token may be spent.
		g, err = a.renew(context.WithoutCancel(ctx), g, refused)
	}
	if err != nil {
		return "", err
	}
	return g.AccessToken, nil
}

// current returns the grant, which is nil before client credentials are first used, and whether to renew it.
func (a *Account) current(ctx context.Context, refused string) (g *grant, due bool, err error) {
	g, err = a.load(ctx)
	if err != nil {
		return nil, false, err
	}
	if why := a.lack(g); why != "" {
		return nil, false, a.SignInNeeded(why)
	}
	if g == nil || g.Digest != a.settings.digest() {
		return nil, true, nil
	}
	renewable := a.settings.ClientCredentials || g.RefreshToken != ""
	return g, !g.usable(refused) || renewable && passed(g.RenewAt), nil
}

// renew gets and stores a new access token. The lock is held.
func (a *Account) renew(ctx context.Context, g *grant, refused string) (_ *grant, err error) {
	if g == nil {
		g, _, err = a.discover(ctx)
		if err != nil {
			return nil, err
		}
	}
	switch {
	case a.settings.ClientCredentials:
		err = a.requestToken(ctx, g, g.Scopes, url.Values{"grant_type": {byClient}})
	case g.RefreshToken != "":
		err = a.requestToken(ctx, g, nil, url.Values{"grant_type": {byRefresh}, "refresh_token": {g.RefreshToken}})
	default:
		// The token is kept, since the cause may be a header that one caller has passed.
		return nil, a.SignInNeeded("it has refused the token, and its issuer gave no refresh token")
	}
	refusal, wasRefused := errors.AsType[*issuerRefusal](err)
	switch {
	case err == nil:
		return g, a.save(ctx, g)
	case wasRefused && !a.settings.ClientCredentials && refusal.endsGrant(a.settings.ClientID == ""):
		return nil, a.end(ctx, g, "its issuer has ended the last one ("+refusal.code+")")
	case g.usable(refused):
		// The token is good for a moment yet. The next requests need not wait for the issuer too.
		g.RenewAt = time.Now().Add(time.Until(g.Expiry) / 2)
		return g, a.save(ctx, g)
	case wasRefused:
		return nil, a.SignInNeeded(refusal.Error())
	}
	return nil, problem.New(problem.InstanceUnreachable, "nothing was sent: no token for %s could be had: %w", a.server, err).
		WithHint("The sign-in is kept. Try again later.")
}

// end drops the tokens of a sign-in that is over, so that its issuer is not asked again, and returns the error for that.
func (a *Account) end(ctx context.Context, g *grant, why string) error {
	return cmp.Or(a.save(ctx, &grant{Digest: g.Digest, Ended: why}), a.SignInNeeded(why))
}

// issuerRefusal is an error response of RFC 6749.
type issuerRefusal struct{ code, description string }

func (r *issuerRefusal) Error() string {
	if r.description == "" {
		return "its issuer answered " + r.code
	}
	return fmt.Sprintf("its issuer answered %s: %.200q", r.code, r.description)
}

// endsGrant reports whether the refresh token will never work. A configured client's wrong secret can be put right.
func (r *issuerRefusal) endsGrant(registered bool) bool {
	return r.code == "invalid_grant" || registered && r.code == "invalid_client"
}

// refusalOf keeps what an issuer wrote fit for a terminal, and free of the secrets that it was sent.
func refusalOf(code, description string, secrets ...string) *issuerRefusal {
	for _, secret := range secrets {
		if secret != "" {
			code = strings.ReplaceAll(code, secret, redact.Hidden)
			description = strings.ReplaceAll(description, secret, redact.Hidden)
		}
	}
	if len(code) > 50 || strings.Trim(code, "abcdefghijklmnopqrstuvwxyz_") != "" {
		code = "with an error"
	}
	return &issuerRefusal{code, description}
}

func (a *Account) secretOf(g *grant) string {
	if g.Digest != a.settings.digest() {
		return g.RegisteredSecret // the configured one is now that of another issuer or client
	}
	return cmp.Or(g.RegisteredSecret, a.settings.ClientSecret)
}

// requestToken sends one request to the token endpoint, and puts the answer into g.
// Every grant type goes through clientcredentials, as oauth2.Config cannot send the resource with a refresh token.
func (a *Account) requestToken(ctx context.Context, g *grant, scopes []string, form url.Values) error {
	form.Set("resource", g.Resource)
	// Left to find the style itself, the library would send a code or a refresh token twice.
	config := clientcredentials.Config{
		ClientID: g.ClientID, ClientSecret: a.secretOf(g), TokenURL: g.TokenURL, Scopes: scopes, EndpointParams: form,
		AuthStyle: oauth2.AuthStyleInParams,
	}
	if g.BasicAuth {
		config.AuthStyle = oauth2.AuthStyleInHeader
	}
	token, err := config.Token(context.WithValue(ctx, oauth2.HTTPClient, direct))
	if failed, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		// Its own text would quote the whole answer.
		status := failed.Response.StatusCode
		if failed.ErrorCode == "" || status >= http.StatusInternalServerError || status == http.StatusTooManyRequests {
			return fmt.Errorf("its issuer answered with HTTP %d", status)
		}
		secret := config.ClientSecret
		return refusalOf(failed.ErrorCode, failed.ErrorDescription, secret, url.QueryEscape(secret), g.RefreshToken, g.AccessToken, form.Get("code"))
	}
	if err != nil {
		return withoutAddress(err)
	}
	if token.Type() != "Bearer" || strings.ContainsFunc(token.AccessToken, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return errors.New("its issuer gave something other than a bearer token")
	}
	g.take(token)
	return nil
}

func (g *grant) take(token *oauth2.Token) {
	g.AccessToken = token.AccessToken
	g.RefreshToken = cmp.Or(token.RefreshToken, g.RefreshToken)
	g.Expiry = token.Expiry
	g.RenewAt = time.Time{}
	if !token.Expiry.IsZero() {
		g.RenewAt = token.Expiry.Add(-min(renewalMargin, time.Until(token.Expiry)/2))
	}
	if granted, _ := token.Extra("scope").(string); granted != "" {
		g.Scopes = strings.Fields(granted)
	}
}
