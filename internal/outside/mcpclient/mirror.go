package mcpclient

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/httpheader"
	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/problem"
)

// From MCP 2026-07-28 on, a tool's schema can mark arguments that a client repeats in HTTP headers, for proxies to
// route by. The rules are those of the specification's "Custom Headers from Tool Parameters". The SDK has them too,
// but only inside its own sessions.

const (
	mirrorKeyword = "x-mcp-header"
	mirrorPrefix  = "Mcp-Param-"
	// A value that a header cannot hold as it is goes between these marks, in Base64.
	encodedStart, encodedEnd = "=?base64?", "?="
	maxSafeInteger           = 1<<53 - 1
)

// mirror is an argument that is repeated in a header.
type mirror struct {
	header string
	path   []string
}

// mirrorsOf reads a tool's marks. One that breaks a rule makes the whole definition invalid.
func mirrorsOf(tool *jsontree.Value) ([]mirror, error) {
	var mirrors []mirror
	var err error
	taken := map[string]bool{}
	// The path is nil where a schema is reached through anything but properties.
	var visit func(schema *jsontree.Value, path []string)
	visit = func(schema *jsontree.Value, path []string) {
		for _, item := range schema.Items() {
			visit(item, nil)
		}
		for keyword, value := range schema.Members() {
			switch keyword {
			case mirrorKeyword:
				m := mirror{http.CanonicalHeaderKey(mirrorPrefix + value.Str()), path}
				err = cmp.Or(err, m.check(schema, taken))
				taken[m.header] = true
				mirrors = append(mirrors, m)
			case "properties", "patternProperties", "dependentSchemas", "$defs", "definitions":
				for name, inner := range value.Members() {
					if keyword == "properties" && path != nil {
						visit(inner, append(slices.Clone(path), name))
					} else {
						visit(inner, nil)
					}
				}
			case "const", "default", "enum", "examples": // these hold data
			default:
				visit(value, nil)
			}
		}
	}
	visit(tool.Get("inputSchema"), []string{})
	if err != nil {
		return nil, err
	}
	return mirrors, nil
}

func (m mirror) check(schema *jsontree.Value, taken map[string]bool) error {
	kinds := []string{schema.Get("type").Str()}
	if schema.Get("type").Is(jsontree.Array) {
		kinds = slices.DeleteFunc(schema.Get("type").Strings(), func(kind string) bool { return kind == "null" })
	}
	switch {
	case len(m.path) == 0:
		return errors.New("an x-mcp-header is not on a property that is reached through properties alone")
	case !httpheader.IsName(schema.Get(mirrorKeyword).Str()):
		return errors.New("an x-mcp-header is not a header's name")
	case len(kinds) != 1 || !slices.Contains([]string{"string", "integer", "boolean"}, kinds[0]):
		return errors.New("an x-mcp-header is not on a string, an integer or a boolean")
	case taken[m.header]:
		return errors.New("two x-mcp-header have one name")
	}
	return nil
}

// text is a given argument as its header spells it, before any encoding.
func (m mirror) text(argument *jsontree.Value) (string, error) {
	if argument.Is(jsontree.String) {
		return argument.Str(), nil
	}
	if argument.Is(jsontree.Bool) {
		return strconv.FormatBool(argument.True()), nil
	}
	if number, ok := argument.Float(); ok && number == math.Trunc(number) && math.Abs(number) <= maxSafeInteger {
		return strconv.FormatInt(int64(number), 10), nil
	}
	return "", fmt.Errorf("the argument %.100q is repeated in a header, so it must be a string, a boolean or an integer below 2^53", strings.Join(m.path, "."))
}

func encodeHeader(text string) string {
	unprintable := strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' })
	looksEncoded := strings.HasPrefix(text, encodedStart) && strings.HasSuffix(text, encodedEnd)
	if unprintable || looksEncoded || strings.TrimSpace(text) != text {
		return encodedStart + base64.StdEncoding.EncodeToString([]byte(text)) + encodedEnd
	}
	return text
}

// HeaderText returns what a header such as Mcp-Name says. It is not ok if that is missing, repeated or malformed.
func HeaderText(header http.Header, name string) (text string, ok bool) {
	lines := header.Values(name)
	if len(lines) != 1 || strings.ContainsFunc(lines[0], func(r rune) bool { return r > '~' }) {
		return "", false
	}
	rest, starts := strings.CutPrefix(lines[0], encodedStart)
	encoded, ends := strings.CutSuffix(rest, encodedEnd)
	if !starts || !ends {
		return lines[0], true
	}
	decoded, err := base64.StdEncoding.DecodeString(encoded)
	return string(decoded), err == nil
}

// CheckMirrors is the server's side: it says where a request's headers differ from the arguments that they repeat.
func CheckMirrors(header http.Header, tool, arguments *jsontree.Value) error {
	mirrors, _ := mirrorsOf(tool) // invalid marks bind nobody
	for _, m := range mirrors {
		argument := arguments.Get(m.path...)
		if argument.Absent() {
			if len(header.Values(m.header)) > 0 {
				return fmt.Errorf("the header %s has no argument to go with it", m.header)
			}
			continue
		}
		want, err := m.text(argument)
		if err != nil {
			return err
		}
		got, ok := HeaderText(header, m.header)
		if number, err := jsontree.ParseText(got); err == nil && number.Is(jsontree.Number) && argument.Is(jsontree.Number) {
			got, _ = m.text(number) // 42.0 is 42
		}
		if !ok || got != want {
			return fmt.Errorf("the header %s is missing or differs from its argument", m.header)
		}
	}
	return nil
}

// MustMirror reports whether the server counts on the headers, so that a call needs its tool's definition.
func (s *Session) MustMirror() bool { return s.meta != nil && s.child == nil }

// Unusable says why a tool cannot be called on this connection, or is nil.
func (s *Session) Unusable(tool *jsontree.Value) error {
	if !s.MustMirror() {
		return nil
	}
	_, err := mirrorsOf(tool)
	return err
}

// mirrorsKey holds, in a request's context, the headers that repeat its arguments.
type mirrorsKey struct{}

// CallTool is Request for tools/call, given the tool's entry in the server's list, or nil.
// A server of an earlier revision gets the headers too, as far as they can be made, since its proxy may be newer.
func (s *Session) CallTool(ctx context.Context, tool, params *jsontree.Value) (*jsontree.Value, error) {
	mirrors, err := mirrorsOf(tool)
	header := http.Header{}
	for _, m := range mirrors {
		argument := params.Get("arguments").Get(m.path...)
		if argument.Absent() {
			continue
		}
		if text, unfit := m.text(argument); unfit != nil {
			err = unfit
		} else {
			header.Set(m.header, encodeHeader(text))
		}
	}
	if err != nil && s.MustMirror() {
		return nil, unsentError{problem.New(problem.InvalidArguments, "nothing was sent: %w", err)}
	}
	return s.Request(context.WithValue(ctx, mirrorsKey{}, header), "tools/call", params)
}
