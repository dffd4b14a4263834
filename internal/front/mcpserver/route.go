package mcpserver

import (
	"context"
	"slices"

	"github.com/sluice-mcp/sluice/internal/app"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/base/suggest"
	"github.com/sluice-mcp/sluice/internal/control/identity"
	"github.com/sluice-mcp/sluice/internal/control/policy"
)

const environmentArgument = "environment"

// environment is an environment as one caller sees it.
type environment struct {
	app.Environment
	// id is what the caller writes: the name, or org/name for one who is in several organisations.
	id     string
	access *identity.Membership
}

// environmentsOf reads the environments that a caller reaches. A nil caller is the single user.
func environmentsOf(ctx context.Context, hub *app.Hub, caller *identity.Caller) (environments []environment, err error) {
	memberships := []*identity.Membership{identity.SingleUser()}
	if caller != nil {
		memberships = caller.Memberships
	}
	for _, m := range memberships {
		all, err := hub.Environments(ctx, m.Org)
		if err != nil {
			return nil, err
		}
		for _, e := range all {
			id := e.Name
			if len(memberships) > 1 {
				id = m.Org + "/" + e.Name
			}
			if m.Reaches(e.Name) {
				environments = append(environments, environment{Environment: e, id: id, access: m})
			}
		}
	}
	return environments, nil
}

func unarchived(environments []environment) []environment {
	return slices.DeleteFunc(slices.Clone(environments), func(e environment) bool { return e.Archived })
}

func idsOf(environments []environment) (ids []string) {
	for _, e := range environments {
		ids = append(ids, e.id)
	}
	return ids
}

// accepts reports whether the tool can be called here. An archived environment keeps only its history.
func (e environment) accepts(t *Tool) bool {
	return t.allows(e.access) && (!e.Archived || t.operates() && t.Effect == policy.Read)
}

// currentEnvironments rereads a single user's. A team caller's were read for this request already.
func (s *Server) currentEnvironments(ctx context.Context) ([]environment, error) {
	if s.rereadsEnvironments && s.app.Hub.MayHaveEnvironments() {
		return environmentsOf(ctx, s.app.Hub, nil)
	}
	return s.environments, nil
}

// route returns the server as it is in the environment that a call names, for use until release is called.
// With an error it returns the one in which to record the refusal, which is always of the caller's own organisation.
func (s *Server) route(ctx context.Context, t *Tool, arguments lazyArguments) (_ *Server, release func(), _ error) {
	chosen, err := s.choose(ctx, t, arguments)
	if chosen == nil {
		return s, func() {}, err
	}
	a, release, err := s.app.Hub.Use(ctx, chosen.Environment)
	if err != nil {
		return s, func() {}, err
	}
	there := *s
	there.app = a
	there.access = chosen.access
	return &there, release, nil
}

// choose returns the environment that a call goes to, or nil for a call that needs none.
func (s *Server) choose(ctx context.Context, t *Tool, arguments lazyArguments) (*environment, error) {
	if !t.usesEnvironment() {
		return nil, nil
	}
	environments, err := s.currentEnvironments(ctx)
	if err != nil {
		return nil, err
	}
	given, err := arguments()
	if err != nil {
		return nil, err
	}
	named := given.Get(environmentArgument)
	open := unarchived(environments)
	var chosen *environment
	switch {
	case named != nil:
		i := slices.IndexFunc(environments, func(e environment) bool { return named.Str() == e.id || named.Str() == e.Org+"/"+e.Name })
		if i >= 0 {
			chosen = &environments[i]
		}
	case len(open) > 1:
		return nil, invalid("there are several environments, so name one").
			WithHint("Set environment to one of %s.", suggest.List(idsOf(open)))
	case len(open) == 1:
		chosen = &open[0]
	case t.Needs&Instance == 0:
		return nil, nil
	}
	if chosen == nil || !chosen.accepts(t) {
		return nil, problem.New(problem.EnvironmentNotFound, "there is no such environment for %s", t.Name).
			WithHint("Your environments: %s.", suggest.List(idsOf(open)))
	}
	return chosen, nil
}
