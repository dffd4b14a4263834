package signin

import (
	"context"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"github.com/sluice-mcp/sluice/internal/base/address"
	"github.com/sluice-mcp/sluice/internal/control/identity"
)

const metadataPath = "/.well-known/oauth-protected-resource"

// IssuesTokens reports whether Sluice is its own authorisation server: when there is a user and no outside issuer.
func (a *Auth) IssuesTokens(ctx context.Context) (bool, error) {
	if a.provider != nil {
		return false, nil
	}
	// Only a yes is remembered, so that the first user can connect at once.
	if seen := a.userSeen.Load(); seen != nil && time.Since(*seen) < time.Minute {
		return true, nil
	}
	found, err := a.directory.HasLocalUser(ctx)
	if found {
		a.userSeen.Store(new(time.Now()))
	}
	return found, err
}

// issuer returns "" if there is no authorisation server.
func (a *Auth) issuer(ctx context.Context) (issuer string, scopes []string, err error) {
	own, err := a.IssuesTokens(ctx)
	if !own {
		return a.OIDC.Issuer, a.OIDC.Scopes, err
	}
	return a.PublicURL, Scopes(), nil
}

// Scopes are those of Sluice's own authorisation server.
func Scopes() []string {
	return strings.Fields(identity.Consent{Activities: identity.Activities}.Scope())
}

// resourceMetadata answers as RFC 9728 says: the resource's path follows the well-known one.
func (a *Auth) resourceMetadata(w http.ResponseWriter, r *http.Request) {
	issuer, scopes, err := a.issuer(r.Context())
	if err != nil {
		a.Unavailable(w, err)
		return
	}
	path := strings.TrimPrefix(r.URL.Path, metadataPath)
	if issuer == "" || !namesResource(path) {
		http.NotFound(w, r)
		return
	}
	origin, rest := a.asCalled(r, path)
	auth.ProtectedResourceMetadataHandler(&oauthex.ProtectedResourceMetadata{
		Resource: origin + rest, ResourceName: "Sluice", AuthorizationServers: []string{issuer},
		ScopesSupported: scopes, BearerMethodsSupported: []string{"header"},
	}).ServeHTTP(w, r)
}

// asCalled spells the resource at a path as the request does, in two parts. A client refuses metadata about any address
// but the one that it was given. A provider knows only the one spelling, so that is kept for its tokens.
func (a *Auth) asCalled(r *http.Request, path string) (origin, rest string) {
	origin = a.PublicURL
	rest = resourcePath(path)
	if a.provider != nil {
		return origin, rest
	}
	scheme, _, _ := strings.Cut(a.PublicURL, "://")
	if called := (&url.URL{Scheme: scheme, Host: r.Host}); address.IsLoopback(called.Hostname()) && a.isOwnOrigin(called) {
		origin = called.String()
	}
	if path == rest || path == rest+"/" {
		rest = (&url.URL{Path: path, RawQuery: r.URL.Query().Encode()}).String()
	}
	return origin, rest
}
