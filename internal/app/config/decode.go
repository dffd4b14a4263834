package config

import (
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/suggest"
	"github.com/sluice-mcp/sluice/internal/base/timespan"
	"github.com/sluice-mcp/sluice/internal/base/yamltree"
	"github.com/sluice-mcp/sluice/internal/control/policy"
)

// maxWhole is the largest whole number that is read exactly.
const maxWhole = 1 << 53

// Literal is text as it is written, even where YAML would read a number: 1.10 and 007 stay so.
type Literal string

// decoder fills structs by their yaml tags. The library's own would quote a wrong value, which may be a secret.
type decoder struct {
	*yamltree.Document
	// typed holds what YAML makes of the scalars that are numbers or booleans. The tree has them as they are written.
	typed map[*jsontree.Value]any
}

func decode(name string, text []byte, into *file) []yamltree.Fault {
	d := &decoder{typed: map[*jsontree.Value]any{}}
	format := policy.FileFormat
	format.Name = name
	format.Plain = d.plain
	d.Document = format.Read(text)
	d.fill(reflect.ValueOf(into).Elem(), d.Root)
	return d.Faults
}

func (d *decoder) plain(text string) (*jsontree.Value, error) {
	v := jsontree.NewString(text)
	if flag, ok := yamltree.Bool(text); ok {
		d.typed[v] = flag
	} else {
		d.typed[v] = yamltree.Number(text)
	}
	return v, nil
}

// expect records a fault unless ok, which it returns.
func (d *decoder) expect(ok bool, at *jsontree.Value, what string) bool {
	if !ok {
		d.Refuse(at, "this must be %s", what)
	}
	return ok
}

// selfReader is a setting that reads its own value, so that each of its faults has a line.
type selfReader interface {
	read(*decoder, *jsontree.Value)
}

func (d *decoder) fill(into reflect.Value, v *jsontree.Value) {
	const mapping = "keys with values, such as key: value"
	if v.Absent() {
		return
	}
	if setting, ok := into.Addr().Interface().(selfReader); ok {
		setting.read(d, v)
		return
	}
	switch into.Kind() {
	case reflect.Interface:
		// Another package reads this section.
	case reflect.Pointer:
		into.Set(reflect.New(into.Type().Elem()))
		d.fill(into.Elem(), v)
	case reflect.Struct:
		d.expect(v.Is(jsontree.Object), v, mapping)
		d.fillStruct(into, v)
	case reflect.Map:
		d.expect(v.Is(jsontree.Object), v, mapping)
		into.Set(reflect.MakeMap(into.Type()))
		for key, member := range v.Members() {
			entry := reflect.New(into.Type().Elem()).Elem()
			d.fill(entry, member)
			into.SetMapIndex(reflect.ValueOf(key), entry)
		}
	case reflect.Slice:
		d.expect(v.Is(jsontree.Array), v, "a list, such as [a, b]")
		into.Set(reflect.MakeSlice(into.Type(), len(v.Items()), len(v.Items())))
		for i, item := range v.Items() {
			d.fill(into.Index(i), item)
		}
	default:
		if d.expect(v.Is(jsontree.String), v, "a single value; put quotes around text that begins with [ or {") {
			d.fillScalar(into, v)
		}
	}
}

func (d *decoder) fillStruct(into reflect.Value, object *jsontree.Value) {
	var keys []string
	fields := map[string]reflect.Value{}
	for _, field := range reflect.VisibleFields(into.Type()) {
		if key := field.Tag.Get("yaml"); key != "" && !strings.HasSuffix(key, ",inline") {
			keys = append(keys, key)
			fields[key] = into.FieldByIndex(field.Index)
		}
	}
	for key, member := range object.Members() {
		if field, known := fields[key]; known {
			d.fill(field, member)
		} else {
			d.Refuse(member, "unknown field %q.%s", key, suggest.DidYouMean(key, keys))
		}
	}
}

func (d *decoder) fillScalar(into reflect.Value, v *jsontree.Value) {
	text := v.Str()
	if typed := d.typed[v]; typed != nil {
		text = fmt.Sprint(typed)
	}
	switch field := into.Addr().Interface().(type) {
	case *Literal:
		*field = Literal(v.Str())
	case *bool:
		flag, ok := yamltree.Bool(text)
		d.expect(ok, v, "true or false")
		*field = flag
	case *time.Duration:
		span, ok := timespan.Parse(text)
		d.expect(ok, v, "a time with a unit, such as 30s")
		*field = span
	case *int:
		number, err := strconv.ParseFloat(text, 64)
		d.expect(err == nil && number == math.Trunc(number) && math.Abs(number) <= maxWhole, v, "a whole number")
		*field = int(number)
	default:
		into.SetString(text)
	}
}
