package app

import (
	"cmp"
	"context"
	"net/http"

	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/control/policy"
	"github.com/sluice-mcp/sluice/internal/outside/n8n"
	"github.com/sluice-mcp/sluice/internal/outside/store"
)

type environmentKey struct{ org, name string }

// App is AppOf for an environment as it is now. With no name it is the organisation's App without an instance.
func (h *Hub) App(ctx context.Context, org, environment string) (*App, error) {
	if environment == "" {
		return h.AppOf(ctx, Environment{Org: org})
	}
	e, err := h.Environment(ctx, org, environment)
	if err != nil {
		return nil, err
	}
	return h.AppOf(ctx, e)
}

// AppOf returns an App that stays open as long as the hub. A server, whose environments change, calls Use.
func (h *Hub) AppOf(ctx context.Context, e Environment) (*App, error) {
	a, _, err := h.Use(ctx, e)
	return a, err
}

// Use returns the App of an environment that has just been read, and keeps it open until release is called.
// A change to the environment replaces its App, which is closed when its last user has released it.
func (h *Hub) Use(ctx context.Context, e Environment) (a *App, release func(), err error) {
	if e.isRoot() || e.Org == store.DefaultOrg && e.Name == "" && !h.Config.HasInstance() {
		return h.root, func() {}, nil
	}
	a = h.hold(e, nil)
	if a == nil {
		loaded, err := h.load(ctx, e)
		if err != nil {
			return nil, nil, err
		}
		a = h.hold(loaded.Environment, loaded)
	}
	return a, func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.drop(a)
	}, nil
}

// hold counts one more user of the environment's current App. If that is older than e, loaded takes its place;
// without loaded the result is then nil.
func (h *Hub) hold(e Environment, loaded *App) *App {
	h.mu.Lock()
	defer h.mu.Unlock()
	key := environmentKey{e.Org, e.Name}
	a := h.current[key]
	if a == nil || a.Environment.Revision < e.Revision {
		if loaded == nil {
			return nil
		}
		h.drop(a)
		a = loaded
		h.current[key] = a
		h.users[a] = 1
	} else if loaded != nil {
		h.closeLater(loaded) // Another call has loaded the environment first.
	}
	h.users[a]++
	return a
}

// drop counts one user fewer, and closes an App that has none left. The caller holds h.mu.
func (h *Hub) drop(a *App) {
	switch h.users[a] {
	case 0: // There is no such App, or the hub has closed it.
	case 1:
		delete(h.users, a)
		h.closeLater(a)
	default:
		h.users[a]--
	}
}

// closeLater closes an App in the background. Closing waits for the App's own work, for which no call should wait.
func (h *Hub) closeLater(a *App) {
	h.closing.Go(func() {
		if err := problem.Guard(h.Logger, a.Close); err != nil {
			h.Logger.Warn("a replaced environment could not be closed", "error", err)
		}
	})
}

// load gives an environment the server's limits, and none of its keys, headers or references.
func (h *Hub) load(ctx context.Context, e Environment) (*App, error) {
	kept := keptEnvironment{Environment: e}
	if e.Name != "" {
		db, err := h.orgStore(ctx, e.Org)
		if err != nil {
			return nil, err
		}
		kept, err = store.Get(ctx, db, func(tx *store.Tx) (keptEnvironment, error) { return environmentNamed(tx, e.Name) })
		if err != nil {
			return nil, err
		}
	}
	settings := kept.Settings
	c := *h.Config
	c.N8N = n8n.Config{
		BaseURL: settings.URL, APIKey: settings.APIKey, MCPToken: settings.MCPToken, Endpoints: settings.Endpoints, Headers: http.Header{},
		CAFile: c.N8N.CAFile, Timeout: c.N8N.Timeout, MaxRetries: c.N8N.MaxRetries,
	}
	c.WriteKey = cmp.Or(settings.WriteKey, settings.APIKey)
	c.References = settings.References
	if settings.Policy != "" {
		own, err := policy.Load("the policy of "+e.Name, []byte(settings.Policy))
		if err != nil {
			return nil, err
		}
		c.Policy = own
	}
	return h.build(&c, kept.Environment)
}
