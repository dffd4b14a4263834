package console

import (
	"context"
	"net/url"

	"github.com/sluice-mcp/sluice/internal/app"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/control/operation"
)

// place is where an operation happens.
type place struct {
	// Name is "" for the instance of N8N_API_URL, which has only its Host.
	Name, Host string
	Production bool
}

func newPlace(environment, instance string, production bool) place {
	at := place{Host: instance, Production: production}
	if environment != app.DefaultEnvironment {
		at.Name = environment
	}
	if address, err := url.Parse(instance); err == nil {
		at.Host = address.Host + address.Path
	}
	return at
}

// withEnvironments returns a copy of the session, for one request, that knows which environments are production.
func (c *Console) withEnvironments(ctx context.Context, s *Session) (*Session, error) {
	org, err := s.organization(ctx)
	if err != nil {
		return s, err
	}
	all, err := c.Hub.Environments(ctx, org)
	own := *s
	own.productions = map[string]bool{}
	for _, e := range all {
		own.productions[e.Name] = e.Production
	}
	return &own, err
}

// Place is where an operation happens.
func (p page) Place(op *operation.Operation) place {
	name := operation.EnvironmentName(op.Environment)
	return newPlace(name, op.Instance, p.Session.productions[name])
}

// appFor returns the App whose catalogue and redactor fit an operation. For an environment that is gone, the server's own must do.
func (c *Console) appFor(ctx context.Context, s *Session, op *operation.Operation) (a *app.App, release func(), err error) {
	org, err := s.organization(ctx)
	if err != nil {
		return nil, nil, err
	}
	e, err := c.Hub.Environment(ctx, org, operation.EnvironmentName(op.Environment))
	if problem.Is(err, problem.EnvironmentNotFound) || err == nil && e.Archived {
		return c.Hub.Root(), func() {}, nil
	}
	if err != nil {
		return nil, nil, err
	}
	return c.Hub.Use(ctx, e)
}
