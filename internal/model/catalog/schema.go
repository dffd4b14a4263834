package catalog

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
)

// OutputSchemas returns all the type's own schemas, keyed like "2.3.0/message/post", or nil.
func (t *NodeType) OutputSchemas() (*jsontree.Value, error) {
	if t.catalog.entries[schemaEntry(t.Name)] == nil {
		return nil, nil
	}
	return t.catalog.tree(schemaEntry(t.Name))
}

// outputSchema is parsed on first use: a type may have a hundred, and a node needs one.
type outputSchema struct {
	key   string
	parse func() (*jsontree.Value, error)
}

func (t *NodeType) listSchemas() ([]outputSchema, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.schemas != nil || t.catalog.entries[schemaEntry(t.Name)] == nil {
		return t.schemas, nil
	}
	text, err := t.catalog.text(schemaEntry(t.Name))
	c := jsontree.NewCursor(text)
	for key := range c.Members() {
		source := c.Source()
		t.schemas = append(t.schemas, outputSchema{key, sync.OnceValues(func() (*jsontree.Value, error) { return jsontree.ParseText(source) })})
	}
	return t.schemas, err
}

// OutputSchema returns the JSON Schema that n8n publishes for the items of one operation, or nil.
// Resource and operation are "" for a node that has none. Few versions have schemas of their own, so
// the closest version's stands in, as it does in n8n.
func (t *NodeType) OutputSchema(version float64, resource, operation string) (*jsontree.Value, error) {
	schemas, err := t.listSchemas()
	if origin := t.catalog.Type(strings.TrimSuffix(t.Name, "Tool")); schemas == nil && err == nil && origin != nil {
		schemas, err = origin.listSchemas()
	}
	if err != nil {
		return nil, err
	}
	wanted := cmp.Or(path.Join(resource, operation), "output")
	target := versionParts(FormatVersion(version))
	var best *outputSchema
	var least []int
	for i, schema := range schemas {
		if folder, name, _ := strings.Cut(schema.key, "/"); name == wanted {
			if d := schemaDistance(versionParts(folder), target); best == nil || slices.Compare(d, least) < 0 {
				best = &schemas[i]
				least = d
			}
		}
	}
	if best == nil {
		return nil, nil
	}
	return best.parse()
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
