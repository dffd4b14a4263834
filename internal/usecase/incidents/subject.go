package incidents

import (
	"time"

	"github.com/sluice-mcp/sluice/internal/analysis/health"
	"github.com/sluice-mcp/sluice/internal/control/access"
	"github.com/sluice-mcp/sluice/internal/model/nodefacts"
	"github.com/sluice-mcp/sluice/internal/model/schedule"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
	"github.com/sluice-mcp/sluice/internal/outside/n8n"
)

// subject is one workflow during a look. It has only what the look needs, as an instance may have thousands.
type subject struct {
	id, name string
	// version is the published one, or "".
	version   string
	createdAt time.Time
	situation health.Situation
	listed    Workflow
	// successes and failures are its settings for keeping executions.
	successes, failures workflow.Saving

	cursor cursor
	// fresh are its production executions past the cursor that have ended, newest first and without their data.
	fresh []n8n.Execution
	// unfinished are those that have not ended.
	unfinished []n8n.Execution
	// watched is read when its turn comes.
	watched *watched
}

func newSubject(call access.Call, wf *workflow.Workflow) (*subject, error) {
	s := &subject{
		id: wf.ID(), name: call.Redactor.Text(wf.Name()), version: wf.PublishedVersionID(), createdAt: wf.CreatedAt(),
		successes: wf.SavesSuccesses(), failures: wf.SavesFailures(),
	}
	s.situation.DropsRuns = wf.DropsRuns()
	s.situation.PublishedAt, _ = wf.PublishedAt()
	if zone := wf.Settings().Get("timezone").Str(); zone != "" {
		s.situation.Zone, _ = time.LoadLocation(zone) // nil for DEFAULT, which is n8n's own
	}
	live := wf.PublishedView()
	if live == nil {
		return s, nil
	}
	for _, n := range live.Nodes() {
		if n.Disabled() || nodefacts.StartsByHand(n.Type()) {
			continue
		}
		facts, err := nodefacts.Load(call.Catalog, n)
		if err != nil {
			return nil, err
		}
		if trigger, ok := triggerOf(facts); ok {
			s.situation.Triggers = append(s.situation.Triggers, trigger)
		}
	}
	return s, nil
}

// triggerOf leaves out the triggers whose silence is no fault, or is another workflow's.
func triggerOf(facts nodefacts.Facts) (trigger health.Trigger, ok bool) {
	switch facts.Entrance() {
	case "", nodefacts.Failure, nodefacts.Manual, nodefacts.Evaluation, nodefacts.SubWorkflow:
		return trigger, false
	default:
	}
	trigger.Node = facts.Name()
	if times, timed := schedule.Of(facts); timed && (times.Refused() || times.Told() && !times.Polls) {
		trigger.Schedule = &times
	}
	return trigger, true
}

// Blind says why something cannot be told of a workflow.
type Blind struct {
	WorkflowID string `json:"workflowId"`
	Why        string `json:"why"`
}

// blindness says what n8n keeps too little of, or is "".
func (s *subject) blindness() string {
	h := &s.watched.History
	switch {
	case s.situation.PublishedAt.IsZero() && h.LastRunAt.IsZero():
		return ""
	case s.successes == workflow.SavesNone && s.failures == workflow.SavesNone:
		return "Its settings have n8n keep no runs, so only a stuck one can be seen."
	case s.successes == workflow.SavesNone:
		return "Its settings have n8n keep no successful runs, so silent failures cannot be seen."
	case s.failures == workflow.SavesNone:
		return "Its settings have n8n keep no failed runs, so failures and missed starts cannot be seen."
	case s.watched.WithoutData:
		return "n8n gives its runs without their items, as they are redacted or too large, so fields, effects and swallowed errors cannot be judged."
	case h.Successes == 0:
		return "n8n has no successful production run of it, so silent failures cannot be told yet. If there were some, n8n is set not to keep them, or has pruned them."
	case h.Successes <= health.MinBaseline:
		return "n8n has too few of its successful runs to tell silent failures by."
	}
	return ""
}

func runOf(e *n8n.Execution) health.Run {
	r := health.Run{
		ID: e.ID, StartedAt: e.StartedAt, StoppedAt: e.StoppedAt, RetryOf: e.RetryOf,
		ByItself: e.Mode == "trigger", Recovered: e.RetrySuccessID != "",
	}
	if r.StartedAt.IsZero() {
		r.StartedAt = e.StoppedAt // as for one that crashed in the queue
	}
	switch {
	case e.Failed():
		r.Ending = health.Failed
	case e.Status == "success":
		r.Ending = health.Succeeded
	case e.Status == "waiting":
		r.Ending = health.Waiting
		r.WaitTill = e.ResumesAt()
	case !e.Ended():
		r.Ending = health.Running
	}
	return r
}
