// Package console is the web front end, where a person sees what agents ask for and decides.
// Its pages are made on the server, and but for passkeys work without their scripts. They load nothing from elsewhere.
package console

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"log/slog"
	"net/http"
	"strings"
	"sync"

	"github.com/sluice-mcp/sluice/internal/app"
	"github.com/sluice-mcp/sluice/internal/front/signin"
	"github.com/sluice-mcp/sluice/internal/transform/draw"
)

// Options are what a Console needs.
type Options struct {
	// Base is the path at which it is mounted, with a slash at each end.
	Base     string
	Sessions Sessions
	// Hub knows the environments, with the node descriptions and the secrets of each.
	Hub    *app.Hub
	Logger *slog.Logger
}

// Console serves the pages. Checking the Host is up to the server that mounts it.
type Console struct {
	Options
	routes  *http.ServeMux
	origins http.CrossOriginProtection
}

const maxFormBytes = 64 << 10

var staticFiles = []string{"console.css", "console.js", "canvas.js", "passkey.js", "icon.svg"}

var errForeignForm = &Refusal{http.StatusForbidden, "Nothing was decided", "The form did not come from this console. Open the operation again and decide there."}

// New does no I/O.
func New(o Options) *Console {
	c := &Console{Options: o, routes: http.NewServeMux()}
	for _, name := range staticFiles {
		c.routes.HandleFunc("GET "+o.Base+name, func(w http.ResponseWriter, r *http.Request) {
			if strings.HasSuffix(name, ".js") {
				// The machine's own table of types may call it plain text, which a browser does not run.
				w.Header().Set("Content-Type", "text/javascript; charset=utf-8")
			}
			http.ServeFileFS(w, r, assets, "assets/"+name)
		})
	}
	for pattern, page := range map[string]pageFunc{
		"GET /{$}":                         c.pending,
		"GET /incidents":                   c.incidents,
		"GET /incidents/{id}":              c.incident,
		"POST /incidents/look":             c.lookNow,
		"POST /incidents/{id}/mute":        c.mute,
		"POST /incidents/{id}/unmute":      c.unmute,
		"GET /history":                     c.history,
		"GET /workflows":                   c.workflows,
		"GET /workflows/{id}":              c.timeline,
		"POST /standing/{id}/end":          c.endStanding,
		"POST /operations/{id}/withdraw":   c.withdraw,
		"POST /operations/{id}/lift-guard": c.liftGuard,
		"POST /operations/{id}/undo":       c.undo,
		"GET /audit":                       c.audit,
		"GET /operations/{id}":             c.operation,
		"GET /operations/{id}/drawing.svg": c.drawing,
		"GET /operations/{id}/secrets":     c.secretsForm,
		"POST /operations/{id}/secrets":    c.keepSecrets,
		"POST /operations/{id}":            c.decide,
		"GET /":                            noPage,
	} {
		c.routes.Handle(strings.Replace(pattern, "/", o.Base, 1), c.forSession(page))
	}
	return c
}

// pageFunc serves a page, or takes a form, for someone who is signed in.
type pageFunc = func(http.ResponseWriter, *http.Request, *Session) error

func noPage(http.ResponseWriter, *http.Request, *Session) error { return errNoPage }

func (c *Console) forSession(serve pageFunc) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s, err := c.Sessions.Session(r)
		if err != nil {
			c.fail(w, nil, err)
			return
		}
		c.serveAs(w, r, s, serve)
	})
}

// serveAs is the way to every page that needs a session, so that no form goes unchecked.
func (c *Console) serveAs(w http.ResponseWriter, r *http.Request, s *Session, serve pageFunc) {
	if r.Method == http.MethodPost {
		// A second click or a closed tab drops the connection, which must not stop a run that the person has applied.
		r = r.WithContext(context.WithoutCancel(r.Context()))
	}
	err := c.checkForm(w, r, s)
	if err == nil && s.Inbox != nil {
		s, err = c.withEnvironments(r.Context(), s)
	}
	if err == nil {
		err = serve(w, r, s)
	}
	if err != nil {
		c.fail(w, s, err)
	}
}

func (c *Console) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	protect(w.Header())
	c.routes.ServeHTTP(w, r)
}

// checkForm lets a request that changes something pass only if a page of this session made it.
func (c *Console) checkForm(w http.ResponseWriter, r *http.Request, s *Session) error {
	if r.Method == http.MethodGet || r.Method == http.MethodHead {
		return nil
	}
	r.Body = http.MaxBytesReader(w, r.Body, maxFormBytes)
	if err := r.ParseForm(); err != nil {
		return &Refusal{http.StatusBadRequest, "Nothing was decided", "The form could not be read: " + err.Error() + "."}
	}
	if c.origins.Check(r) != nil || !signin.IsSecret(r.PostForm.Get("csrf"), s.CSRF) {
		return errForeignForm
	}
	return nil
}

// contentPolicy lets a page use the console's own files, and of inline styles only that of the drawings.
var contentPolicy = sync.OnceValue(func() string {
	style := sha256.Sum256([]byte(draw.Style))
	return "default-src 'none'; style-src 'self' 'sha256-" + base64.StdEncoding.EncodeToString(style[:]) + "'; " +
		"script-src 'self'; connect-src 'self'; img-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
})

func protect(h http.Header) {
	h.Set("Content-Security-Policy", contentPolicy())
	h.Set("X-Frame-Options", "DENY")
	h.Set("X-Content-Type-Options", "nosniff")
	h.Set("Cross-Origin-Opener-Policy", "same-origin")
	h.Set("Cross-Origin-Resource-Policy", "same-origin")
	h.Set("Referrer-Policy", "no-referrer")
	h.Set("Cache-Control", "no-store")
}
