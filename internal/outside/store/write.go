package store

import (
	"bytes"
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/sluice-mcp/sluice/internal/base/problem"
)

const (
	// largestBatch stays under the 64 subtransactions that PostgreSQL tracks cheaply.
	largestBatch = 48
	// batchFor is how long a batch takes in more changes, and batchLimit how long it may last at all.
	batchFor   = 50 * time.Millisecond
	batchLimit = 2 * time.Minute
	// outage is how long an outcome is held on to while the database is away.
	outage = 15 * time.Minute
)

// writer queues one process's changes to one organisation. However many wait, they use one connection,
// and those that follow each other closely share a commit.
type writer struct {
	turn    chan struct{}
	waiting atomic.Int32
	// open belongs to whoever has the turn.
	open *batch
}

// batch is a database transaction that holds several changes, each behind a savepoint.
type batch struct {
	tx      *Tx
	cancel  context.CancelFunc
	token   string
	began   time.Time
	changes int
	// err is final once done is closed.
	err  error
	done chan struct{}
}

// Update runs change in a transaction that excludes the organisation's other writers, and commits if it returns nil.
func (s *Store) Update(ctx context.Context, change func(*Tx) error) error {
	known, _ := s.writers.LoadOrStore(s.org, &writer{turn: make(chan struct{}, 1)})
	w := known.(*writer)
	if err := w.await(ctx); err != nil {
		return err
	}
	b, err := w.apply(ctx, s, change)
	if b != nil {
		// A refusal waits too, as it may rest on changes that come before it in the batch.
		if <-b.done; b.err != nil {
			err = b.err
		}
	}
	return s.explain(err)
}

// Insist is Update for what must not be lost, as it has happened: it outwaits an absence of the database.
// change may run several times, of which one is committed.
func (s *Store) Insist(ctx context.Context, change func(*Tx) error) error {
	if s.replica == nil {
		return s.Update(ctx, change)
	}
	ctx, cancel := context.WithTimeout(ctx, outage)
	defer cancel()
	defer context.AfterFunc(s.replica.life, cancel)()
	return persist(ctx, func() error { return s.Update(ctx, change) })
}

func (w *writer) await(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	w.waiting.Add(1)
	select {
	case w.turn <- struct{}{}:
		w.waiting.Add(-1)
		return nil
	case <-ctx.Done():
		// A batch may have been left open for this change.
		go func() {
			w.turn <- struct{}{}
			w.waiting.Add(-1)
			w.pass()
		}()
		return ctx.Err()
	}
}

// pass gives up the turn, committing first unless another change can join the batch.
func (w *writer) pass() {
	if b := w.open; b != nil && (b.err != nil || w.waiting.Load() == 0 || b.changes >= largestBatch || time.Since(b.began) > batchFor) {
		w.open = nil
		b.finish()
	}
	<-w.turn
}

func (w *writer) apply(ctx context.Context, s *Store, change func(*Tx) error) (b *batch, err error) {
	defer w.pass()
	if w.open == nil {
		if w.open, err = s.begin(ctx); err != nil {
			return nil, err
		}
	}
	b = w.open
	b.changes++
	if b.err = b.tx.exec(`SAVEPOINT change`); b.err != nil {
		return b, b.err
	}
	kept, before := false, *b.tx.trail
	defer func() { // also after a panic
		if !kept {
			*b.tx.trail, b.err = before, b.tx.exec(`ROLLBACK TO SAVEPOINT change`)
		}
	}()
	err = change(b.tx.as(s))
	kept = err == nil
	return b, err
}

// begin starts a batch, which from then on no single caller's context can end.
func (s *Store) begin(caller context.Context) (*batch, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(caller), batchLimit)
	detach := context.AfterFunc(caller, cancel)
	tx, err := s.db.BeginTx(ctx, s.writing())
	b := &batch{tx: s.newTx(ctx, tx), cancel: cancel, token: rand.Text(), done: make(chan struct{})}
	if err == nil {
		err = b.claim()
	}
	if !detach() {
		err = caller.Err()
	}
	if err != nil {
		cancel() // which rolls back
		return nil, err
	}
	b.began = time.Now()
	return b, nil
}

// writing lets each statement see what the lock's last holder committed, whatever the server's default.
func (s *Store) writing() *sql.TxOptions {
	if s.replica == nil {
		return nil
	}
	return &sql.TxOptions{Isolation: sql.LevelReadCommitted}
}

func (b *batch) claim() error {
	tx := b.tx
	if tx.replica == nil {
		return tx.checkKey(``)
	}
	if err := excludeWriters(tx.ctx, tx.tx, tx.org); err != nil {
		return err
	}
	return tx.checkKey(`WITH noted AS (INSERT INTO last_commits (process_id, org_id, token) VALUES ($1, $2, $3)
		ON CONFLICT (process_id, org_id) DO UPDATE SET token = excluded.token) `, tx.replica.id, tx.org, b.token)
}

// checkKey keeps a process from writing with a key that has been replaced.
func (tx *Tx) checkKey(with string, args ...any) error {
	var check []byte
	if err := tx.row(with+`SELECT sealed FROM key_check`, args...).Scan(&check); err != nil || bytes.Equal(check, tx.box.check) {
		return err
	}
	return errKeyReplaced
}

var errKeyReplaced = errors.New("the database's key has been replaced; start this Sluice again with the new one")

func (b *batch) finish() {
	defer close(b.done)
	defer b.cancel()
	if b.err == nil {
		// A panic would keep the turn for ever, and let the batch's other callers believe that it was committed.
		b.err = problem.Guard(slog.Default(), b.commit)
	}
	if b.err != nil {
		_ = b.tx.tx.Rollback() // the first error says more
	}
}

func (b *batch) commit() error {
	if err := b.tx.flushAudit(); err != nil {
		return err
	}
	err := b.tx.tx.Commit()
	if err != nil && b.tx.replica != nil && passing(err) && b.committed() {
		return nil
	}
	return err
}

// committed finds out what became of a commit whose answer was lost. Without this an operation
// could be stored as under way and never be sent.
func (b *batch) committed() bool {
	r := b.tx.replica
	ctx, cancel := context.WithTimeout(r.life, outage)
	defer cancel()
	var token string
	err := persist(ctx, func() error {
		tx, err := b.tx.db.BeginTx(ctx, b.tx.writing())
		if err != nil {
			return err
		}
		defer tx.Rollback()
		// Having the lock shows that the transaction in doubt has ended.
		if err := excludeWriters(ctx, tx, b.tx.org); err != nil {
			return err
		}
		return tx.QueryRowContext(ctx, `SELECT token FROM last_commits WHERE process_id = $1 AND org_id = $2`, r.id, b.tx.org).Scan(&token)
	})
	return err == nil && token == b.token
}

// alone runs work on the whole database in a transaction of its own, for setting it up, copying and changing the key.
func (s *Store) alone(ctx context.Context, work func(*Tx) error) error {
	return s.transact(ctx, s.writing(), work)
}

// excludeAll waits for the writers of every organisation, each of which has read key_check, and keeps new ones out.
func (tx *Tx) excludeAll() error {
	if tx.replica != nil {
		if err := tx.exec(`LOCK TABLE key_check`); err != nil {
			return err
		}
	}
	return tx.checkKey(``)
}
