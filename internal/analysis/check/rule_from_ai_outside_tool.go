package check

import (
	"slices"

	"github.com/sluice-mcp/sluice/internal/base/js"
)

var fromAIOutsideTool = &Rule{
	Code: "from-ai-outside-tool", Severity: Error, Area: Expressions,
	Doc: "$fromAI() stands for an argument that a model gives to a tool. In any other node no model fills it in, and it comes out empty.",
	script: func(p *pass, n *node, s script) {
		if slices.ContainsFunc(s.uses, isFromAI) && n.outputs.known && n.outputs.count(toolLink) == 0 {
			if f := p.reportOnce(n, s.text, "$fromAI() is used in a node that is not a tool."); f != nil {
				f.advise("Read the value from the input, as in $json.name, or use the node's tool variant and attach it to an agent.")
			}
		}
	},
}

func isFromAI(u js.Use) bool {
	return u.Name == "$fromAI" || u.Name == "$fromAi" || u.Name == "$fromai"
}
