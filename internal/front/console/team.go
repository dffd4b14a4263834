package console

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/sluice-mcp/sluice/internal/control/identity"
	"github.com/sluice-mcp/sluice/internal/front/oauth"
	"github.com/sluice-mcp/sluice/internal/front/signin"
)

// Team is the console of a team's server. Mount it at signin.ConsolePath; each organisation has a folder there.
type Team struct {
	// OAuth takes the answers of the consent page. Without it there is no such page. It is set before the first request.
	OAuth *oauth.Server

	auth *signin.Auth
	// lobby has the pages that belong to no organisation.
	lobby    *Console
	personal *http.ServeMux
	consoles sync.Map
}

// NewTeam sets the options' Base and Sessions.
func NewTeam(auth *signin.Auth, o Options) *Team {
	o.Base = signin.ConsolePath
	o.Sessions = teamSessions{}
	t := &Team{auth: auth, lobby: New(o)}
	t.personal = t.personalRoutes()
	return t
}

type sessionKey struct{}

// teamSessions hands a console the session that Team has found.
type teamSessions struct{}

func (teamSessions) Session(r *http.Request) (*Session, error) {
	if s, ok := r.Context().Value(sessionKey{}).(*Session); ok {
		return s, nil
	}
	return nil, errNoPage
}

func (t *Team) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	protect(w.Header())
	org, _, inFolder := strings.Cut(strings.TrimPrefix(r.URL.Path, signin.ConsolePath), "/")
	if !inFolder && slices.Contains(staticFiles, org) {
		t.lobby.ServeHTTP(w, r)
		return
	}
	if r.URL.Path == oauth.ConsentPath {
		keepOpener(w.Header())
	}
	if strings.HasPrefix(r.URL.Path, signin.PersonalPath) {
		t.personal.ServeHTTP(w, r)
		return
	}
	s := t.session(r)
	if s == nil {
		t.stranger(w, r)
		return
	}
	person := s.Caller
	at := slices.IndexFunc(person.Memberships, func(m *identity.Membership) bool { return m.Org == org })
	switch {
	case org == "" && len(person.Memberships) == 1:
		http.Redirect(w, r, signin.ConsolePath+person.Memberships[0].Org+"/", http.StatusSeeOther)
	case org == "":
		t.show(w, http.StatusOK, "organizations", page{Title: "Organisations", Session: s})
	case at < 0:
		t.lobby.fail(w, s, errNoPage)
	default:
		s.Member = person.Memberships[at]
		s.Inbox = t.lobby.Hub.Inbox(s.Member)
		accounts, err := t.lobby.Hub.Directory.Accounts(r.Context())
		if err != nil {
			t.lobby.fail(w, s, err)
			return
		}
		s.learnNames(accounts)
		t.console(org).ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), sessionKey{}, s)))
	}
}

// session returns nil for a stranger.
func (t *Team) session(r *http.Request) *Session {
	person, csrf := t.auth.Person(r)
	if person == nil {
		return nil
	}
	return &Session{Person: person.DisplayName, CSRF: csrf, Caller: person, auth: t.auth}
}

func (t *Team) show(w http.ResponseWriter, status int, name string, p page) {
	if err := t.lobby.render(w, status, name, p); err != nil {
		t.lobby.fail(w, nil, err)
	}
}

func (t *Team) console(org string) http.Handler {
	c, known := t.consoles.Load(org)
	if !known {
		o := t.lobby.Options
		o.Base += org + "/"
		c, _ = t.consoles.LoadOrStore(org, New(o))
	}
	return c.(http.Handler)
}
