package gate

import (
	"cmp"
	"context"
	"fmt"

	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/control/access"
	"github.com/sluice-mcp/sluice/internal/control/identity"
	"github.com/sluice-mcp/sluice/internal/control/operation"
	"github.com/sluice-mcp/sluice/internal/outside/n8n"
	"github.com/sluice-mcp/sluice/internal/outside/store"
)

// asAsked is the call under the names that the operation was asked for with, by which rules go.
func asAsked(call access.Call, op *operation.Operation) access.Call {
	call.Actor = op.Actor
	call.Tool = op.Tool
	call.ToolActions = op.ToolActions
	return call
}

// compare reads an operation's action and its target. stale says how the target has changed since the plan, if it has.
// For a batch, it does that for each member too.
func (g *Gate) compare(ctx context.Context, call access.Call, db *store.Store, op *operation.Operation) (action Action, stale, err error) {
	action, err = g.Action(ctx, op)
	if err != nil {
		return nil, nil, err
	}
	members, err := membersOf(ctx, db, op)
	if err != nil {
		return nil, nil, err
	}
	for _, member := range members {
		if _, stale, err := g.compare(ctx, call, db, member); stale != nil || err != nil {
			return action, stale, err
		}
	}
	current, err := action.Current(ctx, g.attempt(asAsked(call, op), db, op))
	switch {
	case n8n.Missing(err) && !op.Registered():
		return action, errOutdated(shownTarget(op) + " has been deleted"), nil
	case err == nil && current != op.Plan.Fingerprint:
		return action, errOutdated(whatChanged(op, action, current)), nil
	}
	return action, nil, err
}

func whatChanged(op *operation.Operation, action Action, current string) string {
	if explainer, ok := action.(Explainer); ok {
		if cause := explainer.Outdated(op.Plan.Fingerprint, current); cause != "" {
			return cause
		}
	}
	return shownTarget(op) + " has changed"
}

// shownTarget names the target only in a batch, which has several.
func shownTarget(op *operation.Operation) string {
	if op.Batch != "" {
		return fmt.Sprintf("the %s %q", op.Plan.Target.Type, op.Plan.Target.Name)
	}
	return "the " + op.Plan.Target.Type
}

func errOutdated(cause string) error {
	return problem.New(problem.StaleRevision, "%s%s since this was asked for", operation.NothingDone, cause).
		WithHint("Any approval is void. Look at the change, then make the call again.")
}

// Refresh returns a waiting operation after a look at its target, and ends it as outdated if that has changed.
// It needs no lock, as it can only keep something from being sent. If n8n cannot be read, the operation stays as it is.
func (g *Gate) Refresh(ctx context.Context, call access.Call, op *operation.Operation) *operation.Operation {
	// A registered run is held to its entry, and waits on if a drift is undone.
	if !op.State.Waits() || op.Registered() {
		return op
	}
	// Whether the target has changed must not depend on who looks.
	call.Member = identity.SingleUser()
	latest, err := g.endIfStale(ctx, call, op)
	if err != nil {
		g.options.Logger.Debug("the target of an operation could not be looked at", "operation", op.ID, "error", call.Redactor.Text(err.Error()))
	}
	return cmp.Or(latest, op)
}

func (g *Gate) endIfStale(ctx context.Context, call access.Call, op *operation.Operation) (*operation.Operation, error) {
	db, err := g.env.Store(ctx)
	if err != nil {
		return nil, err
	}
	_, stale, err := g.compare(ctx, call, db, op)
	if stale == nil {
		return nil, err
	}
	return g.ledger().Change(ctx, op.ID, func(tx *store.Tx, op *operation.Operation) error {
		if !op.State.Waits() {
			return nil // The change may be its own.
		}
		return op.Move(tx, operation.Canceled, operation.System, stale)
	})
}

// refreshOthers ends the requests that the present state of an operation's target has made outdated.
func (g *Gate) refreshOthers(ctx context.Context, call access.Call, db *store.Store, op *operation.Operation) {
	if op.Plan.Target.ID == "" || op.Registered() {
		return
	}
	filter := byTarget(op)
	filter.States = []string{string(operation.Preparing), string(operation.PendingApproval), string(operation.Approved)}
	others, err := operation.Read(ctx, db, filter, operation.MaxOpen)
	if err != nil {
		g.options.Logger.Warn("outdated requests could not be looked for", "error", err)
	}
	for _, other := range others {
		if other.Batch != "" {
			other, _ = g.ledger().Operation(ctx, other.Batch) // sending checks it in any case
		}
		if other != nil && other.ID != op.ID {
			g.Refresh(ctx, call, other)
		}
	}
}
