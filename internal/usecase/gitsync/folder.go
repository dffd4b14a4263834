package gitsync

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/format/workfile"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
)

// eachSource gives use the workflows of the file at a path, or of each file below it. skipped are those that hold
// no workflow; a broken one is an error.
func eachSource(path string, use func([]*file)) (skipped []string, err error) {
	sources, err := sourcesAt(path)
	if err != nil {
		return nil, err
	}
	for _, src := range sources {
		files, err := filesIn(src)
		switch {
		case errors.Is(err, workfile.ErrNoWorkflow):
			skipped = append(skipped, src.path)
		case err != nil:
			return nil, err
		default:
			use(files)
		}
		src.release()
	}
	return skipped, nil
}

// ReadAll reads the workflows of a file, or of the files below a folder. skipped are the files there that hold none.
func ReadAll(path string) (all []Located, skipped []string, err error) {
	skipped, err = eachSource(path, func(files []*file) { all = append(all, located(files)...) })
	return all, skipped, err
}

func located(files []*file) (all []Located) {
	for _, f := range files {
		all = append(all, Located{Path: f.source.Path, Workflow: f.source.workflow(f.index), InList: f.source.isList()})
	}
	return all
}

// ReadWorkflow reads the one workflow of a file or, of a list, the one with that id or name.
func ReadWorkflow(path string, idsOrNames ...string) (*workflow.Workflow, error) {
	all, _, err := ReadAll(path)
	if err != nil {
		return nil, err
	}
	count := len(all)
	if count > 1 {
		all = slices.DeleteFunc(all, func(one Located) bool { return !workfile.IsOneOf(one.Workflow, idsOrNames) })
	}
	if len(all) != 1 {
		return nil, problem.New(problem.InvalidArguments, "%s holds %d workflows, and nothing says which one is meant", path, count).
			WithHint("Save it in a file of its own. A suite can also give its name, and be run with --files.")
	}
	return all[0].Workflow, nil
}

// Folder finds workflows among the files below a directory, with no instance. It reads them when it is first asked.
type Folder struct {
	files func() []Located
}

// Located is a workflow with the path of its file.
type Located struct {
	Path     string
	Workflow *workflow.Workflow
	// InList is set if the file holds other workflows too.
	InList bool
}

// NewFolder does no I/O.
func NewFolder(dir string) *Folder {
	return &Folder{files: sync.OnceValue(func() (all []Located) {
		// A file that cannot be read is a workflow that is not at hand, which the caller reports if it is needed.
		sources, _ := sourcesAt(dir)
		for _, src := range sources {
			files, _ := filesIn(src)
			all = append(all, located(files)...)
		}
		return all
	})}
}

// Find returns the workflow that a node refers to: by name, as pull writes it, or by the id of an export.
// It is nil if the folder has none.
func (f *Folder) Find(_ context.Context, reference string) (*workflow.Workflow, error) {
	id := reference
	name, isName := strings.CutPrefix(reference, byName)
	if isName {
		id = ""
	}
	found, err := f.Locate(id, name)
	return found.Workflow, err
}

// Locate finds the workflow with an id or, if that is "", with a name. Its Workflow is nil if the folder has none.
func (f *Folder) Locate(id, name string) (found Located, err error) {
	for _, file := range f.files() {
		if id == "" && file.Workflow.Name() != name || id != "" && file.Workflow.ID() != id {
			continue
		}
		if found.Workflow != nil && !jsontree.Equal(found.Workflow.JSON(), file.Workflow.JSON()) {
			return Located{}, problem.New(problem.InvalidArguments, "two files of the folder stand for %q: %s and %s", cmp.Or(id, name), found.Path, file.Path)
		}
		found = file
	}
	return found, nil
}
