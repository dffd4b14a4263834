package rehearse

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"

	"github.com/dustin/go-humanize/english"
	"golang.org/x/sync/errgroup"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/base/suggest"
	"github.com/sluice-mcp/sluice/internal/control/access"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
	"github.com/sluice-mcp/sluice/internal/outside/n8n"
)

// BacktestRuns is how many runs a back-test takes by default, and MaxBacktestRuns at most.
const (
	BacktestRuns    = 200
	MaxBacktestRuns = 1000
)

// olderFailures is how many failed runs from before the latest ones a back-test takes by default.
const olderFailures = 200

// Backtest is how a draft does on past production runs, against the published version on the same data.
type Backtest struct {
	Message string `json:"message"`
	// Runs counts those that were judged, and is the sum of the five counts after it.
	Runs int `json:"runs"`
	Same int `json:"same"`
	// Different runs end as before, but send or answer something else.
	Different int `json:"different"`
	// Failing runs fail only in the draft, and Fixed ones only in the published version.
	Failing      int `json:"failing"`
	Fixed        int `json:"fixed"`
	Inconclusive int `json:"inconclusive"`
	// Failures are the runs that fail in the published version, or failed in production and cannot be judged.
	Failures Failures `json:"failures,omitzero"`
	// Differences are those of all runs, the inconclusive ones too. Each example is the id of an execution.
	Differences     []DifferenceGroup `json:"differences,omitzero"`
	MoreDifferences int               `json:"moreDifferences,omitzero"`
	WhyInconclusive []Reason          `json:"whyInconclusive,omitzero"`
	// NotReached are the nodes that have changed, and that no run came to.
	NotReached []string `json:"changedButNotReached,omitzero"`
	// NotCovered says of other changed nodes why the runs prove nothing about them. It is left out once a run differs or is failing.
	NotCovered map[string]string `json:"notCovered,omitzero"`
	// Coverage is that of the draft, over all runs.
	Coverage Coverage `json:"coverage"`
	// CutShort is set if time ran out before all runs were judged.
	CutShort bool `json:"cutShort,omitzero"`
}

// Reason is why some runs could not be judged.
type Reason struct {
	Count int `json:"count"`
	// Example is the id of an execution.
	Example string `json:"example"`
	Says    string `json:"says"`
}

// Verdict is Passed only if there are runs, and the draft is shown to do in each what the published version does, or to fix it.
func (b *Backtest) Verdict() Verdict {
	switch {
	case b.Failing > 0:
		return Failed
	case b.Different > 0:
		return Suspect
	case !b.Conclusive():
		return Incomplete
	}
	return Passed
}

// Conclusive reports whether there are runs, all of them were judged, and they test every change.
func (b *Backtest) Conclusive() bool {
	return b.Runs > 0 && b.Inconclusive == 0 && !b.CutShort && len(b.NotReached) == 0 && len(b.NotCovered) == 0
}

// backtesting is a back-test under way.
type backtesting struct {
	rehearser        *Rehearser
	call             access.Call
	draft, published *Stage
	evidence         *runEvidence
	// latest and older are the most runs to take, and the most failures from before them. moreOlder is set if there are more.
	latest, older int
	moreOlder     bool

	mu sync.Mutex
	// earlier are the versions that the runs were made with, by their content.
	earlier map[string]*Stage
}

// Backtest rehearses a draft and the published version on the workflow's latest production runs, of which limit is the
// most, or 0 for BacktestRuns and the failures before those. It hides the secrets of both.
// The runs are those of the published version's id.
// If the context's deadline passes, it returns what it has judged by then. The call needs a catalogue.
func (r *Rehearser) Backtest(ctx context.Context, call access.Call, draft, published *workflow.Workflow, limit int) (*Backtest, error) {
	if limit < 0 || limit > MaxBacktestRuns {
		return nil, problem.New(problem.InvalidArguments, "a back-test takes from 1 to %d runs", MaxBacktestRuns)
	}
	b := &backtesting{rehearser: r, call: call, earlier: map[string]*Stage{}, latest: limit}
	if limit == 0 {
		b.latest = BacktestRuns
		b.older = olderFailures
	}
	// Each may spell out a secret that only the other gives away.
	call.Redactor.Workflow(draft)
	var err error
	b.published, err = b.stage(ctx, call.Redactor.Workflow(published))
	if err != nil {
		return nil, err
	}
	// A run may have the published version under another id, or under none. It is then not rehearsed twice.
	b.earlier[contentOf(b.published.root.Workflow)] = b.published
	b.draft, err = r.Stage(ctx, call, Subject{Workflow: call.Redactor.Workflow(draft), Find: liveByThen(call)})
	if err != nil {
		return nil, err
	}
	b.evidence, err = newRunEvidence(ctx, b.published, b.draft)
	if err != nil {
		return nil, err
	}

	judged := make([]*judgement, b.latest+b.older)
	err = b.judgeAll(ctx, published.ID(), judged)
	cutShort := err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded)
	if err != nil && !cutShort {
		return nil, err
	}
	return b.sumUp(judged, cutShort), nil
}

// stage plans a version. The sub-workflows that it runs are the published ones, as in production.
func (b *backtesting) stage(ctx context.Context, version *workflow.Workflow) (*Stage, error) {
	return b.rehearser.Stage(ctx, b.call, Subject{Workflow: version, Find: publishedOnInstance(b.call)})
}

// stageThatRan plans the version that an execution was made with.
func (b *backtesting) stageThatRan(ctx context.Context, e *n8n.Execution, then *pastRun) (*Stage, error) {
	published := b.published.root.Workflow
	if e.WorkflowVersionID != "" && e.WorkflowVersionID == published.VersionID() && jsontree.Equal(then.Workflow.Settings(), published.Settings()) {
		return b.published, nil
	}
	content := contentOf(then.Workflow)
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.earlier[content] == nil {
		stage, err := b.stage(ctx, then.version(published))
		if err != nil {
			return nil, err
		}
		b.earlier[content] = stage
	}
	return b.earlier[content], nil
}

// contentOf is the same for two versions that run alike.
func contentOf(version *workflow.Workflow) string {
	return version.JSON().Pick("nodes", "connections", "settings").String()
}

// judgeAll fills in a judgement for each run, newest first. It judges the first runs while it fetches the rest.
func (b *backtesting) judgeAll(ctx context.Context, workflowID string, judged []*judgement) error {
	type numbered struct {
		n8n.Execution
		index int
	}
	fetched := make(chan numbered, runsPerPage)
	// expected says how many runs there may be, as only many are worth more of the engine's processes.
	expected := make(chan int, 2)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		index := 0
		defer close(fetched)
		defer func() { expected <- index }()
		return problem.Guard(cmp.Or(b.rehearser.Logger, slog.Default()), func() error {
			for e, err := range b.runs(ctx, workflowID) {
				if err != nil {
					return err
				}
				select {
				case fetched <- numbered{e, index}:
					index++
				case <-ctx.Done():
					return ctx.Err()
				}
				if index == runsPerPage {
					expected <- len(judged)
				}
			}
			return nil
		})
	})
	group.Go(func() error {
		return b.rehearser.Each(ctx, <-expected, func(ctx context.Context, _ int) (err error) {
			if next, more := <-fetched; more {
				judged[next.index], err = b.judge(ctx, &next.Execution)
			}
			return err
		})
	})
	return group.Wait()
}

// shownReasons keeps an answer small.
const shownReasons = 10

func (b *backtesting) sumUp(judged []*judgement, cutShort bool) *Backtest {
	result := &Backtest{CutShort: cutShort}
	counts := map[runOutcome]*int{
		runSame: &result.Same, runDifferent: &result.Different, runFailing: &result.Failing, runFixed: &result.Fixed, runInconclusive: &result.Inconclusive,
	}
	var groups DifferenceGroups
	var coverages []Coverage
	var reachedBefore, reachedAfter []string
	others := map[runOutcome]int{}
	for i, j := range judged {
		if j == nil {
			continue
		}
		j.older = i >= b.latest
		if j.mend.mending != noFailure {
			result.Failures.add(j)
		}
		// An older failure that cannot be judged, or that an earlier publish has mended, says nothing about the draft.
		if j.older && (j.outcome == runInconclusive || j.outcome == runSame && j.mend.mending == noFailure) {
			continue
		}
		if j.mend.mending == noFailure {
			others[j.outcome]++
		}
		result.Runs++
		*counts[j.outcome]++
		groups.Add(j.execution, j.differences)
		coverages = append(coverages, j.coverage)
		reachedBefore = appendNew(reachedBefore, j.reachedBefore)
		reachedAfter = appendNew(reachedAfter, j.reachedAfter)
		if j.outcome == runInconclusive {
			result.addReason(j)
		}
	}
	result.Coverage = together(coverages)
	if result.Runs > 0 {
		result.NotReached = b.notReached(reachedBefore, reachedAfter)
	}
	if result.Same+result.Fixed > 0 && result.Different+result.Failing == 0 {
		result.NotCovered = b.evidence.unproved(result.NotReached)
	}
	result.Differences, result.MoreDifferences = groups.List()
	slices.SortStableFunc(result.WhyInconclusive, func(a, b Reason) int { return cmp.Compare(b.Count, a.Count) })
	result.WhyInconclusive = result.WhyInconclusive[:min(len(result.WhyInconclusive), shownReasons)]
	result.Failures.MoreOlder = b.moreOlder
	result.Message = result.summary(others)
	return result
}

// notReached lists the changed nodes that no run came to. A node that was taken out or cut off counts as changed.
func (b *backtesting) notReached(reachedBefore, reachedAfter []string) []string {
	before, after := b.evidence.before, b.evidence.after
	untested := except(after.changed, reachedAfter)
	for _, key := range except(before.changed, reachedBefore) {
		if !slices.Contains(after.changed, before.inOther[key]) {
			untested = append(untested, cmp.Or(before.inOther[key], key))
		}
	}
	return untested
}

func (b *Backtest) addReason(j *judgement) {
	for i := range b.WhyInconclusive {
		if b.WhyInconclusive[i].Says == j.why {
			b.WhyInconclusive[i].Count++
			return
		}
	}
	b.WhyInconclusive = append(b.WhyInconclusive, Reason{Count: 1, Example: j.execution, Says: j.why})
}

// summary words the counts. others are those of the runs that are not among the failures.
func (b *Backtest) summary(others map[runOutcome]int) string {
	switch {
	case b.Runs == 0 && b.CutShort:
		return "Time ran out before any run was judged."
	case b.Runs == 0:
		return "n8n keeps no finished production run of this workflow, so there is nothing to compare on."
	}
	counts := append([]string{english.Plural(b.Same, "is the same in the draft", "are the same in the draft")}, clauses(
		counted{b.Different, "differs", "differ"},
		counted{b.Failing, "fails only in the draft", "fail only in the draft"},
		counted{b.Inconclusive, "cannot be judged", "cannot be judged"},
	)...)
	text := fmt.Sprintf("Of the last %s, %s.", english.Plural(b.Runs, "production run", ""), english.WordSeries(counts, "and"))
	if b.Failures.Runs > 0 {
		text = b.Failures.summary(others)
	}
	if len(b.NotReached) > 0 {
		text += fmt.Sprintf(" No run tests the change to %s.", suggest.List(b.NotReached))
	}
	if len(b.NotCovered) > 0 {
		text += " The runs " + provesNothing(b.NotCovered)
	}
	if b.CutShort {
		text += " Time ran out, so earlier runs were not judged."
	}
	return text
}
