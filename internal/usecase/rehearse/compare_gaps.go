package rehearse

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/analysis/sample"
	"github.com/sluice-mcp/sluice/internal/base/suggest"
	"github.com/sluice-mcp/sluice/internal/base/walk"
	"github.com/sluice-mcp/sluice/internal/model/nodefacts"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
)

// This file finds the changes about which scenarios or past runs that do not differ prove nothing.

// note marks the changed nodes whose work a trial would have shown: they ran, and nothing after them was replaced or broke.
func (s *side) note(t trial) {
	s.coverage = append(s.coverage, t.decidedCoverage())
	reached := t.reached()
	for key, at := range reached {
		for output, items := range outputsOf(at.Data, at.node.Name()) {
			s.gave[Branch{Node: key, Output: output}] = s.gave[Branch{Node: key, Output: output}] || len(items) > 0
		}
	}
	if !t.Ended() && !s.failsOnPurpose(t) {
		return
	}
	hiding := slices.Collect(maps.Keys(t.Coverage.NotRun))
	for _, a := range t.situation.answers {
		if s.pinsLogic(a) {
			hiding = append(hiding, a.node)
		}
	}
	for _, key := range s.changed {
		at, isReached := reached[key]
		if !isReached || s.covered[key] {
			continue
		}
		after := at.node.reach()
		s.covered[key] = !slices.ContainsFunc(hiding, func(name string) bool { return s.nodes[name] != nil && after[s.nodes[name].Node] })
	}
}

// gaps says of the changed nodes why the scenarios prove nothing about them.
func (s *side) gaps(other *side, into map[string]string) {
	untaken := together(s.coverage).Untaken
	known := other.constantsOfChange(s)
	for _, key := range s.reordered() {
		if n := s.nodes[key]; n != nil && s.isLive[n.Node] {
			into[key] = "its branches run in another order, which shows once items take several of them"
		}
	}
	relinked, overtaken := s.relinked(), s.overtaken()
	for _, key := range s.changed {
		n, counterpart := s.nodes[key], other.nodes[s.inOther[key]]
		why := ""
		switch {
		case n.how == nodefacts.CannotRun:
			why = "it cannot run, as " + n.whyNot
		case !s.covered[key] && len(s.paths) > 0 && !slices.ContainsFunc(s.paths, trial.Ended):
			why = "no scenario ran to its end: " + strings.TrimSuffix(s.paths[0].Message, ".")
		case !s.covered[key]:
			why = fmt.Sprintf("no %s went through it and all that follows it", s.trialName)
		case s.diverged[key] != "":
			why = fmt.Sprintf("it gives later nodes another %q", s.diverged[key])
		case slices.ContainsFunc(untaken, func(b Branch) bool { return b.Node == key }):
			why = fmt.Sprintf("no %s took one of its branches", s.trialName)
		case counterpart != nil && n.comparedAsTrigger() && counterpart.comparedAsTrigger():
			// Its times, or the requests that it takes, have been compared.
		case n.comparedBySettings() && counterpart != nil && !n.isOfKind(counterpart):
			why = "its type or version changed, and its own code does not run in a rehearsal"
		case counterpart != nil && (s.planOf(n) == s.root) == (other.planOf(counterpart) == other.root) && n.isInLoop() != counterpart.isInLoop():
			why = "it is part of a loop in only one version, which shows once there are several rounds"
		case n.usesStaticData():
			why = "it uses static data, which shows only in a later run"
		case s.caveats[key] != "":
			why = "its new version may behave differently: " + s.caveats[key]
		default:
			why = cmp.Or(s.unshown(key, except(s.constants(n, counterpart), known)), relinked[key], overtaken[key])
		}
		if why != "" {
			into[key] = why
		}
	}
}

// provesNothing ends a sentence about trials with the nodes that have gaps, and gives the first one's reason.
func provesNothing(gaps map[string]string) string {
	names := slices.Sorted(maps.Keys(gaps))
	return fmt.Sprintf("prove nothing about %s. For %q, %s.", suggest.List(names), names[0], gaps[names[0]])
}

// unshown words the first of a node's own constants, or else a term that only it has. It is "" if there is none.
func (s *side) unshown(key string, constants []string) string {
	own := cmp.Or(cmp.Or(constants...), s.ownTerm(key))
	if own == "" {
		return ""
	}
	return fmt.Sprintf("only one version has %s, and no %s shows what that does", own, s.trialName)
}

// link is a connection, with the keys that its nodes have in one version.
type link struct {
	from     Branch
	to, kind string
	input    int
}

func (s *side) links() (all []link) {
	for _, p := range s.known {
		for _, edge := range p.Edges() {
			if from, to := p.byName[edge.From], p.byName[edge.To]; from != nil && to != nil && !from.Disabled() {
				all = append(all, link{Branch{Node: s.keyOf(p, from), Output: edge.Output}, s.keyOf(p, to), edge.Type, edge.Input})
			}
		}
	}
	return all
}

// relinked says of the nodes with a link that only this version has why the scenarios do not show what it does.
func (s *side) relinked() map[string]string {
	why := map[string]string{}
	inputs := map[link][]int{}
	for _, theirs := range s.opposite.links() {
		ends := link{from: theirs.from, to: theirs.to, kind: theirs.kind}
		inputs[ends] = append(inputs[ends], theirs.input)
	}
	for _, own := range s.links() {
		theirs := inputs[link{from: Branch{Node: s.inOther[own.from.Node], Output: own.from.Output}, to: s.inOther[own.to], kind: own.kind}]
		switch {
		case slices.Contains(theirs, own.input):
		case len(theirs) > 0:
			why[own.to] = fmt.Sprintf("%q now comes in at another of its inputs", own.from.Node)
		case own.kind == workflow.Main && s.isLive[s.nodes[own.from.Node].Node] && !s.gave[own.from]:
			why[own.to] = fmt.Sprintf("only one version links it to output %d of %q, which no %s took", own.from.Output, own.from.Node, s.trialName)
		}
	}
	return why
}

// overtaken says of the nodes that come after a piece of logic in only one version which that is. A limit before a
// sort is not a sort before a limit, though both keep their settings.
func (s *side) overtaken() map[string]string {
	why := map[string]string{}
	other := s.opposite
	for _, p := range s.known {
		for _, logic := range p.nodes {
			key := s.keyOf(p, logic)
			counterpart := other.nodes[s.inOther[key]]
			if counterpart == nil || logic.how != nodefacts.Computes || logic.root != nil || len(s.termsOf(key)) == 0 {
				continue
			}
			var here, there map[*sample.Node]bool
			for _, later := range s.changed {
				theirs := other.nodes[s.inOther[later]]
				if theirs == nil || s.wording.blurred && other.planOf(theirs) != other.planOf(counterpart) {
					continue
				}
				if here == nil {
					here, there = logic.reach(), counterpart.reach()
				}
				if here[s.nodes[later].Node] && !there[theirs.Node] {
					why[later] = fmt.Sprintf("it comes after %q in only one version, and no %s shows what that does", key, s.trialName)
				}
			}
		}
	}
	return why
}

func (n *node) isInLoop() bool {
	return walk.Reached(n.Next, func(from *sample.Node) []*sample.Node { return from.Next })[n.Node]
}

func (st *Stage) planOf(n *node) *plan {
	return st.known[slices.IndexFunc(st.known, func(p *plan) bool { return p.byName[n.Name()] == n })]
}

// calleeSettings finds a sub-workflow's setting that differs. The sub-workflows are matched by their triggers.
func (s *side) calleeSettings() (all []Difference) {
	for _, p := range s.known[1:] {
		for _, n := range p.nodes {
			theirs := s.opposite.nodes[s.inOther[s.keyOf(p, n)]]
			if theirs != nil && n.Entrance() == nodefacts.SubWorkflow && s.opposite.planOf(theirs) != s.opposite.root {
				what := fmt.Sprintf("the settings of the sub-workflow %q", p.Name())
				all = append(all, s.valueDifferences(n.Name(), "settings", what, s.opposite.planOf(theirs).unseenSettings(), p.unseenSettings())...)
			}
		}
	}
	return all
}
