// Package httpserver is the team server's front end: MCP, the console and the operator's endpoints on one port.
// It keeps nothing about a client between requests, so any replica can answer any of them.
package httpserver

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/sluice-mcp/sluice/internal/app"
	"github.com/sluice-mcp/sluice/internal/app/config"
	"github.com/sluice-mcp/sluice/internal/base/address"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/control/identity"
	"github.com/sluice-mcp/sluice/internal/front/mcpproxy"
	"github.com/sluice-mcp/sluice/internal/front/mcpserver"
	"github.com/sluice-mcp/sluice/internal/front/oauth"
	"github.com/sluice-mcp/sluice/internal/front/signin"
)

const (
	headerTimeout  = 10 * time.Second
	readTimeout    = 2 * time.Minute
	writeTimeout   = time.Minute
	idleTimeout    = 2 * time.Minute
	maxHeaderBytes = 64 << 10
)

// Server answers HTTP for every organisation of a hub.
type Server struct {
	settings *Settings
	listener net.Listener
	public   *url.URL
	hub      *app.Hub
	auth     *signin.Auth
	oauth    *oauth.Server
	team     *mcpserver.Team
	gateway  *mcpproxy.Gateway
	logger   *slog.Logger

	traffic traffic
	// draining ends when the server begins to stop.
	draining   context.Context
	startDrain context.CancelFunc
}

// Run serves until ctx ends, and then lets the requests that have begun finish.
func Run(ctx context.Context, c *config.Config, settings *Settings, logger *slog.Logger) error {
	s, err := open(ctx, c, settings, logger)
	if err != nil {
		return err
	}
	return s.serve(ctx)
}

// open does all that can refuse a start.
func open(ctx context.Context, c *config.Config, settings *Settings, logger *slog.Logger) (s *Server, err error) {
	if c.Server.Fault != nil {
		return nil, c.Server.Fault
	}
	if !address.IsLoopback(hostOf(settings.Address)) && !strings.HasPrefix(c.Server.PublicURL, "https:") {
		return nil, problem.New(problem.NotConfigured, "a server on %s must know its own https address", settings.Address).
			WithHint("Set SLUICE_PUBLIC_URL to the one that clients use, such as https://sluice.example.com.")
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", settings.Address)
	if err != nil {
		return nil, problem.New(problem.OperationFailed, "cannot listen: %w", err).
			WithHint("Choose another port with --listen; port 0 picks a free one.")
	}
	s = &Server{settings: settings, listener: listener, logger: logger, traffic: traffic{seen: map[series]histogram{}}}
	c.Server.PublicURL = cmp.Or(c.Server.PublicURL, s.address())
	s.public, err = url.Parse(c.Server.PublicURL)
	if err == nil {
		s.hub, err = app.NewHub(c, logger)
	}
	if err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	s.auth = signin.New(c, s.hub.Directory, logger)
	s.oauth = oauth.New(s.auth, s.hub.Directory)
	s.team = mcpserver.NewTeam(s.hub)
	s.team.ConsoleURL = c.Server.ConsoleURL()
	if err := s.checkCallers(ctx); err != nil {
		return nil, errors.Join(err, listener.Close(), s.hub.Close())
	}
	s.gateway = mcpproxy.New(s.hub)
	s.draining, s.startDrain = context.WithCancel(context.WithoutCancel(ctx))
	return s, nil
}

func (s *Server) address() string { return s.settings.scheme() + "://" + s.listener.Addr().String() }

// checkCallers also finds a database that cannot be used, before any client does.
func (s *Server) checkCallers(ctx context.Context) error {
	accounts, err := s.hub.Directory.Accounts(ctx)
	if err != nil {
		return err
	}
	canSignIn := func(a *identity.Account) bool { return !a.Disabled && (len(a.Keys) > 0 || a.Kind != identity.Service) }
	if s.auth.AuthToken != "" || s.auth.OIDC.Issuer != "" || slices.ContainsFunc(accounts, canSignIn) {
		return nil
	}
	return problem.New(problem.NotConfigured, "nobody could authenticate to this server").
		WithHint("Set AUTH_TOKEN to the output of `openssl rand -hex 32`, make a user or an API key with `sluice identity`, or set SLUICE_OIDC_ISSUER.")
}

func (s *Server) serve(ctx context.Context) (err error) {
	// Background work goes on through the drain, for the requests that finish in it.
	s.hub.Start(context.WithoutCancel(ctx))
	defer func() { err = errors.Join(err, s.hub.Close()) }()
	defer s.gateway.Close()
	server := &http.Server{
		Handler:           s.handler(),
		ReadHeaderTimeout: headerTimeout,
		ReadTimeout:       readTimeout,
		IdleTimeout:       idleTimeout,
		MaxHeaderBytes:    maxHeaderBytes,
		ErrorLog:          slog.NewLogLogger(s.logger.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() {
		if s.settings.Certificate == nil {
			failed <- server.Serve(s.listener)
			return
		}
		server.TLSConfig = &tls.Config{Certificates: []tls.Certificate{*s.settings.Certificate}, MinVersion: tls.VersionTLS12}
		failed <- server.ServeTLS(s.listener, "", "")
	}()
	s.logger.Info("listening", "address", s.address(), "mcp", s.public.String()+"/mcp")
	select {
	case err = <-failed:
	case <-ctx.Done():
	}
	s.logger.Info("draining", "limit", s.settings.Drain.String())
	s.startDrain()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), s.settings.Drain)
	defer cancel()
	if server.Shutdown(ctx) != nil {
		cutOff := problem.New(problem.OperationFailed, "requests were still being served after %s, and were cut off", s.settings.Drain).
			WithHint("An operation that was being sent becomes UNKNOWN. SLUICE_DRAIN_SECONDS sets the limit.")
		return errors.Join(err, server.Close(), cutOff)
	}
	return err
}
