package workfile

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/textfile"
)

// Repository is what n8n's source control keeps beside its folder "workflows": the workflows' tags, and the names of
// the data tables. A nil Repository has neither.
type Repository struct {
	tagsPath string
	// tags is the content of tags.json, or nil, and tagged has from it the tags' names by workflow id.
	tags   *jsontree.Value
	tagged map[string][]string
	tables map[string]string
}

// RepositoryOf reads what lies beside a folder of workflows. It is nil unless the folder has that name.
func RepositoryOf(dir string) (*Repository, error) {
	dir, err := filepath.Abs(dir)
	if err != nil || filepath.Base(dir) != "workflows" {
		return nil, err
	}
	root := filepath.Dir(dir)
	r := &Repository{tagsPath: filepath.Join(root, "tags.json"), tables: map[string]string{}}
	if _, err := r.readTags(); err != nil {
		return nil, err
	}
	entries, _ := os.ReadDir(filepath.Join(root, "datatables")) // most have none
	for _, entry := range entries {
		if !isJSON(entry.Name()) {
			continue
		}
		_, table, err := readJSON(filepath.Join(root, "datatables", entry.Name()))
		if err != nil {
			return nil, err
		}
		r.tables[table.Get("id").Text()] = table.Get("name").Str()
	}
	return r, nil
}

func readJSON(path string) (*textfile.File, *jsontree.Value, error) {
	file, err := textfile.Read(path)
	if err != nil {
		return nil, nil, err
	}
	root, err := jsontree.Parse(file.Text)
	if err != nil {
		return file, nil, fmt.Errorf("%s: %w", path, err)
	}
	return file, root, nil
}

func (r *Repository) readTags() (*textfile.File, error) {
	r.tags, r.tagged = nil, map[string][]string{}
	file, root, err := readJSON(r.tagsPath)
	if errors.Is(err, fs.ErrNotExist) || file != nil && !bytes.Contains(file.Text, []byte("mappings")) {
		return nil, nil //nolint:nilnil // there are no tags, or the file is another program's
	}
	if !root.Get("tags").Is(jsontree.Array) || !root.Get("mappings").Is(jsontree.Array) {
		return file, err
	}
	r.tags = root
	names := map[string]string{}
	for _, tag := range root.Get("tags").Items() {
		names[tag.Get("id").Text()] = tag.Get("name").Str()
	}
	for _, mapping := range root.Get("mappings").Items() {
		if id, name := mapping.Get("workflowId").Text(), names[mapping.Get("tagId").Text()]; name != "" {
			r.tagged[id] = append(r.tagged[id], name)
		}
	}
	return file, nil
}

// HasTags reports whether there is a tags.json in n8n's form.
func (r *Repository) HasTags() bool { return r != nil && r.tags != nil }

// Tags are the names of a workflow's tags.
func (r *Repository) Tags(workflowID string) []string {
	if r == nil {
		return nil
	}
	return r.tagged[workflowID]
}

// TableName is "" for an id that the repository does not have.
func (r *Repository) TableName(id string) string {
	if r == nil {
		return ""
	}
	return r.tables[id]
}

// SetTags gives a workflow these tags, and saves tags.json. A tag that it does not list yet gets its id from idOf.
func (r *Repository) SetTags(workflowID string, names []string, idOf func(name string) string) error {
	file, err := r.readTags()
	if err != nil {
		return err
	}
	if !r.HasTags() {
		return fmt.Errorf("%s no longer lists tags and mappings", r.tagsPath)
	}
	next := r.tags.Clone()
	tags, mappings := next.Get("tags"), next.Get("mappings")
	var wanted []string
	for _, name := range names {
		i := slices.IndexFunc(tags.Items(), func(tag *jsontree.Value) bool { return tag.Get("name").Str() == name })
		if i < 0 {
			i = tags.Len()
			tags.Append(jsontree.NewObject().Set("id", jsontree.NewString(idOf(name))).Set("name", jsontree.NewString(name)))
		}
		id := tags.At(i).Get("id")
		wanted = append(wanted, id.Text())
		if !slices.Contains(r.tagged[workflowID], name) {
			mappings.Append(jsontree.NewObject().Set("workflowId", jsontree.NewString(workflowID)).Set("tagId", id))
		}
	}
	mappings.RemoveFunc(func(m *jsontree.Value) bool {
		return m.Get("workflowId").Text() == workflowID && !slices.Contains(wanted, m.Get("tagId").Text())
	})
	s := newSplicer(file.Text)
	s.out.WriteString(s.text[:r.tags.Offset()])
	s.write(r.tags, next, "")
	s.out.WriteString(s.text[s.end(r.tags):])
	if err := file.Replace(s.out.Bytes()); err != nil {
		return fmt.Errorf("%s: %w", r.tagsPath, err)
	}
	_, err = r.readTags()
	return err
}
