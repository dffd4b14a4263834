package sdkcode

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/model/nodefacts"
)

const maxAttachedInput = 100

// declare writes a node's constant, after those of its sub-nodes.
func (g *generator) declare(v *vertex) {
	if v.isDeclared {
		return
	}
	v.isDeclared = true
	for _, a := range v.attached {
		g.declare(a.from)
	}
	g.out.WriteString("const " + v.variable + " = " + g.construct(v) + ";\n\n")
}

func (g *generator) construct(v *vertex) string {
	if note := g.note(v); note != "" {
		return note
	}
	config := &layout{open: "{", shut: "}", tall: true}
	config.add("name", atom(quoted(v.Name())))
	if v.Parameters().Len() > 0 {
		config.add("parameters", g.literal(v.Parameters(), true))
		if wouldBeMended(v.Node) {
			config.add(verbatimKey, atom(quoted(v.Name())))
		}
	}
	if len(v.attached) > 0 {
		config.add("subnodes", subnodesOf(v))
	}
	// What a reviewer can skip comes last.
	last := []string{"position", "id", "webhookId"}
	rest := without(v.JSON(), append(last, "name", "type", "typeVersion", "parameters")...)
	for _, key := range append(slices.Sorted(slices.Values(rest.Keys())), last...) {
		if value := v.JSON().Get(key); !value.Absent() {
			config.add(key, g.literal(value, false))
		}
	}
	if pinned := g.wf.JSON().Get("pinData", v.Name()); !pinned.Absent() {
		config.add("pinData", g.literal(pinned, false))
	}
	call := &layout{open: "{", shut: "}", tall: true}
	call.add("type", atom(quoted(v.Type())))
	if version := v.JSON().Get("typeVersion"); !version.Absent() {
		call.add("version", g.literal(version, false))
	}
	call.add("config", config)
	return g.use(g.functionFor(v)) + "(" + call.format(0) + ")"
}

func (g *generator) functionFor(v *vertex) string {
	if i := slices.IndexFunc(attachments, func(kind attachment) bool { return kind.link == v.role }); i >= 0 && !v.named {
		return attachments[i].function
	}
	if g.isTrigger(v) {
		return "trigger"
	}
	return "node"
}

func (g *generator) isTrigger(v *vertex) bool {
	facts, _ := nodefacts.Load(g.cat, v.Node) // a description that cannot be read is as good as none
	return facts.IsTrigger()
}

// note spells a sticky note, or returns "" if the node has more to it than sticky takes.
func (g *generator) note(v *vertex) string {
	version, _ := v.Version()
	content, looks := v.Parameters().Get("content"), without(v.Parameters(), "content")
	if !v.IsNote() || g.plain || version != 1 || !content.Is(jsontree.String) || v.inputs+len(v.next)+len(v.attached) > 0 ||
		without(looks, "color", "width", "height").Len()+without(v.JSON(), "id", "name", "type", "typeVersion", "position", "parameters").Len() > 0 {
		return ""
	}
	config := v.JSON().Pick("name")
	for _, key := range []string{"color", "width", "height"} {
		config.Set(key, looks.Get(key))
	}
	config.Set("position", v.JSON().Get("position")).Set("id", v.JSON().Get("id"))
	return g.use("sticky") + "(" + quoted(content.Str()) + ", [], " + g.literal(config, false).format(0) + ")"
}

func subnodesOf(v *vertex) *layout {
	subnodes := &layout{open: "{", shut: "}"}
	for _, kind := range attachments {
		var inputs []*layout
		for _, a := range v.attached {
			if a.Type != kind.link {
				continue
			}
			for len(inputs) <= a.Input {
				inputs = append(inputs, &layout{open: "[", shut: "]"})
			}
			inputs[a.Input].add("", atom(a.from.variable))
		}
		if len(inputs) > 0 {
			subnodes.add(kind.key, kind.spell(inputs))
		}
	}
	return subnodes
}

// spell lists the sub-nodes of each input. In a flat list of models each has an input of its own; in any other they share one.
func (kind attachment) spell(inputs []*layout) *layout {
	single := !slices.ContainsFunc(inputs, func(input *layout) bool { return len(input.parts) != 1 })
	switch {
	case len(inputs) == 1 && single && kind.key != "tools":
		return inputs[0].parts[0]
	case len(inputs) == 1 && kind.key != "model":
		return inputs[0]
	}
	list := &layout{open: "[", shut: "]"}
	for _, input := range inputs {
		if single && kind.key == "model" {
			input = input.parts[0]
		}
		list.add("", input)
	}
	return list
}

// takenWords cannot name a constant: JavaScript's and TypeScript's own, the globals that n8n refuses, and the language's functions.
const takenWords = ` arguments await break case catch class const constructor continue debugger default delete do else enum eval export extends
 false finally for function if implements import in instanceof interface let new null package private protected prototype public return
 static super switch this throw true try typeof undefined var void while with yield async
 clearImmediate clearInterval clearTimeout console document exports fetch global globalThis module process queueMicrotask require
 setImmediate setInterval setTimeout structuredClone window
 documentLoader embedding embeddings expr fromAi ifElse languageModel memory merge newCredential nextBatch node nodeJson outputParser
 placeholder reranker retriever splitInBatches sticky switchCase textSplitter tool trigger vectorStore workflow `

const maxVariableBytes = 40

// variableFor turns "Send HTTP request" into sendHttpRequest.
func (g *generator) variableFor(title string) string {
	name := ""
	for _, word := range strings.FieldsFunc(strings.ReplaceAll(title, "'", ""), func(r rune) bool {
		return (r < '0' || r > '9') && (!unicode.IsLetter(r) || r > 0xd7a3 || unicode.Is(unicode.Pattern_Syntax, r))
	}) {
		if name != "" && len(name)+len(word) > maxVariableBytes {
			break
		}
		if word == strings.ToUpper(word) {
			word = strings.ToLower(word)
		}
		letters := []rune(word)
		letters[0] = unicode.ToUpper(letters[0])
		if name == "" {
			letters[0] = unicode.ToLower(letters[0])
		}
		name += string(letters[:min(len(letters), maxVariableBytes)])
	}
	name = cmp.Or(name, "step")
	if name[0] <= '9' {
		name = "step" + name
	}
	if slices.Contains(strings.Fields(takenWords), name) {
		name += "Node"
	}
	// No name has an underscore of its own, so a numbered one is free.
	g.variables[name]++
	if g.variables[name] > 1 {
		return name + "_" + strconv.Itoa(g.variables[name])
	}
	return name
}
