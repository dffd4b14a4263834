package gitsync

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/analysis/check"
	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
)

// noteSteps says what the instance lacks for a draft. It refuses only a lack that would be in force at once.
func (p *pusher) noteSteps(ctx context.Context, j *job, draft *workflow.Workflow) error {
	var had []need
	isLive := j.theirs != nil && j.theirs.stored.Published()
	if isLive {
		had = p.lacking(j.theirs.stored)
	}
	for _, n := range p.lacking(draft) {
		step := p.Call("").Redactor.Text(p.step(n))
		if isLive && !slices.Contains(had, n) {
			abilities, err := p.Call("").Reader().Abilities(ctx)
			if err != nil {
				return err
			}
			// Settings have no draft, and on older releases nothing has.
			if n.kind == errorWorkflow || n.kind == allowedCaller || !abilities.DraftSaves {
				return problem.New(problem.NotFound, "the workflow is published, and this change would be in force at once").WithHint("First %s.", step)
			}
		}
		if !slices.Contains(j.item.BeforePublishing, step) {
			j.item.BeforePublishing = append(j.item.BeforePublishing, step)
		}
	}
	return nil
}

// foreseePublish marks a draft to be published, or says why it cannot be. The publish itself is checked once more.
// renamed has the new names of the stored nodes that the push renames.
func (p *pusher) foreseePublish(ctx context.Context, j *job, draft *workflow.Workflow, renamed map[string]string) error {
	faults, err := p.publishingErrors(ctx, j, draft, renamed)
	if err != nil {
		return err
	}
	var reasons []string
	for _, f := range faults {
		reasons = append(reasons, strings.TrimPrefix(f.Node+": "+f.Message, ": "))
		// A workflow that only a person starts is whole as a draft.
		if f.Code == "manual-only" || f.Code == "no-trigger" {
			j.item.NotPublished = []string{f.Message}
			return nil
		}
	}
	for _, n := range p.lacking(draft) {
		if n.kind == allowedCaller || n.kind == errorWorkflow || n.kind == dataTable {
			reasons = append(reasons, p.Call("").Redactor.Text("First "+p.step(n)+"."))
		}
	}
	// Whoever reviewed the files has not seen what someone left in the editor. What is live already may stay so.
	if j.theirs != nil && j.theirs.stored.State() != workflow.Live && !sameSteps(j.ours, j.merged) {
		reasons = append(reasons, "The draft has changes from n8n that the file lacks, and they would go live too. Pull and review them first.")
	}
	for _, callee := range j.needs {
		if callee.id == "" && !callee.item.Publish {
			reasons = append(reasons, fmt.Sprintf("It refers to %q, which is new and cannot be published.", callee.name))
		}
	}
	j.item.NotPublished = reasons
	j.item.Unfit = len(reasons) > 0
	j.item.Publish = !j.item.Unfit
	return nil
}

// publishingErrors leaves out those that the published version has too, as a publish does.
func (p *pusher) publishingErrors(ctx context.Context, j *job, draft *workflow.Workflow, renamed map[string]string) ([]check.Finding, error) {
	instance, err := p.instanceFor(ctx, j, draft)
	if err != nil {
		return nil, err
	}
	redactor, options := p.Call("").Redactor, check.Options{Publishing: true, Instance: instance}
	candidate := redactor.Workflow(draft).Clone()
	candidate.JSON().Set("id", jsontree.NewString("draft"))
	report, err := check.Workflow(p.Catalog, candidate, options)
	if err != nil {
		return nil, err
	}
	if j.theirs != nil && j.theirs.stored.PublishedView() != nil && !report.Valid() {
		known, err := check.Workflow(p.Catalog, redactor.Workflow(j.theirs.stored.PublishedView()), options)
		if err != nil {
			return nil, err
		}
		report = report.Since(known, renamed)
	}
	return report.Errors(), nil
}

// instanceFor has the credentials, and those of a draft's sub-workflows that this push leaves as they are.
func (p *pusher) instanceFor(ctx context.Context, j *job, draft *workflow.Workflow) (*check.Instance, error) {
	instance, reader := p.instance, p.Call("n8n_get_workflow").Reader()
	instance.Workflows = map[string]*jsontree.Value{}
	for value := range references(draft) {
		id := value.Text()
		name, named := strings.CutPrefix(id, byName)
		switch {
		case named && p.byName[name] != nil, slices.ContainsFunc(p.jobs, func(other *job) bool { return other.id == id && (other.item.Publish || other == j) }):
		case named:
			instance.Workflows[id] = jsontree.NewNull()
		default:
			// One that is hidden or cannot be read gives no finding.
			if other, err := reader.Workflow(ctx, id); err == nil {
				instance.Workflows[id] = other.JSON()
			} else if problem.Is(err, problem.NotFound) {
				instance.Workflows[id] = jsontree.NewNull()
			}
		}
	}
	abilities, err := reader.Abilities(ctx)
	instance.CallsDrafts = abilities.Described && !abilities.CallsPublished
	return &instance, err
}
