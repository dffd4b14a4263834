package registry

import (
	"strings"

	"github.com/theory/jsonpath"
	"github.com/theory/jsonpath/spec"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/lazy"
)

// Redacted stands in for what an entry's paths match.
const Redacted = "[REDACTED]"

// Redact returns a copy without what output.redact matches. v is the workflow's own result, with no wrapper around it.
func (e *Entry) Redact(v *jsontree.Value) *jsontree.Value {
	if v == nil {
		return nil
	}
	out := v.Clone()
	if len(e.Output.Redact) == 0 {
		return out
	}
	data := plain(v)
	for _, text := range e.Output.Redact {
		path, err := parsePath(text)
		if err != nil {
			return jsontree.NewString(Redacted)
		}
		for _, match := range path.SelectLocated(data) {
			if at := follow(out, match.Path); at != nil {
				at.Replace(jsontree.NewString(Redacted))
			}
		}
	}
	return out
}

func follow(v *jsontree.Value, path spec.NormalizedPath) *jsontree.Value {
	for _, step := range path {
		switch step := step.(type) {
		case spec.Name:
			v = v.Get(string(step))
		case spec.Index:
			v = v.At(int(step))
		}
	}
	return v
}

// dashedName matches a bracket, which is left alone, or a dotted name with a dash in it.
var dashedName = lazy.Regexp(`\[[^\]]*\]|\.\.?\w+-[\w-]*`)

// parsePath reads RFC 9535, and $.x-api-key too, which the RFC would have in brackets.
func parsePath(text string) (*jsonpath.Path, error) {
	return jsonpath.Parse(dashedName().ReplaceAllStringFunc(text, func(part string) string {
		if name, deep := strings.CutPrefix(part, ".."); deep {
			return "..['" + name + "']"
		}
		if name, dotted := strings.CutPrefix(part, "."); dotted {
			return "['" + name + "']"
		}
		return part
	}))
}
