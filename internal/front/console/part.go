package console

import (
	"context"
	"fmt"
	"html/template"
	"slices"

	"github.com/sluice-mcp/sluice/internal/analysis/check"
	"github.com/sluice-mcp/sluice/internal/analysis/explain"
	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/control/approval"
	"github.com/sluice-mcp/sluice/internal/control/operation"
	"github.com/sluice-mcp/sluice/internal/model/catalog"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
	"github.com/sluice-mcp/sluice/internal/transform/draw"
)

// part is one change in full: all of a plain request, or one step of a batch.
type part struct {
	*operation.Operation
	Review *approval.Review
	// Number counts the steps of a batch from 1. It is 0 outside one.
	Number  int
	Outcome *outcome
	Drawing template.HTML
	// Changed and Same have an entry for each node, and Changed also for the other changes.
	Changed, Same []*entry
	// Data is what will be sent, where that is not a workflow.
	Data []field

	statements    []statement
	catalog       *catalog.Catalog
	before, after *workflow.Workflow
	anchors       map[nodeKey]string
}

type nodeKey struct {
	name    string
	removed bool
}

// sending is what a node would send, as seen in a rehearsal.
type sending struct {
	Says   string
	Fields []field
}

// newPart has the entries, but no drawing yet.
func (c *Console) newPart(ctx context.Context, s *Session, op *operation.Operation, review *approval.Review) (*part, error) {
	a, release, err := c.appFor(ctx, s, op)
	if err != nil {
		return nil, err
	}
	defer release()
	p := &part{Operation: op, Review: review, Outcome: outcomeOf(op), catalog: a.Catalogs.Cached(), anchors: map[nodeKey]string{}}
	if review.Before.Absent() && review.After.Absent() {
		err = p.reviewSnapshots(ctx, s, a)
	} else {
		err = p.readReview()
	}
	if err != nil {
		return nil, err
	}
	p.Data = dataFields(review.Arguments)
	return p, p.listEntries()
}

func (p *part) readReview() (err error) {
	p.before, err = optionalWorkflow(p.Review.Before)
	if err == nil {
		p.after, err = optionalWorkflow(p.Review.After)
	}
	return err
}

func optionalWorkflow(tree *jsontree.Value) (*workflow.Workflow, error) {
	if tree.Absent() {
		return nil, nil
	}
	return workflow.From(tree)
}

func (p *part) listEntries() (err error) {
	before := p.before
	if p.Review.Diff == nil {
		before = p.after // Nothing in it changes: it runs, or stops.
	}
	p.Changed, p.Same, err = nodeEntries(p.catalog, before, p.after)
	if err != nil {
		return err
	}
	nodes := map[nodeKey]*entry{}
	for i, e := range slices.Concat(p.Changed, p.Same) {
		e.ID = fmt.Sprintf("%s-%d", p.ID, i)
		if key := (nodeKey{e.Name, e.Change == "removed"}); nodes[key] == nil {
			nodes[key] = e
			p.anchors[key] = e.ID
		}
	}
	// What is said of a node that is not there goes to an entry that nobody sees. The page also has it in its lists.
	named := func(name string, removed bool) *entry {
		for _, key := range []nodeKey{{name, removed}, {name, !removed}} {
			if nodes[key] != nil {
				return nodes[key]
			}
		}
		return &entry{}
	}
	for _, sentence := range p.Review.Sentences {
		if !p.Compared() && sentence.Change == explain.Added {
			sentence.Change = "" // Where all is new, saying so of each sentence would be noise.
		}
		e := named(sentence.Node, sentence.Change == "removed")
		told := statementOf(sentence)
		e.Sentences = append(e.Sentences, told)
		if e.ID != "" {
			told.Nodes = []nodeLink{{sentence.Node, e.ID}}
		}
		p.statements = append(p.statements, told)
	}
	p.statements = withoutRepeats(p.statements)
	for _, finding := range p.Review.Findings {
		e := named(finding.Node, false)
		e.Findings = append(e.Findings, finding)
	}
	for _, sent := range p.Review.Sends {
		e := named(sent.Node, false)
		e.Sends = append(e.Sends, sending{sent.Says, dataFields(sent.Content)})
	}
	if p.Review.Diff != nil {
		p.Changed = append(p.Changed, otherEntries(p.Review.Diff, p.before == nil)...)
	}
	return nil
}

// mostDataFields is how many values are listed one by one. More, such as many rows, read better as JSON.
const mostDataFields = 40

func dataFields(data *jsontree.Value) (fields []field) {
	settings := formOfData(data).settings
	if len(settings) > mostDataFields {
		return []field{{Numbered: true, Runs: []run{{"same", numbered(unmarked(jsonOf(data)), 0, 1)}}}}
	}
	for _, s := range settings {
		fields = append(fields, shownField(s, "same"))
	}
	return fields
}

func (p *part) draw() error {
	if p.before == nil && p.after == nil {
		return nil
	}
	svg, err := draw.Interactive(p.catalog, p.before, p.after, func(name string, removed bool) string { return p.anchors[nodeKey{name, removed}] })
	p.Drawing = template.HTML(svg) //nolint:gosec // draw escapes all text
	return err
}

// Compared reports whether there is an earlier version.
func (p *part) Compared() bool { return p.before != nil }

// Edits reports whether a workflow was saved.
func (p *part) Edits() bool { return editsDraft(p.Operation) }

// Statements keeps in view all that changes in an earlier version.
func (p *part) Statements() folded[statement] {
	room := firstOfList
	if p.Compared() {
		room = max(room, len(slices.DeleteFunc(slices.Clone(p.statements), func(s statement) bool { return s.Change == "" })))
	}
	return fold(p.statements, room)
}

// NewReach starts with the paths on which outside text could do harm.
func (p *part) NewReach() folded[string] { return fold(p.Review.ReachAdded, firstOfList) }

// Findings has the errors first.
func (p *part) Findings() folded[check.Finding] {
	isError := func(f check.Finding) bool { return f.Severity == check.Error }
	others := slices.DeleteFunc(slices.Clone(p.Review.Findings), isError)
	errors := slices.DeleteFunc(slices.Clone(p.Review.Findings), func(f check.Finding) bool { return !isError(f) })
	return fold(append(errors, others...), firstOfList)
}
