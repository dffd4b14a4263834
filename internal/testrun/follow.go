package testrun

import (
	"context"
	"time"

	"github.com/sluice-mcp/sluice/internal/gate"
	"github.com/sluice-mcp/sluice/internal/n8n"
)

// Followed is what became of one request to a trigger.
type Followed struct {
	// Reply is nil if none came.
	Reply *n8n.Reply
	// Unstarted is set if it is certain that nothing ran.
	Unstarted bool
	// Execution is the last that was seen of it, or nil.
	Execution *n8n.Execution
}

// Follow sends a call once, marked as the operation's, and watches its execution for up to the limit.
// The run is never stopped, not even if the caller leaves. newest is from NewestExecution.
func (s *Service) Follow(ctx context.Context, t *gate.Turn, workflowID, newest string, call n8n.Call, limit time.Duration) Followed {
	marker := n8n.Marker(t.Operation.ID)
	call.Header.Set(n8n.MarkerHeader, marker)
	patient := *t
	patient.Abandoned, patient.Progress = nil, func(string) { t.Progress("The workflow is running.") }
	w := &watch{
		search: n8n.Search{WorkflowID: workflowID, Marker: marker, After: newest}, limit: limit,
		send: func(ctx context.Context) (*n8n.Reply, error) { return t.Writer.Trigger(ctx, call, limit) },
	}
	s.follow(ctx, &patient, w)
	return Followed{Reply: w.reply, Unstarted: w.unstarted(), Execution: w.execution}
}

// ExecutionOf returns the execution that Follow started for an operation, with its data, or nil.
func (s *Service) ExecutionOf(ctx context.Context, op *gate.Operation, workflowID string) (*n8n.Execution, error) {
	id, err := s.finder.Find(ctx, s.Reader, n8n.Search{WorkflowID: workflowID, Marker: n8n.Marker(op.ID), Around: op.StartedAt})
	if id == "" {
		return nil, err
	}
	return s.Reader.Execution(ctx, id, true)
}
