package incidents

import (
	"context"
	"errors"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/sluice-mcp/sluice/internal/analysis/health"
	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/control/access"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
)

// n8n lists workflows only whole, with all their nodes, and cannot say which have changed. So the watcher of a large instance
// goes by its last list for a while. It lists anew before it opens or ends an incident, and when a workflow runs that it does not know.

const (
	// rosterAbove is one page of n8n's. A smaller instance is listed for every look.
	rosterAbove = 100
	rosterFor   = 5 * time.Minute
)

// errRosterOutdated ends a look that needs a new list. What it has recorded so far stands.
var errRosterOutdated = errors.New("the list of workflows is out of date")

// roster is an instance's workflows as they were listed at a time.
type roster struct {
	at time.Time
	// gists has the JSON of each by its id, with no node but its triggers.
	gists map[string]string
}

func (r *roster) add(wf *workflow.Workflow, triggers []health.Trigger) {
	isNoTrigger := func(n *jsontree.Value) bool {
		return !slices.ContainsFunc(triggers, func(t health.Trigger) bool { return t.Node == n.Get("name").Str() })
	}
	trimmed := func(graph *jsontree.Value) *jsontree.Value {
		gist := graph.Pick(graph.Keys()...)
		for _, key := range []string{"connections", "nodeGroups", "staticData", "shared"} {
			gist.Delete(key)
		}
		return gist.Set("nodes", jsontree.NewArray(slices.DeleteFunc(slices.Clone(graph.Get("nodes").Items()), isNoTrigger)...))
	}
	gist := trimmed(wf.JSON())
	if published := gist.Get("activeVersion"); published.Is(jsontree.Object) {
		gist.Set("activeVersion", trimmed(published))
	}
	// The id is part of the text of a whole page, which it would keep in memory.
	r.gists[strings.Clone(wf.ID())] = gist.String()
}

func (r *roster) workflows() iter.Seq2[*workflow.Workflow, error] {
	return func(yield func(*workflow.Workflow, error) bool) {
		for _, gist := range r.gists {
			if !yield(workflow.Parse([]byte(gist))) {
				return
			}
		}
	}
}

// matches is false once another look, in any process, has found a workflow added or deleted.
func (r *roster) matches(cursors map[string]cursor) bool {
	return maps.EqualFunc(r.gists, cursors, func(string, cursor) bool { return true })
}

// lookAgain is Look at the whole instance for a watcher, whose call sees every workflow.
func (s *Service) lookAgain(ctx context.Context, call access.Call) error {
	if last := s.roster.Load(); last != nil && s.now().Sub(last.at).Abs() < rosterFor {
		_, err := (&look{Service: s, call: call, remembered: last}).run(ctx, 0)
		if !errors.Is(err, errRosterOutdated) {
			return err
		}
	}
	s.roster.Store(nil)
	next := &roster{at: s.now(), gists: map[string]string{}}
	_, err := (&look{Service: s, call: call, listed: next}).run(ctx, 0)
	if err == nil && len(next.gists) > rosterAbove {
		s.roster.Store(next)
	}
	return err
}
