package rehearse

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice-mcp/sluice/internal/analysis/sample"
	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/lazy"
	"github.com/sluice-mcp/sluice/internal/format/scenario"
)

// finalTool is the tool through which an agent with an output parser gives its answer.
const finalTool = "format_final_json_response"

type toolCall struct {
	Name      string          `json:"name"`
	Arguments *jsontree.Value `json:"arguments"`
}

// prompt records what a model is asked, and gives its scripted turn, or else a made-up one.
func (s *session) prompt(at place, q *jsontree.Value) reply {
	// A model may serve several nodes, and the prompt is that node's work.
	at.node = cmp.Or(at.byName[q.Get("root").Str()], at.node.root, at.node)
	messages, tools := q.Get("messages").Items(), q.Get("tools").Items()
	var said strings.Builder
	hasResults := false
	for _, message := range messages {
		said.WriteString(message.Get("text").Str() + "\n")
		hasResults = message.Get("role").Str() == "tool"
	}
	if !hasResults {
		s.record(at.effect(Effect{Says: "Ask the model " + strconv.Quote(q.Get("node").Str()), Prompt: q.Get("messages")}))
	}
	r, madeUp := s.modelTurn(at, tools, said.String(), hasResults)
	if madeUp && !s.makeUp(at, said.String()) {
		return reply{Stop: stuck}
	}
	for _, call := range r.ToolCalls {
		if call.Name != finalTool {
			s.record(at.effect(Effect{Says: "The model calls the tool " + strconv.Quote(call.Name), Values: call.Arguments}))
		}
	}
	return r
}

// modelTurn is the next turn of the script. A node that has an answer of its own, or none, calls each tool once and then answers.
func (s *session) modelTurn(at place, tools []*jsontree.Value, said string, hasResults bool) (r reply, madeUp bool) {
	own, hasOwn := s.scenario.ModelOf[s.keyOf(at)]
	if !hasOwn && s.usedTurns < len(s.scenario.Model) {
		s.usedTurns++
		return scriptedTurn(s.scenario.Model[s.usedTurns-1], tools, said), false
	}
	madeUp = !hasOwn || s.takesAsMadeUp(at)
	if calls := madeUpCalls(tools); len(calls) > 0 && !hasResults && own.Error == "" {
		return reply{ToolCalls: calls}, madeUp
	}
	if !hasOwn {
		own.Output = madeUpAnswer(at.node, tools, said)
	}
	if own.Output != nil {
		s.noteAnswer(at, answer{kind: modelAnswer, items: []*jsontree.Value{itemOf(own.Output)}, madeUp: !hasOwn})
	}
	return scriptedTurn(own, tools, said), madeUp
}

func toolNamed(tools []*jsontree.Value, name string) *jsontree.Value {
	// n8n makes a tool's name of its node's, with an underscore for each other character.
	loosely := func(name string) string { return strings.ReplaceAll(name, " ", "_") }
	for _, tool := range tools {
		if tool.Get("name").Str() == loosely(name) {
			return tool
		}
	}
	return nil
}

func scriptedTurn(turn scenario.Turn, tools []*jsontree.Value, said string) reply {
	switch {
	case turn.Output != nil:
		return finalAnswer(turn.Output, tools, said)
	case turn.Tool != "":
		tool := toolNamed(tools, turn.Tool)
		arguments := cmp.Or(turn.Arguments, sample.FromSchema(tool.Get("parameters")))
		return reply{ToolCalls: []toolCall{{cmp.Or(tool.Get("name").Str(), turn.Tool), arguments}}}
	}
	return reply{Text: turn.Text, Error: turn.Error}
}

func madeUpCalls(tools []*jsontree.Value) (calls []toolCall) {
	for _, tool := range tools {
		if name := tool.Get("name").Str(); name != finalTool {
			calls = append(calls, toolCall{name, sample.FromSchema(tool.Get("parameters"))})
		}
	}
	return calls
}

// listAsked matches what n8n's Item List parser adds to a prompt: the number of items, and what is to separate them.
var listAsked = lazy.Regexp(`Your response should be a list of (\d{0,3}) ?items separated by "([^"]*)"`)

// madeUpAnswer fits the parser's schema. Without one it is the text that later nodes can work with, such as JSON.
func madeUpAnswer(n *node, tools []*jsontree.Value, said string) *jsontree.Value {
	schema := schemaAsked(tools, said)
	if m := listAsked().FindStringSubmatch(said); m != nil && schema == nil {
		count, _ := strconv.Atoi(m[1]) // without a number, any will do
		return jsontree.NewString(strings.Join(slices.Repeat([]string{"Sample answer"}, max(count, 1)), strings.ReplaceAll(m[2], `\n`, "\n")))
	}
	if schema == nil {
		read := cmp.Or(n.need().JSON.Get("output"), n.need().JSON.Get("text"))
		if read == nil || strings.HasPrefix(read.Str(), "Sample ") {
			return jsontree.NewString("Sample answer")
		}
		return jsontree.NewString(scenario.PlainText(read))
	}
	answer := sample.FromSchema(schema)
	if answer.Has(oldWrapper) {
		return answer.Get(oldWrapper, oldObject)
	}
	// A classifier asks for a yes or no to each category, and takes just one yes.
	if keys := answer.Keys(); !slices.ContainsFunc(keys, func(key string) bool { return !answer.Get(key).True() }) {
		for _, key := range keys[min(1, len(keys)):] {
			answer.Set(key, jsontree.NewBool(false))
		}
	}
	return answer
}

// schemaAsked is the JSON Schema that the answer must fit, or nil. Without a tool for it, LangChain quotes it in the
// prompt, on a line of its own.
func schemaAsked(tools []*jsontree.Value, said string) *jsontree.Value {
	if tool := toolNamed(tools, finalTool); tool != nil {
		return tool.Get("parameters")
	}
	for _, line := range slices.Backward(strings.Split(said, "\n")) {
		if !strings.Contains(line, `"$schema"`) {
			continue
		}
		if schema, err := jsontree.ParseText(line); err == nil && schema.Has("$schema") {
			return schema
		}
	}
	return nil
}

// Version 1 of n8n's structured parser has the user's schema twice under one key, and takes just one of the two.
const (
	oldWrapper = "__structured__output"
	oldObject  = oldWrapper + "__object"
)

// finalAnswer puts an answer in the form that the prompt asks for.
func finalAnswer(answer *jsontree.Value, tools []*jsontree.Value, said string) reply {
	// n8n's structured parser puts the user's schema under the key "output".
	wanted := schemaAsked(tools, said).Get("properties")
	isWrapped := answer.Len() == 1 && answer.Has("output")
	if wanted.Has(oldWrapper) {
		answer = jsontree.NewObject().Set(oldWrapper, jsontree.NewObject().Set(oldObject, answer))
	} else if wanted.Len() == 1 && wanted.Has("output") && !isWrapped {
		answer = jsontree.NewObject().Set("output", answer)
	}
	switch {
	case toolNamed(tools, finalTool) != nil:
		return reply{ToolCalls: []toolCall{{finalTool, answer}}}
	case strings.Contains(said, `"action_input"`):
		return reply{Text: jsontree.MustParse(`{"action":"Final Answer"}`).Set("action_input", jsontree.NewString(scenario.PlainText(answer))).String()}
	case strings.Contains(said, "Final Answer:"):
		return reply{Text: "Final Answer: " + scenario.PlainText(answer)}
	}
	return reply{Text: scenario.PlainText(answer)}
}
