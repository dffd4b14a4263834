package gate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/analysis/reach"
	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/control/access"
	"github.com/sluice-mcp/sluice/internal/control/operation"
	"github.com/sluice-mcp/sluice/internal/control/policy"
	"github.com/sluice-mcp/sluice/internal/model/nodefacts"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
	"github.com/sluice-mcp/sluice/internal/outside/n8n"
)

// planner turns a Change into an operation.Plan, with the effect that each part would really have on this instance.
type planner struct {
	gate      *Gate
	call      access.Call
	abilities n8n.Abilities
	change    *Change
	// stored is nil for a new workflow, and next is the draft afterwards.
	stored, next *workflow.Workflow

	plan   operation.Plan
	action workflowAction
	// phrases say what is done, to go before the workflow's name.
	phrases []string
	// warnings are for the caller and any approver.
	warnings []string
	// editRuns is set if production runs the edited graph as soon as it is saved.
	editRuns bool
	evidence Evidence
}

func (g *Gate) newPlanner(call access.Call, abilities n8n.Abilities, stored *workflow.Workflow, c *Change) *planner {
	action := workflowAction{before: stored, publishDelay: g.options.PublishDelay}
	return &planner{gate: g, call: call, abilities: abilities, change: c, stored: stored, next: cmp.Or(c.Workflow, stored), action: action}
}

// step adds a step to the plan. Its reach is that of the workflow after, and what is new is judged against before.
func (p *planner) step(step operation.Step, phrase string, before, after *workflow.Workflow) (err error) {
	step.Reach, err = reach.Of(p.call.Catalog, after)
	if err != nil {
		return err
	}
	step.Added = &reach.Reach{}
	if before != after {
		was, err := reach.Of(p.call.Catalog, before)
		if err != nil {
			return err
		}
		step.Added = step.Reach.Beyond(was)
	}
	p.plan.Steps = append(p.plan.Steps, step)
	p.phrases = append(p.phrases, phrase)
	return nil
}

func (p *planner) create(ctx context.Context) error {
	body, err := p.abilities.CreateBody(p.next)
	if err != nil {
		return err
	}
	p.action.Create = &body
	p.action.Intended = n8n.ContentAsSent(p.next)
	if tags := retag(nil, p.change); len(tags) > 0 {
		p.action.Tags = &tags
	}
	if err := p.checkNewTags(ctx); err != nil {
		return err
	}
	step := operation.Step{Action: policy.CreateWorkflow, Effect: policy.Draft}
	if err := p.guardSecrets(ctx, &step); err != nil {
		return err
	}
	return p.step(step, "create", nil, p.next)
}

func (p *planner) edit(ctx context.Context) error {
	for _, part := range []func(context.Context) error{p.lookAhead, p.unarchive, p.update, p.retag, p.transfer, p.publish, p.planState, p.noteTests, p.takeOutOfUse} {
		if err := part(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (p *planner) unarchive(context.Context) error {
	p.action.Unarchive = p.change.Archive != nil && !*p.change.Archive && p.stored.Archived()
	if !p.action.Unarchive {
		return nil
	}
	if err := p.abilities.Need(n8n.Archive); err != nil {
		return err
	}
	return p.step(operation.Step{Action: policy.UnarchiveWorkflow, Effect: policy.Draft}, "unarchive", p.next, p.next)
}

func (p *planner) refuseArchived() error {
	if p.stored.Archived() && !p.action.Unarchive {
		return problem.New(problem.Refused, "the workflow %q is archived, and n8n does not change those", p.stored.Name()).
			WithHint("Unarchive it first, with n8n_archive_workflow.")
	}
	return nil
}

func (p *planner) update(ctx context.Context) error {
	if p.next == p.stored || p.next.Revision() == p.stored.Revision() && !p.differs("staticData") && !p.differs("parentFolderId") {
		return nil
	}
	if err := p.refuseArchived(); err != nil {
		return err
	}
	body, err := p.abilities.UpdateBody(p.stored, p.next)
	if err != nil {
		return err
	}
	p.action.Update = &body
	p.action.Intended = n8n.ContentAsSent(p.next)
	step := operation.Step{Action: policy.EditWorkflow, Effect: policy.Draft}
	step.Why, err = p.whyLive(ctx)
	if err != nil {
		return err
	}
	if step.Why != "" {
		step.Effect = policy.Live
	}
	p.editRuns = step.Effect == policy.Live && !p.abilities.DraftSaves
	if err := p.guardSecrets(ctx, &step); err != nil {
		return err
	}
	if p.savesLive() {
		return p.step(step, "change", p.stored.PublishedView(), p.next)
	}
	return p.step(step, "change", p.stored, p.next)
}

// savesLive reports whether the save publishes the whole draft, as it does where n8n's API has no drafts.
func (p *planner) savesLive() bool {
	return p.action.Update != nil && !p.abilities.DraftSaves && p.stored.Published()
}

// whyLive says why saving the edit would change production, or "".
func (p *planner) whyLive(ctx context.Context) (string, error) {
	switch {
	case p.abilities.DraftSaves && p.stored.Published():
		if keys := slices.DeleteFunc([]string{"name", "settings", "staticData"}, func(key string) bool { return !p.differs(key) }); len(keys) > 0 {
			return "n8n keeps no draft of a published workflow's " + strings.Join(keys, " or ") + ", so that change goes live at once", nil
		}
	case p.stored.State() == workflow.Ahead:
		return "this n8n publishes the whole draft with any save, so the edit goes live at once, and with it the draft's unpublished changes", nil
	case p.stored.Published():
		return "this n8n cannot save a draft of a published workflow, so the edit goes live at once", nil
	default:
		if used, err := p.usedAsDraft(ctx); err != nil || used {
			return "this n8n has no drafts and a published workflow calls this one, so the edit goes live at once", err
		}
	}
	return "", nil
}

// usedAsDraft reports whether production runs the workflow although it is not published, as n8n did before it had drafts.
func (p *planner) usedAsDraft(ctx context.Context) (bool, error) {
	if p.abilities.CallsPublished || !nodefacts.Callable(p.stored) {
		return false, nil
	}
	callers, err := callersOf(ctx, p.call, p.stored.ID())
	return slices.ContainsFunc(callers, caller.isLive), err
}

func (p *planner) differs(key string) bool {
	return !jsontree.Equal(p.stored.JSON().Get(key), p.next.JSON().Get(key))
}

func (p *planner) retag(ctx context.Context) error {
	tags := retag(p.stored.TagNames(), p.change)
	if slices.Equal(tags, p.stored.TagNames()) {
		return nil
	}
	if err := p.checkNewTags(ctx); err != nil {
		return err
	}
	p.action.Tags = &tags
	return p.step(operation.Step{Action: policy.RetagWorkflow, Effect: policy.Draft}, "retag", p.next, p.next)
}

func (p *planner) transfer(context.Context) error {
	p.action.TransferTo = p.change.TransferTo
	if p.action.TransferTo == "" {
		return nil
	}
	step := operation.Step{Action: policy.TransferWorkflow, Object: p.action.TransferTo, Effect: policy.Live, Why: "other people and credentials apply in another project"}
	return p.step(step, fmt.Sprintf("transfer (to the project %q)", p.action.TransferTo), p.next, p.next)
}

// goingLive is the workflow as it will run once it is published.
func (p *planner) goingLive() *workflow.Workflow {
	if p.change.Version == nil {
		return p.next
	}
	return p.next.WithGraphOf(p.change.Version)
}

func (p *planner) publish(context.Context) error {
	if p.change.Publish == nil || !*p.change.Publish {
		return nil
	}
	if err := p.refuseArchived(); err != nil {
		return err
	}
	version := p.goingLive().VersionID()
	if p.action.Update != nil && p.change.Version == nil {
		version = ""
	} else if p.stored.Published() && version == cmp.Or(p.stored.PublishedVersionID(), p.stored.VersionID()) {
		return nil
	}
	if p.change.Version != nil {
		if err := p.abilities.Need(n8n.PublishVersions); err != nil {
			return err
		}
	}
	if version != "" {
		p.action.Approved = graphOf(p.goingLive()).JSON()
	}
	p.action.Publish = true
	p.action.Version = version
	phrase := "publish"
	if p.change.Version != nil {
		phrase = fmt.Sprintf("publish the earlier version %q of", version)
	}
	return p.step(operation.Step{Action: policy.PublishWorkflow, Effect: policy.Live, Why: "publishing changes what runs in production"}, phrase, p.stored.PublishedView(), p.goingLive())
}

// putsLive reports whether a step puts a version live. Where n8n has no drafts, an edit does.
func (p *planner) putsLive(step operation.Step) bool {
	return step.Action == policy.PublishWorkflow || step.Action == policy.EditWorkflow && p.editRuns
}

// noteTests gives the steps that put a version live the state of its tests.
func (p *planner) noteTests(ctx context.Context) (err error) {
	for i, step := range p.plan.Steps {
		if p.gate.options.Tests != nil && p.putsLive(step) {
			p.plan.Steps[i].Tests, err = p.gate.options.Tests(ctx, p.call, p.goingLive())
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// takeOutOfUse plans what takes a workflow out of use. n8n unpublishes as it archives, and deletes only what is unpublished.
func (p *planner) takeOutOfUse(ctx context.Context) error {
	a, c := &p.action, p.change
	a.Archive = c.Archive != nil && *c.Archive && !p.stored.Archived()
	if a.Archive {
		if err := p.abilities.Need(n8n.Archive); err != nil {
			return err
		}
	}
	a.Delete = c.Delete
	a.Unpublish = p.stored.Published() && (c.Publish != nil && !*c.Publish || a.Archive || a.Delete)
	if a.Unpublish {
		if err := p.step(operation.Step{Action: policy.UnpublishWorkflow, Effect: policy.Live, Why: "unpublishing stops it in production"}, "unpublish", p.next, p.next); err != nil {
			return err
		}
	}
	switch {
	case a.Archive:
		step := operation.Step{Action: policy.ArchiveWorkflow, Effect: policy.Draft}
		if used, err := p.usedAsDraft(ctx); err != nil {
			return err
		} else if used {
			step.Effect = policy.Live
			step.Why = "a published workflow calls this one"
		}
		return p.step(step, "archive", p.next, p.next)
	case a.Delete:
		step := operation.Step{Action: policy.DeleteWorkflow, Effect: policy.Destroy, Why: "deleting also removes its executions for good"}
		if scratch, err := p.gate.neverUsed(ctx, p.call, p.stored); err != nil {
			return err
		} else if scratch {
			step.Effect = policy.Draft
			step.Why = ""
		}
		return p.step(step, "delete", p.next, p.next)
	}
	return nil
}

// proposal completes the plan once it has all its steps.
func (p *planner) proposal() Proposal {
	subject := cmp.Or(p.stored, p.next)
	after := policy.Workflow{Name: p.next.Name(), Tags: subject.TagNames()}
	if p.action.Tags != nil {
		after.Tags = *p.action.Tags
	}
	p.plan.Workflows = []policy.Workflow{after}
	if p.stored != nil {
		before := access.Identify(p.stored)
		after.ID = before.ID
		p.plan.Fingerprint = fingerprint(p.stored)
		p.plan.Workflows = []policy.Workflow{before}
		if p.differs("name") || p.action.Tags != nil {
			p.plan.Relabeled = []operation.Relabeling{{Before: before, After: after}}
		}
	}
	p.action.ID = after.ID
	p.action.Name = subject.Name()
	p.plan.Target = operation.Target{Type: operation.WorkflowTarget, ID: after.ID, Name: subject.Name()}
	p.plan.Version = fmt.Sprintf("%s %q", p.goingLive().Revision(), after.Tags)
	verbs := strings.Join(p.phrases, " and ")
	p.plan.Summary = fmt.Sprintf("%s%s the workflow %q.", strings.ToUpper(verbs[:1]), verbs[1:], subject.Name())
	return Proposal{Plan: p.plan, Action: &p.action, Review: p.review}
}

// fingerprint covers everything about a stored workflow that a decision may rest on.
func fingerprint(wf *workflow.Workflow) string {
	return fmt.Sprintf("%s %t %s %t %q", wf.Revision(), wf.Published(), wf.PublishedVersionID(), wf.Archived(), slices.Sorted(slices.Values(wf.TagNames())))
}

func retag(names []string, c *Change) []string {
	names = slices.DeleteFunc(names, func(name string) bool { return containsFold(c.RemoveTags, name) })
	for _, name := range c.AddTags {
		if !containsFold(names, name) {
			names = append(names, name)
		}
	}
	return names
}

func containsFold(names []string, name string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(name, other) })
}
