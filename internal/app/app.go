// Package app puts the use cases together from the configuration, for every front end.
package app

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"runtime/debug"
	"slices"
	"strings"
	"sync"

	"github.com/sluice-mcp/sluice/internal/admin"
	"github.com/sluice-mcp/sluice/internal/audit"
	"github.com/sluice-mcp/sluice/internal/author"
	"github.com/sluice-mcp/sluice/internal/catalog"
	"github.com/sluice-mcp/sluice/internal/catalogsync"
	"github.com/sluice-mcp/sluice/internal/config"
	"github.com/sluice-mcp/sluice/internal/gate"
	"github.com/sluice-mcp/sluice/internal/identity"
	"github.com/sluice-mcp/sluice/internal/knowledge"
	"github.com/sluice-mcp/sluice/internal/n8n"
	"github.com/sluice-mcp/sluice/internal/operate"
	"github.com/sluice-mcp/sluice/internal/redact"
	"github.com/sluice-mcp/sluice/internal/store"
	"github.com/sluice-mcp/sluice/internal/templates"
	"github.com/sluice-mcp/sluice/internal/testrun"
)

// App is one configured Sluice.
type App struct {
	Hub         *Hub
	Environment Environment
	Config      *config.Config
	Logger      *slog.Logger
	Catalogs    *catalogsync.Provider
	Knowledge   *knowledge.Service
	Templates   *templates.Service
	Desk        *gate.Desk
	// Recorder takes the audit rows of calls, which must not wait for the disk.
	Recorder *audit.Recorder
	// Reader is nil without an n8n address, and the rest without a key as well.
	Reader  *n8n.Reader
	Gate    *gate.Gate
	Author  *author.Service
	Admin   *admin.Service
	Operate *operate.Service
	Testrun *testrun.Service

	mu    sync.Mutex
	store *store.Store

	background sync.WaitGroup
	stop       context.CancelFunc
}

// New opens nothing and contacts nothing, so that a start is quick and cannot fail for the machine's sake.
func New(c *config.Config, logger *slog.Logger) (*App, error) {
	h, err := NewHub(c, logger)
	return h.root, err
}

func (h *Hub) build(c *config.Config, e Environment) (*App, error) {
	logger := h.Logger
	e.HasToken = c.N8N.MCPToken != ""
	a := &App{Hub: h, Environment: e, Config: c, Logger: logger, Knowledge: knowledge.New(), stop: func() {}}
	a.Templates = &templates.Service{URL: c.Templates.URL, Folders: c.Templates.Folders, CacheDir: c.CacheDir}
	a.Desk, a.Recorder = &gate.Desk{Store: a.Store}, audit.NewRecorder(a.Store, logger)
	catalogs := catalogsync.Options{Dir: c.CacheDir, Logger: logger}
	if c.N8N.BaseURL != "" {
		var err error
		if a.Reader, err = n8n.NewReader(c.N8N); err != nil {
			return nil, err
		}
		catalogs.InstanceURL, catalogs.Release = a.Reader.BaseURL(), a.Reader.Release
	}
	if !e.isRoot() {
		// It names the cache's slot, which two organisations must not share even for one address.
		catalogs.InstanceURL = e.Org + "/" + e.Name + " " + catalogs.InstanceURL
	}
	a.Catalogs = catalogsync.New(catalogs)
	if c.HasInstance() {
		return a, a.connect()
	}
	return a, nil
}

// connect makes the use cases that need an n8n.
func (a *App) connect() (err error) {
	c, write := a.Config, a.Config.N8N
	write.APIKey = c.WriteKey
	a.Gate, err = gate.New(write, gate.Options{
		Reader: a.Reader, Desk: a.Desk, Mode: c.Mode, Policy: c.Policy, SwitchedOff: a.switchedOff, PublishDelay: c.PublishDelay, Logger: a.Logger,
		Members: a.people,
	})
	if err != nil {
		return err
	}
	a.Author = &author.Service{Reader: a.Reader, Gate: a.Gate, Store: a.Store, Pins: a.Pins, Logger: a.Logger}
	a.Templates.Author = a.Author
	a.Admin = &admin.Service{Reader: a.Reader, Gate: a.Gate, Store: a.Store, Logger: a.Logger}
	a.Admin.References = admin.References{Allowed: c.References, Getenv: c.Getenv, Own: append(c.OwnSecrets(), a.Hub.Config.OwnSecrets()...)}
	a.Admin.Register()
	a.Testrun = &testrun.Service{Reader: a.Reader, Gate: a.Gate, Store: a.Store, Logger: a.Logger}
	a.Testrun.Catalog = func(ctx context.Context) (*catalog.Catalog, error) { return a.Catalogs.Get(ctx, nil) }
	a.Testrun.Register()
	a.Testrun.InformGate()
	a.Gate.Register(a.Testrun.ExecutionAction)
	a.Operate = &operate.Service{Gate: a.Gate, Reader: a.Reader, Store: a.Store, Catalog: a.Testrun.Catalog, Getenv: c.Getenv, MaxArgumentBytes: c.MaxArgumentBytes}
	a.Operate.Runs, a.Operate.Environment = a.Testrun, a.Environment.Name
	a.Gate.Register(a.Operate.RunAction)
	a.Gate.Facts = append(a.Gate.Facts, a.Operate.Invalidated)
	return nil
}

func (a *App) switchedOff(tool, action string) bool {
	return a.Environment.Archived || a.Config.Disabled.Step(tool, action)
}

// flagged reports whether the database is worth asking about something. A shared one always is.
func flagged(c *config.Config, name string) bool {
	return c.DatabaseURL != "" || store.Flagged(c.Home, name)
}

// people are the members of the organisation who are not services.
func (a *App) people(ctx context.Context) ([]*identity.Membership, error) {
	members, err := a.Hub.Directory.Members(ctx, a.Environment.Org)
	return slices.DeleteFunc(members, func(m *identity.Membership) bool { return strings.HasPrefix(m.PrincipalID, "svc_") }), err
}

// HasRegistry reports whether a registry has been loaded. Where none ever was, it opens nothing.
func (a *App) HasRegistry(ctx context.Context) bool {
	return a.Operate != nil && flagged(a.Config, operate.RegistryFlag) && a.Operate.HasRegistry(ctx)
}

// Veil returns what hides secrets for one call.
func (a *App) Veil(ctx context.Context) *redact.Veil {
	// Without a database nothing can be saved, so placeholders need not last.
	key := []byte(rand.Text())
	if db, err := a.Store(ctx); err == nil {
		// With one key for all, equal placeholders would show that two organisations have the same secret.
		purpose := "placeholders"
		if org := a.Environment.Org; org != store.DefaultOrg {
			purpose += " " + org
		}
		key = db.DeriveKey(purpose)
	}
	return redact.NewVeil(key, a.Config.N8N.APIKey, a.Config.WriteKey, a.Config.N8N.MCPToken, a.Config.Key)
}

// Preload opens a cached catalogue in the background, while the client is still saying hello.
func (a *App) Preload() {
	a.background.Go(func() {
		if cat := a.Catalogs.Cached(); cat != nil {
			a.Knowledge.Preload(cat)
		}
	})
}

// Start does in the background what a server owes to earlier runs: it settles what a crash left, and applies the retention.
func (a *App) Start(ctx context.Context) {
	if a.Config.DatabaseURL == "" && !store.Exists(a.Config.Home) {
		return
	}
	ctx, a.stop = context.WithCancel(ctx)
	a.background.Go(func() {
		tidy := a.tidy
		if a.Hub.MayHaveEnvironments() {
			tidy = func(ctx context.Context) error { return a.Hub.tidyOrg(ctx, a.Environment.Org) }
		}
		if err := tidy(ctx); err != nil && ctx.Err() == nil {
			a.Logger.Warn("what earlier runs left could not be tidied", "error", a.Veil(ctx).Text(err.Error()))
		}
	})
}

func (a *App) tidy(ctx context.Context) error {
	db, err := a.Store(ctx)
	if err != nil {
		return err
	}
	if a.Gate != nil {
		call := gate.Request{Veil: a.Veil(ctx)}
		// Recovery comes first, as a copy takes its execution with it.
		err = errors.Join(a.Gate.Recover(ctx, call), a.Testrun.RemoveLeftCopies(ctx, call.Veil))
	}
	return errors.Join(err, audit.Prune(ctx, db, a.Config.Retention))
}

// Store opens the database on first use. After a failure the next call tries again.
func (a *App) Store(ctx context.Context) (db *store.Store, err error) {
	if e := a.Environment; !e.isRoot() {
		if db, err = a.Hub.orgStore(ctx, e.Org); err != nil || e.Name == "" {
			return db, err
		}
		return db.For(ctx, e.Org, e.Name)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.store == nil {
		options := store.Options{Home: a.Config.Home, Key: a.Config.Key, DatabaseURL: a.Config.DatabaseURL}
		if a.Reader != nil {
			options.BaseURL = a.Reader.BaseURL()
		}
		a.store, err = store.Open(ctx, options)
	}
	return a.store, err
}

// Close stops background work and closes what was opened.
func (a *App) Close() (err error) {
	a.stop()
	a.background.Wait()
	if a.Environment.isRoot() {
		err = a.Hub.closeOthers()
	}
	if a.Testrun != nil {
		a.Testrun.Close()
	}
	a.Catalogs.Close()
	_ = a.Recorder.Close() // it has logged its failure, which must not fail a session that only read
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.store == nil {
		return err
	}
	return errors.Join(err, a.store.Close())
}

// version is set by the linker in a release.
var version string

// Version is that of the release, or else of the module from which the binary was built.
func Version() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "dev"
}
