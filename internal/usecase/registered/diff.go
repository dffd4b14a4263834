package registered

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/control/access"
	"github.com/sluice-mcp/sluice/internal/format/registry"
	"github.com/sluice-mcp/sluice/internal/model/redact"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
	"github.com/sluice-mcp/sluice/internal/outside/store"
	"github.com/sluice-mcp/sluice/internal/transform/diff"
)

const (
	maxDiffEntries = 200
	maxDiffValue   = 4096
)

// DefinitionDiff says how the published workflow differs from the reviewed one. It is advice: preflight decides.
type DefinitionDiff struct {
	WorkflowID     string `json:"workflow_id"`
	RegisteredHash string `json:"registered_hash"`
	LiveHash       string `json:"live_hash"`
	// Changed is also set when only a dependency has changed.
	Changed      bool               `json:"changed"`
	Diff         []DiffEntry        `json:"diff"`
	Available    bool               `json:"diff_available"`
	Truncated    bool               `json:"truncated"`
	TotalChanges int                `json:"total_changes"`
	Dependencies []DependencyChange `json:"dependencies,omitzero"`
	Note         string             `json:"note,omitzero"`
}

// DiffEntry is one difference.
type DiffEntry struct {
	Path       string          `json:"path"`
	ChangeType string          `json:"change_type"`
	Registered *jsontree.Value `json:"registered_value,omitzero"`
	Live       *jsontree.Value `json:"live_value,omitzero"`
	Truncated  bool            `json:"truncated,omitzero"`
	// Summary is the type and name of a whole node.
	Summary   *jsontree.Value `json:"summary,omitzero"`
	FromIndex *int            `json:"from_index,omitzero"`
	ToIndex   *int            `json:"to_index,omitzero"`
}

// Diff compares the published workflow with the copy that a reload kept of the reviewed one.
func (s *Service) Diff(ctx context.Context, call access.Call, e *registry.Entry) (*DefinitionDiff, error) {
	loaded, err := s.Registry(ctx)
	if err != nil {
		return nil, err
	}
	wf, err := call.Reader().Registered(ctx, e.N8NWorkflowID)
	switch {
	case problem.Is(err, problem.NotFound):
		return nil, problem.New(problem.WorkflowMissing, "the workflow is not on the instance")
	case err != nil:
		return nil, unreachable(err)
	case !wf.Published():
		return nil, problem.New(problem.WorkflowInactive, "the workflow is not published")
	}
	if err := call.Reader().MayReadRegistered(wf); err != nil {
		return nil, err
	}
	wf = wf.PublishedView()
	c, err := s.closureOf(ctx, call, nil, wf)
	if err != nil {
		return nil, unreachable(err)
	}
	d := &DefinitionDiff{WorkflowID: e.ID, RegisteredHash: e.DefinitionHash, LiveHash: registry.Hash(wf), Diff: []DiffEntry{}, Available: true}
	d.Dependencies = comparePins(loaded.Pins[e.ID], c.pins)
	d.Changed = d.LiveHash != d.RegisteredHash || len(d.Dependencies)+len(c.faults) > 0
	hideInstance(call, e, slices.Concat(loaded.Pins[e.ID], c.pins))
	hideNames(call, d.Dependencies)
	notes := c.faults
	if d.LiveHash != d.RegisteredHash {
		kept, err := s.definition(ctx, e.DefinitionHash)
		if err != nil {
			return nil, err
		}
		d.Available = kept != nil
		if d.Available {
			salt := rand.Text()
			lister{d, call.Redactor}.list(masked(call, kept, salt), masked(call, registry.Definition(wf), salt))
		} else {
			notes = append(notes, "no copy of the reviewed definition is kept: it was not the published one at any reload")
		}
	}
	d.Note = call.Redactor.Text(strings.Join(notes, "; "))
	return d, nil
}

// definition is nil if no copy has the hash.
func (s *Service) definition(ctx context.Context, hash string) (*jsontree.Value, error) {
	db, err := s.Store(ctx)
	if err != nil {
		return nil, err
	}
	return store.Get(ctx, db, func(tx *store.Tx) (*jsontree.Value, error) {
		kept, _, err := definitions.Get(tx, hash)
		return kept, err
	})
}

// lister words a difference as JSON Pointers into the definition, which is the form that the tool's callers know.
// Unlike a diff.Diff it leaves nothing out, since the hash covers every order and every spelling of "none".
type lister struct {
	*DefinitionDiff
	redactor *redact.Redactor
}

func (l lister) list(before, after *workflow.Workflow) {
	l.nodes(before.Nodes(), after.Nodes())
	l.values(jsontree.Keys("settings"), before.JSON().Get("settings"), after.JSON().Get("settings"))
	l.links(jsontree.Keys("connections"), before.JSON().Get("connections"), after.JSON().Get("connections"))
}

func (l lister) nodes(before, after []workflow.Node) {
	at := jsontree.Keys("nodes")
	summary := func(n workflow.Node) *jsontree.Value { return n.JSON().Pick("type", "name") }
	earlier := diff.PairNodes(before, after)
	stays := map[workflow.Node]bool{}
	for _, old := range earlier {
		stays[old] = true
	}
	was := map[workflow.Node]int{}
	for from, old := range before {
		was[old] = from
		if !stays[old] {
			l.add(at.Index(from), DiffEntry{ChangeType: changeRemoved, Registered: old.JSON(), Summary: summary(old)})
		}
	}
	furthest := -1
	for to, n := range after {
		old, kept := earlier[n]
		if !kept {
			l.add(at.Index(to), DiffEntry{ChangeType: changeAdded, Live: n.JSON(), Summary: summary(n)})
			continue
		}
		from := was[old]
		if from < furthest {
			l.add(at.Index(to), DiffEntry{ChangeType: changeMoved, Summary: summary(n), FromIndex: &from, ToIndex: &to})
		}
		furthest = max(furthest, from)
		l.values(at.Index(to), old.JSON(), n.JSON())
	}
}

// links compares lists place by place, because a place among the connections is an output's number or a turn to run.
func (l lister) links(at jsontree.Path, before, after *jsontree.Value) {
	switch {
	case before.Is(jsontree.Array) && after.Is(jsontree.Array):
		for i := range max(before.Len(), after.Len()) {
			l.links(at.Index(i), before.At(i), after.At(i))
		}
	case before.Is(jsontree.Object) && after.Is(jsontree.Object):
		for key, member := range before.Members() {
			l.links(at.Key(key), member, after.Get(key))
		}
		for key, member := range after.Members() {
			if !before.Has(key) {
				l.links(at.Key(key), nil, member)
			}
		}
	default:
		l.values(at, before, after)
	}
}

func (l lister) values(at jsontree.Path, before, after *jsontree.Value) {
	for _, c := range diff.Values(at, before, after) {
		entry := DiffEntry{ChangeType: changeModified, Registered: c.Before, Live: c.After}
		switch {
		case c.Before == nil:
			entry.ChangeType = changeAdded
		case c.After == nil:
			entry.ChangeType = changeRemoved
		}
		path, _ := jsontree.ParsePath(c.Path) // a Change holds only a well-formed path
		l.add(path, entry)
	}
}

func (l lister) add(at jsontree.Path, entry DiffEntry) {
	l.TotalChanges++
	if l.TotalChanges > maxDiffEntries {
		l.Truncated = true
		return
	}
	// A key may hold what must be hidden, which the redactor would not know again once it is escaped or cut.
	var hidden jsontree.Path
	for _, step := range at {
		hidden = hidden.Key(l.redactor.Text(step.Key))
	}
	entry.Path = hidden.Pointer()
	for _, v := range []**jsontree.Value{&entry.Registered, &entry.Live} {
		if *v == nil {
			continue
		}
		*v = l.redactor.Tree(*v)
		if len((*v).Bytes()) > maxDiffValue {
			*v = jsontree.NewString(diff.Excerpt(*v, maxDiffValue))
			entry.Truncated = true
		}
	}
	l.Diff = append(l.Diff, entry)
}
