package hostconfig

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

type tomlSyntax struct{}

func (tomlSyntax) decode(text []byte) (root map[string]any, err error) {
	err = toml.Unmarshal(text, &root)
	if err == nil {
		return root, nil
	}
	if fault, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, column := fault.Position()
		return nil, fmt.Errorf("it is not valid TOML at line %d, column %d", line, column)
	}
	return nil, errors.New("it is not valid TOML")
}

func (tomlSyntax) add(text []byte, section string, e Entry) ([]byte, error) {
	var out strings.Builder
	if len(text) > 0 {
		out.WriteString("\n")
	}
	table := section + "." + serverName
	fmt.Fprintf(&out, "[%s]\ncommand = %s\nargs = %s\n\n[%[1]s.env]\n", table, spell(e.Command, ""), spell(e.Args, ""))
	for _, name := range slices.Sorted(maps.Keys(e.Env)) {
		fmt.Fprintf(&out, "%s = %s\n", name, spell(e.Env[name], ""))
	}
	return splice(text, len(text), len(text), out.String()), nil
}

// tomlPlace is the best place so far for a key: its old value, or else the start of the deepest table around it.
type tomlPlace struct {
	text     []byte
	path     []string
	depth    int
	from, to int
	// before and after go around a new key and its value.
	before, after string
}

func (tomlSyntax) set(text []byte, path []string, value any) ([]byte, error) {
	place := tomlPlace{text: text, path: path, after: "\n"}
	var parser unstable.Parser
	var table []string
	for parser.Reset(text); parser.NextExpression(); {
		node := parser.Expression()
		if node.Kind == unstable.KeyValue {
			place.pair(table, node)
			continue
		}
		var end int
		table, end = keyOf(nil, node)
		end += bytes.IndexAny(slices.Concat(text[end:], []byte("\n")), "\r\n")
		place.offer(table, end, end, "\n", "")
	}
	if parser.Error() != nil {
		return nil, errors.New("it is not valid TOML")
	}
	with := spell(value, "")
	if place.depth < len(path) {
		with = place.before + strings.Join(path[place.depth:], ".") + " = " + with + place.after
	}
	return splice(text, place.from, place.to, with), nil
}

// offer takes a place if its key is a longer start of the path than that of the best one so far.
func (p *tomlPlace) offer(key []string, from, to int, before, after string) {
	if len(key) > p.depth && len(key) <= len(p.path) && slices.Equal(key, p.path[:len(key)]) {
		*p = tomlPlace{text: p.text, path: p.path, depth: len(key), from: from, to: to, before: before, after: after}
	}
}

func (p *tomlPlace) pair(table []string, node *unstable.Node) {
	key, end := keyOf(table, node)
	start := len(p.text) - len(bytes.TrimLeft(p.text[end:], " \t="))
	if len(key) == len(p.path) {
		p.offer(key, start, int(node.Raw.Offset+node.Raw.Length), "", "")
	} else if value := node.Value(); value.Kind == unstable.InlineTable {
		comma := ""
		for children := value.Children(); children.Next(); comma = "," {
			p.pair(key, children.Node())
		}
		p.offer(key, start+1, start+1, " ", comma)
	}
}

// keyOf returns a node's whole key, and the offset after it.
func keyOf(table []string, node *unstable.Node) (key []string, end int) {
	key = slices.Clone(table)
	for parts := node.Key(); parts.Next(); {
		part := parts.Node()
		key = append(key, string(part.Data))
		end = int(part.Raw.Offset + part.Raw.Length)
	}
	return key, end
}
