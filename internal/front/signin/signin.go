// Package signin finds out who sent an HTTP request. A bearer token opens the MCP endpoint and a session cookie
// opens the console, and neither opens the other: that is why an agent cannot approve.
package signin

import (
	"cmp"
	"crypto/sha256"
	"crypto/subtle"
	"log/slog"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/sluice-mcp/sluice/internal/app/config"
	"github.com/sluice-mcp/sluice/internal/control/identity"
)

// ConsolePath is where the server must mount the console.
const ConsolePath = config.ConsolePath

// PersonalPath has the console's pages that belong to no organisation. No organisation's id can be a hyphen.
const PersonalPath = ConsolePath + "-/"

// Auth checks callers, and signs people in and out.
type Auth struct {
	config.Server
	directory *identity.Directory
	log       *slog.Logger
	// provider is nil if there is none.
	provider *provider
	// userSeen is when the directory was last found to have a user.
	userSeen atomic.Pointer[time.Time]
	// failures counts wrong credentials, and audited those of them that were recorded.
	failures, audited Throttle
}

// New does no I/O. The settings' PublicURL must be filled in by now.
func New(cfg *config.Config, directory *identity.Directory, logger *slog.Logger) *Auth {
	a := &Auth{Server: cfg.Server, directory: directory, log: logger}
	if a.OIDC.Issuer != "" {
		a.OIDC.Audience = cmp.Or(a.OIDC.Audience, a.PublicURL+mcpPath)
		a.provider = newProvider(a.OIDC)
	}
	return a
}

// Routes adds the routes that need no caller: OAuth metadata, and signing in and out.
func (a *Auth) Routes(mux *http.ServeMux) {
	mux.HandleFunc("GET "+SignInPath, a.signIn)
	mux.HandleFunc("POST "+SignOutPath, a.signOut)
	mux.HandleFunc(metadataPath, a.resourceMetadata)
	mux.HandleFunc(metadataPath+"/", a.resourceMetadata)
	if a.provider != nil {
		mux.HandleFunc("GET "+callbackPath, a.callback)
	}
}

// Unavailable answers for a failure of the server's own, whose cause only the log may have.
func (a *Auth) Unavailable(w http.ResponseWriter, err error) {
	a.log.Error("a caller could not be checked", "error", err)
	w.Header().Set("Retry-After", "5")
	http.Error(w, "Callers cannot be checked just now. The server's log says why.", http.StatusServiceUnavailable)
}

// IsSecret reports whether what was given is the secret. It takes the same time whatever the secret and its length.
func IsSecret(given, secret string) bool {
	a, b := sha256.Sum256([]byte(given)), sha256.Sum256([]byte(secret))
	return subtle.ConstantTimeCompare(a[:], b[:]) == 1 && secret != ""
}
