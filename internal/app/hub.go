package app

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/sluice-mcp/sluice/internal/app/config"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/control/approval"
	"github.com/sluice-mcp/sluice/internal/control/identity"
	"github.com/sluice-mcp/sluice/internal/outside/engine"
	"github.com/sluice-mcp/sluice/internal/outside/store"
)

// Hub holds an App for each environment of each organisation, over one database.
type Hub struct {
	Config    *config.Config
	Logger    *slog.Logger
	Directory *identity.Directory
	// Engines rehearses workflows for every App. It starts nothing until the first one.
	Engines *engine.Engines

	// root is the App of the settings themselves. It owns the database.
	root *App

	mu sync.Mutex
	// current is the newest App of each environment.
	current map[environmentKey]*App
	// users counts who holds each App that is open. Being current counts as one.
	users map[*App]int
	// closing is the replaced Apps that are finishing their background work.
	closing sync.WaitGroup
	// allowances holds an *allowance for each caller and quota.
	allowances sync.Map
	// objectivesChecked is set once the unused objectives have been logged.
	objectivesChecked atomic.Bool

	tasks *tasks
	// guards starts the keeping of guards, which several commands ask for.
	guards sync.Once
}

// NewHub opens nothing and contacts nothing.
func NewHub(c *config.Config, logger *slog.Logger) (*Hub, error) {
	h := &Hub{Config: c, Logger: logger, current: map[environmentKey]*App{}, users: map[*App]int{}, tasks: newTasks()}
	h.Directory = &identity.Directory{Store: h.Store}
	engines := c.Engine
	engines.Logger = logger
	h.Engines = engine.New(engines)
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

// organizations returns the ids of all that have been used, unless some are given.
func (h *Hub) organizations(ctx context.Context, given ...string) ([]string, error) {
	if len(given) > 0 {
		return given, nil
	}
	db, err := h.Store(ctx)
	if err != nil {
		return nil, err
	}
	return db.Organizations(ctx)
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

// Inbox is a member's, for all the environments of the organisation.
func (h *Hub) Inbox(m *identity.Membership) *approval.Inbox {
	inbox := approval.NewInbox(func(ctx context.Context) (*store.Store, error) { return h.orgStore(ctx, m.Org) }, m)
	inbox.Instances = instances{h, m.Org}
	return inbox
}

// Close stops background work and closes every App, and the database.
func (h *Hub) Close() error { return h.root.Close() }

// closeOthers closes every App but the root, whether or not it is in use.
func (h *Hub) closeOthers() (err error) {
	h.tasks.stop()
	h.Engines.Close()
	h.tasks.running.Wait()
	h.mu.Lock()
	open := h.users
	h.users = map[*App]int{}
	clear(h.current)
	h.mu.Unlock()
	for a := range open {
		err = errors.Join(err, a.Close())
	}
	h.closing.Wait()
	return err
}
