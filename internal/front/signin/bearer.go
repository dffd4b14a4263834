package signin

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/coreos/go-oidc/v3/oidc"

	"github.com/sluice-mcp/sluice/internal/control/identity"
)

// Require lets through only requests with a good bearer token. identity.CallerFrom then says whose it is.
func (a *Auth) Require(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fields := strings.Fields(r.Header.Get("Authorization"))
		if len(fields) != 2 || !strings.EqualFold(fields[0], "bearer") {
			a.challenge(w, r, "") // how every OAuth client begins, so no failure
			return
		}
		c, err := a.bearer(r.Context(), fields[1], a.PublicURL+resourcePath(r.URL.Path))
		switch {
		case err == nil:
			next.ServeHTTP(w, r.WithContext(identity.WithCaller(r.Context(), c)))
		case !errors.Is(err, identity.ErrUnknown):
			a.Unavailable(w, err)
		case errors.Is(err, identity.ErrExpired): // routine, so no failure either
			a.challenge(w, r, invalidToken)
		case a.Failed(r, "bearer", err) && !expired(err):
			w.Header().Set("Retry-After", "60")
			http.Error(w, "Too many wrong tokens.", http.StatusTooManyRequests)
		default:
			a.challenge(w, r, invalidToken)
		}
	})
}

const invalidToken = `, error="invalid_token"` //nolint:gosec // It is the name of an error.

// expired is true of a token that was good. Its client refreshes it only on a 401, whoever shares its address.
func expired(err error) bool {
	_, is := errors.AsType[*oidc.TokenExpiredError](err)
	return is
}

func (a *Auth) bearer(ctx context.Context, token, resource string) (*identity.Caller, error) {
	switch {
	case IsSecret(token, a.AuthToken):
		return identity.TokenCaller(), nil
	case strings.HasPrefix(token, identity.KeyPrefix):
		return a.directory.ByKey(ctx, token)
	case a.provider == nil && strings.HasPrefix(token, identity.AccessPrefix):
		return a.directory.ByAccessToken(ctx, token, resource)
	case a.provider == nil || strings.Count(token, ".") != 2:
		return nil, identity.ErrUnknown
	}
	found, err := a.provider.discover(ctx)
	if err != nil {
		return nil, err
	}
	verified, err := found.access.Verify(ctx, token)
	if err != nil {
		return nil, errors.Join(identity.ErrUnknown, err)
	}
	// The operator's audience opens every route, and that of a gateway's server only its own.
	forServer := a.GatewayServer(resource) != "" && slices.Contains(verified.Audience, resource)
	if !forServer && !slices.Contains(verified.Audience, a.OIDC.Audience) {
		return nil, identity.ErrWrongResource
	}
	return a.meet(ctx, verified)
}

func (a *Auth) challenge(w http.ResponseWriter, r *http.Request, fault string) {
	issuer, scopes, err := a.issuer(r.Context())
	if err != nil {
		a.Unavailable(w, err)
		return
	}
	header := `Bearer realm="sluice"` + fault
	if issuer != "" {
		origin, rest := a.asCalled(r, r.URL.Path)
		header += fmt.Sprintf(", resource_metadata=%q", origin+metadataPath+rest)
	}
	if len(scopes) > 0 {
		header += fmt.Sprintf(", scope=%q", strings.Join(scopes, " "))
	}
	w.Header().Set("WWW-Authenticate", header)
	http.Error(w, "Send a valid token in the header Authorization: Bearer.", http.StatusUnauthorized)
}
