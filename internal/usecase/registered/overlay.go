package registered

import (
	"context"
	"fmt"

	"github.com/sluice-mcp/sluice/internal/control/access"
	"github.com/sluice-mcp/sluice/internal/control/audit"
	"github.com/sluice-mcp/sluice/internal/format/registry"
	"github.com/sluice-mcp/sluice/internal/outside/store"
)

// overlays belong to the organisation, by environment, so that a new registry is checked against them all.
const overlays store.Memo[registry.Overlay] = "registry.overlay"

// DropOverlay removes that of an environment which will run nothing more.
func DropOverlay(tx *store.Tx, environment string) error {
	return overlays.Delete(tx.OrgWide(), environment)
}

func baseRegistry(tx *store.Tx) (*registry.Registry, error) {
	latest, err := latestHead(tx)
	if err != nil {
		return nil, err
	}
	return snapshotNamed(tx, latest.Snapshot)
}

// BaseRegistry is the organisation's, without any overlay.
func (s *Service) BaseRegistry(ctx context.Context) (*registry.Registry, error) {
	db, err := s.Store(ctx)
	if err != nil {
		return nil, err
	}
	return store.Get(ctx, db, baseRegistry)
}

// overlaid is the registry as this environment has it. Nothing else is ever used, from prepare to dispatch.
func (s *Service) overlaid(tx *store.Tx, base *registry.Registry) (*registry.Registry, error) {
	overlay, found, err := overlays.Get(tx.OrgWide(), s.Environment)
	if err != nil || !found {
		return base, err
	}
	return overlay.Apply(base)
}

// checkOverlays refuses a registry that some environment's overlay would loosen or not fit.
func checkOverlays(tx *store.Tx, base *registry.Registry) error {
	all, err := overlays.List(tx.OrgWide(), "")
	for _, overlay := range all {
		if _, err := overlay.Value.Apply(base); err != nil {
			return fmt.Errorf("nothing was loaded: the overlay of %q does not fit this registry, so change that first: %w", overlay.Name, err)
		}
	}
	return err
}

// ReloadOverlay replaces this environment's overlay, and pins what it names as Reload does.
func (s *Service) ReloadOverlay(ctx context.Context, call access.Call, overlay registry.Overlay, accept func(PinReview) bool) (*Reloaded, error) {
	base, err := s.BaseRegistry(ctx)
	if err != nil {
		return nil, err
	}
	reg, err := overlay.Apply(base)
	if err != nil {
		return nil, err
	}
	return s.pinAll(ctx, call, reg, accept, func(tx *store.Tx) error {
		if err := overlays.Put(tx.OrgWide(), s.Environment, overlay); err != nil {
			return err
		}
		// The registry may have been reloaded meanwhile.
		now, err := baseRegistry(tx)
		if err != nil {
			return err
		}
		if err := checkOverlays(tx, now); err != nil {
			return err
		}
		return audit.Append(tx, audit.Event{Actor: call.Actor, Action: "registry.overlay_reloaded", SubjectType: "environment", SubjectID: s.Environment, Outcome: audit.Allowed})
	})
}

// Repin pins the registry in force on this environment's instance, as Reload does.
func (s *Service) Repin(ctx context.Context, call access.Call, accept func(PinReview) bool) (*Reloaded, error) {
	loaded, err := s.Registry(ctx)
	if err != nil {
		return nil, err
	}
	return s.pinAll(ctx, call, loaded.Registry, accept, func(*store.Tx) error { return nil })
}
