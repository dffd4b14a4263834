package rehearse

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/sluice-mcp/sluice/internal/analysis/sample"
	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/suggest"
	"github.com/sluice-mcp/sluice/internal/format/scenario"
)

// Likeness is what a comparison of two versions comes to.
type Likeness string

// The results of a comparison.
const (
	Same    Likeness = "same"
	Differs Likeness = "differs"
	// NotProved says that no scenario differed, but that they do not cover all that changed.
	NotProved Likeness = "notProved"
)

// VersionComparison is how two versions of a workflow behave in the same scenarios.
type VersionComparison struct {
	Result Likeness `json:"result"`
	// Verdict is passed for the same, suspect for a difference, and else incomplete.
	Verdict Verdict `json:"verdict"`
	Message string  `json:"message"`
	// Different counts the scenarios that differ, out of Tried.
	Tried       int               `json:"tried"`
	Different   int               `json:"different"`
	Differences []ShownDifference `json:"differences"`
	// More counts the groups of differences that are left out.
	More int `json:"moreDifferences,omitzero"`
	// Changed names the nodes that are not as they were, and NotCovered says of some why the scenarios prove nothing about them.
	Changed    []string          `json:"changed"`
	NotCovered map[string]string `json:"notCovered,omitzero"`
	Coverage   Coverage          `json:"coverage"`
	Engine     string            `json:"engine"`
}

// ShownDifference is a group of differences. The first few have the input of their example.
type ShownDifference struct {
	DifferenceGroup
	Input *scenario.Written `json:"input,omitzero"`
}

const (
	shownInputs = 3
	// A changed node is aimed at from so many paths, with at most maxProbes scenarios from each.
	probedPaths = 3
	maxProbes   = 20
)

// side is one of the two versions of a comparison.
type side struct {
	*explorer
	// opposite is the other version, and inOther gives the keys of this one's nodes there.
	opposite *side
	inOther  map[string]string
	changed  []string
	// trialName is what messages call a trial: a scenario, or a run.
	trialName string
	// covered has the changed nodes whose work could be seen in some scenario.
	covered map[string]bool
	// diverged has those that gave a later node another value, with the field's name.
	diverged map[string]string
	coverage []Coverage
	// gave has the outputs that gave an item in some scenario.
	gave   map[Branch]bool
	isLive map[*sample.Node]bool

	// worded has the nodes from which terms are read, and terms those that have been read.
	worded  map[string]*node
	terms   map[string][]term
	wording wording
	// caveats says of upgraded nodes what they may now do differently.
	caveats map[string]string
}

// newSides readies two versions for a comparison. Each has the budget to find its paths.
func newSides(ctx context.Context, earlier, later *Stage, given scenario.Written, now time.Time, budget time.Duration) (before, after *side, err error) {
	after = &side{explorer: later.explorer(ctx, given, now, budget), inOther: counterparts(later, earlier), changed: Changed(earlier, later)}
	before = &side{explorer: earlier.explorer(ctx, given.Renamed(after.inOther), now, budget), inOther: map[string]string{}, changed: Changed(later, earlier)}
	for key, old := range after.inOther {
		before.inOther[old] = key
	}
	after.opposite, before.opposite = before, after
	workedOut := map[readField]bool{}
	for _, s := range []*side{after, before} {
		s.trialName = "scenario"
		s.aside = s.asideFromChange()
		s.covered = map[string]bool{}
		s.diverged = map[string]string{}
		s.gave = map[Branch]bool{}
		s.isLive = s.live()
		s.worded = maps.Clone(s.nodes)
		s.terms = map[string][]term{}
		s.caveats = map[string]string{}
		s.wording.blurred = len(before.known) != len(after.known)
		s.wording.workedOut = workedOut
	}
	after.wording.nameOf = func(name string) string { return name }
	before.wording.nameOf = func(name string) string { return cmp.Or(before.inOther[name], name) }
	if err := before.wordAsOpposite(); err != nil {
		return nil, nil, err
	}
	before.noteWorkedOut()
	after.noteWorkedOut()
	return before, after, nil
}

// pair is one scenario, as each side knows it, and what differed in it.
type pair struct {
	before, after situation
	differences   []Difference
	ran           bool
}

// Compare runs two versions in the scenarios that it derives from both, with the same answers and the same clock.
// The given scenario, which may be empty, names the nodes of the later version.
func Compare(ctx context.Context, earlier, later *Stage, given scenario.Written) (*VersionComparison, error) {
	now, budget := frozenClock(), cmp.Or(later.rehearser.ExploreTime, DefaultExploreTime)
	before, after, err := newSides(ctx, earlier, later, given, now, budget/2)
	if err != nil {
		return nil, err
	}
	sides := []*side{after, before}
	if err := later.rehearser.Each(ctx, len(sides), func(_ context.Context, i int) error { return sides[i].walk() }); err != nil {
		return nil, err
	}
	before.maxSteps = max(before.maxSteps, after.maxSteps)
	after.maxSteps = before.maxSteps
	pairs := pairsOf(before, after)
	deadline := time.Now().Add(budget)
	var mu sync.Mutex
	err = later.rehearser.Each(ctx, len(pairs), func(ctx context.Context, i int) error {
		if time.Now().After(deadline) {
			return nil
		}
		was, is, err := pairs[i].run(ctx, before, after)
		if err != nil {
			return err
		}
		mu.Lock()
		defer mu.Unlock()
		before.note(was)
		after.note(is)
		after.noteDivergence(was, is)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return concludeComparison(before, after, pairs), nil
}

// translate gives a situation the other version's keys. ok is false if it pins logic that the other does not have.
func (s *side) translate(own situation) (other situation, ok bool) {
	other = situation{when: own.when, trigger: s.inOther[own.trigger]}
	for _, a := range own.answers {
		if s.inOther[a.node] == "" && (s.pinsLogic(a) || s.pinsKnownCall(a)) {
			return other, false
		}
		if a.kind == triggerAnswer {
			a = s.asOtherTimerGives(a)
		}
		a.node = s.inOther[a.node]
		if a.node != "" {
			other.answers = append(other.answers, a)
		}
	}
	return other, true
}

// asOtherTimerGives swaps the fields that a timer gives for those of the other version's, if that is of another type.
// With the same item, no scenario would show that a Schedule Trigger gives fields which a Cron did not.
func (s *side) asOtherTimerGives(a answer) answer {
	own, other := s.nodes[a.node], s.opposite.nodes[s.inOther[a.node]]
	if other == nil || own.Type() == other.Type() || !own.isTimer() || !other.isTimer() || !a.json().Is(jsontree.Object) {
		return a
	}
	json := a.json().Pick(except(a.json().Keys(), s.described(own).Keys())...).Clone()
	for name, value := range s.opposite.described(other).Members() {
		json.Set(name, value)
	}
	return a.withJSON(json)
}

// run rehearses both versions. Whatever had to be made up for the first is given to the second.
func (p *pair) run(ctx context.Context, before, after *side) (was, is trial, err error) {
	was, err = before.rehearse(ctx, p.before)
	if err != nil {
		return was, is, err
	}
	if fixed, ok := before.translate(was.fixed()); ok {
		// A pin takes the place of a workflow's call, which the second would then seem not to make.
		p.after = p.after.with(slices.DeleteFunc(fixed.answers, func(a answer) bool {
			return a.kind == itemAnswer && after.nodes[a.node] != nil && after.nodes[a.node].CallsWorkflow()
		})...)
	}
	is, err = after.rehearse(ctx, p.after)
	if err != nil {
		return was, is, err
	}
	p.ran = true
	// Two runs that were both cut off differ only in how far each came.
	if was.Execution.Status != "canceled" || is.Execution.Status != "canceled" {
		p.differences = Differences(was.Rehearsal, is.Rehearsal)
	}
	return was, is, nil
}

// smallest is the later version's situation without the fields and answers that nothing reads, if it still shows a difference.
func (p pair) smallest(before, after *side, d Difference) situation {
	small := pair{after: p.after}
	small.after.answers = nil
	for _, a := range p.after.answers {
		a = after.withoutUnread(a)
		if a.kind != itemAnswer || a.json().Len() > 0 || after.pinsLogic(a) {
			small.after.answers = append(small.after.answers, a)
		}
	}
	shown := small.after
	small.before, _ = after.translate(small.after)
	// If it cannot be run, the whole situation is as good an example as before.
	_, _, err := small.run(after.ctx, before, after)
	if err != nil || !slices.ContainsFunc(small.differences, func(other Difference) bool { return other.Says == d.Says }) {
		return p.after
	}
	return shown
}

// ownTriggers lists the triggers that only this version starts at.
func (s *side) ownTriggers(other *side, where, says string) (all []Difference) {
	for _, name := range s.root.names((*node).starts) {
		if !other.root.byName[s.inOther[name]].isStart() {
			all = append(all, Difference{Node: name, Where: where, Says: says + strconv.Quote(name)})
		}
	}
	return all
}

func concludeComparison(before, after *side, pairs []pair) *VersionComparison {
	c := &VersionComparison{Changed: append([]string{}, after.changed...), Differences: []ShownDifference{}, Coverage: together(after.coverage), Engine: after.paths[0].Engine}
	for _, key := range before.changed {
		if !slices.Contains(c.Changed, before.inOther[key]) {
			c.Changed = append(c.Changed, cmp.Or(before.inOther[key], key))
		}
	}
	var groups DifferenceGroups
	groups.Add("", slices.Concat(after.ownTriggers(before, WhereAdded, "it now starts at "), before.ownTriggers(after, WhereRemoved, "it no longer starts at ")))
	groups.Add("", after.calleeSettings())
	for i, p := range pairs {
		c.Tried += oneIf(p.ran)
		c.Different += oneIf(len(p.differences) > 0)
		groups.Add(strconv.Itoa(i), p.differences)
	}
	var listed []DifferenceGroup
	listed, c.More = groups.List()
	for _, group := range listed {
		shown := ShownDifference{DifferenceGroup: group}
		if i, err := strconv.Atoi(group.Example); err == nil {
			shown.Example = pairs[i].after.when
			if len(c.Differences) < shownInputs {
				shown.Input = new(after.written(after.given, pairs[i].smallest(before, after, group.Difference)))
			}
		}
		c.Differences = append(c.Differences, shown)
	}
	gaps := map[string]string{}
	before.gaps(after, gaps)
	after.gaps(before, gaps)
	if len(gaps) > 0 && len(c.Differences) == 0 {
		c.NotCovered = gaps
	}
	c.judge(c.Tried < len(pairs))
	return c
}

func (c *VersionComparison) judge(cutShort bool) {
	switch {
	case len(c.Differences) > 0:
		c.Result = Differs
		c.Verdict = Suspect
		c.Message = fmt.Sprintf("They differ in %d of %d scenarios: %s.", c.Different, c.Tried, strings.TrimSuffix(c.Differences[0].Says, "."))
	case len(c.NotCovered) > 0:
		c.Result = NotProved
		c.Verdict = Incomplete
		c.Message = fmt.Sprintf("They are the same in %d scenarios, but those %s", c.Tried, provesNothing(c.NotCovered))
	case cutShort:
		c.Result = NotProved
		c.Verdict = Incomplete
		c.Message = fmt.Sprintf("They are the same in %d scenarios, but the time ran out before the rest.", c.Tried)
	case len(c.Changed) == 0:
		c.Result = Same
		c.Verdict = Passed
		c.Message = fmt.Sprintf("They are the same in %d scenarios, and no node's logic has changed.", c.Tried)
	default:
		c.Result = Same
		c.Verdict = Passed
		c.Message = fmt.Sprintf("They are the same in %d scenarios, covering the changed nodes %s.", c.Tried, suggest.List(c.Changed))
	}
}

// pinsKnownCall reports whether an answer takes the place of a sub-workflow that could have run.
func (x *explorer) pinsKnownCall(a answer) bool {
	n := x.nodes[a.node]
	if n == nil || n.Call().ID == "" {
		return false
	}
	callee, _ := x.findPlan(x.ctx, n.Call().ID) // one that cannot be read could not have run
	return callee != nil
}
