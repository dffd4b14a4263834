package mcpserver

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
)

const (
	// maxListedTools is what Cursor passes on to a model. The other hosts take more.
	maxListedTools = 40
	// maxListBytes leaves 300 bytes of a 25 KB answer to the JSON-RPC envelope.
	maxListBytes = 24_700
)

// usage says how often agents need a tool. A list that is too long gives up the least used first.
type usage int

const (
	// everyday tools are always listed by their own names.
	everyday usage = iota
	// frequent tools give up their entries only in the longest lists.
	frequent
	occasional
	seldom
)

// toolList is the answer to tools/list, with the entries written as they were measured.
type toolList struct {
	*mcp.ListToolsResult
	Tools *jsontree.Value `json:"tools"`
}

// entry is a tool with its part of a list.
type entry struct {
	tool       *Tool
	definition *jsontree.Value
}

// undescribed is what the SDK is told of a tool. It would encode and decode a real schema twice at every start,
// though only a list needs one: the adapter checks the arguments.
func undescribed(t *Tool) *mcp.Tool {
	return &mcp.Tool{Name: t.Name, InputSchema: json.RawMessage(`{"type":"object"}`)}
}

// describeListed puts the tools' real definitions into a list.
func (s *Server) describeListed(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		result, err := next(ctx, method, request)
		list, isList := result.(*mcp.ListToolsResult)
		if err != nil || !isList {
			return result, err
		}
		for i, listed := range list.Tools {
			list.Tools[i] = s.definitionOf(find(s.offered, listed.Name))
		}
		return list, nil
	}
}

// keepListSmall makes the list of tools fit every host's limits.
func (s *Server) keepListSmall(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		result, err := next(ctx, method, request)
		list, isList := result.(*mcp.ListToolsResult)
		if err != nil || !isList {
			return result, err
		}
		var entries []entry
		for _, definition := range list.Tools {
			entries = append(entries, entryOf(find(s.offered, definition.Name), definition))
		}
		return toolList{list, s.shorten(entries)}, nil
	}
}

func entryOf(t *Tool, definition *mcp.Tool) entry {
	schema, _ := definition.InputSchema.(*jsontree.Value) // Tool.definition makes no other
	tree := jsontree.NewObject().
		Set("name", jsontree.NewString(definition.Name)).
		Set("description", jsontree.NewString(definition.Description)).
		Set("inputSchema", schema.Clone()).
		Set("annotations", hintsOf(definition.Annotations))
	if definition.Meta != nil {
		meta, _ := jsontree.From(definition.Meta) // it holds only strings
		tree.Set("_meta", meta)
	}
	return entry{t, tree}
}

// hintsOf leaves out two hints that say nothing: that a change is not read-only, and whether a call is idempotent,
// which by MCP's defaults a read is and a change is not. The SDK would write both for every tool.
func hintsOf(a *mcp.ToolAnnotations) *jsontree.Value {
	hints := jsontree.NewObject()
	if a.ReadOnlyHint {
		hints.Set("readOnlyHint", jsontree.NewBool(true))
	} else {
		hints.Set("destructiveHint", jsontree.NewBool(*a.DestructiveHint))
	}
	return hints.Set("openWorldHint", jsontree.NewBool(*a.OpenWorldHint))
}

// shorten cuts a list down until it is within the limits, and no further. First the rare arguments are left out.
// Then tools give up their own entries, one by one, and are named in that of a proxy.
func (s *Server) shorten(entries []entry) *jsontree.Value {
	list := s.fold(entries, nil)
	if fits(list) {
		return list
	}
	for _, e := range entries {
		e.dropRareArguments()
	}
	leaving := s.leastUsedFirst(entries)
	for count := range len(leaving) + 1 {
		list = s.fold(entries, leaving[:count])
		if fits(list) {
			break
		}
	}
	return list
}

func fits(list *jsontree.Value) bool {
	return list.Len() <= maxListedTools && len(list.Bytes()) <= maxListBytes
}

func (e entry) dropRareArguments() {
	var drop func(schema *jsontree.Value)
	drop = func(schema *jsontree.Value) {
		for _, name := range e.tool.RareArguments {
			if schema.Get("properties").Has(name) {
				schema.Get("properties").Delete(name)
			}
		}
		for _, inner := range schema.Get("properties").Members() {
			drop(inner)
		}
	}
	drop(e.definition.Get("inputSchema"))
}

// leastUsedFirst returns the tools that may give up their entries. Of equally used ones, the last in the manual goes first.
func (s *Server) leastUsedFirst(entries []entry) []*Tool {
	var tools []*Tool
	for _, t := range slices.Backward(s.offered) {
		if t.Usage != everyday && slices.ContainsFunc(entries, func(e entry) bool { return e.tool == t }) {
			tools = append(tools, t)
		}
	}
	slices.SortStableFunc(tools, func(a, b *Tool) int { return cmp.Compare(b.Usage, a.Usage) })
	return tools
}

// fold lists the entries, with proxies in place of the folded tools.
func (s *Server) fold(entries []entry, folded []*Tool) *jsontree.Value {
	list := jsontree.NewArray()
	for _, e := range entries {
		if !slices.Contains(folded, e.tool) {
			list.Append(e.definition)
		}
	}
	for _, proxy := range proxies {
		names := jsontree.NewArray()
		for _, e := range entries {
			if slices.Contains(folded, e.tool) && proxy.standsFor(e.tool) {
				names.Append(jsontree.NewString(e.tool.Name))
			}
		}
		if names.Len() > 0 && !s.whollySwitchedOff(proxy) {
			e := entryOf(proxy, s.definitionOf(proxy))
			e.definition.Get("inputSchema", "properties", "tool").Set("enum", names)
			list.Append(e.definition)
		}
	}
	return list
}

// definitionOf adds the argument environment for a caller who has a choice.
func (s *Server) definitionOf(t *Tool) *mcp.Tool {
	definition := t.definition()
	if schema, ok := definition.InputSchema.(*jsontree.Value); ok && t.usesEnvironment() && len(unarchived(s.environments)) > 1 {
		// It has no enum, so that an environment can be added while a host keeps the list of tools.
		schema.Get("properties").Set(environmentArgument, stringSchema())
		schema.Ensure("required", jsontree.Array).Append(jsontree.NewString(environmentArgument))
	}
	return definition
}
