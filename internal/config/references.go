package config

import (
	"fmt"
	"strings"

	"github.com/sluice-mcp/sluice/internal/secretref"
)

// references checks the secret references that a caller may put in a credential.
func references(f *file) ([]string, error) {
	for i, ref := range f.Credentials.References {
		// A malformed one is not quoted, as it may be the secret itself.
		if !secretref.Valid(ref) {
			return nil, fmt.Errorf("entry %d of credentials.references in %s must be env:NAME or keyring:SERVICE/ACCOUNT", i+1, fileName)
		}
		if upper := strings.ToUpper(ref); strings.HasPrefix(upper, "ENV:SLUICE_") || strings.HasPrefix(upper, "ENV:N8N_") {
			return nil, fmt.Errorf("credentials.references in %s has %s, but variables that start with SLUICE_ or N8N_ are Sluice's own", fileName, ref)
		}
	}
	return f.Credentials.References, nil
}

// OwnSecrets are the values by which Sluice itself gets in. Some may be empty.
func (c *Config) OwnSecrets() []string {
	secrets := []string{c.N8N.APIKey, c.WriteKey, c.Key, c.N8N.MCPToken}
	for _, values := range c.N8N.Headers {
		secrets = append(secrets, values...)
	}
	return secrets
}
