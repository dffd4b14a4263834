package incidents_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/model/catalog"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
	"github.com/sluice-mcp/sluice/internal/outside/store"
	"github.com/sluice-mcp/sluice/internal/testkit/n8nfake"
	"github.com/sluice-mcp/sluice/internal/usecase/incidents"
)

// crowd is an instance with more workflows than a page, under a watcher whose clock the test moves.
type crowd struct {
	relays
	ahead time.Duration
}

func newCrowd(t *testing.T) *crowd {
	c := &crowd{relays: newRelays(t)}
	c.service.Now = func() time.Time { return time.Now().Add(c.ahead) }
	for i := range 101 {
		c.Seed(fmt.Sprintf(`{"name":"Draft %d","nodes":[],"connections":{}}`, i))
	}
	return c
}

// watch makes one round, and checks whether it listed the workflows, and which kinds of incident are open after it.
func (c *crowd) watch(lists bool, open string) {
	c.t.Helper()
	t := c.t
	c.Forget()
	watcher := &incidents.Watcher{Service: c.service, Call: c.call, Catalog: func(context.Context) (*catalog.Catalog, error) { return c.call.Catalog, nil }}
	if round, err := watcher.Watch(t.Context()); err != nil || round.Failure != nil {
		t.Fatalf("%+v, %v", round, err)
	}
	listed := slices.ContainsFunc(c.Requests(), func(r n8nfake.Request) bool { return strings.HasSuffix(r.Path, "/workflows") })
	found, err := store.Get(t.Context(), c.db, func(tx *store.Tx) ([]*incidents.Incident, error) { return incidents.Open(tx, "") })
	var kinds []string
	for _, i := range found {
		kinds = append(kinds, fmt.Sprint(i.Kind, " ", i.Span.Count))
	}
	if got := strings.Join(kinds, ", "); err != nil || listed != lists || got != open {
		t.Fatalf("listed is %t, and %q is open (%v); want %t and %q", listed, got, err, lists, open)
	}
}

func TestAWatcherListsALargeInstanceOnlyWhenItMust(t *testing.T) {
	c := newCrowd(t)
	orders := c.add("Orders", "")
	c.watch(true, "")
	c.ran(3, orders, goodBody, "", "")
	c.watch(false, "")
	c.ran(1, orders, goodBody, "no", "")
	c.watch(true, "failure 1")
	c.ran(1, orders, goodBody, "no", "")
	c.watch(false, "failure 2")

	c.ran(1, c.add("New", ""), goodBody, "", "")
	c.watch(true, "failure 2")
	c.report(c.add("Seen by another look", ""))
	c.watch(true, "failure 2")
	c.watch(false, "failure 2")
	c.ahead = 5 * time.Minute
	c.watch(true, "failure 2")
}

func TestARememberedScheduleIsMissedOnlyIfN8NStillHasIt(t *testing.T) {
	for minutes, open := range map[int]string{30: "missed-schedule 1", 59: ""} {
		c := newCrowd(t)
		c.ran(1, c.add("Orders", ""), goodBody, "", "")
		nodes := func(minutes int) string {
			at := time.Now().UTC().Add(time.Duration(minutes) * time.Minute)
			return fmt.Sprintf(`[{"name":"Clock","type":"n8n-nodes-base.scheduleTrigger","typeVersion":1.2,
				"parameters":{"rule":{"interval":[{"field":"cronExpression","expression":"%d %d * * *"}]}}}]`, at.Minute(), at.Hour())
		}
		id := c.Seed(`{"name":"Daily","active":true,"settings":{"timezone":"UTC"},"connections":{},"nodes":` + nodes(30) + `}`)
		// A daily firing counts as missed after 65 minutes.
		c.ahead = (30 + 63) * time.Minute
		c.watch(true, "")
		c.Mutate(id, func(wf *workflow.Workflow) {
			wf.JSON().Get("activeVersion").Set("nodes", jsontree.MustParse(nodes(minutes)))
		})
		c.ahead += 4 * time.Minute
		c.watch(true, open)
	}
}

func TestALookAtOneWorkflowLeavesTheOthersRecordsAlone(t *testing.T) {
	c := newCrowd(t)
	c.ahead = time.Until(time.Now().Truncate(time.Hour).Add(time.Hour))
	orders := c.add("Orders", "")
	c.ran(20, orders, goodBody, "", "")
	c.report("")
	shared := func() (text string) {
		for _, kind := range []store.Memo[*jsontree.Value]{"execution cursors", "incidents overview"} {
			values, err := store.Get(t.Context(), c.db, func(tx *store.Tx) ([]*jsontree.Value, error) { return kind.Values(tx, "") })
			if err != nil || len(values) != 1 {
				t.Fatalf("%s: %d values, %v", kind, len(values), err)
			}
			text += values[0].String()
		}
		return text
	}
	before := shared()
	c.ahead += time.Minute
	c.ran(2, orders, goodBody, "", "")
	for _, want := range []int{2, 0} {
		if got := c.report(orders).NewExecutions; got != want {
			t.Errorf("%d new executions, want %d", got, want)
		}
	}
	if shared() != before {
		t.Error("the records of the whole instance were rewritten")
	}
	if got := c.report("").NewExecutions; got != 0 {
		t.Errorf("the next look at the instance counts %d executions again", got)
	}
}

func TestAWatcherListsALargeInstanceBeforeItEndsAnIncident(t *testing.T) {
	c := newCrowd(t)
	orders := c.add("Orders", "")
	c.ran(1, orders, goodBody, "no", "")
	c.ran(3, orders, goodBody, "", "")
	c.watch(true, "failure 1")
	// A failure ends once it has stayed away for an hour.
	c.ahead = 57 * time.Minute
	c.watch(true, "failure 1")
	c.watch(false, "failure 1")
	c.ahead += 4 * time.Minute
	c.watch(true, "")
}
