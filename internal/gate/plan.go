package gate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/jsontree"
	"github.com/sluice-mcp/sluice/internal/n8n"
	"github.com/sluice-mcp/sluice/internal/policy"
	"github.com/sluice-mcp/sluice/internal/problem"
	"github.com/sluice-mcp/sluice/internal/workflow"
)

// Change is what a use case wants of a stored workflow. The gate works out its effect.
type Change struct {
	// Workflow is the draft as it should be.
	Workflow            *workflow.Workflow
	AddTags, RemoveTags []string
	// Publish is true to publish and false to unpublish.
	Publish    *bool
	TransferTo string
}

// Plan is exactly what will be sent, and what it was made from.
type Plan struct {
	Effect policy.Effect `json:"effect"`
	// Why says what makes the effect more than a draft.
	Why          string `json:"why,omitempty"`
	WorkflowID   string `json:"workflowId,omitempty"`
	WorkflowName string `json:"workflowName"`
	Fingerprint  string `json:"fingerprint,omitempty"`

	Create *n8n.Body `json:"create,omitzero"`
	Update *n8n.Body `json:"update,omitzero"`
	// Intended is the draft that Create or Update should leave.
	Intended *jsontree.Value `json:"intended,omitzero"`
	// Tags are the names of all tags afterwards; nil leaves them alone.
	Tags *[]string `json:"tags,omitzero"`
}

func (p *Plan) empty() bool {
	return p.Effect == policy.Draft && p.Create == nil && p.Update == nil && p.Tags == nil
}

// goesLive notes one more reason why the plan is more than a draft.
func (p *Plan) goesLive(why string) {
	if p.Effect = max(p.Effect, policy.Live); p.Why != "" {
		p.Why += ", and "
	}
	p.Why += why
}

// fingerprint covers everything about a stored workflow that a decision may rest on.
func fingerprint(wf *workflow.Workflow) string {
	return fmt.Sprintf("%s %t %s %t %q", wf.Revision(), wf.Published(), wf.PublishedVersionID(), wf.Archived(), slices.Sorted(slices.Values(tagNames(wf))))
}

func planCreate(abilities n8n.Abilities, wf *workflow.Workflow) (*Plan, error) {
	body, err := abilities.CreateBody(wf)
	if err != nil {
		return nil, err
	}
	return &Plan{Effect: policy.Draft, WorkflowName: wf.Name(), Create: &body, Intended: wf.JSON().Pick(workflow.ContentKeys...)}, nil
}

func planEdit(abilities n8n.Abilities, stored *workflow.Workflow, c *Change) (*Plan, error) {
	p := &Plan{Effect: policy.Draft, WorkflowID: stored.ID(), WorkflowName: stored.Name(), Fingerprint: fingerprint(stored)}
	if next := c.Workflow; next.Revision() != stored.Revision() || differs(stored, next, "staticData") || differs(stored, next, "parentFolderId") {
		if err := p.update(abilities, stored, next); err != nil {
			return nil, err
		}
	}
	if tags := retag(tagNames(stored), c); !slices.Equal(tags, tagNames(stored)) {
		p.Tags = &tags
	}
	switch {
	case c.Publish == nil:
	case *c.Publish:
		p.goesLive("it publishes the workflow")
	case stored.Published():
		p.goesLive("it unpublishes the workflow")
	}
	if c.TransferTo != "" {
		p.goesLive("it moves the workflow to another project")
	}
	return p, nil
}

func (p *Plan) update(abilities n8n.Abilities, stored, next *workflow.Workflow) error {
	if stored.Archived() {
		return problem.New(problem.Refused, "the workflow %q is archived, and n8n does not change those", stored.Name()).
			WithHint("Unarchive it first.")
	}
	body, err := abilities.UpdateBody(stored, next)
	if err != nil {
		return err
	}
	p.Update, p.Intended = &body, next.JSON().Pick(workflow.ContentKeys...)
	if !stored.Published() {
		return nil
	}
	if !abilities.DraftSaves {
		p.goesLive("this n8n cannot save a draft of a published workflow, so the edit would go live at once")
		return nil
	}
	for _, key := range []string{"name", "settings", "staticData"} {
		if differs(stored, next, key) {
			p.goesLive("n8n keeps no draft of a published workflow's " + key + ", so that change would go live at once")
		}
	}
	return nil
}

func differs(a, b *workflow.Workflow, key string) bool {
	return !jsontree.Equal(a.JSON().Get(key), b.JSON().Get(key))
}

func tagNames(wf *workflow.Workflow) []string {
	names := []string{}
	for _, tag := range wf.Tags() {
		names = append(names, tag.Name)
	}
	return names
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
