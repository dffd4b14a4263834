package store

import (
	"context"
	"fmt"
	"slices"

	"github.com/sluice-mcp/sluice/internal/base/problem"
)

// CopyTo copies every row into an unused database, encrypted with that one's key. It commits only if each table has
// as many rows as here and verify accepts each organisation of the copy.
func (s *Store) CopyTo(ctx context.Context, target *Store, verify func(*Tx) error) (counts []RowCount, err error) {
	err = s.alone(ctx, func(from *Tx) error {
		if counts, err = from.rowCounts(); err != nil {
			return err
		}
		return target.rekey(ctx, *target.box, s.box.root, func(to *Tx, next *box) error {
			if err := to.vacate(); err != nil {
				return err
			}
			for _, t := range tables() {
				if err := from.resealed(t, next, func(page [][]any) error { return to.insert(t.name, t.key+", "+t.rest, page) }); err != nil {
					return fmt.Errorf("the table %s: %w", t.name, err)
				}
			}
			return to.checkCopy(counts, verify)
		})
	})
	return counts, err
}

// vacate removes what opening put in an unused database.
func (tx *Tx) vacate() error {
	counts, err := tx.rowCounts()
	if err != nil {
		return err
	}
	for _, count := range counts[frameTables:] {
		if count.Rows > 0 {
			return problem.New(problem.InvalidArguments, "the target database is in use: its table %s has %d rows", count.Table, count.Rows).WithHint("Copy into an empty database.")
		}
	}
	for _, count := range slices.Backward(counts[:frameTables]) {
		if err := tx.exec(`DELETE FROM ` + count.Table); err != nil {
			return err
		}
	}
	return nil
}

func (tx *Tx) checkCopy(want []RowCount, verify func(*Tx) error) error {
	got, err := tx.rowCounts()
	if err != nil {
		return err
	}
	if !slices.Equal(got, want) {
		return fmt.Errorf("the copy has the rows %v, and the original %v", got, want)
	}
	orgs, err := tx.organizations()
	for _, org := range orgs {
		view := *tx.Store
		view.org = org
		if err := verify(view.newTx(tx.ctx, tx.tx)); err != nil {
			return fmt.Errorf("the organisation %s: %w", org, err)
		}
	}
	return err
}
