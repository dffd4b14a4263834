package store

import (
	"database/sql"
	"fmt"
	"strings"
	"time"
)

// search is the conditions of a query within one organisation, which is $1.
type search struct {
	conditions []string
	args       []any
}

func (tx *Tx) newSearch() *search {
	return &search{conditions: []string{"org_id = $1"}, args: []any{tx.org}}
}

// where adds a condition that has a verb of fmt for each value.
func (s *search) where(condition string, values ...any) {
	marks := make([]any, len(values))
	for i, value := range values {
		s.args = append(s.args, value)
		marks[i] = fmt.Sprint("$", len(s.args))
	}
	s.conditions = append(s.conditions, fmt.Sprintf(condition, marks...))
}

// whereGiven is where for a text that does not narrow the search if it is empty.
func (s *search) whereGiven(condition, value string) {
	if value != "" {
		s.where(condition, value)
	}
}

// oneOf does not narrow the search if there are no values.
func (s *search) oneOf(column string, values []string) {
	if len(values) == 0 {
		return
	}
	before := len(s.args)
	for _, value := range values {
		s.args = append(s.args, value)
	}
	s.conditions = append(s.conditions, column+" IN ("+marks(before, len(s.args))+")")
}

func (s *search) between(column string, since, until time.Time) {
	if !since.IsZero() {
		s.where(column+" >= %s", since.UnixMilli())
	}
	if !until.IsZero() {
		s.where(column+" < %s", until.UnixMilli())
	}
}

func (s *search) String() string { return " WHERE " + strings.Join(s.conditions, " AND ") }

// through names a table with the index to search it by. SQLite has no statistics to choose by, while PostgreSQL does.
func (tx *Tx) through(table, index string) string {
	if tx.replica != nil {
		return table
	}
	return table + " INDEXED BY " + index
}

// AuditQuery picks rows. A zero field picks all.
type AuditQuery struct {
	Before         int64
	Since, Until   time.Time
	Actor, Outcome string
	// Action also matches the actions that continue it after a dot.
	Action              string
	Workflow, Operation AuditTopic
	Limit               int
}

// AuditTopic matches the rows whose subject it is, or whose detail names it.
type AuditTopic struct {
	ID string
	// InDetail is how a detail spells it, which is all there is to go by in rows from before format 4.
	InDetail string
}

// FindAuditRows returns the organisation's matching rows, newest first.
func (tx *Tx) FindAuditRows(q AuditQuery) ([]AuditRow, error) {
	if err := tx.flushAudit(); err != nil {
		return nil, err
	}
	s := tx.newSearch()
	if q.Before != 0 {
		s.where("seq < %s", q.Before)
	}
	s.between("occurred_at", q.Since, q.Until)
	s.whereGiven("actor = %s", q.Actor)
	s.whereGiven("outcome = %s", q.Outcome)
	s.whereGiven("(action = %[1]s OR substr(action, 1, length(%[1]s) + 1) = %[1]s || '.')", q.Action)
	about := func(column string, topic AuditTopic) {
		if topic.ID != "" {
			// LIKE would ignore case in SQLite, and the two databases name their substring search differently.
			s.where("(subject_id = %[1]s OR "+column+" = %[1]s OR "+column+" IS NULL AND replace(detail, %[2]s, '') <> detail)", topic.ID, topic.InDetail)
		}
	}
	about("workflow_id", q.Workflow)
	about("operation_id", q.Operation)
	query := fmt.Sprintf("SELECT %s FROM %s%s ORDER BY seq DESC LIMIT %d", auditColumns, tx.through("audit", "audit_search"), s, q.Limit)
	return collect(tx, scanAuditRow, query, tx.replanned(storable(s.args))...)
}

// OperationQuery is a person's search among all of the organisation's operations. A zero field picks all.
type OperationQuery struct {
	Target, State string
	// Person asked for the operation, or voted on it.
	Person       string
	Since, Until time.Time
	// Before is an id.
	Before string
	Limit  int
}

// decisions must be spelled as in the index audit_decisions, or SQLite cannot use that.
const decisions = `action IN ('operation.approved', 'operation.rejected', 'operation.vote_approved', 'operation.vote_rejected')`

// SearchOperations returns the records of the matches, newest first.
func (tx *Tx) SearchOperations(q OperationQuery) ([][]byte, error) {
	s := tx.newSearch()
	s.whereGiven("id < %s", q.Before)
	s.whereGiven("target = %s", q.Target)
	s.whereGiven("state = %s", q.State)
	s.between("created_at", q.Since, q.Until)
	decided := "SELECT subject_id FROM " + tx.through("audit", "audit_decisions") + " WHERE org_id = $1 AND actor = %[1]s AND " + decisions
	s.whereGiven("(actor = %[1]s OR id IN ("+decided+"))", q.Person)
	query := fmt.Sprintf("SELECT id, record FROM %s%s ORDER BY id DESC LIMIT %d", tx.through("operations", "operations_search"), s, q.Limit)
	return collect(tx, tx.scanRecord, query, tx.replanned(storable(s.args))...)
}

// NewestOperations returns the record of the last operation on each target with the prefix, newest first.
// Operations of the same millisecond count as equally new.
func (tx *Tx) NewestOperations(targetPrefix string) ([][]byte, error) {
	query := `SELECT id, record FROM (
			SELECT target AS subject, MAX(created_at) AS newest FROM ` + tx.through("operations", "operations_by_target") + `
			WHERE org_id = $1 GROUP BY target
		) AS targets CROSS JOIN ` + tx.through("operations", "operations_by_target") + `
		WHERE org_id = $1 AND target = subject AND created_at = newest AND substr(subject, 1, length($2)) = $2 ORDER BY id DESC`
	return collect(tx, tx.scanRecord, query, tx.org, targetPrefix)
}

func (tx *Tx) scanRecord(rows *sql.Rows, record *[]byte) error {
	var id string
	var sealed []byte
	err := rows.Scan(&id, &sealed)
	if err == nil {
		*record, err = tx.openRecord(id, sealed)
	}
	return err
}

// Actors lists everyone who has asked for an operation.
func (tx *Tx) Actors() ([]string, error) {
	return collect(tx, func(rows *sql.Rows, actor *string) error { return rows.Scan(actor) },
		`SELECT DISTINCT actor FROM `+tx.through("operations", "operations_by_actor")+` WHERE org_id = $1`, tx.org)
}
