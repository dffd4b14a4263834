package nodepack

import (
	"archive/tar"
	"cmp"
	"compress/gzip"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/dop251/goja"
	"github.com/dop251/goja/parser"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
)

//go:embed loader.js
var loader string

const (
	readmeFile = "readme.md"
	maxReadme  = 256 << 10
	maxDepth   = 2000
)

// files holds a package's code, JSON and README by their paths within it.
type files map[string]string

func unpack(tarball io.Reader) (files, error) {
	inflated, err := gzip.NewReader(tarball)
	if err != nil {
		return nil, err
	}
	all := files{}
	for archive := tar.NewReader(inflated); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return all, nil
		}
		if err != nil {
			return nil, err
		}
		_, name, _ := strings.Cut(header.Name, "/")
		if strings.EqualFold(name, readmeFile) {
			name = readmeFile
		} else if !slices.Contains([]string{".js", ".cjs", ".json"}, path.Ext(name)) {
			continue
		}
		data, err := io.ReadAll(archive)
		if err != nil {
			return nil, err
		}
		all[path.Clean(name)] = strings.TrimPrefix(string(data), "\ufeff")
	}
}

// resolve finds the file that a path in another means, or "".
func (f files) resolve(from, wanted string) string {
	for _, ending := range []string{"", ".js", ".json", "/index.js", "/index.json"} {
		name := path.Join(path.Dir(from), wanted+ending)
		if _, ok := f[name]; ok {
			return name
		}
	}
	return ""
}

func describe(tarball io.Reader) (*Package, error) {
	all, err := unpack(tarball)
	if err != nil {
		return nil, err
	}
	manifest, err := jsontree.ParseText(all["package.json"])
	if err != nil {
		return nil, fmt.Errorf("package.json: %w", err)
	}
	if manifest.Get("n8n", "nodes").Len() == 0 {
		return nil, errors.New("its package.json lists no nodes under n8n.nodes")
	}
	result, err := all.evaluate()
	if err != nil {
		return nil, fmt.Errorf("%.300q", err.Error()) // the package may have worded it
	}
	if len(result) > maxResult {
		return nil, fmt.Errorf("its descriptions are larger than %d MB", maxResult>>20)
	}
	var pkg Package
	if err := jsontree.Unmarshal([]byte(result), &pkg); err != nil {
		return nil, fmt.Errorf("its descriptions cannot be read: %.300q", err.Error())
	}
	readme := all[readmeFile]
	pkg.Name = manifest.Get("name").Str()
	pkg.Version = manifest.Get("version").Str()
	pkg.Author, _, _ = strings.Cut(cmp.Or(manifest.Get("author", "name").Str(), manifest.Get("author").Str()), " <")
	pkg.Readme = strings.ToValidUTF8(readme[:min(len(readme), maxReadme)], "")
	return &pkg, nil
}

// evaluate runs loader.js, which is given nothing but the package's files.
func (f files) evaluate() (string, error) {
	vm := goja.New()
	// Otherwise the parser reads whichever file a sourceMappingURL comment names.
	vm.SetParserOptions(parser.WithDisableSourceMaps)
	vm.SetMaxCallStackSize(maxDepth)
	value, err := vm.RunScript("loader", loader)
	if err != nil {
		return "", err
	}
	run, _ := goja.AssertFunction(value)
	result, err := run(goja.Undefined(), vm.ToValue(f.resolve), vm.ToValue(func(name string) string { return f[name] }))
	if _, ok := errors.AsType[*goja.StackOverflowError](err); ok {
		return "", errors.New("its calls are nested too deeply")
	}
	if thrown, ok := errors.AsType[*goja.Exception](err); ok {
		return "", errors.New(thrown.Value().String())
	}
	if err != nil {
		return "", err
	}
	return result.String(), nil
}
