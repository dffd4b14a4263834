package suite

import (
	"errors"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"

	"github.com/sluice-mcp/sluice/internal/jsontree"
	"github.com/sluice-mcp/sluice/internal/problem"
	"github.com/sluice-mcp/sluice/internal/textfile"
)

const (
	// MaxBytes bounds a suite's text.
	MaxBytes = 4 << 20
	// maxValues bounds what aliases can make of a short file.
	maxValues = 1_000_000
	pastLimit = "the suite is past the limit of %d levels or %d values"
)

// Parse reads a suite from YAML, which messages call path. The error lists the faults, one a line.
func Parse(path string, text []byte) (*Suite, error) {
	if len(text) > MaxBytes {
		return nil, problem.New(problem.TooLarge, "%s is larger than the limit of %d MiB", path, MaxBytes>>20)
	}
	c := &converter{reader: reader{path: path, lines: map[*jsontree.Value]int{}}, anchors: map[string]ast.Node{}}
	if textfile.YAMLExceeds(text, jsontree.MaxDepth, maxValues) {
		c.faultOn(1, pastLimit, jsontree.MaxDepth, maxValues)
		return nil, c.err()
	}
	file, err := parser.ParseBytes(textfile.LF(text), 0)
	if fault, ok := errors.AsType[yaml.Error](err); ok && fault.GetToken() != nil {
		c.faultOn(fault.GetToken().Position.Line, "%s", fault.GetMessage())
		return nil, c.err()
	} else if err != nil {
		return nil, problem.New(problem.InvalidArguments, "%s: %w", path, err)
	}
	var tree *jsontree.Value
	for _, doc := range file.Docs {
		switch {
		case doc.Body == nil || doc.Body.Type() == ast.DirectiveType:
		case tree != nil:
			c.faultOn(lineOf(doc.Body), "a second YAML document starts here; give each suite its own file")
		default:
			tree = c.value(doc.Body, 0)
		}
	}
	if c.faults != nil {
		return nil, c.err()
	}
	s := c.suite(tree)
	return s, c.err()
}

// converter makes JSON of YAML's syntax tree.
type converter struct {
	reader
	anchors map[string]ast.Node
}

func lineOf(n ast.Node) int { return n.GetToken().Position.Line }

func (c *converter) value(n ast.Node, depth int) *jsontree.Value {
	if c.faults == nil && (depth > jsontree.MaxDepth || len(c.lines) > maxValues) {
		c.faultOn(lineOf(n), pastLimit, jsontree.MaxDepth, maxValues)
	}
	if c.faults != nil {
		return jsontree.NewNull()
	}
	v := c.convert(n, depth+1)
	c.lines[v] = lineOf(n)
	return v
}

func (c *converter) convert(node ast.Node, depth int) *jsontree.Value {
	switch n := node.(type) {
	case *ast.MappingNode:
		return c.mapping(n, depth)
	case *ast.SequenceNode:
		list := jsontree.NewArray()
		for _, item := range n.Values {
			list.Append(c.value(item, depth))
		}
		return list
	case *ast.AnchorNode:
		c.anchors[n.Name.GetToken().Value] = n.Value
		return c.value(n.Value, depth)
	case *ast.AliasNode:
		if target := c.anchors[n.Value.GetToken().Value]; target != nil {
			return c.value(target, depth)
		}
		c.faultOn(lineOf(n), "no anchor %q comes before this; put quotes around text that begins with *", n.Value.GetToken().Value)
	case *ast.LiteralNode:
		return jsontree.NewString(n.Value.Value)
	case *ast.StringNode:
		if n.Token.Type == token.StringType && strings.Contains(n.Value, ":\u00a0") {
			c.faultOn(lineOf(n), "a no-break space follows the colon; use a plain one, or put quotes around text")
		}
		// The parser takes very long numbers, and some with an exponent, for text.
		if number, err := jsontree.ParseText(n.Value); err == nil && number.Is(jsontree.Number) && n.Token.Type == token.StringType {
			return number
		}
		return jsontree.NewString(n.Value)
	case *ast.BoolNode:
		return jsontree.NewBool(n.Value)
	case *ast.IntegerNode, *ast.FloatNode:
		if number, err := jsontree.ParseText(n.GetToken().Value); err == nil {
			return number
		}
		c.faultOn(lineOf(n), "%s could be text or a number; put quotes around it, or write the number as in JSON", n.GetToken().Value)
	case *ast.NullNode:
	default:
		c.faultOn(lineOf(n), "JSON has no value like %s; put quotes around it", n.GetToken().Value)
	}
	return jsontree.NewNull()
}

func (c *converter) mapping(n *ast.MappingNode, depth int) *jsontree.Value {
	object := jsontree.NewObject()
	for _, entry := range n.Values {
		value := c.value(entry.Value, depth)
		c.lines[value] = lineOf(entry.Key)
		if !entry.Key.IsMergeKey() {
			object.Set(entry.Key.GetToken().Value, value)
			continue
		}
		c.object(value, "what follows <<")
		for key, member := range value.Members() {
			if !object.Has(key) {
				object.Set(key, member)
			}
		}
	}
	return object
}

// YAML writes the suite so that Parse gives it back.
func (s *Suite) YAML() string {
	var out strings.Builder
	writeBlock(&out, s.Tree(), "", "")
	return out.String()
}

// writeBlock writes a list or object, its first line after lead and the others after indent.
// The library's encoder is not used, as it respells numbers and leaves bare some text that its parser reads as other values.
func writeBlock(out *strings.Builder, v *jsontree.Value, lead, indent string) {
	for _, item := range v.Items() {
		if isBlock(item) {
			writeBlock(out, item, lead+"- ", indent+"  ")
		} else {
			out.WriteString(lead + "- " + scalar(item) + "\n")
		}
		lead = indent
	}
	for key, member := range v.Members() {
		if out.WriteString(lead + scalar(jsontree.NewString(key)) + ":"); isBlock(member) {
			out.WriteString("\n")
			writeBlock(out, member, indent+"  ", indent+"  ")
		} else {
			out.WriteString(" " + scalar(member) + "\n")
		}
		lead = indent
	}
}

func isBlock(v *jsontree.Value) bool {
	return (v.Is(jsontree.Array) || v.Is(jsontree.Object)) && v.Len() > 0
}

func scalar(v *jsontree.Value) string {
	const letters = "abcdefghijklmnopqrstuvwxyz"
	switch lower := strings.ToLower(v.Str()); lower {
	case "", "true", "false", "null", "yes", "no", "on", "off", "y", "n":
	default:
		if strings.Contains(letters, lower[:1]) && strings.Trim(lower, letters+"0123456789 _-./@") == "" && !strings.HasSuffix(lower, " ") {
			return v.Str()
		}
	}
	return string(v.Bytes())
}
