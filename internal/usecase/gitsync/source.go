package gitsync

import (
	"bytes"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/base/textfile"
	"github.com/sluice-mcp/sluice/internal/format/workfile"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
)

// source is a file on the disk, with any number of workflows in any form.
type source struct {
	workfile.Found
	// path is below the folder, with slashes.
	path string
	// text and contents are nil while the file is not needed, and count is how many workflows it held when it was last read.
	text     *textfile.File
	contents *workfile.Contents
	count    int
	// repository is nil unless n8n's source control keeps the file.
	repository *workfile.Repository
	// changed has, by index, the workflows that are yet to be written, and failure says why they could not be.
	changed map[int]*workflow.Workflow
	failure error
}

func (s *source) read() (err error) {
	if s.Err != nil {
		return s.Err
	}
	s.text, err = textfile.Read(s.Path)
	return err
}

// decode gives workfile.ErrNoWorkflow as it is, and any other error with the file's name.
func (s *source) decode() (err error) {
	s.contents, err = s.Open(s.text.Text)
	switch {
	case err == nil:
		s.count = s.contents.Len()
		return nil
	case !s.Named && errors.Is(err, workfile.ErrNoWorkflow):
		return err
	}
	return s.invalid(err)
}

func (s *source) invalid(err error) error {
	return problem.New(problem.InvalidArguments, "%s: %s", s.Path, err.Error())
}

// load reads the file afresh, and decodes it.
func (s *source) load() error {
	if err := s.read(); err != nil {
		return err
	}
	return s.decode()
}

// release frees the memory of a file with one workflow. A list stays, as its other workflows come next.
func (s *source) release() {
	if s != nil && !s.isList() {
		s.text = nil
		s.contents = nil
	}
}

// checkShape refuses what would otherwise be read as "all of it was removed".
func checkShape(wf *workflow.Workflow) error {
	root := wf.JSON()
	if !root.Get("nodes").Is(jsontree.Array) || len(wf.Nodes()) != root.Get("nodes").Len() || !root.Get("connections").Is(jsontree.Object) {
		return errors.New("a workflow needs nodes, a list of objects, and connections, an object")
	}
	for key, kind := range map[string]jsontree.Kind{"settings": jsontree.Object, "tags": jsontree.Array, "nodeGroups": jsontree.Array, "description": jsontree.String} {
		if !root.Get(key).Absent() && !root.Get(key).Is(kind) {
			return fmt.Errorf("%s must be %s", key, kind)
		}
	}
	if slices.Contains(tagsOf(wf), "") {
		return errors.New("each tag must be a name, or an object with a name")
	}
	return nil
}

func (s *source) isList() bool { return s != nil && s.count > 1 }

// written is a workflow as the file has it.
func (s *source) written(i int) *workflow.Workflow { return s.contents.Workflow(i) }

// workflow is one of the file's workflows with what the file leaves to its surroundings: a name, and in n8n's source
// control the tags. It shares its nodes with the document.
func (s *source) workflow(i int) *workflow.Workflow {
	written := s.written(i)
	root := written.JSON().Pick(written.JSON().Keys()...)
	if written.Name() == "" {
		name := strings.TrimSuffix(strings.TrimSuffix(path.Base(s.path), path.Ext(s.path)), ".workflow")
		if s.isList() {
			name = fmt.Sprintf("%s %d", name, i+1)
		}
		root.Set("name", jsontree.NewString(name))
	}
	if s.tagsAreApart(i) {
		root.Set("tags", textList(s.repository.Tags(written.ID())))
	}
	wf, _ := workflow.From(root) // It is an object.
	return wf
}

func (s *source) tagsAreApart(i int) bool {
	return s.repository.HasTags() && s.written(i).ID() != "" && !s.written(i).JSON().Has("tags")
}

// sum changes whenever a workflow of the file does, and not with its neighbours in a list.
func (s *source) sum(i int, exportID string) string {
	if s.isList() {
		return contentSum(s.written(i).JSON().Bytes(), s.repository.Tags(exportID))
	}
	return contentSum(s.text.Text, s.repository.Tags(exportID))
}

// contentSum is the same whichever line ends a checkout has.
func contentSum(text []byte, tags []string) string {
	if bytes.Contains(text, []byte("\r\n")) {
		text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
	}
	return digest(digest(text) + strings.Join(tags, "\n"))
}

// sourcesAt lists the file at a path, or the files below it that may hold workflows. It reads none of them.
func sourcesAt(root string) (sources []*source, err error) {
	repositories := map[string]*workfile.Repository{}
	for _, found := range workfile.FindWithCode([]string{root}) {
		below, _ := filepath.Rel(root, found.Path) // It was found there.
		if found.Named {
			below = filepath.Base(root)
		}
		dir := filepath.Dir(found.Path)
		if _, known := repositories[dir]; !known {
			if repositories[dir], err = workfile.RepositoryOf(dir); err != nil {
				return nil, problem.New(problem.InvalidArguments, "%w", err)
			}
		}
		sources = append(sources, &source{Found: found, path: filepath.ToSlash(below), repository: repositories[dir]})
	}
	return sources, nil
}

func textList(texts []string) *jsontree.Value {
	list := jsontree.NewArray()
	for _, text := range texts {
		list.Append(jsontree.NewString(text))
	}
	return list
}
