package incidents

import (
	"maps"
	"slices"
	"time"

	"github.com/sluice-mcp/sluice/internal/control/access"
	"github.com/sluice-mcp/sluice/internal/control/policy"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
	"github.com/sluice-mcp/sluice/internal/outside/store"
)

// overview is what the looks have learnt of an instance besides its runs, so that pages and metrics need not ask n8n.
type overview struct {
	Instance  string              `json:"instance"`
	Workflows map[string]Workflow `json:"workflows"`
	// LookedAt is when the last look began that got through every workflow.
	LookedAt time.Time `json:"lookedAt,omitzero"`
}

const overviews store.Memo[overview] = "incidents overview"

// Workflow is a workflow as it was at its last look.
type Workflow struct {
	// Label is what scopes and rules go by. Name is for showing, and has its secrets hidden.
	Label policy.Workflow `json:"label"`
	Name  string          `json:"name"`
	// InUse is set if it is published, or has run in production.
	InUse      bool      `json:"inUse,omitzero"`
	LookedAt   time.Time `json:"lookedAt,omitzero"`
	CannotTell []string  `json:"cannotTell,omitzero"`
}

// tellsNoMoreThan reports whether the workflow is as it was earlier in the same hour, by which its runs are charted.
func (w Workflow) tellsNoMoreThan(earlier Workflow) bool {
	sameLabel := w.Label.Name == earlier.Label.Name && slices.Equal(w.Label.Tags, earlier.Label.Tags)
	sameHour := w.LookedAt.Truncate(time.Hour).Equal(earlier.LookedAt.Truncate(time.Hour))
	return sameLabel && sameHour && w.InUse == earlier.InUse && slices.Equal(w.CannotTell, earlier.CannotTell)
}

// label notes what a subject is known by, and the objectives that follow from that.
func (l *look) label(about *subject, wf *workflow.Workflow) {
	about.listed = Workflow{Label: access.Identify(wf), Name: about.name}
	about.situation.KeepsSuccesses = about.successes == workflow.SavesAll
	if l.Objectives != nil {
		about.situation.Objectives = l.Objectives(about.listed.Label)
	}
}

// sumUp notes how the look at a subject went. The caller holds l.mu.
func (l *look) sumUp(about *subject) {
	h := &about.watched.History
	_, unjudged := h.JudgeObjectives(about.situation)
	for _, why := range unjudged {
		l.result.Blind = append(l.result.Blind, Blind{about.id, why})
	}
	about.listed.InUse = !about.situation.PublishedAt.IsZero() || !h.LastRunAt.IsZero()
	about.listed.LookedAt = l.next.At
}

// keepOverview records the workflows that a look which has ended well has come to.
func (l *look) keepOverview(tx *store.Tx) error {
	o, found, err := overviews.Get(tx, "")
	if err != nil {
		return err
	}
	if !found {
		o.Workflows = map[string]Workflow{}
	}
	o.Instance = l.Instance
	for _, blind := range l.result.Blind {
		listed := &l.subjects[blind.WorkflowID].listed
		listed.CannotTell = append(listed.CannotTell, blind.Why)
	}
	if about := l.subjects[l.workflowID]; about != nil && about.listed.tellsNoMoreThan(o.Workflows[about.id]) {
		return nil
	}
	for id, about := range l.subjects {
		if known, ok := o.Workflows[id]; ok && l.remembered != nil {
			// Another look may have read these since the roster was made.
			about.listed.Label = known.Label
			about.listed.Name = known.Name
		}
		if !about.listed.LookedAt.IsZero() {
			o.Workflows[id] = about.listed
		}
	}
	if l.workflowID == "" && l.result.Left == 0 && !l.call.Reader().Hides() {
		o.LookedAt = l.next.At
		maps.DeleteFunc(o.Workflows, func(id string, _ Workflow) bool { return l.subjects[id] == nil })
	}
	return overviews.Put(tx, "", o)
}

// shows reports whether a caller may know of a workflow's records.
func (o *overview) shows(call access.Call, workflowID string) bool {
	if w, known := o.Workflows[workflowID]; known {
		return call.MayKnowOf(&w.Label)
	}
	return call.MayKnowOf(nil)
}
