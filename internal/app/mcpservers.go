package app

import (
	"context"
	"slices"

	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/outside/mcpauth"
)

// MCPAccount returns an organisation's sign-in to a declared server that has oauth.
func (h *Hub) MCPAccount(ctx context.Context, org, name string) (*mcpauth.Account, error) {
	declared := h.Config.MCPServers[name]
	if declared.OAuth == nil {
		return nil, problem.New(problem.NotConfigured, "%s has no oauth in config.yaml", name).WithHint("Add `oauth: {}` to its entry under mcpServers.")
	}
	if !slices.Contains(declared.Organizations, org) {
		return nil, problem.New(problem.NotConfigured, "%s is not declared for the organisation %s", name, org).WithHint("Choose one of its organizations with --org.")
	}
	server, err := declared.Resolve(h.Config.Getenv)
	if err != nil {
		return nil, err
	}
	settings, err := declared.OAuth.Resolve(server, h.Config.Getenv)
	if err != nil {
		return nil, err
	}
	for _, own := range h.Config.OwnSecrets() {
		if own != "" && (own == settings.ClientID || own == settings.ClientSecret) {
			return nil, problem.New(problem.NotConfigured, "the oauth.clientId or oauth.clientSecret of %s is one of Sluice's own secrets", name)
		}
	}
	db, err := h.Store(ctx)
	if err != nil {
		return nil, err
	}
	return mcpauth.Open(ctx, db, org, name, settings)
}
