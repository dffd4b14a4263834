package mcpserver

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/transform/edit"
	"github.com/sluice-mcp/sluice/internal/usecase/guides"
)

type documentationRequest struct {
	Topic string `json:"topic,omitzero" doc:"a tool, or a topic such as operations, expressions, code, sdk, incidents"`
	Depth string `json:"depth,omitzero" enum:"essentials,full"`
}

// topicAliases are other names of topics, most of them from other servers' prompts.
var topicAliases = map[string]string{
	"": "build", "overview": "build", "loops": "subworkflows",
	"javascript_code_node_guide": "code", "python_code_node_guide": "code", "ai_agents_guide": "agents",
}

func documentation(tools []*Tool, r documentationRequest) (markdown, error) {
	topic := r.Topic
	if alias, ok := topicAliases[topic]; ok {
		topic = alias
	}
	var out strings.Builder
	if t := find(tools, topic); t != nil {
		describeTool(&out, t)
		if t.Topic == "" {
			return markdown(out.String()), nil
		}
		topic = t.Topic
	}
	text, found := guides.Text(topic)
	if !found {
		return "", problem.New(problem.NotFound, "there is no topic %q", topic).
			WithHint("Use a tool's name, or one of %s.", strings.Join(guides.Topics(), ", "))
	}
	out.WriteString(text)
	switch topic {
	case "operations":
		describeOperations(&out)
	case "build":
		fmt.Fprintf(&out, "\nTopics: %s, and each tool's name.\n", strings.Join(guides.Topics(), ", "))
		if r.Depth == "full" {
			out.WriteString("\n" + Reference(tools))
		}
	}
	return markdown(out.String()), nil
}

// Reference describes the tools and their arguments in Markdown.
func Reference(tools []*Tool) string {
	var out strings.Builder
	for _, t := range tools {
		describeTool(&out, t)
	}
	return out.String()
}

func describeTool(out *strings.Builder, t *Tool) {
	fmt.Fprintf(out, "## %s\n\n%s\n\nEffect: %s.\n\n", t.Name, t.Description, t.Effect)
	describeFields(out, t.Handler.arguments.fields, "")
	if t.acceptsBatch() {
		describeFields(out, []*field{batchArgument}, "")
	}
	out.WriteString("\n")
}

func describeFields(out *strings.Builder, fields []*field, prefix string) {
	for _, f := range fields {
		if f.hidden {
			continue
		}
		if len(f.fields) > 0 {
			describeFields(out, f.fields, prefix+f.name+".")
			continue
		}
		facts := f.kind
		if len(f.choices) > 0 {
			facts = strings.Join(f.choices, " | ")
		}
		if f.required {
			facts += ", required"
		}
		fmt.Fprintln(out, strings.TrimSuffix(fmt.Sprintf("- `%s%s` (%s): %s", prefix, f.name, facts, f.doc), ": "))
	}
}

func describeOperations(out *strings.Builder) {
	out.WriteString("\n`*` marks a required field.\n\n")
	for _, kind := range edit.Kinds() {
		fields := kind.Fields()
		for i, name := range fields {
			if slices.Contains(kind.Required, name) {
				fields[i] += "*"
			}
		}
		fmt.Fprintf(out, "- `%s` {%s}: %s\n", kind.Name, strings.Join(fields, ", "), kind.Help)
	}
}
