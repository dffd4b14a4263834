package app

import (
	"context"
	"errors"
	"slices"

	"github.com/sluice-mcp/sluice/internal/app/config"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/control/approval"
	"github.com/sluice-mcp/sluice/internal/control/gate"
	"github.com/sluice-mcp/sluice/internal/control/identity"
	"github.com/sluice-mcp/sluice/internal/control/operation"
	"github.com/sluice-mcp/sluice/internal/control/policy"
	"github.com/sluice-mcp/sluice/internal/usecase/workflows"
)

// instances leads an organisation's inboxes to the App of an operation's environment.
type instances struct {
	hub *Hub
	org string
}

// errNoKey is for an operation that only another process could send.
var errNoKey = errors.New("this Sluice has no key")

func noKeyFor(op *operation.Operation) error {
	return problem.New(problem.NotConfigured, "%w for %s", errNoKey, op.Instance).
		WithHint("If `sluice setup` has stored that n8n, set %s=%s. Otherwise give it the N8N_API_URL and N8N_API_KEY that the agent's Sluice has.",
			config.ConnectionVariable, op.Instance)
}

// within does work with the App that can send the operation. No other may: a key must not reach another instance's request.
func (i instances) within(ctx context.Context, op *operation.Operation, work func(*App) error) error {
	e, err := i.hub.Environment(ctx, i.org, operation.EnvironmentName(op.Environment))
	switch {
	case problem.Is(err, problem.EnvironmentNotFound):
		return noKeyFor(op)
	case err != nil:
		return err
	case e.Archived:
		return problem.New(problem.NotConfigured, "%w for %s, as the environment %q is archived", errNoKey, op.Instance, e.Name)
	}
	a, release, err := i.hub.Use(ctx, e)
	if err != nil {
		return err
	}
	defer release()
	if a.Gate == nil || a.Reader.BaseURL() != op.Instance {
		return noKeyFor(op)
	}
	return problem.Guard(a.Logger, func() error { return work(a) })
}

func (i instances) Reach(ctx context.Context, op *operation.Operation) error {
	return i.within(ctx, op, func(a *App) error {
		// Its gate would take the approval for void, although the agent's Sluice can send it.
		if a.Config.Mode.Verdict(op.Plan.Effect()) == policy.Deny {
			return problem.New(problem.Denied, "this Sluice is in %s mode", a.Config.Mode)
		}
		return nil
	})
}

func (i instances) Refresh(ctx context.Context, op *operation.Operation) *operation.Operation {
	_ = i.within(ctx, op, func(a *App) error { // without a key there is nothing to look at
		op = a.Gate.Refresh(ctx, a.LocalCall(ctx, op.Actor, op.Tool), op)
		return nil
	})
	return op
}

func (i instances) Apply(ctx context.Context, op *operation.Operation, person string) error {
	requester, err := i.requester(ctx, op)
	if err != nil {
		return err
	}
	return i.within(ctx, op, func(a *App) error {
		_, err := a.Gate.ExecuteFor(ctx, a.memberCall(ctx, requester, op.Actor, op.Tool), op.ID, person)
		return err
	})
}

// requester returns what the one who asked may do by now.
func (i instances) requester(ctx context.Context, op *operation.Operation) (*identity.Membership, error) {
	if op.Requester == "" {
		return identity.SingleUser(), nil
	}
	caller, err := i.hub.Directory.Caller(ctx, op.Requester)
	if err != nil && !errors.Is(err, identity.ErrUnknown) {
		return nil, err
	}
	if caller != nil {
		if at := slices.IndexFunc(caller.Memberships, func(m *identity.Membership) bool { return m.Org == i.org }); at >= 0 {
			return caller.Memberships[at], nil
		}
	}
	return nil, problem.New(problem.Denied, "nothing was done: %s, who asked for it, is no longer a member", op.Requester)
}

func (i instances) Undo(ctx context.Context, op *operation.Operation, m *identity.Membership, person string) (undone *approval.Undone, err error) {
	err = i.within(ctx, op, func(a *App) error {
		undone, err = a.Undo(ctx, m, person, op.Plan.Target.ID, op.SnapshotID)
		return err
	})
	return undone, err
}

// Undo takes back, for a person, the edit that followed a snapshot. With 0, that is anybody's latest.
func (a *App) Undo(ctx context.Context, m *identity.Membership, person, workflowID string, snapshotID int64) (_ *approval.Undone, err error) {
	call := a.memberCall(ctx, m, person, workflows.RestoreTool)
	call.ToolActions = map[string][]string{workflows.RestoreTool: {"rollback"}}
	call.Catalog, err = a.anyCatalog(ctx)
	if err != nil {
		return nil, err
	}
	saved, err := a.Workflows.UndoAnyones(ctx, call, workflowID, snapshotID)
	if pending, ok := errors.AsType[gate.Pending](err); ok {
		return &approval.Undone{Message: "Nothing is undone yet. It needs an approval, as " + pending.Ruling.Because() + ".", Waiting: pending.Operation}, nil
	}
	if err != nil {
		return nil, err
	}
	return &approval.Undone{Message: call.Redactor.Text(saved.Message)}, nil
}
