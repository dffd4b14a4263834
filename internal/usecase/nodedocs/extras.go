package nodedocs

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/walk"
	"github.com/sluice-mcp/sluice/internal/model/catalog"
)

// addExtras adds what n8n publishes beside the parameters: hints and the output schema.
func (r *NodeResult) addExtras(v view, raw *jsontree.Value, generous bool) error {
	hintSize, fieldCount := 500, 30
	if generous {
		hintSize = 2000
		fieldCount = 200
	}
	if raw.Has("usableAsTool") && !strings.HasSuffix(v.nodeType.Name, "Tool") && raw.Get("usableAsTool").Text() != "false" {
		r.Metadata.ToolVariant = v.nodeType.Name + "Tool"
	}
	hints := raw.Get("builderHint")
	if hint := advice(hints.Get("searchHint").Str(), hintSize); hint != "" {
		r.Hints = append(r.Hints, hint)
	}
	// Ports are those of the defaults. The hints know which others a parameter adds.
	for connectionType, input := range hints.Get("inputs").Members() {
		if show := input.Get("displayOptions", "show"); show != nil && len(catalog.OfType(r.Inputs, connectionType)) == 0 {
			r.Hints = append(r.Hints, plain("It has an "+connectionType+" input when "+show.String()+".", hintSize))
		}
	}
	for _, related := range hints.Get("relatedNodes").Items() {
		if len(r.Hints) < hintSize/100 {
			r.Hints = append(r.Hints, plain("See "+related.Get("nodeType").Str()+": "+advice(related.Get("relationHint").Str(), 120), 200))
		}
	}
	schema, err := v.nodeType.OutputSchema(v.Version, v.selected(resourceName), v.selected(operationName))
	r.OutputFields = outputFields(schema, fieldCount)
	return err
}

// outputFields lists a JSON Schema's fields, outer ones first.
func outputFields(schema *jsontree.Value, limit int) []string {
	type level struct {
		prefix string
		schema *jsontree.Value
	}
	inner := func(outer level) (levels []level) {
		for name, field := range outer.schema.Get("properties").Members() {
			path := outer.prefix + name
			levels = append(levels, level{path + ".", field}, level{path + "[].", field.Get("items")})
		}
		return levels
	}
	var fields []string
	for at := range walk.From([]level{{"", schema}}, inner) {
		for name, field := range at.schema.Get("properties").Members() {
			types := field.Get("type")
			fields = append(fields, at.prefix+name+": "+cmp.Or(types.Str(), strings.Join(types.Strings(), "|"), "any"))
		}
	}
	if len(fields) > limit {
		return append(fields[:limit], fmt.Sprintf("and %d more", len(fields)-limit))
	}
	return fields
}

func (s *Service) extrasOf(v view) (*jsontree.Value, error) {
	return s.extras.get(v.Description, func() (*jsontree.Value, error) {
		raw, err := v.nodeType.Raw(v.Version)
		return raw.Pick("builderHint", "usableAsTool").Clone(), err
	})
}
