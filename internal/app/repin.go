package app

import (
	"context"

	"github.com/sluice-mcp/sluice/internal/usecase/registered"
)

// RepinOthers pins the registry in force in the organisation's other environments, for a person who has just loaded it
// in this one. It says what cannot run there.
func (a *App) RepinOthers(ctx context.Context, person string, accept func(registered.PinReview) bool) (blocked []string, err error) {
	all, err := a.Hub.Environments(ctx, a.Environment.Org)
	if err != nil {
		return nil, err
	}
	for _, e := range all {
		if e.Archived || e.Name == a.Environment.Name {
			continue
		}
		other, err := a.Hub.AppOf(ctx, e)
		if err != nil {
			return nil, err
		}
		for _, why := range other.repin(ctx, person, accept) {
			blocked = append(blocked, "in "+e.Name+", "+why)
		}
	}
	return blocked, nil
}

func (a *App) repin(ctx context.Context, person string, accept func(registered.PinReview) bool) (blocked []string) {
	call := a.LocalCall(ctx, person, "")
	done, err := a.Registered.Repin(ctx, call, func(review registered.PinReview) bool {
		review.Entry += " in " + a.Environment.Name
		return accept(review)
	})
	if err != nil {
		return []string{"it was not pinned: " + call.Redactor.Text(err.Error())}
	}
	return done.Blocked
}
