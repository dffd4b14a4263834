package hostconfig

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// jsonSyntax is JSON that may have comments and trailing commas.
type jsonSyntax struct{}

// whole ends a last comment.
func whole(text []byte) []byte { return slices.Concat(text, []byte("\n")) }

// withValue adds an empty object to a file that is blank or holds only comments.
func withValue(text []byte) []byte {
	if len(bytes.TrimSpace(text)) == 0 {
		return []byte("{}\n")
	}
	completed := splice(text, len(text), len(text), "\n{}\n")
	if value, err := hujson.Parse(completed); err == nil && value.StartOffset >= len(text) {
		return completed
	}
	return text
}

func (jsonSyntax) decode(text []byte) (root map[string]any, err error) {
	plain, err := hujson.Standardize(whole(withValue(text)))
	if err != nil {
		var line, column int
		_, _ = fmt.Sscanf(err.Error(), "hujson: line %d, column %d", &line, &column) // the rest quotes the text
		return nil, fmt.Errorf("it is not valid JSON at line %d, column %d", line, column)
	}
	if json.Unmarshal(plain, &root) != nil {
		return nil, errors.New("it is not a JSON object")
	}
	return root, nil
}

func (s jsonSyntax) add(text []byte, section string, e Entry) ([]byte, error) {
	return s.set(withValue(text), []string{section, serverName}, e)
}

func (jsonSyntax) set(text []byte, path []string, value any) ([]byte, error) {
	root, err := hujson.Parse(whole(text))
	if err != nil {
		return nil, errors.New("it is not valid JSON")
	}
	at := &root
	depth := 0
	for ; depth < len(path); depth++ {
		next := member(at, path[depth])
		if next == nil {
			break
		}
		at = next
	}
	unit := indentOf(root)
	nested := func(keys []string, depth int) string {
		for _, key := range slices.Backward(keys) {
			value = map[string]any{key: value}
		}
		return strings.ReplaceAll(spell(value, unit), "\n", "\n"+strings.Repeat(unit, depth))
	}
	object, ok := at.Value.(*hujson.Object)
	if !ok || depth == len(path) || len(object.Members) == 0 && len(bytes.TrimSpace(object.AfterExtra)) == 0 {
		return splice(text, at.StartOffset, at.EndOffset, nested(path[depth:], depth)), nil
	}
	// As the first member, it needs no change to the commas and comments of the others.
	added := "\n" + strings.Repeat(unit, depth+1) + spell(path[depth], "") + ": " + nested(path[depth+1:], depth+1)
	if len(object.Members) > 0 {
		added += ","
	}
	return splice(text, at.StartOffset+1, at.StartOffset+1, added), nil
}

// member finds the last of a name, which is the one that hosts read.
func member(v *hujson.Value, name string) *hujson.Value {
	if object, ok := v.Value.(*hujson.Object); ok {
		for i, m := range slices.Backward(object.Members) {
			if key, ok := m.Name.Value.(hujson.Literal); ok && key.String() == name {
				return &object.Members[i].Value
			}
		}
	}
	return nil
}

func indentOf(root hujson.Value) string {
	if object, ok := root.Value.(*hujson.Object); ok && len(object.Members) > 0 {
		before := string(object.Members[0].Name.BeforeExtra)
		if last := before[strings.LastIndexByte(before, '\n')+1:]; last != "" && strings.Trim(last, " \t") == "" {
			return last
		}
	}
	return "  "
}
