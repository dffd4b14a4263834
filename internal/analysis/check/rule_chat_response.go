package check

import (
	"cmp"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/model/nodefacts"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
	"github.com/sluice-mcp/sluice/internal/transform/edit"
)

var chatResponse = &Rule{
	Code: "chat-response", Severity: Error, Area: Connections, NeedsWhole: true,
	Doc: "A Chat node writes to the hosted chat of a Chat Trigger whose `options.responseMode` is `responseNodes`, and fails without one. In that mode nothing else answers the user.",
	workflow: func(p *pass) {
		var trigger, chat *node
		for _, n := range p.nodes {
			if n.facts.Entrance() == nodefacts.Chat && !n.Disabled() {
				trigger = cmp.Or(trigger, n)
			} else if n.reachable && n.runs() && ofType(workflow.LangChainPrefix+"chat", workflow.LangChainPrefix+"chatTool", workflow.LangChainPrefix+"chatHitlTool")(n) {
				chat = cmp.Or(chat, n)
			}
		}
		if trigger == nil && chat != nil {
			p.report(chat, nil, "%q writes to a chat, but the workflow has no Chat Trigger.", chat.name).advise("Start with one.")
		}
		if trigger == nil || trigger.config == nil {
			return
		}
		mode, path := trigger.facts.ResponseMode()
		switch {
		case chat == nil && mode == "responseNodes":
			p.report(trigger, path, "%q leaves its answers to Chat nodes, but none can run.", trigger.name).advise(`Add one, or set responseMode to "lastNode".`).warnIf(true)
		case chat == nil:
		case trigger.config.Value("mode").Str() == "webhook":
			p.report(trigger, jsontree.Keys("parameters", "mode"), "%q is an embedded chat, to which a Chat node cannot write.", trigger.name).advise(`Set mode to "hostedChat".`)
		case mode != "responseNodes":
			f := p.report(trigger, path, "%q is not set to let Chat nodes answer.", trigger.name).advise(`Set options.responseMode to "responseNodes", which needs version 1.3.`)
			if trigger.config.Version >= 1.3 {
				f.fix(Medium, edit.Set(trigger.name, path, jsontree.NewString("responseNodes")))
			}
		}
	},
}
