package incidents

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/sluice-mcp/sluice/internal/analysis/health"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/control/access"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
	"github.com/sluice-mcp/sluice/internal/outside/store"
)

const (
	// workers keeps n8n busy while Sluice digests, and few pages in memory.
	workers = 3
	// longPause is the time between looks after which n8n may have pruned runs that were never read.
	longPause = 24 * time.Hour
)

// Look is what one look at the executions has found.
type Look struct {
	// Incidents are the open ones and the failures that have lately ended, with the worst first.
	Incidents []*Incident
	Blind     []Blind
	// Workflows counts those that were looked at, and Left those that time did not allow for.
	Workflows, Left int
	// Executions counts the new ones.
	Executions int
	// Cut is set if there were more new executions than one look lists.
	Cut bool
}

// look is a Look under way.
type look struct {
	*Service
	call access.Call
	db   *store.Store
	// workflowID is "" for the whole instance.
	workflowID string
	subjects   map[string]*subject
	// remembered, if set, stands in for n8n's list of workflows. listed, if set, is filled from that list.
	remembered, listed *roster
	// keepsOwnCursor is set for a look at one workflow that is among the cursors already. Its own record then has the newer one.
	keepsOwnCursor bool
	// next is the cursor that each workflow gets once its executions are read.
	next cursor
	// newestAt is when the newest execution began.
	newestAt  time.Time
	keptSince func() (time.Time, error)

	mu      sync.Mutex
	result  Look
	cursors map[string]cursor
}

// Look reads the executions that are new since the last look, of one workflow or of all for "", and records the incidents.
// With a limit, it begins no further workflow once that time has passed, and the next look goes on with those.
func (s *Service) Look(ctx context.Context, call access.Call, workflowID string, limit time.Duration) (*Look, error) {
	return (&look{Service: s, call: call, workflowID: workflowID}).run(ctx, limit)
}

func (l *look) run(ctx context.Context, limit time.Duration) (*Look, error) {
	started := time.Now()
	db, err := l.call.Environment.Store(ctx)
	if err != nil {
		return nil, err
	}
	unlock, err := db.Lock(ctx, "incidents")
	if err != nil {
		return nil, err
	}
	defer unlock()
	l.db = db
	l.keptSince = sync.OnceValues(func() (time.Time, error) { return oldestKept(ctx, l.call) })
	if err := db.View(ctx, l.readCursors); err != nil {
		return nil, err
	}
	if l.remembered != nil && !l.remembered.matches(l.cursors) {
		return nil, errRosterOutdated
	}
	if err := l.listWorkflows(ctx); err != nil {
		return nil, err
	}
	if err := l.listExecutions(ctx); err != nil {
		return nil, err
	}
	err = l.judgeAll(ctx, func() bool { return limit > 0 && time.Since(started) > limit })
	if err == nil && l.workflowID == "" {
		err = l.forgetDeleted(ctx)
	}
	if err != nil {
		return nil, err
	}
	rank(l.result.Incidents)
	slices.SortFunc(l.result.Blind, func(a, b Blind) int { return strings.Compare(a.WorkflowID, b.WorkflowID) })
	return &l.result, db.Update(ctx, func(tx *store.Tx) error { return errors.Join(l.keepCursors(tx), l.keepOverview(tx)) })
}

// readCursors finds out how far earlier looks have read.
func (l *look) readCursors(tx *store.Tx) error {
	all, _, err := cursors.Get(tx, "")
	l.cursors = map[string]cursor{}
	maps.Copy(l.cursors, all)
	shared, known := all[l.workflowID]
	if err != nil || !known {
		return err
	}
	l.keepsOwnCursor = true
	own, found, err := watchedWorkflows.Get(tx, l.workflowID)
	if found && own.Cursor.At.After(shared.At) {
		l.cursors[l.workflowID] = own.Cursor
	}
	return err
}

func (l *look) keepCursors(tx *store.Tx) error {
	if l.keepsOwnCursor {
		return nil
	}
	return cursors.Put(tx, "", l.cursors)
}

func (l *look) listWorkflows(ctx context.Context) error {
	l.subjects = map[string]*subject{}
	for wf, err := range l.workflows(ctx) {
		if err != nil {
			return err
		}
		about, err := newSubject(l.call, wf)
		if err != nil {
			return err
		}
		l.label(about, wf)
		about.cursor = l.cursors[about.id]
		l.subjects[about.id] = about
		if l.listed != nil {
			l.listed.add(wf, about.situation.Triggers)
		}
	}
	return nil
}

// judgeAll takes the workflows that were looked at longest ago first, so that short looks get round them all.
func (l *look) judgeAll(ctx context.Context, late func() bool) error {
	order := slices.SortedFunc(maps.Values(l.subjects), func(a, b *subject) int {
		return cmp.Or(a.cursor.At.Compare(b.cursor.At), strings.Compare(a.id, b.id))
	})
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(workers)
	for i, about := range order {
		if i >= workers && late() {
			l.result.Left = len(order) - i
			break
		}
		group.Go(func() error {
			return problem.Guard(l.Logger, func() error { return l.judge(ctx, about) })
		})
	}
	return group.Wait()
}

// judge adds a workflow's new runs to its history, and records what that shows.
func (l *look) judge(ctx context.Context, about *subject) error {
	if err := l.recall(ctx, about); err != nil {
		return err
	}
	w := about.watched
	before := *w
	runs, err := l.readRuns(ctx, about)
	if err != nil {
		return err
	}
	for _, r := range runs {
		w.History.Add(r)
	}
	if w.History.WholeSince.IsZero() && len(runs) > 0 && w.History.Successes > 0 {
		w.History.WholeSince = runs[0].StartedAt
	}
	changes, err := l.findings(ctx, about)
	if err != nil {
		return err
	}
	if l.remembered != nil && len(changes.opened)+len(changes.ended) > 0 {
		return errRosterOutdated
	}
	// A look at one workflow ends at that one's newest execution, which may be older than the instance's.
	w.Cursor = cursor{Through: max(l.next.Through, about.cursor.Through), At: l.next.At}
	same := len(runs) == 0 && changes.empty() && slices.Equal(before.Unfinished, w.Unfinished) &&
		before.PublishedAt.Equal(w.PublishedAt) && before.History.WholeSince.Equal(w.History.WholeSince)
	if !same || l.keepsOwnCursor {
		err = l.db.Update(ctx, func(tx *store.Tx) error {
			if err := watchedWorkflows.Put(tx, about.id, w); err != nil {
				return err
			}
			return changes.save(tx)
		})
	}
	if err == nil {
		l.finish(about, len(runs), changes.shown)
	}
	return err
}

// recall reads what earlier looks have kept of the workflow.
func (l *look) recall(ctx context.Context, about *subject) error {
	return l.db.View(ctx, func(tx *store.Tx) error {
		w, found, err := watchedWorkflows.Get(tx, about.id)
		if !found || l.startsOver(w.Cursor) {
			w = &watched{}
		}
		// A look that ended early, or was at this workflow alone, has kept its cursor only here.
		if w.Cursor.At.After(about.cursor.At) {
			about.cursor = w.Cursor
		}
		if l.next.At.Sub(about.cursor.At) > longPause {
			w.History.WholeSince = time.Time{}
		}
		about.watched = w
		return err
	})
}

// findings judges the history. What a list of workflows does not tell is asked of n8n only before an incident is opened.
func (l *look) findings(ctx context.Context, about *subject) (*revision, error) {
	w := about.watched
	now := &about.situation
	now.Now = l.next.At
	if !now.PublishedAt.IsZero() && w.PublishedAt.After(now.PublishedAt) {
		now.PublishedAt = w.PublishedAt
	}
	if w.History.WholeSince.IsZero() && w.History.Overdue(*now) {
		if err := l.learnWholeSince(about); err != nil {
			return nil, err
		}
	}
	revised := func() (*revision, error) {
		return store.Get(ctx, l.db, func(tx *store.Tx) (*revision, error) { return revise(tx, about, w.History.Findings(*now), now.Now) })
	}
	changes, err := revised()
	if err != nil || now.PublishedAt.IsZero() || !slices.ContainsFunc(changes.opened, (*Incident).hangsOnPublish) {
		return changes, err
	}
	wf, err := l.call.Reader().Workflow(ctx, about.id)
	if problem.Is(err, problem.NotFound) {
		l.roster.Store(nil)
		return &revision{}, nil // The next look lists anew, and forgets it.
	}
	if err != nil {
		return nil, err
	}
	now.PublishedAt, _ = wf.PublishedAt()
	w.PublishedAt = now.PublishedAt
	return revised()
}

func (i *Incident) hangsOnPublish() bool {
	return i.Kind == health.MissedSchedule || i.Kind == health.QuietTrigger || i.Kind == health.Objective || i.Span.NewVersion != ""
}

// learnWholeSince finds out whether a schedule of which n8n has no run would have left any, and since when.
func (l *look) learnWholeSince(about *subject) error {
	h := &about.watched.History
	since, err := l.keptSince()
	if about.successes == workflow.SavesAll || h.Successes > 0 {
		// No usual setting prunes a run within a day.
		if recent := l.next.At.Add(-longPause); since.IsZero() || recent.Before(since) {
			since = recent
		}
	}
	h.WholeSince = since
	return err
}

func (l *look) finish(about *subject, runs int, shown []*Incident) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.cursors[about.id] = about.watched.Cursor
	l.result.Workflows++
	l.result.Executions += runs
	l.result.Incidents = append(l.result.Incidents, shown...)
	if why := about.blindness(); why != "" {
		l.result.Blind = append(l.result.Blind, Blind{about.id, why})
	}
	l.sumUp(about)
	about.watched = nil
	about.fresh = nil
	if runs > 0 {
		l.call.Progress(fmt.Sprintf("Read the runs of %d of %d workflows", l.result.Workflows, len(l.subjects)))
	}
}

// forgetDeleted ends the incidents of workflows that n8n no longer has, and drops their histories.
func (l *look) forgetDeleted(ctx context.Context) error {
	if l.call.Reader().Hides() {
		return nil
	}
	for id := range l.cursors {
		if l.subjects[id] != nil {
			continue
		}
		// A list can skip a workflow while others are being deleted.
		exists, err := l.call.Reader().Exists(ctx, id)
		if err != nil {
			return err
		}
		if exists {
			continue
		}
		delete(l.cursors, id)
		err = l.db.Update(ctx, func(tx *store.Tx) error {
			changes, err := revise(tx, &subject{id: id}, nil, l.next.At)
			if err != nil {
				return err
			}
			if err := changes.save(tx); err != nil {
				return err
			}
			return watchedWorkflows.Delete(tx, id)
		})
		if err != nil {
			return err
		}
	}
	return nil
}
