package registry

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/dlclark/regexp2/v2"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
)

// Violation is one way in which arguments miss an input schema.
type Violation struct {
	// Path is a JSON Pointer.
	Path    string `json:"path"`
	Code    string `json:"code"`
	Message string `json:"message"`
}

const (
	maxViolations = 100
	maxMessage    = 300
	// maxDigits bounds a number's length and exponent, as exact arithmetic grows with both.
	maxDigits = 1000
	schemaURL = "registry:///input_schema"
)

// Validate returns up to 100 violations, in the order of their paths. It fills in no defaults.
func (e *Entry) Validate(arguments *jsontree.Value) (found []Violation) {
	schema, err := e.compiled()
	if err != nil {
		return []Violation{{Code: "SCHEMA", Message: "the entry's input schema cannot be used"}}
	}
	if found = outsized(arguments); found == nil {
		found = validate(schema, arguments)
	}
	slices.SortFunc(found, func(a, b Violation) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Code, b.Code), cmp.Compare(a.Message, b.Message))
	})
	found = slices.Compact(found)
	return found[:min(len(found), maxViolations)]
}

// slowPattern ends a validation. The library takes only yes or no from a pattern, and under "not" a no would let the value in.
type slowPattern struct{}

func validate(schema *jsonschema.Schema, arguments *jsontree.Value) (found []Violation) {
	defer func() {
		if cause := recover(); cause == (slowPattern{}) {
			found = []Violation{{Code: "PATTERN", Message: "a value took too long to match against its pattern"}}
		} else if cause != nil {
			panic(cause)
		}
	}()
	if failure, ok := errors.AsType[*jsonschema.ValidationError](schema.Validate(plain(arguments))); ok {
		return violations(nil, failure, message.NewPrinter(language.English))
	}
	return nil
}

func outsized(arguments *jsontree.Value) (found []Violation) {
	arguments.Walk(nil, func(path jsontree.Path, v *jsontree.Value) bool {
		if !v.Is(jsontree.Number) {
			return true
		}
		_, exponent, _ := strings.Cut(strings.ToLower(v.Text()), "e")
		if n, _ := strconv.Atoi(exponent); len(v.Text()) > maxDigits || n > maxDigits || n < -maxDigits {
			found = append(found, Violation{path.Pointer(), "TYPE", "a number may have at most 1000 digits"})
		}
		return true
	})
	return found
}

func violations(found []Violation, e *jsonschema.ValidationError, printer *message.Printer) []Violation {
	at := pointer(e.InstanceLocation...)
	each := func(names []string, code, text string) []Violation {
		for _, name := range names {
			found = append(found, Violation{at + pointer(name), code, text})
		}
		return found
	}
	switch k := e.ErrorKind.(type) {
	case *kind.Schema, *kind.Group, *kind.Reference, *kind.AllOf:
		for _, cause := range e.Causes {
			found = violations(found, cause, printer)
		}
		return found
	case *kind.Required:
		return each(k.Missing, "REQUIRED", "this field is required")
	case *kind.DependentRequired:
		return each(k.Missing, "REQUIRED", "this field is required with "+strconv.Quote(k.Prop))
	case *kind.AdditionalProperties:
		return each(k.Properties, "ADDITIONAL_PROPERTY", "the schema has no such field")
	default:
		text := []rune(k.LocalizedString(printer))
		if len(text) > maxMessage {
			text = slices.Concat(text[:maxMessage/2], []rune("…"), text[len(text)-maxMessage/2:])
		}
		return append(found, Violation{at, codeOf(e), string(text)})
	}
}

// codeOf spells the failed keyword as a code: minLength is MIN_LENGTH.
func codeOf(e *jsonschema.ValidationError) string {
	keywords := e.ErrorKind.KeywordPath()
	switch {
	case len(keywords) > 0:
	case strings.HasSuffix(e.SchemaURL, "/unevaluatedProperties"):
		return "ADDITIONAL_PROPERTY"
	default:
		return "NOT"
	}
	if keywords[0] == "const" {
		return "ENUM"
	}
	var code strings.Builder
	for i, r := range strings.TrimPrefix(keywords[0], "exclusive") {
		if i > 0 && unicode.IsUpper(r) {
			code.WriteByte('_')
		}
		code.WriteRune(unicode.ToUpper(r))
	}
	return code.String()
}

func pointer(keys ...string) string { return jsontree.Keys(keys...).Pointer() }

func (e *Entry) compiled() (*jsonschema.Schema, error) {
	e.compile.Do(func() {
		c := jsonschema.NewCompiler()
		c.DefaultDraft(jsonschema.Draft2020)
		c.AssertFormat()
		c.UseLoader(noLoader{})
		c.UseRegexpEngine(compilePattern)
		// A file's schema is 2020-12 whatever it declares: under an older draft, newer rules would be passed over.
		document := plain(e.InputSchema)
		if object, ok := document.(map[string]any); ok {
			delete(object, "$schema")
		}
		if e.schemaErr = c.AddResource(schemaURL, document); e.schemaErr == nil {
			e.schema, e.schemaErr = c.Compile(schemaURL)
		}
	})
	return e.schema, e.schemaErr
}

// schemaFault finds the value that keeps a schema from compiling.
func schemaFault(schema *jsontree.Value, err error) (at *jsontree.Value, cause string) {
	if invalid, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		if leaf, ok := errors.AsType[*jsonschema.ValidationError](invalid.Err); ok {
			for len(leaf.Causes) > 0 {
				leaf = leaf.Causes[0]
			}
			return cmp.Or(schema.Find(jsontree.Keys(leaf.InstanceLocation...)), schema), leaf.Error()
		}
	}
	return schema, strings.ReplaceAll(err.Error(), schemaURL, "")
}

type noLoader struct{}

func (noLoader) Load(string) (any, error) {
	return nil, errors.New("$ref may only point inside the schema")
}

type pattern struct{ *regexp2.Regexp }

func compilePattern(source string) (jsonschema.Regexp, error) {
	re, err := regexp2.Compile(source, regexp2.ECMAScript|regexp2.Unicode)
	if err != nil {
		return nil, err
	}
	re.MatchTimeout = time.Second
	return pattern{re}, nil
}

func (p pattern) MatchString(s string) bool {
	matched, err := p.Regexp.MatchString(s)
	if err != nil {
		panic(slowPattern{})
	}
	return matched
}

// plain is a tree as the libraries take it, with exact numbers.
func plain(v *jsontree.Value) any {
	switch v.Kind() {
	case jsontree.Object:
		object := make(map[string]any, v.Len())
		for key, member := range v.Members() {
			object[key] = plain(member)
		}
		return object
	case jsontree.Array:
		list := make([]any, v.Len())
		for i, item := range v.Items() {
			list[i] = plain(item)
		}
		return list
	case jsontree.String:
		return v.Str()
	case jsontree.Number:
		return json.Number(v.Text())
	case jsontree.Bool:
		return v.True()
	default:
		return nil
	}
}
