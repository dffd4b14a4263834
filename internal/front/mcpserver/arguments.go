package mcpserver

import (
	"cmp"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/base/suggest"
	"github.com/sluice-mcp/sluice/internal/control/policy"
)

// addedByN8N are the arguments that n8n's own MCP client adds to every call.
var addedByN8N = []string{"toolCallId", "sessionId", "action", "chatInput"}

// decoder fills typed arguments from what clients really send.
type decoder struct {
	// strict refuses unknown arguments, for one might be a dryRun that the caller counts on.
	strict bool
}

func invalid(format string, args ...any) *problem.Error {
	return problem.New(problem.InvalidArguments, format, args...)
}

func (d decoder) object(s *shape, v *jsontree.Value, out reflect.Value, prefix string) error {
	set := make([]*field, 0, len(s.fields))
	for name, value := range v.Members() {
		f := s.field(name)
		switch {
		case blank(value), name == unusedArgument && len(s.names()) == 0:
		case f != nil:
			target := reflect.New(f.goType).Elem() // an unlisted argument is checked, and then dropped
			if f.index != nil {
				target = out.FieldByIndex(f.index)
			}
			if err := d.value(f.shape, f, value, target, prefix+f.name); err != nil {
				return err
			}
			set = append(set, f)
		case d.strict && (prefix != "" || !slices.Contains(addedByN8N, name)):
			return invalid("there is no argument %q, so nothing was done.%s", prefix+name, suggest.DidYouMean(name, s.names())).
				WithHint("The arguments are %s.", suggest.List(s.names()))
		}
	}
	for _, f := range s.fields {
		if f.required && !slices.Contains(set, f) {
			return invalid("the argument %q is required", prefix+f.name).
				WithHint("The arguments are %s.", suggest.List(s.names()))
		}
	}
	return nil
}

func blank(v *jsontree.Value) bool {
	return v.Absent() || v.Is(jsontree.String) && strings.TrimSpace(v.Str()) == ""
}

var jsonKinds = map[string]jsontree.Kind{
	"string": jsontree.String, "boolean": jsontree.Bool, "integer": jsontree.Number, "number": jsontree.Number,
	"array": jsontree.Array, "object": jsontree.Object,
}

func (d decoder) value(s *shape, f *field, v *jsontree.Value, out reflect.Value, name string) error {
	given := v
	v, err := coerce(s, given, name)
	if err != nil && f.single {
		if one, notOne := coerce(&shape{kind: "object"}, given, name); notOne == nil {
			v = jsontree.NewArray(one)
			err = nil
		}
	}
	if err != nil {
		return err
	}
	if s.tree {
		out.Set(reflect.ValueOf(v))
		return expandFreeForm(v, name)
	}
	if out.Kind() == reflect.Pointer {
		out.Set(reflect.New(s.goType))
		out = out.Elem()
	}
	switch s.kind {
	case "string":
		if len(f.choices) > 0 && !f.open && !slices.Contains(f.choices, v.Text()) {
			return invalid("%s cannot be %q.%s", name, v.Text(), suggest.DidYouMean(v.Text(), f.choices)).
				WithHint("Use one of %s.", suggest.List(f.choices))
		}
		out.SetString(v.Text())
	case "boolean":
		out.SetBool(v.True())
	case "integer":
		n, whole := v.Int()
		if !whole || n < f.least {
			return invalid("%s must be a whole number from %d, but is %s", name, f.least, v.Text())
		}
		out.SetInt(int64(n))
	case "number":
		n, _ := v.Float()
		out.SetFloat(n)
	case "array":
		out.Set(reflect.MakeSlice(s.goType, v.Len(), v.Len()))
		for i, item := range v.Items() {
			if err := d.value(s.item, f, item, out.Index(i), name+"["+strconv.Itoa(i)+"]"); err != nil {
				return err
			}
		}
	default:
		return d.object(s, v, out, name+".")
	}
	return nil
}

// coerce undoes what hosts do to arguments: JSON sent as text, and lists sent as objects with numeric keys.
// It goes no deeper than the shape, so strings inside a tree stay strings.
func coerce(s *shape, v *jsontree.Value, name string) (*jsontree.Value, error) {
	want := jsonKinds[s.kind]
	if want == jsontree.String && v.Is(jsontree.Number) {
		return v, nil // an id of digits
	}
	if v.Is(jsontree.String) && want != jsontree.String {
		decoded, err := jsontree.Parse([]byte(v.Str()))
		switch {
		case s.item != nil && s.item.kind == "string" && !decoded.Is(jsontree.Array):
			v = jsontree.NewArray(v)
		case err == nil:
			v = decoded
		case want == jsontree.Array || want == jsontree.Object:
			return nil, invalid("%s is text that is not valid JSON: %w", name, err)
		}
	}
	if want == jsontree.Array && v.Is(jsontree.Object) && v.Len() > 0 {
		list := jsontree.NewArray()
		for i := 0; v.Has(strconv.Itoa(i)); i++ {
			list.Append(v.Get(strconv.Itoa(i)))
		}
		if list.Len() == v.Len() {
			v = list
		}
	}
	if !v.Is(want) {
		return nil, invalid("%s must be %s, but is %s", name, want, v.Kind())
	}
	return v, nil
}

// lazyArguments returns the arguments as they were sent. They may hold a whole workflow, so they are parsed only once.
type lazyArguments func() (*jsontree.Value, error)

func parseLazily(t *Tool, request *mcp.CallToolRequest) lazyArguments {
	return sync.OnceValues(func() (*jsontree.Value, error) { return parseArguments(t, argumentsOf(request)) })
}

func parseArguments(t *Tool, raw string) (*jsontree.Value, error) {
	if raw == "" || raw == "null" {
		return jsontree.NewObject(), nil
	}
	parsed, err := jsontree.ParseText(raw)
	if err != nil {
		return nil, invalid("the arguments cannot be read: %w", err)
	}
	given, err := coerce(t.Handler.arguments, parsed, "arguments")
	if err != nil {
		return nil, err
	}
	// From here on each argument has one name, so that no check can be passed by under the other.
	renamed := jsontree.NewObject()
	for name, value := range given.Members() {
		if f := t.Handler.arguments.field(name); f != nil {
			name = f.name
		}
		if !blank(value) {
			renamed.Set(name, value)
		}
	}
	return renamed, nil
}

// decode returns a pointer to the typed arguments, unless they ask for an action that is not to be had.
func (s *Server) decode(t *Tool, c *call, given lazyArguments) (_ any, err error) {
	c.given, err = given()
	if err != nil {
		return nil, err
	}
	c.given.Delete(environmentArgument) // route has used it
	if batch := c.given.Get(batchArgument.name); batch != nil && t.acceptsBatch() {
		name, err := coerce(batchArgument.shape, batch, batchArgument.name)
		if err != nil {
			return nil, err
		}
		c.Batch = name.Text()
		c.given.Delete(batchArgument.name)
	}
	named := t.namedAction(c.given)
	if err := cmp.Or(s.refuseSwitchedOff(t, named), s.refuseMoved(t, named)); err != nil {
		return nil, err
	}
	arguments := reflect.New(t.Handler.arguments.goType)
	d := decoder{strict: t.Effect != policy.Read || t.operates()}
	if err := d.object(t.Handler.arguments, c.given, arguments.Elem(), ""); err != nil {
		return nil, err
	}
	actions := t.actionsOf(c.given, arguments.Interface())
	c.ToolActions = t.everyName(actions...)
	return arguments.Interface(), s.refuseSwitchedOff(t, actions...)
}
