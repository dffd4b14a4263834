package store

import (
	"bytes"
	"database/sql"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/problem"
)

// Memo is a kind of value that is kept by name for one environment, as encrypted JSON. The name is not encrypted.
// To change the JSON of a kind that has been released, make T a Migrator.
type Memo[T any] string

// Migrator is a memo's value whose JSON has changed since it was first released.
type Migrator interface {
	// Migrations lists the changes, oldest first, and may only grow. Its length is the version of the JSON.
	// A row gets those that it lacks when it is read, and is stored in the new version at the next Put.
	Migrations() []Migration
}

// Migration changes stored JSON, in place, into the next version.
type Migration func(*jsontree.Value)

// versionMark starts a row of a version above 0, as in `v2 {"id":1}`. No JSON starts with it.
const versionMark = "v"

func (Memo[T]) migrations() []Migration {
	valueType := reflect.TypeFor[T]()
	if valueType.Kind() == reflect.Pointer {
		valueType = valueType.Elem()
	}
	if migrator, ok := reflect.New(valueType).Interface().(Migrator); ok {
		return migrator.Migrations()
	}
	return nil
}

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
	if version := len(kind.migrations()); version > 0 {
		content = fmt.Appendf(nil, "%s%d %s", versionMark, version, content)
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
	version := 0
	if marked, ok := bytes.CutPrefix(content, []byte(versionMark)); ok {
		var digits []byte
		digits, content, _ = bytes.Cut(marked, []byte(" "))
		version, err = strconv.Atoi(string(digits))
		if err != nil {
			return err
		}
	}
	steps := kind.migrations()
	if version > len(steps) {
		return problem.New(problem.NotConfigured, "a stored %q has version %d, from a newer Sluice than this one (version %d)", kind, version, len(steps)).
			WithHint("Upgrade Sluice.")
	}
	if version == len(steps) {
		return jsontree.Unmarshal(content, value)
	}
	tree, err := jsontree.Parse(content)
	if err != nil {
		return err
	}
	for _, migrate := range steps[version:] {
		migrate(tree)
	}
	return tree.Decode(value)
}

// Values is List without the names.
func (kind Memo[T]) Values(tx *Tx, prefix string) ([]T, error) {
	all, err := kind.List(tx, prefix)
	values := make([]T, len(all))
	for i, memo := range all {
		values[i] = memo.Value
	}
	return values, err
}

// DeleteExpired deletes the expired values among those whose names start with the prefix, and returns the others.
func (kind Memo[T]) DeleteExpired(tx *Tx, prefix string, expired func(T) bool) (kept []T, err error) {
	all, err := kind.List(tx, prefix)
	if err != nil {
		return nil, err
	}
	for _, memo := range all {
		if !expired(memo.Value) {
			kept = append(kept, memo.Value)
		} else if err := kind.Delete(tx, memo.Name); err != nil {
			return nil, err
		}
	}
	return kept, nil
}
