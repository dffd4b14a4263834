package catalogsync

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/mod/semver"
	"golang.org/x/sync/errgroup"

	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/model/catalog"
	"github.com/sluice-mcp/sluice/internal/outside/npm"
)

// validVersion accepts one exact version. Versions become arguments and file names, and npm would
// take a range, a path or a URL in the same place.
func validVersion(version string) bool {
	return len(version) <= 64 && semver.Canonical("v"+version) == "v"+version
}

// Pack has npm download into an empty folder the node packages of an n8n release, or their latest if release is "".
func Pack(ctx context.Context, folder, release string) error {
	if err := isolate(folder); err != nil {
		return err
	}
	chosen, err := selectPackages(ctx, folder, release)
	if err != nil {
		return err
	}
	if chosen.release != release {
		return fmt.Errorf("the node packages of n8n %s: the registry does not have it", release)
	}
	return chosen.pack(ctx, folder)
}

func (s selection) pack(ctx context.Context, folder string) error {
	group, ctx := errgroup.WithContext(ctx)
	for name, version := range s.versions {
		group.Go(func() error {
			return problem.Guard(slog.Default(), func() error { return packOne(ctx, folder, name+"@"+version) })
		})
	}
	return group.Wait()
}

// isolate gives the folder a manifest, without which npm would take its settings from the nearest project above.
func isolate(folder string) error {
	return os.WriteFile(filepath.Join(folder, "package.json"), []byte("{}"), 0o600)
}

func packOne(ctx context.Context, folder, spec string) error {
	_, err := npm.Run(ctx, folder, "pack", spec, "--pack-destination=.")
	return err
}

// readPacked derives a catalogue from the folder that Pack filled.
func readPacked(ctx context.Context, folder, release string) (catalog.Contents, error) {
	files, err := os.ReadDir(folder)
	if err != nil {
		return catalog.Contents{}, err
	}
	var packages []*nodePackage
	for _, file := range files {
		if filepath.Ext(file.Name()) != ".tgz" {
			continue
		}
		pkg, err := readTarball(ctx, filepath.Join(folder, file.Name()))
		if err != nil {
			return catalog.Contents{}, fmt.Errorf("%s: %w", file.Name(), err)
		}
		packages = append(packages, pkg)
	}
	slices.SortFunc(packages, func(a, b *nodePackage) int {
		return slices.Index(builtInPackages, a.name) - slices.Index(builtInPackages, b.name)
	})
	contents := derive(packages)
	contents.Info.N8NVersion = release
	return contents, nil
}
