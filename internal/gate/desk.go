package gate

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sluice-mcp/sluice/internal/identity"
	"github.com/sluice-mcp/sluice/internal/jsontree"
	"github.com/sluice-mcp/sluice/internal/problem"
	"github.com/sluice-mcp/sluice/internal/store"
)

// Desk is where people see and decide operations. It needs no n8n, and shows every environment of the organisation.
type Desk struct {
	// Store opens the database on first use.
	Store func(context.Context) (*store.Store, error)

	member *identity.Membership
}

// Decision is a person's answer.
type Decision struct {
	Approved bool   `json:"approved"`
	By       string `json:"by"`
	Via      string `json:"via"`
	Note     string `json:"note,omitzero"`
	Grant    *Grant `json:"grant,omitzero"`
	// GrantedIn is the operation whose approval stood for this one.
	GrantedIn string    `json:"grantedIn,omitzero"`
	At        time.Time `json:"at"`
}

// Where a decision is made.
const (
	ViaHost     = "host"
	ViaTerminal = "terminal"
	ViaConsole  = "console"
	ViaGrant    = "standing approval"
)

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

	environment, actor string
	// registered leaves out all but runs of registered workflows.
	registered bool
}

const (
	defaultListed = 20
	// maxOpen is far more operations than the limits let be open at once.
	maxOpen = 10_000
)

// Operations lists operations, newest first.
func (d *Desk) Operations(ctx context.Context, f Filter) ([]*Operation, error) {
	db, err := d.Store(ctx)
	if err != nil {
		return nil, err
	}
	filter := store.OperationFilter{Environment: f.environment, Actor: f.actor, States: []string{string(PendingApproval), string(Approved), string(Executing)}}
	if _, err := settled(ctx, db, filter, maxOpen); err != nil {
		return nil, err
	}
	filter.States, filter.Since, filter.Before = nil, f.Since, f.Before
	for _, state := range f.States {
		filter.States = append(filter.States, string(state))
	}
	switch {
	case f.Target.ID != "" && f.Target.Type != "":
		filter.Target = f.Target.key()
	case f.Target.ID != "":
		filter.Targets = []string{Target{Type: WorkflowTarget, ID: f.Target.ID}.key(), Target{Type: EntryTarget, ID: f.Target.ID}.key()}
	}
	if f.registered {
		filter.TargetPrefix = Target{Type: EntryTarget}.key()
	}
	return d.shown(ctx, db, filter, cmp.Or(f.Limit, defaultListed))
}

// settled reads operations, and writes only if one of them has lapsed.
func settled(ctx context.Context, db *store.Store, filter store.OperationFilter, limit int) ([]*Operation, error) {
	found, err := store.Get(ctx, db, func(tx *store.Tx) ([]*Operation, error) { return find(tx, filter, limit) })
	if err != nil || !slices.ContainsFunc(found, func(op *Operation) bool { return op.lapsed(db) }) {
		return found, err
	}
	err = db.Update(ctx, func(tx *store.Tx) error {
		found, err = find(tx, filter, limit)
		for i := 0; err == nil && i < len(found); i++ {
			err = found[i].settle(tx)
		}
		return err
	})
	return found, err
}

// Operation returns one operation.
func (d *Desk) Operation(ctx context.Context, id string) (*Operation, error) {
	db, err := d.Store(ctx)
	if err != nil {
		return nil, err
	}
	found, err := settled(ctx, db, store.OperationFilter{ID: cmp.Or(id, "none")}, 1)
	if err != nil {
		return nil, err
	}
	if len(found) == 0 || !d.shows(db, found[0]) {
		return nil, notFound(id)
	}
	return found[0], nil
}

// Review returns what the approver is shown. It is empty for an operation about which nobody was asked.
func (d *Desk) Review(ctx context.Context, id string) (*Review, error) {
	db, err := d.Store(ctx)
	if err != nil {
		return nil, err
	}
	if d.member != nil {
		if _, err := d.Operation(ctx, id); err != nil {
			return nil, err
		}
	}
	stored, err := store.Get(ctx, db, func(tx *store.Tx) ([]byte, error) { return tx.OperationPart(id, store.Review) })
	review := &Review{}
	if err != nil || len(stored) == 0 {
		return review, err
	}
	return review, jsontree.Unmarshal(stored, review)
}

// change runs a change on the operation as it is within a transaction, once any move that is due has been made.
func (d *Desk) change(ctx context.Context, id string, change func(*store.Tx, *Operation) error) (op *Operation, err error) {
	db, err := d.Store(ctx)
	if err != nil {
		return nil, err
	}
	var refusal error
	err = db.Update(ctx, func(tx *store.Tx) error {
		if op, err = load(tx, id); err != nil {
			return err
		}
		if !d.shows(db, op) {
			op = nil
			return notFound(id)
		}
		before := op.State
		if err := op.settle(tx); err != nil {
			return err
		}
		if op.State != before {
			// The lapse is kept, and it is the answer.
			refusal = op.unusable()
			return nil
		}
		return change(tx, op)
	})
	return op, cmp.Or(err, refusal)
}

// Decide records a person's answer. No tool leads here: only a terminal, the console and Answer do.
// At a member's desk it is that member's vote, and leaves the operation pending short of its quorum.
func (d *Desk) Decide(ctx context.Context, id string, decision Decision) (*Operation, error) {
	return d.change(ctx, id, func(tx *store.Tx, op *Operation) error { return op.decide(tx, d.member, decision) })
}

func (op *Operation) decide(tx *store.Tx, m *identity.Membership, d Decision) error {
	if err := op.MayDecide(m); err != nil {
		return err
	}
	if m != nil {
		d.By = m.PrincipalID
	}
	if !d.Approved {
		d.Grant = nil
	}
	d.At, d.Note = now(), fmt.Sprintf("%.*s", maxReason, d.Note)
	if op.Ballot != nil {
		if decisive, err := op.vote(tx, d); err != nil || !decisive {
			return err
		}
	}
	if op.Decision = &d; !d.Approved {
		return op.move(tx, Rejected, d.By, nil)
	}
	if d.Grant != nil {
		if err := op.grant(tx, d); err != nil {
			return err
		}
		if err := op.audit(tx, d.By, auditEntry{"approval_extended", transitions[transition{PendingApproval, Approved}].outcome}); err != nil {
			return err
		}
	}
	return op.move(tx, Approved, d.By, nil)
}

// Cancel ends an operation that has not been sent.
func (d *Desk) Cancel(ctx context.Context, id, actor string) (*Operation, error) {
	return d.change(ctx, id, func(tx *store.Tx, op *Operation) error {
		if !op.ControlledBy(d.member) {
			return notFound(id)
		}
		return op.move(tx, Canceled, actor, nil)
	})
}

// Challenge returns a token that a host must send back with its user's answer to one call. It is never shown to the model.
func (d *Desk) Challenge(ctx context.Context, id, call string) (token string, err error) {
	token = id + "." + rand.Text()
	_, err = d.change(ctx, id, func(tx *store.Tx, op *Operation) error {
		if op.Registered() {
			return problem.New(problem.Denied, "a registered run is approved only at a terminal or in the console")
		}
		op.Challenge = challengeHash(token, call)
		return op.save(tx, PendingApproval)
	})
	return token, err
}

func challengeHash(token, call string) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q %q", token, call)))
}

// Answer is Decide for an answer that came through a host, or with a nil decision for a prompt that was dismissed.
// It returns no operation if the answer was never asked for.
func (d *Desk) Answer(ctx context.Context, token, call string, decision *Decision) (*Operation, error) {
	id, _, _ := strings.Cut(token, ".")
	asked := false
	op, err := d.change(ctx, id, func(tx *store.Tx, op *Operation) error {
		switch asked = op.Challenge == challengeHash(token, call); {
		case !asked:
			return nil
		case decision == nil:
			op.Challenge = ""
			return op.save(tx, op.State)
		default:
			return op.decide(tx, nil, *decision)
		}
	})
	if problem.Is(err, problem.OperationNotFound) || err == nil && !asked {
		return nil, nil
	}
	return op, err
}
