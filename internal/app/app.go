// Package app puts the use cases together from the configuration, for every front end.
package app

import (
	"context"
	"log/slog"
	"runtime/debug"
	"sync"

	"github.com/sluice-mcp/sluice/internal/author"
	"github.com/sluice-mcp/sluice/internal/catalogsync"
	"github.com/sluice-mcp/sluice/internal/config"
	"github.com/sluice-mcp/sluice/internal/gate"
	"github.com/sluice-mcp/sluice/internal/knowledge"
	"github.com/sluice-mcp/sluice/internal/n8n"
	"github.com/sluice-mcp/sluice/internal/store"
)

// App is one configured Sluice.
type App struct {
	Config    *config.Config
	Logger    *slog.Logger
	Catalogs  *catalogsync.Provider
	Knowledge *knowledge.Service
	// Reader is nil without an n8n address, and Author without a key as well.
	Reader *n8n.Reader
	Author *author.Service

	mu    sync.Mutex
	store *store.Store
}

// New opens nothing and contacts nothing, so that a start is quick and cannot fail for the machine's sake.
func New(c *config.Config, logger *slog.Logger) (*App, error) {
	a := &App{Config: c, Logger: logger, Knowledge: knowledge.New()}
	catalogs := catalogsync.Options{Dir: c.CacheDir, Logger: logger}
	if c.N8N.BaseURL != "" {
		var err error
		if a.Reader, err = n8n.NewReader(c.N8N); err != nil {
			return nil, err
		}
		catalogs.InstanceURL, catalogs.Release = a.Reader.BaseURL(), a.Reader.Release
	}
	if c.HasInstance() {
		g, err := gate.New(gate.Options{Reader: a.Reader, Write: c.N8N, Store: a.Store, Mode: c.Mode, Logger: logger})
		if err != nil {
			return nil, err
		}
		a.Author = &author.Service{Reader: a.Reader, Gate: g, Store: a.Store, Logger: logger}
	}
	a.Catalogs = catalogsync.New(catalogs)
	return a, nil
}

// Store opens the database on first use. After a failure the next call tries again.
func (a *App) Store(ctx context.Context) (db *store.Store, err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.store == nil {
		options := store.Options{Home: a.Config.Home, Key: a.Config.Key}
		if a.Reader != nil {
			options.BaseURL = a.Reader.BaseURL()
		}
		a.store, err = store.Open(ctx, options)
	}
	return a.store, err
}

// Close stops background work and closes what was opened.
func (a *App) Close() error {
	a.Catalogs.Close()
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.store == nil {
		return nil
	}
	return a.store.Close()
}

// Version is that of the module from which the binary was built.
func Version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "dev"
}
