package app

import (
	"context"
	"crypto/rand"

	"github.com/sluice-mcp/sluice/internal/control/access"
	"github.com/sluice-mcp/sluice/internal/control/identity"
	"github.com/sluice-mcp/sluice/internal/control/operation"
	"github.com/sluice-mcp/sluice/internal/model/redact"
	"github.com/sluice-mcp/sluice/internal/outside/store"
)

// CallOf begins a member's call. It opens nothing, so the caller adds a Redactor before anything is read.
func (a *App) CallOf(member *identity.Membership, actor, tool string) access.Call {
	return access.Call{Actor: actor, Tool: tool, Member: member, Environment: a.access}
}

// LocalCall is a call of whoever holds Sluice's own settings, such as a command at a terminal.
func (a *App) LocalCall(ctx context.Context, actor, tool string) access.Call {
	return a.memberCall(ctx, identity.SingleUser(), actor, tool)
}

func (a *App) memberCall(ctx context.Context, m *identity.Membership, actor, tool string) access.Call {
	call := a.CallOf(m, actor, tool)
	call.Redactor = a.Redactor(ctx)
	return call
}

func (a *App) cleanupCall(ctx context.Context) access.Call {
	return a.LocalCall(ctx, operation.System, "cleanup")
}

// Redactor returns what hides secrets for one call.
func (a *App) Redactor(ctx context.Context) *redact.Redactor {
	// Without a database nothing can be saved, so placeholders need not last.
	key := []byte(rand.Text())
	if db, err := a.Store(ctx); err == nil {
		// With one key for all, equal placeholders would show that two organisations have the same secret.
		purpose := "placeholders"
		if org := a.Environment.Org; org != store.DefaultOrg {
			purpose += " " + org
		}
		key = db.DeriveKey(purpose)
	}
	return redact.NewRedactor(key, a.Config.SecretsToHide()...)
}
