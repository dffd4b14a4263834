package runs

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"net/http"
	"slices"

	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/control/gate"
	"github.com/sluice-mcp/sluice/internal/control/operation"
	"github.com/sluice-mcp/sluice/internal/outside/n8n"
	"github.com/sluice-mcp/sluice/internal/outside/store"
)

// n8n lets a run be retried any number of times, and marks it only when a retry of that very execution has succeeded.
// So Sluice goes by all of the run's tries that n8n lists, and by its own record of what it has sent.

// sentRetry is stored before a retry is sent, and so stands even if its answer or its execution is lost.
type sentRetry struct {
	Operation string `json:"operation"`
	// RetryID and Status are those of the new execution, once n8n has answered.
	RetryID string `json:"retryId,omitzero"`
	Status  string `json:"status,omitzero"`
}

// sentRetries are kept by the workflow's id, a slash and the id of the execution that was retried.
const sentRetries store.Memo[sentRetry] = "retry sent"

func sentName(e *n8n.Execution) string { return e.WorkflowID + "/" + e.ID }

// ExecutionReader reads executions.
type ExecutionReader interface {
	Execution(ctx context.Context, id string, withData bool) (*n8n.Execution, error)
	n8n.ExecutionPager
}

// Tries knows which executions of one workflow are retries of which. It is not for concurrent use.
type Tries struct {
	reader     ExecutionReader
	db         *store.Store
	workflowID string
	// retries go by the id of the execution that they repeat, and then by their own.
	retries map[string]map[string]n8n.Execution
	// newest and oldest are the ends of what has been listed, and older leads on from there. It is "" at the list's end.
	newest, oldest int
	older          string
}

// NewTries does no I/O.
func NewTries(reader ExecutionReader, db *store.Store, workflowID string) *Tries {
	return &Tries{reader: reader, db: db, workflowID: workflowID, retries: map[string]map[string]n8n.Execution{}}
}

const (
	newTriesPage = 50
	oldTriesPage = 250
	// maxTriesPages bounds the search for the retries of an old run.
	maxTriesPages = 400
)

func (t *Tries) pages(ctx context.Context, filter n8n.ExecutionFilter) iter.Seq2[n8n.ExecutionPage, error] {
	filter.WorkflowID = t.workflowID
	return n8n.ExecutionPages(ctx, t.reader, filter)
}

// notePage notes the retries in a page, and returns the lowest and the highest id in it.
func (t *Tries) notePage(page n8n.ExecutionPage) (low, high int) {
	for _, e := range page.Executions {
		low = min(cmp.Or(low, e.Number()), e.Number())
		high = max(high, e.Number())
		t.note(e)
	}
	return low, high
}

func (t *Tries) note(e n8n.Execution) {
	if e.RetryOf == "" {
		return
	}
	if t.retries[e.RetryOf] == nil {
		t.retries[e.RetryOf] = map[string]n8n.Execution{}
	}
	e.Data, e.WorkflowData = nil, nil
	t.retries[e.RetryOf][e.ID] = e
}

// Look reads the executions that have begun since it last did. The first look reads only the newest page.
func (t *Tries) Look(ctx context.Context) error {
	// n8n lists running executions only when asked for them.
	for page, err := range t.pages(ctx, n8n.ExecutionFilter{Status: "running", Limit: oldTriesPage}) {
		if refusal, answered := errors.AsType[*n8n.StatusError](err); answered && refusal.Status == http.StatusBadRequest {
			break // an early release
		}
		if err != nil {
			return err
		}
		t.notePage(page)
	}
	newest := t.newest
	for page, err := range t.pages(ctx, n8n.ExecutionFilter{Limit: newTriesPage}) {
		if err != nil {
			return err
		}
		low, high := t.notePage(page)
		newest = max(newest, high)
		if t.newest == 0 {
			t.oldest = low
			t.older = page.NextCursor
			break
		}
		if low <= t.newest {
			break
		}
	}
	// Only now, or the next look would pass over what an error has kept this one from reading.
	t.newest = newest
	return nil
}

// lookBackTo lists the executions down to an id.
func (t *Tries) lookBackTo(ctx context.Context, id string) error {
	reached := func() bool { return t.older == "" || t.oldest <= n8n.ExecutionNumber(id) }
	if reached() {
		return nil
	}
	read := 0
	for page, err := range t.pages(ctx, n8n.ExecutionFilter{Limit: oldTriesPage, Cursor: t.older}) {
		if err != nil {
			return err
		}
		t.oldest, _ = t.notePage(page)
		t.older = page.NextCursor
		if reached() {
			break
		}
		read++
		if read == maxTriesPages {
			return problem.New(problem.TooLarge, "too many runs have followed execution %s to tell whether one is a retry of it", id)
		}
	}
	return nil
}

// Try is the execution from which a failed run can go on.
type Try struct {
	ID string
	// FirstID is the execution that a trigger started.
	FirstID string
	// Forked is set if the run was retried twice from one point, so that this try does not show all that was done.
	Forked bool
}

// Last returns the latest try of the run to which an execution belongs, as of the last Look.
// It fails with InvalidTransition or ConcurrencyLimit if the run must not be retried.
func (t *Tries) Last(ctx context.Context, e *n8n.Execution) (Try, error) {
	first, err := t.firstTry(ctx, e)
	if err != nil {
		return Try{}, err
	}
	if err := t.lookBackTo(ctx, first.ID); err != nil {
		return Try{}, err
	}
	t.note(*e)
	var ends []string
	for family := []n8n.Execution{first}; len(family) > 0; family = family[1:] {
		try := family[0]
		if err := t.settled(ctx, &try); err != nil {
			return Try{}, err
		}
		for _, retry := range t.retries[try.ID] {
			family = append(family, retry)
		}
		if len(t.retries[try.ID]) == 0 {
			ends = append(ends, try.ID)
		}
	}
	last := slices.MaxFunc(ends, func(a, b string) int { return n8n.ExecutionNumber(a) - n8n.ExecutionNumber(b) })
	return Try{ID: last, FirstID: first.ID, Forked: len(ends) > 1}, nil
}

// firstTry follows an execution back to the one that a trigger started. If n8n has pruned that, it stands in for it.
func (t *Tries) firstTry(ctx context.Context, e *n8n.Execution) (n8n.Execution, error) {
	for e.RetryOf != "" && n8n.ExecutionNumber(e.RetryOf) < e.Number() {
		t.note(*e)
		earlier, err := t.reader.Execution(ctx, e.RetryOf, false)
		if problem.Is(err, problem.NotFound) {
			return n8n.Execution{ID: e.RetryOf, WorkflowID: e.WorkflowID, Status: "error"}, nil
		}
		if err != nil {
			return n8n.Execution{}, err
		}
		e = earlier
	}
	return *e, nil
}

// settled says why one try keeps its run from being retried, or returns nil.
func (t *Tries) settled(ctx context.Context, try *n8n.Execution) error {
	const madeGood = "execution %s was already retried with success, as execution %s"
	switch {
	case try.RetrySuccessID != "":
		return problem.New(problem.InvalidTransition, madeGood, try.ID, try.RetrySuccessID)
	case try.RetryOf != "" && try.Status == "success":
		return problem.New(problem.InvalidTransition, madeGood, try.RetryOf, try.ID)
	case try.RetryOf != "" && !try.Ended():
		return problem.New(problem.ConcurrencyLimit, "execution %s is being retried, as execution %s", try.RetryOf, try.ID)
	case !try.Ended() || try.Status == "success":
		return problem.New(problem.InvalidTransition, "execution %s has not failed: its status is %s", try.ID, try.Status)
	case len(t.retries[try.ID]) > 0:
		return nil
	}
	return t.db.Update(ctx, func(tx *store.Tx) error { return unsent(tx, try) })
}

// unsent fails if Sluice has sent a retry of the execution.
func unsent(tx *store.Tx, e *n8n.Execution) error {
	sent, found, err := sentRetries.Get(tx, sentName(e))
	if err != nil || !found {
		return err
	}
	if sent.RetryID != "" {
		return problem.New(problem.InvalidTransition, "execution %s was already retried, as execution %s, whose status was %s", e.ID, sent.RetryID, sent.Status)
	}
	by, err := operation.Get(tx, sent.Operation)
	if err != nil {
		return err
	}
	if by != nil && by.State == operation.Executing {
		return problem.New(problem.ConcurrencyLimit, "execution %s is being retried, by operation %s", e.ID, sent.Operation)
	}
	return problem.New(problem.InvalidTransition, "operation %s has sent a retry of execution %s, and n8n does not show what became of it", sent.Operation, e.ID).
		WithHint("Sluice never sends it again. A person who has made sure that it did nothing can retry it in n8n's editor.")
}

// stillLast reads an execution, and fails unless it is still the one from which its run can go on.
func (t *Tries) stillLast(ctx context.Context, id string) (*n8n.Execution, error) {
	e, err := t.reader.Execution(ctx, id, false)
	if err != nil {
		return nil, err
	}
	if err := t.LookIfAllowed(ctx); err != nil {
		return nil, err
	}
	last, err := t.Last(ctx, e)
	if err == nil && last.ID != id {
		err = problem.New(problem.InvalidTransition, "execution %s has been retried meanwhile, as execution %s", id, last.ID)
	}
	return e, err
}

// LookIfAllowed is Look for a key that may retry an execution, but perhaps not list them.
func (t *Tries) LookIfAllowed(ctx context.Context) error {
	if err := t.Look(ctx); !problem.Is(err, problem.Forbidden) {
		return err
	}
	return nil
}

// sendRetry retries an execution unless Sluice ever has. mayHaveRun is set with an error that leaves open whether n8n acted.
func sendRetry(ctx context.Context, at *gate.Attempt, e *n8n.Execution, draft bool) (retry *n8n.Execution, mayHaveRun bool, err error) {
	sent := sentRetry{Operation: at.Operation.ID}
	err = at.Store.Update(ctx, func(tx *store.Tx) error {
		if err := unsent(tx, e); err != nil {
			return err
		}
		return sentRetries.Put(tx, sentName(e), sent)
	})
	if err != nil {
		return nil, false, err
	}
	retry, err = at.Writer.RetryExecution(ctx, e.ID, draft)
	if err != nil && !gate.Uncertain(err) {
		// A record that stays only keeps the run from being retried.
		_ = at.Store.Update(ctx, func(tx *store.Tx) error { return sentRetries.Delete(tx, sentName(e)) })
		return nil, false, err
	}
	if err != nil {
		return nil, true, err
	}
	// The stored record is the fuller one, but a workflow need not save it.
	if saved, err := at.N8N.Execution(ctx, retry.ID, true); err == nil && (saved.Ended() || !retry.Ended()) {
		retry = saved
	}
	if retry.RetryOf != e.ID {
		return nil, true, problem.New(problem.BadResponse, "the request was accepted, but its answer is no retry of execution %s", e.ID).WithHint(noRepeat)
	}
	sent.RetryID, sent.Status = retry.ID, retry.Status
	_ = at.Store.Update(ctx, func(tx *store.Tx) error { return sentRetries.Put(tx, sentName(e), sent) }) // as above
	return retry, false, nil
}

// retryOf returns the newest retry of an execution that has been listed, or nil.
func (t *Tries) retryOf(id string) (newest *n8n.Execution) {
	for _, retry := range t.retries[id] {
		if newest == nil || retry.Number() > newest.Number() {
			newest = &retry
		}
	}
	return newest
}
