package app

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/control/access"
	"github.com/sluice-mcp/sluice/internal/control/notify"
	"github.com/sluice-mcp/sluice/internal/control/operation"
	"github.com/sluice-mcp/sluice/internal/control/policy"
	"github.com/sluice-mcp/sluice/internal/usecase/incidents"
)

// parallelLooks bounds the environments that one process looks at at once. A slow one holds up no other.
const parallelLooks = 8

// Watching says which environments are looked at for incidents, and how often.
type Watching struct {
	// Org and Environment are "" for all.
	Org, Environment string
	// Every is the pause between two looks at one environment, by any replica. With zero there are none.
	Every time.Duration
}

// tick is how often it is asked whether a look is due.
func (w Watching) tick() time.Duration { return min(w.Every/4, 5*time.Second) }

// Watched lists the environments to look at, as they are now.
func (h *Hub) Watched(ctx context.Context, w Watching) (watched []Environment, err error) {
	orgs, err := h.organizations(ctx)
	for _, org := range orgs {
		if w.Org == "" || w.Org == org {
			all, unread := h.Environments(ctx, org)
			watched = append(watched, all...)
			err = errors.Join(err, unread)
		}
	}
	return slices.DeleteFunc(watched, func(e Environment) bool { return e.Archived || w.Environment != "" && w.Environment != e.Name }), err
}

// keepWatching looks at each environment whenever that is due, until the context ends.
func (h *Hub) keepWatching(ctx context.Context, w Watching) {
	var looks sync.WaitGroup
	defer looks.Wait()
	var underWay sync.Map
	places := make(chan struct{}, parallelLooks)
	startLooks := func(ctx context.Context) error {
		watched, err := h.Watched(ctx, w)
		for _, e := range watched {
			key := environmentKey{e.Org, e.Name}
			if _, busy := underWay.LoadOrStore(key, true); busy {
				continue
			}
			looks.Go(func() {
				defer underWay.Delete(key)
				places <- struct{}{}
				defer func() { <-places }()
				h.watchIfDue(ctx, e, w.Every)
			})
		}
		return err
	}
	h.root.repeat(ctx, w.tick(), job{startLooks, "the environments to watch could not be listed", slog.LevelWarn})
}

func (h *Hub) watchIfDue(ctx context.Context, e Environment, every time.Duration) {
	logger := h.Logger.With("organization", e.Org, "environment", e.Name)
	err := h.withWatcher(ctx, e, func(w *incidents.Watcher) error {
		round, err := w.WatchIfDue(ctx, every)
		if err != nil || round == nil {
			return err
		}
		if slices.ContainsFunc(round.Told, func(t incidents.Told) bool { return t.Type == notify.WatchFailed }) {
			logger.Warn("incidents cannot be looked for", "error", round.Failure.Message)
		}
		h.WarnOfUnusedObjectives(ctx)
		return nil
	})
	if err != nil && ctx.Err() == nil {
		logger.Warn("a look for incidents could not be recorded", "error", h.root.Redactor(ctx).Text(err.Error()))
	}
}

// WatchOnce looks at an environment whether or not that is due, and queues the notifications.
func (h *Hub) WatchOnce(ctx context.Context, e Environment) (round *incidents.Round, err error) {
	err = h.withWatcher(ctx, e, func(w *incidents.Watcher) error {
		round, err = w.Watch(ctx)
		return err
	})
	return round, err
}

// LookNow looks at an environment for a person who waits. If n8n does not answer, its board says so.
func (h *Hub) LookNow(ctx context.Context, e Environment, limit time.Duration) error {
	return h.withWatcher(ctx, e, func(w *incidents.Watcher) error { return w.LookNow(ctx, limit) })
}

func (h *Hub) withWatcher(ctx context.Context, e Environment, work func(*incidents.Watcher) error) error {
	a, release, err := h.Use(ctx, e)
	if err != nil {
		return err
	}
	defer release()
	return problem.Guard(h.Logger, func() error { return work(a.watcher(ctx)) })
}

func (a *App) watcher(ctx context.Context) *incidents.Watcher {
	call := a.LocalCall(ctx, operation.System, "watch")
	// The mode and the read rules keep things from callers. The watcher is the operator's, and shows nothing to anyone.
	call.Environment = access.NewEnvironment(a.Reader, policy.ReadOnly, policy.Default(), a.Store)
	return &incidents.Watcher{Service: a.Incidents, Call: call, Environment: a.Environment.Name, Catalog: a.anyCatalog}
}
