// Package registered runs the workflows that a person has reviewed and listed in the registry, and only as they were reviewed.
package registered

import (
	"context"
	"log/slog"
	"sync/atomic"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/format/registry"
	"github.com/sluice-mcp/sluice/internal/model/catalog"
	"github.com/sluice-mcp/sluice/internal/outside/store"
	"github.com/sluice-mcp/sluice/internal/usecase/runs"
)

// Service works on the registry of one environment.
type Service struct {
	Runner *runs.Runner
	// Store opens the database on first use.
	Store func(context.Context) (*store.Store, error)
	// Catalog may be nil.
	Catalog func(context.Context) (*catalog.Catalog, error)
	// Environment is the name by which its overlay goes.
	Environment string
	// Getenv resolves env: references.
	Getenv func(string) string
	// MaxArgumentBytes is the server's ceiling on the arguments of a registered workflow.
	MaxArgumentBytes int
	Logger           *slog.Logger

	loaded atomic.Pointer[Loaded]
}

// head names an organisation's registry. Stamp changes with every reload, as pins can change under one snapshot.
type head struct {
	Snapshot string `json:"snapshot"`
	Stamp    string `json:"stamp"`
}

const headName = "latest"

const (
	heads     store.Memo[head]               = "registry.head"
	snapshots store.Memo[*registry.Registry] = "registry.snapshot"
	// pinned goes by n8n's workflow id and outlives the entry, so that renaming or re-adding one accepts nothing.
	pinned store.Memo[[]Dependency] = "registry.pins"
	// definitions holds canonical copies by their hash.
	definitions store.Memo[*jsontree.Value] = "registry.definition"
)

// Loaded is the registry in force. It is shared, and must not be changed.
type Loaded struct {
	*registry.Registry
	// Pins holds the accepted dependencies by entry id.
	Pins map[string][]Dependency

	stamp string
}

// Fingerprint covers all that an entry pins: its own definition and those of its dependencies.
func (l *Loaded) Fingerprint(e *registry.Entry) string {
	hashes := jsontree.NewObject().Set(e.N8NWorkflowID, jsontree.NewString(e.DefinitionHash))
	for _, pin := range l.Pins[e.ID] {
		hashes.Set(pin.WorkflowID, jsontree.NewString(pin.Hash))
	}
	return registry.Digest(hashes)
}

// Registry returns the latest snapshot. While that is unchanged it costs one small read.
func (s *Service) Registry(ctx context.Context) (*Loaded, error) {
	db, err := s.Store(ctx)
	if err != nil {
		return nil, err
	}
	return store.Get(ctx, db, func(tx *store.Tx) (*Loaded, error) {
		latest, err := latestHead(tx)
		if err != nil {
			return nil, err
		}
		if cached := s.loaded.Load(); cached != nil && cached.stamp == latest.Stamp {
			return cached, nil
		}
		l := &Loaded{Pins: map[string][]Dependency{}, stamp: latest.Stamp}
		l.Registry, err = snapshotNamed(tx, latest.Snapshot)
		if err != nil {
			return nil, err
		}
		l.Registry, err = s.overlaid(tx, l.Registry)
		if err != nil {
			return nil, err
		}
		for _, e := range l.Entries {
			l.Pins[e.ID], _, err = pinned.Get(tx, e.N8NWorkflowID)
			if err != nil {
				return nil, err
			}
		}
		s.loaded.Store(l)
		return l, nil
	})
}

func snapshotNamed(tx *store.Tx, name string) (*registry.Registry, error) {
	reg, found, err := snapshots.Get(tx.OrgWide(), name)
	if err == nil && !found {
		err = problem.New(problem.RegistryUnavailable, "the registry snapshot %s is missing", name).WithHint("A person stores it again with `sluice registry reload`.")
	}
	return reg, err
}

// RegistryFlag marks a home folder into whose database a registry has been loaded.
const RegistryFlag = "registry.loaded"

// HasRegistry reports whether a registry has been loaded.
func (s *Service) HasRegistry(ctx context.Context) bool {
	_, err := s.Registry(ctx)
	return err == nil
}

// RegistryLoaded reports whether the transaction's organisation has a registry.
func RegistryLoaded(tx *store.Tx) (bool, error) {
	_, found, err := heads.Get(tx.OrgWide(), headName)
	return found, err
}

func latestHead(tx *store.Tx) (head, error) {
	latest, found, err := heads.Get(tx.OrgWide(), headName)
	if err == nil && !found {
		err = problem.New(problem.RegistryUnavailable, "no registry is loaded").WithHint("A person loads one with `sluice registry reload`.")
	}
	return latest, err
}
