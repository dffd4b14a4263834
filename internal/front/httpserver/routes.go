package httpserver

import (
	"net/http"

	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/front/console"
	"github.com/sluice-mcp/sluice/internal/front/oauth"
	"github.com/sluice-mcp/sluice/internal/front/signin"
)

// access says who may use a route. The zero value is the usual one, so that a route is not open by oversight.
type access int

const (
	// callers bring a bearer token.
	callers access = iota
	// people are signed in to the console, which checks their session itself. A bearer token is of no use there.
	people
	// strangers need no identity, as the route is how they get one.
	strangers
	// probes come straight from an orchestrator, by any name, and learn nothing.
	probes
)

type route struct {
	// pattern names no method where a stranger's wrong method should get 401 rather than 405.
	pattern string
	access  access
	// cors routes may be called by pages of the allowed origins.
	cors    bool
	handler http.Handler
}

// routes is everything that the server answers.
func (s *Server) routes() []route {
	signIn := http.NewServeMux()
	s.auth.Routes(signIn)
	pages := console.NewTeam(s.auth, console.Options{Hub: s.hub, Logger: s.logger})
	pages.OAuth = s.oauth
	tools := new(openCalls).cancellable(s.mcp(s.tools))
	return []route{
		{pattern: "GET /health", access: probes, handler: http.HandlerFunc(health)},
		{pattern: "GET /ready", access: probes, handler: http.HandlerFunc(s.ready)},
		{pattern: "/.well-known/", access: strangers, cors: true, handler: signIn},
		{pattern: oauth.MetadataPath, access: strangers, cors: true, handler: s.oauth},
		{pattern: oauth.Path, access: strangers, cors: true, handler: s.oauth},
		{pattern: "/{$}", access: strangers, handler: http.RedirectHandler(signin.ConsolePath, http.StatusSeeOther)},
		{pattern: "/auth/", access: strangers, handler: signIn},
		{pattern: "/mcp", cors: true, handler: tools},
		{pattern: "/mcp/{$}", cors: true, handler: tools},
		{pattern: "/mcp/servers", cors: true, handler: http.HandlerFunc(s.gateway.List)},
		{pattern: "/mcp/servers/{name}", cors: true, handler: http.HandlerFunc(s.gateway.Serve)},
		{pattern: "/mcp/servers/{name}/{$}", cors: true, handler: http.HandlerFunc(s.gateway.Serve)},
		{pattern: "/metrics", handler: http.HandlerFunc(s.metrics)},
		{pattern: signin.ConsolePath, access: people, handler: pages},
	}
}

func (s *Server) handler() http.Handler {
	mux := http.NewServeMux()
	for _, route := range s.routes() {
		h := route.handler
		switch route.access {
		case probes:
			mux.Handle(route.pattern, h)
			continue
		case strangers, people:
		default:
			h = s.auth.Require(s.counted(route.pattern, h))
		}
		mux.Handle(route.pattern, s.guard(route.cors, h))
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		// net/http would survive a panic too, but it would hang up without an answer, and log the panic's value.
		err := problem.Guard(s.logger, func() error {
			mux.ServeHTTP(w, r)
			return nil
		})
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
		}
	})
}

// unavailable keeps the cause for the log, as it may name the database or another organisation.
func (s *Server) unavailable(w http.ResponseWriter, err error) {
	s.logger.Error("a request could not be served", "error", err.Error())
	w.Header().Set("Retry-After", "1")
	http.Error(w, "Sluice is not available. Its log has the cause.", http.StatusServiceUnavailable)
}
