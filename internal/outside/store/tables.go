package store

import (
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/problem"
)

// table describes lasting rows, for work on the whole database.
type table struct {
	name string
	// key is the primary key's columns, and rest the others.
	key, rest string
	// sealed gives the label of each encrypted column.
	sealed map[string]labeller
}

// labeller is given the view of a row's organisation and environment, and its columns by name.
type labeller func(view *Store, get func(string) string) string

func part(name Part) labeller {
	return func(view *Store, get func(string) string) string { return view.partLabel(name, get("id")) }
}

func snapshotPart(kind string) labeller {
	return func(view *Store, get func(string) string) string {
		return view.label(kind, get("id"), get("workflow_id"))
	}
}

// tables has each after those that it refers to. The first three have rows even in an unused database.
func tables() []table {
	return []table{
		{"organizations", "id", "name", nil},
		{"environments", "org_id, id", "base_url", nil},
		{"audit_tips", "org_id", "sealed", map[string]labeller{"sealed": func(view *Store, _ func(string) string) string { return view.endsLabel() }}},
		{"audit", "org_id, seq", strings.TrimPrefix(auditColumns, "seq, ") + auditSearchColumns, nil},
		{
			"operations", "org_id, id", "env_id, actor, effect, target, digest, state, created_at, changed_at, record, review",
			map[string]labeller{"record": part("record"), "review": part(Review)},
		},
		{"actions", "org_id, id", "action", map[string]labeller{"action": part(Action)}},
		{"memos", "org_id, env_id, kind, name", "content", map[string]labeller{"content": func(view *Store, get func(string) string) string {
			return view.label("memo", get("kind"), unescapeName.Replace(get("name")))
		}}},
		{"snapshots", "org_id, env_id, id", strings.TrimPrefix(snapshotColumns, "id, ") + ", content, outcome, undone, base", map[string]labeller{
			"content": snapshotPart("snapshot"), "outcome": snapshotPart("outcome"),
		}},
		{"seen_revisions", "org_id, env_id, workflow_id, revision", "seen_at, content", map[string]labeller{"content": func(view *Store, get func(string) string) string {
			return view.label("seen", get("workflow_id"), get("revision"))
		}}},
		{"counters", "name", "ends_at, total", nil},
	}
}

const (
	frameTables = 3
	pageRows    = 64
)

func (t table) columns() []string { return strings.Split(t.key+", "+t.rest, ", ") }

func (t table) keyWidth() int { return strings.Count(t.key, ",") + 1 }

// scan reads a row with all of the table's columns.
func (t table) scan(rows *sql.Rows, row *[]any) error {
	*row = make([]any, len(t.columns()))
	fields := make([]any, len(*row))
	for i := range fields {
		fields[i] = &(*row)[i]
	}
	return rows.Scan(fields...)
}

// eachPage visits all rows of a table, a page at a time.
func (tx *Tx) eachPage(t table, visit func(page [][]any) error) error {
	var where string
	var after []any
	for {
		page, err := collect(tx, t.scan, fmt.Sprintf(`SELECT %s, %s FROM %s %s ORDER BY %[1]s LIMIT %[5]d`, t.key, t.rest, t.name, where, pageRows), after...)
		if err != nil || len(page) == 0 {
			return err
		}
		if err := visit(page); err != nil {
			return err
		}
		where = fmt.Sprintf(`WHERE (%s) > (%s)`, t.key, marks(0, t.keyWidth()))
		after = page[len(page)-1][:t.keyWidth()]
	}
}

// resealed is eachPage with the encrypted columns under another key.
func (tx *Tx) resealed(t table, to *box, visit func(page [][]any) error) error {
	return tx.eachPage(t, func(page [][]any) error {
		for _, row := range page {
			err := t.open(row, tx.box, func(column int, plain []byte, label string) { row[column] = to.seal(plain, label) })
			if err != nil {
				return problem.New(problem.NotConfigured, "nothing was changed, as %w", err).WithHint("%s", cureForDamage)
			}
		}
		return visit(page)
	})
}

// open decrypts each encrypted column of a row.
func (t table) open(row []any, from *box, visit func(column int, plain []byte, label string)) error {
	columns := t.columns()
	get := func(column string) string {
		if i := slices.Index(columns, column); i >= 0 {
			return fmt.Sprint(row[i])
		}
		return ""
	}
	for column, labelOf := range t.sealed {
		i := slices.Index(columns, column)
		if sealed, set := row[i].([]byte); set {
			label := labelOf(&Store{org: get("org_id"), env: get("env_id")}, get)
			plain, err := from.open(sealed, label)
			if err != nil {
				return err
			}
			visit(i, plain, label)
		}
	}
	return nil
}
