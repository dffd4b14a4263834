package catalog

import (
	"slices"
	"strings"
	"sync"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
)

// Properties is the list of parameters at one level of a node.
type Properties struct {
	// source is the JSON of a nested level. Most of those are never opened, so it is read on first use.
	source string
	read   sync.Once
	list   []*Property

	once  sync.Once
	slots map[string]int // a name's place among the distinct names
	steps []step
	// validateTypes holds by slot the type that some property of the name is checked against.
	validateTypes []string
}

// List returns the properties in the order of their declaration. The slice is not a copy.
func (ps *Properties) List() []*Property {
	ps.read.Do(func() {
		if ps.source != "" {
			ps.list = newReader().properties(jsontree.NewCursor(ps.source)).list
		}
	})
	return ps.list
}

// step is one turn of n8n's resolution.
type step struct {
	property *Property
	slot     int
	// shared is set when several properties have this name.
	shared bool
	// gates are the slots that the leading Show conditions test, as far as these name a sibling.
	gates []int
}

// ruledOut reports whether a plain choice, such as the resource, hides the property. That settles
// most of a large node's properties without a look-up by name.
func (s *step) ruledOut(simple []*jsontree.Value) bool {
	for i, slot := range s.gates {
		if !simple[slot].Is(jsontree.String) || IsExpression(simple[slot]) {
			return false
		}
		if !s.property.Display.Show[i].Matches(simple[slot : slot+1]...) {
			return true
		}
	}
	return false
}

func (ps *Properties) gatesOf(d *Display) (gates []int) {
	if n := len(ps.steps); n > 0 && ps.steps[n-1].property.Display == d {
		return ps.steps[n-1].gates
	}
	for i := 0; d != nil && i < len(d.Show); i++ {
		slot, sibling := ps.slots[d.Show[i].Key]
		if !sibling || strings.IndexAny(d.Show[i].Key, "@/") == 0 {
			break
		}
		gates = append(gates, slot)
	}
	return gates
}

// Declares reports whether some property has the name, whatever its conditions.
func (ps *Properties) Declares(name string) bool {
	ps.prepare()
	_, ok := ps.slots[name]
	return ok
}

// Named returns the properties that have the name, whatever their conditions.
func (ps *Properties) Named(name string) []*Property {
	var named []*Property
	for _, p := range ps.List() {
		if p.Name == name {
			named = append(named, p)
		}
	}
	return named
}

// Steers reports whether the value of this name decides if some property at this level applies.
func (ps *Properties) Steers(name string) bool {
	tests := func(c Condition) bool { return strings.TrimPrefix(c.Key, "/") == name }
	return slices.ContainsFunc(ps.List(), func(p *Property) bool {
		return p.Display != nil && (slices.ContainsFunc(p.Display.Show, tests) || slices.ContainsFunc(p.Display.Hide, tests))
	})
}

// prepare works out n8n's order: every property in turn, and then once more each whose name
// depends on a name that had not come up yet.
func (ps *Properties) prepare() {
	ps.once.Do(func() {
		ps.slots = make(map[string]int, len(ps.List()))
		var first, count []int
		for i, p := range ps.List() {
			if _, known := ps.slots[p.Name]; !known {
				ps.slots[p.Name] = len(first)
				first = append(first, i)
				count = append(count, 0)
			}
			count[ps.slots[p.Name]]++
		}
		// settled is the place of the last-declared name that any property of this name looks at.
		settled := make([]int, len(first))
		ps.validateTypes = make([]string, len(first))
		for _, p := range ps.List() {
			if p.ValidateType != "" {
				ps.validateTypes[ps.slots[p.Name]] = p.ValidateType
			}
			if p.Display == nil {
				continue
			}
			for _, conditions := range [][]Condition{p.Display.Show, p.Display.Hide} {
				for _, condition := range conditions {
					if other, known := ps.slots[condition.Key]; known {
						settled[ps.slots[p.Name]] = max(settled[ps.slots[p.Name]], first[other]+1)
					}
				}
			}
		}
		var again []step
		ps.steps = make([]step, 0, len(ps.List()))
		for i, p := range ps.List() {
			slot := ps.slots[p.Name]
			s := step{property: p, slot: slot, shared: count[slot] > 1, gates: ps.gatesOf(p.Display)}
			ps.steps = append(ps.steps, s)
			if i < settled[slot] {
				again = append(again, s)
			}
		}
		ps.steps = append(ps.steps, again...)
	})
}
