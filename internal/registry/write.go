package registry

import (
	"bytes"
	"errors"

	"go.yaml.in/yaml/v3"

	"github.com/sluice-mcp/sluice/internal/jsontree"
)

// FileOf writes a registry file that holds one entry.
func FileOf(name string, entry *jsontree.Value) ([]byte, error) {
	root := jsontree.NewObject().Set("apiVersion", jsontree.NewString(APIVersion)).
		Set("metadata", jsontree.NewObject().Set("name", jsontree.NewString(name))).Set("workflows", jsontree.NewArray(entry))
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	err := errors.Join(encoder.Encode(nodeOf(root)), encoder.Close())
	return out.Bytes(), err
}

func nodeOf(v *jsontree.Value) *yaml.Node {
	n := &yaml.Node{Kind: yaml.ScalarNode, Value: v.Text()}
	switch v.Kind() {
	case jsontree.Object:
		n.Kind = yaml.MappingNode
		for key, member := range v.Members() {
			n.Content = append(n.Content, nodeOf(jsontree.NewString(key)), nodeOf(member))
		}
	case jsontree.Array:
		n.Kind = yaml.SequenceNode
		for _, item := range v.Items() {
			n.Content = append(n.Content, nodeOf(item))
		}
	case jsontree.String:
		if n.Value == "<<" || !new(reader).scalar(n).Is(jsontree.String) {
			n.Style = yaml.DoubleQuotedStyle
		}
		n.Tag = "!!str"
	default:
	}
	return n
}
