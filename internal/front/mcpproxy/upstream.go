package mcpproxy

import (
	"context"
	"log/slog"
	"maps"
	"net/http"
	"sync"
	"time"

	"github.com/sluice-mcp/sluice/internal/app"
	"github.com/sluice-mcp/sluice/internal/app/config"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/outside/mcpauth"
	"github.com/sluice-mcp/sluice/internal/outside/mcpclient"
)

const (
	// maxConcurrent is how many requests one organisation may have under way at one server. Others wait.
	maxConcurrent = 32

	// The pause before a restart doubles with each failure. A caller sits out a short one, and is refused in a longer one.
	firstPause = 100 * time.Millisecond
	shortPause = time.Second
	maxPause   = 30 * time.Second
	// A connection that has lasted for steady clears the record.
	steady = time.Minute
)

// upstream is one declared server, for one organisation.
type upstream struct {
	name, org string
	declared  config.MCPServer
	hub       *app.Hub
	logger    *slog.Logger
	life      context.Context //nolint:containedctx // It is the gateway's lifetime, which no request has.
	running   *sync.WaitGroup
	// slots and starting are semaphores, as a caller must be able to stop waiting.
	slots, starting chan struct{}

	mu        sync.Mutex
	current   *link
	pause     time.Duration
	notBefore time.Time
}

// link is one process, or one connection to an address.
type link struct {
	session *mcpclient.Session
	// secrets are hidden in errors, and keys in every result.
	secrets, keys secrets
	// passedKeys are those of the keys that came with one caller's request.
	passedKeys secrets
	started    time.Time
	// unused fires when the link is to be closed. The upstream's lock guards it and users.
	unused *time.Timer
	users  int
}

func (l *link) ended() bool {
	select {
	case <-l.session.Done():
		return true
	default:
		return false
	}
}

// enter waits for one of the server's slots.
func (u *upstream) enter(ctx context.Context) (leave func(), err error) {
	select {
	case u.slots <- struct{}{}:
		return func() { <-u.slots }, nil
	case <-ctx.Done():
		return nil, errLeft()
	case <-time.After(u.declared.Timeout):
		return nil, problem.New(problem.ConcurrencyLimit, "nothing was sent: %s is busy with %d requests", u.name, maxConcurrent).WithHint("Try again later.")
	}
}

// acquire returns the running link, or starts one. It must be released.
func (u *upstream) acquire(ctx context.Context) (*link, error) {
	select {
	case u.starting <- struct{}{}:
		defer func() { <-u.starting }()
	case <-ctx.Done():
		return nil, errLeft()
	}
	l, wait := u.reuse()
	switch {
	case l != nil:
		return l, nil
	case wait > shortPause:
		return nil, problem.New(problem.InstanceUnreachable, "nothing was sent: %s keeps failing", u.name).
			WithHint("It can be started again in %s. Sluice's log has the cause.", wait.Round(time.Second))
	}
	time.Sleep(wait)
	if u.life.Err() != nil {
		return nil, problem.New(problem.InstanceUnreachable, "nothing was sent: Sluice is stopping")
	}
	l, err := u.dial(nil) //nolint:contextcheck // The process serves other callers too.
	u.mu.Lock()
	defer u.mu.Unlock()
	if err != nil {
		// A sign-in must count at once, so the lack of one earns no pause.
		if !problem.Is(err, problem.SignInRequired) {
			u.backOff()
		}
		return nil, u.unreachable(err)
	}
	l.started = time.Now()
	l.users = 1
	l.unused = time.NewTimer(u.declared.Idle)
	u.current = l
	u.running.Go(func() { u.watch(l) })
	return l, nil
}

// reuse returns the current link, or how long it is until another may be started.
func (u *upstream) reuse() (*link, time.Duration) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if l := u.current; l != nil {
		if !l.ended() {
			l.users++
			return l, 0
		}
		u.retire(l)
	}
	return nil, time.Until(u.notBefore)
}

// unreachable keeps the cause of a failed start for the log, unless the caller can pass it on to a person.
func (u *upstream) unreachable(err error) error {
	if problem.Is(err, problem.SignInRequired) {
		u.logger.Warn("an MCP server needs a sign-in", "error", err.Error())
		return err
	}
	u.logger.Error("an MCP server could not be started", "error", err.Error())
	return problem.New(problem.InstanceUnreachable, "nothing was sent: %s could not be started or reached", u.name).WithHint("Sluice's log has the cause.")
}

// dial starts a link, whose requests carry the passed headers beside the declared ones.
func (u *upstream) dial(passed http.Header) (*link, error) {
	server, err := u.declared.Resolve(u.hub.Config.Getenv)
	if err != nil {
		return nil, err
	}
	if err := checkNotOwn(server, u.hub.Config); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(u.life, max(u.declared.Timeout, time.Minute))
	defer cancel()
	if u.declared.OAuth != nil {
		server.Tokens, err = u.hub.MCPAccount(ctx, u.org, u.name)
		if err != nil {
			return nil, err
		}
	}
	maps.Copy(server.Headers, passed)
	l := &link{secrets: secretsOf(server), keys: keysOf(server), passedKeys: keysOf(mcpclient.Server{Headers: passed})}
	l.session, err = mcpclient.Dial(ctx, server, mcpclient.Options{MaxBytes: u.declared.MaxBytes, Version: app.Version()})
	if err != nil {
		failed := problem.From(err)
		return nil, problem.New(failed.Code, "%s", l.secrets.Replace(failed.Message)).WithHint("%s", failed.Hint)
	}
	return l, nil
}

// needsSignIn is false if that cannot be told. A call would then say what is wrong.
func (u *upstream) needsSignIn(ctx context.Context) bool {
	if u.declared.OAuth == nil {
		return false
	}
	account, err := u.hub.MCPAccount(ctx, u.org, u.name)
	if err != nil {
		return false
	}
	status, err := account.Status(ctx)
	return err == nil && status.State == mcpauth.Needed
}

// release gives a link back. A broken one takes no more requests, and is closed when those under way have ended.
func (u *upstream) release(l *link, broken bool) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if broken {
		u.retire(l)
	}
	l.users--
	switch {
	case l.users > 0:
	case u.current == l:
		l.unused.Reset(u.declared.Idle)
	default:
		l.unused.Reset(0)
	}
}

// retire counts a link's failure, once. The lock is held.
func (u *upstream) retire(l *link) {
	if u.current != l {
		return
	}
	u.current = nil
	if time.Since(l.started) > steady {
		u.pause = 0
	}
	u.backOff()
}

func (u *upstream) backOff() {
	u.pause = min(max(2*u.pause, firstPause), maxPause)
	u.notBefore = time.Now().Add(u.pause)
}

// watch alone closes a link: when it fails, when it is unused, or with the gateway.
func (u *upstream) watch(l *link) {
	u.logger.Info("an MCP server was started")
	why := ""
	for why == "" {
		select {
		case <-u.life.Done():
			why = "shutdown"
		case <-l.session.Done():
			why = "it ended"
			u.mu.Lock()
			u.retire(l)
			u.mu.Unlock()
		case <-l.unused.C:
			why = u.dropUnused(l)
		}
	}
	_ = l.session.Close() // how a process that is no longer wanted ends is of no use to anyone
	u.logger.Info("an MCP server was stopped", "reason", why)
}

// dropUnused says why a link is no longer needed, or "" if it still is.
func (u *upstream) dropUnused(l *link) string {
	u.mu.Lock()
	defer u.mu.Unlock()
	switch {
	case l.users > 0:
		return ""
	case u.current != l:
		return "it failed"
	}
	u.current = nil
	u.pause = 0
	return "idle"
}
