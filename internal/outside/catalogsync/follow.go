package catalogsync

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/model/catalog"
)

// checkRelease looks in the background whether the instance runs the release that the catalogue describes.
func (p *Provider) checkRelease(current *opened) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.askRelease == nil || !p.cache.configured || p.life.Err() != nil || time.Now().Before(p.nextCheck) {
		return
	}
	p.nextCheck = time.Now().Add(checkEvery)
	p.work.Go(func() {
		release := p.readRelease(p.life)
		if release == "" || current.fits(release) && p.cache.choice(p.cache.own) == current.slot {
			return
		}
		err := (&job{Provider: p, release: release}).run(p.life, follow)
		if err != nil && p.life.Err() == nil && !current.fits(release) {
			p.log.Warn("the node catalogue does not match the instance", "catalogue", current.Info().String(), "n8n", release, "cause", err)
		}
	})
}

// readRelease returns the instance's n8n version, or "" if it cannot be had.
func (p *Provider) readRelease(ctx context.Context) string {
	if p.askRelease == nil {
		return ""
	}
	ctx, cancel := context.WithTimeout(ctx, releaseTimeout)
	defer cancel()
	var release string
	err := problem.Guard(p.log, func() (err error) {
		release, err = p.askRelease(ctx)
		return err
	})
	if err != nil || !validVersion(release) {
		p.log.Debug("the instance's n8n release is unknown", "answer", release, "cause", err)
		return ""
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.release = release
	return release
}

// follow moves the instance to the catalogue of the release that it runs now.
func follow(ctx context.Context, j *job) error {
	current, err := j.open()
	switch {
	case err != nil:
		return err
	case current.fits(j.release):
		return j.choose(ctx, current.slot)
	case current.slot == j.cache.own:
		return j.followWithOwnNodes(ctx, current)
	case len(j.ofRelease()) > 0:
		return j.choose(ctx, releasePrefix+j.release)
	}
	contents, err := j.download(ctx, current)
	if err != nil {
		return err
	}
	return j.store(ctx, sharedSlot(contents.Info), contents)
}

// followWithOwnNodes renews the built-in nodes of an instance's own list and keeps its community and
// private ones, which only a login could bring back. The result is no longer exact.
func (j *job) followWithOwnNodes(ctx context.Context, current *opened) error {
	kept, err := readBack(current.path, func(name string) bool { return current.Info().Exact() || !catalog.BuiltIn(name) })
	if err != nil {
		return err
	}
	// This comes first because it must hold even if npm is slow or fails.
	if kept.Info.Exact() {
		j.log.Warn("n8n runs another release now, so the node catalogue is no longer exact; run `sluice catalog sync --login` or `--from PATH`",
			"was", kept.Info.N8NVersion, "now", j.release)
		kept.Info.Source = catalog.FromNPM
		if err := j.store(ctx, j.cache.own, kept); err != nil {
			return err
		}
		kept.Nodes = slices.DeleteFunc(kept.Nodes, func(node *jsontree.Value) bool { return catalog.BuiltIn(node.Get("name").Str()) })
	}
	fresh, err := j.download(ctx, current)
	if err != nil {
		return err
	}
	fresh.Nodes = append(fresh.Nodes, kept.Nodes...)
	credentials := credentialIndex{}
	for _, credential := range slices.Concat(kept.Credentials, fresh.Credentials) {
		credentials[credential.Get("name").Str()] = credential
	}
	fresh.Credentials = slices.Collect(maps.Values(credentials))
	return j.store(ctx, j.cache.own, fresh)
}
