package registry

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/suggest"
)

// shapeRule is the rule of a fault in the file's shape.
const shapeRule = "SCHEMA"

// Fault is one thing that is wrong with a file.
type Fault struct {
	File    string `json:"file"`
	Line    int    `json:"line"`
	Rule    string `json:"rule"`
	Entry   string `json:"entry,omitzero"`
	Message string `json:"message"`
}

func (f Fault) String() string {
	if f.Entry != "" {
		return fmt.Sprintf("%s:%d: %s: entry %q: %s", f.File, f.Line, f.Rule, f.Entry, f.Message)
	}
	return fmt.Sprintf("%s:%d: %s: %s", f.File, f.Line, f.Rule, f.Message)
}

// Faults is the error of Parse, in the order of the lines.
type Faults []Fault

func (all Faults) Error() string {
	lines := make([]string, len(all))
	for i, f := range all {
		lines[i] = f.String()
	}
	return strings.Join(lines, "\n")
}

func (r *reader) faultAt(line int, rule, format string, args ...any) {
	r.faults = append(r.faults, Fault{File: r.file, Line: line, Rule: rule, Entry: r.entry, Message: fmt.Sprintf(format, args...)})
}

func (r *reader) fault(at *jsontree.Value, rule, format string, args ...any) {
	r.faultAt(r.document.Line(at), rule, format, args...)
}

// fields reads one mapping. A value that is missing, null or at fault gives its default.
type fields struct {
	*reader
	object *jsontree.Value
	prefix string
	known  []string
}

// refuse reports a fault on the key's line, or on the mapping's if it lacks the key.
func (f *fields) refuse(key, rule, format string, args ...any) {
	at := f.object
	if at.Has(key) {
		at = at.Get(key)
	}
	f.fault(at, rule, "%s%s %s", f.prefix, key, fmt.Sprintf(format, args...))
}

func (f *fields) need(keys ...string) {
	for _, key := range keys {
		if f.object != nil && f.object.Get(key).Absent() {
			f.refuse(key, shapeRule, "is required")
		}
	}
}

func (f *fields) get(key string, kind jsontree.Kind) *jsontree.Value {
	f.known = append(f.known, key)
	switch v := f.object.Get(key); {
	case v.Is(kind):
		return v
	case v.Absent():
	case kind == jsontree.String && v.Text() != "":
		f.refuse(key, shapeRule, "must be text, so put it in quotes")
	default:
		f.refuse(key, shapeRule, "must be %s, not %s", kind, v.Kind())
	}
	return nil
}

func (f *fields) section(key string) *fields {
	return &fields{reader: f.reader, object: f.get(key, jsontree.Object), prefix: f.prefix + key + "."}
}

func (f *fields) text(key string) string { return f.get(key, jsontree.String).Str() }

// broken reports whether a key holds text that fails a test. Any other value has been reported already.
func (f *fields) broken(key string, sound func(string) bool) bool {
	v := f.object.Get(key)
	return v.Is(jsontree.String) && !sound(v.Str())
}

func (f *fields) choice(key, fallback string, allowed ...string) string {
	v := f.get(key, jsontree.String)
	if v == nil {
		return fallback
	}
	if !slices.Contains(allowed, v.Str()) {
		f.refuse(key, shapeRule, "is %q; it must be one of %s", v.Str(), strings.Join(allowed, ", "))
		return ""
	}
	return v.Str()
}

func (f *fields) flag(key string, fallback bool) bool {
	if v := f.get(key, jsontree.Bool); v != nil {
		return v.True()
	}
	return fallback
}

func (f *fields) whole(key, rule string, least, fallback int) int {
	v := f.get(key, jsontree.Number)
	if v == nil {
		return fallback
	}
	n, ok := v.Int()
	if !ok || n < least || n > math.MaxInt32 {
		f.refuse(key, rule, "is %s; it must be a whole number from %d to %d", v.Text(), least, math.MaxInt32)
		return fallback
	}
	return n
}

func (f *fields) positive(key string, fallback int) int { return f.whole(key, shapeRule, 1, fallback) }

func (f *fields) texts(key string) []string {
	list := f.get(key, jsontree.Array)
	for _, item := range list.Items() {
		if !item.Is(jsontree.String) {
			f.fault(item, shapeRule, "%s%s must hold only text, not %s", f.prefix, key, item.Kind())
		}
	}
	return append([]string{}, list.Strings()...)
}

// unique refuses a key's text if lines has it already, and notes its line there.
func (f *fields) unique(key, rule string, lines map[string]int) {
	v := f.object.Get(key)
	if line, taken := lines[v.Str()]; taken && v.Str() != "" {
		f.refuse(key, rule, "%q is already used on line %d", v.Str(), line)
	}
	lines[v.Str()] = f.document.Line(v)
}

// done refuses the keys that nothing has asked for.
func (f *fields) done() { f.doneAs(shapeRule) }

func (f *fields) doneAs(rule string) {
	for _, key := range f.object.Keys() {
		if slices.Contains(f.known, key) {
			continue
		}
		if near, ok := suggest.Nearest(key, f.known); ok {
			f.refuse(key, rule, "is not a known key; did you mean %q?", near)
		} else {
			f.refuse(key, rule, "is not a known key; those are %s", strings.Join(f.known, ", "))
		}
	}
}
