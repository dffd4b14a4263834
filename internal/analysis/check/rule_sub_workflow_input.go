package check

import (
	"slices"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/suggest"
	"github.com/sluice-mcp/sluice/internal/model/nodefacts"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
)

var subWorkflowInput = &Rule{
	Code: "sub-workflow-input", Severity: Error, Area: Nodes,
	Doc: "A sub-workflow that declares its inputs drops every other field, and gets null for each that is not sent.",
	node: func(p *pass, n *node) {
		called, _ := p.referred(n.calledID())
		if called == nil {
			return
		}
		declared := p.declaredInputs(called)
		sent := n.config.Value("workflowInputs").Get("value")
		for _, name := range sent.Keys() {
			if len(declared) == 0 || slices.Contains(declared, name) {
				continue
			}
			// The editor keeps the value of an input that has been removed, so only a near miss is surely a fault.
			meant, near := suggest.Nearest(name, declared)
			p.report(n, jsontree.Keys("parameters", "workflowInputs", "value", name), "The workflow %s has no input %s.", quote(called.Name()), quote(name)).
				advise("%s Its inputs are %s.", suggest.DidYouMean(name, declared), suggest.List(declared)).warnIf(!near || sent.Has(meant) || !n.inUse())
		}
	},
}

// declaredInputs lists the fields that a sub-workflow takes, and none if it takes all.
func (p *pass) declaredInputs(called *workflow.Workflow) []string {
	start := startOf(called, entersBy(nodefacts.SubWorkflow))
	if start == nil {
		return nil
	}
	config, err := p.catalog.Configure(start.Node)
	if config == nil {
		p.fail(err)
		return nil
	}
	example, _ := jsontree.Parse([]byte(config.Value("jsonExample").Str())) // one that cannot be read declares nothing
	names := slices.Clone(example.Keys())
	for _, field := range config.Value("workflowInputs", "values").Items() {
		names = append(names, field.Get("name").Str())
	}
	return names
}
