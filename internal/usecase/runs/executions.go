package runs

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/sluice-mcp/sluice/internal/analysis/diagnose"
	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/base/suggest"
	"github.com/sluice-mcp/sluice/internal/control/access"
	"github.com/sluice-mcp/sluice/internal/outside/n8n"
)

// ExecutionsRequest lists executions, or reads one.
type ExecutionsRequest struct {
	Action string `json:"action,omitzero" enum:"list,get,incidents"`
	ID     string `json:"id,omitzero"`
	Cursor string `json:"cursor,omitzero"`

	Mode             string   `json:"mode,omitzero" enum:"summary,error,preview,filtered,full"`
	NodeNames        []string `json:"nodeNames,omitzero"`
	ItemsLimit       *int     `json:"itemsLimit,omitzero" least:"-1" doc:"default 2; 0 shapes; -1 all"`
	Field            string   `json:"field,omitzero" doc:"only this path of each item"`
	IncludeInputData bool     `json:"includeInputData,omitzero"`

	ErrorItemsLimit      *int  `json:"errorItemsLimit,omitzero" hidden:"true"`
	IncludeStackTrace    bool  `json:"includeStackTrace,omitzero" hidden:"true"`
	IncludeExecutionPath *bool `json:"includeExecutionPath,omitzero" hidden:"true"`

	WorkflowID   string `json:"workflowId,omitzero"`
	Status       string `json:"status,omitzero" enum:"error,success,running,waiting,canceled,crashed,new"`
	Limit        int    `json:"limit,omitzero"`
	ProjectID    string `json:"projectId,omitzero" hidden:"true"`
	StartedAfter string `json:"startedAfter,omitzero" hidden:"true"`
	IncludeData  bool   `json:"includeData,omitzero" hidden:"true"`
}

// Gets reports whether one execution is asked for.
func (r ExecutionsRequest) Gets() bool { return r.Action == "get" || r.Action == "" && r.ID != "" }

// Bounds that keep a page within an answer, so that its cursor skips nothing.
const (
	executionPageBytes = 40_000
	maxListed          = 100
	maxListedWithData  = 20
	listedErrorBytes   = 300
)

// ExecutionList is a page of executions.
type ExecutionList struct {
	Executions []ListedExecution `json:"executions"`
	Returned   int               `json:"returned"`
	NextCursor string            `json:"nextCursor,omitzero"`
	HasMore    bool              `json:"hasMore"`
	Note       string            `json:"note,omitzero"`
}

// ListedExecution is an execution without its data. LastNode and Error are there if data was asked for.
type ListedExecution struct {
	n8n.Execution
	LastNode string `json:"lastNodeExecuted,omitzero"`
	Error    string `json:"error,omitzero"`
}

func withoutData(e n8n.Execution) n8n.Execution {
	e.Data = nil
	e.WorkflowData = nil
	return e
}

// ListExecutions lists executions, newest first. The first page starts with the running ones, which n8n leaves out.
func (s *Service) ListExecutions(ctx context.Context, call access.Call, r ExecutionsRequest) (*ExecutionList, error) {
	filter, err := r.filter()
	if err != nil {
		return nil, err
	}
	found, next, err := call.Reader().ExecutionPage(ctx, filter)
	if err != nil {
		return nil, err
	}
	list := &ExecutionList{Executions: []ListedExecution{}, NextCursor: next, HasMore: next != ""}
	if r.Status == "" && r.Cursor == "" {
		filter.Status = "running"
		filter.IncludeData = false
		running, more, err := call.Reader().ExecutionPage(ctx, filter)
		switch {
		case problem.Is(err, problem.Refused):
			list.Note = "This n8n does not list running executions."
		case err != nil:
			return nil, err
		case more != "":
			list.Note = "More are running; list them with status running."
		}
		found = append(slices.DeleteFunc(running, func(e n8n.Execution) bool {
			return slices.ContainsFunc(found, func(other n8n.Execution) bool { return other.ID == e.ID })
		}), found...)
	}
	for _, e := range found {
		data := Redacted(call, &e).Data
		message := suggest.Cut(data.Get("resultData", "error", "message").Str(), listedErrorBytes)
		list.Executions = append(list.Executions, ListedExecution{withoutData(e), diagnose.LastNode(data), message})
	}
	list.Returned = len(list.Executions)
	return list, nil
}

func (r ExecutionsRequest) filter() (f n8n.ExecutionFilter, err error) {
	if r.Limit < 0 {
		return f, problem.New(problem.InvalidArguments, "limit cannot be negative")
	}
	f = n8n.ExecutionFilter{
		WorkflowID: r.WorkflowID, ProjectID: r.ProjectID, Status: r.Status, Cursor: r.Cursor, IncludeData: r.IncludeData, Limit: min(cmp.Or(r.Limit, maxListed), maxListed),
	}
	if r.IncludeData {
		f.Limit = min(f.Limit, maxListedWithData)
	}
	if r.StartedAfter != "" {
		f.StartedAfter, err = time.Parse(time.RFC3339, r.StartedAfter)
		if err != nil {
			return f, problem.New(problem.InvalidArguments, "startedAfter must be a time such as 2026-01-31T09:00:00Z")
		}
	}
	return f, nil
}

// ExecutionView is one execution: its diagnosis, or a page of its nodes' items.
type ExecutionView struct {
	ID string `json:"id"`
	*diagnose.Report
	// Mode is that of the view, and StartedBy is n8n's mode.
	Mode       string          `json:"mode"`
	StartedBy  string          `json:"startedBy"`
	StartedAt  time.Time       `json:"startedAt,omitzero"`
	StoppedAt  time.Time       `json:"stoppedAt,omitzero"`
	RetryOf    string          `json:"retryOf,omitzero"`
	RetriedBy  string          `json:"retrySuccessId,omitzero"`
	NodeItems  *jsontree.Value `json:"nodes,omitzero"`
	NextCursor string          `json:"nextCursor,omitzero"`
}

// GetExecution reads one execution. Unless its items are asked for, one that failed is diagnosed.
func (s *Service) GetExecution(ctx context.Context, call access.Call, r ExecutionsRequest) (*ExecutionView, error) {
	if r.ID == "" {
		return nil, problem.New(problem.InvalidArguments, "get needs the id of an execution").WithHint("Action list gives the ids.")
	}
	selection, err := r.selection()
	if err != nil {
		return nil, err
	}
	e, err := call.Reader().Execution(ctx, r.ID, true)
	if err != nil {
		return nil, err
	}
	view := &ExecutionView{
		ID: e.ID, Mode: cmp.Or(r.Mode, "summary"), StartedBy: e.Mode, StartedAt: e.StartedAt, StoppedAt: e.StoppedAt, RetryOf: e.RetryOf, RetriedBy: e.RetrySuccessID,
	}
	if r.Mode == "" && e.Failed() && len(r.NodeNames) == 0 && r.ItemsLimit == nil && r.Cursor == "" && r.Field == "" && !r.IncludeInputData {
		view.Mode = "error"
	}
	safe := Redacted(call, e)
	if view.Mode == "error" {
		view.Report, err = explainRun(ctx, call, safe, diagnose.Options{
			Catalog: call.Catalog, Samples: r.ErrorItemsLimit, Stack: r.IncludeStackTrace, NoPath: r.IncludeExecutionPath != nil && !*r.IncludeExecutionPath,
		}, 0)
		return view, err
	}
	view.Report, err = diagnose.Of(safe, diagnose.Options{})
	if err != nil {
		return nil, err
	}
	// The page says the rest.
	view.Output = nil
	view.Nodes = nil
	if view.Failure != nil {
		view.Failure = &diagnose.Failure{Cause: view.Failure.Cause}
	}
	head, err := jsontree.Marshal(view)
	if err != nil {
		return nil, err
	}
	selection.Bytes = max(executionPageBytes-len(head), executionPageBytes/4)
	view.NodeItems, view.NextCursor, err = diagnose.Page(safe, selection)
	return view, err
}

func (r ExecutionsRequest) selection() (s diagnose.Selection, err error) {
	s = diagnose.Selection{Nodes: r.NodeNames, Items: 2, Inputs: r.IncludeInputData, Cursor: r.Cursor}
	switch {
	case r.Mode == "preview":
		s.Items = 0
	case r.ItemsLimit != nil:
		s.Items = *r.ItemsLimit
	case r.Mode == "full":
		s.Items = -1
	}
	if r.Field != "" {
		s.Field, err = jsontree.ParsePath(r.Field)
		if err != nil {
			return s, problem.New(problem.InvalidArguments, "field is not a path such as body.items[0]: %w", err)
		}
	}
	return s, nil
}
