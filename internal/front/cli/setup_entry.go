package cli

import (
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/app/config"
)

// A host does not start Sluice from this shell, so these go into the entry when they are set.
var (
	carriedPaths = []string{"SLUICE_ENGINE_DIR", "SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "NPM_CONFIG_USERCONFIG", "npm_config_userconfig"}
	carriedPlain = []string{
		"SLUICE_MODE", "DISABLED_TOOLS", "DISABLED_TOOL_OPERATIONS", "N8N_API_TIMEOUT", "N8N_API_MAX_RETRIES",
		"N8N_OPERATOR_MAX_ARGUMENT_BYTES", "SLUICE_PUBLISH_DELAY", "WORKFLOW_VERSION_RETENTION_DAYS", "LOG_LEVEL", "SSL_CERT_DIR",
		"SLUICE_NODE", "SLUICE_ENGINE_TIMEOUT", "SLUICE_ENGINE_MEMORY", "SLUICE_TEMPLATES_URL", "SLUICE_VERIFIED_NODES_URL", "NPM_CONFIG_REGISTRY", "npm_config_registry",
		"HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy", "NO_PROXY", "no_proxy",
	}
	// notCarried are settings that the entry gets in another way, or that only a team's server reads.
	notCarried = []string{config.ConnectionVariable, "AUTH_TOKEN", "SLUICE_OIDC_", "SLUICE_PUBLIC_URL", "SLUICE_QUOTA_"}
)

// carried returns the variables with which a host's Sluice is the same as this shell's.
func carried(c *config.Config) (map[string]string, error) {
	names := slices.Concat(carriedPaths, carriedPlain)
	// Whatever the settings read is carried too, so that no list has to be kept in step with them.
	_, err := config.Load(func(name string) string {
		if !slices.ContainsFunc(notCarried, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) {
			names = append(names, name)
		}
		return c.Getenv(name)
	})
	if err != nil {
		return nil, err
	}
	values := map[string]string{}
	for _, name := range names {
		values[name] = strings.TrimSpace(c.Getenv(name))
	}
	// The folders are spelled out even where they are the defaults, which hang on variables that a host may not pass on.
	// A server with another home would have no policy, and its approvals would be out of this shell's sight.
	values[homeVariable] = c.Home
	values[cacheVariable] = c.CacheDir
	values[pathVariable] = wayToNPM(c.Getenv(pathVariable))
	for name, value := range values {
		if value == "" {
			delete(values, name)
		} else if isCarriedPath(name) {
			values[name], err = filepath.Abs(value)
			if err != nil {
				return nil, err
			}
		}
	}
	// The connection's variables are stored. They stand empty in the entry, because a host that is started from a shell
	// passes on that shell's, which may be another instance's, and would win.
	maps.Copy(values, config.Connection{}.Variables())
	for _, name := range c.ExtraVariables {
		values[name] = ""
	}
	return values, nil
}

const (
	homeVariable  = "SLUICE_HOME"
	cacheVariable = "SLUICE_CACHE_DIR"
	pathVariable  = "PATH"
)

func isCarriedPath(name string) bool {
	return name == homeVariable || name == cacheVariable || slices.Contains(carriedPaths, name)
}

// wayToNPM returns the shell's search path if npm is on it. A host that is started from the desktop has a short one,
// without the folders of a version manager. The rest stays, as npm needs node, and may be a script that needs a shell.
func wayToNPM(searchPath string) string {
	folders := slices.DeleteFunc(filepath.SplitList(searchPath), func(folder string) bool { return !filepath.IsAbs(folder) })
	for _, folder := range folders {
		if _, err := exec.LookPath(filepath.Join(folder, "npm")); err == nil {
			return strings.Join(folders, string(filepath.ListSeparator))
		}
	}
	return ""
}

// printable reports whether a carried value is known to be no secret. An address may hold a password.
func printable(name, value string) bool {
	return value == "" || name == pathVariable || isCarriedPath(name) || slices.Contains(carriedPlain, name) && !strings.Contains(value, "@")
}
