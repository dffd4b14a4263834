package store

import (
	"database/sql"
	"errors"
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/jsontree"
)

// Memo is a kind of value that is kept by name for one environment, as encrypted JSON. The name is not encrypted.
type Memo[T any] string

// PostgreSQL's text cannot hold a NUL.
var (
	escapeName   = strings.NewReplacer("\x00", "\x010", "\x01", "\x011")
	unescapeName = strings.NewReplacer("\x010", "\x00", "\x011", "\x01")
)

// Put stores a value in place of any other of the name.
func (kind Memo[T]) Put(tx *Tx, name string, value T) error {
	content, err := jsontree.Marshal(value)
	if err != nil {
		return err
	}
	return tx.exec(`INSERT INTO memos (org_id, env_id, kind, name, content) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (org_id, env_id, kind, name) DO UPDATE SET content = excluded.content`,
		tx.scoped(string(kind), escapeName.Replace(name), tx.box.seal(content, tx.label("memo", kind, name)))...)
}

// Get returns the value of a name, and whether there is one.
func (kind Memo[T]) Get(tx *Tx, name string) (value T, found bool, err error) {
	var sealed []byte
	err = tx.row(`SELECT content FROM memos WHERE org_id = $1 AND env_id = $2 AND kind = $3 AND name = $4`, tx.scoped(string(kind), escapeName.Replace(name))...).Scan(&sealed)
	if errors.Is(err, sql.ErrNoRows) {
		return value, false, nil
	}
	if err == nil {
		err = kind.open(tx, name, sealed, &value)
	}
	return value, err == nil, err
}

// Named is a value with its name.
type Named[T any] struct {
	Name  string
	Value T
}

// List returns the values whose names start with the prefix, in the order of their names.
func (kind Memo[T]) List(tx *Tx, prefix string) ([]Named[T], error) {
	all, err := collect(tx, func(rows *sql.Rows, memo *Named[T]) error {
		var sealed []byte
		if err := rows.Scan(&memo.Name, &sealed); err != nil {
			return err
		}
		memo.Name = unescapeName.Replace(memo.Name)
		return kind.open(tx, memo.Name, sealed, &memo.Value)
	}, `SELECT name, content FROM memos WHERE org_id = $1 AND env_id = $2 AND kind = $3 AND substr(name, 1, length(CAST($4 AS TEXT))) = $4`,
		tx.scoped(string(kind), escapeName.Replace(prefix))...)
	// PostgreSQL would order them by the server's language.
	slices.SortFunc(all, func(a, b Named[T]) int { return strings.Compare(a.Name, b.Name) })
	return all, err
}

// Delete removes the value of a name, if there is one.
func (kind Memo[T]) Delete(tx *Tx, name string) error {
	return tx.exec(`DELETE FROM memos WHERE org_id = $1 AND env_id = $2 AND kind = $3 AND name = $4`, tx.scoped(string(kind), escapeName.Replace(name))...)
}

func (kind Memo[T]) open(tx *Tx, name string, sealed []byte, value *T) error {
	content, err := tx.box.open(sealed, tx.label("memo", kind, name))
	if err != nil {
		return err
	}
	return jsontree.Unmarshal(content, value)
}
