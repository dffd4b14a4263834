package sdkcode

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/dop251/goja/ast"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/suggest"
)

const (
	placeholderStart = "<__PLACEHOLDER_VALUE__"
	placeholderEnd   = "__>"
)

// functionArity has every function, with the most arguments that it takes.
var functionArity = map[string]int{
	"workflow": 3, "node": 1, "trigger": 1, "sticky": 3, "placeholder": 1, "newCredential": 2, "ifElse": 1,
	"switchCase": 1, "merge": 1, "splitInBatches": 2, "nextBatch": 1, "languageModel": 1, "memory": 1, "tool": 1,
	"outputParser": 1, "embedding": 1, "embeddings": 1, "vectorStore": 1, "retriever": 1, "documentLoader": 1,
	"textSplitter": 1, "reranker": 1, "fromAi": 4, "expr": 1, "nodeJson": 2,
}

// invocation is a call of a function or method, with its arguments evaluated.
type invocation struct {
	name string
	at   int
	args []value
}

func (c invocation) arg(i int) value {
	if i < len(c.args) {
		return c.args[i]
	}
	return value{at: c.at}
}

func (in *interpreter) atMost(c invocation, n int) {
	if len(c.args) > n {
		in.fail(c.args[n].at, "Several targets go in one list: [a, b].", "%s() has too many arguments: it takes %d.", c.name, n)
	}
}

func (in *interpreter) call(e *ast.CallExpression) value {
	invoke := func(name *ast.Identifier) invocation {
		return invocation{name.Name.String(), in.at(name), in.list(in.at(name), e.ArgumentList)}
	}
	switch callee := e.Callee.(type) {
	case *ast.Identifier:
		c := invoke(callee)
		return value{in.function(c), c.at}
	case *ast.DotExpression:
		if name, ok := callee.Left.(*ast.Identifier); ok && name.Name == "JSON" && callee.Identifier.Name == "stringify" {
			return in.stringify(invoke(&callee.Identifier))
		}
		receiver := in.eval(callee.Left)
		c := invoke(&callee.Identifier)
		switch data := receiver.data.(type) {
		case *flow:
			return value{in.flowMethod(data, c), c.at}
		case *builder:
			in.builderMethod(data, c)
			return receiver
		default:
			return in.textMethod(receiver, c)
		}
	default:
		in.eval(callee)
		in.fail(in.at(e), "Call it by its name, as in node({...}) or a.to(b).", "This cannot be called.")
		return value{}
	}
}

func (in *interpreter) function(c invocation) any {
	arity, ok := functionArity[c.name]
	if !ok {
		names := slices.Sorted(maps.Keys(functionArity))
		in.fail(c.at, cmp.Or(suggest.DidYouMean(c.name, names), "The functions are "+strings.Join(names, ", ")+"."), "There is no function %q.", c.name)
	}
	in.atMost(c, arity)
	switch c.name {
	case "workflow":
		return in.newBuilder(c)
	case "node", "trigger":
		return in.declare(c, "", false)
	case "ifElse":
		return in.declare(c, ifType, false)
	case "switchCase":
		return in.declare(c, switchType, false)
	case "merge":
		return in.declare(c, mergeType, false)
	case "splitInBatches":
		return in.loop(c)
	case "nextBatch":
		loop := in.flow(c.arg(0)).tail
		in.expect(loop, c, loopType)
		return alone(loop)
	case "sticky":
		return in.sticky(c)
	case "placeholder":
		return jsontree.NewString(placeholderStart + in.str(c.arg(0), "A placeholder's hint") + placeholderEnd)
	case "newCredential":
		reference := newObject()
		reference.set("id", c.arg(1))
		reference.set("name", textValue(c.at, in.str(c.arg(0), "A credential's name")))
		return reference
	case "expr":
		return jsontree.NewString("=" + strings.TrimPrefix(in.str(c.arg(0), "An expression"), "="))
	case "fromAi":
		return jsontree.NewString(in.fromAI(c))
	case "nodeJson":
		return jsontree.NewString(in.nodeJSON(c))
	default:
		return in.declare(c, "", true)
	}
}

func (in *interpreter) textMethod(receiver value, c invocation) value {
	if !receiver.scalar().Is(jsontree.String) || c.name != "trim" && c.name != "repeat" {
		in.fail(c.at, "Strings have trim() and repeat(); join them with + or a template. "+runtimeHint, "There is no method %q on %s.", c.name, receiver.kind())
	}
	text := in.str(receiver, "It")
	if c.name == "trim" {
		in.atMost(c, 0)
		return textValue(receiver.at, strings.TrimSpace(text))
	}
	in.atMost(c, 1)
	count, ok := c.arg(0).scalar().Float()
	if !ok || count < 0 {
		in.fail(c.at, "Write repeat(3).", "repeat() takes a number from 0.")
	}
	times := int(min(count, maxTextBytes+1))
	in.spend(c.at, 0, times*len(text))
	return textValue(receiver.at, strings.Repeat(text, times))
}

func (in *interpreter) stringify(c invocation) value {
	in.atMost(c, 3)
	if !c.arg(1).absent() || c.arg(0).data == nil {
		in.fail(c.at, "Write JSON.stringify(value) or JSON.stringify(value, null, 2).", "JSON.stringify() takes a value and no replacer.")
	}
	data, indent := in.tree(c.arg(0), 0), c.arg(2).scalar().Str()
	if n, ok := c.arg(2).scalar().Int(); ok {
		indent = strings.Repeat(" ", max(0, min(n, 10)))
	}
	if indent == "" {
		return textValue(c.at, data.String())
	}
	indent = strings.ToValidUTF8(indent[:min(len(indent), 10)], "")
	data.Walk(nil, func(path jsontree.Path, _ *jsontree.Value) bool {
		in.spend(c.at, 0, 2*len(path)*len(indent))
		return true
	})
	return textValue(c.at, strings.TrimSuffix(string(data.Indented(indent)), "\n"))
}

type textPatterns struct{ keyGap, identifier, wordStart, acronymEnd, code *regexp.Regexp }

var textSyntax = sync.OnceValue(func() textPatterns {
	return textPatterns{
		keyGap:     regexp.MustCompile(`[^a-zA-Z0-9-]+`),
		identifier: regexp.MustCompile(`^[A-Za-z_$][\w$]*$`),
		wordStart:  regexp.MustCompile(`([a-z])([A-Z])`),
		acronymEnd: regexp.MustCompile(`([A-Z])([A-Z][a-z])`),
		code:       regexp.MustCompile(`(?s)\{\{.*?\}\}`),
	}
})

func quoteWith(mark, text string) string {
	return mark + strings.ReplaceAll(strings.ReplaceAll(text, `\`, `\\`), mark, `\`+mark) + mark
}

func quoteArgument(text string) string {
	for _, mark := range []string{`'`, `"`} {
		if !strings.Contains(text, mark) {
			return quoteWith(mark, text)
		}
	}
	return quoteWith("`", text)
}

func (in *interpreter) fromAI(c invocation) string {
	key := strings.Trim(textSyntax().keyGap.ReplaceAllString(in.str(c.arg(0), "A key"), "_"), "_")
	args := []string{quoteArgument(cmp.Or(key[:min(len(key), 64)], "param")), "''", "'string'", ""}
	count := 1
	for i := 1; i < len(args); i++ {
		switch arg := c.arg(i); {
		case arg.data == nil, i == 2 && arg.scalar().Str() == "string":
		case i < 3 || arg.scalar().Is(jsontree.String):
			args[i] = quoteArgument(in.str(arg, "A description or type"))
			count = i + 1
		default:
			args[i] = in.tree(arg, 0).String()
			count = i + 1
		}
	}
	return "={{ /*n8n-auto-generated-fromAI-override*/ $fromAI(" + strings.Join(args[:count], ", ") + ") }}"
}

func (in *interpreter) nodeJSON(c invocation) string {
	name := c.arg(0)
	if f, ok := name.data.(*flow); ok {
		name = textValue(name.at, f.tail.name)
	}
	var out strings.Builder
	out.WriteString("={{ $(" + quoteWith("'", in.str(name, "A node's name")) + ").item.json")
	var keys []string
	if list, ok := c.arg(1).data.([]value); ok {
		in.spend(c.at, len(list), 0)
		for _, key := range list {
			keys = append(keys, in.str(key, "A key"))
		}
	} else {
		path := in.str(c.arg(1), "A path")
		in.spend(c.at, strings.Count(path, "."), 0)
		keys = strings.Split(path, ".")
	}
	if len(keys) == 0 {
		keys = []string{""}
	}
	for _, key := range keys {
		key = strings.TrimSpace(key)
		switch {
		case key == "":
			in.fail(c.at, "Write nodeJson(node, 'a.b').", "The path has an empty part.")
		case textSyntax().identifier.MatchString(key):
			out.WriteString("." + key)
		default:
			out.WriteString("[" + jsontree.NewString(key).String() + "]")
		}
	}
	return out.String() + " }}"
}
