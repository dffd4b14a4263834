package registry

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
)

// Hash is the definition_hash of the published version, or of the draft if none is published.
func Hash(wf *workflow.Workflow) string {
	if published := wf.PublishedView(); published != nil {
		wf = published
	}
	return HashOf(Definition(wf))
}

// HashOf is the definition_hash of a Definition.
func HashOf(definition *jsontree.Value) string {
	return Digest(jsontree.NewObject().Set("canonicalization_version", jsontree.NewNumber(1)).Set("definition", definition))
}

// Definition copies what a hash covers from the graph as given: connections, nodes without positions, and settings.
func Definition(wf *workflow.Workflow) *jsontree.Value {
	d := wf.JSON().Pick("connections", "nodes", "settings").Clone()
	d.Ensure("connections", jsontree.Object)
	d.Ensure("settings", jsontree.Object)
	for _, node := range d.Ensure("nodes", jsontree.Array).Items() {
		if node.Is(jsontree.Object) {
			node.Delete("position")
		}
	}
	return d
}

// Digest is "sha256:" and the digest of the canonical form.
func Digest(v *jsontree.Value) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(Canonical(v))) }

// Canonical is compact JSON with sorted keys, NFC text, and numbers as Python prints them.
func Canonical(v *jsontree.Value) []byte { return appendCanonical(nil, v) }

func appendCanonical(out []byte, v *jsontree.Value) []byte {
	switch v.Kind() {
	case jsontree.String:
		return appendString(out, norm.NFC.String(v.Str()))
	case jsontree.Number:
		return append(out, pythonNumber(v.Text())...)
	case jsontree.Array:
		out = append(out, '[')
		for i, item := range v.Items() {
			if i > 0 {
				out = append(out, ',')
			}
			out = appendCanonical(out, item)
		}
		return append(out, ']')
	case jsontree.Object:
		members := make(map[string]*jsontree.Value, v.Len())
		for key, member := range v.Members() {
			members[norm.NFC.String(key)] = member
		}
		out = append(out, '{')
		for i, key := range slices.Sorted(maps.Keys(members)) {
			if i > 0 {
				out = append(out, ',')
			}
			out = appendCanonical(append(appendString(out, key), ':'), members[key])
		}
		return append(out, '}')
	default:
		return append(out, v.Bytes()...)
	}
}

func appendString(out []byte, s string) []byte {
	out = append(out, '"')
	for _, c := range []byte(s) {
		switch short := strings.IndexByte("\"\\\b\f\n\r\t", c); {
		case short >= 0:
			out = append(out, '\\', `"\bfnrt`[short])
		case c < ' ':
			out = fmt.Appendf(out, `\u%04x`, c)
		default:
			out = append(out, c)
		}
	}
	return append(out, '"')
}

func pythonNumber(text string) string {
	if text == "-0" {
		return "0"
	}
	if !strings.ContainsAny(text, ".eE") {
		return text
	}
	f, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return text // too large for a float
	}
	if size := math.Abs(f); size != 0 && (size < 1e-4 || size >= 1e16) {
		return strconv.FormatFloat(f, 'e', -1, 64)
	}
	text = strconv.FormatFloat(f, 'f', -1, 64)
	if !strings.Contains(text, ".") {
		text += ".0"
	}
	return text
}
