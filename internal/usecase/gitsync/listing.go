package gitsync

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/analysis/check"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/control/access"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
	"github.com/sluice-mcp/sluice/internal/outside/n8n"
)

// summary is what is kept of a listed workflow.
type summary struct {
	// Workflow has the id, the name, the tags and the state.
	*workflow.Workflow
	// sum changes with each save. It tells nothing of a secret, as the version's random id goes into it.
	sum   string
	needs []need
}

func summarise(wf *workflow.Workflow) *summary {
	root := wf.JSON()
	brief, _ := workflow.Parse(root.Pick("id", "name", "isArchived", "active", "activeVersionId", "versionId").Set("tags", textList(tagsOf(wf))).Bytes()) // It is an object.
	// The list has no description, but a change of that moves updatedAt.
	content := root.Pick("name", "settings", "nodes", "connections", "versionId", "updatedAt").Set("tags", brief.JSON().Get("tags"))
	return &summary{Workflow: brief, sum: digest(content.Bytes()), needs: needsOf(wf)}
}

// index has an instance's credentials or data tables. The keys of credentials start with their type and a space.
type index struct {
	// names are by id, and ids by name.
	names map[string]string
	ids   map[string][]string
	// unread is why they cannot be listed with this key or on this release.
	unread error
}

func newIndex() index { return index{names: map[string]string{}, ids: map[string][]string{}} }

func (x index) add(prefix, id, name string) {
	x.names[prefix+id] = name
	x.ids[prefix+name] = append(x.ids[prefix+name], id)
}

// sole is the id of the one thing of that name, or "".
func (x index) sole(name string) string {
	if ids := x.ids[name]; len(ids) == 1 {
		return ids[0]
	}
	return ""
}

// failed returns an error that may pass. To go on after one would name things differently from run to run.
func (x *index) failed(err error) error {
	status, answered := errors.AsType[*n8n.StatusError](err)
	if problem.Is(err, problem.NoResponse) || answered && (status.Status >= http.StatusInternalServerError || status.Status == http.StatusTooManyRequests) {
		return err
	}
	x.unread = err
	return nil
}

func (s *session) listCredentials(ctx context.Context) error {
	listed, err := s.Call("").Reader().Credentials(ctx)
	if err != nil {
		return s.credentials.failed(err)
	}
	s.instance.Credentials = []check.StoredCredential{}
	for _, c := range listed {
		s.credentials.add(c.Type+" ", c.ID, c.Name)
		s.instance.Credentials = append(s.instance.Credentials, check.StoredCredential(c))
	}
	return nil
}

func (s *session) listTables(ctx context.Context) error {
	for table, err := range s.Call("").Reader().Each(ctx, n8n.At("/data-tables")) {
		if err != nil {
			return s.tables.failed(err)
		}
		s.tables.add("", table.Get("id").Text(), table.Get("name").Str())
	}
	return nil
}

// list notes the workflows that have the text in their names.
func (s *session) list(ctx context.Context, name string) error {
	for wf, err := range s.Call("n8n_list_workflows").Reader().AllWorkflows(ctx, n8n.WorkflowFilter{Name: name, ExcludePinnedData: true}) {
		if err != nil {
			return err
		}
		s.note(wf)
	}
	return nil
}

func (s *session) note(wf *workflow.Workflow) {
	// Another installation's temporary copies are known by their names alone.
	if strings.HasPrefix(wf.Name(), access.CopyPrefix) {
		return
	}
	if old := s.listed[wf.ID()]; old != nil {
		s.named[old.Name()] = without(s.named[old.Name()], []string{old.ID()})
	}
	now := summarise(wf)
	s.listed[now.ID()] = now
	if !now.Archived() {
		s.named[now.Name()] = append(s.named[now.Name()], now.ID())
	}
}

// recheck asks once for a workflow that was not listed: n8n's pages shift when one is deleted meanwhile.
func (s *session) recheck(ctx context.Context, id string) error {
	if s.listed[id] != nil || s.asked[id] || strings.HasPrefix(id, byName) || id == "" {
		return nil
	}
	s.asked[id] = true
	wf, err := s.fetch(ctx, id)
	if err == nil {
		s.note(wf)
	} else if !slices.Contains([]problem.Code{problem.NotFound, problem.Denied, problem.Forbidden, problem.InvalidArguments}, problem.From(err).Code) {
		return err
	}
	return nil
}

// recheckCallees is recheck for the workflows among some needs.
func (s *session) recheckCallees(ctx context.Context, needs []need) error {
	for _, n := range needs {
		if n.kind == subWorkflow || n.kind == errorWorkflow {
			if err := s.recheck(ctx, n.id); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *session) has(id string) bool { return s.listed[id] != nil && !s.listed[id].Archived() }

// chosen lists what the filter takes, in an order that does not depend on n8n's.
func (s *session) chosen() (list []*summary) {
	for id, wf := range s.listed {
		if s.has(id) && s.takes(wf.Name(), tagsOf(wf.Workflow)) {
			list = append(list, wf)
		}
	}
	slices.SortFunc(list, func(a, b *summary) int {
		return cmp.Or(cmp.Compare(a.Name(), b.Name()), cmp.Compare(a.ID(), b.ID()))
	})
	return list
}
