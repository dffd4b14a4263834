package policy

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/goccy/go-yaml/ast"

	"github.com/sluice-mcp/sluice/internal/suggest"
)

// reader takes values from YAML's syntax tree. Unlike a decoder it goes on after a fault, and keeps 007 as "007".
type reader struct {
	path    string
	anchors map[string]ast.Node
	faults  []string
}

// fields holds what to do with each key of a mapping.
type fields map[string]func(ast.Node)

func lineOf(n ast.Node) int { return n.GetToken().Position.Line }

func keyOf(entry *ast.MappingValueNode) string { return entry.Key.GetToken().Value }

func (r *reader) fault(n ast.Node, format string, args ...any) {
	r.faults = append(r.faults, fmt.Sprintf("%s:%d: %s", r.path, lineOf(n), fmt.Sprintf(format, args...)))
}

func (r *reader) collectAnchors(body ast.Node) {
	for _, n := range ast.Filter(ast.AnchorType, body) {
		if anchor, ok := n.(*ast.AnchorNode); ok {
			name := anchor.Name.GetToken().Value
			if r.anchors[name] != nil {
				r.fault(anchor, "the anchor %q is defined twice", name)
			}
			r.anchors[name] = anchor.Value
		}
	}
}

func (r *reader) resolve(n ast.Node) ast.Node {
	switch n := n.(type) {
	case *ast.AnchorNode:
		return n.Value
	case *ast.AliasNode:
		if target := r.anchors[n.Value.GetToken().Value]; target != nil {
			return target
		}
	}
	return n
}

func (r *reader) null(n ast.Node) bool { return r.resolve(n).Type() == ast.NullType }

func (r *reader) entries(n ast.Node, what string) []*ast.MappingValueNode {
	if mapping, ok := r.resolve(n).(*ast.MappingNode); ok {
		return mapping.Values
	}
	if !r.null(n) {
		r.fault(n, "%s must hold keys with values, such as key: value", what)
	}
	return nil
}

func (r *reader) fields(n ast.Node, what string, known fields) {
	for _, entry := range r.entries(n, what) {
		key := keyOf(entry)
		if read := known[key]; read != nil {
			read(entry.Value)
		} else {
			r.fault(entry.Key, "%s has no key %q.%s", what, key, advice(key, slices.Sorted(maps.Keys(known))))
		}
	}
}

func advice(word string, known []string) string {
	if near := suggest.DidYouMean(word, known); near != "" {
		return near
	}
	return " Use one of " + strings.Join(known, ", ") + "."
}

func (r *reader) text(n ast.Node) (text string, ok bool) {
	switch value := r.resolve(n).(type) {
	case *ast.LiteralNode:
		text = value.Value.Value
	case *ast.StringNode:
		text = value.Value
	case *ast.IntegerNode, *ast.FloatNode, *ast.BoolNode:
		text = value.GetToken().Value
	case *ast.NullNode:
	default:
		r.fault(n, "text is expected here; put quotes around text that begins with *, !, [ or {")
		return "", false
	}
	if text = strings.TrimSpace(text); text == "" {
		r.fault(n, "the value is empty")
	}
	return text, text != ""
}

// checkedList reads one value or a list of them, each through check.
func (r *reader) checkedList(into *[]string, check func(string) (string, error)) func(ast.Node) {
	return func(n ast.Node) {
		items := []ast.Node{n}
		if list, ok := r.resolve(n).(*ast.SequenceNode); ok {
			if items = list.Values; len(items) == 0 {
				r.fault(n, "the list is empty")
			}
		}
		*into = []string{}
		for _, item := range items {
			if text, ok := r.text(item); ok {
				value, err := check(text)
				if err != nil {
					r.fault(item, "%v", err)
				}
				*into = append(*into, value)
			}
		}
	}
}

func (r *reader) list(into *[]string) func(ast.Node) {
	return r.checkedList(into, func(text string) (string, error) {
		// To YAML these are part of the text, so the rule would silently match nothing.
		if strings.HasPrefix(text, "“") || strings.HasPrefix(text, "‘") {
			return "", fmt.Errorf("%s is in curly quotes; use straight ones", text)
		}
		return text, nil
	})
}

func (r *reader) choices(into *[]string, what string, known []string) func(ast.Node) {
	return r.checkedList(into, func(text string) (string, error) {
		if !slices.Contains(known, text) {
			return "", fmt.Errorf("there is no %s %q.%s", what, text, advice(text, known))
		}
		return text, nil
	})
}
