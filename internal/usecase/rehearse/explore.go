package rehearse

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/sluice-mcp/sluice/internal/analysis/diagnose"
	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/base/suggest"
	"github.com/sluice-mcp/sluice/internal/format/scenario"
	"github.com/sluice-mcp/sluice/internal/model/nodefacts"
)

// Exploration is what went wrong in the scenarios that Sluice derived for a workflow.
type Exploration struct {
	// Verdict is the worst of the scenarios'.
	Verdict Verdict `json:"verdict"`
	Message string  `json:"message"`
	// Scenarios has one finding for each cause, the most harmful first.
	Scenarios []Finding `json:"scenarios"`
	Tried     int       `json:"tried"`
	Coverage  Coverage  `json:"coverage"`
	// BranchesByPins counts the covered branches for which no input was found, so that a node before them was pinned.
	BranchesByPins int      `json:"branchesByPins,omitzero"`
	Notes          []string `json:"notes,omitzero"`
	Engine         string   `json:"engine"`
}

// The bounds of an exploration. Its time runs from the end of the first rehearsal, and one that has begun is seen through.
const (
	DefaultExploreTime = 10 * time.Second
	maxVariations      = 400
	shownFindings      = 12
)

// explorer derives the scenarios of one workflow.
type explorer struct {
	*Stage
	ctx      context.Context
	given    scenario.Written
	now      time.Time
	nodes    map[string]*node
	budget   time.Duration
	deadline time.Time
	maxSteps int
	// aside names the nodes whose branches are not sought, and whose answers are not varied.
	aside map[string]bool

	// paths are the trials that came to something new, the first of each trigger among them.
	paths []trial
	// taken has the branches that items took, and whether that needed a pin on logic.
	taken    map[Branch]bool
	attempts map[Branch]int
	reached  map[string]bool
	// reachedUnpinned has the nodes to which a path came with no pin on logic.
	reachedUnpinned map[string]bool
	// seen has the scenarios that have been run, as JSON.
	seen  map[string]bool
	tried int
	// spelling is the text of all parameters, once that has been needed.
	spelling string
	// cutShort is set if a bound left something untried.
	cutShort bool
}

func (st *Stage) explorer(ctx context.Context, given scenario.Written, now time.Time, budget time.Duration) *explorer {
	return &explorer{
		Stage: st, ctx: ctx, given: given, now: now, nodes: st.nodesByKey(), budget: budget,
		taken: map[Branch]bool{}, attempts: map[Branch]int{}, reached: map[string]bool{}, reachedUnpinned: map[string]bool{}, seen: map[string]bool{},
	}
}

// Explore rehearses the subject in scenarios that it derives from the given one, which may be empty.
func (st *Stage) Explore(ctx context.Context, given scenario.Written) (*Exploration, error) {
	x := st.explorer(ctx, given, frozenClock(), cmp.Or(st.rehearser.ExploreTime, DefaultExploreTime))
	if err := x.walk(); err != nil {
		return nil, err
	}
	var found findings
	for _, path := range x.paths {
		found.add(x.judgePath(path)...)
	}
	if err := x.vary(&found); err != nil {
		return nil, err
	}
	e := &Exploration{Verdict: Passed, Scenarios: []Finding{}, Engine: x.paths[0].Engine}
	ranked := found.ranked()
	for _, f := range ranked[:min(len(ranked), shownFindings)] {
		smallest, err := x.shrink(f)
		if err != nil {
			return nil, err
		}
		f.Input = st.written(given, smallest)
		f.Message += f.aboutOtherFields()
		e.Scenarios = append(e.Scenarios, f.Finding)
	}
	for _, f := range ranked {
		e.Verdict = Worse(e.Verdict, f.Verdict)
	}
	e.Tried = x.tried
	e.Coverage, e.BranchesByPins = x.coverage()
	e.summarize(len(ranked), x.cutShort)
	if gap := x.gap(e.Coverage); gap != "" {
		e.Verdict = Worse(e.Verdict, Incomplete)
		e.Notes = append(e.Notes, gap+" Give data or pins that lead there.")
	}
	return e, nil
}

// gap says what keeps an exploration from passing though nothing went wrong in it, or is "".
func (x *explorer) gap(c Coverage) string {
	// A tool that no model calls is no gap in the workflow's paths.
	missed := slices.DeleteFunc(slices.Clone(c.NotReached), func(name string) bool { return x.nodes[name].root != nil })
	switch {
	case len(missed) > 0:
		return fmt.Sprintf("No scenario came to %s.", suggest.List(missed))
	case !slices.ContainsFunc(x.paths, trial.Ended):
		return "No scenario ran to its end."
	}
	return ""
}

// frozenClock is the time of all rehearsals of one call. Being a whole hour, it mostly serves the next call too.
func frozenClock() time.Time { return time.Now().Truncate(time.Hour) }

// Worse is the worse of two verdicts.
func Worse(a, b Verdict) Verdict {
	order := []Verdict{Passed, Incomplete, Suspect, Failed}
	return order[max(slices.Index(order, a), slices.Index(order, b))]
}

func (e *Exploration) summarize(causes int, cutShort bool) {
	covered := fmt.Sprintf("%d scenarios, which took %d of %d branches", e.Tried, e.Coverage.Branches.Covered, e.Coverage.Branches.Of)
	e.Message = "Nothing went wrong in " + covered + "."
	if causes > 0 {
		e.Message = fmt.Sprintf("%s went wrong in %s. Rehearse one's input to see all that it sends.", suggest.Count(causes, "thing"), covered)
	}
	if causes > len(e.Scenarios) {
		e.Notes = append(e.Notes, fmt.Sprintf("Only the %d most harmful are shown. Mend those, and explore again.", len(e.Scenarios)))
	}
	if cutShort {
		e.Verdict = Worse(e.Verdict, Incomplete)
		e.Notes = append(e.Notes, "Not every scenario was tried, as an exploration is bounded in time and number. Explore one trigger at a time, or pin a slow node.")
	}
}

func (x *explorer) outOfTime() bool { return !x.deadline.IsZero() && time.Now().After(x.deadline) }

// rehearse runs a situation. It is safe for concurrent use.
func (x *explorer) rehearse(ctx context.Context, s situation) (trial, error) {
	sc, err := x.written(x.given, s).Parse()
	if err != nil {
		return trial{}, err
	}
	sc.Trigger = cmp.Or(s.trigger, sc.Trigger)
	sc.Now = cmp.Or(sc.Now, x.now)
	sc.MaxSteps = x.maxSteps
	sc.MadeUp = map[string]bool{}
	for _, a := range s.answers {
		sc.MadeUp[a.node] = a.madeUp
	}
	session := x.newSession(ctx, sc)
	session.oneOfMany = true
	r, err := session.run()
	if err != nil {
		return trial{}, err
	}
	s.trigger = r.Trigger
	return trial{s, r}, nil
}

// identity is the same for two situations that give the workflow the same.
func (x *explorer) identity(s situation) string {
	written, _ := jsontree.From(x.written(x.given, s)) // it holds only JSON and text
	return string(written.Canonical())
}

// try runs a situation, unless it has been run or the time is up. ran says which.
func (x *explorer) try(s situation) (t trial, ran bool, err error) {
	identity := x.identity(s)
	if x.seen[identity] {
		return t, false, nil
	}
	if x.outOfTime() {
		x.cutShort = true
		return t, false, nil
	}
	x.seen[identity] = true
	x.tried++
	t, err = x.rehearse(x.ctx, s)
	// A guess may not be a scenario at all, such as a pin whose file is a number.
	if problem.Is(err, problem.InvalidArguments) {
		return t, false, nil
	}
	return t, err == nil, err
}

// triggers are those to start at. "" leaves the choice to the rehearsal, as what the caller gave is for one of them.
func (x *explorer) triggers() []string {
	all := x.root.names((*node).starts)
	pinsOne := slices.ContainsFunc(all, x.given.PinData.Has)
	if len(all) == 0 || pinsOne || x.given.TriggerNodeName+x.given.Message != "" || !x.given.Data.Absent() || !x.given.Headers.Absent() {
		return []string{x.given.TriggerNodeName}
	}
	return all
}

// walk finds a path through each branch that it can.
func (x *explorer) walk() error {
	steps := 0
	for _, trigger := range x.triggers() {
		x.tried++
		first, err := x.rehearse(x.ctx, situation{when: "as it is", trigger: trigger})
		if err != nil {
			return err
		}
		x.keep(first)
		for _, runs := range diagnose.RunData(first.Execution.Data).Members() {
			steps += runs.Len()
		}
	}
	x.deadline = time.Now().Add(x.budget)
	// An answer that never changes can keep a loop going for ever. This ends it long before the usual limit would.
	x.maxSteps = min(maxSteps, 300+5*max(steps, len(x.nodes)))
	for i := 0; i < len(x.paths); i++ {
		if err := x.branchFrom(x.paths[i]); err != nil {
			return err
		}
	}
	return nil
}

// keep makes a path of a trial.
func (x *explorer) keep(t trial) {
	x.paths = append(x.paths, t)
	byPin := slices.ContainsFunc(t.situation.answers, x.pinsLogic)
	for key := range t.reached() {
		x.reached[key] = true
		x.reachedUnpinned[key] = x.reachedUnpinned[key] || !byPin
	}
	for _, b := range t.branchesTaken() {
		if was, known := x.taken[b]; !known || was {
			x.taken[b] = byPin
		}
	}
}

// branchesTaken leaves out the branches of a node that did not decide, as it was pinned.
func (t trial) branchesTaken() []Branch {
	return slices.DeleteFunc(slices.Clone(t.Coverage.Taken), func(b Branch) bool {
		_, pinned := t.top.pins[b.Node]
		return pinned
	})
}

// decidedCoverage is the trial's coverage, in which only branchesTaken count as taken. It is for adding up with others.
func (t trial) decidedCoverage() Coverage {
	c := t.Coverage
	c.Untaken = slices.Concat(c.Untaken, c.Taken)
	c.Taken = t.branchesTaken()
	return c
}

// pinsLogic reports whether an answer takes the place of a node's own working.
func (x *explorer) pinsLogic(a answer) bool {
	n := x.nodes[a.node]
	return (a.kind == itemAnswer || a.kind == listAnswer) && a.failure == "" && n != nil && n.how != nodefacts.StandsIn && !n.CallsWorkflow()
}

// reached has the nodes that ran or were evaluated, in any of the run's workflows, by key.
func (r *Rehearsal) reached() map[string]place {
	all := map[string]place{}
	for _, sc := range r.scopes {
		for _, n := range sc.nodes {
			if sc.wasReached(n) {
				all[r.stage.keyOf(sc.plan, n)] = place{sc, n}
			}
		}
	}
	return all
}

// coverage is that of all paths together.
func (x *explorer) coverage() (c Coverage, byPins int) {
	var all []Coverage
	for _, path := range x.paths {
		all = append(all, path.decidedCoverage())
	}
	for _, byPin := range x.taken {
		byPins += oneIf(byPin)
	}
	return together(all), byPins
}
