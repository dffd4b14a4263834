package check

import (
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
	"github.com/sluice-mcp/sluice/internal/transform/edit"
)

var outputAsType = &Rule{
	Code: "output-as-type", Severity: Error, Area: Connections,
	Doc: "An output is chosen by its place in the list under `main`. n8n saves links under a key such as `\"0\"`, `\"true\"` or `\"error\"`, and never follows them.",
	link: func(p *pass, l *link) {
		if !l.open() || slices.Contains(connectionTypes, l.Type) {
			return
		}
		output := l.from.outputNamed(l.Type)
		confidence := High
		var first []edit.Operation
		if output < 0 && strings.EqualFold(l.Type, "error") && l.from.outputs.known {
			output = l.from.outputs.count(workflow.Main)
			confidence = Medium
			first = []edit.Operation{openErrorOutput(l.from)}
		}
		if output < 0 {
			return
		}
		f := p.reportLink(l, "The link from %q to %q is under the key %s, which names an output instead of a connection type.", l.From, l.To, quote(l.Type)).
			advise("Put it in the list at main[%d].", output)
		if first != nil || !l.from.outputs.lacks(workflow.Main, output) {
			edge := workflow.Edge{From: l.From, Type: workflow.Main, Output: output, To: l.To, ToType: workflow.Main, Input: l.Input}
			f.fix(confidence, append(first, relink(l, edge)...)...)
		}
	},
}

func openErrorOutput(n *node) edit.Operation {
	return edit.Set(n.name, jsontree.Keys("onError"), jsontree.NewString("continueErrorOutput"))
}
