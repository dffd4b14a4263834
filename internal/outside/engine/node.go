package engine

import (
	"context"
	"errors"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/mod/semver"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/outside/npm"
)

const oldestNode = "20.0.0"

// node is a Node.js, as it describes itself. What is on the PATH is often only a version manager's script.
type node struct {
	Path      string   `json:"path"`
	Version   string   `json:"version"`
	Libraries []string `json:"libraries"`
}

const describeNode = `JSON.stringify({path: process.execPath, version: process.versions.node, libraries: process.report.getReport().sharedObjects})`

func findNode(ctx context.Context, program string) (node, error) {
	const cure = "Install Node.js 20 or later, or set SLUICE_NODE to the path of one."
	ctx, cancel := context.WithTimeout(ctx, startTime)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, "--print", describeNode) //nolint:gosec // the operator's choice
	cmd.WaitDelay = time.Second
	cmd.Env = slices.DeleteFunc(cmd.Environ(), func(variable string) bool {
		return npm.ConfiguresSluice(variable) || strings.HasPrefix(variable, "NODE_OPTIONS=")
	})
	var found node
	text, err := cmd.Output()
	if err == nil {
		err = jsontree.Unmarshal(text, &found)
	}
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return found, problem.New(problem.EngineUnavailable, "the engine needs Node.js, and %s is not on the PATH", program).WithHint(cure)
	case err != nil:
		return found, problem.New(problem.EngineUnavailable, "the engine needs Node.js, and %s does not run as that: %w", program, err).WithHint(cure)
	case semver.Compare("v"+found.Version, "v"+oldestNode) < 0:
		return found, problem.New(problem.EngineUnavailable, "%s is Node.js %s, which is too old for the engine", found.Path, found.Version).WithHint(cure)
	}
	found.Libraries = slices.DeleteFunc(found.Libraries, func(path string) bool { return !filepath.IsAbs(path) || !exists(path) })
	return found, nil
}
