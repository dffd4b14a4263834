package console

import (
	"context"
	"crypto/rand"
	"maps"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/sluice-mcp/sluice/internal/base/address"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/front/signin"
)

const (
	cookieName = "sluice_session"
	// LinkLifetime is how long the sign-in link waits for its one use.
	LinkLifetime    = 15 * time.Minute
	sessionLifetime = 12 * time.Hour
)

// Listen opens a loopback address, and refuses any other.
func Listen(ctx context.Context, hostPort string) (net.Listener, error) {
	host, port, err := net.SplitHostPort(hostPort)
	if err != nil {
		return nil, problem.New(problem.InvalidArguments, "cannot listen: %w", err).WithHint("Give a host and a port, such as 127.0.0.1:8765.")
	}
	if host == "localhost" {
		host = "127.0.0.1"
	}
	if !address.IsLoopback(host) {
		return nil, problem.New(problem.InvalidArguments, "the console listens only on loopback, and %s is not", hostPort).
			WithHint("Use 127.0.0.1 or [::1]. From another machine, forward the same port with ssh -L.")
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort(host, port))
	if err != nil {
		return nil, problem.New(problem.OperationFailed, "cannot listen: %w", err).WithHint("Choose another port with --listen; port 0 picks a free one.")
	}
	return listener, nil
}

// Local is the console of one person at their own machine, who signs in with a link that works once.
type Local struct {
	console *Console
	host    string
	session Session
	link    string
	cookie  string

	mu       sync.Mutex
	signedIn time.Time
	// links are those that have not been used, by their tokens.
	links map[string]signInLink
}

type signInLink struct {
	path string
	made time.Time
}

// NewLocal serves one session at a host and port. It sets the options' Base and Sessions, and the session's CSRF.
func NewLocal(host string, session Session, o Options) *Local {
	session.CSRF = rand.Text()
	l := &Local{host: host, session: session, cookie: rand.Text(), links: map[string]signInLink{}}
	// Browsers send a cookie to every port of a host. A path that cannot be guessed keeps it from other local servers.
	o.Base = "/" + rand.Text()[:16] + "/"
	o.Sessions = l
	l.console = New(o)
	l.link = l.LinkTo("")
	return l
}

// Link signs in the first browser that opens it.
func (l *Local) Link() string { return l.link }

// LinkTo is a new Link that leads on to a page, by its path below the console's.
func (l *Local) LinkTo(path string) string {
	l.mu.Lock()
	defer l.mu.Unlock()
	maps.DeleteFunc(l.links, func(_ string, link signInLink) bool { return time.Since(link.made) > LinkLifetime })
	token := rand.Text()
	l.links[token] = signInLink{path, time.Now()}
	return "http://" + l.host + l.console.Base + "sign-in?token=" + token
}

// Session implements Sessions.
func (l *Local) Session(r *http.Request) (*Session, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, cookie := range r.CookiesNamed(cookieName) {
		if signin.IsSecret(cookie.Value, l.cookie) && time.Since(l.signedIn) < sessionLifetime {
			return &l.session, nil
		}
	}
	return nil, errSignedOut
}

var errSignedOut = &Refusal{http.StatusUnauthorized, "Sign in from your terminal",
	"Open the link that sluice console printed. It signs in one browser; for a new link, start the command again."}

func (l *Local) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	protect(w.Header())
	switch {
	case r.Host != l.host && r.Host+":80" != l.host:
		// A page elsewhere can point its own name at loopback.
		http.Error(w, "The console answers only at the address that it printed.", http.StatusMisdirectedRequest)
	case r.Method == http.MethodGet && r.URL.Path == l.console.Base+"sign-in":
		l.signIn(w, r)
	case len(r.URL.Path) < len(l.console.Base) || !signin.IsSecret(r.URL.Path[:len(l.console.Base)], l.console.Base):
		// A page would give the path away in its links.
		http.Error(w, errSignedOut.Text, errSignedOut.Status)
	default:
		l.console.ServeHTTP(w, r)
	}
}

func (l *Local) signIn(w http.ResponseWriter, r *http.Request) {
	path, fresh := l.redeem(r.URL.Query().Get("token"))
	if fresh {
		http.SetCookie(w, &http.Cookie{ //nolint:gosec // loopback has no TLS
			Name: cookieName, Value: l.cookie, Path: l.console.Base, HttpOnly: true, SameSite: http.SameSiteStrictMode,
		})
	} else if _, err := l.Session(r); err != nil {
		l.console.fail(w, nil, err)
		return
	}
	http.Redirect(w, r, l.console.Base+path, http.StatusSeeOther)
}

func (l *Local) redeem(given string) (path string, fresh bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for token, link := range l.links {
		if signin.IsSecret(given, token) && time.Since(link.made) <= LinkLifetime {
			delete(l.links, token)
			l.signedIn = time.Now()
			return link.path, true
		}
	}
	return "", false
}
