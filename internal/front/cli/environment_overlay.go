package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/sluice-mcp/sluice/internal/app"
	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/base/textfile"
	"github.com/sluice-mcp/sluice/internal/format/registry"
)

func (p Process) overlayCommand(use, short string, run func(context.Context, *app.App, registry.Overlay) error) *cobra.Command {
	var path string
	cmd := &cobra.Command{
		Use: use + " NAME --path FILE", Short: short, Args: cobra.ExactArgs(1),
		RunE: p.withEnvironment(func(ctx context.Context, a *app.App) error {
			if path == "" {
				return problem.New(problem.InvalidArguments, "give the overlay's file with --path")
			}
			file, err := textfile.Read(path)
			if err != nil {
				return err
			}
			return p.printFaults(run(ctx, a, registry.Overlay{File: path, Text: string(file.Text)}))
		}),
	}
	cmd.Flags().StringVar(&path, "path", "", "the overlay's file")
	return cmd
}

func overlayValidateCommand(p Process) *cobra.Command {
	return p.overlayCommand("validate-overlay", "Check an overlay against the registry in force", func(ctx context.Context, a *app.App, o registry.Overlay) error {
		base, err := a.Registered.BaseRegistry(ctx)
		if err == nil {
			_, err = o.Apply(base)
		}
		return p.report(err, "Valid for %s.", a.Environment.Name)
	})
}

func overlayReloadCommand(p Process) *cobra.Command {
	return p.overlayCommand("reload-overlay", "Put an overlay in force, in place of the environment's last", func(ctx context.Context, a *app.App, o registry.Overlay) error {
		if a.Environment.Archived {
			return problem.New(problem.InvalidArguments, "the environment %q is archived", a.Environment.Name)
		}
		done, err := a.Registered.ReloadOverlay(ctx, a.LocalCall(ctx, operatingUser(), ""), o, p.pinAccepter(ctx))
		if err != nil {
			return err
		}
		printf(p.Stdout, "Loaded the overlay of %s.\n", a.Environment.Name)
		return p.printBlocked(done.Blocked)
	})
}

func overlayDiffCommand(p Process) *cobra.Command {
	return &cobra.Command{
		Use: "registry-diff NAME", Short: "Show what an environment's overlay changes in the registry", Args: cobra.ExactArgs(1),
		RunE: p.withEnvironment(func(ctx context.Context, a *app.App) error {
			base, err := a.Registered.BaseRegistry(ctx)
			if err != nil {
				return err
			}
			here, err := a.Registered.Registry(ctx)
			if err != nil {
				return err
			}
			for _, e := range here.Entries {
				before, beforeErr := jsontree.From(base.Entry(e.ID))
				after, afterErr := jsontree.From(e)
				if err := errors.Join(beforeErr, afterErr); err != nil {
					return err
				}
				p.printOverlaid(e.ID+": ", before, after)
			}
			return nil
		}),
	}
}

func (p Process) printOverlaid(prefix string, before, after *jsontree.Value) {
	for key, value := range after.Members() {
		switch was := before.Get(key); {
		case value.Is(jsontree.Object):
			p.printOverlaid(prefix+key+".", was, value)
		case was.String() != value.String():
			printf(p.Stdout, "%s%s: %s -> %s\n", prefix, key, was.String(), value.String())
		}
	}
}
