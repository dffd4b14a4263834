package gate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/identity"
	"github.com/sluice-mcp/sluice/internal/policy"
	"github.com/sluice-mcp/sluice/internal/problem"
	"github.com/sluice-mcp/sluice/internal/workflow"
)

// Ruling is the policy's word on a whole plan.
type Ruling struct {
	Verdict policy.Verdict `json:"verdict"`
	// Rule names the operator's rule that gave the verdict, if one did.
	Rule string `json:"rule,omitzero"`
	// Why has a clause for each reason to ask or to deny.
	Why []string `json:"why,omitzero"`
	// Asks names the steps that need a person.
	Asks []string `json:"asks,omitzero"`
	// Quorum is the most approvals that any of them needs; one if zero.
	Quorum int `json:"quorum,omitzero"`
}

// reclassify is the ask of a change after which other rules apply. No standing approval covers it.
const reclassify = "reclassify"

var strictness = []policy.Verdict{"", policy.Allow, policy.Ask, policy.Deny}

func (r *Ruling) add(d policy.Decision, ask string) {
	switch order := cmp.Compare(slices.Index(strictness, d.Verdict), slices.Index(strictness, r.Verdict)); {
	case order < 0:
		return
	case order > 0:
		*r = Ruling{Verdict: d.Verdict}
	}
	r.Rule, r.Quorum = cmp.Or(r.Rule, d.Rule), max(r.Quorum, d.Quorum)
	if d.Verdict != policy.Allow && !slices.Contains(r.Why, d.Reason) {
		r.Why = append(r.Why, d.Reason)
	}
	if d.Verdict == policy.Ask && !slices.Contains(r.Asks, ask) {
		r.Asks = append(r.Asks, ask)
	}
}

// judge asks the policy about each step, under the workflow's old name and tags and under its new ones.
func (g *Gate) judge(r Request, p *Plan) Ruling {
	var ruling Ruling
	if why := beyond(r.Access, p); why != "" {
		ruling.add(policy.Decision{Verdict: policy.Deny, Reason: why}, "")
	}
	for _, step := range p.Steps {
		if g.SwitchedOff(r.Tool, step.Action) {
			ruling.add(policy.Decision{Verdict: policy.Deny, Reason: "the operator has switched off " + step.Action}, "")
		}
		in := policy.Input{Effect: step.Effect, Tool: r.Tool, Action: step.Action, Actor: r.Actor, Reach: step.Reach, Added: step.Added, Tests: step.Tests}
		if p.Terms != nil {
			in.Entry = p.Terms.Verdict
		}
		for i := range max(1, len(p.Workflows)) {
			if len(p.Workflows) > 0 {
				in.Workflow = &p.Workflows[i]
			}
			decision := g.Policy.Decide(g.Mode, in)
			if decision.Verdict == policy.Ask && decision.Rule == "" && step.Why != "" {
				decision.Reason = step.Why
			}
			if p.Terms != nil && decision.Rule != "" {
				// A rule's own reason may name hosts and credentials, which the caller of a registered workflow is not told.
				decision.Reason = fmt.Sprintf("the operator's rule %q says %s", decision.Rule, decision.Verdict)
			}
			// With the effect in it, an approval of a draft edit never stands for a live one.
			ruling.add(decision, strings.TrimSpace(step.Effect.String()+" "+step.Action+" "+step.Object))
			if decision.Verdict == policy.Ask && step.Tests != "" && step.Tests != policy.TestsPassed && g.Policy.ReliesOnTests(in.Workflow) {
				ruling.add(decision, "tests "+step.Tests) // nor one of a version that passed for one that did not
			}
		}
	}
	if p.Sways != "" {
		ruling.add(policy.Decision{Verdict: policy.Ask, Reason: p.Sways}, reclassify)
	}
	if len(p.Workflows) > 1 && g.Policy.Reclassifies(p.Workflows[0], p.Workflows[1]) {
		ruling.add(policy.Decision{Verdict: policy.Ask, Reason: "the new name or tags change which of the operator's rules apply to the workflow"}, reclassify)
	}
	return ruling.withQuorum(r, p)
}

// withQuorum adds the entry's quorum, and denies a single user what only several people can approve.
func (r Ruling) withQuorum(asker Request, p *Plan) Ruling {
	if r.Verdict == policy.Ask && p.Terms != nil {
		r.Quorum = max(r.Quorum, p.Terms.Quorum)
	}
	if r.Quorum > 1 && asker.Access == nil {
		return Ruling{Verdict: policy.Deny, Rule: r.Rule, Why: []string{fmt.Sprintf("it needs %d approvers, whom only a team's server has", r.Quorum)}}
	}
	return r
}

// beyond says why a plan is outside a membership, or nothing.
func beyond(m *identity.Membership, p *Plan) string {
	needed, covered := identity.Operate, m.Covers(p.Target.ID)
	if p.Terms == nil {
		outside := func(wf policy.Workflow) bool { return !m.Covers(wf.Name) }
		needed, covered = identity.Build, m.Unscoped() || len(p.Workflows) > 0 && !slices.ContainsFunc(p.Workflows, outside)
	}
	switch {
	case !m.Can(needed):
		return "your roles do not let you " + string(needed)
	case !covered:
		return fmt.Sprintf("your scope is the workflows named %q", m.WorkflowScope)
	}
	return ""
}

// Because joins the reasons.
func (r Ruling) Because() string { return strings.Join(r.Why, ", and ") }

func (r Ruling) refusal() error {
	return problem.New(problem.Denied, "nothing was done: %s", r.Because()).WithHint("Only the operator can change this. Tell the person what you could not do.")
}

// foretell is the answer to a dry run.
func (r Ruling) foretell() (*Result, error) {
	result := &Result{Message: "Dry run, nothing done."}
	switch r.Verdict {
	case policy.Deny:
		return nil, r.refusal()
	case policy.Ask:
		result.Warnings = []string{"For real, this needs a person's approval: " + r.Because() + "."}
	default:
	}
	return result, nil
}

// Identify is what rules see of a workflow.
func Identify(wf *workflow.Workflow) policy.Workflow {
	return policy.Workflow{ID: wf.ID(), Name: wf.Name(), Tags: wf.TagNames()}
}

// Hides reports whether MayRead can refuse the caller anything.
func (g *Gate) Hides(r Request) bool { return !r.Access.Unscoped() || g.Policy.GuardsReads() }

// MayRead refuses a workflow that the operator's rules hide from the caller. One outside the caller's scope is not found.
func (g *Gate) MayRead(r Request, wf *workflow.Workflow) error {
	if !r.Access.Covers(wf.Name()) {
		return problem.New(problem.NotFound, "there is no such workflow")
	}
	if !g.Policy.GuardsReads() {
		return nil
	}
	var ruling Ruling
	ruling.add(g.Policy.Decide(g.Mode, policy.Input{Effect: policy.Read, Tool: r.Tool, Actor: r.Actor, Workflow: new(Identify(wf))}), "")
	if ruling.Verdict != policy.Allow {
		return ruling.refusal()
	}
	return nil
}

// MayReadCopy is MayRead for an earlier copy of a workflow, which is also hidden if the workflow is by now.
func (g *Gate) MayReadCopy(ctx context.Context, r Request, earlier *workflow.Workflow) error {
	if err := g.MayRead(r, earlier); err != nil || !g.Hides(r) {
		return err
	}
	now, err := g.Reader.Workflow(ctx, earlier.ID())
	switch {
	case problem.Is(err, problem.NotFound):
		return nil
	case err != nil:
		return err
	}
	return g.MayRead(r, now)
}
