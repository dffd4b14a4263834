package store

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/problem"
)

const cureForDamage = "Stop Sluice, keep a copy of the damaged database, and restore a backup. " +
	"If only a snapshot is damaged, you can instead give it up: retention.snapshotDays in config.yaml removes it, with all that are as old."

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
		WithHint("%s", cureForDamage)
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
		// One row may have many megabytes, so none is kept.
		err := tx.eachRow(func(rows *sql.Rows) error {
			var row []any
			if err := t.scan(rows, &row); err != nil {
				return err
			}
			return t.open(row, tx.box, func(int, []byte, string) {})
		}, `SELECT `+t.key+`, `+t.rest+` FROM `+t.name)
		if err != nil {
			return err
		}
	}
	return tx.checkBases()
}
