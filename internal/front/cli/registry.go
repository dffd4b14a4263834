package cli

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sluice-mcp/sluice/internal/app"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/base/textfile"
	"github.com/sluice-mcp/sluice/internal/control/access"
	"github.com/sluice-mcp/sluice/internal/format/registry"
	"github.com/sluice-mcp/sluice/internal/outside/n8n"
	"github.com/sluice-mcp/sluice/internal/usecase/registered"
)

func registryCommand(p Process) *cobra.Command {
	return group("registry", "Keep the list of reviewed workflows that agents may run",
		registryValidateCommand(p), registryReloadCommand(p), registryListCommand(p), registryShowCommand(p),
		registryHashCommand(p), registryDiffCommand(p), registryAddCommand(p))
}

// withRegistry is withApp for a command that needs the n8n instance.
func (p Process) withRegistry(run func(context.Context, *registered.Service, access.Call, []string) error) func(*cobra.Command, []string) error {
	return p.withApp(func(ctx context.Context, a *app.App, args []string) error {
		if a.Registered == nil {
			return n8n.NoInstanceOr("a registry", "For a named one, give --environment.")
		}
		return run(ctx, a.Registered, a.LocalCall(ctx, operatingUser(), ""), args)
	})
}

func registryPathFlag(cmd *cobra.Command, path *string) *cobra.Command {
	cmd.Flags().StringVar(path, "path", "", "the registry file (default: workflows.yaml in SLUICE_HOME)")
	return cmd
}

// readRegistry prints a file's faults, if it has any.
func (p Process) readRegistry(a *app.App, path string) (*registry.Registry, error) {
	if path == "" && a.Config.Home == "" {
		return nil, problem.New(problem.NotConfigured, "this account has no home folder, so set SLUICE_HOME or give --path")
	}
	path = cmp.Or(path, filepath.Join(a.Config.Home, "workflows.yaml"))
	file, err := textfile.Read(path)
	if err != nil {
		return nil, err
	}
	return p.parseRegistry(file.Text, path, a.Config.MaxArgumentBytes)
}

func (p Process) parseRegistry(text []byte, name string, ceiling int) (*registry.Registry, error) {
	reg, err := registry.Parse(text, name, ceiling)
	return reg, p.printFaults(err)
}

func registryValidateCommand(p Process) *cobra.Command {
	var path string
	return registryPathFlag(&cobra.Command{
		Use: "validate", Short: "Check a registry file, without n8n", Args: cobra.NoArgs,
		RunE: p.withFiles(func(_ context.Context, a *app.App, _ []string) error {
			reg, err := p.readRegistry(a, path)
			if err == nil {
				printf(p.Stdout, "Valid. Entries: %d. Snapshot: %s\n", len(reg.Entries), reg.Snapshot)
			}
			return err
		}),
	}, &path)
}

func registryReloadCommand(p Process) *cobra.Command {
	var path string
	return registryPathFlag(&cobra.Command{
		Use: "reload", Short: "Put a registry file in force, and accept changed dependencies at a terminal", Args: cobra.NoArgs,
		RunE: p.withApp(func(ctx context.Context, a *app.App, _ []string) error {
			if a.Registered == nil {
				return n8n.NoInstanceOr("a reload", "For a named one, give --environment.")
			}
			reg, err := p.readRegistry(a, path)
			if err != nil {
				return err
			}
			done, err := a.Registered.Reload(ctx, a.LocalCall(ctx, operatingUser(), ""), reg, p.pinAccepter(ctx))
			if err != nil {
				return err
			}
			printf(p.Stdout, "Loaded. Entries: %d. Snapshot: %s\n", len(reg.Entries), reg.Snapshot)
			elsewhere, err := a.RepinOthers(ctx, operatingUser(), p.pinAccepter(ctx))
			if err != nil {
				return err
			}
			return p.printBlocked(append(done.Blocked, elsewhere...))
		}),
	}, &path)
}

// printBlocked says why entries that were loaded cannot run, which is a finding.
func (p Process) printBlocked(reasons []string) error {
	for _, why := range reasons {
		printf(p.Stdout, "Cannot run: %s\n", why)
	}
	if len(reasons) > 0 {
		return errFindings
	}
	return nil
}

// pinAccepter shows an entry's changed dependencies, and lets a person at a terminal accept them.
func (p Process) pinAccepter(ctx context.Context) func(registered.PinReview) bool {
	return func(review registered.PinReview) bool {
		printf(p.Stdout, "What %s depends on has changed:\n", review.Entry)
		for _, line := range review.Lines {
			printf(p.Stdout, "  %s\n", line)
		}
		if p.needPerson("accept") != nil {
			return false
		}
		printf(p.Stdout, "Type \"accept\" to let %s run with this: ", review.Entry)
		return p.types(ctx, "accept")
	}
}

func registryListCommand(p Process) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "list", Short: "List the entries in force", Args: cobra.NoArgs,
		RunE: p.withRegistry(func(ctx context.Context, s *registered.Service, _ access.Call, _ []string) error {
			loaded, err := s.Registry(ctx)
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(p.Stdout, loaded.Registry)
			}
			table := newTable(p.Stdout)
			printf(table, "ID\tENABLED\tRISK\tSIDE EFFECTS\tAPPROVAL\tTITLE\n")
			for _, e := range loaded.Entries {
				printf(table, "%s\t%t\t%s\t%s\t%s\t%s\n", e.ID, e.Enabled, e.Risk, e.SideEffects, e.Approval, e.Title)
			}
			return table.Flush()
		}),
	}
	jsonFlag(cmd, &asJSON)
	return cmd
}

func registryEntry(ctx context.Context, s *registered.Service, id string) (*registry.Entry, []registered.Dependency, error) {
	loaded, err := s.Registry(ctx)
	if err != nil {
		return nil, nil, err
	}
	if e := loaded.Entry(id); e != nil {
		return e, loaded.Pins[id], nil
	}
	return nil, nil, problem.New(problem.NotFound, "the registry has no entry %q", id).WithHint("`sluice registry list` shows those in force.")
}

func registryShowCommand(p Process) *cobra.Command {
	return &cobra.Command{
		Use: "show ID", Short: "Show an entry in force, with its defaults and pinned dependencies", Args: cobra.ExactArgs(1),
		RunE: p.withRegistry(func(ctx context.Context, s *registered.Service, _ access.Call, args []string) error {
			e, pins, err := registryEntry(ctx, s, args[0])
			if err != nil {
				return err
			}
			return printJSON(p.Stdout, struct {
				*registry.Entry
				Dependencies []registered.Dependency `json:"dependencies"`
			}{e, pins})
		}),
	}
}

func registryHashCommand(p Process) *cobra.Command {
	var id string
	cmd := &cobra.Command{
		Use: "hash WORKFLOW", Short: "Print the definition_hash of a published workflow, given its n8n id", Args: cobra.MaximumNArgs(1),
		RunE: p.withRegistry(func(ctx context.Context, _ *registered.Service, call access.Call, args []string) error {
			if (id == "") == (len(args) == 0) {
				return problem.New(problem.InvalidArguments, "give one workflow's n8n id")
			}
			wf, err := call.Reader().Registered(ctx, id+strings.Join(args, ""))
			if err != nil {
				return err
			}
			if !wf.Published() {
				return problem.New(problem.WorkflowInactive, "%q is not published, and only a published version is pinned", wf.Name())
			}
			printf(p.Stdout, "%s\n", registry.Hash(wf))
			return nil
		}),
	}
	cmd.Flags().StringVar(&id, "n8n-workflow-id", "", "the same as WORKFLOW")
	return cmd
}

func registryDiffCommand(p Process) *cobra.Command {
	return &cobra.Command{
		Use: "diff-live ID", Short: "Show how what is published differs from an entry's pin", Args: cobra.ExactArgs(1),
		RunE: p.withRegistry(func(ctx context.Context, s *registered.Service, call access.Call, args []string) error {
			e, _, err := registryEntry(ctx, s, args[0])
			if err != nil {
				return err
			}
			d, err := s.Diff(ctx, call, e)
			if err != nil {
				return err
			}
			if err := printJSON(p.Stdout, d); err != nil || !d.Changed {
				return err
			}
			return errFindings
		}),
	}
}

func registryAddCommand(p Process) *cobra.Command {
	var id string
	var entryOnly bool
	cmd := &cobra.Command{
		Use: "add WORKFLOW", Short: "Print a draft entry for a published workflow, given its n8n id", Args: cobra.ExactArgs(1),
		RunE: p.withRegistry(func(ctx context.Context, s *registered.Service, call access.Call, args []string) error {
			entry, err := s.Draft(ctx, call, args[0], id)
			if err != nil {
				return err
			}
			file := registry.FileOf("workflows", entry)
			if _, err := p.parseRegistry(file, "draft", s.MaxArgumentBytes); err != nil {
				return err
			}
			text := string(file)
			if entryOnly {
				_, text, _ = strings.Cut(text, "\nworkflows:\n")
			}
			printText(p.Stdout, text)
			printf(p.Stderr, "Review this draft: give the input fields their types, and check side_effects, risk and any header_name. Save it in workflows.yaml, then run `sluice registry reload`.\n")
			return nil
		}),
	}
	cmd.Flags().StringVar(&id, "id", "", "the entry's id (default: from the workflow's name)")
	cmd.Flags().BoolVar(&entryOnly, "entry", false, "print only the entry, to append to a file")
	return cmd
}

// printFaults prints an error's faults, if it has any, one a line.
func (p Process) printFaults(err error) error {
	faults, ok := errors.AsType[registry.Faults](err)
	if !ok {
		return err
	}
	for _, fault := range faults {
		printf(p.Stderr, "%s\n", fault.String())
	}
	return errFindings
}
