package config

import (
	"cmp"

	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/base/suggest"
)

// connection decides which instance this Sluice talks to.
// A stored secret goes only to the address that was stored with it, and a given one only to an address that is named.
func (c *Config) connection(env func(string) string) (Connection, error) {
	given := ConnectionOf(env)
	if given.Address != "" {
		return given, nil
	}
	all, err := c.Connections()
	if err != nil {
		return given, err
	}
	chosen := env(ConnectionVariable)
	stored, found := all.Find(cmp.Or(chosen, c.AddressInFile, all.Default))
	if found && given.Diverts(stored) {
		return given, problem.New(problem.NotConfigured, "N8N_PUBLIC_API_ENDPOINT or N8N_ENDPOINT_REST names a URL that was not stored with the key of %s", stored.Root()).
			WithHint("Unset it, or run `sluice setup` with it and give the key again.")
	}
	if found {
		if name := given.foreignSecret(stored); name != "" && chosen == "" && c.AddressInFile == "" {
			return given, problem.New(problem.NotConfigured, "%s is set without an address, and is not what is stored for %s", name, stored.Root()).
				WithHint("If it belongs to that n8n, store it with `sluice setup`, or set %s=%s. Otherwise unset it, or set N8N_API_URL too.", ConnectionVariable, stored.Root())
		}
		// A key that is given does the writing too. It may be a narrow one on purpose.
		given.WriteKey = cmp.Or(given.WriteKey, given.APIKey)
		c.StoredConnection = true
		return given.Or(stored), nil
	}
	if chosen != "" {
		// It is not quoted, as it may hold a password.
		return given, problem.New(problem.NotConfigured, "%s names no n8n that is stored in %s", ConnectionVariable, c.Home).
			WithHint("Run `sluice setup` for it. The stored ones are: %s.", cmp.Or(suggest.List(all.Roots()), "none"))
	}
	given.Address = c.AddressInFile
	return given, nil
}

// connectionForFiles takes from a stored connection only which catalogue is its own.
func (c *Config) connectionForFiles(env func(string) string) (Connection, error) {
	given := ConnectionOf(env)
	if given.Address != "" {
		return given, nil
	}
	all, _ := c.Connections() // work on files does not depend on them
	stored, found := all.Find(cmp.Or(env(ConnectionVariable), c.AddressInFile, all.Default))
	if !found {
		given.Address = c.AddressInFile
		return given, nil
	}
	c.CatalogInstance = stored.Root()
	return Connection{Extra: stored.Extra}, nil // config.yaml is refused without its headers' variables
}

// foreignSecret names a variable in which c has a secret that stored does not have, or is "".
func (c Connection) foreignSecret(stored Connection) string {
	given, kept := c.Variables(), stored.Variables()
	for _, name := range []string{"N8N_API_KEY", "N8N_API_WRITE_KEY", "N8N_MCP_ACCESS_TOKEN", "N8N_CF_CLIENT_SECRET"} {
		if given[name] != "" && given[name] != kept[name] {
			return name
		}
	}
	return ""
}
