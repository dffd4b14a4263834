package suite

import (
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/base/suggest"
	"github.com/sluice-mcp/sluice/internal/base/yamltree"
	"github.com/sluice-mcp/sluice/internal/format/scenario"
)

const maxFaults = 20

// reader checks a suite's tree, and goes on after a fault. A tree that came from no file has no path or lines.
type reader struct {
	yamltree.Document
	path string
	// mayBeEmpty lets a suite have no case.
	mayBeEmpty bool
}

// From reads a suite that is already a tree.
func From(tree *jsontree.Value) (*Suite, error) {
	r := &reader{}
	s := r.suite(tree)
	return s, r.err()
}

// CaseFrom reads one case.
func CaseFrom(tree *jsontree.Value) (*Case, error) {
	r := &reader{}
	c := r.oneCase(tree)
	return c, r.err()
}

func (r *reader) err() error {
	if r.Faults == nil {
		return nil
	}
	return problem.New(problem.InvalidArguments, "%s", r.Report(r.path, maxFaults))
}

// object checks that a value, if it is there, has keys: only the known ones, if any are given.
func (r *reader) object(v *jsontree.Value, what string, known ...string) {
	if v != nil && !v.Is(jsontree.Object) {
		r.Refuse(v, "%s must hold keys with values, such as key: value", what)
	}
	for key, member := range v.Members() {
		if known != nil && !slices.Contains(known, key) {
			r.Refuse(member, "%s has no key %q; its keys are %s.%s", what, key, strings.Join(known, ", "), suggest.DidYouMean(key, known))
		}
	}
}

func (r *reader) list(v *jsontree.Value, what string) []*jsontree.Value {
	if v != nil && !v.Is(jsontree.Array) {
		r.Refuse(v, "%s must be a list", what)
	}
	return v.Items()
}

func (r *reader) text(v *jsontree.Value, what string) string {
	if v != nil && strings.TrimSpace(v.Text()) == "" {
		r.Refuse(v, "%s must be text", what)
	}
	return v.Text()
}

func (r *reader) number(v *jsontree.Value, what string) *int {
	n, ok := v.Int()
	if ok && n >= 0 {
		return &n
	}
	if v != nil {
		r.Refuse(v, "%s must be a whole number, 0 or more", what)
	}
	return nil
}

func (r *reader) pathOf(at *jsontree.Value, text string) jsontree.Path {
	path, err := jsontree.ParsePath(text)
	if err != nil {
		r.Refuse(at, "%v", err)
	}
	return path
}

func (r *reader) suite(tree *jsontree.Value) *Suite {
	r.object(tree, "a suite", "workflow", "cases")
	target := tree.Get("workflow")
	r.object(target, "workflow", "id", "name", "file")
	s := &Suite{ID: r.text(target.Get("id"), "id"), Name: r.text(target.Get("name"), "name"), File: r.text(target.Get("file"), "file")}
	if target.Pick("id", "name", "file").Len() != 1 {
		r.Refuse(target, "the suite needs workflow: {file: …}, {name: …} or {id: …}, and only one of them")
	}
	if r.mayBeEmpty && tree.Get("cases").Is(jsontree.Null) {
		return s
	}
	cases := r.list(tree.Get("cases"), "cases")
	if len(cases) == 0 && !r.mayBeEmpty || len(cases) > MaxCases {
		r.Refuse(tree.Get("cases"), "the suite has %d cases; it needs 1 to %d", len(cases), MaxCases)
		return s
	}
	named := map[string]bool{}
	for _, source := range cases {
		c := r.oneCase(source)
		if c.Name != "" && named[c.Name] {
			r.Refuse(source.Get("name"), "an earlier case is also called %q", c.Name)
		}
		named[c.Name] = true
		s.Cases = append(s.Cases, c)
	}
	return s
}

// shortKeys gives a case's own spelling of two of a scenario's keys. It takes either.
var shortKeys = [][2]string{{"trigger", "triggerNodeName"}, {"pins", "pinData"}}

var caseKeys = slices.Concat([]string{"name", "expect", "ignore", "trigger", "pins"}, scenario.Keys)

func (r *reader) oneCase(v *jsontree.Value) *Case {
	r.object(v, "a case", caseKeys...)
	c := &Case{Name: r.text(v.Get("name"), "name"), Scenario: r.scenario(v), Source: v}
	if !v.Has("name") {
		r.Refuse(v, "the case needs a name")
	}
	for _, path := range r.list(v.Get("ignore"), "ignore") {
		c.ignore = append(c.ignore, r.pathOf(path, path.Text()))
	}
	r.expect(c, v.Get("expect"))
	return c
}

func (r *reader) scenario(v *jsontree.Value) scenario.Scenario {
	parts := v.Pick(scenario.Keys...)
	for _, keys := range shortKeys {
		short, long := keys[0], keys[1]
		if v.Has(short) && v.Has(long) {
			r.Refuse(v.Get(long), "%s is another name for %s; give one of them", long, short)
		}
		if v.Has(short) {
			parts.Set(long, v.Get(short))
		}
	}
	for _, key := range []string{"triggerNodeName", "message", "now"} {
		r.text(parts.Get(key), key)
	}
	for _, key := range []string{"pinData", "headers", "vars", "env"} {
		r.object(parts.Get(key), key)
	}
	whole, err := scenario.From(parts).Parse()
	if err != nil {
		r.Refuse(faultyPart(parts), "%s", problem.From(err).Message)
	}
	return whole
}

// faultyPart finds the value for which a scenario is refused, so that the message can name its line.
func faultyPart(parts *jsontree.Value) *jsontree.Value {
	for node, pin := range parts.Get("pinData").Members() {
		if _, err := scenario.ParsePin(node, pin); err != nil {
			return pin
		}
	}
	for key, part := range parts.Members() {
		if _, err := scenario.From(parts.Pick(key)).Parse(); err != nil {
			return part
		}
	}
	return parts
}
