package engine

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha512"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/outside/npm"
)

// unpack fetches a lock's packages into an empty folder, and then moves them to modules.
//
// npm only downloads the package of the nodes. Of its tens of thousands of files most are never read,
// and writing them would take as long as all the rest.
func unpack(ctx context.Context, folder string, l lock, nodePackage, modules string) error {
	at := slices.IndexFunc(l, func(p lockedPackage) bool { return p.path == nodePackage })
	if at < 0 {
		return fmt.Errorf("the lock lacks %s", nodePackage)
	}
	others := slices.Delete(slices.Clone(l), at, at+1)
	project := others.forNPM()
	if err := errors.Join(writeJSON(folder, "package.json", project.Packages[""]), writeJSON(folder, "package-lock.json", project)); err != nil {
		return err
	}
	nodes := filepath.Join(folder, "nodes")
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		return problem.Guard(slog.Default(), func() error { return fetchNodes(ctx, folder, l[at], nodes) })
	})
	group.Go(func() error {
		return problem.Guard(slog.Default(), func() error { return fetchOthers(ctx, folder) })
	})
	if err := group.Wait(); err != nil {
		return err
	}
	for _, p := range others {
		if err := move(filepath.Join(folder, "node_modules", p.path), filepath.Join(modules, p.path)); err != nil {
			return err
		}
	}
	return move(nodes, filepath.Join(modules, nodePackage))
}

// move leaves alone a package that is there. It came inside another, or whole from an install that was interrupted.
func move(from, to string) error {
	if exists(to) {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil {
		return err
	}
	return os.Rename(from, to)
}

// isUnread reports whether a file is only for compilers, debuggers or n8n's editor.
func isUnread(name string) bool {
	return slices.Contains([]string{".map", ".ts", ".cts", ".mts", ".flow", ".tsbuildinfo", ".svg", ".png"}, path.Ext(name)) ||
		strings.HasPrefix(name, "dist/node-definitions/") || strings.Contains(name, "/__schema__/")
}

func fetchOthers(ctx context.Context, folder string) error {
	if _, err := npm.Run(ctx, folder, "ci", "--prefer-offline"); err != nil {
		return err
	}
	return filepath.WalkDir(filepath.Join(folder, "node_modules"), func(file string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || !isUnread(entry.Name()) {
			return err
		}
		return os.Remove(file) //nolint:gosec // npm unpacks no links
	})
}

func fetchNodes(ctx context.Context, folder string, p lockedPackage, target string) error {
	if _, err := npm.Run(ctx, folder, "pack", p.name+"@"+p.version, "--pack-destination=.", "--prefer-offline"); err != nil {
		return err
	}
	name := strings.NewReplacer("@", "", "/", "-").Replace(p.name) + "-" + p.version + ".tgz"
	tarball, err := os.ReadFile(filepath.Join(folder, name))
	if err != nil {
		return err
	}
	if sum := sha512.Sum512(tarball); "sha512-"+base64.StdEncoding.EncodeToString(sum[:]) != p.integrity {
		return fmt.Errorf("the registry's %s %s does not have the locked checksum", p.name, p.version)
	}
	return extract(ctx, tarball, target)
}

// extract writes the files of an npm tarball that may be read.
func extract(ctx context.Context, tarball []byte, target string) error {
	unzipped, err := gzip.NewReader(bytes.NewReader(tarball))
	if err != nil {
		return err
	}
	for files := tar.NewReader(unzipped); ctx.Err() == nil; {
		header, err := files.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		_, name, _ := strings.Cut(header.Name, "/") // all lie in one folder
		if header.Typeflag != tar.TypeReg || !filepath.IsLocal(name) || isUnread(name) {
			continue
		}
		content, err := io.ReadAll(files)
		if err != nil {
			return err
		}
		file := filepath.Join(target, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, content, 0o600)); err != nil {
			return err
		}
	}
	return ctx.Err()
}
