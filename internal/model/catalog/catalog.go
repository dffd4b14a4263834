// Package catalog knows n8n's node types: their descriptions, and what a node's parameters come to.
//
// A catalogue is one zip file with an entry for each description. Opening it reads only the list of
// types; the rest is read when it is first asked for.
package catalog

import (
	"archive/zip"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"strings"
	"sync"
	"time"
	"unsafe"

	"github.com/go-json-experiment/json"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
)

// Format changes whenever a cache written earlier can no longer be read. Caches are rebuilt, never migrated.
const Format = 1

// Source is where a catalogue came from.
type Source string

// The sources, best first.
const (
	FromInstance Source = "instance"
	FromFile     Source = "file"
	FromNPM      Source = "npm"
)

// Info says what a catalogue is.
type Info struct {
	Source Source `json:"source"`
	// N8NVersion is the release that it describes, or "" if that is unknown.
	N8NVersion string `json:"n8nVersion,omitempty"`
	// Packages maps the npm packages that were read to their versions.
	Packages map[string]string `json:"packages,omitempty"`
	SyncedAt time.Time         `json:"syncedAt"`
}

// Exact reports whether the catalogue is the instance's own list, so that what it lacks does not exist there.
func (i Info) Exact() bool { return i.Source != FromNPM }

// String is the short form that answers carry: "npm 2.41.1".
func (i Info) String() string {
	version := i.N8NVersion
	if version == "" {
		version = i.Packages[strings.TrimSuffix(workflow.BasePrefix, ".")]
	}
	return strings.TrimSpace(string(i.Source) + " " + version)
}

// Catalog is safe for concurrent use.
type Catalog struct {
	info    Info
	archive *zip.ReadCloser
	entries map[string]*zip.File
	types   []*NodeType
	byName  map[string]*NodeType

	community map[string]Package

	byLowerName func() map[string]*NodeType
}

type manifest struct {
	Format int         `json:"format"`
	Info   Info        `json:"info"`
	Types  []*NodeType `json:"types"`

	Community map[string]Package `json:"community,omitempty"`
}

const manifestEntry = "manifest.json"

func nodeEntry(name string, set int) string { return fmt.Sprintf("nodes/%s/%d", name, set) }
func credentialEntry(name string) string    { return "credentials/" + name }
func schemaEntry(name string) string        { return "schemas/" + name }
func attachmentEntry(name string) string    { return "attachments/" + name }

// Open opens a file that Write made.
func Open(path string) (*Catalog, error) {
	archive, err := zip.OpenReader(path)
	if err != nil {
		return nil, err
	}
	c := &Catalog{archive: archive, entries: make(map[string]*zip.File, len(archive.File))}
	for _, file := range archive.File {
		c.entries[file.Name] = file
	}
	if err := c.readManifest(); err != nil {
		return nil, errors.Join(err, archive.Close())
	}
	c.byLowerName = sync.OnceValue(c.indexLoosely)
	return c, nil
}

func (c *Catalog) readManifest() error {
	data, err := c.read(manifestEntry)
	if err != nil {
		return err
	}
	var m manifest
	if err := json.Unmarshal(data, &m); err != nil {
		return damaged(err)
	}
	if m.Format != Format {
		return damaged(fmt.Errorf("it has format %d, not %d", m.Format, Format))
	}
	c.info = m.Info
	c.types = m.Types
	c.byName = make(map[string]*NodeType, len(m.Types))
	c.community = m.Community
	for _, t := range m.Types {
		t.catalog = c
		c.byName[t.Name] = t
	}
	return nil
}

// Close releases the file.
func (c *Catalog) Close() error { return c.archive.Close() }

// Info says where the catalogue came from.
func (c *Catalog) Info() Info { return c.info }

// Types lists every node type. The slice is not a copy.
func (c *Catalog) Types() []*NodeType { return c.types }

// Type returns the type with exactly this full name, or nil.
func (c *Catalog) Type(name string) *NodeType { return c.byName[name] }

// Lookup is Type for a name as people write it: nodes-base.slack, slack or n8n-nodes-base.Slack.
func (c *Catalog) Lookup(name string) *NodeType {
	if t := c.byName[name]; t != nil {
		return t
	}
	return c.byLowerName()[strings.ToLower(strings.TrimSpace(name))]
}

func (c *Catalog) indexLoosely() map[string]*NodeType {
	index := make(map[string]*NodeType, 3*len(c.types))
	// A bare name goes to the base package first, then LangChain, then the rest.
	for _, prefix := range []string{workflow.BasePrefix, workflow.LangChainPrefix, ""} {
		for _, t := range c.types {
			if !strings.HasPrefix(t.Name, prefix) {
				continue
			}
			for _, name := range []string{t.Name, ShortName(t.Name), strings.TrimPrefix(t.Name, "@n8n/"), BareName(t.Name)} {
				name = strings.ToLower(name)
				if index[name] == nil {
					index[name] = t
				}
			}
		}
	}
	return index
}

// Configure resolves a node's parameters. It returns nil for an unknown type. A node without a
// typeVersion is read at the default version.
func (c *Catalog) Configure(node workflow.Node) (*Config, error) {
	t := c.Type(node.Type())
	if t == nil {
		return nil, nil
	}
	version, ok := node.Version()
	if !ok {
		version = t.DefaultVersion
	}
	description, err := t.Describe(version)
	if err != nil {
		return nil, err
	}
	return description.Configure(version, node.Parameters()), nil
}

// Attachment returns a file that was stored beside the descriptions, such as the search index.
func (c *Catalog) Attachment(name string) ([]byte, error) { return c.read(attachmentEntry(name)) }

func (c *Catalog) tree(entry string) (*jsontree.Value, error) {
	text, err := c.text(entry)
	if err != nil {
		return nil, err
	}
	v, err := jsontree.ParseText(text)
	if err != nil {
		return nil, damaged(err)
	}
	return v, nil
}

func (c *Catalog) text(entry string) (string, error) {
	data, err := c.read(entry)
	return unsafe.String(unsafe.SliceData(data), len(data)), err //nolint:gosec // nothing else holds the bytes
}

func (c *Catalog) read(entry string) ([]byte, error) {
	file := c.entries[entry]
	if file == nil {
		return nil, damaged(fmt.Errorf("%s is missing", entry))
	}
	if file.UncompressedSize64 > maxEntry {
		return nil, damaged(fmt.Errorf("%s is larger than %d MB", entry, maxEntry>>20))
	}
	r, err := file.Open()
	if err != nil {
		return nil, damaged(err)
	}
	defer r.Close()
	data := make([]byte, file.UncompressedSize64)
	if _, err := io.ReadFull(r, data); err != nil {
		return nil, damaged(err)
	}
	if crc32.ChecksumIEEE(data) != file.CRC32 {
		return nil, damaged(zip.ErrChecksum)
	}
	return data, nil
}

const maxEntry = 64 << 20

func damaged(cause error) error {
	return problem.New(problem.CatalogUnavailable, "the node catalogue cannot be read: %w", cause).
		WithHint("Run `sluice catalog sync` to build it again.")
}
