package gitsync

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/natefinch/atomic"

	"github.com/sluice-mcp/sluice/internal/format/workfile"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
	"github.com/sluice-mcp/sluice/internal/transform/edit"
	"github.com/sluice-mcp/sluice/internal/transform/sdkcode"
)

// standsFor reports whether a file's workflow, with what it leaves out filled in, is wf. Secrets count as equal.
func (s *session) standsFor(written, wf *workflow.Workflow) bool {
	// Pushed to another instance, a file that is silent on the order must get the same one.
	order := wf.Settings().Get(edit.OrderSetting).Str()
	if order != "" && !written.Settings().Has(edit.OrderSetting) && (order != "v1" || edit.FromCanvas(written)) {
		return false
	}
	completed, err := s.complete(written, wf)
	return err == nil && same(s.withMarkers(completed.Workflow), s.withMarkers(wf))
}

// newText is a workflow as Sluice writes it, in the form that the path calls for.
func (s *session) newText(path string, wf *workflow.Workflow) ([]byte, error) {
	if !workfile.IsScript(path) {
		return append(wf.JSON().Indented("  "), '\n'), nil
	}
	code, err := sdkcode.GenerateFile(s.Catalog, wf)
	return []byte(code), err
}

// create writes a file that is not there.
func (s *session) create(f *file, wf *workflow.Workflow) error {
	text, err := s.newText(f.path, wf)
	if err != nil {
		return err
	}
	name := filepath.Join(s.Dir, f.path)
	if err := os.MkdirAll(filepath.Dir(name), 0o750); err != nil {
		return err
	}
	f.sum, f.exportID = contentSum(text, nil), ""
	return atomic.WriteFile(name, bytes.NewReader(text))
}

// change has a file stand for next, once it is flushed. completed has the ids of its nodes, and may be nil.
func (s *session) change(f *file, completed, next *workflow.Workflow) {
	if f.source.changed == nil {
		f.source.changed = map[int]*workflow.Workflow{}
	}
	f.source.changed[f.index] = s.rewritten(f, completed, next)
}

// flush writes the changes of a file's source, so that a list is written once for all of its workflows.
// next is what the file is to stand for, and theirs, which may be nil, has the ids of its tags.
func (s *session) flush(f *file, next *workflow.Workflow, theirs *remote, item *Item) error {
	src := f.source
	if len(src.changed) > 0 {
		src.failure = s.replace(f, next, item)
		src.changed = nil
	}
	if src.failure != nil {
		return src.failure
	}
	if tags := tagsOf(next); src.tagsAreApart(f.index) && !slices.Equal(tags, tagsOf(src.workflow(f.index))) {
		if err := src.repository.SetTags(f.exportID, tags, theirs.tagID); err != nil {
			return err
		}
	}
	f.exportID = src.written(f.index).ID()
	f.sum = src.sum(f.index, f.exportID)
	return nil
}

func (r *remote) tagID(name string) string {
	if r != nil {
		for _, tag := range r.stored.Tags() {
			if tag.Name == name {
				return tag.ID
			}
		}
	}
	return digest(name)
}

func (s *session) replace(f *file, next *workflow.Workflow, item *Item) error {
	src := f.source
	text, err := src.contents.With(src.changed)
	if src.contents.Form() == workfile.Builder {
		if generated := s.isGenerated(src); generated || err != nil {
			text, err = s.regenerate(f, next, !generated, item)
		}
	}
	if err != nil {
		return err
	}
	if err := src.text.Replace(text); err != nil {
		return err
	}
	return src.load()
}

// isGenerated reports whether code is just as Sluice writes it, so that it has nothing of a person's to keep.
func (s *session) isGenerated(src *source) bool {
	text, err := s.newText(src.path, src.written(0))
	return err == nil && bytes.Equal(text, bytes.ReplaceAll(src.text.Text, []byte("\r\n"), []byte("\n")))
}

// regenerate writes builder code afresh. A copy is kept of code that a person wrote.
func (s *session) regenerate(f *file, next *workflow.Workflow, byHand bool, item *Item) ([]byte, error) {
	next = next.Clone()
	next.JSON().Set("id", f.source.written(0).JSON().Get("id")).Set("pinData", f.source.changed[0].JSON().Get("pinData"))
	text, err := s.newText(f.path, next)
	if err != nil {
		return nil, err
	}
	if bytes.Contains(f.source.text.Text, []byte("\r\n")) {
		text = bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n"))
	}
	if !byHand {
		return text, nil
	}
	kept, err := s.keepCopy(f)
	if err == nil {
		item.Notes = append(item.Notes, "the change needed new code; yours, with its comments and constants, is kept as "+kept)
	}
	return text, err
}

// keepCopy copies a file to a name that nothing has, and that no command reads.
func (s *session) keepCopy(f *file) (string, error) {
	content, err := os.ReadFile(filepath.Join(s.Dir, f.path))
	if err != nil {
		return "", err
	}
	for n, name := 2, f.path+".orig"; ; n, name = n+1, fmt.Sprintf("%s.%d.orig", f.path, n) {
		if _, err := os.Lstat(filepath.Join(s.Dir, name)); errors.Is(err, fs.ErrNotExist) {
			return name, atomic.WriteFile(filepath.Join(s.Dir, name), bytes.NewReader(content))
		} else if err != nil {
			return "", err
		}
	}
}
