package rehearse

import (
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/analysis/itemshape"
	"github.com/sluice-mcp/sluice/internal/analysis/sample"
	"github.com/sluice-mcp/sluice/internal/base/lazy"
	"github.com/sluice-mcp/sluice/internal/base/walk"
	"github.com/sluice-mcp/sluice/internal/model/nodefacts"
)

// origins says, for each node that ran, on which made-up outputs its own depends. A value that stems from one raises no problem.
type origins map[place][]string

var readsInput = lazy.Regexp(`\$(json|input|binary|data|items?)\b|\bitems?\b`)

// read lists the nodes whose items a script of the node reads.
func (at place) read(script itemshape.Script) (from []place) {
	if readsInput().MatchString(strings.ReplaceAll(script.Code, ").item", "")) {
		from = at.inputs()
	}
	for _, reference := range script.NodeRefs() {
		if n := at.byName[reference.Name]; n != nil {
			from = append(from, place{at.scope, n})
		}
	}
	if root := at.node.root; root != nil && strings.Contains(strings.ToLower(script.Code), "$fromai") {
		from = append(from, place{at.scope, root})
	}
	return from
}

// isGiven reports whether the scenario says what a node gives, whatever it gets.
func (s *session) isGiven(at place, answered map[place]bool) bool {
	if pin, pinned := at.pins[at.node.Name()]; pinned {
		// A pin for each item has what the node passes on or writes, too.
		return pin.Each == nil
	}
	return answered[at] && at.node.Items() == nodefacts.NewItems && at.swallowed() == nil
}

// answered has the nodes that did nothing but ask a service or a model, which answered well.
func (s *session) answered() map[place]bool {
	well := map[place]bool{}
	for _, e := range s.effects {
		if how := e.at.node.how; how == nodefacts.Requests || how == nodefacts.Prompts {
			soFar, seen := well[e.at]
			well[e.at] = (soFar || !seen) && (e.Request == nil || strings.HasPrefix(e.Answered, "2"))
		}
	}
	return well
}

// sources lists the nodes on whose output a node works.
func (s *session) sources(at place) (from []place) {
	if !at.node.BuildsItems() {
		from = at.inputs()
	}
	for _, script := range at.node.Scripts {
		from = append(from, at.read(script)...)
	}
	if root := at.node.root; root != nil {
		from = append(from, place{at.scope, root})
	}
	return from
}

func (s *session) origins() origins {
	all := origins{}
	dependants := map[place][]place{}
	var queue []place
	answered := s.answered()
	for _, sc := range s.scopes {
		for _, n := range sc.nodes {
			at := place{sc, n}
			if sc.sampled[n.Name()] {
				all[at] = []string{n.Name()}
			} else if s.isGiven(at, answered) {
				continue
			}
			for _, source := range s.sources(at) {
				dependants[source] = append(dependants[source], at)
			}
			for _, script := range n.Scripts {
				all[at] = append(all[at], s.variablesIn(script)...)
			}
			if len(all[at]) > 0 {
				queue = append(queue, at)
			}
		}
		if last := sc.byName[sc.lastNode()]; last != nil && sc.caller != nil {
			dependants[place{sc, last}] = append(dependants[place{sc, last}], *sc.caller)
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		for _, dependant := range dependants[queue[0]] {
			if merged := union(all[dependant], all[queue[0]]); len(merged) > len(all[dependant]) {
				all[dependant] = merged
				queue = append(queue, dependant)
			}
		}
	}
	return all
}

// cycle lists the nodes that a node leads to and that lead back to it.
func (at place) cycle() (cycle []place) {
	before := map[*sample.Node][]*sample.Node{}
	for n := range at.node.reach() {
		for _, next := range n.Next {
			before[next] = append(before[next], n)
		}
	}
	within := walk.Reached(before[at.node.Node], walk.Along(before))
	for _, n := range at.nodes {
		if within[n.Node] {
			cycle = append(cycle, place{at.scope, n})
		}
	}
	return cycle
}

// variablesIn lists the made-up variables that a script reads.
func (s *session) variablesIn(script itemshape.Script) []string {
	return slices.DeleteFunc(slices.Clone(s.madeUpVariables), func(name string) bool { return !strings.Contains(script.Code, name) })
}

// maxOrigins is as many pins as a caller can sensibly be asked for.
const maxOrigins = 5

func union(names, more []string) []string {
	names = slices.Clip(names)
	for _, name := range more {
		if len(names) < maxOrigins && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// of names the made-up outputs that any of the nodes depend on.
func (o origins) of(places ...place) (names []string) {
	for _, at := range places {
		names = union(names, o[at])
	}
	return names
}

// fieldsAreReal reports whether the names of the top fields of a node's items are the workflow's own, whatever their values.
func (o origins) fieldsAreReal(at place, depth int) bool {
	switch {
	case len(o[at]) == 0:
		return true
	case at.swallowed() != nil:
		return false
	case at.node.BuildsItems() || at.node.how == nodefacts.Prompts && at.node.NamesOwnFields():
		return true
	case at.node.Items() != nodefacts.SameItems || at.sampled[at.node.Name()] || depth > maxDepth:
		return false
	}
	return !slices.ContainsFunc(at.inputs(), func(input place) bool { return !o.fieldsAreReal(input, depth+1) })
}
