package mcpserver

import (
	"reflect"
	"strconv"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
)

// shape is the JSON form of a Go type, from which both the schema and the decoding come.
//
// A struct field is an argument, described by its tags:
//
//	json:"name,omitzero"  its name; required unless omitzero
//	doc:"…"               short help
//	enum:"a,b"            its choices, the default first
//	open:"true"           the use case takes more than the enum's choices, and checks them itself
//	type:"object"         what a *jsontree.Value must be: object or array
//	single:"true"         an object is taken as a list of one
//	least:"-1"            an integer's lowest value, if that is not 0
//	hidden:"true"         accepted, but left out of the schema
type shape struct {
	goType reflect.Type
	// kind is the JSON Schema type.
	kind string
	// tree is set for a value that is handed over undecoded.
	tree   bool
	item   *shape
	fields []*field
}

type field struct {
	*shape
	name, alias, doc       string
	index                  []int
	choices                []string
	required, hidden, open bool
	single                 bool
	least                  int
}

var treeType = reflect.TypeFor[*jsontree.Value]()

func shapeOf(t reflect.Type, treeKind string) *shape {
	if t == treeType {
		return &shape{goType: t, kind: treeKind, tree: true}
	}
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	s := &shape{goType: t}
	switch t.Kind() {
	case reflect.String:
		s.kind = "string"
	case reflect.Bool:
		s.kind = "boolean"
	case reflect.Int, reflect.Int64:
		s.kind = "integer"
	case reflect.Float64:
		s.kind = "number"
	case reflect.Slice:
		s.kind = "array"
		s.item = shapeOf(t.Elem(), "object")
	case reflect.Struct:
		s.kind = "object"
		s.fields = fieldsOf(t)
	default:
		panic("mcpserver: no argument can have the type " + t.String())
	}
	return s
}

func fieldsOf(t reflect.Type) []*field {
	var fields []*field
	for _, sf := range reflect.VisibleFields(t) {
		if sf.Anonymous || !sf.IsExported() {
			continue
		}
		name, options, _ := strings.Cut(sf.Tag.Get("json"), ",")
		f := &field{
			shape: shapeOf(sf.Type, sf.Tag.Get("type")), name: name, doc: sf.Tag.Get("doc"), index: sf.Index,
			required: options == "", hidden: sf.Tag.Get("hidden") != "", open: sf.Tag.Get("open") != "", single: sf.Tag.Get("single") != "",
		}
		if least := sf.Tag.Get("least"); least != "" {
			f.least, _ = strconv.Atoi(least)
		}
		if enum := sf.Tag.Get("enum"); enum != "" {
			f.choices = strings.Split(enum, ",")
		}
		fields = append(fields, f)
	}
	return fields
}

// unlisted describes an argument of the type T that has no field in the handler's arguments.
func unlisted[T any](name string, choices ...string) *field {
	return &field{shape: shapeOf(reflect.TypeFor[T](), ""), name: name, choices: choices, hidden: true}
}

// field returns the argument with the name or alias, or nil.
func (s *shape) field(name string) *field {
	for _, f := range s.fields {
		if f.name == name || f.alias != "" && f.alias == name {
			return f
		}
	}
	return nil
}

func (s *shape) names() []string {
	var names []string
	for _, f := range s.fields {
		if !f.hidden {
			names = append(names, f.name)
		}
	}
	return names
}

// schema keeps to the subset of JSON Schema that every host takes: one type each, items on every list, no references.
func (s *shape) schema() *jsontree.Value {
	schema := jsontree.NewObject().Set("type", jsontree.NewString(s.kind))
	switch {
	case s.item != nil:
		schema.Set("items", s.item.schema())
	case s.kind == "array":
		schema.Set("items", freeFormSchema())
	case s.tree:
		return freeFormSchema()
	case s.kind == "object":
		properties := schema.Ensure("properties", jsontree.Object)
		for _, f := range s.fields {
			if !f.hidden {
				properties.Set(f.name, f.describe())
			}
			if f.required {
				schema.Ensure("required", jsontree.Array).Append(jsontree.NewString(f.name))
			}
		}
		if properties.Len() == 0 {
			properties.Set(unusedArgument, stringSchema())
		}
	}
	return schema
}

func (f *field) describe() *jsontree.Value {
	schema := f.schema()
	chooser := schema
	if f.item != nil {
		chooser = schema.Get("items")
	}
	for _, choice := range f.choices {
		chooser.Ensure("enum", jsontree.Array).Append(jsontree.NewString(choice))
	}
	if f.doc != "" {
		schema.Set("description", jsontree.NewString(f.doc))
	}
	return schema
}
