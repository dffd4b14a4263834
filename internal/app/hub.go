package app

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"slices"
	"sync"

	"github.com/sluice-mcp/sluice/internal/config"
	"github.com/sluice-mcp/sluice/internal/gate"
	"github.com/sluice-mcp/sluice/internal/identity"
	"github.com/sluice-mcp/sluice/internal/n8n"
	"github.com/sluice-mcp/sluice/internal/policy"
	"github.com/sluice-mcp/sluice/internal/problem"
	"github.com/sluice-mcp/sluice/internal/store"
)

// Hub holds an App for each environment of each organisation, over one database.
type Hub struct {
	Config    *config.Config
	Logger    *slog.Logger
	Directory *identity.Directory

	// root is the App of the settings themselves. It owns the database.
	root *App

	mu   sync.Mutex
	apps map[[2]string]*App
	// replaced are the Apps of environments that have changed since. A call may still be using one.
	replaced []*App
	// allowances holds an *allowance for each caller and quota.
	allowances sync.Map

	background sync.WaitGroup
	stop       context.CancelFunc
}

// NewHub opens nothing and contacts nothing.
func NewHub(c *config.Config, logger *slog.Logger) (*Hub, error) {
	h := &Hub{Config: c, Logger: logger, apps: map[[2]string]*App{}, stop: func() {}}
	h.Directory = &identity.Directory{Store: h.Store}
	var err error
	h.root, err = h.build(c, Environment{Org: store.DefaultOrg, Name: DefaultEnvironment})
	return h, err
}

// Root is the App of N8N_API_URL, or of no instance if that is not set.
func (h *Hub) Root() *App { return h.root }

// Store opens the database on first use.
func (h *Hub) Store(ctx context.Context) (*store.Store, error) { return h.root.Store(ctx) }

func (h *Hub) orgStore(ctx context.Context, org string) (*store.Store, error) {
	db, err := h.Store(ctx)
	if err != nil {
		return nil, err
	}
	return db.OrgWide(ctx, org)
}

// CheckOrganization refuses one that has not been created.
func (h *Hub) CheckOrganization(ctx context.Context, org string) error {
	if org == store.DefaultOrg {
		return nil
	}
	all, err := h.Directory.Organizations(ctx)
	if err == nil && !slices.ContainsFunc(all, func(o identity.Organization) bool { return o.ID == org }) {
		err = problem.New(problem.NotFound, "there is no organisation %q", org)
	}
	return err
}

// Desk decides on the operations of all of an organisation's environments.
func (h *Hub) Desk(org string) *gate.Desk {
	return &gate.Desk{Store: func(ctx context.Context) (*store.Store, error) { return h.orgStore(ctx, org) }}
}

// App returns the App of an environment as it is now. With no name it is the organisation's App without an instance.
func (h *Hub) App(ctx context.Context, org, environment string) (*App, error) {
	e := Environment{Org: org}
	if environment != "" {
		var err error
		if e, err = h.Environment(ctx, org, environment); err != nil {
			return nil, err
		}
	}
	return h.AppOf(ctx, e)
}

// AppOf is App for an environment that has just been read. While that is unchanged it reads nothing.
func (h *Hub) AppOf(ctx context.Context, e Environment) (*App, error) {
	if e.isRoot() || e.Org == store.DefaultOrg && e.Name == "" && !h.Config.HasInstance() {
		return h.root, nil
	}
	key := [2]string{e.Org, e.Name}
	h.mu.Lock()
	known := h.apps[key]
	h.mu.Unlock()
	if known != nil && known.Environment.Revision >= e.Revision {
		return known, nil
	}
	a, err := h.load(ctx, e)
	if err != nil {
		return nil, err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if known = h.apps[key]; known != nil {
		if known.Environment.Revision >= a.Environment.Revision {
			return known, a.Close()
		}
		h.replaced = append(h.replaced, known)
	}
	h.apps[key] = a
	return a, nil
}

// load gives an environment the server's limits, and none of its keys, headers or references.
func (h *Hub) load(ctx context.Context, e Environment) (*App, error) {
	kept := keptEnvironment{Environment: e}
	if e.Name != "" {
		db, err := h.orgStore(ctx, e.Org)
		if err != nil {
			return nil, err
		}
		if kept, err = store.Get(ctx, db, func(tx *store.Tx) (keptEnvironment, error) { return environmentNamed(tx, e.Name) }); err != nil {
			return nil, err
		}
	}
	c, own, s := *h.Config, h.Config.N8N, kept.Settings
	c.N8N = n8n.Config{
		BaseURL: s.URL, APIKey: s.APIKey, MCPToken: s.MCPToken, Headers: http.Header{}, CAFile: own.CAFile, Timeout: own.Timeout, MaxRetries: own.MaxRetries,
	}
	c.WriteKey, c.References = cmp.Or(s.WriteKey, s.APIKey), s.References
	if s.Policy != "" {
		var err error
		if c.Policy, err = policy.Load("the policy of "+e.Name, []byte(s.Policy)); err != nil {
			return nil, err
		}
	}
	return h.build(&c, kept.Environment)
}

// Close stops background work and closes every App, and the database.
func (h *Hub) Close() error { return h.root.Close() }

func (h *Hub) closeOthers() (err error) {
	h.stop()
	h.background.Wait()
	h.mu.Lock()
	all := h.replaced
	for _, a := range h.apps {
		all = append(all, a)
	}
	h.apps, h.replaced = map[[2]string]*App{}, nil
	h.mu.Unlock()
	for _, a := range all {
		err = errors.Join(err, a.Close())
	}
	return err
}
