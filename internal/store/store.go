// Package store keeps what Sluice must remember, in a SQLite database that several processes share.
// Every row belongs to an organisation and an environment, and workflow content is encrypted.
package store

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"embed"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/pressly/goose/v3"
	_ "modernc.org/sqlite" // the driver

	"github.com/sluice-mcp/sluice/internal/problem"
)

//go:embed migrations/*.sql
var migrations embed.FS

// Store is the database, seen from one organisation and environment.
type Store struct {
	db       *sql.DB
	home     string
	box      *box
	presence *presence
	// views holds what For has returned.
	views    *sync.Map
	org, env string
}

// Options say where the store is and whose rows it shows.
type Options struct {
	Home string
	// Key is 32 bytes in base64. If it is empty, the key file in Home is used, and made on first use.
	Key string
	// BaseURL picks the environment: two instances never see each other's rows.
	BaseURL string
}

const databaseFile = "sluice.db"

// Exists reports whether a home folder has a database yet.
func Exists(home string) bool {
	_, err := os.Stat(filepath.Join(home, databaseFile))
	return home != "" && err == nil
}

// Flag leaves a mark in the home folder, which Flagged sees without opening the database.
func (s *Store) Flag(name string) error { return os.WriteFile(filepath.Join(s.home, name), nil, 0o600) }

// Flagged reports whether Flag has been called with the name.
func Flagged(home, name string) bool {
	_, err := os.Stat(filepath.Join(home, name))
	return home != "" && err == nil
}

// Open opens the database, creating and migrating it as needed.
func Open(ctx context.Context, o Options) (*Store, error) {
	if o.Home == "" {
		return nil, problem.New(problem.NotConfigured, "Sluice has no folder for its database").WithHint("Set SLUICE_HOME.")
	}
	sum := sha256.Sum256([]byte(o.BaseURL))
	s := &Store{home: o.Home, presence: &presence{}, views: &sync.Map{}, org: DefaultOrg, env: "env_" + hex.EncodeToString(sum[:8])}
	if err := s.open(ctx, o); err != nil {
		if s.db != nil {
			err = errors.Join(err, s.db.Close())
		}
		return nil, problem.New(problem.NotConfigured, "the database in %s cannot be opened: %w", o.Home, err).
			WithHint("Sluice changes nothing that it cannot snapshot and record. Mend this, or point SLUICE_HOME at a writable folder.")
	}
	return s, nil
}

func (s *Store) open(ctx context.Context, o Options) error {
	if err := os.MkdirAll(filepath.Join(s.home, lockFolder), 0o700); err != nil {
		return err
	}
	// Processes that start together would race to make the key and the tables.
	unlock, err := s.lockFile(ctx, "setup")
	if err != nil {
		return err
	}
	defer unlock()
	path, err := filepath.Abs(filepath.Join(s.home, databaseFile))
	if err != nil {
		return err
	}
	// SQLite gives its journal the permissions of the database, so make that first.
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		if err := os.WriteFile(path, nil, 0o600); err != nil {
			return err
		}
	}
	dsn := "file:" + url.PathEscape(path) + "?_txlock=immediate&_pragma=busy_timeout(30000)&_pragma=journal_mode(WAL)" +
		"&_pragma=synchronous(FULL)&_pragma=foreign_keys(1)&_pragma=secure_delete(FAST)"
	if s.db, err = sql.Open("sqlite", dsn); err != nil {
		return err
	}
	s.db.SetMaxOpenConns(4)
	if err := s.migrate(ctx); err != nil {
		return err
	}
	return s.Update(ctx, func(tx *Tx) error {
		if err := tx.loadKey(o.Key); err != nil {
			return err
		}
		return tx.found(o.BaseURL)
	})
}

func (s *Store) migrate(ctx context.Context) error {
	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(goose.DialectSQLite3, s.db, files)
	if err != nil {
		return err
	}
	current, known, err := provider.GetVersions(ctx)
	if err != nil {
		return err
	}
	if current > known {
		return fmt.Errorf("it has format %d, from a newer Sluice than this one (format %d)", current, known)
	}
	_, err = provider.Up(ctx)
	return err
}

// Close closes the database.
func (s *Store) Close() error {
	if s.presence.lock != nil {
		release(s.presence.lock)
	}
	return s.db.Close()
}

// Tx is a transaction. It lives as long as the function that is given it, and so does its context.
type Tx struct {
	*Store
	ctx context.Context
	tx  *sql.Tx
	// newKey is set in the transaction that sets a database up.
	newKey bool
}

// In returns the same transaction as seen from another environment of the organisation.
func (tx *Tx) In(environment string) *Tx {
	other := *tx.Store
	other.env = environment
	return &Tx{Store: &other, ctx: tx.ctx, tx: tx.tx}
}

// Update runs change in a transaction that excludes other writers, and commits if it returns nil.
func (s *Store) Update(ctx context.Context, change func(*Tx) error) error {
	return s.transact(ctx, nil, change)
}

// View runs read on one consistent state.
func (s *Store) View(ctx context.Context, read func(*Tx) error) error {
	return s.transact(ctx, &sql.TxOptions{ReadOnly: true}, read)
}

func (s *Store) transact(ctx context.Context, options *sql.TxOptions, work func(*Tx) error) error {
	tx, err := s.db.BeginTx(ctx, options)
	if err != nil {
		return err
	}
	defer tx.Rollback()
	if err := work(&Tx{Store: s, ctx: ctx, tx: tx}); err != nil {
		return err
	}
	return tx.Commit()
}

// Get is View for a single result.
func Get[T any](ctx context.Context, s *Store, read func(*Tx) (T, error)) (result T, err error) {
	err = s.View(ctx, func(tx *Tx) error {
		result, err = read(tx)
		return err
	})
	return result, err
}

func (tx *Tx) exec(query string, args ...any) error {
	_, err := tx.tx.ExecContext(tx.ctx, query, args...)
	return err
}

// scoped puts the organisation and environment first, as $1 and $2.
func (tx *Tx) scoped(args ...any) []any { return append([]any{tx.org, tx.env}, args...) }

func (tx *Tx) row(query string, args ...any) *sql.Row {
	return tx.tx.QueryRowContext(tx.ctx, query, args...)
}

// collect runs a query and scans each row.
func collect[T any](tx *Tx, scan func(*sql.Rows, *T) error, query string, args ...any) ([]T, error) {
	rows, err := tx.tx.QueryContext(tx.ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var all []T
	for rows.Next() {
		var item T
		if err := scan(rows, &item); err != nil {
			return nil, err
		}
		all = append(all, item)
	}
	return all, rows.Err()
}

// millis scans a stored time.
type millis struct{ *time.Time }

func (m millis) Scan(value any) error {
	var n sql.NullInt64
	err := n.Scan(value)
	if n.Valid {
		*m.Time = time.UnixMilli(n.Int64).UTC()
	}
	return err
}
