package catalogsync

import (
	"archive/tar"
	"bufio"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/textfile"
)

const (
	basePackage      = "n8n-nodes-base"
	langChainPackage = "@n8n/n8n-nodes-langchain"

	nodesFile       = "dist/types/nodes.json"
	credentialsFile = "dist/types/credentials.json" //nolint:gosec // a file name
	sourcesFile     = "dist/known/nodes.json"
	schemaFolder    = "/__schema__/v"

	// maxFile is over ten times the size of an instance's nodes.json.
	maxFile = 256 << 20
)

var builtInPackages = []string{basePackage, langChainPackage}

// nodePackage is the data in one of n8n's packages. None of its code is ever run.
type nodePackage struct {
	name, version      string
	nodes, credentials *jsontree.Value
	// sources says in which file each node is defined.
	sources *jsontree.Value
	// schemas holds each folder's output schemas, keyed like "2.3.0/message/post".
	schemas map[string]*jsontree.Value
}

func (p *nodePackage) schemasOf(node string) *jsontree.Value {
	return p.schemas[path.Dir(p.sources.Get(node, "sourcePath").Str())]
}

func wanted(name string) bool {
	return name == "package.json" || name == nodesFile || name == credentialsFile || name == sourcesFile ||
		strings.Contains(name, schemaFolder) && strings.HasSuffix(name, ".json")
}

// take reads one of the wanted files.
func (p *nodePackage) take(name string, r io.Reader) error {
	v, err := readJSON(r)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	switch name {
	case "package.json":
		p.name = v.Get("name").Str()
		p.version = v.Get("version").Str()
	case nodesFile:
		p.nodes = v
	case credentialsFile:
		p.credentials = v
	case sourcesFile:
		p.sources = v
	default:
		folder, key, _ := strings.Cut(strings.TrimSuffix(name, ".json"), schemaFolder)
		if p.schemas[folder] == nil {
			p.schemas[folder] = jsontree.NewObject()
		}
		p.schemas[folder].Set(key, v)
	}
	return nil
}

func (p *nodePackage) check() error {
	if p.name == "" || !validVersion(p.version) {
		return errors.New("its package.json has no name and version")
	}
	if p.nodes.Len() == 0 {
		return errors.New("it has no " + nodesFile)
	}
	return errors.Join(checkList(nodesFile, p.nodes), checkList(credentialsFile, p.credentials))
}

// checkList accepts a list of named objects, or nothing.
func checkList(what string, list *jsontree.Value) error {
	if list != nil && !list.Is(jsontree.Array) {
		return fmt.Errorf("%s holds %s, not a list of descriptions", what, list.Kind())
	}
	for i, item := range list.Items() {
		if item.Get("name").Str() == "" {
			return fmt.Errorf("entry %d of %s is not a description: it has no name", i+1, what)
		}
	}
	return nil
}

// readTarball streams what `npm pack` wrote. Nothing is unpacked to disk.
func readTarball(ctx context.Context, file string) (*nodePackage, error) {
	f, err := os.Open(file)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	inflated, err := gzip.NewReader(bufio.NewReaderSize(f, 64<<10))
	if err != nil {
		return nil, err
	}
	pkg := &nodePackage{schemas: map[string]*jsontree.Value{}}
	for archive := tar.NewReader(inflated); ctx.Err() == nil; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return pkg, pkg.check()
		}
		if err != nil {
			return nil, err
		}
		if _, name, _ := strings.Cut(header.Name, "/"); wanted(name) {
			if err := pkg.take(name, archive); err != nil {
				return nil, err
			}
		}
	}
	return nil, ctx.Err()
}

// readInstalled reads a package from its folder under node_modules.
func readInstalled(ctx context.Context, folder string) (*nodePackage, error) {
	pkg := &nodePackage{schemas: map[string]*jsontree.Value{}}
	files := os.DirFS(folder)
	err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && entry.Name() == "node_modules":
			return fs.SkipDir
		case !wanted(name):
			return ctx.Err()
		}
		f, err := files.Open(name)
		if err != nil {
			return err
		}
		defer f.Close()
		return pkg.take(name, f)
	})
	if err != nil {
		return nil, err
	}
	return pkg, pkg.check()
}

func readJSON(r io.Reader) (*jsontree.Value, error) {
	data, err := io.ReadAll(io.LimitReader(textfile.Stream(r), maxFile+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxFile {
		return nil, fmt.Errorf("it is larger than %d MB", maxFile>>20)
	}
	return jsontree.Parse(data)
}

func readJSONFile(file string) (*jsontree.Value, error) {
	f, err := os.Open(file)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	v, err := readJSON(f)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return v, nil
}
