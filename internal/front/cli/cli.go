// Package cli is the command line.
package cli

import (
	"bufio"
	"context"
	"errors"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sluice-mcp/sluice/internal/app"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/format/registry"
	"github.com/sluice-mcp/sluice/internal/outside/store"
)

// The exit codes.
const (
	exitOK = iota
	// exitFindings is for a command that did its job and found something wrong.
	exitFindings
	exitFailure
	exitUnfinished
)

// These end a command that has already printed why, with exitFindings and exitFailure.
var (
	errFindings = errors.New("findings")
	errReported = errors.New("failure")
)

// Process is what a command knows of the world.
type Process struct {
	Args           []string
	Getenv         func(string) string
	Stdin          io.Reader
	Stdout, Stderr io.Writer

	// lines reads the answers to prompts from Stdin.
	lines *bufio.Reader
}

func rootCommand(p Process) *cobra.Command {
	root := &cobra.Command{
		Use:           "sluice",
		Short:         "Let AI agents build n8n workflows while a person stays in charge of production",
		Version:       app.Version(),
		Args:          cobra.NoArgs,
		RunE:          showHelp,
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	start := addSection(root, "Get started:", demoCommand(p), setupCommand(p), doctorCommand(p), serveCommand(p), versionCommand(p))
	addSection(root, "Work with nodes and files:", nodesCommand(p), catalogCommand(p), engineCommand(p), validateCommand(p), rehearseCommand(p), upgradeCommand(p), convertCommand(p), explainCommand(p), drawCommand(p), diffCommand(p))
	addSection(root, "Work with an instance:", pullCommand(p), planCommand(p), pushCommand(p), testCommand(p), scanCommand(p), incidentsCommand(p), watchCommand(p))
	addSection(root, "Stay in charge:", consoleCommand(p), operationsCommand(p), undoCommand(p), policyCommand(p), registryCommand(p), auditCommand(p), anchorCommand(p))
	addSection(root, "Run a team's server:", identityCommand(p), environmentCommand(p), dbCommand(p), mcpCommand(p), notificationsCommand(p), metricsCommand(p))
	root.SetHelpCommandGroupID(start)
	root.SetCompletionCommandGroupID(start)
	root.PersistentFlags().String("org", store.DefaultOrg, "the organisation")
	root.PersistentFlags().String("environment", "", "the named n8n instance (default: that of sluice setup or N8N_API_URL, or an organisation's only one)")
	root.SetFlagErrorFunc(flagMisuse)
	explainMisuse(root)
	return root
}

// Run runs a command line and returns its exit code.
func Run(ctx context.Context, p Process) int {
	p.lines = bufio.NewReader(p.Stdin)
	root := rootCommand(p)
	root.SetArgs(p.Args)
	root.SetOut(p.Stdout)
	root.SetErr(p.Stderr)
	switch err := root.ExecuteContext(ctx); {
	case err == nil:
		return exitOK
	case errors.Is(err, errFindings):
		return exitFindings
	case errors.Is(err, errUnfinished):
		return exitUnfinished
	case errors.Is(err, errReported):
		return exitFailure
	default:
		p.complain(err)
		return exitFailure
	}
}

func (p Process) complain(err error) {
	told := problem.From(err)
	lines := []string{told.Message}
	if listsFaults(err) {
		lines = strings.Split(told.Message, "\n")
	}
	for _, line := range lines {
		printf(p.Stderr, "sluice: %s\n", line)
	}
	if told.Hint != "" {
		printf(p.Stderr, "%s\n", told.Hint)
	}
}

// listsFaults reports whether an error has several faults, one a line. In any other, a line break is from a name.
func listsFaults(err error) bool {
	var joined interface{ Unwrap() []error }
	return problem.Is(err, problem.NotConfigured) || errors.As(err, &joined) || errors.As(err, new(registry.Faults))
}
