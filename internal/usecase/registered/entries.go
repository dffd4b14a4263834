package registered

import (
	"context"
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/control/access"
	"github.com/sluice-mcp/sluice/internal/format/registry"
)

// EntryRequest names a registered workflow.
type EntryRequest struct {
	WorkflowID string `json:"workflow_id"`
}

// enabledEntry does not quote an id that it lacks, which may be one of n8n's.
func (s *Service) enabledEntry(ctx context.Context, call access.Call, r EntryRequest) (*registry.Entry, *Loaded, error) {
	loaded, err := s.Registry(ctx)
	if err != nil {
		return nil, nil, err
	}
	e := loaded.Entry(r.WorkflowID)
	switch {
	case e == nil || !call.Member.Covers(e.ID):
		return nil, nil, problem.New(problem.WorkflowNotFound, "no registered workflow has that id").WithHint("list_workflows has the ids.")
	case !e.Enabled:
		return nil, nil, problem.New(problem.WorkflowDisabled, "the registered workflow %q is disabled", e.ID)
	}
	return e, loaded, nil
}

// Listed is what a caller sees of an entry in a list.
type Listed struct {
	WorkflowID  string   `json:"workflow_id"`
	Title       string   `json:"title"`
	Description string   `json:"description"`
	Risk        string   `json:"risk"`
	SideEffects string   `json:"side_effects"`
	Approval    string   `json:"approval"`
	Tags        []string `json:"tags"`
	Owner       string   `json:"owner"`
	Version     int      `json:"version"`
}

func listedOf(e *registry.Entry) Listed {
	return Listed{e.ID, e.Title, e.Description, e.Risk, e.SideEffects, e.Approval, e.Tags, e.Owner, e.Version}
}

// WorkflowsRequest narrows the list of registered workflows.
type WorkflowsRequest struct {
	Tags        []string `json:"tags,omitzero" doc:"all must match"`
	Risk        string   `json:"risk,omitzero" enum:"low,medium,high"`
	SideEffects string   `json:"side_effects,omitzero" enum:"read_only,external_write,irreversible"`
	Limit       int      `json:"limit,omitzero"`
	Cursor      string   `json:"cursor,omitzero"`
}

func (r WorkflowsRequest) matches(e *registry.Entry) bool {
	lacksTag := slices.ContainsFunc(r.Tags, func(tag string) bool { return !slices.Contains(e.Tags, tag) })
	return !lacksTag && (r.Risk == "" || r.Risk == e.Risk) && (r.SideEffects == "" || r.SideEffects == e.SideEffects)
}

// Workflows is one page of registered workflows.
type Workflows struct {
	Workflows  []Listed `json:"workflows"`
	Snapshot   string   `json:"registry_snapshot"`
	Count      int      `json:"count"`
	NextCursor *string  `json:"next_cursor"`
}

// maxPage is the most entries on one page.
const maxPage = 100

// Workflows lists the enabled entries by id: all of them, unless a limit is given.
func (s *Service) Workflows(ctx context.Context, call access.Call, r WorkflowsRequest) (*Workflows, error) {
	loaded, err := s.Registry(ctx)
	if err != nil {
		return nil, err
	}
	page := &Workflows{Snapshot: loaded.Snapshot}
	for _, e := range loaded.Entries {
		if e.Enabled && call.Member.Covers(e.ID) && e.ID > r.Cursor && r.matches(e) {
			page.Workflows = append(page.Workflows, listedOf(e))
		}
	}
	slices.SortFunc(page.Workflows, func(a, b Listed) int { return strings.Compare(a.WorkflowID, b.WorkflowID) })
	if limit := min(r.Limit, maxPage); limit > 0 && len(page.Workflows) > limit {
		page.Workflows = page.Workflows[:limit]
		page.NextCursor = &page.Workflows[limit-1].WorkflowID
	}
	page.Count = len(page.Workflows)
	return page, nil
}

// Description is all that a caller sees of an entry.
type Description struct {
	Listed
	InputSchema *jsontree.Value `json:"input_schema"`
	Output      struct {
		MaxBytes         int  `json:"max_bytes"`
		IncludeNodeTrace bool `json:"include_node_trace"`
		RedactedPaths    int  `json:"redacted_paths"`
	} `json:"output"`
	Limits   registry.Limits `json:"limits"`
	Snapshot string          `json:"registry_snapshot"`
}

// Describe returns an entry without its trigger and n8n's id.
func (s *Service) Describe(ctx context.Context, call access.Call, r EntryRequest) (*Description, error) {
	e, loaded, err := s.enabledEntry(ctx, call, r)
	if err != nil {
		return nil, err
	}
	d := &Description{Listed: listedOf(e), InputSchema: e.InputSchema, Limits: e.Limits, Snapshot: loaded.Snapshot}
	d.Output.MaxBytes = e.Output.MaxBytes
	d.Output.IncludeNodeTrace = e.Output.IncludeNodeTrace
	d.Output.RedactedPaths = len(e.Output.Redact)
	d.Limits.MaxArgumentBytes = s.argumentLimit(e)
	return d, nil
}

// InputRequest is arguments for a registered workflow.
type InputRequest struct {
	EntryRequest
	Arguments *jsontree.Value `json:"arguments" type:"object"`
}

// Validity says whether arguments fit an entry's schema.
type Validity struct {
	Valid  bool                 `json:"valid"`
	Errors []registry.Violation `json:"errors"`
}

// ValidateInput checks arguments, and records nothing.
func (s *Service) ValidateInput(ctx context.Context, call access.Call, r InputRequest) (*Validity, error) {
	e, _, err := s.enabledEntry(ctx, call, r.EntryRequest)
	if err != nil {
		return nil, err
	}
	if err := s.checkSize(e, r.Arguments); err != nil {
		return nil, err
	}
	violations := e.Validate(r.Arguments)
	return &Validity{Valid: len(violations) == 0, Errors: violations}, nil
}

// Ready is Preflight for an entry that a caller names.
func (s *Service) Ready(ctx context.Context, call access.Call, r EntryRequest) (*Preflight, error) {
	e, _, err := s.enabledEntry(ctx, call, r)
	if err != nil {
		return nil, err
	}
	return s.Preflight(ctx, call, e)
}

// Changes is Diff for an entry that a caller names.
func (s *Service) Changes(ctx context.Context, call access.Call, r EntryRequest) (*DefinitionDiff, error) {
	e, _, err := s.enabledEntry(ctx, call, r)
	if err != nil {
		return nil, err
	}
	return s.Diff(ctx, call, e)
}
