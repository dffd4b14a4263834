package rehearse

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/sluice-mcp/sluice/internal/analysis/diagnose"
	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/control/access"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
	"github.com/sluice-mcp/sluice/internal/outside/n8n"
)

// n8n's retry keeps what the nodes before the failure gave, and runs only the rest in the new version.
// So it is rehearsed as a splice of the two versions, with the service that failed taken to answer.

// Forecast is what a retry of a failed run would do.
type Forecast struct {
	// Untold says why a rehearsal cannot tell, or is "".
	Untold string
	// FailsAt is the node at which it is certain to fail, or "".
	FailsAt string
	// Outdated are the nodes that have changed and do not run again, if the rest of the run is or may be the worse for it.
	Outdated []string
	// Unmet are the nodes that the retry needs, and that the new version has lost or renamed. n8n then refuses it.
	Unmet []string
	// Ahead are the nodes that it may run. It is nil if that is not known.
	Ahead map[string]bool
	// Again are the nodes that have run, and that the new version has moved behind the failure.
	Again []string
	// Partial is set if the rehearsal could not follow the run to its end.
	Partial bool
	// Effects are all that the retry itself would send.
	Effects []Effect
}

// Forecaster foresees the retries of one workflow's runs. It is not for concurrent use.
type Forecaster struct {
	rehearser *Rehearser
	call      access.Call
	stored    *workflow.Workflow
	draft     bool
	// stages go by their content.
	stages map[string]*Stage
}

// Forecaster is for retries in the workflow's draft, or else in the version that each run was made with. The call needs a catalogue.
func (r *Rehearser) Forecaster(call access.Call, stored *workflow.Workflow, draft bool) *Forecaster {
	return &Forecaster{rehearser: r, call: call, stored: call.Redactor.Workflow(stored), draft: draft, stages: map[string]*Stage{}}
}

func (f *Forecaster) stage(ctx context.Context, version *workflow.Workflow) (_ *Stage, err error) {
	content := version.JSON().Pick("nodes", "connections", "settings").String()
	if f.stages[content] == nil {
		f.stages[content], err = f.rehearser.Stage(ctx, f.call, Subject{Workflow: version, Find: liveByThen(f.call)})
	}
	return f.stages[content], err
}

// Of foresees the retry of an execution that was read with its data. It never installs the engine.
func (f *Forecaster) Of(ctx context.Context, e *n8n.Execution) (*Forecast, error) {
	then, whyNot := readPast(f.call, e)
	if then == nil {
		return &Forecast{Untold: whyNot}, nil
	}
	forecast := &Forecast{}
	err := f.foresee(ctx, then, resumesAt(e), forecast)
	if problem.Is(err, problem.InvalidArguments) || problem.Is(err, problem.Internal) {
		forecast.Untold = "it could not be rehearsed: " + problem.From(err).Message
		return forecast, nil
	}
	return forecast, err
}

// resumesAt names the nodes that n8n had yet to run, with the one that failed first.
func resumesAt(e *n8n.Execution) (names []string) {
	for _, queued := range e.Data.Get("executionData", "nodeExecutionStack").Items() {
		names = append(names, queued.Get("node", "name").Str())
	}
	if names == nil {
		return []string{diagnose.LastNode(e.Data)}
	}
	return names
}

// retry is a forecast under way.
type retry struct {
	*Forecast
	then      *pastRun
	ran, next *Stage
	// failed is the node from which it goes on, and done are those that have run and will not again.
	failed string
	done   map[string]bool
}

func (f *Forecaster) foresee(ctx context.Context, then *pastRun, queued []string, forecast *Forecast) (err error) {
	r := &retry{Forecast: forecast, then: then, failed: queued[0], done: map[string]bool{}}
	if r.ran, err = f.stage(ctx, then.version(f.stored)); err != nil {
		return err
	}
	r.next = r.ran
	if f.draft {
		if r.next, err = f.stage(ctx, f.stored); err != nil {
			return err
		}
	}
	r.divide(queued)
	switch {
	case len(r.Unmet) > 0:
		return nil
	case then.Status != "error":
		r.Untold = "it was stopped, or crashed, before its end"
		return nil
	case !r.next.EngineInstalled():
		r.Untold = "n8n's engine is not installed"
		return nil
	}
	spliced, err := f.stage(ctx, r.splice())
	if err != nil {
		return err
	}
	return r.rehearse(ctx, spliced)
}

// divide works out, from the graphs alone, which nodes run again and which changes come too late.
func (r *retry) divide(queued []string) {
	for _, name := range queued {
		if r.next.root.byName[name] == nil {
			r.Unmet = append(r.Unmet, name)
		}
	}
	ahead, aheadThen := r.next.root.namesFrom(queued), r.ran.root.namesFrom(queued)
	r.Ahead = ahead
	for _, step := range diagnose.Steps(r.then.runs) {
		switch n := r.ran.root.byName[step.Node]; {
		case n == nil || n.root != nil:
		case !ahead[step.Node]:
			r.done[step.Node] = true
		case !aheadThen[step.Node]:
			r.Again = append(r.Again, step.Node)
		}
	}
	// A node counts if it leads to the rest of the run, and is new, renamed or set up otherwise.
	for _, n := range r.next.root.nodes {
		old := r.ran.root.byName[n.Name()]
		changed := old == nil || r.done[n.Name()] && (!jsontree.Equal(old.settings(), n.settings()) || old.Disabled() != n.Disabled())
		if changed && !ahead[n.Name()] && !n.IsTrigger() && r.next.root.namesFrom([]string{n.Name()})[r.failed] {
			r.Outdated = append(r.Outdated, n.Name())
		}
	}
	if r.Outdated != nil {
		return
	}
	// So does one that is gone, or leads elsewhere.
	linksOf := func(version *Stage, name string) *jsontree.Value { return version.root.JSON().Get("connections", name) }
	for _, name := range slices.Sorted(maps.Keys(r.done)) {
		if r.next.root.byName[name] == nil || !jsontree.Equal(linksOf(r.ran, name), linksOf(r.next, name)) {
			r.Outdated = append(r.Outdated, name)
		}
	}
}

// namesFrom has the named nodes, and all that they lead to.
func (p *plan) namesFrom(names []string) map[string]bool {
	reached := map[string]bool{}
	for _, name := range names {
		if n := p.byName[name]; n != nil {
			for other := range n.reach() {
				reached[other.Name()] = true
			}
		}
	}
	return reached
}

// splice is the new version with the nodes that are done, and their links, as they were.
func (r *retry) splice() *workflow.Workflow {
	if r.next == r.ran {
		return r.ran.root.Workflow
	}
	nodes, links := jsontree.NewArray(), jsontree.NewObject()
	take := func(from *plan, wanted bool) {
		for _, n := range from.nodes {
			if r.done[n.Name()] == wanted {
				// Without ids, nodes go by their names, as they do in n8n's retry.
				nodes.Append(n.JSON().Pick(except(n.JSON().Keys(), []string{"id"})...))
				links.Set(n.Name(), from.JSON().Get("connections", n.Name()))
			}
		}
	}
	take(r.ran.root, true)
	take(r.next.root, false)
	spliced := r.next.root.WithGraphOf(r.next.root.Workflow)
	spliced.JSON().Set("nodes", nodes).Set("connections", links)
	spliced = spliced.Clone()
	kept := spliced.NodesByName()
	spliced.Disconnect(func(e workflow.Edge) bool {
		_, leadsOn := kept[e.To]
		return !leadsOn
	})
	return spliced
}

func (r *retry) rehearse(ctx context.Context, spliced *Stage) error {
	again, err := r.then.playAsItRan(ctx, r.ran)
	if err != nil {
		return err
	}
	if r.Untold = r.then.otherPath(again); r.Untold != "" {
		return nil
	}
	answers := again.recording().withoutFailure()
	resumed, err := r.then.play(ctx, spliced, answers)
	if err != nil {
		return err
	}
	if !slices.Contains(resumed.reachedKeys, r.failed) {
		r.Untold = fmt.Sprintf("the nodes before %q are linked in another way now", r.failed)
		return nil
	}
	r.Effects = r.newEffects(again, resumed)
	r.Partial = !resumed.Ended()
	if resumed.certainlyFails() {
		r.FailsAt = resumed.top.lastNode()
	}
	if len(r.Outdated) == 0 || !r.then.startsIn(r.next.root, follow(r.then.Workflow, r.next.root.Workflow)) {
		return nil
	}
	whole, err := r.then.play(ctx, r.next, answers)
	if err == nil && r.sameRest(resumed, whole) {
		r.Outdated = nil
	}
	return err
}

// withoutFailure is the tape without the error that ended the run.
func (t *tape) withoutFailure() *tape {
	mended := &tape{start: t.start, whole: maps.Clone(t.whole), learnt: t.learnt}
	for _, entry := range t.entries {
		if entry.thrown == "" || entry.survived {
			mended.entries = append(mended.entries, entry)
		} else {
			delete(mended.whole, entry.node)
		}
	}
	return mended
}

// certainlyFails reports whether the run fails, and not after data that was made up or is the answer to another question.
func (b *playback) certainlyFails() bool {
	last := b.top.lastNode()
	return !b.Ended() && b.Verdict == Failed && !b.follows(last, b.gapNames()) && !b.follows(last, b.staleReads())
}

// newEffects leaves out what the run had sent before its failure, as in the earlier rounds of a loop.
func (r *retry) newEffects(again, resumed *playback) (effects []Effect) {
	sent := map[string]int{}
	for _, e := range again.AllEffects {
		sent[e.Node]++
	}
	sent[r.failed] = 0
	for _, run := range r.then.runs {
		if run.Node == r.failed && run.Error() == nil {
			sent[r.failed] += r.then.inputCount(r.ran.root.byName[r.failed], run)
		}
	}
	for _, e := range resumed.AllEffects {
		// A sub-workflow runs here only if its call has no answer from then.
		inSubWorkflow := e.Workflow != ""
		if !inSubWorkflow {
			sent[e.Node]--
		}
		if inSubWorkflow || sent[e.Node] < 0 && !r.done[e.Node] {
			effects = append(effects, resumed.stage.hiddenEffect(e))
		}
	}
	return effects
}

// sameRest reports whether the nodes that run again end, send and give the same as in a whole run of the new version.
func (r *retry) sameRest(resumed, whole *playback) bool {
	if resumed.Ended() != whole.Ended() || len(whole.staleReads()) > len(resumed.staleReads()) {
		return false
	}
	for name := range r.next.root.namesFrom([]string{r.failed}) {
		sameSent := slices.EqualFunc(resumed.sent[name], whole.sent[name], jsontree.Equal)
		if !sameSent || !slices.Equal(itemCounts(resumed.top.Data, name), itemCounts(whole.top.Data, name)) {
			return false
		}
		// What a rehearsal does not follow to its end may yet depend on any value.
		if r.Partial && !sameItems(outputsOf(resumed.top.Data, name), outputsOf(whole.top.Data, name)) {
			return false
		}
	}
	return true
}
