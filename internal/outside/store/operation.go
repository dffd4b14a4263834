package store

import (
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Operation is the row of one plan on its way through the gate. Ids sort by age, and are unique in an organisation.
type Operation struct {
	ID, Environment       string
	Actor, Effect, Target string
	// Digest is the same for operations that stand for one request.
	Digest               string
	State                string
	CreatedAt, ChangedAt time.Time
	// Record is the gate's own JSON. It is stored encrypted.
	Record []byte
}

// Part is a bulky part of an operation, which is read only when it is needed.
type Part string

// The parts.
const (
	Review Part = "review"
	Action Part = "action"
)

func (s *Store) partLabel(part Part, id string) string { return fmt.Sprintln(s.org, part, id) }

func (s *Store) sealRecord(op *Operation) []byte {
	return s.box.seal(recordEncoder().EncodeAll(op.Record, nil), s.partLabel("record", op.ID))
}

func (s *Store) openRecord(id string, sealed []byte) ([]byte, error) {
	packed, err := s.box.open(sealed, s.partLabel("record", id))
	if err != nil {
		return nil, err
	}
	return unpack(packed, recordDecoder)
}

// AddOperation stores a new operation. A part may be nil.
func (tx *Tx) AddOperation(op *Operation, review, action []byte) error {
	tx.tally.writes++
	err := tx.exec(`INSERT INTO operations (org_id, env_id, id, actor, effect, target, digest, state, created_at, changed_at, record, review)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)`,
		tx.scoped(op.ID, op.Actor, op.Effect, op.Target, op.Digest, op.State, op.CreatedAt.UnixMilli(), op.ChangedAt.UnixMilli(),
			tx.sealRecord(op), tx.sealPart(Review, op.ID, review))...)
	if err != nil || action == nil {
		return err
	}
	return tx.exec(`INSERT INTO actions (org_id, id, action) VALUES ($1, $2, $3)`, tx.org, op.ID, tx.sealPart(Action, op.ID, action))
}

// sealPart gives NULL for a part that is not there.
func (s *Store) sealPart(part Part, id string, content []byte) any {
	if content == nil {
		return nil
	}
	return s.box.seal(content, s.partLabel(part, id))
}

// SaveOperation stores op's state, target and record if the stored state is still from.
func (tx *Tx) SaveOperation(op *Operation, from string) error {
	tx.tally.writes++
	result, err := tx.tx.ExecContext(tx.ctx, `UPDATE operations SET state = $4, target = $5, record = $6, changed_at = $7 WHERE org_id = $1 AND id = $2 AND state = $3`,
		tx.replanned(storable([]any{tx.org, op.ID, from, op.State, op.Target, tx.sealRecord(op), op.ChangedAt.UnixMilli()}))...)
	if err != nil {
		return err
	}
	if moved, err := result.RowsAffected(); err != nil || moved == 1 {
		return err
	}
	return fmt.Errorf("operation %s is no longer %s", op.ID, from)
}

// OperationPart returns a part, or nothing if there is none.
func (tx *Tx) OperationPart(id string, part Part) ([]byte, error) {
	var sealed []byte
	table := "operations"
	if part == Action {
		table = "actions"
	}
	err := tx.row(`SELECT `+string(part)+` FROM `+table+` WHERE org_id = $1 AND id = $2`, tx.replanned([]any{tx.org, id})...).Scan(&sealed)
	if errors.Is(err, sql.ErrNoRows) || err == nil && sealed == nil {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return tx.box.open(sealed, tx.partLabel(part, id))
}

// DropAction removes the payload of an operation that can no longer be sent.
func (tx *Tx) DropAction(id string) error {
	return tx.exec(`DELETE FROM actions WHERE org_id = $1 AND id = $2`, tx.replanned([]any{tx.org, id})...)
}

// OperationFilter narrows the organisation's operations. Zero fields do not narrow them.
type OperationFilter struct {
	ID, Environment, Actor, Target, Digest string
	States                                 []string
	NotEffect                              string
	Since                                  time.Time
	// Targets are alternatives.
	Targets      []string
	TargetPrefix string
	// Before is an id.
	Before string
}

// operationsWhere returns the FROM and WHERE clauses for a filter.
func (tx *Tx) operationsWhere(f OperationFilter) (where string, args []any) {
	s := tx.newSearch()
	s.whereGiven("id = %s", f.ID)
	s.whereGiven("env_id = %s", f.Environment)
	s.whereGiven("actor = %s", f.Actor)
	s.whereGiven("target = %s", f.Target)
	// The second half is as in the index operations_by_digest, so that it can be used.
	s.whereGiven("digest = %s AND digest <> ''", f.Digest)
	s.whereGiven("effect <> %s", f.NotEffect)
	s.whereGiven("id < %s", f.Before)
	s.between("created_at", f.Since, time.Time{})
	s.whereGiven("substr(target, 1, "+strconv.Itoa(len(f.TargetPrefix))+") = %s", f.TargetPrefix)
	s.oneOf("state", f.States)
	s.oneOf("target", f.Targets)
	table := "operations"
	// Few operations are unsettled. To save sorting those, SQLite would go through all that there have ever been.
	settled := func(state string) bool { return !strings.Contains(unsettled, "'"+state+"'") }
	if len(f.States) > 0 && !slices.ContainsFunc(f.States, settled) && f.ID == "" && f.Digest == "" {
		table = tx.through(table, "operations_by_state")
	}
	return " FROM " + table + s.String(), tx.replanned(s.args)
}

// Operations returns matches, newest first.
func (tx *Tx) Operations(f OperationFilter, limit int) ([]Operation, error) {
	where, args := tx.operationsWhere(f)
	return collect(tx, func(rows *sql.Rows, op *Operation) error {
		err := rows.Scan(&op.ID, &op.Environment, &op.Actor, &op.Effect, &op.Target, &op.Digest, &op.State, millis{&op.CreatedAt}, millis{&op.ChangedAt}, &op.Record)
		if err == nil {
			op.Record, err = tx.openRecord(op.ID, op.Record)
		}
		return err
	}, fmt.Sprint(`SELECT id, env_id, actor, effect, target, digest, state, created_at, changed_at, record`, where, ` ORDER BY id DESC LIMIT `, limit), args...)
}

// tally remembers what a transaction has counted. Each write since can have added at most one to any count.
type tally struct {
	counts map[string]tallied
	writes int
}

type tallied struct {
	count int
	since time.Time
}

// FewerOperations reports whether there are fewer matches than a limit. Far below it, changes that share a commit share one count.
func (tx *Tx) FewerOperations(f OperationFilter, limit int) (bool, error) {
	timeless := f
	timeless.Since = time.Time{}
	key := fmt.Sprintf("%q", timeless)
	if known, ok := tx.tally.counts[key]; ok && !f.Since.Before(known.since) && known.count+tx.tally.writes < limit {
		return true, nil
	}
	count, err := tx.CountOperations(f)
	if err != nil {
		return false, err
	}
	if tx.tally.counts == nil {
		tx.tally.counts = map[string]tallied{}
	}
	tx.tally.counts[key] = tallied{count, f.Since}
	return count < limit, nil
}

// CountOperations counts matches.
func (tx *Tx) CountOperations(f OperationFilter) (count int, err error) {
	where, args := tx.operationsWhere(f)
	err = tx.row(`SELECT COUNT(*)`+where, args...).Scan(&count)
	return count, err
}
