package rehearse

import (
	"context"
	"iter"

	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/control/access"
	"github.com/sluice-mcp/sluice/internal/outside/n8n"
)

const (
	// runsPerPage is small enough for the judging to begin early, and large enough for few requests.
	runsPerPage = 50
	// lookedAtPerRun bounds the search among runs that are not production's, for each run that is wanted.
	lookedAtPerRun = 5
)

// runs yields the latest production runs, and after them the older failures that no retry has made good.
func (b *backtesting) runs(ctx context.Context, workflowID string) iter.Seq2[n8n.Execution, error] {
	return func(yield func(n8n.Execution, error) bool) {
		latest := map[string]bool{}
		for e, err := range productionRuns(ctx, b.call.Reader(), n8n.ExecutionFilter{WorkflowID: workflowID}, b.latest, nil) {
			latest[e.ID] = true
			if !yield(e, err) || err != nil {
				return
			}
		}
		if len(latest) < b.latest || b.older == 0 {
			return
		}
		skip := func(e *n8n.Execution) bool { return latest[e.ID] || e.RetrySuccessID != "" }
		found := 0
		for e, err := range productionRuns(ctx, b.call.Reader(), n8n.ExecutionFilter{WorkflowID: workflowID, Status: "error"}, b.older+1, skip) {
			found++
			b.moreOlder = found > b.older
			if b.moreOlder || !yield(e, err) {
				return
			}
		}
	}
}

// productionRuns yields the latest production runs that have ended, with their data where that is to be had. skip may be nil.
func productionRuns(ctx context.Context, reader access.Reader, filter n8n.ExecutionFilter, limit int, skip func(*n8n.Execution) bool) iter.Seq2[n8n.Execution, error] {
	return func(yield func(n8n.Execution, error) bool) {
		cursor, found := "", 0
		for lookedAt := 0; lookedAt < max(limit, runsPerPage)*lookedAtPerRun; lookedAt += runsPerPage {
			page, next, oneByOne, err := pageOfRuns(ctx, reader, filter, cursor)
			if err != nil {
				yield(n8n.Execution{}, err)
				return
			}
			for _, e := range page {
				if !e.Ended() || !e.FirstTryInProduction() || skip != nil && skip(&e) {
					continue
				}
				if oneByOne {
					e, err = withData(ctx, reader, e)
				}
				found++
				if !yield(e, err) || err != nil || found == limit {
					return
				}
			}
			if next == "" {
				return
			}
			cursor = next
		}
	}
}

// pageOfRuns reads a page with its data. If that is too large, it reads the page without, and says so.
// That takes the page's cursor, which Reader.ExecutionPages keeps to itself.
func pageOfRuns(ctx context.Context, reader access.Reader, filter n8n.ExecutionFilter, cursor string) (page []n8n.Execution, next string, withoutData bool, err error) {
	filter.Limit = runsPerPage
	filter.Cursor = cursor
	filter.IncludeData = true
	page, next, err = reader.ExecutionPage(ctx, filter)
	if !n8n.Unreadable(err) {
		return page, next, false, err
	}
	filter.IncludeData = false
	page, next, err = reader.ExecutionPage(ctx, filter)
	return page, next, true, err
}

// withData leaves an execution as it is if its data is too large, or has been pruned meanwhile.
func withData(ctx context.Context, reader access.Reader, e n8n.Execution) (n8n.Execution, error) {
	whole, err := reader.Execution(ctx, e.ID, true)
	if err == nil {
		return *whole, nil
	}
	if n8n.Unreadable(err) || problem.Is(err, problem.NotFound) {
		return e, nil
	}
	return e, err
}
