package gitsync

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/natefinch/atomic"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/base/textfile"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
	"github.com/sluice-mcp/sluice/internal/transform/sdkcode"
)

// record is a base as it is stored. Its head, which is all before the workflow, can be read alone.
type record struct {
	File     string          `json:"file"`
	ID       string          `json:"id"`
	ExportID string          `json:"exportId,omitempty"`
	Agreed   agreement       `json:"agreed,omitempty"`
	Workflow *jsontree.Value `json:"workflow"`
	Literals []string        `json:"literals,omitempty"`

	// stored is the path of the record itself.
	stored string
}

// agreement has three digests from when a file and the instance last said the same: of the file, of the workflow as
// n8n lists it, and of what its references led to. While all three hold, there is nothing to compare.
type agreement string

func (a agreement) sums() (file, listed string) {
	file, rest, _ := strings.Cut(string(a), " ")
	listed, _, _ = strings.Cut(rest, " ")
	return file, listed
}

func (s *session) agreement(f *file, theirs *summary) agreement {
	return agreement(f.sum + " " + theirs.sum + " " + s.targetsSum(theirs.needs))
}

func digest[Text string | []byte](text Text) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(text)))[:12]
}

func (s *session) basePath(id string) string { return filepath.Join(s.baseDir, digest(id)+".json") }

// readRecords reads the head of each base of an instance.
func readRecords(dir string) (records []*record, err error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != ".json" {
			continue
		}
		r := &record{stored: filepath.Join(dir, entry.Name())}
		if !r.readHead() {
			if err := r.readWhole(); err != nil {
				return nil, err
			}
		}
		records = append(records, r)
	}
	return records, nil
}

// readHead reports whether the record starts as Sluice writes it. If not, readWhole reads it or says what is wrong.
func (r *record) readHead() bool {
	f, err := os.Open(r.stored)
	if err != nil {
		return false
	}
	defer f.Close()
	fields := map[json.Token]any{"file": &r.File, "id": &r.ID, "exportId": &r.ExportID, "agreed": &r.Agreed}
	decoder := json.NewDecoder(f)
	if _, err := decoder.Token(); err != nil {
		return false
	}
	for {
		key, err := decoder.Token()
		if err != nil || fields[key] == nil || decoder.Decode(fields[key]) != nil {
			return key == "workflow" && r.isSound()
		}
	}
}

func (r *record) isSound() bool { return r.ID != "" && filepath.IsLocal(r.File) }

func (r *record) readWhole() error {
	text, err := textfile.Read(r.stored)
	if err != nil {
		return err
	}
	if err := jsontree.Unmarshal(text.Text, r); err != nil || !r.Workflow.Is(jsontree.Object) || !r.isSound() {
		return problem.New(problem.InvalidArguments, "the base %s is damaged", r.stored).WithHint("Restore it from version control, or delete it.")
	}
	return nil
}

// dropBases removes the bases of which neither the file nor the workflow is left. A later file of that name would
// otherwise be taken for the deleted workflow.
func (s *session) dropBases(files []*file) error {
	for _, f := range files {
		if f.source == nil && !s.has(f.id) && s.chooses(f) {
			if err := os.Remove(f.record.stored); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *session) openBase(f *file) (err error) {
	if err := f.record.readWhole(); err != nil {
		return err
	}
	f.digests = f.record.Literals
	if f.base, err = workflow.From(f.record.Workflow.Clone()); err == nil {
		// Earlier releases kept the ids of data tables, and settings without a value.
		s.nameResources(f.base)
		dropUnsetSettings(f.base)
	}
	return err
}

// saveBase stores a base, which has markers for its secrets, laid out like the one before it. Without an agreement it
// keeps the old one, which cannot hold by mistake. Nothing is written unless something differs.
func (s *session) saveBase(f *file, base *workflow.Workflow, literals []string, agreed agreement) error {
	next := &record{File: f.path, ID: f.id, ExportID: f.exportID, Agreed: agreed, Workflow: base.JSON(), stored: s.basePath(f.id)}
	next.Literals = slices.Compact(slices.Sorted(slices.Values(literals)))
	if f.record != nil {
		old, err := workflow.From(f.record.Workflow)
		if err != nil {
			return err
		}
		next.Workflow = carry(old.JSON(), old.JSON(), sdkcode.AsStored(base, old).JSON())
		if agreed == "" {
			next.Agreed = f.record.Agreed
		}
		sameHead := next.File == f.record.File && next.ExportID == f.record.ExportID && next.Agreed == f.record.Agreed
		if sameHead && next.Workflow == old.JSON() && slices.Equal(next.Literals, f.record.Literals) {
			return nil
		}
	}
	if err := next.write(); err != nil {
		return err
	}
	f.record = next
	return nil
}

func (r *record) write() error {
	head := *r
	head.Workflow = jsontree.NewNull()
	tree, err := jsontree.From(head)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(r.stored), 0o750); err != nil {
		return err
	}
	return atomic.WriteFile(r.stored, bytes.NewReader(append(tree.Set("workflow", r.Workflow).Indented("  "), '\n')))
}
