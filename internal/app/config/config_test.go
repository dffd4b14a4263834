package config_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/sluice-mcp/sluice/internal/app/config"
	"github.com/sluice-mcp/sluice/internal/control/policy"
)

func load(t *testing.T, file string, env map[string]string) (*config.Config, error) {
	t.Helper()
	home := t.TempDir()
	if err := os.WriteFile(filepath.Join(home, "config.yaml"), []byte(file), 0o600); err != nil {
		t.Fatal(err)
	}
	return config.Load(func(name string) string {
		if name == "SLUICE_HOME" {
			return home
		}
		return env[name]
	})
}

func TestFileAndEnvironmentCombine(t *testing.T) {
	const file = "mode: read-only\nn8n:\n  url: https://file.example\n  caFile: ca.pem\n  headers:\n    X-Team: env:TEAM\n"
	for _, saved := range []string{file, "\ufeff" + strings.ReplaceAll(file, "\n", "\r\n")} {
		c, err := load(t, saved, map[string]string{
			"N8N_API_URL": "https://env.example", "TEAM": "sales", "N8N_API_TIMEOUT": "1500", "N8N_CF_CLIENT_ID": "id",
		})
		if err != nil {
			t.Fatal(err)
		}
		if c.Mode != policy.ReadOnly || c.N8N.BaseURL != "https://env.example" || c.N8N.Timeout != 1500*time.Millisecond ||
			c.N8N.CAFile != filepath.Join(c.Home, "ca.pem") || c.N8N.Headers.Get("X-Team") != "sales" || c.N8N.Headers.Get("CF-Access-Client-Id") != "id" {
			t.Errorf("got %+v", c)
		}
	}
}

func TestEmptyFileGivesTheDefaults(t *testing.T) {
	for _, file := range []string{"", "# nothing yet\n"} {
		if c, err := load(t, file, nil); err != nil || c.Mode != policy.Build || c.N8N.MaxRetries != 3 || c.HasInstance() {
			t.Errorf("got %+v, %v", c, err)
		}
	}
}

func TestBadSettingsAreNamedWithoutTheirNeighbours(t *testing.T) {
	for _, c := range []struct{ file, variable, value, want string }{
		{file: "n8n:\n  headers:\n    X-Key: MARKER\n  ulr: x\n", want: `[4:3] unknown field "ulr"`},
		{file: "n8n:\n  headers:\n    X-Key: env:UNSET\n", want: "UNSET"},
		{variable: "SLUICE_MODE", value: "readonly", want: "read-only"},
		{variable: "N8N_API_TIMEOUT", value: "30s", want: "N8N_API_TIMEOUT"},
		{variable: "LOG_LEVEL", value: "loud", want: "LOG_LEVEL"},
		{variable: "DISABLED_TOOL_OPERATIONS", value: "a:b,c:d", want: "tool:action"},
	} {
		_, err := load(t, c.file, map[string]string{c.variable: c.value})
		if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "MARKER") {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}

func TestAValueOfTheWrongKindIsPlacedAndNotQuoted(t *testing.T) {
	for file, want := range map[string]string{
		"n8n:\n  headers: MARKER":             "[2:3] this must be keys with values",
		"credentials: {references: MARKER}":   "[1:15] this must be a list",
		"approvals: {inHost: MARKER}":         "[1:13] this must be true or false",
		"anchors: {every: MARKER}":            "[1:11] this must be a time with a unit",
		"mcpServers: {a: {maxBytes: MARKER}}": "[1:18] this must be a whole number",
		"mcpServers: {a: {maxBytes: 1e30}}":   "[1:18] this must be a whole number",
		"mcpServers: {a: {maxBytes: 0.5}}":    "[1:18] this must be a whole number",
		"notifications: [{secert: MARKER}]":   `[1:18] unknown field "secert". Did you mean "secret"?`,
	} {
		if _, err := load(t, file, nil); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "MARKER") {
			t.Errorf("%q: got %v", file, err)
		}
	}
}
