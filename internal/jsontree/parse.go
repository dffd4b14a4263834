package jsontree

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// MaxDepth is the deepest nesting that Parse accepts.
const MaxDepth = 200

// SyntaxError says where and why JSON could not be read.
type SyntaxError struct {
	Offset, Line, Column int
	Cause                string
}

func (e *SyntaxError) Error() string {
	return fmt.Sprintf("line %d, column %d: %s", e.Line, e.Column, e.Cause)
}

// Position turns a byte offset into a line and a column in characters, both from 1.
func Position(data []byte, offset int) (line, column int) {
	before := data[:min(offset, len(data))]
	start := bytes.LastIndexByte(before, '\n') + 1
	return bytes.Count(before, []byte{'\n'}) + 1, utf8.RuneCount(before[start:]) + 1
}

// Parse reads exactly one JSON value. A repeated key is an error, since one of its values would be lost.
// Any error is a *SyntaxError.
func Parse(data []byte) (*Value, error) {
	p := parser{
		src: string(data),
		// The parser checks both itself: it keeps half surrogates, and its key index finds repeats for free.
		dec: jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)),
	}
	v, err := p.document()
	if err == nil {
		return v, nil
	}
	syntax := p.describe(err)
	syntax.Line, syntax.Column = Position(data, syntax.Offset)
	return nil, syntax
}

// MustParse is Parse for JSON that is part of the program.
func MustParse(text string) *Value {
	v, err := Parse([]byte(text))
	if err != nil {
		panic(err)
	}
	return v
}

type parser struct {
	src string
	dec *jsontext.Decoder
	// Values come from slabs, and children wait on stacks until their count is known: few allocations.
	slab  []Value
	items []*Value
	keys  []string
}

func (p *parser) document() (*Value, error) {
	if !utf8.ValidString(p.src) {
		valid := 0
		for r, size := utf8.DecodeRuneInString(p.src); r != utf8.RuneError || size > 1; r, size = utf8.DecodeRuneInString(p.src[valid:]) {
			valid += size
		}
		return nil, &SyntaxError{Offset: valid, Cause: "the text is not UTF-8; save it as UTF-8"}
	}
	v, err := p.value(1)
	if err != nil {
		return nil, err
	}
	if rest := strings.TrimLeft(p.src[p.dec.InputOffset():], " \t\r\n"); rest != "" {
		return nil, &SyntaxError{Offset: len(p.src) - len(rest), Cause: "more text follows the JSON value"}
	}
	return v, nil
}

func (p *parser) describe(err error) *SyntaxError {
	if syntax, ok := errors.AsType[*SyntaxError](err); ok {
		return syntax
	}
	if errors.Is(err, io.EOF) {
		return &SyntaxError{Offset: len(p.src), Cause: "the text is empty"}
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return &SyntaxError{Offset: len(p.src), Cause: "the text ends before the JSON is complete"}
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return &SyntaxError{Offset: int(syntax.ByteOffset), Cause: syntax.Err.Error()}
	}
	return &SyntaxError{Offset: int(p.dec.InputOffset()), Cause: err.Error()}
}

func (p *parser) value(depth int) (*Value, error) {
	if len(p.slab) == 0 {
		p.slab = make([]Value, min(128, (len(p.src)-int(p.dec.InputOffset()))/16+1))
	}
	v := &p.slab[0]
	p.slab = p.slab[1:]
	if kind := p.dec.PeekKind(); kind == '{' || kind == '[' {
		return v, p.container(v, kind == '{', depth)
	}
	return v, p.scalar(v)
}

func (p *parser) scalar(v *Value) error {
	raw, err := p.dec.ReadValue()
	if err != nil {
		return err
	}
	end := int(p.dec.InputOffset())
	source := p.src[end-len(raw) : end]
	v.offset = int32(end - len(raw)) //nolint:gosec // inputs are capped far below 2 GiB
	switch source[0] {
	case 'n':
		v.kind = Null
	case 't', 'f':
		v.kind, v.text = Bool, source
	case '"':
		v.kind, v.text = String, source[1:len(source)-1]
		if strings.IndexByte(source, '\\') >= 0 {
			text, err := jsontext.AppendUnquote(make([]byte, 0, len(raw)), raw)
			if err != nil {
				v.rare = &rare{quoted: source}
			}
			v.text = string(text)
		}
	default:
		v.kind, v.text = Number, source
	}
	return nil
}

func (p *parser) container(v *Value, object bool, depth int) error {
	if _, err := p.dec.ReadToken(); err != nil {
		return err
	}
	v.kind, v.offset = Array, int32(p.dec.InputOffset()-1) //nolint:gosec // as above
	if depth > MaxDepth {
		return &SyntaxError{Offset: v.Offset(), Cause: fmt.Sprintf("nested deeper than the limit of %d levels", MaxDepth)}
	}
	firstItem, firstKey := len(p.items), len(p.keys)
	for kind := p.dec.PeekKind(); kind != '}' && kind != ']'; kind = p.dec.PeekKind() {
		if object {
			var key Value
			if err := p.scalar(&key); err != nil {
				return err
			}
			p.keys = append(p.keys, key.text)
			if key.rare != nil {
				if v.rare == nil {
					v.rare = &rare{quotedKeys: map[string]string{}}
				}
				v.rare.quotedKeys[key.text] = key.rare.quoted
			}
		}
		item, err := p.value(depth + 1)
		if err != nil {
			return err
		}
		p.items = append(p.items, item)
	}
	if _, err := p.dec.ReadToken(); err != nil {
		return err
	}
	v.items, p.items = slices.Clone(p.items[firstItem:]), p.items[:firstItem]
	if !object {
		return nil
	}
	v.kind, v.keys, p.keys = Object, slices.Clone(p.keys[firstKey:]), p.keys[:firstKey]
	v.reindex()
	return v.repeatedKey()
}

func (v *Value) repeatedKey() error {
	if v.indexed() && len(v.rare.index) == len(v.keys) {
		return nil
	}
	for i, key := range v.keys {
		if other := v.find(key); other != i {
			return &SyntaxError{Offset: v.items[max(i, other)].Offset(), Cause: fmt.Sprintf("the key %q appears twice in one object", key)}
		}
	}
	return nil
}

// UnmarshalJSON lets a Value be a field of a typed struct.
func (v *Value) UnmarshalJSON(data []byte) error {
	parsed, err := Parse(data)
	if err != nil {
		return err
	}
	*v = *parsed
	return nil
}
