package catalogsync

import (
	"archive/zip"
	"bufio"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/mod/semver"

	"github.com/sluice-mcp/sluice/internal/analysis/search"
	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/model/catalog"
)

const (
	releasePrefix = "npm-"
	latestPrefix  = "latest-"
	tempPrefix    = "tmp-"
	choiceSuffix  = ".choice"
	// keepUnused is how long a catalogue that no instance has chosen stays on disk.
	keepUnused = 30 * 24 * time.Hour
)

// cache is the folder of compiled catalogues, as one instance sees it.
//
// A file is named <slot>_<time>_<formats>.zip and never changes: a sync adds a later file to the slot,
// because Windows cannot replace one that is open. A slot is a release's packages, which instances
// share, or one instance's own list. <instance>.choice names the slot that the instance uses.
type cache struct {
	dir string
	// own is the instance's own slot.
	own        string
	configured bool
}

type cacheFile struct {
	path, slot string
	written    int64
}

func newCache(dir, instanceURL string) cache {
	address := strings.TrimSuffix(strings.TrimRight(strings.TrimSpace(instanceURL), "/"), "/api/v1")
	sum := sha256.Sum256([]byte(address))
	return cache{dir: filepath.Join(dir, "catalog"), own: fmt.Sprintf("instance-%x", sum[:8]), configured: address != ""}
}

func formatSuffix() string { return fmt.Sprintf("_v%d.%d.zip", catalog.Format, search.IndexFormat) }

// sharedSlot is the slot of a catalogue that holds only npm's packages.
func sharedSlot(info catalog.Info) string {
	if info.N8NVersion == "" {
		return latestPrefix + info.Packages[basePackage]
	}
	return releasePrefix + info.N8NVersion
}

// npmVersion is the version in a shared slot's name as semver spells it, and "" for an instance's own.
func (f cacheFile) npmVersion() string {
	for _, prefix := range []string{releasePrefix, latestPrefix} {
		if version, ok := strings.CutPrefix(f.slot, prefix); ok {
			return "v" + version
		}
	}
	return ""
}

// files lists the catalogues in today's formats, the last written first. A folder that cannot be read has none.
func (c cache) files() []cacheFile {
	entries, _ := os.ReadDir(c.dir)
	var files []cacheFile
	for _, entry := range entries {
		name, current := strings.CutSuffix(entry.Name(), formatSuffix())
		slot, stamp, _ := strings.Cut(name, "_")
		if written, err := strconv.ParseInt(stamp, 10, 64); current && err == nil {
			files = append(files, cacheFile{filepath.Join(c.dir, entry.Name()), slot, written})
		}
	}
	slices.SortFunc(files, func(a, b cacheFile) int { return cmp.Compare(b.written, a.written) })
	return files
}

// candidates lists the catalogues that the instance may use, the best first.
func (c cache) candidates() []cacheFile {
	if !c.configured {
		return c.files()
	}
	var chosen, shared []cacheFile
	slot := c.choice(c.own)
	for _, file := range c.files() {
		if file.slot == slot {
			chosen = append(chosen, file)
		} else if file.npmVersion() != "" {
			shared = append(shared, file)
		}
	}
	slices.SortStableFunc(shared, func(a, b cacheFile) int { return semver.Compare(b.npmVersion(), a.npmVersion()) })
	return append(chosen, shared...)
}

func (c cache) choice(instance string) string {
	slot, _ := os.ReadFile(filepath.Join(c.dir, instance+choiceSuffix))
	return string(slot)
}

// lock admits one writer among all processes, and clears away what an interrupted one left.
// The methods below need it; reading needs none.
func (c cache) lock(ctx context.Context, waiting func()) (unlock func(), err error) {
	if err := os.MkdirAll(c.dir, 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(c.dir, "lock"))
	locked, err := lock.TryLock()
	if err == nil && !locked {
		waiting()
		_, err = lock.TryLockContext(ctx, 50*time.Millisecond)
	}
	if err != nil {
		return nil, err
	}
	c.removeIf(func(entry os.DirEntry) bool { return strings.HasPrefix(entry.Name(), tempPrefix) })
	return func() { _ = lock.Unlock() }, nil
}

// folderForNPM makes a folder for npm to download into. What is not removed now, the next sync clears away.
func (c cache) folderForNPM() (folder string, remove func(), err error) {
	folder, err = os.MkdirTemp(c.dir, tempPrefix)
	if err != nil {
		return "", nil, err
	}
	return folder, func() { _ = os.RemoveAll(folder) }, isolate(folder)
}

func (c cache) choose(slot string) error { return c.writeBytes(c.own+choiceSuffix, []byte(slot)) }

func (c cache) writeBytes(name string, data []byte) error {
	return c.write(name, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// store compiles the contents into the slot and makes that the instance's choice.
func (c cache) store(ctx context.Context, slot string, contents catalog.Contents) error {
	index, err := search.BuildIndex(contents.Nodes)
	if err := cmp.Or(err, ctx.Err()); err != nil {
		return err
	}
	now := time.Now()
	attachments := map[string][]byte{search.IndexName: index}
	maps.Copy(attachments, contents.Attachments)
	contents.Attachments = attachments
	// Adding a package does not make the rest any newer.
	if contents.Info.SyncedAt.IsZero() {
		contents.Info.SyncedAt = now.UTC().Truncate(time.Second)
	}
	written := now.UnixMilli()
	if files := c.files(); len(files) > 0 {
		written = max(written, files[0].written+1) // the clock may have been set back
	}
	name := fmt.Sprintf("%s_%d%s", slot, written, formatSuffix())
	if err := c.write(name, func(w io.Writer) error { return catalog.Write(w, contents) }); err != nil {
		return err
	}
	if err := c.choose(slot); err != nil {
		return err
	}
	c.prune(slot, name)
	return nil
}

// prune removes what the new file supersedes, and old catalogues that no instance has chosen.
func (c cache) prune(slot, name string) {
	chosen := map[string]bool{}
	entries, _ := os.ReadDir(c.dir)
	for _, entry := range entries {
		if instance, ok := strings.CutSuffix(entry.Name(), choiceSuffix); ok {
			chosen[c.choice(instance)] = true
		}
	}
	c.removeIf(func(entry os.DirEntry) bool {
		info, err := entry.Info()
		if err != nil || entry.Name() == name || filepath.Ext(entry.Name()) != ".zip" {
			return false
		}
		its, _, _ := strings.Cut(entry.Name(), "_")
		current := strings.HasSuffix(entry.Name(), formatSuffix())
		return current && its == slot || (!current || !chosen[its]) && time.Since(info.ModTime()) > keepUnused
	})
}

// removeIf is housekeeping: what cannot be removed now is tried again by the next sync.
func (c cache) removeIf(unwanted func(os.DirEntry) bool) {
	entries, _ := os.ReadDir(c.dir)
	for _, entry := range entries {
		if unwanted(entry) {
			_ = os.RemoveAll(filepath.Join(c.dir, entry.Name()))
		}
	}
}

// write makes the file appear whole or not at all.
func (c cache) write(name string, fill func(io.Writer) error) error {
	f, err := os.CreateTemp(c.dir, tempPrefix)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriterSize(f, 256<<10)
	err = cmp.Or(fill(buffered), buffered.Flush(), f.Sync(), f.Close())
	if err == nil {
		err = os.Rename(f.Name(), filepath.Join(c.dir, name))
	}
	if err != nil {
		return errors.Join(err, os.Remove(f.Name()))
	}
	return nil
}

// verify tests every entry's checksum, which opening a catalogue does not.
func verify(path string) error {
	archive, err := zip.OpenReader(path)
	if err != nil {
		return err
	}
	defer archive.Close()
	for _, file := range archive.File {
		r, err := file.Open()
		if err != nil {
			return err
		}
		_, err = io.Copy(io.Discard, io.LimitReader(r, maxFile))
		if err := cmp.Or(err, r.Close()); err != nil {
			return err
		}
	}
	return nil
}

// readBack returns a cached catalogue's credential types and schemas, and the nodes to keep, without its extras.
func readBack(path string, keep func(nodeType string) bool) (catalog.Contents, error) {
	c, err := catalog.Open(path)
	if err != nil {
		return catalog.Contents{}, err
	}
	defer c.Close()
	contents := catalog.Contents{Info: c.Info(), Schemas: map[string]*jsontree.Value{}}
	for _, t := range c.Types() {
		schemas, err := t.OutputSchemas()
		if err != nil {
			return catalog.Contents{}, err
		}
		if schemas != nil {
			contents.Schemas[t.Name] = schemas
		}
		if !keep(t.Name) || c.PackageOf(t.Name).Unconfirmed {
			continue
		}
		for _, versions := range t.VersionSets {
			node, err := t.Raw(versions[0])
			if err != nil {
				return catalog.Contents{}, err
			}
			contents.Nodes = append(contents.Nodes, node)
		}
	}
	brought := map[string]bool{}
	for _, pkg := range c.Community() {
		for _, name := range pkg.Credentials {
			brought[name] = true
		}
	}
	for _, name := range c.CredentialNames() {
		if brought[name] {
			continue
		}
		credential, err := c.Credential(name)
		if err != nil {
			return catalog.Contents{}, err
		}
		contents.Credentials = append(contents.Credentials, credential.Raw)
	}
	return contents, nil
}
