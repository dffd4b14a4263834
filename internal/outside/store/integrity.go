package store

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/problem"
)

// CheckIntegrity reads the whole database, which Ping does not, and fails if any of it is damaged.
func (s *Store) CheckIntegrity(ctx context.Context) error {
	// Under a key that has been replaced, every value would seem damaged.
	if err := s.Ping(ctx); errors.Is(err, errKeyReplaced) {
		return err
	}
	faults, err := Get(ctx, s, func(tx *Tx) ([]string, error) {
		if faults, err := tx.faultyPages(); err != nil || len(faults) > 0 {
			return faults, err
		}
		// Neither engine notices a changed byte inside a value, and one snapshot may be the base of many.
		return nil, tx.checkValues()
	})
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case err != nil:
		faults = append(faults, err.Error())
	case len(faults) == 0:
		return nil
	}
	return problem.New(problem.NotConfigured, "the database is damaged: %.300s", strings.Join(faults, "; ")).
		WithHint("Stop Sluice, keep a copy of the damaged database, and restore a backup. Snapshots and audit rows in it may be unreadable.")
}

func (tx *Tx) faultyPages() ([]string, error) {
	if tx.replica != nil {
		// PostgreSQL checks each page as it reads it.
		_, err := tx.rowCounts()
		return nil, err
	}
	faults, err := collect(tx, func(rows *sql.Rows, fault *string) error { return rows.Scan(fault) }, `PRAGMA integrity_check(3)`)
	return slices.DeleteFunc(faults, func(fault string) bool { return fault == "ok" }), err
}

// checkValues fails at the first encrypted value that does not open, or snapshot whose base is gone.
func (tx *Tx) checkValues() error {
	for _, t := range tables() {
		if t.sealed == nil {
			continue
		}
		err := tx.eachPage(t, func(page [][]any) error {
			for _, row := range page {
				if err := t.open(row, tx.box, func(int, []byte, string) {}); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return tx.checkBases()
}
