package workfile

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"maps"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
)

// Contents are the workflows of a file, for a caller that needs one at a time. A tree takes about ten times the room of
// its text, so a backup in one list is kept as text, and each workflow is parsed when it is asked for.
// It is not safe for concurrent use.
type Contents struct {
	// whole is the parsed file, and nil for a backup.
	whole *Document
	// text is the backup, and spans are the places of its workflows.
	text  []byte
	spans []span
	// last is the backup's workflow that was parsed last, and lastIndex its index.
	last      *workflow.Workflow
	lastIndex int
}

type span struct{ start, end int }

// Open is Decode for a caller that needs one workflow at a time. Its errors are the same.
func (f Found) Open(text []byte) (*Contents, error) {
	if !IsScript(f.Path) {
		if spans := splitBackup(text); len(spans) > 1 {
			return &Contents{text: text, spans: spans}, nil
		}
	}
	whole, err := f.Decode(text)
	if err != nil {
		return nil, err
	}
	return &Contents{whole: whole}, nil
}

// splitBackup returns nil for anything but a sound list of whole workflows, which Decode then reads or explains.
func splitBackup(text []byte) (spans []span) {
	// The option admits half a surrogate pair, as jsontree does.
	decoder := jsontext.NewDecoder(bytes.NewReader(text), jsontext.AllowInvalidUTF8(true))
	if opening, err := decoder.ReadToken(); err != nil || opening.Kind() != '[' {
		return nil
	}
	for decoder.PeekKind() == '{' {
		item, err := decoder.ReadValue()
		if err != nil || !isWhole(item) {
			return nil
		}
		end := int(decoder.InputOffset())
		spans = append(spans, span{end - len(item), end})
	}
	if closing, err := decoder.ReadToken(); err != nil || closing.Kind() != ']' {
		return nil
	}
	if _, err := decoder.ReadToken(); !errors.Is(err, io.EOF) {
		return nil
	}
	return spans
}

func isWhole(text []byte) bool {
	root, err := jsontree.Parse(text)
	if err != nil || !root.Has("nodes") || !root.Has("connections") {
		return false
	}
	_, err = workflow.From(root)
	return err == nil
}

// Form is the language of the file.
func (c *Contents) Form() Form {
	if c.whole == nil {
		return JSON
	}
	return c.whole.Form
}

// Len counts the workflows.
func (c *Contents) Len() int {
	if c.whole == nil {
		return len(c.spans)
	}
	return len(c.whole.Entries)
}

// Workflow is the workflow at an index, as it is written. It must not be changed.
func (c *Contents) Workflow(i int) *workflow.Workflow {
	if c.whole != nil {
		return c.whole.Entries[i].Workflow
	}
	if c.last == nil || c.lastIndex != i {
		root, _ := jsontree.Parse(c.text[c.spans[i].start:c.spans[i].end]) // splitBackup has parsed it before.
		c.last, _ = workflow.From(root)
		c.lastIndex = i
	}
	return c.last
}

// With returns the file's text with other workflows at some indexes, as [Document.With] writes them.
func (c *Contents) With(changed map[int]*workflow.Workflow) ([]byte, error) {
	if c.whole != nil {
		all := make([]*workflow.Workflow, c.Len())
		for i := range all {
			all[i] = cmp.Or(changed[i], c.Workflow(i))
		}
		rewritten, err := c.whole.With(all)
		if err != nil {
			return nil, err
		}
		return rewritten.Text, nil
	}
	var out []byte
	copied, indent := 0, indentOf(c.text)
	for _, i := range slices.Sorted(maps.Keys(changed)) {
		place := c.spans[i]
		s := &splicer{text: string(c.text[place.start:place.end]), indent: indent}
		s.write(c.Workflow(i).JSON(), changed[i].JSON(), "")
		if back, err := jsontree.Parse(s.out.Bytes()); err != nil || !jsontree.Equal(back, changed[i].JSON()) {
			return nil, cannotHold()
		}
		out = append(out, c.text[copied:place.start]...)
		out = append(out, s.out.Bytes()...)
		copied = place.end
	}
	return append(out, c.text[copied:]...), nil
}
