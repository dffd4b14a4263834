package resources

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/suggest"
	"github.com/sluice-mcp/sluice/internal/control/access"
	"github.com/sluice-mcp/sluice/internal/control/gate"
	"github.com/sluice-mcp/sluice/internal/control/operation"
	"github.com/sluice-mcp/sluice/internal/control/policy"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
	"github.com/sluice-mcp/sluice/internal/outside/n8n"
)

// InstanceRequest changes a tag, a project or a variable.
type InstanceRequest struct {
	Action    string `json:"action" enum:"createTag,renameTag,deleteTag,createProject,renameProject,deleteProject,createVariable,updateVariable,deleteVariable"`
	ID        string `json:"id,omitzero"`
	Name      string `json:"name,omitzero"`
	Value     string `json:"value,omitzero"`
	ProjectID string `json:"projectId,omitzero" hidden:"true"`
}

// instanceAction is what one action sends, before its noun has had a say.
type instanceAction struct {
	noun, method string
	action       policy.Action
	effect       policy.Effect
	// refine is given the thing as it is, which is nil if it is to be created.
	refine func(s *Service, ctx context.Context, call access.Call, c *change, r InstanceRequest, now *jsontree.Value) error
}

var instanceActions = map[string]instanceAction{
	"createTag":      {"tag", http.MethodPost, policy.ChangeTag, policy.Draft, nil},
	"renameTag":      {"tag", http.MethodPut, policy.ChangeTag, policy.Live, (*Service).changeTag},
	"deleteTag":      {"tag", http.MethodDelete, policy.DeleteTag, policy.Destroy, (*Service).changeTag},
	"createProject":  {"project", http.MethodPost, policy.ChangeProject, policy.Live, nil},
	"renameProject":  {"project", http.MethodPut, policy.ChangeProject, policy.Live, nil},
	"deleteProject":  {"project", http.MethodDelete, policy.DeleteProject, policy.Destroy, (*Service).deleteProject},
	"createVariable": {"variable", http.MethodPost, policy.ChangeVariable, policy.Live, (*Service).changeVariable},
	"updateVariable": {"variable", http.MethodPut, policy.ChangeVariable, policy.Live, (*Service).changeVariable},
	"deleteVariable": {"variable", http.MethodDelete, policy.DeleteVariable, policy.Destroy, (*Service).changeVariable},
}

// ManageInstance changes a tag, a project or a variable.
func (s *Service) ManageInstance(ctx context.Context, call access.Call, r InstanceRequest) (*operation.Result, error) {
	return gate.Replan(func() (*operation.Result, error) { return s.manageInstance(ctx, call, r) })
}

func (s *Service) manageInstance(ctx context.Context, call access.Call, r InstanceRequest) (*operation.Result, error) {
	a := instanceActions[r.Action]
	all := n8n.At("/" + a.noun + "s")
	c := change{
		target: operation.Target{Type: a.noun, Name: r.Name}, step: operation.Step{Action: a.action, Effect: a.effect},
		summary: fmt.Sprintf("Create the %s %q.", a.noun, r.Name),
		call:    apiCall{Method: a.method, Route: all, Body: fields("name", r.Name), Keep: []string{"id", "name", "key"}},
	}
	var now *jsontree.Value
	var err error
	if a.method == http.MethodPost {
		// Reading first tells of a missing licence before a person is asked.
		_, _, err = call.Reader().Page(ctx, all.With("limit", "1"))
		c.call.Scratch = a.noun
	} else if err = need(r.Action, "id", r.ID); err == nil {
		now, err = s.watch(ctx, call, &c, probe{Route: all, List: true, ID: r.ID})
		c.target.ID = r.ID
		c.target.Name = cmp.Or(now.Get("name"), now.Get("key")).Str()
		c.call.Route = n8n.At(all.Pattern+"/%s", r.ID)
		c.summary = fmt.Sprintf("Rename the %s %q to %q.", a.noun, c.target.Name, r.Name)
	}
	if a.method == http.MethodDelete {
		c.call.Body = nil
		c.summary = fmt.Sprintf("Delete the %s %q.", a.noun, c.target.Name)
	} else if r.Action != "updateVariable" {
		err = cmp.Or(need(r.Action, "name", r.Name), err)
	}
	if err == nil && a.noun == "tag" && a.method != http.MethodDelete {
		err = n8n.CheckTagName(r.Name)
	}
	if err == nil && a.refine != nil {
		err = a.refine(s, ctx, call, &c, r, now)
	}
	c.call.Expect = &expectation{Probe: probe{Route: all, List: true, ID: c.target.ID}, Absent: a.method == http.MethodDelete, New: a.method == http.MethodPost}
	c.call.scope = a.noun + ":" + scopeVerbs[a.method]
	if err == nil && c.call.Body != nil {
		c.call.Expect.Members = c.call.Body.Pick("name", "key", "value")
		if r.ProjectID != "" && a.noun == "variable" {
			c.call.Expect.Members.Set("project", fields("id", r.ProjectID))
		}
		err = refuseNamesake(ctx, call, c, r, now)
	}
	return s.submitIf(ctx, call, c, err)
}

// scopeVerbs end the scope that a request with the method needs.
var scopeVerbs = map[string]string{http.MethodPost: "create", http.MethodPut: "update", http.MethodPatch: "update", http.MethodDelete: "delete"}

// refuseNamesake follows n8n, where a tag's name is unique, and a variable's within its project. Projects may share one.
func refuseNamesake(ctx context.Context, call access.Call, c change, r InstanceRequest, now *jsontree.Value) error {
	namesakes := expectation{Probe: probe{Route: c.call.Expect.Probe.Route, List: true}, Members: c.call.Body.Pick("name", "key")}
	switch c.target.Type {
	case "project":
		return nil
	case "variable":
		project := cmp.Or(r.ProjectID, now.Get("project", "id").Text())
		namesakes.Members.Set("project", jsontree.NewObject().Set("id", jsontree.NewString(project)))
	}
	return namesakes.refuseTaken(ctx, call.Reader(), c.target.Type, cmp.Or(r.Name, c.target.Name), c.target.ID)
}

func allWorkflows() n8n.Route { return n8n.At("/workflows").With("excludePinnedData", "true") }

// includeWorkflows makes the rules for the workflows that a probe lists count for the change, and returns their names.
func (s *Service) includeWorkflows(ctx context.Context, call access.Call, c *change, p probe) (names []string, err error) {
	p.List = true
	p.Keys = []string{"id", "name", "tags", "active"}
	found, err := s.watch(ctx, call, c, p)
	for _, item := range found.Items() {
		wf := policy.Workflow{ID: item.Get("id").Text(), Name: item.Get("name").Str()}
		for _, tag := range item.Get("tags").Items() {
			wf.Tags = append(wf.Tags, tag.Get("name").Str())
		}
		c.workflows = append(c.workflows, wf)
		names = append(names, wf.Name)
	}
	return names, err
}

// changeTag treats the renaming or deleting of a tag as what it is: a retagging of each workflow that has it.
func (s *Service) changeTag(ctx context.Context, call access.Call, c *change, r InstanceRequest, _ *jsontree.Value) error {
	names, err := s.includeWorkflows(ctx, call, c, probe{Route: allWorkflows(), Tagged: r.ID})
	if err != nil {
		return err
	}
	if len(names) == 0 {
		c.facts = []string{"No workflow that the API key can see has it."}
		c.writes.Parts = []string{namePart}
		return s.draftIfOwn(ctx, call, c)
	}
	c.facts = []string{fmt.Sprintf("It is on %s: %s.", suggest.Count(len(names), "workflow"), quotedNames(names))}
	c.step.Why = "it changes the tags of " + suggest.Count(len(names), "workflow")
	// Rules for a retagging may be written for either effect.
	c.also = []operation.Step{{Action: policy.RetagWorkflow, Effect: policy.Draft}, {Action: policy.RetagWorkflow, Effect: policy.Live}}
	for _, before := range c.workflows {
		after := before
		after.Tags = slices.DeleteFunc(slices.Clone(before.Tags), func(tag string) bool { return tag == c.target.Name })
		if c.call.Method == http.MethodPut {
			after.Tags = append(after.Tags, r.Name)
		}
		c.relabeled = append(c.relabeled, operation.Relabeling{Before: before, After: after})
	}
	return nil
}

func (s *Service) deleteProject(ctx context.Context, call access.Call, c *change, r InstanceRequest, _ *jsontree.Value) error {
	names, err := s.includeWorkflows(ctx, call, c, probe{Route: allWorkflows().With("projectId", r.ID)})
	c.summary = fmt.Sprintf("Delete the project %q with all that it owns: %s, and any credentials, data tables, folders and variables.",
		c.target.Name, suggest.Count(len(names), "workflow"))
	c.alwaysAsk = "everything in the project goes with it, and no snapshot is kept"
	for _, action := range policy.Actions {
		if strings.HasPrefix(string(action), "delete-") && action != c.step.Action && action != policy.DeleteTag {
			c.also = append(c.also, operation.Step{Action: action})
		}
	}
	if len(names) > 0 {
		c.facts = []string{"Its workflows: " + quotedNames(names) + "."}
		c.also = append(c.also, operation.Step{Action: policy.DeleteWorkflow}, operation.Step{Action: policy.UnpublishWorkflow, Effect: policy.Live})
	}
	return err
}

func (s *Service) changeVariable(ctx context.Context, call access.Call, c *change, r InstanceRequest, now *jsontree.Value) error {
	key := cmp.Or(r.Name, c.target.Name)
	users, err := dependantsOf(ctx, call, func(n workflow.Node) bool {
		return mentions(n, "$vars") && (mentions(n, key) || mentions(n, c.target.Name) || mentions(n, "$vars["))
	})
	c.facts = users.facts()
	c.step.Why = "published workflows read variables as they run"
	if err != nil || c.call.Method == http.MethodDelete {
		return err
	}
	// Only the new value is shown. Under its key, it is hidden if either looks like a secret.
	c.shown = fields(key, r.Value)
	c.call.Body = fields("key", key, "projectId", r.ProjectID).Set("value", jsontree.NewString(cmp.Or(r.Value, now.Get("value").Str())))
	if now == nil {
		return cmp.Or(need(r.Action, "value", r.Value), noPlaceholder(c.shown))
	}
	if r.Value == "" {
		c.call.Secrets = []string{now.Get("value").Str()}
	}
	c.summary = fmt.Sprintf("Change the variable %q.", c.target.Name)
	if key != c.target.Name {
		c.facts = append(c.facts, fmt.Sprintf("It is renamed to %q.", key))
	}
	if r.ProjectID != "" {
		c.facts = append(c.facts, fmt.Sprintf("It will belong to the project with the id %q.", r.ProjectID))
	}
	return cmp.Or(need(r.Action, "name or value", r.Name+r.Value), noPlaceholder(c.shown))
}
