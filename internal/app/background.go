package app

import (
	"context"
	"errors"
	"time"
)

// tidyEvery is how long an operation of a replica that died can wait to be settled.
const tidyEvery = 30 * time.Second

// Start does a team server's background work until Close.
func (h *Hub) Start(ctx context.Context) {
	ctx, h.stop = context.WithCancel(ctx)
	h.background.Go(func() { Notifier(h.Config, h.Store, h.Logger).Run(ctx) })
	h.background.Go(func() { Anchorer(h.Config, h.Store, h.Logger).Run(ctx) })
	h.background.Go(func() {
		for {
			if err := h.tidy(ctx); err != nil && ctx.Err() == nil {
				h.Logger.Warn("what earlier runs left could not be tidied", "error", h.root.Veil(ctx).Text(err.Error()))
			}
			select {
			case <-ctx.Done():
				return
			case <-time.After(tidyEvery):
			}
		}
	})
}

func (h *Hub) tidy(ctx context.Context) error {
	db, err := h.Store(ctx)
	if err != nil {
		return err
	}
	unlock, mine, err := db.TryLock(ctx, "tidy")
	if err != nil || !mine {
		return err
	}
	defer unlock()
	orgs, err := db.Organizations(ctx)
	for _, org := range orgs {
		err = errors.Join(err, h.tidyOrg(ctx, org))
	}
	return err
}

func (h *Hub) tidyOrg(ctx context.Context, org string) error {
	all, err := h.Environments(ctx, org)
	if err == nil && len(all) == 0 {
		all = []Environment{{Org: org}}
	}
	for _, e := range all {
		a, failure := h.AppOf(ctx, e)
		if failure == nil {
			if failure = a.tidy(ctx); failure != nil {
				failure = errors.New(a.Veil(ctx).Text(failure.Error()))
			}
		}
		err = errors.Join(err, failure)
	}
	return err
}
