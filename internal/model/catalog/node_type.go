package catalog

import (
	"slices"
	"sync"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
)

// NodeType is a node type with all its versions.
type NodeType struct {
	// Name is the full name, as a workflow spells it.
	Name string `json:"name"`
	// VersionSets has the versions of each description.
	VersionSets [][]float64 `json:"versions"`
	// DefaultVersion is the one that the editor gives a new node.
	DefaultVersion float64 `json:"default"`

	catalog      *Catalog
	mu           sync.Mutex
	descriptions []*Description
	schemas      []outputSchema
}

// Versions lists every version, oldest first.
func (t *NodeType) Versions() []float64 {
	versions := slices.Concat(t.VersionSets...)
	slices.Sort(versions)
	return slices.Compact(versions)
}

// Has reports whether the version exists.
func (t *NodeType) Has(version float64) bool { return t.set(version) >= 0 }

// Nearest returns the version itself if it exists, else the newest before it, else the oldest.
func (t *NodeType) Nearest(version float64) float64 {
	if t.Has(version) {
		return version
	}
	versions := t.Versions()
	i, _ := slices.BinarySearch(versions, version)
	return versions[max(i-1, 0)]
}

func (t *NodeType) set(version float64) int {
	return slices.IndexFunc(t.VersionSets, func(set []float64) bool { return slices.Contains(set, version) })
}

// Describe returns the description of the Nearest version. It fails only if the cache is damaged.
func (t *NodeType) Describe(version float64) (*Description, error) {
	set := t.set(t.Nearest(version))
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.descriptions == nil {
		t.descriptions = make([]*Description, len(t.VersionSets))
	}
	if t.descriptions[set] == nil {
		text, err := t.catalog.text(nodeEntry(t.Name, set))
		if err != nil {
			return nil, err
		}
		t.descriptions[set], err = readDescription(text)
		if err != nil {
			return nil, damaged(err)
		}
	}
	return t.descriptions[set], nil
}

// Raw returns n8n's own JSON for the Nearest version. It is read anew each time, and is the caller's to change.
func (t *NodeType) Raw(version float64) (*jsontree.Value, error) {
	return t.catalog.tree(nodeEntry(t.Name, t.set(t.Nearest(version))))
}
