package catalogsync

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/lazy"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/base/suggest"
	"github.com/sluice-mcp/sluice/internal/model/catalog"
	"github.com/sluice-mcp/sluice/internal/outside/nodepack"
)

const extrasSuffix = ".community"

// extras are the community packages that a person asked for. They lie beside the instance's choice,
// and every sync compiles them in again.
type extras struct {
	Added    []*nodepack.Package `json:"added"`
	Verified []*verifiedPackage  `json:"verified"`
}

func (e *extras) empty() bool { return len(e.Added)+len(e.Verified) == 0 }

func (e *extras) drop(name string) {
	e.Added = slices.DeleteFunc(e.Added, func(p *nodepack.Package) bool { return p.Name == name })
}

// loadExtras reads them anew, since compiling changes their descriptions.
func (j *job) loadExtras() *extras {
	var e extras
	data, err := os.ReadFile(filepath.Join(j.cache.dir, j.cache.own+extrasSuffix))
	if err == nil {
		err = jsontree.Unmarshal(data, &e)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		j.log.Warn("ignoring the damaged list of community packages; add them again", "cause", err)
		return &extras{}
	}
	return &e
}

// recompile builds the catalogue in use again with these extras, and keeps them if that works.
func (j *job) recompile(ctx context.Context, e *extras) error {
	data, err := jsontree.Marshal(e)
	if err != nil {
		return err
	}
	var contents catalog.Contents
	current, err := j.open()
	if errors.Is(err, errNoCache) {
		contents, err = j.download(ctx, nil)
	} else if err == nil {
		contents, err = readBack(current.path, func(string) bool { return true })
	}
	if err != nil {
		return err
	}
	if err := j.storeWith(ctx, j.cache.own, contents, e); err != nil {
		return err
	}
	return j.cache.writeBytes(j.cache.own+extrasSuffix, data)
}

// choose moves the instance to a cached catalogue. A shared one lacks the instance's extras.
func (j *job) choose(ctx context.Context, slot string) error {
	if err := j.cache.choose(slot); err != nil || slot == j.cache.own {
		return err
	}
	if e := j.loadExtras(); !e.empty() {
		return j.recompile(ctx, e)
	}
	return nil
}

var packageName = lazy.Regexp(`^(@[a-z0-9][\w.-]{0,100}/)?[a-z0-9][\w.-]{0,200}$`)

// communityName accepts a registry package whose types cannot be taken for built-in ones.
// npm would take a path or a URL in the same place.
func communityName(name string) bool {
	return packageName().MatchString(name) && !catalog.BuiltIn(name+".") &&
		!slices.Contains([]string{"nodes-base", "nodes-langchain", "n8n-nodes-langchain"}, name)
}

// Add keeps the catalogue and adds the nodes of an npm package, given as NAME or NAME@VERSION.
func Add(spec string) Source {
	return func(ctx context.Context, j *job) error {
		name, version := spec, "latest"
		if at := strings.LastIndexByte(spec, '@'); at > 0 {
			name, version = spec[:at], spec[at+1:]
		}
		if !communityName(name) || version != "latest" && !validVersion(version) {
			return problem.New(problem.InvalidArguments, "%.100q does not name a community package", spec).
				WithHint("Give its name on npm, with an exact version or none: n8n-nodes-mcp@0.1.37.")
		}
		pkg, err := j.readCommunity(ctx, name, version)
		if err != nil {
			return problem.New(problem.InvalidArguments, "%s cannot be added: %w", spec, err).
				WithHint("The catalogue is unchanged. If the package is installed in n8n, `sluice catalog sync --login` reads its nodes from there.")
		}
		e := j.loadExtras()
		e.drop(name)
		e.Added = append(e.Added, pkg)
		return j.recompile(ctx, e)
	}
}

// Remove undoes Add.
func Remove(name string) Source {
	return func(ctx context.Context, j *job) error {
		e := j.loadExtras()
		var names []string
		for _, pkg := range e.Added {
			names = append(names, pkg.Name)
		}
		if !slices.Contains(names, name) {
			return problem.New(problem.NotFound, "%.100q has not been added.%s", name, suggest.DidYouMean(name, names)).
				WithHint("`sluice catalog status` lists the added packages. Give the name without a version.")
		}
		e.drop(name)
		return j.recompile(ctx, e)
	}
}

func (j *job) readCommunity(ctx context.Context, name, version string) (*nodepack.Package, error) {
	folder, remove, err := j.cache.folderForNPM()
	if err != nil {
		return nil, err
	}
	defer remove()
	j.step(stepDownload, "Downloading "+name+" with npm")
	if err := packOne(ctx, folder, name+"@"+version); err != nil {
		return nil, err
	}
	packed, _ := fs.Glob(os.DirFS(folder), "*.tgz")
	if len(packed) != 1 {
		return nil, errors.New("npm wrote no tarball")
	}
	tarball, err := os.Open(filepath.Join(folder, packed[0]))
	if err != nil {
		return nil, err
	}
	defer tarball.Close()
	j.step(stepRead, "Reading the node descriptions")
	pkg, err := nodepack.Read(ctx, tarball, nodepack.DefaultTimeout)
	if err != nil {
		return nil, err
	}
	if pkg.Name != name || !validVersion(pkg.Version) {
		return nil, fmt.Errorf("its package.json calls it %.100q, version %.40q", pkg.Name, pkg.Version)
	}
	if len(pkg.Nodes) == 0 {
		return nil, errors.New("it describes no nodes")
	}
	for _, node := range pkg.Nodes {
		if bare := node.Description.Get("name").Str(); !usable(bare, node.Description) {
			return nil, fmt.Errorf("the node %.60q needs a name without dots, a numeric version and a list of properties", bare)
		}
	}
	return pkg, checkList("its credentials", jsontree.NewArray(pkg.Credentials...))
}

// usable reports whether a description that someone else wrote can be compiled.
func usable(bare string, description *jsontree.Value) bool {
	version := description.Get("version")
	_, numeric := cmp.Or(version.At(0), version).Float()
	return bare != "" && len(bare) <= 200 && !strings.Contains(bare, ".") && numeric && description.Get("properties").Is(jsontree.Array)
}
