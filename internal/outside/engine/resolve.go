package engine

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/semver"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/outside/npm"
)

// validVersion accepts one exact version. Versions become arguments and file names, and npm would
// take a range, a path or a URL in the same place.
func validVersion(version string) bool {
	return len(version) <= 64 && semver.Canonical("v"+version) == "v"+version
}

// published is what the registry says of one version of a package.
type published struct {
	Version      string            `json:"version"`
	Dependencies map[string]string `json:"dependencies"`
	Dist         struct {
		Integrity string `json:"integrity"`
	} `json:"dist"`
}

func view(ctx context.Context, folder, name, version string) (published, error) {
	var p published
	if !validVersion(version) {
		return p, fmt.Errorf("%q is not an exact version of %s", version, name)
	}
	answer, err := npm.Run(ctx, folder, "view", name+"@"+version)
	if err != nil {
		return p, err
	}
	if answer.Is(jsontree.Array) { // npm 12 prints a list, even of one version
		answer = answer.At(0)
	}
	err = answer.Decode(&p)
	return p, err
}

// resolve has npm work out, in an empty folder, the lock of each part for an n8n release.
// The parts are resolved together, so that they fit into one node_modules.
func resolve(ctx context.Context, folder, release string) (map[string]lock, error) {
	project := npmPackage{Dependencies: map[string]string{}}
	if err := writeJSON(folder, "package.json", project); err != nil {
		return nil, err
	}
	n8n, err := view(ctx, folder, "n8n", release)
	if err != nil {
		return nil, err
	}
	locks := map[string]lock{}
	roots := map[string][]string{}
	for _, p := range partsFor(true) {
		nodes, err := view(ctx, folder, p.nodePackage, n8n.Dependencies[p.nodePackage])
		if err != nil {
			return nil, err
		}
		locks[p.name] = lock{{path: p.nodePackage, name: p.nodePackage, version: nodes.Version, integrity: nodes.Dist.Integrity}}
		for name, version := range p.dependencies(n8n, nodes) {
			project.Dependencies[name] = cmp.Or(project.Dependencies[name], version)
			roots[p.name] = append(roots[p.name], name)
		}
	}
	if err := writeJSON(folder, "package.json", project); err != nil {
		return nil, err
	}
	if _, err := npm.Run(ctx, folder, "install", "--package-lock-only"); err != nil {
		return nil, err
	}
	var resolved npmLock
	if err := readJSON(filepath.Join(folder, "package-lock.json"), &resolved); err != nil {
		return nil, err
	}
	taken := map[string]bool{}
	for _, p := range partsFor(true) {
		l := slices.Concat(locks[p.name], resolved.take(taken, "", roots[p.name]))
		slices.SortFunc(l, func(a, b lockedPackage) int { return strings.Compare(a.path, b.path) })
		locks[p.name] = l
	}
	return locks, nil
}

// dependencies returns the packages that the part asks npm for, with their versions. A release may lack some.
func (p part) dependencies(n8n, nodes published) map[string]string {
	versions := map[string]string{}
	for name := range strings.FieldsSeq(p.whole) {
		versions[name] = n8n.Dependencies[name]
	}
	for name := range strings.FieldsSeq(p.wanted) {
		versions[name] = nodes.Dependencies[name]
	}
	for peer := range strings.FieldsSeq(p.peers) {
		name, version, _ := strings.Cut(peer, "@")
		versions[name] = version
	}
	maps.DeleteFunc(versions, func(_, version string) bool { return version == "" })
	return versions
}

// take returns the packages that the one at a path gets under these names, and all that those need in turn,
// but for what has been taken already.
func (l npmLock) take(taken map[string]bool, from string, names []string) lock {
	var found lock
	for _, name := range names {
		path, ok := l.find(from, name)
		if !ok || taken[path] || leftOut(name) {
			continue
		}
		taken[path] = true
		p := l.Packages[npmPath(path)]
		if !p.InBundle {
			found = append(found, lockedPackage{path: path, name: cmp.Or(p.Name, name), version: p.Version, integrity: p.Integrity})
		}
		found = append(found, l.take(taken, path, slices.Collect(maps.Keys(p.Dependencies)))...)
	}
	return found
}

// find looks for a package as Node.js does, from the innermost folder outwards.
func (l npmLock) find(from, name string) (path string, ok bool) {
	for ; from != ""; from, _ = splitPath(from) {
		if _, ok := l.Packages[npmPath(from+nested+name)]; ok {
			return from + nested + name, true
		}
	}
	_, ok = l.Packages[npmPath(name)]
	return name, ok
}
