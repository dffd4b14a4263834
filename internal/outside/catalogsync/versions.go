package catalogsync

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/mod/semver"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/outside/npm"
)

// selection is the versions of the node packages from which to build a catalogue.
type selection struct {
	// versions has a version, or "latest", by package name.
	versions map[string]string
	// release is the n8n release that they are known to describe, or "".
	release string
}

// addsNothingTo reports whether the packages that are at hand are these, or as good a guess.
func (s selection) addsNothingTo(atHand map[string]string) bool {
	return s.versions[basePackage] == "latest" || maps.Equal(s.versions, atHand)
}

// selectPackages finds the node packages of a release, or else the closest that the registry has.
func selectPackages(ctx context.Context, folder, release string) (selection, error) {
	if release == "" {
		return selection{versions: map[string]string{basePackage: "latest", langChainPackage: "latest"}}, nil
	}
	if !validVersion(release) {
		return selection{}, fmt.Errorf("%q is not an n8n release", release)
	}
	// From 3.0 on, npm has no package n8n, and a company's registry may never have had it. So it is only a short cut.
	if dependencies, err := view(ctx, folder, "n8n@"+release, "dependencies"); err == nil {
		if versions := pinnedIn(dependencies); versions != nil {
			return selection{versions, release}, nil
		}
	}
	chosen := selection{map[string]string{}, release}
	for _, name := range builtInPackages {
		published, err := view(ctx, folder, name, "versions")
		if err != nil {
			return selection{}, err
		}
		version := closest(published, release)
		chosen.versions[name] = version
		if !numberedAlike(version, release) {
			chosen.release = ""
		}
	}
	return chosen, nil
}

// view returns one field of a package's manifest.
func view(ctx context.Context, folder, spec, field string) (*jsontree.Value, error) {
	answer, err := npm.Run(ctx, folder, "view", spec, field)
	// From version 12 on, npm prints a list with an entry for each matching version, even if there is only one.
	if answer.Is(jsontree.Array) && answer.Len() == 1 {
		answer = answer.At(0)
	}
	return answer, err
}

// pinnedIn returns the exact versions of the node packages among n8n's dependencies, or nil.
func pinnedIn(dependencies *jsontree.Value) map[string]string {
	versions := map[string]string{}
	for _, name := range builtInPackages {
		if name == langChainPackage && !dependencies.Has(name) {
			continue // releases from before the AI nodes
		}
		versions[name] = dependencies.Get(name).Str()
		if !validVersion(versions[name]) {
			return nil
		}
	}
	return versions
}

// closest returns the highest published version that is not above the release, or "latest" if there is none.
func closest(published *jsontree.Value, release string) string {
	versions := published.Strings()
	if published.Is(jsontree.String) {
		versions = []string{published.Str()}
	}
	versions = slices.DeleteFunc(versions, func(version string) bool {
		preview := strings.Contains(version, "-") && version != release
		return !validVersion(version) || preview || semver.Compare("v"+version, "v"+release) > 0
	})
	if len(versions) == 0 {
		return "latest"
	}
	return slices.MaxFunc(versions, func(a, b string) int { return semver.Compare("v"+a, "v"+b) })
}

// numberedAlike reports whether a node package belongs to the release's line.
// Since 2.0 the packages carry the release's major and minor number. Before that they were numbered by themselves.
func numberedAlike(version, release string) bool {
	return semver.MajorMinor("v"+version) == semver.MajorMinor("v"+release) && semver.Compare("v"+release, "v2") >= 0
}
