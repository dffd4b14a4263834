package registry

import (
	"bytes"
	"errors"
	"io"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"github.com/sluice-mcp/sluice/internal/jsontree"
)

// maxExpanded bounds what aliases can make of a file, in bytes of text plus valueCost for each value.
const (
	maxExpanded = 16 * MaxBytes
	valueCost   = 32
)

// reader turns YAML 1.1 into a tree, and collects what is wrong with it.
type reader struct {
	file   string
	lines  map[*jsontree.Value]int
	faults Faults
	spent  int
	// entry is the id of the entry being read.
	entry string
}

// document is nil if the text cannot be read at all.
func (r *reader) document(text []byte) *jsontree.Value {
	var root, second yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	err := decoder.Decode(&root)
	if errors.Is(err, io.EOF) {
		r.faultAt(1, shapeRule, "the file is empty")
		return nil
	}
	for err == nil {
		if err = decoder.Decode(&second); err == nil && second.Content[0].ShortTag() != "!!null" {
			r.faultAt(second.Line, shapeRule, "the file holds more than one YAML document")
			return nil
		}
	}
	if !errors.Is(err, io.EOF) {
		line, cause := 1, strings.TrimPrefix(err.Error(), "yaml: ")
		if m := regexp.MustCompile(`^line (\d+): (.*)`).FindStringSubmatch(cause); m != nil {
			line, _ = strconv.Atoi(m[1])
			cause = m[2]
		}
		r.faultAt(line, shapeRule, "this is not valid YAML: %s", cause)
		return nil
	}
	tree := r.value(root.Content[0], 0)
	if r.spent > maxExpanded {
		r.faults = nil
		r.faultAt(1, shapeRule, "the file nests too deeply, or its aliases loop or expand too far")
		return nil
	}
	return tree
}

func (r *reader) value(n *yaml.Node, depth int) (v *jsontree.Value) {
	if r.spent += valueCost + len(n.Value); r.spent > maxExpanded || depth > jsontree.MaxDepth/2 {
		r.spent = maxExpanded + 1
		return jsontree.NewNull()
	}
	switch n.Kind {
	case yaml.AliasNode:
		v = r.value(n.Alias, depth+1)
	case yaml.MappingNode:
		v = r.mapping(n, depth)
	case yaml.SequenceNode:
		v = jsontree.NewArray()
		for _, item := range n.Content {
			v.Append(r.value(item, depth+1))
		}
	default:
		v = r.scalar(n)
	}
	r.lines[v] = n.Line
	return v
}

func (r *reader) mapping(n *yaml.Node, depth int) *jsontree.Value {
	object := jsontree.NewObject()
	var merged []*jsontree.Value
	for i := 0; i+1 < len(n.Content); i += 2 {
		key, value := n.Content[i], r.value(n.Content[i+1], depth+1)
		if r.lines[value] = key.Line; key.Kind == yaml.AliasNode {
			key = key.Alias
		}
		r.spent += len(key.Value)
		switch {
		case key.Kind != yaml.ScalarNode:
			r.faultAt(key.Line, shapeRule, "a key must be text")
		case key.Tag == "!!merge" && value.Is(jsontree.Array):
			merged = append(merged, value.Items()...)
		case key.Tag == "!!merge":
			merged = append(merged, value)
		case object.Has(key.Value):
			r.faultAt(key.Line, shapeRule, "the key %q is already on line %d", key.Value, r.lines[object.Get(key.Value)])
		default:
			object.Set(key.Value, value)
		}
	}
	for _, source := range merged {
		if !source.Is(jsontree.Object) {
			r.fault(source, shapeRule, "<< takes a mapping or a list of them")
		}
		for key, value := range source.Members() {
			if !object.Has(key) {
				object.Set(key, value)
			}
		}
	}
	return object
}

// YAML 1.1's spellings of numbers. The library would apply those of 1.2, in which 1e3 and 0o7 are numbers too.
var numberForms = sync.OnceValues(func() (integer, float *regexp.Regexp) {
	return regexp.MustCompile(`^[-+]?(0b[01_]+|0x[0-9a-fA-F_]+|0[0-7_]*|[1-9][0-9_]*)$`),
		regexp.MustCompile(`^([-+]?[0-9][0-9_]*\.[0-9_]*|\.[0-9][0-9_]*)([eE][-+][0-9]+)?$`)
})

func (r *reader) scalar(n *yaml.Node) *jsontree.Value {
	if n.Style&yaml.TaggedStyle != 0 && n.Tag != "!!str" {
		if !slices.Contains([]string{"!!int", "!!float", "!!bool", "!!null"}, n.Tag) {
			r.faultAt(n.Line, shapeRule, "the tag %s is not supported", n.Tag)
		}
	} else if n.Style != 0 {
		return jsontree.NewString(n.Value)
	}
	switch n.Value {
	case "", "~", "null", "Null", "NULL":
		return jsontree.NewNull()
	case "true", "True", "TRUE", "yes", "Yes", "YES", "on", "On", "ON":
		return jsontree.NewBool(true)
	case "false", "False", "FALSE", "no", "No", "NO", "off", "Off", "OFF":
		return jsontree.NewBool(false)
	}
	integer, float := numberForms()
	digits := strings.ReplaceAll(n.Value, "_", "")
	if len(digits) <= maxDigits && integer.MatchString(n.Value) {
		if whole, ok := new(big.Int).SetString(digits, 0); ok {
			return jsontree.MustParse(whole.String())
		}
	}
	if f, err := strconv.ParseFloat(digits, 64); err == nil && float.MatchString(n.Value) {
		return jsontree.MustParse(pythonNumber(strconv.FormatFloat(f, 'e', -1, 64)))
	}
	return jsontree.NewString(n.Value)
}
