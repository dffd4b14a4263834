package check

import (
	"regexp"
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/analysis/itemshape"
	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/lazy"
	"github.com/sluice-mcp/sluice/internal/base/walk"
	"github.com/sluice-mcp/sluice/internal/model/catalog"
	"github.com/sluice-mcp/sluice/internal/model/nodefacts"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
	"github.com/sluice-mcp/sluice/internal/transform/edit"
)

// FieldChange is a change in the items that a node brings into a workflow.
type FieldChange struct {
	Node string
	// Field and RenamedTo are paths, with [] for any element of a list.
	Field, RenamedTo string
	// Was is the kind that the workflow expects, for a field that has kept its name.
	Was jsontree.Kind
}

// Adaptation makes a workflow take a changed field.
type Adaptation struct {
	Fix []edit.Operation
	// Left are the nodes that seem to read the field in a way that Fix does not rewrite.
	Left []string
}

// Adapt rewrites each read of a changed field so that it takes the old form and the new, as both may still arrive.
// A read that does so already is left as it is.
func Adapt(cat *catalog.Catalog, wf *workflow.Workflow, change FieldChange) (a Adaptation) {
	p := &pass{catalog: cat, workflow: wf}
	p.build()
	source := p.byName[change.Node]
	if source == nil {
		return a
	}
	field := stepsOf(change.Field)
	mentions := regexp.MustCompile(`(\.|\[["']|[{,]\s*)` + regexp.QuoteMeta(field[len(field)-1]) + `($|[^\w$:])`)
	carriers := carriersOf(source, field[0])
	for _, n := range p.nodes {
		if n.disabled || n == source {
			continue
		}
		r := rewriting{change: change, field: field, node: n, carriers: carriers, splices: map[*text][]splice{}}
		left := r.takesInput() && slices.ContainsFunc(n.facts.FieldsTaken(), func(f nodefacts.Named) bool { return f.Name == change.Field })
		for _, s := range p.shapes().scriptsOf(n) {
			found, all := r.rewrite(s)
			unfollowed := !found && r.takesInput() && !s.readsName(field[len(field)-1]) && mentions.MatchString(s.Own())
			left = left || !all || unfollowed
		}
		a.Fix = append(a.Fix, r.operations()...)
		if left {
			a.Left = append(a.Left, n.name)
		}
	}
	return a
}

const anyElement = "[]"

func stepsOf(path string) []string {
	return strings.Split(strings.TrimPrefix(strings.ReplaceAll(path, anyElement, "."+anyElement), "."), ".")
}

// carriersOf has the nodes whose items are the source's, with a top field that they have not set anew.
func carriersOf(source *node, top string) map[string]bool {
	passedOnTo := func(from *node) (next []*node) {
		for _, l := range from.out {
			keepsField := l.to.facts.Items() != nodefacts.NewItems && !l.to.facts.BuildsItems() && !sets(l.to, top)
			if l.Type == workflow.Main && (l.to.disabled || keepsField) {
				next = append(next, l.to)
			}
		}
		return next
	}
	carriers := map[string]bool{}
	for n := range walk.From([]*node{source}, passedOnTo) {
		carriers[n.name] = true
	}
	return carriers
}

// sets reports whether the node is an Edit Fields that sets a field of the name.
func sets(n *node, name string) bool {
	return slices.ContainsFunc(n.Parameters().Get("assignments", "assignments").Items(), func(field *jsontree.Value) bool { return field.Get("name").Str() == name })
}

// rewriting is the adaptation of one node.
type rewriting struct {
	change   FieldChange
	field    []string
	node     *node
	carriers map[string]bool
	splices  map[*text][]splice
}

// splice replaces a part of a text.
type splice struct {
	start, end int
	with       string
}

func (r *rewriting) takesInput() bool {
	takers := []*node{r.node}
	if !takesItems(r.node) {
		takers = r.node.hosts()
	}
	return slices.ContainsFunc(takers, func(n *node) bool {
		return slices.ContainsFunc(n.in, func(l *link) bool { return l.Type == workflow.Main && r.carriers[l.from.name] })
	})
}

func (r *rewriting) reads(read itemshape.Read, path []string) bool {
	return !read.File && (r.carriers[read.Node] || read.Node == "" && r.takesInput()) &&
		slices.EqualFunc(read.Path, path, func(step jsontree.Step, key string) bool {
			_, numeric := step.Position()
			return step.Key == key || key == anyElement && numeric
		})
}

// rewrite reports whether a script reads the field, and whether all of those reads now take both forms.
func (r *rewriting) rewrite(s *flowScript) (found, all bool) {
	renamed := stepsOf(r.change.RenamedTo)
	if r.change.RenamedTo != "" && slices.ContainsFunc(s.reads, func(read itemshape.Read) bool { return r.reads(read, renamed) }) {
		return true, true
	}
	all = true
	for _, read := range s.reads {
		if !r.reads(read, r.field) {
			continue
		}
		found = true
		start, end := s.Span(read.Place)
		with, done := r.converted(s, read, s.Source[:start], s.Source[end:])
		if r.change.RenamedTo != "" {
			with = r.either(s, read, renamed)
			done = false
		}
		switch {
		case done:
		case with == "" || strings.HasPrefix(with, "(") && s.text.isCode && beginsStatement().MatchString(s.Source[:start]):
			all = false
		default:
			shift := len(s.text.value) - len(s.Source)
			r.splices[s.text] = append(r.splices[s.text], splice{start + shift, end + shift, with})
		}
	}
	return found, all
}

// beginsStatement matches the text before a line on which a bracket would call the line above.
var beginsStatement = lazy.Regexp(`[\w$)\]}'"\x60]\s*\n\s*$`)

// either reads the old name and else the new one. It is "" where the new one cannot be spelt from that place.
func (r *rewriting) either(s *flowScript, read itemshape.Read, renamed []string) string {
	shared := 0
	for shared < min(len(r.field), len(renamed))-1 && r.field[shared] == renamed[shared] {
		shared++
	}
	holder := read.Place
	for _, step := range slices.Backward(r.field[shared:]) {
		left, key, _ := itemshape.Member(holder)
		if left == nil || key != step {
			return ""
		}
		holder = left
	}
	if slices.Contains(renamed[shared:], anyElement) {
		return ""
	}
	// The holder's own span leaves out the question mark of an optional access.
	start, _ := s.Span(read.Place)
	_, end := s.Span(holder)
	other := strings.TrimSuffix(s.Source[start:end], "?")
	for i, key := range renamed[shared:] {
		step := spellStep(key)
		if i > 0 || strings.Contains(s.Text(read.Place), "?.") {
			step = "?." + strings.TrimPrefix(step, ".")
		}
		other += step
	}
	if s.isJust(read) {
		return s.Text(read.Place) + " ?? " + other
	}
	return "(" + s.Text(read.Place) + " ?? " + other + ")"
}

// converted gives the value its old kind. done is set if the script does that already, and with is "" if it cannot be done.
func (r *rewriting) converted(s *flowScript, read itemshape.Read, before, after string) (with string, done bool) {
	if holder, _, _ := itemshape.Member(read.Place); holder == nil {
		return "", false
	}
	value := s.Text(read.Place)
	endsWith := func(calls ...string) bool {
		return slices.ContainsFunc(calls, func(call string) bool { return strings.HasSuffix(before, call) })
	}
	switch r.change.Was {
	case jsontree.String:
		return value + "?.toString()", endsWith("String(") || strings.HasPrefix(strings.TrimPrefix(after, "?"), ".toString(")
	case jsontree.Number:
		done = endsWith("Number(", "parseFloat(", "parseInt(")
		// A value that the script allows to be missing must not become NaN.
		if read.Guarded {
			onlyText := "typeof " + value + " === 'string' ? Number(" + value + ") : "
			return "(" + onlyText + value + ")", done || endsWith("typeof ", onlyText)
		}
		return "Number(" + value + ")", done
	case jsontree.Bool:
		if strings.HasPrefix(strings.TrimSpace(after), "??") {
			return "", false
		}
		return "(String(" + value + ") === 'true')", endsWith("String(")
	default:
		return "", false
	}
}

// operations patches each text from its end, so that the places before a patch stay where they are.
func (r *rewriting) operations() (ops []edit.Operation) {
	for _, t := range r.node.texts {
		splices := r.splices[t]
		if len(splices) == 0 {
			continue
		}
		slices.SortFunc(splices, func(a, b splice) int { return b.start - a.start })
		op := edit.Operation{Type: "patchNodeField", NodeName: r.node.name, FieldPath: t.path.String()}
		value := t.value
		for _, s := range splices {
			op.Patches = append(op.Patches, patchOf(value, s.start, s.end, s.with))
			value = value[:s.start] + s.with + value[s.end:]
		}
		ops = append(ops, op)
	}
	return ops
}
