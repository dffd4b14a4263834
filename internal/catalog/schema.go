package catalog

import (
	"strings"

	"github.com/sluice-mcp/sluice/internal/jsontree"
)

// OutputSchema returns the JSON Schema that n8n publishes for the items of one operation, or nil.
// Resource and operation are "" for a node that has none.
func (t *NodeType) OutputSchema(version float64, resource, operation string) (*jsontree.Value, error) {
	if t.catalog.entries[schemaEntry(t.Name)] == nil {
		return nil, nil
	}
	schemas, err := t.catalog.tree(schemaEntry(t.Name))
	if err != nil {
		return nil, err
	}
	folder := FormatVersion(version)
	folder += strings.Repeat(".0", 2-strings.Count(folder, "."))
	for _, name := range []string{resource + "/" + operation, resource, operation, "output"} {
		if schema := schemas.Get(folder + "/" + name); schema != nil {
			return schema, nil
		}
	}
	return nil, nil
}
