package cli

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/sluice-mcp/sluice/internal/app"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/outside/catalogsync"
	"github.com/sluice-mcp/sluice/internal/outside/n8n"
)

func catalogCommand(p Process) *cobra.Command {
	return group("catalog", "Get and inspect the catalogue of node types", catalogSyncCommand(p), catalogStatusCommand(p),
		catalogChangeCommand(p, "add PACKAGE[@VERSION]", "Add the nodes of a community package from npm", catalogsync.Add),
		catalogChangeCommand(p, "remove PACKAGE", "Remove a package that was added", catalogsync.Remove))
}

func catalogChangeCommand(p Process, use, short string, source func(string) catalogsync.Source) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: short, Args: cobra.ExactArgs(1),
		RunE: p.withApp(func(ctx context.Context, a *app.App, args []string) error {
			return p.syncCatalog(ctx, a, source(args[0]))
		}),
	}
}

// syncCatalog runs the sources in turn and prints the outcome.
func (p Process) syncCatalog(ctx context.Context, a *app.App, sources ...catalogsync.Source) (err error) {
	var status catalogsync.Status
	for _, source := range sources {
		report, done := progress(p.Stderr)
		status, err = a.Catalogs.Sync(ctx, source, report)
		done()
		if err != nil {
			return err
		}
	}
	p.printStatus(status)
	return nil
}

func catalogSyncCommand(p Process) *cobra.Command {
	var from string
	var login, verified, noVerified bool
	cmd := &cobra.Command{
		Use:   "sync",
		Short: "Build the catalogue from npm, the instance or a file",
		Args:  cobra.NoArgs,
		RunE: p.withApp(func(ctx context.Context, a *app.App, _ []string) error {
			var sources []catalogsync.Source
			switch {
			case from != "":
				sources = append(sources, catalogsync.Path(from))
			case login:
				source, err := p.signIn(ctx, a)
				if err != nil {
					return err
				}
				sources = append(sources, source)
			case !verified && !noVerified:
				sources = append(sources, catalogsync.NPM())
			}
			if verified {
				sources = append(sources, catalogsync.Verified(cmp.Or(p.Getenv("SLUICE_VERIFIED_NODES_URL"), catalogsync.VerifiedURL)))
			} else if noVerified {
				sources = append(sources, catalogsync.WithoutVerified())
			}
			return p.syncCatalog(ctx, a, sources...)
		}),
	}
	cmd.Flags().StringVar(&from, "from", "", "read an instance's nodes.json, or an n8n folder")
	cmd.Flags().BoolVar(&login, "login", false, "sign in to the instance for its exact list; the login is not kept")
	cmd.Flags().BoolVar(&verified, "verified", false, "fetch n8n's list of verified community nodes")
	cmd.Flags().BoolVar(&noVerified, "no-verified", false, "drop that list")
	cmd.MarkFlagsMutuallyExclusive("verified", "no-verified")
	cmd.MarkFlagsMutuallyExclusive("from", "login")
	return cmd
}

// signIn asks for a login, at the terminal or as two lines of input, and reads the instance's own lists with it.
func (p Process) signIn(ctx context.Context, a *app.App) (catalogsync.Source, error) {
	if a.Reader == nil {
		return nil, n8n.NoInstance("signing in")
	}
	// What cannot be read stays empty, which is refused.
	printf(p.Stderr, "Email for %s: ", a.Reader.BaseURL())
	email, _ := p.readLine(ctx)
	email = strings.TrimSpace(email)
	printf(p.Stderr, "Password: ")
	password, _ := p.readHidden(ctx)
	printf(p.Stderr, "\n")
	if email == "" || password == "" {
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
	jsonFlag(cmd, &asJSON)
	return cmd
}

func (p Process) printStatus(s catalogsync.Status) {
	printf(p.Stdout, "catalogue: %s\n", s.Info.String())
	if s.Warning != "" {
		printf(p.Stdout, "warning:   %s\n", s.Warning)
	}
	for _, name := range slices.Sorted(maps.Keys(s.Info.Packages)) {
		printf(p.Stdout, "package:   %s %s\n", name, s.Info.Packages[name])
	}
	for _, name := range slices.Sorted(maps.Keys(s.Added)) {
		printf(p.Stdout, "added:     %s %s\n", name, s.Added[name])
	}
	if s.Verified > 0 {
		printf(p.Stdout, "verified:  %d community packages\n", s.Verified)
	}
	printf(p.Stdout, "contents:  %d node types, %d credential types\n", s.NodeTypes, s.CredentialTypes)
	printf(p.Stdout, "synced:    %s\n", s.Info.SyncedAt.Format(time.RFC3339))
	printf(p.Stdout, "file:      %s (%.1f MB)\n", s.Path, float64(s.Size)/1e6)
}
