package resources

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/base/suggest"
	"github.com/sluice-mcp/sluice/internal/control/access"
	"github.com/sluice-mcp/sluice/internal/control/gate"
	"github.com/sluice-mcp/sluice/internal/control/operation"
	"github.com/sluice-mcp/sluice/internal/control/policy"
	"github.com/sluice-mcp/sluice/internal/outside/store"
)

// The names of the parts of a table, tag or folder.
const (
	namePart   = "the name"
	rowPrefix  = "row "
	moreRows   = "more rows"
	columnPart = "the column %q"
)

// maxOwnRows is the most rows that scratch work has. Each change to it but an insert reads them all.
const maxOwnRows = 5000

// ownership goes with a request to something that Sluice created. It keeps the record of what in there is Sluice's.
type ownership struct {
	// Unasked is set if the request counts as a draft only because all of it is.
	Unasked bool   `json:"unasked,omitzero"`
	Writes  writes `json:"writes,omitzero"`
}

// writes is what a request changes. Anything else that changes while it is sent is someone else's doing.
type writes struct {
	// Parts are those other than rows.
	Parts []string `json:"parts,omitzero"`
	// Rows is the most rows that it adds, changes or deletes.
	Rows int `json:"rows,omitzero"`
	// Inserts is set if it only adds rows.
	Inserts bool `json:"inserts,omitzero"`
}

func columnParts(names ...string) (parts []string) {
	for _, name := range names {
		parts = append(parts, fmt.Sprintf(columnPart, name))
	}
	return parts
}

// headParts are the parts of a table, tag or folder, without any rows.
func headParts(thing *jsontree.Value) gate.Parts {
	parts := gate.Parts{}
	parts.Add(namePart, thing.Get("name"))
	for _, column := range thing.Get("columns").Items() {
		parts.Add(fmt.Sprintf(columnPart, column.Get("name").Str()), column.Pick("type"))
	}
	return parts
}

// readParts reads a target, which head finds.
func readParts(ctx context.Context, reader reader, target operation.Target, head probe) (gate.Parts, error) {
	thing, err := head.look(ctx, reader)
	if err != nil || target.Type != tableTarget {
		return headParts(thing), err
	}
	parts, rows := headParts(thing), 0
	for row, err := range reader.Each(ctx, rowsOf(target.ID, nil, "")) {
		if err != nil {
			return nil, err
		}
		rows++
		if rows > maxOwnRows {
			parts.Add(moreRows, jsontree.NewBool(true))
			break
		}
		addRow(parts, row)
	}
	return parts, nil
}

func addRow(parts gate.Parts, row *jsontree.Value) { parts.Add(rowPrefix+row.Get("id").Text(), row) }

// partsBefore reads as much of a target as the writes need.
func (w writes) partsBefore(ctx context.Context, reader reader, db *store.Store, target operation.Target, head probe, own gate.Authorship) (gate.Parts, error) {
	if w.Inserts {
		return partsBeforeInsert(ctx, reader, db, target, head, own)
	}
	return readParts(ctx, reader, target, head)
}

func isRow(part string) bool { return strings.HasPrefix(part, rowPrefix) }

// draftIfOwn makes a change a draft if Sluice created its target and wrote all that it holds. Otherwise it names the rest.
// The change's first probe must find the target.
func (s *Service) draftIfOwn(ctx context.Context, call access.Call, c *change) error {
	db, err := s.Store(ctx)
	if err != nil {
		return err
	}
	if made, err := gate.IsScratch(ctx, db, c.target); err != nil || !made {
		return err
	}
	authorship, err := gate.AuthorshipOf(ctx, db, c.target)
	if err != nil || authorship == nil {
		// Release 0.1 marked what it created, but kept no record of the content.
		return err
	}
	parts, err := c.writes.partsBefore(ctx, call.Reader(), db, c.target, c.call.Watch[0], authorship)
	if err != nil {
		return err
	}
	c.call.Own = &ownership{Unasked: authorship.Sole(parts), Writes: c.writes}
	if c.call.Own.Unasked {
		c.step.Effect = policy.Draft
		c.step.Why = ""
		return nil
	}
	c.warning = fmt.Sprintf("Sluice created the %s, but %s.", c.target.Type, othersWork(authorship.Others(nil, parts)))
	if c.writes.Inserts && parts[moreRows] != "" {
		c.call.Own = nil // The record would grow without end.
	}
	return nil
}

func othersWork(parts []string) string {
	if slices.Contains(parts, moreRows) {
		return fmt.Sprintf("it does not track who wrote more than %d rows", maxOwnRows)
	}
	if slices.Contains(parts, buriedWork) {
		return "it held work that is not Sluice's when Sluice last changed it"
	}
	named := slices.DeleteFunc(slices.Clone(parts), isRow)
	if rows := len(parts) - len(named); rows > 0 {
		named = slices.Insert(named, 0, suggest.Count(rows, "row"))
	}
	if len(named) == 0 {
		return "someone else has removed a part of it"
	}
	return "it holds work that is not Sluice's: " + gate.Enumerate(named)
}

// Apply sends the request, and records what of its target Sluice has then written.
func (a *apiCall) Apply(ctx context.Context, at *gate.Attempt) gate.Outcome {
	target := at.Operation.Plan.Target
	before, err := a.lookBefore(ctx, at)
	if err != nil {
		return gate.Failed(err)
	}
	outcome := a.send(ctx, at)
	if outcome.Err != nil {
		return outcome
	}
	answer := outcome.Result.Data
	switch id := answer.Get("id").Text(); {
	case a.Scratch != "" && id != "":
		target = operation.Target{Type: a.Scratch, ID: id}
		outcome.Record = func(tx *store.Tx) error {
			return errors.Join(gate.MarkScratch(tx, target, true), gate.NoteWritten(tx, target, nil, headParts(answer), nil))
		}
	case a.Own != nil:
		// Without a record of this write, the target is taken for someone else's.
		switch after, err := a.lookAfter(ctx, at, before); {
		case problem.Is(err, problem.NotFound):
			outcome.Record = func(tx *store.Tx) error { return errors.Join(gate.Forget(tx, target), noteShared(tx, target, false)) }
		case err == nil:
			outcome.Record = func(tx *store.Tx) error {
				claimed := a.Own.Writes.claim(before, after)
				shared := !a.Own.Unasked || !maps.Equal(claimed, after)
				return errors.Join(gate.NoteWritten(tx, target, before, claimed, nil), noteShared(tx, target, shared))
			}
		}
	}
	return outcome
}

// lookBefore reads the target just before the request, and refuses an unasked one if someone has added to it since the plan.
func (a *apiCall) lookBefore(ctx context.Context, at *gate.Attempt) (gate.Parts, error) {
	if a.Own == nil {
		return nil, nil
	}
	target := at.Operation.Plan.Target
	authorship, err := gate.AuthorshipOf(ctx, at.Store, target)
	if err != nil {
		return nil, err
	}
	parts, err := a.Own.Writes.partsBefore(ctx, at.N8N, at.Store, target, a.Watch[0], authorship)
	if err == nil && a.Own.Unasked && !authorship.Sole(parts) {
		return nil, problem.New(problem.StaleRevision, "nothing was done: someone else has just changed the %s", target.Type).WithHint("Make the call again.")
	}
	return parts, err
}

func (a *apiCall) lookAfter(ctx context.Context, at *gate.Attempt, before gate.Parts) (gate.Parts, error) {
	target := at.Operation.Plan.Target
	if a.Own.Writes.Inserts {
		return partsAfterInsert(ctx, at.N8N, target, before, at.Operation.Baseline.NewestID)
	}
	return readParts(ctx, at.N8N, target, a.Watch[0])
}

// claim returns before with those of the changes that the request accounts for.
func (w writes) claim(before, after gate.Parts) gate.Parts {
	changed := before.Changed(after)
	rows := slices.DeleteFunc(slices.Clone(changed), func(part string) bool { return !isRow(part) })
	// A change of columns shows in every row that there is.
	reshapes := slices.ContainsFunc(w.Parts, func(part string) bool { return part != namePart })
	claimed := gate.Parts{}
	maps.Copy(claimed, before)
	for _, part := range changed {
		_, was := before[part]
		digest, is := after[part]
		switch {
		case !slices.Contains(w.Parts, part) && (!isRow(part) || len(rows) > w.Rows && (!reshapes || !was || !is)):
		case is:
			claimed[part] = digest
		default:
			delete(claimed, part)
		}
	}
	return claimed
}

// lockContents makes calls that change one table take turns, so that none takes another's unrecorded rows for a person's.
func (s *Service) lockContents(ctx context.Context, tableID string) (unlock func(), err error) {
	db, err := s.Store(ctx)
	if err != nil {
		return nil, err
	}
	return db.Lock(ctx, "contents of "+tableID)
}
