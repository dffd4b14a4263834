// Package gitsync keeps a folder of workflow files in step with an instance.
package gitsync

import (
	"bytes"
	"context"
	"path/filepath"
	"slices"

	"github.com/sluice-mcp/sluice/internal/analysis/check"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/control/access"
	"github.com/sluice-mcp/sluice/internal/model/catalog"
	"github.com/sluice-mcp/sluice/internal/model/redact"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
	"github.com/sluice-mcp/sluice/internal/usecase/workflows"
)

// Service works on one instance.
type Service struct {
	Workflows *workflows.Service
	Catalog   *catalog.Catalog
	// Call makes a call on behalf of a tool. Each has a redactor of its own, so that a file does not depend on what else was read.
	Call func(tool string) access.Call
}

// Filter chooses workflows by whole name and by tag. The zero value chooses all.
type Filter struct{ Names, Tags []string }

func (f Filter) takes(name string, tags []string) bool {
	lacksTag := slices.ContainsFunc(f.Tags, func(tag string) bool { return !slices.Contains(tags, tag) })
	return !lacksTag && (len(f.Names) == 0 || slices.Contains(f.Names, name))
}

// checkNames refuses a name that chose nothing, as a slip of the pen would otherwise pass for "nothing to do".
func (f Filter) checkNames(where string, has func(name string) bool) error {
	for _, name := range f.Names {
		if !has(name) {
			return problem.New(problem.NotFound, "%s has no workflow named %q", where, name)
		}
	}
	return nil
}

// Request is a pull, a plan or a push.
type Request struct {
	Dir string
	Filter
	// Overwrite makes the receiving side like the other, without a merge.
	Overwrite bool
	// Code makes a pull write new files as code.
	Code           bool
	Publish, Prune bool
	// OnSkipped is told of the files that hold no workflow, and OnProgress how many new files a pull has written. Either may be nil.
	OnSkipped  func(paths []string)
	OnProgress func(done, total int)
}

// session is one command's view of the instance.
type session struct {
	Service
	Request
	baseDir string
	// listed holds the workflows that may be read, by id, and named the ids of those that are not archived.
	// asked has the ids that were looked for one by one.
	listed map[string]*summary
	named  map[string][]string
	asked  map[string]bool

	credentials, tables index
	// instance has the credentials as the validator takes them.
	instance check.Instance
	siblings siblings
}

func (s Service) open(ctx context.Context, r Request) (*session, error) {
	v := &session{
		Service: s, Request: r, baseDir: filepath.Join(r.Dir, ".sluice", digest(s.Call("").Reader().BaseURL())),
		listed: map[string]*summary{}, named: map[string][]string{}, asked: map[string]bool{}, credentials: newIndex(), tables: newIndex(),
	}
	// A name is also asked for by itself, as the whole list may skip it.
	for _, name := range append([]string{""}, r.Names...) {
		if err := v.list(ctx, name); err != nil {
			return nil, err
		}
	}
	if err := v.listCredentials(ctx); err != nil {
		return nil, err
	}
	return v, v.listTables(ctx)
}

// remote is a stored workflow as it is, with its secrets hidden, and as a file would hold it.
type remote struct {
	stored, hidden, portable *workflow.Workflow
	redactor                 *redact.Redactor
}

func (s *session) fetch(ctx context.Context, id string) (*workflow.Workflow, error) {
	return s.Call("n8n_get_workflow").Reader().Workflow(ctx, id)
}

// read fetches a workflow, and sees that those which it calls are known.
func (s *session) read(ctx context.Context, id string) (*remote, error) {
	stored, err := s.fetch(ctx, id)
	if err != nil {
		return nil, err
	}
	if err := s.recheckCallees(ctx, needsOf(stored)); err != nil {
		return nil, err
	}
	return s.view(stored), nil
}

func (s *session) view(stored *workflow.Workflow) *remote {
	r := &remote{stored: stored, redactor: s.Call("").Redactor}
	r.hidden = r.redactor.Workflow(stored)
	r.portable = s.nameReferences(tidy(marked(r.hidden)))
	return r
}

// idNamed returns the one workflow with the name, or "" if there is none.
func (s *session) idNamed(name string) (string, error) {
	switch ids := s.named[name]; len(ids) {
	case 0:
		return "", nil
	case 1:
		return ids[0], nil
	default:
		return "", problem.New(problem.InvalidArguments, "the instance has %d workflows named %q", len(ids), name).WithHint("Give them names of their own.")
	}
}

// packed is a workflow that waits for later, as text. Its tree would take about ten times the room.
type packed []byte

func pack(wf *workflow.Workflow) packed { return bytes.Clone(wf.JSON().Bytes()) }

func (p packed) unpack() *workflow.Workflow {
	wf, _ := workflow.Parse(p) // It was a workflow.
	return wf
}
