package exposure

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/token"

	"github.com/sluice-mcp/sluice/internal/base/js"
	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/lazy"
	"github.com/sluice-mcp/sluice/internal/model/catalog"
	"github.com/sluice-mcp/sluice/internal/model/nodefacts"
)

func (g *graph) sinks() (sinks []Sink) {
	for _, n := range g.nodes {
		if n.Config == nil || n.Disabled() {
			continue
		}
		if statement := n.SQLParameter(); statement != nil {
			sinks = append(sinks, n.spliceSink(SQL, statement)...)
		}
		if n.RunsCommands() {
			sinks = append(sinks, n.spliceSink(Command, n.Config.Root.Param("command"))...)
		}
		sinks = append(sinks, n.hostSink()...)
		sinks = append(sinks, n.agentSink()...)
		sinks = append(sinks, n.sinksOfCall()...)
	}
	return sinks
}

func (n *node) spliceSink(harm Harm, param *catalog.Param) []Sink {
	if param == nil || !catalog.IsExpression(param.Value) && !param.ResolvesBraces() {
		return nil
	}
	template := js.ParseTemplate(strings.TrimPrefix(param.Value.Str(), "="))
	reads := templateReads(template)
	if len(reads) == 0 {
		return nil
	}
	// One expression that joins text and data splices as much as a template does.
	spliced := !template.Single || len(piecesOf(template.Parts[0].Script.Expression())) > 1
	return []Sink{{Harm: harm, Node: n.Name(), Parameter: param.Path(), Spliced: spliced, Sources: n.trace(reads)}}
}

func (n *node) hostSink() []Sink {
	param := cmp.Or(n.Config.Root.Param("url"), n.Config.Root.Param("endpoint"))
	if param == nil || !catalog.IsComputed(param.Value) {
		return nil
	}
	// Other nodes hand an address to their service, which is the one that fetches it.
	if n.Rehearsal() != nodefacts.Requests && !n.MakesAnyRequest() {
		return nil
	}
	sources := n.trace(hostReads(param.Value.Str()[1:]))
	if len(sources) == 0 {
		return nil
	}
	return []Sink{{Harm: Host, Node: n.Name(), Parameter: param.Path(), Sources: sources}}
}

// pastHost matches the start of an address after which nothing can change the host.
var pastHost = lazy.Regexp(`^\s*(\w+://)?[^/?#]*[^/?#:][/?#]`)

// hostReads returns the reads in an address that come before the end of its host.
func hostReads(address string) (reads []read) {
	written, _, _ := strings.Cut(address, "{{")
	if pastHost().MatchString(written) {
		return nil
	}
	written, at := "", 0
	for _, part := range js.ParseTemplate(address).Parts {
		written += address[at:max(at, part.Offset-len("{{"))]
		at = min(part.Offset+len(part.Source)+len("}}"), len(address))
		if part.Script == nil {
			continue
		}
		for _, piece := range piecesOf(part.Script.Expression()) {
			if pastHost().MatchString(written) {
				return reads
			}
			if piece.value == nil {
				written += piece.text
				continue
			}
			written += "x"
			for _, r := range scriptReads(part.Script, piece.value) {
				r.hostOnly = true
				reads = append(reads, r)
			}
		}
	}
	return reads
}

// piece is fixed text, or else a value.
type piece struct {
	text  string
	value ast.Expression
}

// piecesOf takes apart text that is joined with + or in a template literal.
func piecesOf(e ast.Expression) (pieces []piece) {
	if text, fixed := js.StringValue(e); fixed || e == nil {
		return []piece{{text: text}}
	}
	switch e := e.(type) {
	case *ast.BinaryExpression:
		if e.Operator == token.PLUS {
			return append(piecesOf(e.Left), piecesOf(e.Right)...)
		}
	case *ast.TemplateLiteral:
		for i, element := range e.Elements {
			pieces = append(pieces, piece{text: element.Parsed.String()})
			if i < len(e.Expressions) {
				pieces = append(pieces, piece{value: e.Expressions[i]})
			}
		}
		return pieces
	}
	return []piece{{value: e}}
}

func (n *node) agentSink() []Sink {
	if !n.AsksModel() || n.IsTrigger() {
		return nil
	}
	n.graph.link()
	// An agent that is another's tool counts with that one.
	if len(n.hosts) > 0 {
		return nil
	}
	writers := slices.DeleteFunc(n.allTools(), func(tool *node) bool { return !tool.changesSomething() })
	if len(writers) == 0 {
		return nil
	}
	sources := n.search(step{n, field{}})
	if len(sources) == 0 {
		return nil
	}
	plain := slices.IndexFunc(writers, func(tool *node) bool { return !tool.MakesAnyRequest() || tool.Value("method").Str() != "POST" })
	return []Sink{{
		Harm: Agent, Node: n.Name(), Parameter: jsontree.Keys("parameters"), Sources: sources,
		Tool: writers[max(plain, 0)].Name(), OnlyPosts: plain < 0,
	}}
}

// sinksOfCall returns the sinks of a sub-workflow that the node's call brings outside text to.
func (n *node) sinksOfCall() (sinks []Sink) {
	inner := n.called()
	if inner == nil {
		return nil
	}
	for _, sink := range inner.sinks() {
		if len(sink.Sources) > 0 {
			sink.Inside = slices.Insert(sink.Inside, 0, sink.Node)
			sink.Node = n.Name()
			sink.Parameter = jsontree.Keys("parameters", "workflowId")
			sinks = append(sinks, sink)
		}
	}
	return sinks
}
