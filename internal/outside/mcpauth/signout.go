package mcpauth

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/outside/store"
)

// Farewell says how a sign-out went.
type Farewell struct {
	// WasSignedIn is set if there were tokens.
	WasSignedIn bool
	// NotRevoked says why the issuer may still accept them, or is nil.
	NotRevoked error
}

// SignOut deletes the tokens, and then asks their issuer to revoke them.
func (a *Account) SignOut(ctx context.Context) (Farewell, error) {
	unlock, err := a.lock(ctx)
	if err != nil {
		return Farewell{}, err
	}
	defer unlock()
	g, err := a.load(ctx)
	if err == nil && g != nil {
		err = a.db.Update(ctx, func(tx *store.Tx) error { return grants.Delete(tx, a.server) })
	}
	if err != nil || g == nil || g.AccessToken == "" {
		return Farewell{}, err
	}
	if g.RevocationURL == "" {
		return Farewell{true, errors.New("its issuer has no revocation endpoint")}, nil
	}
	tokens := slices.DeleteFunc([]string{g.RefreshToken, g.AccessToken}, func(token string) bool { return token == "" })
	failed := a.revoke(ctx, g, tokens[0])
	if len(tokens) > 1 {
		_ = a.revoke(ctx, g, tokens[1]) // many issuers cannot revoke an access token, which soon expires
	}
	return Farewell{true, failed}, nil
}

// revoke is RFC 7009, for which x/oauth2 has no client.
func (a *Account) revoke(ctx context.Context, g *grant, token string) error {
	form := url.Values{"token": {token}}
	secret := a.secretOf(g)
	if !g.BasicAuth {
		form.Set("client_id", g.ClientID)
		if secret != "" {
			form.Set("client_secret", secret)
		}
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, g.RevocationURL, strings.NewReader(form.Encode()))
	if err != nil {
		return withoutAddress(err)
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if g.BasicAuth {
		request.SetBasicAuth(url.QueryEscape(g.ClientID), url.QueryEscape(secret))
	}
	response, err := direct.Do(request)
	if err != nil {
		return withoutAddress(err)
	}
	_ = response.Body.Close() // the status says all
	if response.StatusCode >= http.StatusMultipleChoices {
		return fmt.Errorf("its issuer answered with HTTP %d", response.StatusCode)
	}
	return nil
}
