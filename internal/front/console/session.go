package console

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/control/approval"
	"github.com/sluice-mcp/sluice/internal/control/identity"
	"github.com/sluice-mcp/sluice/internal/front/signin"
	"github.com/sluice-mcp/sluice/internal/usecase/incidents"
)

// Sessions says who is signed in.
type Sessions interface {
	// Session returns the request's session. For a stranger the error is a *Refusal that says how to sign in.
	Session(*http.Request) (*Session, error)
}

// Session is a person who is signed in.
type Session struct {
	// Person is the name under which their decisions are recorded.
	Person string
	// Inbox holds the operations that they see, and its store the audit trail.
	Inbox *approval.Inbox
	// CSRF is a secret of this session, which every form must send back.
	CSRF string
	// Caller and Member are nil for a single user. Member and Inbox are nil on a team's pages outside any organisation.
	Caller *identity.Caller
	Member *identity.Membership

	// auth checks a team member's passkey.
	auth *signin.Auth
	// names has a team's people by id, and members those of this organisation.
	names   map[string]string
	members []string
	// productions is true for the name of each environment that is marked so.
	productions map[string]bool
}

// learnNames keeps the id beside a name that several have, as people choose their own names at a provider.
func (s *Session) learnNames(accounts []*identity.Account) {
	bearers := map[string]int{}
	for _, a := range accounts {
		bearers[strings.ToLower(a.DisplayName)]++
	}
	s.names = make(map[string]string, len(accounts))
	for _, a := range accounts {
		s.names[a.ID] = a.DisplayName
		if bearers[strings.ToLower(a.DisplayName)] > 1 {
			s.names[a.ID] += " (" + a.ID + ")"
		}
		if slices.ContainsFunc(a.Memberships, func(m *identity.Membership) bool { return m.Org == s.Member.Org }) {
			s.members = append(s.members, a.ID)
		}
	}
}

// Name is how a page calls an actor.
func (s *Session) Name(actor string) string { return cmp.Or(s.names[actor], actor) }

// Approves reports whether the person's roles let them decide.
func (s *Session) Approves() bool { return s.Inbox.Member.Can(identity.Approve) }

// Audits reports whether the person may read the whole trail, which tells of every workflow and environment.
func (s *Session) Audits() bool {
	if s.Inbox == nil {
		return false
	}
	m := s.Inbox.Member
	return m.Can(identity.Administer) && m.Unscoped() && m.Reaches("*")
}

// SeesIncidents reports whether the person's roles let them know of the instance's workflows.
func (s *Session) SeesIncidents() bool { return s.Inbox != nil && incidents.MaySee(s.Inbox.Member) }

// organization is the id of the one whose pages these are.
func (s *Session) organization(ctx context.Context) (string, error) {
	db, err := s.Inbox.Store(ctx)
	if err != nil {
		return "", err
	}
	return db.Organization(), nil
}
