package catalog

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice-mcp/sluice/internal/jsontree"
)

// OutputSchemas returns all the type's own schemas, keyed like "2.3.0/message/post", or nil. They must not be changed.
func (t *NodeType) OutputSchemas() (*jsontree.Value, error) {
	if t.catalog.entries[schemaEntry(t.Name)] == nil {
		return nil, nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	var err error
	if t.schemas == nil {
		t.schemas, err = t.catalog.tree(schemaEntry(t.Name))
	}
	return t.schemas, err
}

// OutputSchema returns the JSON Schema that n8n publishes for the items of one operation, or nil.
// Resource and operation are "" for a node that has none. Few versions have schemas of their own, so
// the closest version's stands in, as it does in n8n.
func (t *NodeType) OutputSchema(version float64, resource, operation string) (*jsontree.Value, error) {
	schemas, err := t.OutputSchemas()
	if origin := t.catalog.Type(strings.TrimSuffix(t.Name, "Tool")); schemas == nil && err == nil && origin != nil {
		schemas, err = origin.OutputSchemas()
	}
	if err != nil {
		return nil, err
	}
	wanted, target := cmp.Or(path.Join(resource, operation), "output"), versionParts(FormatVersion(version))
	var best *jsontree.Value
	var least []int
	for key, schema := range schemas.Members() {
		if folder, name, _ := strings.Cut(key, "/"); name == wanted {
			if d := schemaDistance(versionParts(folder), target); best == nil || slices.Compare(d, least) < 0 {
				best, least = schema, d
			}
		}
	}
	return best, nil
}

// schemaDistance sorts in n8n's order: the same major version before others, and within either
// group the nearest that is not newer before the nearest that is.
func schemaDistance(v, target [3]int) []int {
	otherMajor := 0
	if v[0] != target[0] {
		otherMajor = 1
	}
	if slices.Compare(v[:], target[:]) <= 0 {
		return []int{otherMajor, 0, -v[0], -v[1], -v[2]}
	}
	return []int{otherMajor, 1, v[0], v[1], v[2]}
}

func versionParts(version string) (parts [3]int) {
	for i, part := range strings.SplitN(version, ".", len(parts)) {
		parts[i], _ = strconv.Atoi(part)
	}
	return parts
}
