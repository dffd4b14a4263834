package gate

import (
	"fmt"
	"testing"
	"time"

	"github.com/sluice-mcp/sluice/internal/control/operation"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
)

// loseReturn takes a guard to where its first return has been recorded, and has not reached n8n.
func loseReturn(t *testing.T) (r *guardRig, lost string) {
	r = newGuardRig(t, live, nil)
	r.numberNextPublish()
	r.publish("1 error in 5m")
	r.runs("f")
	delay := r.options.PublishDelay
	r.options.PublishDelay = time.Minute
	r.losePublishes()
	lost = r.look(operation.GuardReturning, "is going back", r.next).Guard.Return
	r.options.PublishDelay = delay
	return r, lost
}

func TestAReturnThatNeverReachedN8NIsSentAnew(t *testing.T) {
	r, lost := loseReturn(t)
	r.n8n.Intercept(nil)
	r.look(operation.GuardWatching, "", r.next)
	r.look(operation.GuardReturned, "went back", r.earlier)
	first, err := r.Operation(t.Context(), r.as("agent"), lost)
	r.want("", err)
	r.equal(first.Evidence.Outcome, string(operation.OutcomeFailed))
	r.equal(r.guardEvents(), "[guard.returned]")
}

func TestALostReturnIsNotSentAnewAfterAPersonsPublish(t *testing.T) {
	r, _ := loseReturn(t)
	r.n8n.Intercept(nil)
	r.n8n.Mutate(r.id, func(wf *workflow.Workflow) { recordPublishes(wf.JSON(), "activated", "deactivated", "activated") })
	r.look(operation.GuardFailed, "does not show its effect", r.next)
	r.equal(r.publishesSent(), "2")
}

func TestAGuardGivesUpOnReturnsThatKeepGettingLost(t *testing.T) {
	r, _ := loseReturn(t)
	for range 2 * (mostLostReturns + 1) {
		r.want("", r.keep())
	}
	r.look(operation.GuardFailed, "does not show its effect", r.next)
	r.equal(r.publishesSent(), fmt.Sprint(2+mostLostReturns))
}
