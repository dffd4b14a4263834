// Package npm runs the user's own npm, so that their registry, proxy and integrity checks apply.
package npm

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
)

// flags override whatever the user's settings say of them.
var flags = []string{
	"--json", "--loglevel=error", "--ignore-scripts", "--dry-run=false", "--global=false", "--workspaces=false",
	"--audit=false", "--fund=false", "--update-notifier=false",
	// An install must lay its folder out as its lock file says.
	"--package-lock", "--legacy-peer-deps", "--install-strategy=hoisted", "--bin-links=false", "--engine-strict=false",
	// By default npm takes over a minute to say that there is no network.
	"--fetch-retry-mintimeout=250", "--fetch-retry-maxtimeout=1000",
}

// Run returns the JSON that npm printed, if any. No script of a package is run.
// The folder must have a package.json, without which npm would take the nearest project above for its own.
func Run(ctx context.Context, folder string, args ...string) (*jsontree.Value, error) {
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "npm", slices.Concat(args, flags)...) //nolint:gosec // the arguments are constants and validated versions
	cmd.Dir = folder
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	cmd.WaitDelay = time.Second
	cmd.Env = slices.DeleteFunc(cmd.Environ(), ConfiguresSluice)
	err := cmd.Run()
	answer, _ := jsontree.Parse(stdout.Bytes())
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err == nil:
		return answer, nil
	case errors.Is(err, exec.ErrNotFound):
		return nil, errors.New("npm is not on the PATH")
	}
	command := strings.Join(slices.DeleteFunc(slices.Clone(args), isFlag), " ")
	cause := cmp.Or(answer.Get("error", "summary").Str(), strings.TrimSpace(stderr.String()), err.Error())
	if code := answer.Get("error", "code").Str(); code == "E404" || code == "ETARGET" {
		return nil, fmt.Errorf("npm %s: the registry does not have it: %.300q", command, cause)
	}
	return nil, fmt.Errorf("npm %s failed: %.300q", command, cause)
}

func isFlag(arg string) bool { return strings.HasPrefix(arg, "--") }

// ConfiguresSluice reports whether an entry of the environment is one of Sluice's settings, and so may hold a secret.
func ConfiguresSluice(variable string) bool {
	variable = strings.ToUpper(variable)
	return strings.HasPrefix(variable, "N8N_") || strings.HasPrefix(variable, "SLUICE_") || strings.HasPrefix(variable, "AUTH_TOKEN")
}
