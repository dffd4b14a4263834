package app

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/sluice-mcp/sluice/internal/control/operation"
)

const (
	// guardEvery is how long a version can stay live after its errors have reached its guard's level.
	guardEvery = 5 * time.Second
	// guardPatience keeps an n8n that does not answer from holding up the guards on others. A return that has begun is seen through.
	guardPatience  = 2 * time.Minute
	parallelGuards = 4
	// guardTool is the tool in the record of a return.
	guardTool = "guard"
)

// KeepGuards looks after the guards of publishes until Close, in the given organisations or else in all. A second call does nothing.
// It opens no database until a guard has begun, so it may start before there is one.
func (h *Hub) KeepGuards(ctx context.Context, orgs ...string) {
	notifier := h.notifier()
	keep := func(ctx context.Context) error {
		if !flagged(h.Config, operation.GuardsFlag) {
			return nil
		}
		err := h.LookAtGuards(ctx, orgs...)
		if len(notifier.Sinks) == 0 {
			return err
		}
		// A single user's process delivers notifications nowhere else.
		return errors.Join(err, notifier.Work(ctx, time.Now()))
	}
	h.guards.Do(func() {
		h.every(ctx, guardEvery, job{keep, "the guards of publishes could not be looked after", slog.LevelWarn})
	})
}

// LookAtGuards looks once at each open guard on an instance for which this process has a key.
func (h *Hub) LookAtGuards(ctx context.Context, orgs ...string) error {
	orgs, err := h.organizations(ctx, orgs...)
	if err != nil {
		return err
	}
	var looks errgroup.Group
	looks.SetLimit(parallelGuards)
	var unread error
	for _, org := range orgs {
		guarded, err := h.guarded(ctx, org)
		unread = errors.Join(unread, err)
		for _, op := range guarded {
			looks.Go(func() error { return instances{h, org}.keepGuard(ctx, op) })
		}
	}
	return errors.Join(unread, looks.Wait())
}

func (h *Hub) guarded(ctx context.Context, org string) ([]*operation.Operation, error) {
	db, err := h.orgStore(ctx, org)
	if err != nil {
		return nil, err
	}
	return operation.Guarded(ctx, db)
}

func (i instances) keepGuard(ctx context.Context, op *operation.Operation) error {
	ctx, cancel := context.WithTimeout(ctx, guardPatience)
	defer cancel()
	err := i.within(ctx, op, func(a *App) error {
		return a.Gate.KeepGuard(ctx, a.LocalCall(ctx, operation.System, guardTool), op.ID)
	})
	if errors.Is(err, errNoKey) {
		return nil // The guard is another process's.
	}
	return err
}
