package operation

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/control/audit"
	"github.com/sluice-mcp/sluice/internal/control/identity"
	"github.com/sluice-mcp/sluice/internal/outside/store"
)

// Ledger is the operations of an organisation, in all its environments, as far as one member may see them. It needs no n8n.
type Ledger struct {
	// Store opens the database on first use.
	Store  func(context.Context) (*store.Store, error)
	Member *identity.Membership
}

// Filter narrows a list of operations. Zero fields do not narrow it.
type Filter struct {
	States []State
	// Target narrows by its ID. Without a Type it is a workflow's in n8n or in the registry.
	Target Target
	Since  time.Time
	// Before is the id of the last operation of the previous page.
	Before string
	// Limit is 20 if zero.
	Limit int
	// Environment is the store's id of one.
	Environment, Actor string
	// Registered leaves out all but runs of registered workflows.
	Registered bool
}

const (
	defaultListed = 20
	// MaxOpen is far more operations than the limits let be open at once.
	MaxOpen = 10_000
	// scanPage is how many operations are read at a time where the member may not see all.
	scanPage = 500
)

func (f Filter) forStore() store.OperationFilter {
	filter := store.OperationFilter{Environment: f.Environment, Actor: f.Actor, Since: f.Since, Before: f.Before}
	for _, state := range f.States {
		filter.States = append(filter.States, string(state))
	}
	switch {
	case f.Target.ID != "" && f.Target.Type != "":
		filter.Target = f.Target.Key()
	case f.Target.ID != "":
		filter.Targets = []string{Target{Type: WorkflowTarget, ID: f.Target.ID}.Key(), Target{Type: EntryTarget, ID: f.Target.ID}.Key()}
	}
	if f.Registered {
		filter.TargetPrefix = Target{Type: EntryTarget}.Key()
	}
	return filter
}

// Operations lists operations, newest first.
func (l Ledger) Operations(ctx context.Context, f Filter) ([]*Operation, error) {
	db, err := l.Store(ctx)
	if err != nil {
		return nil, err
	}
	// Moves that are due come first, or a filter by state would go by states that no longer hold.
	if _, err := Read(ctx, db, store.OperationFilter{Environment: f.Environment, Actor: f.Actor, States: openStates}, MaxOpen); err != nil {
		return nil, err
	}
	filter := f.forStore()
	return l.collect(db, f.Before, cmp.Or(f.Limit, defaultListed), func(before string, size int) ([]*Operation, error) {
		filter.Before = before
		return Read(ctx, db, filter, size)
	})
}

// collect reads pages, newest first, until it has limit operations that the member may see. before is an operation's id, or "".
func (l Ledger) collect(db *store.Store, before string, limit int, readPage func(before string, size int) ([]*Operation, error)) (found []*Operation, err error) {
	for size := limit; ; size = scanPage {
		page, err := readPage(before, size)
		if err != nil {
			return nil, err
		}
		for _, op := range page {
			if len(found) < limit && l.shows(db, op) {
				found = append(found, op)
			}
		}
		if len(found) == limit || len(page) < size {
			return found, nil
		}
		before = page[len(page)-1].ID
	}
}

// Read is Find, but takes the database's write lock only if a move is due.
func Read(ctx context.Context, db *store.Store, filter store.OperationFilter, limit int) ([]*Operation, error) {
	found, err := store.Get(ctx, db, func(tx *store.Tx) ([]*Operation, error) { return read(tx, filter, limit) })
	if err != nil || !slices.ContainsFunc(found, func(op *Operation) bool { return op.lapsed(db) }) {
		return found, err
	}
	err = db.Update(ctx, func(tx *store.Tx) error {
		found, err = Find(tx, filter, limit)
		return err
	})
	return found, err
}

// byID matches nothing for an empty id, which as a filter would match everything.
func byID(id string) store.OperationFilter { return store.OperationFilter{ID: cmp.Or(id, "none")} }

// Operation returns one operation.
func (l Ledger) Operation(ctx context.Context, id string) (*Operation, error) {
	db, err := l.Store(ctx)
	if err != nil {
		return nil, err
	}
	found, err := Read(ctx, db, byID(id), 1)
	if err != nil {
		return nil, err
	}
	if len(found) == 0 || !l.shows(db, found[0]) {
		return nil, NotFound(id)
	}
	return found[0], nil
}

// Change runs a change on the operation as it is within a transaction. One that has just lapsed is not changed.
func (l Ledger) Change(ctx context.Context, id string, change func(*store.Tx, *Operation) error) (op *Operation, err error) {
	db, err := l.Store(ctx)
	if err != nil {
		return nil, err
	}
	lapsed := false
	err = db.Update(ctx, func(tx *store.Tx) error {
		found, err := read(tx, byID(id), 1)
		if err != nil {
			return err
		}
		if len(found) == 0 || !l.shows(db, found[0]) {
			return NotFound(id)
		}
		op = found[0]
		before := op.State
		if err := op.settle(tx); err != nil {
			return err
		}
		lapsed = op.State != before
		if lapsed {
			return nil // An error would take the lapse back.
		}
		return change(tx, op)
	})
	if err == nil && lapsed {
		return op, op.Executable()
	}
	return op, err
}

// Cancel ends an operation that has not been sent.
func (l Ledger) Cancel(ctx context.Context, id, actor string) (*Operation, error) {
	return l.Change(ctx, id, func(tx *store.Tx, op *Operation) error {
		if !op.ControlledBy(l.Member) {
			return NotFound(id)
		}
		if op.Batch != "" {
			return op.errMember()
		}
		return op.Move(tx, Canceled, actor, nil)
	})
}

// Attest attaches evidence to an operation that is in doubt. Its state stays UNKNOWN, as that is what its caller was told.
func (l Ledger) Attest(ctx context.Context, id string, evidence Evidence) (*Operation, error) {
	return l.Change(ctx, id, func(tx *store.Tx, op *Operation) error {
		if !l.Member.Can(identity.Administer) {
			return NotFound(id)
		}
		if !op.InDoubt() {
			return problem.New(problem.ReconciliationNotApplicable, "the outcome of operation %s is not in doubt", op.ID)
		}
		return op.Attest(tx, evidence)
	})
}

// Attest records evidence of the outcome of an operation that is in doubt.
func (op *Operation) Attest(tx *store.Tx, evidence Evidence) error {
	evidence.At = Now()
	evidence.Detail = fmt.Sprintf("%.*s", MaxNote, evidence.Detail)
	op.Evidence = &evidence
	if !op.InDoubt() {
		if err := op.dropAction(tx); err != nil {
			return err
		}
	}
	if err := op.Save(tx); err != nil {
		return err
	}
	return op.Audit(tx, evidence.By, "reconciliation_recorded", audit.Allowed)
}

// Expire makes every move that is due, which otherwise happens when an operation is next read, and returns what moved.
func (l Ledger) Expire(ctx context.Context) (moved []*Operation, err error) {
	db, err := l.Store(ctx)
	if err != nil {
		return nil, err
	}
	err = db.Update(ctx, func(tx *store.Tx) error {
		open, err := Find(tx, store.OperationFilter{States: openStates}, MaxOpen)
		moved = slices.DeleteFunc(open, func(op *Operation) bool { return slices.Contains(openStates, string(op.State)) })
		return err
	})
	return moved, err
}

// EnvironmentName is the name by which members know an environment of the store. That of N8N_API_URL is stored
// under a digest of its address.
func EnvironmentName(id string) string {
	digest, unnamed := strings.CutPrefix(id, "env_")
	if unnamed && len(digest) == 16 && strings.Trim(digest, "0123456789abcdef") == "" {
		return store.DefaultEnvironment
	}
	return id
}
