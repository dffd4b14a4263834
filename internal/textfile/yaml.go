package textfile

import (
	"bytes"
	"strings"

	"go.yaml.in/yaml/v3"
)

// YAMLExceeds reports whether text nests deeper than levels, or holds more than values once its aliases are expanded.
// It takes linear time, so it can stand before a parser that does not. Other faults are left to that parser.
func YAMLExceeds(text []byte, levels, values int) bool {
	var exceeds func(n *yaml.Node, depth int) bool
	exceeds = func(n *yaml.Node, depth int) bool {
		if n.Alias != nil {
			n = n.Alias
		}
		if values--; values < 0 || depth > levels {
			return true
		}
		for i, child := range n.Content {
			if isKey := n.Kind == yaml.MappingNode && i%2 == 0; isKey && child.Kind == yaml.ScalarNode {
				continue
			}
			if exceeds(child, depth+1) {
				return true
			}
		}
		return false
	}
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); err != nil {
			return strings.Contains(err.Error(), "exceeded max depth")
		}
		if exceeds(&document, -1) {
			return true
		}
	}
}
