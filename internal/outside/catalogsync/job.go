package catalogsync

import (
	"context"
	"errors"
	"runtime/debug"
	"slices"
	"time"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/model/catalog"
)

// Progress is how far a sync has come. Done grows with each report.
type Progress struct {
	Done, Total float64
	Message     string
}

const (
	stepStart = iota
	stepWait
	stepDownload
	stepRead
	stepCompile
	stepDone

	// schemaTimeout bounds the wait for output schemas, which an exact catalogue can do without.
	schemaTimeout = 90 * time.Second
)

// job is one change to the cache, made under its lock.
type job struct {
	*Provider
	// release is the instance's n8n version, or "" if that is unknown.
	release string
	report  func(Progress)
	next    int
	built   bool
}

func (j *job) step(step int, message string) {
	if j.report != nil && step >= j.next {
		j.next = step + 1
		j.report(Progress{Done: float64(step), Total: stepDone, Message: message})
	}
}

// sync reads the instance's release and then runs the source.
func (p *Provider) sync(ctx context.Context, source Source, report func(Progress)) error {
	j := &job{Provider: p, report: report}
	j.step(stepStart, "Preparing the node catalogue")
	j.release = p.readRelease(ctx)
	return j.run(ctx, source)
}

func (j *job) run(ctx context.Context, source Source) error {
	unlock, err := j.cache.lock(ctx, func() { j.step(stepWait, "Waiting for another sync of the node catalogue") })
	if err != nil {
		return unavailable(err).WithHint("Set SLUICE_CACHE_DIR to a folder that can be written, then run `sluice catalog sync`.")
	}
	err = problem.Guard(j.log, func() error { return source(ctx, j) }) // a request may have started it in the background
	unlock()
	if j.built {
		// A build takes many times the memory that serving does.
		debug.FreeOSMemory()
	}
	if _, described := errors.AsType[*problem.Error](err); err != nil && !described {
		return unavailable(err)
	}
	if err == nil {
		j.step(stepDone, "The node catalogue is ready")
	}
	return err
}

func unavailable(cause error) *problem.Error {
	return problem.New(problem.CatalogUnavailable, "the node catalogue is not available: %w", cause).
		WithHint("Run `sluice catalog sync` where npm can reach its registry. Without npm, `sluice catalog sync --login` " +
			"reads it from your n8n, and `sluice catalog sync --from PATH` from a nodes.json or an n8n folder.")
}

func (j *job) store(ctx context.Context, slot string, contents catalog.Contents) error {
	return j.storeWith(ctx, slot, contents, j.loadExtras())
}

// storeWith compiles the extras in, which makes the catalogue the instance's own.
func (j *job) storeWith(ctx context.Context, slot string, contents catalog.Contents, e *extras) error {
	if !e.empty() {
		slot = j.cache.own
		contents = merge(contents, e)
	}
	j.built = true
	j.step(stepCompile, "Compiling the node catalogue")
	return j.cache.store(ctx, slot, contents)
}

// errNothingCloser says that the registry has nothing that fits the instance better than the catalogue in use.
var errNothingCloser = errors.New("npm has no node packages that are closer to this release")

// download fetches the packages of the instance's release, or the closest. inUse is the catalogue to improve on, if any.
func (j *job) download(ctx context.Context, inUse *opened) (catalog.Contents, error) {
	folder, remove, err := j.cache.folderForNPM()
	if err != nil {
		return catalog.Contents{}, err
	}
	defer remove()
	j.step(stepDownload, "Downloading n8n's node packages with npm")
	chosen, err := selectPackages(ctx, folder, j.release)
	if err != nil {
		return catalog.Contents{}, err
	}
	if inUse != nil && chosen.release == "" && inUse.Info().N8NVersion == "" && chosen.addsNothingTo(inUse.Info().Packages) {
		return catalog.Contents{}, errNothingCloser
	}
	if err := chosen.pack(ctx, folder); err != nil {
		return catalog.Contents{}, err
	}
	j.built = true
	j.step(stepRead, "Reading the node descriptions")
	return readPacked(ctx, folder, chosen.release)
}

func (j *job) syncNPM(ctx context.Context) error {
	contents, err := j.download(ctx, nil)
	if err != nil {
		return err
	}
	return j.store(ctx, sharedSlot(contents.Info), contents)
}

func (j *job) storeExact(ctx context.Context, source catalog.Source, nodes, credentials *jsontree.Value) error {
	packages, err := j.packagesForSchemas(ctx)
	if err != nil && ctx.Err() == nil {
		j.log.Warn("the node catalogue will have no output schemas", "cause", err)
	}
	contents := catalog.Contents{
		Info:  catalog.Info{Source: source, N8NVersion: j.release, Packages: packages.Info.Packages},
		Nodes: nodes.Items(), Credentials: credentials.Items(), Schemas: packages.Schemas,
	}
	return j.store(ctx, j.cache.own, contents)
}

// packagesForSchemas prefers a cached npm catalogue, the release's own first, to a download.
func (j *job) packagesForSchemas(ctx context.Context) (catalog.Contents, error) {
	for _, file := range slices.Concat(j.ofRelease(), j.cache.files()) {
		if file.npmVersion() == "" {
			continue
		}
		if contents, err := readBack(file.path, func(string) bool { return false }); err == nil {
			return contents, nil
		}
	}
	ctx, cancel := context.WithTimeout(ctx, schemaTimeout)
	defer cancel()
	return j.download(ctx, nil)
}

// ofRelease lists the sound npm catalogues of the instance's release.
func (j *job) ofRelease() []cacheFile {
	return slices.DeleteFunc(j.cache.files(), func(f cacheFile) bool {
		return f.slot != releasePrefix+j.release || verify(f.path) != nil
	})
}
