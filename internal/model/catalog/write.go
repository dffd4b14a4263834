package catalog

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
)

// Contents is what a catalogue is compiled from.
type Contents struct {
	Info Info
	// Nodes are descriptions as an instance lists them: full names, tool variants included.
	Nodes       []*jsontree.Value
	Credentials []*jsontree.Value
	// Schemas holds, for a full type name, an object of output schemas keyed like "2.3.0/message/post".
	Schemas map[string]*jsontree.Value
	// Community has the added and verified packages by name.
	Community map[string]Package
	// Attachments are files that other packages derive from the descriptions.
	Attachments map[string][]byte
}

// Write compiles the contents into the file that Open reads.
func Write(w io.Writer, contents Contents) error {
	archive := zip.NewWriter(w)
	var failed error
	add := func(name string, data []byte) {
		// Entries are not compressed: inflating one would take as long as parsing it.
		entry, err := archive.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Store})
		if err == nil {
			_, err = entry.Write(data)
		}
		if failed == nil {
			failed = err
		}
	}

	m := manifest{Format: Format, Info: contents.Info, Community: contents.Community}
	byName := map[string]*NodeType{}
	for i, node := range contents.Nodes {
		name := node.Get("name").Str()
		versions := readVersions(node)
		if name == "" || len(versions) == 0 {
			return fmt.Errorf("entry %d is not a node description: it needs a name and a version", i+1)
		}
		t := byName[name]
		if t == nil {
			t = &NodeType{Name: name}
			byName[name] = t
			m.Types = append(m.Types, t)
		}
		add(nodeEntry(name, len(t.VersionSets)), node.Bytes())
		t.VersionSets = append(t.VersionSets, versions)
		if version, ok := node.Get("defaultVersion").Float(); ok {
			t.DefaultVersion = max(t.DefaultVersion, version)
		}
	}
	if len(m.Types) == 0 {
		return errors.New("there are no node descriptions")
	}
	for _, t := range m.Types {
		if !t.Has(t.DefaultVersion) {
			t.DefaultVersion = slices.Max(t.Versions())
		}
	}
	for _, credential := range contents.Credentials {
		add(credentialEntry(credential.Get("name").Str()), credential.Bytes())
	}
	for _, name := range slices.Sorted(maps.Keys(contents.Schemas)) {
		add(schemaEntry(name), contents.Schemas[name].Bytes())
	}
	for _, name := range slices.Sorted(maps.Keys(contents.Attachments)) {
		add(attachmentEntry(name), contents.Attachments[name])
	}
	index, err := json.Marshal(m, json.Deterministic(true))
	add(manifestEntry, index)
	return errors.Join(err, failed, archive.Close())
}
