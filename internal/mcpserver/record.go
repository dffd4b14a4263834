package mcpserver

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/sluice-mcp/sluice/internal/audit"
	"github.com/sluice-mcp/sluice/internal/gate"
	"github.com/sluice-mcp/sluice/internal/problem"
)

// refusals are the codes of calls that were turned down, as opposed to those that failed.
var refusals = []problem.Code{
	problem.Denied, problem.RateLimited, problem.ConcurrencyLimit, problem.ApprovalRequired, problem.OperationExpired, problem.OperationCanceled,
	problem.HandleAlreadyUsed, problem.InvalidTransition, problem.ArgumentMismatch, problem.SecretMisplaced,
}

// record writes a call to the audit trail and the log: names and ids, and no values.
func (s *Server) record(t *Tool, c *call, took time.Duration, err error) {
	e := audit.Event{Actor: c.Actor, Action: "tool.called", SubjectType: "tool", SubjectID: t.Name, Outcome: audit.Allowed}
	e.Detail = audit.Detail{OperationID: c.given.Get("operation_id").Text(), DurationMs: took.Milliseconds()}
	if selector := t.selector(); selector != nil && slices.Contains(selector.choices, c.given.Get(selector.name).Str()) {
		e.Detail.Action = c.given.Get(selector.name).Str()
	}
	if e.Detail.WorkflowID = cmp.Or(c.given.Get("workflowId"), c.given.Get("workflow_id")).Text(); t.actsOnWorkflow() {
		e.Detail.WorkflowID = cmp.Or(c.given.Get("id").Text(), e.Detail.WorkflowID)
	} else {
		e.Detail.TargetID = c.given.Get("id").Text()
	}
	if c.Veil != nil {
		// The trail knows secrets by their format; the veil also knows the configured keys.
		for _, id := range []*string{&e.Detail.OperationID, &e.Detail.WorkflowID, &e.Detail.TargetID} {
			*id = c.Veil.Text(*id)
		}
	}
	if waits, ok := errors.AsType[gate.Pending](err); ok {
		e.Detail.OperationID, e.Detail.Code = waits.ID, string(problem.ApprovalRequired)
	} else if err != nil {
		code := problem.From(err).Code
		if e.Outcome, e.Detail.Code = audit.Failed, string(code); slices.Contains(refusals, code) {
			e.Outcome = audit.Denied
		}
	}
	s.app.Recorder.Record(e)
	s.app.Logger.Debug("tool call", "tool", t.Name, "took", took, "outcome", e.Outcome, "code", e.Detail.Code)
}

// refuseUnlisted answers and records a call to a tool that is not offered, which the SDK would only call unknown.
func (s *Server) refuseUnlisted(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		called, ok := request.(*mcp.CallToolRequest)
		if !ok {
			return next(ctx, method, request)
		}
		named := func(t *Tool) bool { return t.Name == called.Params.Name }
		if slices.ContainsFunc(s.offered, named) {
			return next(ctx, method, request)
		}
		c := &call{Request: s.request("")}
		i := slices.IndexFunc(s.all, named)
		if i < 0 || !s.permitted(s.all[i]) {
			s.record(&Tool{Name: called.Params.Name, Handler: handler{arguments: &shape{}}}, c, 0, problem.New(problem.NotFound, "no such tool"))
			return next(ctx, method, request)
		}
		result, err := c.render(s.all[i], nil, s.whyNotOffered(s.all[i]))
		s.record(s.all[i], c, 0, err)
		return result, nil
	}
}
