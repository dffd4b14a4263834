// Package check is the validator. An error is something that n8n will refuse or get wrong;
// what cannot be known gives no finding.
package check

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/sluice-mcp/sluice/internal/analysis/exposure"
	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/model/catalog"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
)

// Options narrow or widen a check. The zero value checks everything that the workflow alone can tell.
type Options struct {
	Profile Profile
	Skip    []Area
	// Only limits the check to the rules with these codes, if there are any.
	Only []string
	// Fragment is set for nodes that were copied out of a larger workflow.
	Fragment bool
	// Publishing makes an error of everything for which n8n refuses to publish.
	Publishing bool
	// Target is the major release of n8n that the workflow is to move to, such as 3, or 0 for none.
	Target int
	// NoUpgrades spares planning how each outdated node could be upgraded, for a caller that shows no fixes.
	NoUpgrades bool
	// Instance is nil unless the workflow is a stored one.
	Instance *Instance
	// Tools, which may be nil, is called for each node that calls a tool through the gateway, and for no other.
	Tools func() Tools
}

// Workflow checks a workflow, which it does not change. It fails only if the catalogue cannot be read.
func Workflow(cat *catalog.Catalog, wf *workflow.Workflow, options Options) (*Report, error) {
	return run(&pass{catalog: cat, workflow: wf, options: options})
}

// Node checks one node on its own: nothing about its links or the nodes that it names.
func Node(cat *catalog.Catalog, n workflow.Node, options Options) (*Report, error) {
	wf, err := workflow.From(jsontree.NewObject().Set("nodes", jsontree.NewArray(n.JSON())))
	if err != nil {
		return nil, err
	}
	return run(&pass{catalog: cat, workflow: wf, options: options, alone: true})
}

// pass is one run of the rules over one workflow.
type pass struct {
	graph
	catalog  *catalog.Catalog
	workflow *workflow.Workflow
	options  Options
	// alone is set when a node is checked outside any workflow.
	alone bool
	// flow is made on first use.
	flow *flow
	// sinks is made on first use too.
	sinks *[]exposure.Sink

	rule     *Rule
	findings []*Finding
	blockers []string
	// err is the first failure to read the catalogue.
	err error
}

func run(p *pass) (*Report, error) {
	p.build()
	for _, rule := range Rules {
		if p.rule = rule; p.wants(rule) {
			p.apply(rule)
		}
	}
	if p.err != nil {
		return nil, p.err
	}
	slices.SortStableFunc(p.findings, func(a, b *Finding) int { return cmp.Compare(a.Offset, b.Offset) })
	report := &Report{Summary: p.summary(), PublishBlockers: p.blockers}
	for _, f := range p.findings {
		report.add(*f)
	}
	return report, nil
}

func (p *pass) wants(rule *Rule) bool {
	if rule.Release > p.options.Target {
		return false
	}
	if len(p.options.Only) > 0 && !slices.Contains(p.options.Only, rule.Code) {
		return false
	}
	if slices.Contains(p.options.Skip, rule.Area) || (rule.NeedsWhole || rule.BlocksPublish) && (p.options.Fragment || p.alone) {
		return false
	}
	return rule.Severity == Error || rule.BlocksPublish || p.shows(rule)
}

func (p *pass) shows(rule *Rule) bool {
	return rule.Release != 0 || rule.Profile.orDefault() <= p.options.Profile.orDefault()
}

func (p *pass) apply(rule *Rule) {
	first := len(p.findings)
	if rule.workflow != nil && !p.alone {
		rule.workflow(p)
	}
	if rule.link != nil {
		for _, l := range p.links {
			rule.link(p, l)
		}
	}
	looksInside := rule.node != nil || rule.scope != nil || rule.param != nil || rule.text != nil || rule.script != nil
	for _, n := range p.nodes {
		if rule.anyNode != nil {
			rule.anyNode(p, n)
		}
		if looksInside && n.runs() {
			p.applyToNode(rule, n)
		}
	}
	if rule.BlocksPublish && len(p.findings) > first {
		p.blockers = append(p.blockers, rule.Code)
		for _, f := range p.findings[first:] {
			if p.options.Publishing {
				f.Severity = Error
			}
		}
	}
	if rule.Folds && p.options.Profile != Strict {
		p.findings = append(p.findings[:first], fold(p.findings[first:])...)
	}
	if !p.shows(rule) {
		errors := slices.DeleteFunc(p.findings[first:], func(f *Finding) bool { return f.Severity != Error })
		p.findings = p.findings[:first+len(errors)]
	}
}

func (p *pass) applyToNode(rule *Rule, n *node) {
	if rule.node != nil {
		rule.node(p, n)
	}
	if rule.scope != nil {
		for _, scope := range n.scopes {
			rule.scope(p, n, scope)
		}
	}
	if rule.param != nil {
		for _, param := range n.params {
			rule.param(p, n, param)
		}
	}
	if rule.text != nil {
		for _, t := range n.texts {
			rule.text(p, n, t)
		}
	}
	if rule.script != nil {
		for _, s := range n.scripts {
			rule.script(p, n, s)
		}
	}
}

// awaitsSetup reports whether the workflow may still have the blanks that a template leaves for its user.
// They are warnings in a file and in a new draft, and errors once it is checked against the instance.
func (p *pass) awaitsSetup() bool { return p.options.Instance == nil && !p.options.Publishing }

// fail notes that the catalogue could not be read, which voids the whole check.
func (p *pass) fail(err error) {
	if p.err == nil {
		p.err = err
	}
}

// report adds a finding at a path from the node, or from the workflow if n is nil.
// The text is one sentence that states the fault, quoting node names with %q.
func (p *pass) report(n *node, path jsontree.Path, format string, args ...any) *Finding {
	fault := fmt.Sprintf(format, args...)
	f := &Finding{Code: p.rule.Code, Severity: p.rule.Severity, Path: path.String(), Message: fault, fault: fault}
	root := p.workflow.JSON()
	if n != nil {
		f.Node, root = n.name, n.JSON()
	}
	// A missing value is pointed at through the nearest thing around it.
	for root.Find(path) == nil {
		path = path[:len(path)-1]
	}
	f.Offset = root.Find(path).Offset()
	p.findings = append(p.findings, f)
	return f
}

// reportLink adds a finding about a link, and counts the link as invalid if it is an error.
func (p *pass) reportLink(l *link, format string, args ...any) *Finding {
	f := p.report(nil, jsontree.Keys("connections", l.From, l.Type).Index(l.Output), format, args...)
	f.Node, f.Offset, l.finding = l.From, l.value.Offset(), f
	return f
}

func (p *pass) summary() Summary {
	var s Summary
	for _, n := range p.nodes {
		if n.IsNote() {
			continue
		}
		s.TotalNodes++
		if !n.Disabled() {
			s.EnabledNodes++
		}
		if n.isTrigger() {
			s.TriggerNodes++
		}
		for _, t := range n.texts {
			if t.template != nil && !slices.Contains(p.options.Skip, Expressions) {
				s.ExpressionsValidated += len(t.template.Parts)
			}
		}
	}
	for _, l := range p.links {
		if l.finding != nil && l.finding.Severity == Error {
			s.InvalidConnections++
		} else {
			s.ValidConnections++
		}
	}
	return s
}
