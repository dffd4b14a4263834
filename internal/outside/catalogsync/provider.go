// Package catalogsync gets n8n's node descriptions on the user's machine, from npm, an instance or a
// file, and keeps them compiled in a cache.
package catalogsync

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"sync"
	"time"

	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/model/catalog"
)

const (
	releaseTimeout = 10 * time.Second
	// checkEvery is how often a long-running process asks whether n8n was upgraded.
	checkEvery = 15 * time.Minute
	// verifyAfter keeps the reading of a whole catalogue out of start-up.
	verifyAfter = time.Second
)

var (
	errNoCache = errors.New("none has been synced yet")
	errClosed  = errors.New("the program is shutting down")
)

// Options configure a Provider.
type Options struct {
	// Dir is Sluice's cache folder.
	Dir string
	// InstanceURL is "" when no instance is configured.
	InstanceURL string
	// Release reads the instance's n8n version. It may be nil.
	Release func(context.Context) (string, error)
	Logger  *slog.Logger
}

// Status describes the catalogue in use.
type Status struct {
	Path            string       `json:"path"`
	Info            catalog.Info `json:"info"`
	NodeTypes       int          `json:"nodeTypes"`
	CredentialTypes int          `json:"credentialTypes"`
	// Size is the file's, in bytes.
	Size int64 `json:"size"`
	// Added has the version of each package that was added, and Verified counts those from n8n's list.
	Added    map[string]string `json:"added,omitempty"`
	Verified int               `json:"verifiedPackages,omitzero"`
	// Warning is the catalogue's Doubt.
	Warning string `json:"warning,omitzero"`
}

// Provider hands out one instance's catalogue. It is safe for concurrent use.
type Provider struct {
	cache      cache
	askRelease func(context.Context) (string, error)
	log        *slog.Logger

	// life ends at Close, and with it all the work.
	life context.Context
	stop context.CancelFunc
	work sync.WaitGroup

	mu sync.Mutex
	// opened holds catalogues by path. Replaced ones stay open, since a caller may still be reading.
	opened    map[string]*opened
	damaged   map[string]bool
	listing   listing
	fetch     *fetch
	nextCheck time.Time
	// release is what the instance last said that it runs, or "".
	release string
}

type opened struct {
	*catalog.Catalog
	cacheFile
}

// fits reports whether there is no reason to replace the catalogue for an instance of the release.
func (o *opened) fits(release string) bool { return describes(o.Info(), release) }

func describes(info catalog.Info, release string) bool {
	return info.N8NVersion == release || info.Exact() && info.N8NVersion == ""
}

// New does no I/O.
func New(options Options) *Provider {
	life, stop := context.WithCancel(context.Background())
	return &Provider{
		cache: newCache(options.Dir, options.InstanceURL), askRelease: options.Release,
		log:  cmp.Or(options.Logger, slog.New(slog.DiscardHandler)),
		life: life, stop: stop, opened: map[string]*opened{}, damaged: map[string]bool{},
	}
}

// Get returns the catalogue, which stays usable until Close. Call it for each request: the answer
// changes after a sync by any process. With nothing cached it waits for a download and, if report is
// not nil, calls it on the caller's goroutine.
func (p *Provider) Get(ctx context.Context, report func(Progress)) (*catalog.Catalog, error) {
	current, err := p.open()
	if errors.Is(err, errNoCache) {
		if err := p.await(ctx, p.startFetch(), report); err != nil {
			return nil, err
		}
		current, err = p.open()
	}
	if err != nil {
		return nil, unavailable(err)
	}
	p.checkRelease(current)
	return current.Catalog, nil
}

// Cached returns what Get would if that needs no download, and otherwise nil. It uses no network.
func (p *Provider) Cached() *catalog.Catalog {
	if current, err := p.open(); err == nil {
		return current.Catalog
	}
	return nil
}

// Sync builds the catalogue anew from the source and makes it the instance's. report may be nil.
func (p *Provider) Sync(ctx context.Context, source Source, report func(Progress)) (Status, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(p.life, cancel)()
	if err := p.sync(ctx, source, report); err != nil {
		return Status{}, err
	}
	return p.Status()
}

// Status describes the cached catalogue that Get would return. It uses no network.
func (p *Provider) Status() (Status, error) {
	current, err := p.open()
	if err != nil {
		return Status{}, unavailable(err)
	}
	file, err := os.Stat(current.path)
	if errors.Is(err, fs.ErrNotExist) {
		return p.Status() // another process has just replaced it
	}
	if err != nil {
		return Status{}, unavailable(err)
	}
	status := Status{
		Added: map[string]string{},
		Path:  current.path, Info: current.Info(), Size: file.Size(), Warning: p.Doubt(current.Info(), ""),
		NodeTypes: len(current.Types()), CredentialTypes: len(current.CredentialNames()),
	}
	for name, pkg := range current.Community() {
		if pkg.Added {
			status.Added[name] = pkg.Version
		}
		if pkg.Verified {
			status.Verified++
		}
	}
	return status, nil
}

// Doubt says why a catalogue may not describe the instance, and how to get one that does. It is "" if there is no such reason.
// It uses no network: release is the instance's, or "" for the one that the Provider last heard.
func (p *Provider) Doubt(info catalog.Info, release string) string {
	const cure = "`sluice catalog sync --login` or `--from PATH` gets an exact one."
	p.mu.Lock()
	defer p.mu.Unlock()
	release = cmp.Or(release, p.release)
	switch {
	case release != "" && !describes(info, release):
		return fmt.Sprintf("The node catalogue (%s) may not match this n8n, which is %s. %s", info, release, cure)
	case p.askRelease != nil && info.N8NVersion == "" && !info.Exact():
		return fmt.Sprintf("The node catalogue (%s) may not match this n8n. %s", info, cure)
	}
	return ""
}

// Close stops the work in the background, npm included, and closes the catalogues.
func (p *Provider) Close() {
	p.mu.Lock()
	p.stop()
	for _, o := range p.opened {
		_ = o.Close() // it was only read
	}
	clear(p.opened)
	p.mu.Unlock()
	p.work.Wait()
}

// open returns the best catalogue on disk that is not damaged.
func (p *Provider) open() (*opened, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.life.Err() != nil {
		return nil, errClosed
	}
	for files := p.listing.candidates(p.cache); len(files) > 0; {
		file := files[0]
		files = files[1:]
		if p.damaged[file.path] {
			continue
		}
		if o := p.opened[file.path]; o != nil {
			return o, nil
		}
		c, err := catalog.Open(file.path)
		if err == nil {
			p.opened[file.path] = &opened{c, file}
			p.work.Go(func() { p.verifyLater(file.path) })
			return p.opened[file.path], nil
		}
		p.reject(file.path, err)
		if errors.Is(err, fs.ErrNotExist) {
			files = p.cache.candidates() // another process has just replaced it
		}
	}
	return nil, errNoCache
}

// reject needs mu.
func (p *Provider) reject(path string, cause error) {
	p.damaged[path] = true
	if !errors.Is(cause, fs.ErrNotExist) {
		p.nextCheck = time.Time{}
		p.log.Warn("ignoring a damaged node catalogue", "path", path, "cause", cause)
	}
}

func (p *Provider) verifyLater(path string) {
	select {
	case <-p.life.Done():
	case <-time.After(verifyAfter):
		if err := problem.Guard(p.log, func() error { return verify(path) }); err != nil {
			p.mu.Lock()
			defer p.mu.Unlock()
			p.reject(path, err)
		}
	}
}
