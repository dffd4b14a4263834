package gate

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/control/audit"
	"github.com/sluice-mcp/sluice/internal/control/operation"
	"github.com/sluice-mcp/sluice/internal/control/policy"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
	"github.com/sluice-mcp/sluice/internal/outside/store"
	"github.com/sluice-mcp/sluice/internal/testkit/n8nfake"
)

func TestAGuardGoesBackOnceAndLeavesTheDraft(t *testing.T) {
	r := newGuardRig(t, live, nil)
	r.publish("3 errors in 30m")
	if said := r.stored(r.op).Result.Message; !strings.Contains(said, "guard (3 errors in 30m) has begun") || !strings.Contains(said, operation.GuardNeeds) {
		t.Errorf("the publish says %q", said)
	}
	draft := r.editDraft("somebody's work")
	r.runs("sfsf")
	r.look(operation.GuardWatching, "2 of 4 production runs failed", r.next)
	r.runs("fs")
	var replicas sync.WaitGroup
	for range 4 {
		replicas.Go(func() { _ = r.keep() })
	}
	replicas.Wait()
	op := r.look(operation.GuardReturned, "3 of 5 production runs failed, so Sluice went back", r.earlier)
	r.equal(r.publishesSent(), "2")
	r.equal(r.n8n.Stored(r.id).VersionID(), draft)
	r.equal(r.guardEvents(), "[guard.returned]")

	back, err := r.Operation(t.Context(), r.as("agent"), op.Guard.Return)
	r.want("", err)
	r.equal([]any{back.State, back.Actor, back.Decision.By, back.Decision.Via}, "[SUCCEEDED system person guard]")
	rows, err := store.Get(t.Context(), r.db, func(tx *store.Tx) ([]audit.Entry, error) {
		return audit.List(tx, audit.Filter{Subject: r.op, Limit: 6})
	})
	r.want("", err)
	var actions []string
	for _, row := range rows {
		actions = append(actions, strings.TrimPrefix(row.Action, "operation."))
	}
	r.equal(actions, "[guard_returned succeeded execution_started auto_approved prepared guard_reached]")
	open, err := operation.Guarded(t.Context(), r.db)
	r.want("", err)
	r.equal(len(open), "0")
}

func TestAGuardCountsOnlyProductionRunsOfItsVersion(t *testing.T) {
	r := newGuardRig(t, live, nil)
	old := r.run("error", r.next, fmt.Sprintf(`"startedAt":%q`, time.Now().Add(-time.Minute).Format(time.RFC3339)))
	r.publish("1 error in 30m")
	r.run("error", r.earlier, `"mode":"webhook"`)
	r.run("success", r.earlier, `"mode":"webhook"`)
	r.runs("s")
	caller := r.run("error", r.next, `"mode":"manual"`)
	for range 3 {
		caller = r.run("error", r.next, fmt.Sprintf(`"mode":"integrated","data":{"parentExecution":{"executionId":%q}}`, caller))
	}
	r.run("error", r.next, fmt.Sprintf(`"mode":"retry","retryOf":%q`, old))
	r.run("canceled", r.next, `"mode":"webhook"`)
	r.run("waiting", r.next, `"mode":"webhook"`)
	r.run("error", r.next, fmt.Sprintf(`"startedAt":%q`, time.Now().Add(31*time.Minute).Format(time.RFC3339)))
	r.look(operation.GuardWatching, "0 of 1 production run failed", r.next)
	r.run("crashed", r.next, `"mode":"integrated"`)
	r.look(operation.GuardReturned, "1 of 2", r.earlier)
}

func TestAGuardJudgesRunsInTheirOrder(t *testing.T) {
	for _, c := range []struct {
		terms, runs string
		want        operation.GuardState
	}{
		{"2 errors in 5 runs", "sfsssff", operation.GuardHeld},
		{"2 errors in 5 runs", "sfssfss", operation.GuardReturned},
		{"50% in 8 runs", "ff", operation.GuardWatching},
		{"50% in 8 runs", "sssssfff", operation.GuardHeld},
		{"50% in 8 runs", "sssfffss", operation.GuardReturned},
		{"2 errors in 600 runs", "f" + strings.Repeat("s", 598) + "f" + strings.Repeat("s", 2000), operation.GuardReturned},
		{"2 errors in 600 runs", "f" + strings.Repeat("s", 599) + "f", operation.GuardHeld},
	} {
		r := newGuardRig(t, live, nil)
		r.publish(c.terms)
		r.runs(c.runs)
		r.want("", r.keep())
		if got := r.stored(r.op).Guard.State; got != c.want {
			t.Errorf("%s over %.20s: %s, want %s", c.terms, c.runs, got, c.want)
		}
	}
}

func TestAGuardsTime(t *testing.T) {
	t.Run("without runs it claims nothing", func(t *testing.T) {
		r := newGuardRig(t, live, nil)
		r.publish("1 error in 5m")
		r.endedAgo(time.Second)
		r.look(operation.GuardHeld, "nothing is known", r.next)
		r.equal(r.guardEvents(), "[]")
	})
	for _, status := range []string{"running", "waiting"} {
		t.Run("it waits for a run that began in time and is "+status, func(t *testing.T) {
			r := newGuardRig(t, live, nil)
			r.publish("1 error in 5m")
			r.run(status, r.next, `"mode":"webhook"`)
			r.endedAgo(time.Second)
			r.look(operation.GuardWatching, "", r.next)
			r.runs("f")
			r.look(operation.GuardReturned, "", r.earlier)
		})
	}
	t.Run("long after it, it only notifies", func(t *testing.T) {
		r := newGuardRig(t, live, nil)
		r.publish("1 error in 5m")
		r.runs("f")
		r.endedAgo(2 * time.Hour)
		r.look(operation.GuardFailed, "more than an hour after", r.next)
		r.equal(r.guardEvents(), "[guard.failed]")
	})
}

func TestAGuardDoesNothingAfterSomeoneElsesPublish(t *testing.T) {
	through := func(change Change) func(*guardRig) {
		return func(r *guardRig) {
			r.setPolicy("{name: all, allow: {effect: live}}")
			_, err := r.ask("agent", "", "", change)
			r.want("", err)
		}
	}
	unpublish, publish := through(Change{Publish: new(false)}), through(publishing)
	for says, since := range map[string]func(*guardRig){
		"another version has been published": func(r *guardRig) {
			r.editDraft("a person's fix")
			r.n8n.Publish(r.id)
		},
		"has been unpublished": unpublish,
		"has been published again": func(r *guardRig) {
			unpublish(r)
			publish(r)
		},
		"no longer saves": func(r *guardRig) {
			r.n8n.Mutate(r.id, func(wf *workflow.Workflow) { wf.Settings().Set("saveDataSuccessExecution", jsontree.NewString("none")) })
		},
	} {
		r := newGuardRig(t, live, nil)
		r.publish("1 error in 30m")
		r.runs("f")
		since(r)
		sent := r.publishesSent()
		r.look(operation.GuardLifted, says, r.n8n.Stored(r.id).LiveVersionID())
		r.equal(r.publishesSent()-sent, "0")
		r.equal(r.guardEvents(), "[guard.lifted]")
	}
}

func TestAGuardSeesAPublishInTheEditorJustBeforeItGoesBack(t *testing.T) {
	r := newGuardRig(t, live, nil)
	r.publish("1 error in 30m")
	r.runs("f")
	fix := r.editDraft("a person's fix")
	r.n8n.Intercept(func(w http.ResponseWriter, request *http.Request, next http.Handler) {
		if strings.HasSuffix(request.URL.Path, r.earlier) {
			r.n8n.Publish(r.id)
		}
		next.ServeHTTP(w, request)
	})
	r.look(operation.GuardLifted, "another version", fix)
}

func TestAGuardSeesItsOwnVersionPublishedAgainInTheEditor(t *testing.T) {
	r := newGuardRig(t, live, nil)
	r.numberNextPublish()
	r.publish("1 error in 30m")
	r.look(operation.GuardWatching, "", r.next)
	r.runs("f")
	r.n8n.Mutate(r.id, func(wf *workflow.Workflow) { recordPublishes(wf.JSON(), "activated", "deactivated", "activated") })
	r.look(operation.GuardLifted, "published again", r.next)
}

func TestTheGuardOfAFirstPublishUnpublishes(t *testing.T) {
	for _, options := range []*n8nfake.Options{nil, {Old: true}} {
		r := newGuardRig(t, `"active":false`, options)
		r.publish("1 error in 30m")
		r.look(operation.GuardWatching, "Sluice unpublishes the workflow", r.next)
		r.run("error", "", `"mode":"trigger"`) // Older releases do not name the version.
		r.look(operation.GuardReturned, "unpublished the workflow again", "")
	}
}

func TestAnEditThatGoesLiveAtOnceCanBeGuardedWhereVersionsCanBePublished(t *testing.T) {
	for _, options := range []*n8nfake.Options{{SavesPublish: true}, {Old: true}} {
		r := newGuardRig(t, live, options)
		edited := r.n8n.Stored(r.id)
		edited.Nodes()[0].JSON().Set("notes", jsontree.NewString("edited"))
		var err error
		r.op, err = r.ask("agent", "", "", Change{Workflow: edited})
		r.want("", err)
		err = r.approve(r.op, "person", map[string]string{r.op: "1 error in 5m"})
		if options.Old {
			r.equal(err, "this publish cannot be guarded: this release of n8n cannot publish an earlier version")
			continue
		}
		r.want("", err)
		r.want("", r.execute(r.stored(r.op), "agent"))
		r.next = r.n8n.Stored(r.id).LiveVersionID()
		r.runs("f")
		r.look(operation.GuardReturned, "went back", r.earlier)
	}
}

func TestAGuardThatCouldNotBeKeptIsRefusedBeforeAnyoneIsAsked(t *testing.T) {
	for _, c := range []struct{ fields, rules, terms, want string }{
		{live + `,"settings":{"saveDataErrorExecution":"none"}`, "", "1 error in 5m", "saves no failed runs"},
		{live + `,"settings":{"saveDataSuccessExecution":"none"}`, "", "20% in 5m", "saves no successful runs"},
		{live + `,"settings":{"saveDataSuccessExecution":"none"}`, "", "1 error in 5 runs", "saves no successful runs"},
		{`"active":false`, "{name: stay, deny: {action: unpublish}}", "1 error in 5m", "going back is not allowed"},
	} {
		r := newGuardRig(t, c.fields, nil)
		r.setPolicy(c.rules)
		if _, err := r.ask("agent", "", c.terms, publishing); !problem.Is(err, problem.InvalidArguments) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
	r := newGuardRig(t, live+`,"settings":{"saveDataSuccessExecution":"none"}`, nil)
	r.publish("2 errors in 5m")
	_, err := r.ask("agent", "", "1 error in 5m", publishing)
	r.want(problem.InvalidArguments, err)
	r.runs("ff")
	r.look(operation.GuardReturned, "2 production runs failed", r.earlier)
}

// losePublishes has n8n drop each publish without an answer.
func (r *guardRig) losePublishes() {
	r.n8n.Intercept(func(w http.ResponseWriter, request *http.Request, next http.Handler) {
		if isPublish(request.Method, request.URL.Path) {
			panic(http.ErrAbortHandler)
		}
		next.ServeHTTP(w, request)
	})
}

func TestAReturnWhoseAnswerIsLostIsNotSentAgain(t *testing.T) {
	r := newGuardRig(t, live, nil)
	r.publish("1 error in 5m")
	r.runs("f")
	r.losePublishes()
	r.look(operation.GuardFailed, "does not show its effect", r.next)
	r.n8n.Intercept(nil)
	r.look(operation.GuardFailed, "", r.next)
	r.equal(r.publishesSent(), "2")
}

func TestAReturnThatLandsLateIsNotCalledAFailure(t *testing.T) {
	r := newGuardRig(t, live, nil)
	r.publish("1 error in 5m")
	r.runs("f")
	r.options.PublishDelay = time.Minute
	r.losePublishes()
	r.look(operation.GuardReturning, "is going back", r.next)
	r.n8n.Intercept(nil)
	writer, takeBack := r.writer.Lend()
	defer takeBack()
	_, err := writer.Publish(t.Context(), r.id, r.earlier)
	r.want("", err)
	r.look(operation.GuardReturned, "went back", r.earlier)
}

func TestAPublishThatLandsLateIsStillGuarded(t *testing.T) {
	r := newGuardRig(t, live, nil)
	r.askToPublish("1 error in 5m")
	r.want("", r.approve(r.op, "person", nil))
	r.losePublishes()
	r.want(problem.NoResponse, r.execute(r.stored(r.op), "agent"))
	r.n8n.Intercept(nil)
	r.look(operation.GuardWatching, "", r.earlier)
	r.n8n.Publish(r.id)
	r.runs("f")
	r.look(operation.GuardReturned, "", r.earlier)
}

func TestAProcessThatMayNotGoBackLeavesTheGuardToOthers(t *testing.T) {
	r := newGuardRig(t, live, nil)
	r.publish("1 error in 5m")
	r.runs("f")
	r.env.Mode = policy.Operate
	r.look(operation.GuardWatching, "", r.next)
	r.env.Mode = policy.Build
	r.setPolicy("{name: freeze, deny: {action: publish}}")
	r.look(operation.GuardWatching, "going back is not allowed", r.next)
	r.look(operation.GuardWatching, "freeze", r.next)
	r.equal(r.guardEvents(), "[guard.failed]")
	r.setPolicy("")
	r.look(operation.GuardReturned, "", r.earlier)
}

func TestARuleThatAllowsAPublishDoesNotAllowItsGuardToUnpublish(t *testing.T) {
	r := newGuardRig(t, `"active":false`, nil)
	r.setPolicy("{name: free, allow: {action: publish}}")
	r.askToPublish("1 error in 5m")
	r.equal(r.stored(r.op).Ruling.Asks, "[live unpublish]")
}

func TestAnApproverAddsChangesOrDeclinesAGuard(t *testing.T) {
	r := newGuardRig(t, live, nil)
	r.askToPublish("3 errors in 30m")
	r.want(problem.InvalidArguments, r.approve(r.op, "person", map[string]string{r.op: "soon"}))
	r.want(problem.InvalidArguments, r.approve(r.op, "person", map[string]string{"op_other": "1 error in 5m"}))
	for range 2 {
		r.want("", r.approve(r.op, "person", map[string]string{r.op: ""}))
	}
	r.equal(r.stored(r.op).GuardTerms(), "none")
	r.want(problem.ApprovalNotPending, r.approve(r.op, "person", map[string]string{r.op: "1 error in 5m"}))
	_, err := r.inbox(r.member("person")).Withdraw(t.Context(), r.op, "person")
	r.want("", err)
	r.equal(r.stored(r.op).GuardTerms(), "3 errors in 30m")

	r.askToPublish("")
	grant := operation.Decision{Approved: true, Guards: map[string]string{r.op: "1 error in 5m"}, Grant: &operation.Grant{Minutes: 5, WithinReach: true}}
	_, err = r.inbox(r.member("person")).Decide(t.Context(), r.op, grant)
	r.want("", err)
	r.want("", r.execute(r.stored(r.op), "agent"))
	r.runs("f")
	_, err = r.inbox(r.member("person")).LiftGuard(t.Context(), r.op, "person")
	r.want("", err)
	r.look(operation.GuardLifted, "An approver lifted", r.next)

	// The standing approval was given with a guard, so it does not stand for a publish without one.
	r.editDraft("more")
	r.askToPublish("")
	r.equal(r.stored(r.op).State, "PENDING_APPROVAL")
	r.askToPublish("1 error in 5m")
	r.equal(r.op, "")
}

func TestAQuorumAgreesOnOneGuardForEachStepOfABatch(t *testing.T) {
	r := newGuardRig(t, live, nil)
	r.setQuorum(2)
	_, err := r.ask("author", "b", "", publishing)
	r.want("", err)
	r.seed(live)
	id, err := r.ask("author", "b", "3 errors in 30m", publishing)
	r.want("", err)
	batch, _, err := r.Submit(t.Context(), r.as("author"), id)
	r.want("", err)
	r.op = batch.Plan.Members[1].ID

	r.want("", r.approve(id, "approver", map[string]string{r.op: "3 errors in 30m"}))
	r.want("", r.approve(id, "second", map[string]string{r.op: "1 error in 30m"}))
	r.equal([]any{r.stored(id).State, r.stored(id).Ballot.Outstanding()}, "[PENDING_APPROVAL [admin approver]]")
	r.equal(r.queued(), "[approval.requested approval.requested approver]")
	r.want("", r.approve(id, "approver", map[string]string{r.op: "1 error in 30 minutes"}))
	r.want("", r.execute(batch, "author"))
	r.equal(r.stored(batch.Plan.Members[0].ID).GuardTerms(), "none")

	_, err = r.inbox(r.member("author")).LiftGuard(t.Context(), r.op, "")
	r.want(problem.Denied, err)
	delete(r.members, "author")
	r.runs("f")
	r.look(operation.GuardReturned, "", r.earlier)
}
