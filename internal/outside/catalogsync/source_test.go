package catalogsync_test

import (
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/outside/catalogsync"
)

const (
	privateNodes = `[{"name":"n8n-nodes-base.kettle","displayName":"Kettle","version":5,"properties":[]},
		{"name":"CUSTOM.ledger","displayName":"Ledger","version":[1,2],"properties":[]}]`
	privateCredentials = `[{"name":"ledgerApi","properties":[]}]`
)

func TestPrivateNodeComesFromAnInstancesFiles(t *testing.T) {
	withoutNPM(t)
	home := t.TempDir()
	types := filepath.Join(home, ".cache", "n8n", "public", "types")
	write(t, filepath.Join(types, "nodes.json"), "\ufeff"+privateNodes)
	write(t, filepath.Join(types, "credentials.json"), "\ufeff"+privateCredentials)
	write(t, filepath.Join(home, ".n8n", "config"), "{}")

	for _, path := range []string{filepath.Join(types, "nodes.json"), types, home, filepath.Join(home, ".n8n")} {
		dir := t.TempDir()
		p := provider(t, dir, instance, "1.0.0")
		status := syncFrom(t, p, catalogsync.Path(path))
		c := get(t, p)
		expect(t, c, "file 1.0.0")
		if !c.Info().Exact() || !c.Type("CUSTOM.ledger").Has(2) || status.NodeTypes != 2 || status.CredentialTypes != 1 || status.Size == 0 {
			t.Errorf("%s: %+v", path, status)
		}
		if _, err := provider(t, dir, otherInstance, "").Status(); err == nil {
			t.Error("another instance was given this one's list")
		}
	}
}

func TestInstalledPackagesAreDerivedAndNotExact(t *testing.T) {
	withoutNPM(t)
	root := t.TempDir()
	write(t, filepath.Join(root, "node_modules", "n8n", "package.json"), `{"name":"n8n","version":"1.0.0"}`)
	for name, content := range packageFiles(base, "5.0.0") {
		write(t, filepath.Join(root, "node_modules", base, name), content)
	}
	for _, path := range []string{root, filepath.Join(root, "node_modules")} {
		p := provider(t, t.TempDir(), instance, "")
		syncFrom(t, p, catalogsync.Path(path))
		expect(t, get(t, p), "npm 1.0.0")
		if schema, err := get(t, p).Lookup("kettleTool").OutputSchema(5, "tea", "brew"); schema == nil {
			t.Errorf("%s: no schema: %v", path, err)
		}
	}
}

func TestBadSourceIsRefusedAndTheCacheKept(t *testing.T) {
	withoutNPM(t)
	p := provider(t, t.TempDir(), instance, "")
	before := syncFrom(t, p, catalogsync.Instance([]byte(privateNodes), []byte(privateCredentials)))
	refused := func(source catalogsync.Source, code problem.Code, cause string) {
		t.Helper()
		if _, err := p.Sync(t.Context(), source, nil); !problem.Is(err, code) || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %s with %q", err, code, cause)
		}
	}
	for content, cause := range map[string]string{
		"<html>": "line 1", `{"nodes":[]}`: "not a list", "[]": "no nodes", "[1]": "no name",
		`[{"name":"kettle","version":1}]`: "not an instance's list",
	} {
		file := filepath.Join(t.TempDir(), "nodes.json")
		write(t, file, content)
		refused(catalogsync.Path(file), problem.InvalidArguments, cause)
		refused(catalogsync.Instance([]byte(content), []byte("[]")), problem.BadResponse, cause)
	}
	refused(catalogsync.Path(t.TempDir()), problem.InvalidArguments, "neither")
	refused(catalogsync.Path(filepath.Join(t.TempDir(), "absent")), problem.InvalidArguments, "absent")
	if after, err := p.Status(); after.Path != before.Path {
		t.Errorf("now %q, %v", after.Path, err)
	}
}

func TestExactCatalogueGetsSchemasFromNPMOrItsCache(t *testing.T) {
	r, source := newRegistry(t), catalogsync.Instance([]byte(privateNodes), []byte(privateCredentials))
	warm := t.TempDir()
	get(t, provider(t, warm, otherInstance, "1.0.0"))
	for dir, asks := range map[string]bool{warm: false, t.TempDir(): true} {
		p, before := provider(t, dir, instance, "1.0.0"), r.requests.Load()
		syncFrom(t, p, source)
		if schema, err := get(t, p).Lookup("kettle").OutputSchema(5, "tea", "brew"); schema == nil {
			t.Errorf("no schema: %v", err)
		}
		if asked := r.requests.Load() > before; asked != asks {
			t.Errorf("asked the registry: %t, want %t", asked, asks)
		}
	}
}

func TestUpgradeEndsExactnessButKeepsPrivateNodes(t *testing.T) {
	for name, want := range map[string]struct {
		down   bool
		info   string
		kettle float64
	}{"with a registry": {false, "npm 2.0.0", 6}, "without one": {true, "npm 1.0.0", 5}} {
		t.Run(name, func(t *testing.T) {
			r, dir := newRegistry(t), t.TempDir()
			r.down.Store(true)
			syncFrom(t, provider(t, dir, instance, "1.0.0"), catalogsync.Instance([]byte(privateNodes), []byte(privateCredentials)))
			r.down.Store(want.down)

			p := provider(t, dir, instance, "2.0.0")
			expect(t, get(t, p), "instance 1.0.0")
			eventually(t, "the end of exactness", func() bool { return get(t, p).Info().String() == want.info })
			c := get(t, p)
			if c.Info().Exact() || c.Type("CUSTOM.ledger") == nil || !c.HasCredential("ledgerApi") || c.Lookup("kettle").DefaultVersion != want.kettle {
				t.Errorf("types %v, credentials %v", c.Types(), c.CredentialNames())
			}
		})
	}
}

// Windows PowerShell saves a download that is redirected to a file in this way.
func TestNodesInUTF16AreRead(t *testing.T) {
	withoutNPM(t)
	saved, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(privateNodes)
	if err != nil {
		t.Fatal(err)
	}
	file := filepath.Join(t.TempDir(), "nodes.json")
	write(t, file, saved)
	p := provider(t, t.TempDir(), instance, "1.0.0")
	syncFrom(t, p, catalogsync.Path(file))
	if get(t, p).Type("CUSTOM.ledger") == nil {
		t.Error("the private node is missing")
	}
}
