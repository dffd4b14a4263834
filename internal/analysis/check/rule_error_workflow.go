package check

import (
	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/model/nodefacts"
)

var errorWorkflow = &Rule{
	Code: "error-workflow", Severity: Error, Area: Structure,
	Doc: "The error workflow runs only if it exists, is published and has an Error Trigger. Otherwise a failure is reported to nobody.",
	workflow: func(p *pass) {
		id := p.workflow.ErrorWorkflowID()
		path := jsontree.Keys("settings", "errorWorkflow")
		handler, missing := p.referred(id)
		switch {
		case missing:
			p.report(nil, path, "The error workflow %s does not exist.", quote(id)).advise("Give the id of a workflow with an Error Trigger.")
		case handler == nil:
		case startOf(handler, entersBy(nodefacts.Failure)) == nil:
			p.report(nil, path, "The error workflow %s has no Error Trigger.", quote(handler.Name())).advise("Add one to it, and publish it.")
		case !p.canBeCalled(handler):
			p.report(nil, path, "The error workflow %s is not published.", quote(handler.Name())).advise("Publish it.")
		}
	},
}
