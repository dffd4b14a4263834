package operate

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/diff"
	"github.com/sluice-mcp/sluice/internal/gate"
	"github.com/sluice-mcp/sluice/internal/jsontree"
	"github.com/sluice-mcp/sluice/internal/policy"
	"github.com/sluice-mcp/sluice/internal/problem"
	"github.com/sluice-mcp/sluice/internal/registry"
	"github.com/sluice-mcp/sluice/internal/store"
	"github.com/sluice-mcp/sluice/internal/workflow"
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
func (s *Service) Diff(ctx context.Context, call gate.Request, e *registry.Entry) (*DefinitionDiff, error) {
	loaded, err := s.Registry(ctx)
	if err != nil {
		return nil, err
	}
	wf, err := s.Reader.Workflow(ctx, e.N8NWorkflowID)
	switch {
	case problem.Is(err, problem.NotFound):
		return nil, problem.New(problem.WorkflowMissing, "the workflow is not on the instance")
	case err != nil:
		return nil, unreachable(err)
	case !wf.Published():
		return nil, problem.New(problem.WorkflowInactive, "the workflow is not published")
	}
	// Operate mode denies every read outside the registry, so only the operator's rules are asked.
	read := policy.Input{Effect: policy.Read, Tool: call.Tool, Actor: call.Actor, Workflow: new(gate.Identify(wf))}
	if rules := s.Gate.Policy; rules.GuardsReads() && rules.Decide(policy.Build, read).Verdict != policy.Allow {
		return nil, problem.New(problem.Denied, "the policy does not allow this workflow's definition to be read")
	}
	wf = wf.PublishedView()
	c, err := s.closureOf(ctx, nil, wf)
	if err != nil {
		return nil, unreachable(err)
	}
	d := &DefinitionDiff{WorkflowID: e.ID, RegisteredHash: e.DefinitionHash, LiveHash: registry.Hash(wf), Diff: []DiffEntry{}, Available: true}
	d.Dependencies = comparePins(loaded.Pins[e.ID], c.pins)
	d.Changed = d.LiveHash != d.RegisteredHash || len(d.Dependencies)+len(c.faults) > 0
	scrub, notes := s.scrubber(call, e, slices.Concat(loaded.Pins[e.ID], c.pins)), c.faults
	scrubNames(d.Dependencies, scrub)
	if d.LiveHash != d.RegisteredHash {
		kept, err := s.definition(ctx, e.DefinitionHash)
		if err != nil {
			return nil, err
		}
		if d.Available = kept != nil; d.Available {
			salt := rand.Text()
			(&comparer{d, scrub}).compare("", masked(call, kept, salt, scrub), masked(call, registry.Definition(wf), salt, scrub))
		} else {
			notes = append(notes, "no copy of the reviewed definition is kept: it was not the published one at any reload")
		}
	}
	d.Note = scrub(strings.Join(notes, "; "))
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

// scrubber returns what takes secrets, the instance's address and the known ids out of a text.
func (s *Service) scrubber(call gate.Request, e *registry.Entry, pins []Pin) func(string) string {
	pairs := []string{s.Reader.BaseURL(), "[instance]", e.Trigger.Path, "[webhook]"}
	if address, err := url.Parse(s.Reader.BaseURL()); err == nil && strings.ContainsAny(address.Host, ".:") {
		pairs = append(pairs, address.Host, "[instance]")
	}
	for _, pin := range append([]Pin{{WorkflowID: e.N8NWorkflowID}}, pins...) {
		// The short numbers of old releases would match any text.
		if len(pin.WorkflowID) >= 6 {
			pairs = append(pairs, pin.WorkflowID, "[workflow]")
		}
	}
	replacer := strings.NewReplacer(pairs...)
	return func(text string) string {
		if call.Veil != nil {
			text = call.Veil.Text(text)
		}
		return replacer.Replace(text)
	}
}

func scrubNames(changes []DependencyChange, scrub func(string) string) {
	for i := range changes {
		changes[i].Name = scrub(changes[i].Name)
	}
}

// side is a value as it is compared, and as it may be shown.
type side struct{ real, shown *jsontree.Value }

func (s side) key(key string) side { return side{s.real.Get(key), s.shown.Get(key)} }
func (s side) at(i int) side       { return side{s.real.At(i), s.shown.At(i)} }

// identifying are the keys under which n8n keeps its own ids and addresses.
var identifying = []string{"credentials", "workflowId", "errorWorkflow", "callerIds", "webhookId", "cachedResultUrl", "dataTableId", "projectId"}

func masked(call gate.Request, definition *jsontree.Value, salt string, scrub func(string) string) side {
	shown := definition
	if wf, err := workflow.From(definition); err == nil && call.Veil != nil {
		shown = call.Veil.Workflow(wf).JSON()
	}
	shown = shown.Clone()
	digest := func(v *jsontree.Value) {
		if v.Text() != "" {
			v.Replace(jsontree.NewString(fmt.Sprintf("digest:%.6x", sha256.Sum256([]byte(salt+v.Text())))))
		}
	}
	shown.Walk(nil, func(path jsontree.Path, v *jsontree.Value) bool {
		if slices.ContainsFunc(path, func(step jsontree.Step) bool { return slices.Contains(identifying, step.Key) }) {
			digest(v)
		} else if v.Is(jsontree.String) {
			v.Replace(jsontree.NewString(scrub(v.Str())))
		}
		return true
	})
	for _, node := range shown.Get("nodes").Items() {
		if digest(node.Get("id")); node.Get("type").Str() == workflow.Webhook {
			digest(node.Get("parameters", "path"))
		}
	}
	return side{definition, shown}
}

type comparer struct {
	*DefinitionDiff
	scrub func(string) string
}

func (c *comparer) compare(path string, a, b side) {
	switch {
	case a.real == nil:
		c.add(DiffEntry{Path: path, ChangeType: changeAdded, Live: b.shown})
	case b.real == nil:
		c.add(DiffEntry{Path: path, ChangeType: changeRemoved, Registered: a.shown})
	case path == "/nodes":
		c.nodes(a, b)
	case a.real.Is(jsontree.Object) && b.real.Is(jsontree.Object):
		for _, key := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(a.real.Keys(), b.real.Keys())))) {
			c.compare(path+"/"+strings.ReplaceAll(strings.ReplaceAll(c.scrub(key), "~", "~0"), "/", "~1"), a.key(key), b.key(key))
		}
	case a.real.Is(jsontree.Array) && b.real.Is(jsontree.Array):
		for i := range max(a.real.Len(), b.real.Len()) {
			c.compare(fmt.Sprintf("%s/%d", path, i), a.at(i), b.at(i))
		}
	case !slices.Equal(registry.Canonical(a.real), registry.Canonical(b.real)):
		c.add(DiffEntry{Path: path, ChangeType: changeModified, Registered: a.shown, Live: b.shown})
	}
}

// nodes pairs by id, or by name where there is none.
func (c *comparer) nodes(a, b side) {
	identity := func(node *jsontree.Value) string { return cmp.Or(node.Get("id").Str(), node.Get("name").Str()) }
	places, paired := map[string][]int{}, make([]bool, a.real.Len())
	for i, node := range a.real.Items() {
		places[identity(node)] = append(places[identity(node)], i)
	}
	furthest := -1
	for to, node := range b.real.Items() {
		path, summary, candidates := fmt.Sprintf("/nodes/%d", to), b.shown.At(to).Pick("type", "name"), places[identity(node)]
		if len(candidates) == 0 {
			c.add(DiffEntry{Path: path, ChangeType: changeAdded, Live: b.shown.At(to), Summary: summary})
			continue
		}
		from := candidates[0]
		places[identity(node)], paired[from] = candidates[1:], true
		if from < furthest {
			c.add(DiffEntry{Path: path, ChangeType: changeMoved, Summary: summary, FromIndex: &from, ToIndex: &to})
		}
		furthest = max(furthest, from)
		c.compare(path, a.at(from), b.at(to))
	}
	for i, node := range a.shown.Items() {
		if !paired[i] {
			c.add(DiffEntry{Path: fmt.Sprintf("/nodes/%d", i), ChangeType: changeRemoved, Registered: node, Summary: node.Pick("type", "name")})
		}
	}
}

func (c *comparer) add(entry DiffEntry) {
	if c.TotalChanges++; c.TotalChanges > maxDiffEntries {
		c.Truncated = true
		return
	}
	for _, v := range []**jsontree.Value{&entry.Registered, &entry.Live} {
		if len((*v).Bytes()) > maxDiffValue {
			*v, entry.Truncated = jsontree.NewString(diff.Excerpt(*v, maxDiffValue)), true
		}
	}
	c.Diff = append(c.Diff, entry)
}
