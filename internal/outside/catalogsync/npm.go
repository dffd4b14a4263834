package catalogsync

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/mod/semver"
	"golang.org/x/sync/errgroup"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/model/catalog"
)

var errUnpublished = errors.New("the registry does not have it")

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
		return fmt.Errorf("the node packages of n8n %s: %w", release, errUnpublished)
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
	_, err := npm(ctx, folder, "pack", spec, "--pack-destination=.", "--dry-run=false")
	return err
}

// npm runs the user's own npm, so that their registry, proxy and integrity checks apply. It returns
// the JSON that npm printed, if any.
func npm(ctx context.Context, folder, verb, spec string, more ...string) (*jsontree.Value, error) {
	args := append([]string{
		verb, spec, "--json", "--ignore-scripts", "--workspaces=false", "--update-notifier=false", "--loglevel=error",
		// By default npm takes over a minute to say that there is no network.
		"--fetch-retry-mintimeout=250", "--fetch-retry-maxtimeout=1000",
	}, more...)
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "npm", args...) //nolint:gosec // the arguments are constants and validated versions
	cmd.Dir = folder
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	cmd.WaitDelay = time.Second
	cmd.Env = slices.DeleteFunc(cmd.Environ(), ownSetting)
	err := cmd.Run()
	answer, _ := jsontree.Parse(stdout.Bytes())
	code := answer.Get("error", "code").Str()
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err == nil:
		return answer, nil
	case errors.Is(err, exec.ErrNotFound):
		return nil, errors.New("npm is not on the PATH")
	case code == "E404" || code == "ETARGET":
		return nil, fmt.Errorf("npm %s %s: %w", verb, spec, errUnpublished)
	default:
		cause := cmp.Or(answer.Get("error", "summary").Str(), strings.TrimSpace(stderr.String()), err.Error())
		return nil, fmt.Errorf("npm %s %s failed: %.300q", verb, spec, cause)
	}
}

// ownSetting reports whether a variable configures Sluice, and so may hold a secret.
func ownSetting(variable string) bool {
	variable = strings.ToUpper(variable)
	return strings.HasPrefix(variable, "N8N_") || strings.HasPrefix(variable, "SLUICE_") ||
		strings.HasPrefix(variable, "AUTH_TOKEN")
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
