package incidents

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/control/access"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
	"github.com/sluice-mcp/sluice/internal/outside/n8n"
)

const (
	listPage = 250
	// maxListed bounds the new executions of one look. Older ones are passed over.
	maxListed = 50_000
	// maxUnfinished bounds the executions of each unfinished status that are followed.
	maxUnfinished = 5000
	// clockSlack is how far n8n's clock may be ahead before an execution counts as made after a look.
	clockSlack = 10 * time.Minute
)

func (l *look) workflows(ctx context.Context) iter.Seq2[*workflow.Workflow, error] {
	switch {
	case l.workflowID != "":
		return func(yield func(*workflow.Workflow, error) bool) { yield(l.call.Reader().Workflow(ctx, l.workflowID)) }
	case l.remembered != nil:
		return l.remembered.workflows()
	}
	return l.call.Reader().AllWorkflows(ctx, n8n.WorkflowFilter{ExcludePinnedData: true})
}

// executions yields the matches, newest first, from as many pages as it takes to list so many.
func executions(ctx context.Context, call access.Call, filter n8n.ExecutionFilter, most int) iter.Seq2[n8n.Execution, error] {
	return func(yield func(n8n.Execution, error) bool) {
		listed := 0
		for page, err := range n8n.ExecutionPages(ctx, call.Reader(), filter) {
			if err != nil {
				yield(n8n.Execution{}, err)
				return
			}
			for _, e := range page.Executions {
				if !yield(e, nil) {
					return
				}
			}
			listed += filter.Limit
			if listed >= most {
				return
			}
		}
	}
}

// listExecutions gives each subject its new executions, without their data.
//
// n8n leaves running executions out of its list. So the look first fixes the newest that it will read, and then asks
// for the unfinished ones. Whatever is older and was not among those has ended, and is in the list that it reads last.
func (l *look) listExecutions(ctx context.Context) error {
	l.next.At = l.now()
	for e, err := range executions(ctx, l.call, n8n.ExecutionFilter{WorkflowID: l.workflowID, Limit: 10}, listPage) {
		if err != nil {
			return err
		}
		if e.Number() == 0 {
			return problem.New(problem.BadResponse, "n8n has an execution whose id is no number, so new ones cannot be told from old")
		}
		l.next.Through = e.Number()
		l.newestAt = e.StartedAt
		break
	}
	unfinished := map[string]bool{}
	// A run goes from each of these to the next, or back from the last.
	for _, status := range []string{"new", "running", "waiting", "running"} {
		for e, err := range executions(ctx, l.call, n8n.ExecutionFilter{WorkflowID: l.workflowID, Status: status, Limit: listPage}, maxUnfinished) {
			if status == "new" && problem.Is(err, problem.Refused) {
				break // an older release, whose list has them
			}
			if err != nil {
				return err
			}
			l.addUnfinished(e, unfinished)
		}
	}
	return l.listEnded(ctx, unfinished)
}

func (l *look) addUnfinished(e n8n.Execution, seen map[string]bool) {
	if about := l.subjects[e.WorkflowID]; about != nil && e.InProduction() && !seen[e.ID] {
		seen[e.ID] = true
		about.unfinished = append(about.unfinished, e)
	}
}

// horizon is how far back a look has to list executions.
type horizon struct {
	// through is the lowest cursor of the workflows that have been looked at before.
	through int
	// anyNew is set if some workflow has not. since is then a time before which none of those has an execution, or else zero.
	anyNew bool
	since  time.Time
}

// passed reports whether a list has come to an execution from which on it has nothing new.
func (h horizon) passed(e n8n.Execution) bool {
	if e.Number() > h.through {
		return false
	}
	return !h.anyNew || !e.StartedAt.IsZero() && e.StartedAt.Before(h.since)
}

// findHorizon also drops the cursors that no longer hold.
func (l *look) findHorizon() horizon {
	h := horizon{through: l.next.Through, since: l.next.At.Add(clockSlack)}
	for _, about := range l.subjects {
		if l.startsOver(about.cursor) {
			about.cursor = cursor{}
			about.createdAt = time.Time{}
		}
		if !about.cursor.At.IsZero() {
			h.through = min(h.through, about.cursor.Through)
			continue
		}
		h.anyNew = true
		if about.createdAt.Before(h.since) {
			h.since = about.createdAt
		}
	}
	// A workflow's age only spares a later look at the instance the reading of all the others' executions again.
	if len(l.cursors) == 0 || l.workflowID != "" {
		h.since = time.Time{}
	}
	return h
}

func (l *look) listEnded(ctx context.Context, unfinished map[string]bool) error {
	horizon := l.findHorizon()
	listed := 0
	for e, err := range executions(ctx, l.call, n8n.ExecutionFilter{WorkflowID: l.workflowID, Limit: listPage}, maxListed) {
		if err != nil {
			return err
		}
		if horizon.passed(e) {
			return nil
		}
		listed++
		if listed%(4*listPage) == 0 {
			l.call.Progress(fmt.Sprintf("Listed %d executions", listed))
		}
		switch about := l.subjects[e.WorkflowID]; {
		case !e.InProduction():
		case about == nil && l.remembered != nil:
			return errRosterOutdated
		case about == nil:
		case !e.Ended():
			l.addUnfinished(e, unfinished)
		case e.Number() > l.next.Through || unfinished[e.ID]:
			// It is the next look's, but shows that the trigger is at work.
			l.addUnfinished(e, unfinished)
		case e.Number() > about.cursor.Through:
			about.fresh = append(about.fresh, e)
		}
	}
	l.result.Cut = listed >= maxListed
	return nil
}

// startsOver reports whether n8n has given out an id again since a look, as after a restore of its database.
func (l *look) startsOver(c cursor) bool {
	return !c.At.IsZero() && l.next.Through < c.Through && l.newestAt.After(c.At.Add(clockSlack))
}

// oldestKept is when the oldest successful run began that n8n keeps by its own setting. It is zero if there is none to be seen.
func oldestKept(ctx context.Context, call access.Call) (oldest time.Time, err error) {
	const mostListed, mostAsked = 10_000, 10
	var workflows []string
	firstRun := map[string]time.Time{}
	for e, err := range executions(ctx, call, n8n.ExecutionFilter{Status: "success", Limit: listPage}, mostListed) {
		if err != nil {
			return oldest, err
		}
		if !e.InProduction() {
			continue
		}
		if _, seen := firstRun[e.WorkflowID]; !seen {
			workflows = append(workflows, e.WorkflowID)
		}
		firstRun[e.WorkflowID] = e.StartedAt
	}
	slices.SortFunc(workflows, func(a, b string) int { return firstRun[a].Compare(firstRun[b]) })
	for _, id := range workflows[:min(len(workflows), mostAsked)] {
		wf, err := call.Reader().Workflow(ctx, id)
		if err != nil && !problem.Is(err, problem.NotFound) {
			return oldest, err
		}
		if err == nil && wf.SavesSuccesses() != workflow.SavesAll {
			return firstRun[id], nil
		}
	}
	return oldest, nil
}
