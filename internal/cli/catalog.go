package cli

import (
	"bufio"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/sluice-mcp/sluice/internal/app"
	"github.com/sluice-mcp/sluice/internal/catalogsync"
	"github.com/sluice-mcp/sluice/internal/problem"
)

func catalogCommand(p Process) *cobra.Command {
	return group("catalog", "Get and inspect the catalogue of node types", catalogSyncCommand(p), catalogStatusCommand(p))
}

func catalogSyncCommand(p Process) *cobra.Command {
	var from string
	var login bool
	cmd := &cobra.Command{
		Use:   "sync",
		Short: "Build the catalogue from npm, the instance or a file",
		Args:  cobra.NoArgs,
		RunE: p.withApp(func(ctx context.Context, a *app.App, _ []string) (err error) {
			source := catalogsync.NPM()
			if from != "" {
				source = catalogsync.Path(from)
			} else if login {
				if source, err = p.signIn(ctx, a); err != nil {
					return err
				}
			}
			report, done := progress(p.Stderr)
			status, err := a.Catalogs.Sync(ctx, source, report)
			if done(); err == nil {
				p.printStatus(status)
			}
			return err
		}),
	}
	cmd.Flags().StringVar(&from, "from", "", "read an instance's nodes.json, or an n8n folder")
	cmd.Flags().BoolVar(&login, "login", false, "sign in to the instance for its exact list; the login is not kept")
	cmd.MarkFlagsMutuallyExclusive("from", "login")
	return cmd
}

// signIn asks for a login, at the terminal or as two lines of input, and reads the instance's own lists with it.
func (p Process) signIn(ctx context.Context, a *app.App) (catalogsync.Source, error) {
	if a.Reader == nil {
		return nil, problem.New(problem.NotConfigured, "there is no instance to sign in to").WithHint("Set N8N_API_URL.")
	}
	lines := bufio.NewScanner(p.Stdin)
	printf(p.Stderr, "Email for %s: ", a.Reader.BaseURL())
	lines.Scan()
	email, password := strings.TrimSpace(lines.Text()), ""
	printf(p.Stderr, "Password: ")
	if fd, ok := terminalOf(p.Stdin); ok {
		typed, err := term.ReadPassword(fd)
		if err != nil {
			return nil, err
		}
		password = string(typed)
	} else if lines.Scan() {
		password = lines.Text()
	}
	if printf(p.Stderr, "\n"); email == "" || password == "" {
		return nil, problem.New(problem.InvalidArguments, "signing in needs an email address and a password")
	}
	nodes, credentials, err := a.Reader.NodeTypes(ctx, email, password)
	return catalogsync.Instance(nodes, credentials), err
}

func catalogStatusCommand(p Process) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Say which catalogue is in use",
		Args:  cobra.NoArgs,
		RunE: p.withApp(func(_ context.Context, a *app.App, _ []string) error {
			status, err := a.Catalogs.Status()
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(p.Stdout, status)
			}
			p.printStatus(status)
			return nil
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func (p Process) printStatus(s catalogsync.Status) {
	printf(p.Stdout, "catalogue: %s\n", s.Info.String())
	for _, name := range slices.Sorted(maps.Keys(s.Info.Packages)) {
		printf(p.Stdout, "package:   %s %s\n", name, s.Info.Packages[name])
	}
	printf(p.Stdout, "contents:  %d node types, %d credential types\n", s.NodeTypes, s.CredentialTypes)
	printf(p.Stdout, "synced:    %s\n", s.Info.SyncedAt.Format(time.RFC3339))
	printf(p.Stdout, "file:      %s (%.1f MB)\n", s.Path, float64(s.Size)/1e6)
}
