package access

import (
	"context"
	"slices"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/outside/n8n"
)

// Execution returns an execution of a workflow that the caller may read, under its present name and the one that it ran under.
func (r Reader) Execution(ctx context.Context, id string, withData bool) (*n8n.Execution, error) {
	e, err := r.n8n.Execution(ctx, id, withData)
	if err != nil || !r.Hides() {
		return e, err
	}
	// The workflow inside an execution has no tags, so the stored one decides first.
	stored, err := r.Workflow(ctx, e.WorkflowID)
	if err != nil {
		return nil, err
	}
	if name := e.WorkflowData.Get("name").Str(); name != "" {
		stored.JSON().Set("name", jsontree.NewString(name))
		if err := r.MayRead(stored); err != nil {
			return nil, err
		}
	}
	return e, nil
}

// Executions returns the newest executions of the workflow that the filter names.
func (r Reader) Executions(ctx context.Context, filter n8n.ExecutionFilter) ([]n8n.Execution, error) {
	if err := r.mayReadID(ctx, filter.WorkflowID); err != nil {
		return nil, err
	}
	return r.n8n.Executions(ctx, filter)
}

// ExecutionPage returns one page, without the executions of hidden workflows and temporary copies, and the cursor of the next.
func (r Reader) ExecutionPage(ctx context.Context, filter n8n.ExecutionFilter) (page []n8n.Execution, next string, err error) {
	shown := map[string]bool{}
	if filter.WorkflowID != "" {
		if err := r.mayReadID(ctx, filter.WorkflowID); err != nil {
			return nil, "", err
		}
		shown[filter.WorkflowID] = true
	}
	for _, id := range r.copyIDs(ctx) {
		shown[id] = false
	}
	page, next, err = r.n8n.ExecutionPage(ctx, filter)
	for _, e := range page {
		if _, known := shown[e.WorkflowID]; known {
			continue
		}
		if e.WorkflowID == "" {
			shown[""] = !r.Hides()
			continue
		}
		refusal := r.mayReadID(ctx, e.WorkflowID)
		if refusal != nil && !problem.Is(refusal, problem.Denied) && !problem.Is(refusal, problem.NotFound) {
			return nil, "", refusal
		}
		shown[e.WorkflowID] = refusal == nil
	}
	return slices.DeleteFunc(page, func(e n8n.Execution) bool { return !shown[e.WorkflowID] }), next, err
}
