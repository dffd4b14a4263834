package n8n

import (
	"cmp"
	"context"
	"iter"
	"time"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
)

// ExecutionFilter narrows a list of executions. Zero fields do not narrow it.
type ExecutionFilter struct {
	WorkflowID, ProjectID string
	// Status must be "running" to see running executions: n8n hides them otherwise.
	Status string
	// StartedAfter is by n8n's clock. Older releases refuse it.
	StartedAfter time.Time
	// Limit is the most to return: 100 if zero.
	Limit       int
	Cursor      string
	IncludeData bool
}

func (f ExecutionFilter) limit() int { return cmp.Or(max(f.Limit, 0), defaultPage) }

func (f ExecutionFilter) request() request {
	req := list("/executions", f.limit(), map[string]string{"workflowId": f.WorkflowID, "projectId": f.ProjectID, "status": f.Status, "cursor": f.Cursor})
	if !f.StartedAfter.IsZero() {
		req.query.Set("startedAfter", f.StartedAfter.UTC().Format("2006-01-02T15:04:05.000Z"))
	}
	if f.IncludeData {
		req.query.Set("includeData", "true")
		req.parse = func(text string) (*jsontree.Value, error) { return parseExecutions(text, 2) }
	}
	return req
}

// ExecutionPage returns one page of at most 250, newest first, and the cursor of the next, or "".
func (r *Reader) ExecutionPage(ctx context.Context, filter ExecutionFilter) (executions []Execution, next string, err error) {
	items, next, err := r.page(ctx, filter.request())
	for _, item := range items {
		executions = append(executions, asExecution(item))
	}
	return executions, next, err
}

// ExecutionPager is a Reader, or one that shows only some of what a Reader gives.
type ExecutionPager interface {
	ExecutionPage(ctx context.Context, filter ExecutionFilter) (page []Execution, next string, err error)
}

// ExecutionPage is one page of a list. It can be empty and still have a next one, if its pager hides executions.
type ExecutionPage struct {
	Executions []Execution
	// NextCursor is "" on the last page.
	NextCursor string
}

// ExecutionPages yields the pages from the filter's cursor on, until the list or the caller ends it, or an error does.
func ExecutionPages(ctx context.Context, pager ExecutionPager, filter ExecutionFilter) iter.Seq2[ExecutionPage, error] {
	return func(yield func(ExecutionPage, error) bool) {
		seen := map[string]bool{}
		for pageFilter := filter; ; {
			executions, next, err := pager.ExecutionPage(ctx, pageFilter)
			if err == nil && seen[next] {
				err = errPagesRepeat(filter.request())
			}
			if !yield(ExecutionPage{executions, next}, err) || err != nil || next == "" {
				return
			}
			seen[next] = true
			pageFilter.Cursor = next
		}
	}
}

// AllExecutions yields every match, newest first. The filter's Limit is the size of a page.
func (r *Reader) AllExecutions(ctx context.Context, filter ExecutionFilter) iter.Seq2[Execution, error] {
	return func(yield func(Execution, error) bool) {
		for item, err := range r.items(ctx, filter.request()) {
			if !yield(asExecution(item), err) {
				return
			}
		}
	}
}

// Executions returns the newest matches first, from as many pages as it takes.
func (r *Reader) Executions(ctx context.Context, filter ExecutionFilter) ([]Execution, error) {
	var executions []Execution
	for execution, err := range r.AllExecutions(ctx, filter) {
		if err != nil {
			return nil, err
		}
		if executions = append(executions, execution); len(executions) == filter.limit() {
			break
		}
	}
	return executions, nil
}
