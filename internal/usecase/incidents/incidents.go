// Package incidents finds what is failing in production, silently too, and keeps a record of each incident.
package incidents

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	"github.com/sluice-mcp/sluice/internal/analysis/health"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/control/access"
	"github.com/sluice-mcp/sluice/internal/control/audit"
	"github.com/sluice-mcp/sluice/internal/control/operation"
	"github.com/sluice-mcp/sluice/internal/control/policy"
	"github.com/sluice-mcp/sluice/internal/outside/store"
)

// Service looks at the executions of one n8n instance.
type Service struct {
	Logger *slog.Logger
	// Instance is n8n's address.
	Instance string
	// Objectives returns those of a workflow. It may be nil.
	Objectives func(policy.Workflow) health.Objectives
	// Now is time.Now if nil.
	Now func() time.Time

	// roster is nil until a watcher has listed a large instance.
	roster atomic.Pointer[roster]
}

func (s *Service) now() time.Time {
	if s.Now != nil {
		return s.Now().UTC()
	}
	return time.Now().UTC()
}

// Incident is a finding from the look that first saw it to the one that saw it end.
type Incident struct {
	ID           string `json:"id"`
	WorkflowID   string `json:"workflowId"`
	WorkflowName string `json:"workflowName"`
	health.Finding
	// PublishedAt is when the version in Span.NewVersion went live, if that is known.
	PublishedAt time.Time `json:"publishedAt,omitzero"`
	FoundAt     time.Time `json:"foundAt"`
	EndedAt     time.Time `json:"endedAt,omitzero"`
	// Mute is kept apart, and set only by markMuted.
	Mute *Mute `json:"-"`
}

// Incidents are kept by their workflow's id, a slash and their own.
const (
	openIncidents  store.Memo[*Incident] = "incident"
	endedIncidents store.Memo[*Incident] = "incident ended"
)

func (i *Incident) name() string { return i.WorkflowID + "/" + i.ID }

func newID(workflowID string, f health.Finding) string {
	return fmt.Sprintf("inc_%.5x", sha256.Sum256(fmt.Appendf(nil, "%q %q %d", workflowID, f.Key, f.Span.FirstAt.UnixMilli())))
}

// list returns the incidents of a workflow, or of all for "", with the worst first.
func list(tx *store.Tx, kind store.Memo[*Incident], workflowID string) ([]*Incident, error) {
	prefix := ""
	if workflowID != "" {
		prefix = workflowID + "/"
	}
	all, err := kind.Values(tx, prefix)
	rank(all)
	return all, err
}

func rank(all []*Incident) {
	slices.SortStableFunc(all, func(a, b *Incident) int {
		return cmp.Or(health.CompareHarm(a.Finding, b.Finding), b.Span.LastAt.Compare(a.Span.LastAt))
	})
}

// Open returns the incidents that had not ended at the last look, of one workflow or of all for "", with the worst first.
// It applies no caller's scope.
func Open(tx *store.Tx, workflowID string) ([]*Incident, error) {
	return list(tx, openIncidents, workflowID)
}

// Ended is Open for those that have ended.
func Ended(tx *store.Tx, workflowID string) ([]*Incident, error) {
	return list(tx, endedIncidents, workflowID)
}

func everyIncident(ctx context.Context, call access.Call, workflowID string) ([]*Incident, error) {
	db, err := call.Environment.Store(ctx)
	if err != nil {
		return nil, err
	}
	return store.Get(ctx, db, func(tx *store.Tx) ([]*Incident, error) {
		open, err := Open(tx, workflowID)
		if err != nil {
			return nil, err
		}
		ended, err := Ended(tx, workflowID)
		return append(open, ended...), err
	})
}

// Past returns a workflow's recorded incidents that lasted into a period, oldest first. A zero time leaves that end open.
// It does not look at n8n, and the caller has checked that the workflow may be read.
func (s *Service) Past(ctx context.Context, call access.Call, workflowID string, since, until time.Time) ([]*Incident, error) {
	all, err := everyIncident(ctx, call, workflowID)
	all = slices.DeleteFunc(all, func(i *Incident) bool {
		return !i.EndedAt.IsZero() && i.EndedAt.Before(since) || !until.IsZero() && !i.Span.FirstAt.Before(until)
	})
	slices.SortStableFunc(all, func(a, b *Incident) int { return a.Span.FirstAt.Compare(b.Span.FirstAt) })
	return all, err
}

// Find returns an incident as it was last recorded, if the caller may read its workflow.
func (s *Service) Find(ctx context.Context, call access.Call, id string) (*Incident, error) {
	all, err := everyIncident(ctx, call, "")
	if err != nil {
		return nil, err
	}
	missing := problem.New(problem.NotFound, "there is no incident %q", id).WithHint("Leave the id out to list them.")
	at := slices.IndexFunc(all, func(i *Incident) bool { return i.ID == id })
	if at < 0 {
		return nil, missing
	}
	_, err = call.Reader().Workflow(ctx, all[at].WorkflowID)
	if problem.Is(err, problem.NotFound) {
		return nil, missing
	}
	return all[at], err
}

// The actions of incidents' audit rows.
const (
	Opened = "incident.opened"
	Closed = "incident.ended"
)

func (i *Incident) audit(tx *store.Tx, action string) error {
	return audit.Append(tx, audit.Event{
		Actor: operation.System, Action: action, SubjectType: "incident", SubjectID: i.ID, Outcome: audit.Allowed,
		Detail: audit.Detail{WorkflowID: i.WorkflowID, Code: string(i.Kind), Count: int64(i.Span.Count)},
	})
}
