package incidents

import (
	"context"
	"time"

	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/control/access"
	"github.com/sluice-mcp/sluice/internal/model/catalog"
	"github.com/sluice-mcp/sluice/internal/outside/store"
)

// Watcher looks at one instance for its operator, and tells the notifications' receivers what has changed.
type Watcher struct {
	Service *Service
	// Call sees every workflow. Its catalogue comes from Catalog.
	Call    access.Call
	Catalog func(context.Context) (*catalog.Catalog, error)
	// Environment is the instance's name in events.
	Environment string
}

// round is how the last look of a watcher ended, in any process.
type round struct {
	EndedAt time.Time    `json:"endedAt"`
	Failure *LookFailure `json:"failure,omitzero"`
	// DueFrom is when a watcher last ended a look and told of it. A person's look leaves it alone, as that tells nobody.
	DueFrom time.Time `json:"dueFrom,omitzero"`
}

const rounds store.Memo[round] = "watch round"

// LookFailure is why incidents cannot be looked for.
type LookFailure struct {
	// Since is when the first look failed of those that have failed in a row.
	Since   time.Time    `json:"since"`
	Code    problem.Code `json:"code"`
	Message string       `json:"message"`
	Hint    string       `json:"hint,omitzero"`
}

// Err is the failure as an error.
func (f *LookFailure) Err() error { return problem.New(f.Code, "%s", f.Message).WithHint("%s", f.Hint) }

// Round is what a watcher has done in one go.
type Round struct {
	// Failure is set if it could not look. The incidents then stay as they were.
	Failure *LookFailure
	// Told are the events that it has queued.
	Told []Told
}

// watchLock is held from the question whether a look is due to the record that it was made.
const watchLock = "watch"

// WatchIfDue is Watch, unless some process is at it or has been within the pause. The round is then nil.
func (w *Watcher) WatchIfDue(ctx context.Context, pause time.Duration) (*Round, error) {
	db, err := w.Call.Environment.Store(ctx)
	if err != nil {
		return nil, err
	}
	// Most calls end here, without the cost of a lock.
	if due, err := w.due(ctx, db, pause); err != nil || !due {
		return nil, err
	}
	unlock, mine, err := db.TryLock(ctx, watchLock)
	if err != nil || !mine {
		return nil, err
	}
	defer unlock()
	if due, err := w.due(ctx, db, pause); err != nil || !due {
		return nil, err
	}
	return w.lookAndTell(ctx, db)
}

func (w *Watcher) due(ctx context.Context, db *store.Store, pause time.Duration) (bool, error) {
	return store.Get(ctx, db, func(tx *store.Tx) (bool, error) {
		last, _, err := rounds.Get(tx, "")
		// A time far ahead is from a clock that has since been put back.
		return w.Service.now().Sub(last.DueFrom).Abs() >= pause, err
	})
}

// Watch looks at the new executions, and queues an event for each incident that has opened or ended, whoever's look recorded it.
func (w *Watcher) Watch(ctx context.Context) (*Round, error) {
	db, unlock, err := w.lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	return w.lookAndTell(ctx, db)
}

// LookNow is a look that a person has asked for. It has a limit as Look has, and its failure goes on the board.
// It queues nothing, as no process may be there to deliver that until it is stale.
func (w *Watcher) LookNow(ctx context.Context, limit time.Duration) error {
	db, unlock, err := w.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	failure := w.look(ctx, func(call access.Call) error {
		_, err := w.Service.Look(ctx, call, "", limit)
		return err
	})
	return db.Update(ctx, func(tx *store.Tx) error {
		last, err := w.ended(tx, failure)
		if err != nil {
			return err
		}
		return rounds.Put(tx, "", last)
	})
}

func (w *Watcher) lock(ctx context.Context) (db *store.Store, unlock func(), err error) {
	db, err = w.Call.Environment.Store(ctx)
	if err != nil {
		return nil, nil, err
	}
	unlock, err = db.Lock(ctx, watchLock)
	return db, unlock, err
}

func (w *Watcher) lookAndTell(ctx context.Context, db *store.Store) (*Round, error) {
	failure := w.look(ctx, func(call access.Call) error { return w.Service.lookAgain(ctx, call) })
	if ctx.Err() != nil {
		return nil, ctx.Err() // Sluice is stopping, which says nothing about n8n.
	}
	r := &Round{}
	err := db.Update(ctx, func(tx *store.Tx) error {
		last, err := w.ended(tx, failure)
		if err != nil {
			return err
		}
		last.DueFrom = last.EndedAt
		r.Failure = last.Failure
		r.Told, err = w.tell(tx, last.Failure, last.EndedAt)
		if err != nil {
			return err
		}
		return rounds.Put(tx, "", last)
	})
	return r, err
}

// look gives a look the watcher's call, with its catalogue.
func (w *Watcher) look(ctx context.Context, look func(access.Call) error) error {
	return problem.Guard(w.Service.Logger, func() (err error) {
		call := w.Call
		call.Catalog, err = w.Catalog(ctx)
		if err != nil {
			return err
		}
		return look(call)
	})
}

// ended returns the record of the last round, brought up to date with a look that has just ended.
func (w *Watcher) ended(tx *store.Tx, failure error) (round, error) {
	last, _, err := rounds.Get(tx, "")
	earlier := last.Failure
	last.EndedAt = w.Service.now()
	last.Failure = nil
	if failure != nil {
		told := problem.From(failure)
		last.Failure = &LookFailure{Since: last.EndedAt, Code: told.Code, Message: w.Call.Redactor.Text(told.Message), Hint: told.Hint}
		if earlier != nil {
			last.Failure.Since = earlier.Since
		}
	}
	return last, err
}
