package upgrade

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/js"
	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/lazy"
	"github.com/sluice-mcp/sluice/internal/model/catalog"
	"github.com/sluice-mcp/sluice/internal/model/nodefacts"
)

var set = &Migration{Type: base + "set", next: func(o Old) (*Step, error) {
	switch o.Version {
	case 1, 2:
		return setFromValues(o)
	case 3, 3.1:
		mayLackText := slices.ContainsFunc(o.Value("fields", "values").Items(), func(field *jsontree.Value) bool {
			return operandOf(field.Get("stringValue")).keepsType
		})
		return o.movesNoting(3.2, o.written(), mayLackText, "A text field whose expression gives nothing is now null. It was a word, or made the node fail.")
	case 3.2:
		return setFromFields(o)
	case 3.3:
		return setKeepingFiles(o)
	case 3.4:
		return o.movesNoting(3.5, o.written(), mayAssignDate(o), "A date in an object or a list now becomes text at once.")
	}
	return nil, errNoStep
}}

func assign(assignments, name *jsontree.Value, kind string, value *jsontree.Value) {
	id := jsontree.NewString(fmt.Sprint("field-", assignments.Len()+1))
	assignments.Append(jsontree.NewObject().Set("id", id).Set("name", name).Set("value", value).Set("type", jsontree.NewString(kind)))
}

// setFromValues takes the node from its lists by type, which converted nothing but truth values.
func setFromValues(o Old) (*Step, error) {
	if catalog.IsExpression(o.Value("keepOnlySet")) {
		return nil, errors.New("an expression says whether it keeps the other fields")
	}
	assignments, options := jsontree.NewArray(), o.written().Ensure("options", jsontree.Object).Pick("dotNotation")
	var converted []string
	for _, list := range []string{"boolean", "number", "string"} {
		for _, field := range o.Value("values", list).Items() {
			value := operandOf(field.Get("value"))
			kind, written, err := assignmentOf(o, list, value)
			if err != nil {
				return nil, err
			}
			if value.keepsType {
				converted = append(converted, field.Get("name").Str())
			}
			if kind == "number" && !value.isFixed() {
				options.Set("ignoreConversionErrors", jsontree.NewBool(true))
			}
			assign(assignments, field.Get("name"), kind, written)
		}
	}
	parameters := jsontree.NewObject().Set("assignments", jsontree.NewObject().Set("assignments", assignments)).
		Set("includeOtherFields", jsontree.NewBool(!o.Value("keepOnlySet").True())).Set("options", options)
	step, err := o.becomes(o.Type(), 3.5, parameters)
	if err == nil && len(converted) > 0 {
		step.Caveats = []string{fmt.Sprintf("The expressions of %s kept their own type. They are now converted to the field's, and give null for a missing value.", strings.Join(converted, ", "))}
	}
	return step, err
}

// assignmentOf gives the type and the value with which a field of one of the old lists comes out as it did.
func assignmentOf(o Old, list string, value operand) (kind string, written *jsontree.Value, err error) {
	switch {
	case list == "boolean" && !value.value.Is(jsontree.Bool):
		written, err = expressionOf("Boolean(%s)", value)
		return list, written, err
	case value.keepsType:
		return list, value.value, nil
	case list == "number" && o.Version == 2 && (!value.isFixed() || !math.IsNaN(js.ToNumber(value.value))):
		return list, value.value, nil
	}
	return cmp.Or(nodefacts.TypeName(value.value.Kind()), "string"), value.value, nil
}

func setFromFields(o Old) (*Step, error) {
	if catalog.IsExpression(o.Value("include")) {
		return nil, errors.New("an expression says which fields it keeps")
	}
	parameters := o.written()
	parameters.Delete("fields")
	parameters.Set("includeOtherFields", jsontree.NewBool(!o.is("include", "none")))
	if o.is("include", "none") {
		parameters.Delete("include")
	}
	assignments := jsontree.NewArray()
	for _, field := range o.Value("fields", "values").Items() {
		holder := field.Get("type").Str()
		value := operandOf(field.Get(holder))
		if holder == "objectValue" && value.code == "" {
			return nil, errors.New("version 3.3 fills the expressions in an object's text differently")
		}
		if holder == "booleanValue" && value.isFixed() {
			value.value = jsontree.NewBool(value.value.Text() == "true")
		}
		assign(assignments, field.Get("name"), strings.TrimSuffix(holder, "Value"), value.value)
	}
	if o.is("mode", "manual") {
		parameters.Set("assignments", jsontree.NewObject().Set("assignments", assignments))
	}
	return o.becomes(o.Type(), 3.3, parameters)
}

// setKeepingFiles goes to the version in which files are kept with the other fields, and not by an option of their own.
func setKeepingFiles(o Old) (*Step, error) {
	files, others := o.Value("options", "includeBinary"), o.Value("includeOtherFields")
	if catalog.IsExpression(files) || catalog.IsExpression(others) {
		return nil, errors.New("an expression says what it keeps")
	}
	parameters := o.written()
	options := parameters.Ensure("options", jsontree.Object)
	options.Delete("includeBinary")
	options.Delete("stripBinary")
	switch {
	case files.True() && !others.True():
		parameters.Set("includeOtherFields", jsontree.NewBool(true)).Set("include", jsontree.NewString("selected")).Set("includeFields", jsontree.NewString(""))
	case !files.True() && others.True():
		options.Set("stripBinary", jsontree.NewBool(true))
	}
	return o.becomes(o.Type(), 3.4, parameters)
}

var makesDate = lazy.Regexp(`Date|\$now|\$today`)

func mayAssignDate(o Old) bool {
	unconverted := mayBe(o.Value("options", "ignoreConversionErrors"))
	return slices.ContainsFunc(o.Value("assignments", "assignments").Items(), func(field *jsontree.Value) bool {
		kind, value := field.Get("type").Str(), field.Get("value")
		isScalar := kind == "string" || !unconverted && (kind == "number" || kind == "boolean")
		return kind == "dateTime" || !isScalar && catalog.IsExpression(value) && makesDate().MatchString(value.Str())
	})
}
