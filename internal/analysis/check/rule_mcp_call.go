package check

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/suggest"
	"github.com/sluice-mcp/sluice/internal/format/registry"
	"github.com/sluice-mcp/sluice/internal/model/catalog"
	"github.com/sluice-mcp/sluice/internal/model/redact"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
)

// Tools holds the definitions of the gateway's tools, by server and tool.
type Tools = map[string]map[string]*jsontree.Value

const (
	gatewayNodeType = "n8n-nodes-sluice.sluice"
	maxMisfits      = 10
)

var mcpCall = &Rule{
	Code: "mcp-call", Severity: Error, Area: Nodes,
	Doc: "A call through the MCP gateway fails if the server offers no such tool, or the arguments miss the tool's schema. " +
		"The Sluice node and n8n's MCP Client are checked against the pinned definitions. A server without pins, or an expression, gives no finding.",
	anyNode: func(p *pass, n *node) {
		call := gatewayCallOf(n)
		name := call.tool.Str()
		if call.server == "" || name == "" || catalog.IsExpression(call.tool) || n.Disabled() || p.options.Tools == nil {
			return
		}
		tools, known := p.options.Tools()[call.server]
		switch {
		case !known:
		case tools[name] == nil:
			p.report(n, call.toolPath, "The MCP server %s offers no tool %s.", quote(call.server), quote(name)).
				advise("%s", cmp.Or(suggest.DidYouMean(name, slices.Sorted(maps.Keys(tools))), "It may be missing from the allow-list, or wait for a person to accept it."))
		case call.arguments.Is(jsontree.Object) && tools[name].Has("inputSchema"):
			call.reportMisfits(p, n, tools[name].Get("inputSchema"))
		}
	},
}

// gatewayCall is what a node asks of a gateway server. Its server is "" for any other node.
type gatewayCall struct {
	server string
	// arguments is nil if only a run can tell.
	tool, arguments         *jsontree.Value
	toolPath, argumentsPath jsontree.Path
	// mapped is set for the fields of a resource mapper, which n8n converts to the schema's types.
	mapped bool
	// evaluated is set where n8n evaluates expressions inside the arguments.
	evaluated bool
}

func gatewayCallOf(n *node) (call gatewayCall) {
	params := n.Parameters()
	switch n.Type() {
	case gatewayNodeType, gatewayNodeType + "Tool":
		if cmp.Or(params.Get("operation").Str(), "callTool") != "callTool" {
			return call
		}
		call.server = params.Get("server").Str()
		call.tool = params.Get("toolName")
		call.toolPath = jsontree.Keys("parameters", "toolName")
		call.take(cmp.Or(params.Get("toolArguments"), jsontree.NewObject()), "toolArguments")
	case workflow.LangChainPrefix + "mcpClient":
		call.server = serverAt(params.Get("endpointUrl").Str())
		call.toolPath = jsontree.Keys("parameters", "tool")
		call.tool = cmp.Or(params.Get("tool", "value"), params.Get("tool"))
		mode := cmp.Or(params.Get("inputMode").Str(), "manual")
		mapper := params.Get("parameters")
		if mode == "json" {
			call.take(params.Get("jsonInput"), "jsonInput")
		} else if mode == "manual" && mapper.Get("mappingMode").Str() == "defineBelow" {
			call.mapped = true
			call.take(mapper.Get("value"), "parameters", "value")
		}
	}
	return call
}

// take reads the arguments, which are an object or its JSON text.
func (c *gatewayCall) take(value *jsontree.Value, keys ...string) {
	c.argumentsPath = jsontree.Keys(append([]string{"parameters"}, keys...)...)
	c.evaluated = value.Is(jsontree.Object)
	if c.evaluated {
		c.arguments = value
	} else {
		c.arguments, _ = jsontree.ParseText(value.Str()) // nil for an expression; broken JSON is another rule's
	}
}

func serverAt(endpoint string) string {
	u, err := url.Parse(endpoint)
	if err != nil {
		return ""
	}
	_, server, _ := strings.Cut(strings.TrimSuffix(u.Path, "/"), "/mcp/servers/")
	return server
}

func (c *gatewayCall) reportMisfits(p *pass, n *node, schema *jsontree.Value) {
	unknown := c.unknownPlaces()
	count := 0
	for _, v := range (&registry.Entry{InputSchema: schema}).Validate(c.arguments) {
		aboutKey := v.Code == "REQUIRED" || v.Code == "ADDITIONAL_PROPERTY"
		if v.Code == "SCHEMA" || !aboutKey && unknown[v.Path] || c.mapped && v.Code == "TYPE" {
			continue
		}
		count++
		if count > maxMisfits {
			return
		}
		// A server need not enforce a format, and an unknown value may decide which part of the schema applies.
		p.report(n, c.argumentsPath, "The arguments of %s miss its schema at %s: %s.", quote(c.tool.Str()), quote(cmp.Or(v.Path, "/")), v.Message).
			warnIf(v.Code == "FORMAT" || c.mapped && !aboutKey || len(unknown) > 0 && strings.Contains(schema.String(), `"if":`))
	}
}

// unknownPlaces are the JSON Pointers of the values that only a run can tell or that are hidden, and of what holds them.
func (c *gatewayCall) unknownPlaces() map[string]bool {
	places := map[string]bool{}
	escape := strings.NewReplacer("~", "~0", "/", "~1")
	c.arguments.Walk(nil, func(path jsontree.Path, v *jsontree.Value) bool {
		if v.Is(jsontree.String) && (c.evaluated && catalog.IsExpression(v) || redact.HasPlaceholder(v)) {
			pointer := ""
			places[pointer] = true
			for _, step := range path {
				pointer += "/" + escape.Replace(step.Key)
				places[pointer] = true
			}
		}
		return true
	})
	return places
}
