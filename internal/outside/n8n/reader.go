package n8n

import (
	"context"
	"iter"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
)

// The sizes of n8n's pages.
const (
	defaultPage = 100
	maxPage     = 250
)

// Reader reads from an instance. It is safe for concurrent use.
type Reader struct{ client *client }

// NewReader checks the configuration and contacts nothing.
func NewReader(cfg Config) (*Reader, error) {
	c, err := newClient(cfg)
	if err != nil {
		return nil, err
	}
	return &Reader{client: c}, nil
}

// BaseURL is the instance's root: with its sub-path, and without credentials, /api/v1 or a trailing slash.
func (r *Reader) BaseURL() string { return r.client.root }

// EditorURL is where a person opens the workflow.
func (r *Reader) EditorURL(id string) string {
	return r.client.root + "/workflow/" + url.PathEscape(id)
}

// Workflow returns a workflow as it is stored now.
func (r *Reader) Workflow(ctx context.Context, id string) (*workflow.Workflow, error) {
	return r.client.workflow(ctx, api(http.MethodGet, "/workflows/%s", id))
}

// WorkflowVersion returns a graph from n8n's history, which keeps no name or settings.
// The version's own label is under versionName and versionDescription, so that it cannot pass for the workflow's.
func (r *Reader) WorkflowVersion(ctx context.Context, id, versionID string) (*workflow.Workflow, error) {
	version, err := r.client.renamedWorkflow(ctx,
		api(http.MethodGet, "/workflows/%s/versions/%s", id, versionID),
		api(http.MethodGet, "/workflows/%s/%s", id, versionID))
	if err != nil {
		return nil, err
	}
	version.JSON().Rename("workflowId", "id")
	version.JSON().Rename("name", "versionName")
	version.JSON().Rename("description", "versionDescription")
	return version, nil
}

// WorkflowFilter narrows a list of workflows. Zero fields do not narrow it.
type WorkflowFilter struct {
	// Limit is the size of a page: 100 if zero, and at most 250.
	Limit  int
	Cursor string
	Active *bool
	// Tags are names.
	Tags []string
	// Name is a case-sensitive part of the name.
	Name              string
	ProjectID         string
	ExcludePinnedData bool
}

func (f WorkflowFilter) request() request {
	req := list("/workflows", f.Limit, map[string]string{
		"cursor": f.Cursor, "tags": strings.Join(f.Tags, ","), "name": f.Name, "projectId": f.ProjectID,
	})
	if f.Active != nil {
		req.query.Set("active", strconv.FormatBool(*f.Active))
	}
	if f.ExcludePinnedData {
		req.query.Set("excludePinnedData", "true")
	}
	return req
}

// WorkflowPage is one page of a list. Archived workflows are included, and descriptions are not.
type WorkflowPage struct {
	Workflows []*workflow.Workflow
	// NextCursor is "" on the last page.
	NextCursor string
}

// Workflows returns one page.
func (r *Reader) Workflows(ctx context.Context, filter WorkflowFilter) (WorkflowPage, error) {
	req := filter.request()
	items, next, err := r.page(ctx, req)
	if err != nil {
		return WorkflowPage{}, err
	}
	page := WorkflowPage{NextCursor: next}
	for _, item := range items {
		wf, err := asWorkflow(req, item)
		if err != nil {
			return WorkflowPage{}, err
		}
		page.Workflows = append(page.Workflows, wf)
	}
	return page, nil
}

// AllWorkflows yields every match, fetching a page at a time. An error ends it.
func (r *Reader) AllWorkflows(ctx context.Context, filter WorkflowFilter) iter.Seq2[*workflow.Workflow, error] {
	return func(yield func(*workflow.Workflow, error) bool) {
		req := filter.request()
		for item, err := range r.items(ctx, req) {
			var wf *workflow.Workflow
			if err == nil {
				wf, err = asWorkflow(req, item)
			}
			if !yield(wf, err) || err != nil {
				return
			}
		}
	}
}

// Tags returns all tags.
func (r *Reader) Tags(ctx context.Context) ([]workflow.Tag, error) {
	var tags []workflow.Tag
	for item, err := range r.items(ctx, list("/tags", maxPage, nil)) {
		if err != nil {
			return nil, err
		}
		tags = append(tags, asTag(item))
	}
	return tags, nil
}

func asTag(item *jsontree.Value) workflow.Tag {
	return workflow.Tag{ID: item.Get("id").Text(), Name: item.Get("name").Str()}
}

// Credential names a stored credential. It has no field for the secret.
type Credential struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	Type string `json:"type"`
}

// Credentials returns all credentials that the key may list.
func (r *Reader) Credentials(ctx context.Context) ([]Credential, error) {
	var credentials []Credential
	for item, err := range r.items(ctx, list("/credentials", maxPage, nil)) {
		if err != nil {
			return nil, err
		}
		credentials = append(credentials, Credential{ID: item.Get("id").Text(), Name: item.Get("name").Str(), Type: item.Get("type").Str()})
	}
	return credentials, nil
}

// list builds a request for a page, leaving out blank filters, which n8n refuses.
func list(route string, limit int, filters map[string]string) request {
	req := api(http.MethodGet, route)
	req.query = url.Values{}
	if limit > 0 {
		req.query.Set("limit", strconv.Itoa(min(limit, maxPage)))
	}
	for name, value := range filters {
		if value != "" {
			req.query.Set(name, value)
		}
	}
	return req
}

func (r *Reader) page(ctx context.Context, req request) (items []*jsontree.Value, next string, err error) {
	tree, err := r.client.tree(ctx, req)
	if err != nil {
		return nil, "", err
	}
	if !tree.Get("data").Is(jsontree.Array) {
		return nil, "", unexpected(req, "a list")
	}
	return tree.Get("data").Items(), tree.Get("nextCursor").Str(), nil
}

// items walks all pages, moving the cursor in req.
func (r *Reader) items(ctx context.Context, req request) iter.Seq2[*jsontree.Value, error] {
	return func(yield func(*jsontree.Value, error) bool) {
		seen := map[string]bool{}
		for {
			items, next, err := r.page(ctx, req)
			if err == nil && seen[next] {
				err = errPagesRepeat(req)
			}
			if err != nil {
				yield(nil, err)
				return
			}
			for _, item := range items {
				if !yield(item, nil) {
					return
				}
			}
			if next == "" {
				return
			}
			seen[next] = true
			req.query.Set("cursor", next)
		}
	}
}

func errPagesRepeat(req request) error {
	return problem.New(problem.BadResponse, "the pages of %s go round in a circle", req).
		WithHint("A cache in front of n8n may be ignoring the query string.")
}
