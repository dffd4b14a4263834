package catalogsync

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/model/catalog"
)

// A Source is where Sync gets the descriptions.
type Source func(context.Context, *job) error

// NPM is the packages that the instance's release depends on, else their latest.
func NPM() Source {
	return func(ctx context.Context, j *job) error { return j.syncNPM(ctx) }
}

// Packed is a folder that Pack filled for the release.
func Packed(folder, release string) Source {
	return func(ctx context.Context, j *job) error {
		if !validVersion(release) {
			return problem.New(problem.InvalidArguments, "%q is not an n8n release", release)
		}
		contents, err := readPacked(ctx, folder, release)
		if err != nil {
			return err
		}
		return j.store(ctx, sharedSlot(contents.Info), contents)
	}
}

// Instance is the bodies of an instance's /types/nodes.json and /types/credentials.json.
func Instance(nodes, credentials []byte) Source {
	return func(ctx context.Context, j *job) error {
		nodeList, nodesErr := readJSON(bytes.NewReader(nodes))
		credentialList, credentialsErr := readJSON(bytes.NewReader(credentials))
		if err := cmp.Or(nodesErr, credentialsErr, checkServed(nodeList, credentialList)); err != nil {
			return problem.New(problem.BadResponse, "n8n did not answer with its node types: %w", err).
				WithHint("Check that a proxy in front of n8n lets /types/ through, or use `sluice catalog sync --from PATH`.")
		}
		return j.storeExact(ctx, catalog.FromInstance, nodeList, credentialList)
	}
}

// Path is an instance's nodes.json, a folder in which n8n keeps that file, or an installation of n8n.
func Path(path string) Source {
	return func(ctx context.Context, j *job) error {
		file, modules, err := locate(path)
		if err != nil {
			return unusable(path, err)
		}
		if modules != "" {
			contents, err := readInstallation(ctx, modules)
			if err != nil {
				return unusable(path, err)
			}
			return j.store(ctx, j.cache.own, contents)
		}
		nodes, nodesErr := readJSONFile(file)
		credentials, err := readJSONFile(filepath.Join(filepath.Dir(file), "credentials.json"))
		if errors.Is(err, fs.ErrNotExist) {
			err = nil
		}
		if err := cmp.Or(nodesErr, err, checkServed(nodes, credentials)); err != nil {
			return unusable(path, err)
		}
		return j.storeExact(ctx, catalog.FromFile, nodes, credentials)
	}
}

func unusable(path string, cause error) error {
	return problem.New(problem.InvalidArguments, "no catalogue can be built from %q: %w", path, cause).
		WithHint("Give the file that n8n serves as /types/nodes.json, n8n's user folder, or the node_modules folder that n8n is installed in.")
}

// checkServed accepts the lists as an instance serves them.
func checkServed(nodes, credentials *jsontree.Value) error {
	if err := cmp.Or(checkList("nodes.json", nodes), checkList("credentials.json", credentials)); err != nil {
		return err
	}
	if nodes.Len() == 0 {
		return errors.New("nodes.json lists no nodes")
	}
	for _, node := range nodes.Items() {
		if name := node.Get("name").Str(); !strings.Contains(name, ".") || !node.Has("version") {
			return fmt.Errorf("%.80q lacks a package name or a version, so this is not an instance's list of nodes", name)
		}
	}
	return nil
}

// locate finds either a nodes.json or a node_modules folder with n8n's packages.
func locate(path string) (file, modules string, err error) {
	info, err := os.Stat(path)
	if err != nil || !info.IsDir() {
		return path, "", err
	}
	path, err = filepath.Abs(path)
	if err != nil {
		return "", "", err
	}
	const types = "n8n/public/types"
	folders := []string{".", ".cache/" + types, types, "public/types", "types"}
	if filepath.Base(path) == ".n8n" {
		folders = append(folders, "../.cache/"+types)
	}
	for _, folder := range folders {
		if file := filepath.Join(path, folder, "nodes.json"); exists(file) {
			return file, "", nil
		}
	}
	for _, folder := range []string{".", "node_modules", "n8n/node_modules", "node_modules/n8n/node_modules"} {
		if modules := filepath.Join(path, folder); exists(filepath.Join(modules, basePackage, nodesFile)) {
			return "", modules, nil
		}
	}
	return "", "", errors.New("the folder holds neither a nodes.json nor " + basePackage)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// readInstallation derives from installed packages. The result is not exact: community nodes live elsewhere.
func readInstallation(ctx context.Context, modules string) (catalog.Contents, error) {
	var packages []*nodePackage
	for _, name := range builtInPackages {
		if folder := filepath.Join(modules, name); exists(folder) {
			pkg, err := readInstalled(ctx, folder)
			if err != nil {
				return catalog.Contents{}, fmt.Errorf("%s: %w", name, err)
			}
			packages = append(packages, pkg)
		}
	}
	contents := derive(packages)
	// n8n lies beside its packages, or above them in a global installation.
	for _, folder := range []string{"n8n", ".."} {
		manifest, _ := readJSONFile(filepath.Join(modules, folder, "package.json"))
		if version := manifest.Get("version").Str(); manifest.Get("name").Str() == "n8n" && validVersion(version) {
			contents.Info.N8NVersion = version
		}
	}
	return contents, nil
}
