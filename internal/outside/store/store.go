// Package store keeps what Sluice must remember, in a SQLite or PostgreSQL database that several processes share.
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

	"github.com/sluice-mcp/sluice/internal/base/problem"
)

//go:embed migrations/*.sql
var migrations embed.FS

// Store is the database, seen from one organisation and environment.
type Store struct {
	db       *sql.DB
	home     string
	box      *box
	presence *presence
	// replica is nil on SQLite.
	replica *replica
	// writers holds a writer for each organisation.
	writers *sync.Map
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
	// DatabaseURL names a PostgreSQL database to use in place of the SQLite one in Home. It needs Key.
	DatabaseURL string
	// Lease is how long a process may be silent on PostgreSQL before it counts as dead; 20 seconds if zero.
	Lease time.Duration
}

const databaseFile = "sluice.db"

// Exists reports whether a home folder has a database yet.
func Exists(home string) bool {
	_, err := os.Stat(filepath.Join(home, databaseFile))
	return home != "" && err == nil
}

// Flag leaves a mark in the home folder, which Flagged sees without opening the database.
// Replicas share no folder, so with PostgreSQL there is no such short cut and the database must be asked.
func (s *Store) Flag(name string) error {
	if s.replica != nil {
		return nil
	}
	return os.WriteFile(filepath.Join(s.home, name), nil, 0o600)
}

// Flagged reports whether Flag has been called with the name.
func Flagged(home, name string) bool {
	_, err := os.Stat(filepath.Join(home, name))
	return home != "" && err == nil
}

// Open opens the database, creating and migrating it as needed.
func Open(ctx context.Context, o Options) (*Store, error) {
	if o.Home == "" && o.DatabaseURL == "" {
		return nil, problem.New(problem.NotConfigured, "Sluice has no folder for its database").WithHint("Set SLUICE_HOME.")
	}
	s := newStore(o)
	if err := s.open(ctx, o); err != nil {
		return nil, o.unopened(errors.Join(err, s.Close()))
	}
	return s, nil
}

func newStore(o Options) *Store {
	sum := sha256.Sum256([]byte(o.BaseURL))
	return &Store{home: o.Home, presence: &presence{}, views: &sync.Map{}, writers: &sync.Map{}, org: DefaultOrg, env: "env_" + hex.EncodeToString(sum[:8])}
}

func (o Options) unopened(err error) error {
	const why = "Sluice changes nothing that it cannot snapshot and record."
	if o.DatabaseURL != "" {
		return problem.New(problem.NotConfigured, "the database of SLUICE_DATABASE_URL cannot be opened: %w", err).WithHint(why)
	}
	return problem.New(problem.NotConfigured, "the database in %s cannot be opened: %w", o.Home, err).
		WithHint(why + " Mend this, or point SLUICE_HOME at a writable folder.")
}

// connect returns holding a lock, as processes that start together would race to make the key and the tables.
func (s *Store) connect(ctx context.Context, o Options) (unlock func(), err error) {
	if o.DatabaseURL != "" {
		return s.connectPostgres(ctx, o)
	}
	return s.connectSQLite(ctx)
}

func (s *Store) open(ctx context.Context, o Options) error {
	unlock, err := s.connect(ctx, o)
	if err != nil {
		return err
	}
	defer unlock()
	if err := s.migrate(ctx); err != nil {
		return err
	}
	err = s.alone(ctx, func(tx *Tx) error {
		if err := tx.loadKey(o.Key); err != nil {
			return err
		}
		return tx.found(o.BaseURL)
	})
	if err != nil || s.replica == nil {
		return err
	}
	s.replica.background.Go(s.replica.keepBeating)
	return s.replica.beat(ctx)
}

func (s *Store) connectSQLite(ctx context.Context) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Join(s.home, lockFolder), 0o700); err != nil {
		return nil, err
	}
	path, err := filepath.Abs(filepath.Join(s.home, databaseFile))
	if err != nil {
		return nil, err
	}
	dsn := "file:" + url.PathEscape(path) + "?_txlock=immediate&_pragma=busy_timeout(30000)&_pragma=journal_mode(WAL)" +
		"&_pragma=synchronous(FULL)&_pragma=foreign_keys(1)&_pragma=secure_delete(FAST)"
	if s.db, err = sql.Open("sqlite", dsn); err != nil {
		return nil, err
	}
	s.db.SetMaxOpenConns(4)
	if unlock, err = s.lockFile(ctx, "setup"); err != nil {
		return nil, err
	}
	// SQLite gives its journal the permissions of the database, so make that first.
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		if err := os.WriteFile(path, nil, 0o600); err != nil {
			unlock()
			return nil, err
		}
	}
	return unlock, nil
}

func (s *Store) migrator() (*goose.Provider, error) {
	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return nil, err
	}
	dialect := goose.DialectSQLite3
	if s.replica != nil {
		dialect = goose.DialectPostgres
	}
	return goose.NewProvider(dialect, s.db, files)
}

func (s *Store) migrate(ctx context.Context) error {
	provider, err := s.migrator()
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
	var errs [2]error
	if s.replica != nil {
		errs[0] = s.replica.close()
	}
	if s.db != nil {
		errs[1] = s.db.Close()
	}
	return errors.Join(errs[:]...)
}

// Ping reports whether the database answers, and still has this process's key.
func (s *Store) Ping(ctx context.Context) error {
	return s.View(ctx, func(tx *Tx) error { return tx.checkKey(``) })
}
