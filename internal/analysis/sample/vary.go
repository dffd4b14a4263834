package sample

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/lazy"
)

// With returns a copy of an object or a list in which a field has another value, or is missing if the value is nil.
// With no path it is the value itself.
func With(root *jsontree.Value, path jsontree.Path, value *jsontree.Value) *jsontree.Value {
	if len(path) == 0 {
		return cmp.Or(value, jsontree.NewString("")).Clone()
	}
	if !isContainer(root) {
		root = jsontree.NewObject()
	}
	root = root.Clone()
	old, holder := root.Find(path), root.Find(path[:len(path)-1])
	switch {
	case value != nil && old != nil:
		old.Replace(value.Clone())
	case value != nil:
		put(root, path, value.Clone())
	case holder.Is(jsontree.Object):
		holder.Delete(path[len(path)-1].Key)
	case holder.Is(jsontree.Array):
		holder.RemoveFunc(func(element *jsontree.Value) bool { return element == old })
	}
	return root
}

// IsID reports whether a field's name says that it tells one record from another.
func IsID(name string) bool {
	return name == "row_number" || jsontree.Equal(Value(name, jsontree.String), Value("id", jsontree.String))
}

// IsFreeText reports whether a field holds what a person might write, and not an id, an address, a date or a number.
func IsFreeText(name string, value *jsontree.Value) bool {
	text := value.Str()
	_, notJSON := jsontree.ParseText(text)
	byName := strings.HasPrefix(Value(name, jsontree.Missing).Str(), "Sample ") && !codedName().MatchString(name)
	return text != "" && notJSON != nil && byName && !codedText().MatchString(text)
}

var (
	codedName = lazy.Regexp(`(?i)(status|state|type|kind|code|currency|token|key|action|event|method|mode|phone|sku|slug|host|domain|channel|zone|format|lang|language|locale|country|path|cursor)$`)
	codedText = lazy.Regexp(`^(\w+://|\d{4}-\d\d-\d\d|\S+@\S+$|\S*\d\S*$)`)
)

// Another returns a copy of a value with other numbers, ids and words in it, so that several items can be told apart.
// n counts from 1.
func Another(original *jsontree.Value, n int) *jsontree.Value {
	another := original.Clone()
	numbers := 0
	another.Walk(nil, func(path jsontree.Path, v *jsontree.Value) bool {
		name := ""
		if len(path) > 0 {
			name = path[len(path)-1].Key
		}
		number, isNumber := v.Float()
		switch usual := Value(name, jsontree.String).Str(); {
		case isNumber:
			// Each gets a step of its own, as with equal numbers a sum, a product and a swap look alike.
			numbers++
			v.Replace(jsontree.NewNumber(number + float64(n*(2*numbers-1))))
		case !v.Is(jsontree.String):
		case strings.Contains(usual, "@") && strings.Contains(v.Str(), "@"):
			v.Replace(jsontree.NewString(strings.Replace(v.Str(), "@", strconv.Itoa(n+1)+"@", 1)))
		case IsID(name), strings.HasPrefix(v.Str(), "https://"):
			v.Replace(jsontree.NewString(v.Str() + strconv.Itoa(n+1)))
		case IsFreeText(name, v):
			v.Replace(jsontree.NewString(v.Str() + " " + strconv.Itoa(n+1)))
		}
		return true
	})
	return another
}

// Larger returns a copy of a value with each number a thousand times as large.
func Larger(original *jsontree.Value) *jsontree.Value {
	return withNumbers(original, func(number float64) float64 { return 1000 * number })
}

// Plus returns a copy of a value with an amount added to each number.
func Plus(original *jsontree.Value, amount float64) *jsontree.Value {
	return withNumbers(original, func(number float64) float64 { return number + amount })
}

func withNumbers(original *jsontree.Value, change func(float64) float64) *jsontree.Value {
	changed := original.Clone()
	changed.Walk(nil, func(_ jsontree.Path, v *jsontree.Value) bool {
		if number, isNumber := v.Float(); isNumber {
			v.Replace(jsontree.NewNumber(change(number)))
		}
		return true
	})
	return changed
}

// put sets a value, and makes the objects and lists on the way to it. What is already a container stays.
func put(at *jsontree.Value, path jsontree.Path, value *jsontree.Value) {
	if len(path) > 1 {
		container := jsontree.NewObject()
		if _, isIndex := path[1].Position(); isIndex {
			container = jsontree.NewArray()
		}
		if !isContainer(at.Find(path[:1])) {
			put(at, path[:1], container)
		}
		if inner := at.Find(path[:1]); inner != nil {
			put(inner, path[1:], value)
		}
		return
	}
	index, isIndex := path[0].Position()
	switch old := at.Find(path); {
	case isContainer(old):
		Complete(old, value)
	case old != nil:
		old.Replace(value)
	case at.Is(jsontree.Object):
		at.Set(path[0].Key, value)
	case isIndex && index < maxIndex:
		for at.Len() <= index {
			at.Append(value.Clone())
		}
	}
}
