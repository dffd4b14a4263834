package config

import (
	"fmt"

	"github.com/goccy/go-yaml/ast"
)

// Literal is text as it is written, even where YAML would read a number: 1.10 and 007 stay so.
type Literal string

// UnmarshalYAML reads any single value.
func (l *Literal) UnmarshalYAML(node ast.Node) error {
	switch n := node.(type) {
	case *ast.StringNode:
		*l = Literal(n.Value)
	case *ast.LiteralNode:
		*l = Literal(n.Value.Value)
	case *ast.AnchorNode:
		return l.UnmarshalYAML(n.Value)
	case *ast.TagNode:
		return l.UnmarshalYAML(n.Value)
	case *ast.IntegerNode, *ast.FloatNode, *ast.BoolNode, *ast.InfinityNode, *ast.NanNode:
		*l = Literal(n.GetToken().Value)
	default:
		return fmt.Errorf("line %d must have text, not %s; put it in quotes", node.GetToken().Position.Line, node.Type().YAMLName())
	}
	return nil
}
