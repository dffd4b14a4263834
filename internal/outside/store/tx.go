package store

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Tx is a transaction. It lives as long as the function that is given it, and so does its context.
type Tx struct {
	*Store
	ctx context.Context
	tx  *sql.Tx
	// newKey is set in the transaction that sets a database up.
	newKey bool
	trail  *trail
	tally  *tally
}

func (s *Store) newTx(ctx context.Context, tx *sql.Tx) *Tx {
	return &Tx{Store: s, ctx: ctx, tx: tx, trail: &trail{}, tally: &tally{}}
}

// as returns the same transaction as seen from another view of its organisation.
func (tx *Tx) as(view *Store) *Tx {
	return &Tx{Store: view, ctx: tx.ctx, tx: tx.tx, trail: tx.trail, tally: tx.tally}
}

// In returns the same transaction as seen from another environment of the organisation.
func (tx *Tx) In(environment string) *Tx {
	other := *tx.Store
	other.env = environment
	return tx.as(&other)
}

// View runs read on one consistent state.
func (s *Store) View(ctx context.Context, read func(*Tx) error) error {
	options := &sql.TxOptions{ReadOnly: true}
	if s.replica != nil {
		options.Isolation = sql.LevelRepeatableRead
	}
	return s.explain(s.transact(ctx, options, read))
}

func (s *Store) transact(ctx context.Context, options *sql.TxOptions, work func(*Tx) error) error {
	tx, err := s.db.BeginTx(ctx, options)
	if err != nil {
		return err
	}
	defer tx.Rollback()
	if err := work(s.newTx(ctx, tx)); err != nil {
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
	_, err := tx.tx.ExecContext(tx.ctx, query, storable(args)...)
	return err
}

// storable replaces what PostgreSQL refuses in text, so that looking for an id with a NUL in it just finds nothing.
func storable(args []any) []any {
	for i, arg := range args {
		if text, ok := arg.(string); ok {
			args[i] = strings.ReplaceAll(strings.ToValidUTF8(text, "\ufffd"), "\x00", "\ufffd")
		}
	}
	return args
}

// scoped puts the organisation and environment first, as $1 and $2.
func (tx *Tx) scoped(args ...any) []any { return append([]any{tx.org, tx.env}, args...) }

func (tx *Tx) row(query string, args ...any) *sql.Row {
	return tx.tx.QueryRowContext(tx.ctx, query, storable(args)...)
}

// collect runs a query and scans each row.
func collect[T any](tx *Tx, scan func(*sql.Rows, *T) error, query string, args ...any) ([]T, error) {
	var all []T
	err := tx.eachRow(func(rows *sql.Rows) error {
		var item T
		err := scan(rows, &item)
		all = append(all, item)
		return err
	}, query, args...)
	if err != nil {
		return nil, err
	}
	return all, nil
}

// eachRow runs a query and visits one row at a time. The visit may not use the transaction.
func (tx *Tx) eachRow(visit func(*sql.Rows) error, query string, args ...any) error {
	rows, err := tx.tx.QueryContext(tx.ctx, query, storable(args)...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := visit(rows); err != nil {
			return err
		}
	}
	return rows.Err()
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

// insert adds rows with few statements, and of few shapes, as each shape is prepared once.
func (tx *Tx) insert(table, columns string, rows [][]any) error {
	for size := 16; len(rows) > 0; {
		for size > len(rows) {
			size /= 2
		}
		tuples, width := make([]string, size), len(rows[0])
		for i := range tuples {
			tuples[i] = "(" + marks(i*width, (i+1)*width) + ")"
		}
		if err := tx.exec(`INSERT INTO `+table+` (`+columns+`) VALUES `+strings.Join(tuples, ", "), slices.Concat(rows[:size]...)...); err != nil {
			return err
		}
		rows = rows[size:]
	}
	return nil
}

// marks lists the parameters after from, up to and including to.
func marks(from, to int) string {
	var all []string
	for i := from; i < to; i++ {
		all = append(all, fmt.Sprint("$", i+1))
	}
	return strings.Join(all, ", ")
}

func (tx *Tx) remove(query string, args ...any) (int64, error) {
	result, err := tx.tx.ExecContext(tx.ctx, query, storable(args)...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}
