package app

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"

	"github.com/sluice-mcp/sluice/internal/control/identity"
	"github.com/sluice-mcp/sluice/internal/control/notify"
	"github.com/sluice-mcp/sluice/internal/control/operation"
	"github.com/sluice-mcp/sluice/internal/usecase/incidents"
)

// Follow tells what changes on the boards of the watched environments until the context ends, whichever process has
// made the look. It begins with all that is open. failure is the board's, and may be nil.
func (h *Hub) Follow(ctx context.Context, w Watching, tell func(e Environment, told incidents.Told, failure *incidents.LookFailure)) {
	last := map[environmentKey]*incidents.Board{}
	compare := func(ctx context.Context) error {
		watched, unread := h.Watched(ctx, w)
		for _, e := range watched {
			board, err := h.Board(ctx, e, identity.SingleUser(), operation.System)
			if err != nil {
				unread = errors.Join(unread, err)
				continue
			}
			key := environmentKey{e.Org, e.Name}
			for _, told := range boardChanges(cmp.Or(last[key], &incidents.Board{}), board.Board) {
				tell(e, told, board.Failure)
			}
			last[key] = board.Board
		}
		return unread
	}
	// The looks meet the same failures, and warn of them.
	h.root.repeat(ctx, w.tick(), job{compare, "the incidents could not be read", slog.LevelDebug})
}

func boardChanges(before, after *incidents.Board) (changes []incidents.Told) {
	switch {
	case before.Failure == nil && after.Failure != nil:
		changes = append(changes, incidents.Told{Type: notify.WatchFailed})
	case before.Failure != nil && after.Failure == nil:
		changes = append(changes, incidents.Told{Type: notify.WatchResumed})
	}
	gone := map[string]*incidents.Incident{}
	for _, i := range before.Open {
		gone[i.ID] = i
	}
	for _, i := range after.Open {
		if gone[i.ID] == nil {
			changes = append(changes, incidents.Told{Type: notify.IncidentOpened, Incident: i})
		}
		delete(gone, i.ID)
	}
	for _, id := range slices.Sorted(maps.Keys(gone)) {
		changes = append(changes, incidents.Told{Type: notify.IncidentEnded, Incident: gone[id]})
	}
	return changes
}
