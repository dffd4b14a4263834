package config

import (
	"fmt"
	"strings"

	"github.com/sluice-mcp/sluice/internal/model/redact"
	"github.com/sluice-mcp/sluice/internal/outside/secretref"
)

// CheckReferences refuses what is no reference, or names one of Sluice's own variables. Messages call the list where.
func CheckReferences(refs []string, where string) error {
	for i, ref := range refs {
		// A malformed one is not quoted, as it may be the secret itself.
		if !secretref.Valid(ref) {
			return fmt.Errorf("entry %d of %s must be env:NAME or keyring:SERVICE/ACCOUNT", i+1, where)
		}
		if upper := strings.ToUpper(ref); strings.HasPrefix(upper, "ENV:SLUICE_") || strings.HasPrefix(upper, "ENV:N8N_") || upper == "ENV:AUTH_TOKEN" {
			return fmt.Errorf("%s has %s, but AUTH_TOKEN and variables that start with SLUICE_ or N8N_ are Sluice's own", where, ref)
		}
	}
	return nil
}

// OwnSecrets are the values by which Sluice itself gets in, and by which callers get into Sluice. Some may be empty.
func (c *Config) OwnSecrets() []string {
	secrets := []string{c.N8N.APIKey, c.WriteKey, c.Key, c.DatabaseURL, c.N8N.MCPToken, c.Server.AuthToken, c.Server.OIDC.ClientSecret}
	for _, values := range c.N8N.Headers {
		secrets = append(secrets, values...)
	}
	return secrets
}

// SecretsToHide are those that are hidden wherever they turn up. n8n may have them in a run: a webhook's item holds
// the request's headers, and so those that are sent for a proxy.
func (c *Config) SecretsToHide() []string {
	secrets := []string{c.N8N.APIKey, c.WriteKey, c.N8N.MCPToken, c.Key}
	for _, lines := range c.N8N.Headers {
		for _, line := range lines {
			// A header may also hold a plain word or n8n's own host name, which must stay readable.
			if redact.Distinctive(line) && !strings.Contains(c.N8N.BaseURL, line) {
				secrets = append(secrets, line)
			}
		}
	}
	return secrets
}
