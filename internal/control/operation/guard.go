package operation

import (
	"cmp"
	"fmt"
	"time"

	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/base/suggest"
)

// A guard is the part of an approval that takes a publish back if too many runs of the new version fail.
// The plan says what a guard would do, the operation holds the terms that were agreed, and the gate keeps watch.

// GuardOffer is what a guard of a plan would do.
type GuardOffer struct {
	// Asked is nil unless the requester asked for a guard.
	Asked *GuardTerms `json:"asked,omitzero"`
	// Earlier is the version that is live before the plan. If none is, going back unpublishes.
	Earlier string `json:"earlier,omitzero"`
	// Return is the step that goes back, as rules see it.
	Return Step `json:"return"`
	// Renamed has, by their new names, the earlier names of the nodes whose state the plan carries over.
	Renamed map[string]string `json:"renamed,omitempty"`
	// FailuresOnly is set for a workflow that saves no successful runs.
	FailuresOnly bool `json:"failuresOnly,omitzero"`
	// Obstacle, if set, is why the plan cannot be guarded.
	Obstacle string `json:"obstacle,omitzero"`
	// Caveats are what an approver should know first, a sentence each.
	Caveats []string `json:"caveats,omitzero"`
}

// Accepts says why the terms, which may be nil, cannot be kept, or returns nil.
func (o *GuardOffer) Accepts(terms *GuardTerms) error {
	switch {
	case terms == nil:
		return nil
	case o == nil:
		return problem.New(problem.InvalidArguments, "only a request that puts a new version live can be guarded")
	case o.Obstacle != "":
		return problem.New(problem.InvalidArguments, "this publish cannot be guarded: %s", o.Obstacle)
	case o.FailuresOnly && (terms.Percent > 0 || terms.Runs < MaxGuardRuns):
		return problem.New(problem.InvalidArguments,
			`the workflow saves no successful runs, so its runs cannot be counted; give a number of errors and a time, such as "3 errors in 30m"`)
	}
	return nil
}

// Promise says in a sentence what Sluice will do under the terms.
func (o *GuardOffer) Promise(terms *GuardTerms) string {
	if o.Earlier == "" {
		return fmt.Sprintf("Sluice unpublishes the workflow, which was not live before, if %s.", terms.condition())
	}
	return fmt.Sprintf("Sluice goes back to the earlier version (%s) if %s.", o.Earlier, terms.condition())
}

// GuardState is where a guard stands.
type GuardState string

// The states of a guard. All after GuardReturning are final.
const (
	GuardPlanned   GuardState = "planned"
	GuardWatching  GuardState = "watching"
	GuardReturning GuardState = "returning"
	// GuardHeld says that the errors stayed below the level.
	GuardHeld     GuardState = "held"
	GuardReturned GuardState = "returned"
	// GuardLifted says that it ended early, and left production as it was.
	GuardLifted GuardState = "lifted"
	// GuardFailed says that Sluice should have gone back, or cannot tell, and is not known to have done so.
	GuardFailed GuardState = "failed"
	// GuardUnused says that the publish did not take effect.
	GuardUnused GuardState = "unused"
)

// Open reports whether the guard needs looking after.
func (s GuardState) Open() bool { return s == GuardWatching || s == GuardReturning }

// Guard is the guard of one operation.
type Guard struct {
	Terms *GuardTerms `json:"terms"`
	State GuardState  `json:"state"`
	Until time.Time   `json:"until,omitzero"`
	// Runs and Failed are the counts at the last look, which was at LookedAt. Trouble is what kept it from its work.
	Runs     int       `json:"runs,omitzero"`
	Failed   int       `json:"failed,omitzero"`
	LookedAt time.Time `json:"lookedAt,omitzero"`
	Trouble  string    `json:"trouble,omitzero"`
	// FirstRun is the first execution that was seen to run the version, and Failures are those of it that failed.
	FirstRun string   `json:"firstRun,omitzero"`
	Failures []string `json:"failures,omitzero"`
	// Copy is the version that has the earlier graph, if n8n has deleted the earlier version. CopySaves counts the attempts to make one.
	Copy      string `json:"copy,omitzero"`
	CopySaves int    `json:"copySaves,omitzero"`
	// Aside is set while the copy may stand in the place of the draft. DraftNote says what people must know of the draft afterwards.
	Aside     *DraftAside `json:"aside,omitzero"`
	DraftNote string      `json:"draftNote,omitzero"`
	// Return is the operation that goes back. LostReturns counts the earlier ones, which n8n never carried out.
	Return      string `json:"return,omitzero"`
	LostReturns int    `json:"lostReturns,omitzero"`
	// Ending says how it ended, in sentences.
	Ending string `json:"ending,omitzero"`
}

// DraftAside is a draft that is kept in a snapshot, since a time.
type DraftAside struct {
	Snapshot int64     `json:"snapshot"`
	At       time.Time `json:"at"`
}

// draftSentences are none if the guard has left the draft as it was.
func (g *Guard) draftSentences() (said []string) {
	if g.DraftNote != "" {
		said = append(said, g.DraftNote)
	}
	if g.Aside != nil {
		const aside = "The draft may hold the earlier version. The draft from before is Sluice's snapshot %d, which n8n_manage_workflow_versions restores."
		said = append(said, fmt.Sprintf(aside, g.Aside.Snapshot))
	}
	return said
}

// WayBack is the version that the guard would publish, or "" if it would unpublish.
func (op *Operation) WayBack() string { return cmp.Or(op.Guard.Copy, op.Plan.Guard.Earlier) }

// GuardTerms are those that stand now, or nil.
func (op *Operation) GuardTerms() *GuardTerms {
	if op.Guard == nil {
		return nil
	}
	return op.Guard.Terms
}

// PlanGuard sets the terms of an operation that has not been sent. With nil it has no guard.
func (op *Operation) PlanGuard(terms *GuardTerms) {
	op.Guard = nil
	if terms != nil {
		op.Guard = &Guard{Terms: terms, State: GuardPlanned}
	}
}

const (
	// GuardNeeds says what must run for a guard to be kept.
	GuardNeeds = "A guard is kept only while Sluice runs (serve, serve http, console or watch) with this database and a key for this n8n."
	// unattendedAfter is well over the time between two looks that are recorded.
	unattendedAfter = time.Minute
)

// Tally words the counts of the last look.
func (op *Operation) Tally() string {
	if op.Plan.Guard.FailuresOnly {
		return suggest.CountOrNo(op.Guard.Failed, "production run") + " failed"
	}
	return fmt.Sprintf("%d of %s failed", op.Guard.Failed, suggest.Count(op.Guard.Runs, "production run"))
}

// GuardSentences say how the operation's guard stands. There are none without a guard, or if the request ended unsent.
func (op *Operation) GuardSentences() []string {
	guard := op.Guard
	switch {
	case guard == nil, guard.State == GuardPlanned && !op.State.Waits() && op.State != Preparing:
		return nil
	case guard.State == GuardPlanned:
		const limits = "It asks nobody again, leaves the draft and the settings as they are, and does nothing if someone has published or unpublished since."
		return append([]string{op.Plan.Guard.Promise(guard.Terms), limits, GuardNeeds}, op.Plan.Guard.Caveats...)
	case guard.State == GuardReturning:
		return []string{fmt.Sprintf("%s, so Sluice is going back, in operation %s.", op.Tally(), guard.Return)}
	case guard.State != GuardWatching:
		return []string{guard.Ending}
	}
	said := []string{fmt.Sprintf("It is guarded until %s: %s", guard.Until.Format(time.RFC3339), op.Plan.Guard.Promise(guard.Terms))}
	if !guard.LookedAt.IsZero() {
		said = append(said, fmt.Sprintf("At %s, %s.", guard.LookedAt.Format(time.RFC3339), op.Tally()))
	}
	if guard.Trouble != "" {
		said = append(said, "The guard cannot do its work just now: "+guard.Trouble+".")
	}
	said = append(said, guard.draftSentences()...)
	if op.GuardUnattended() {
		said = append(said, "Nothing is looking after it now.")
	}
	return append(said, GuardNeeds)
}

// GuardUnattended reports whether the guard should be watched, and no process has looked for a while.
func (op *Operation) GuardUnattended() bool {
	return op.Guard != nil && op.Guard.State == GuardWatching && min(time.Since(op.Guard.LookedAt), time.Since(op.ChangedAt)) > unattendedAfter
}
