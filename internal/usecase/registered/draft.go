package registered

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/control/access"
	"github.com/sluice-mcp/sluice/internal/format/registry"
	"github.com/sluice-mcp/sluice/internal/model/nodefacts"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
)

// Draft proposes an entry for a published workflow, as the file spells one. It always asks for approval.
func (s *Service) Draft(ctx context.Context, call access.Call, workflowID, id string) (*jsontree.Value, error) {
	stored, err := call.Reader().Registered(ctx, workflowID)
	if err != nil {
		return nil, err
	}
	wf := stored.PublishedView()
	if wf == nil {
		return nil, problem.New(problem.WorkflowInactive, "%q is not published", stored.Name()).WithHint("Publish the version that you have reviewed.")
	}
	hook, method, err := callableWebhook(wf)
	if err != nil {
		return nil, err
	}
	cat := s.catalogFor(ctx, call)
	c, err := s.closureOf(ctx, call, cat, wf)
	if err != nil {
		return nil, err
	}
	if len(c.faults) > 0 {
		return nil, problem.New(problem.ValidationFailed, "what the workflow runs cannot be pinned: %s", strings.Join(c.faults, "; "))
	}
	risk, effects := "low", registry.ReadOnly
	if len(c.writes()) > 0 || cat == nil || slices.ContainsFunc(c.members, func(m member) bool { return len(m.reach.CallsOut()) > 0 }) {
		risk = "medium"
		effects = registry.ExternalWrite
	}
	id = cmp.Or(id, slug(wf.Name()), slug(wf.ID()))
	auth := webhookAuth[hook.Parameters().Get("authentication").Str()]
	trigger := texts("type", "webhook", "method", method, "path", webhookPrefix+hook.WebhookPath(), "auth", auth)
	if auth != registry.None {
		trigger.Set("secret_ref", jsontree.NewString("env:WEBHOOK_"+strings.ToUpper(strings.ReplaceAll(slug(id), "-", "_"))))
	}
	if auth == registry.HeaderAuth {
		trigger.Set("header_name", jsontree.NewString(registry.Trigger{}.Header()))
	}
	return texts("id", id, "n8n_workflow_id", wf.ID(), "title", call.Redactor.Text(wf.Name()),
		"description", call.Redactor.Text(cmp.Or(wf.JSON().Get("description").Str(), wf.Name())), "owner", call.Actor,
		"definition_hash", registry.Hash(wf), "risk", risk, "side_effects", effects, "approval", registry.Required).
		Set("version", jsontree.NewNumber(1)).Set("trigger", trigger).Set("input_schema", inputSchema(wf, hook.Node)), nil
}

func texts(pairs ...string) *jsontree.Value {
	object := jsontree.NewObject()
	for pair := range slices.Chunk(pairs, 2) {
		object.Set(pair[0], jsontree.NewString(pair[1]))
	}
	return object
}

// slug joins a name's runs of ASCII letters and digits with dashes.
func slug(name string) string {
	separates := func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') }
	return strings.Join(strings.FieldsFunc(strings.ToLower(name), separates), "-")
}

// callableWebhook is the first Webhook node that Sluice can call.
func callableWebhook(wf *workflow.Workflow) (hook nodefacts.Facts, method string, err error) {
	for _, n := range nodefacts.Webhooks(wf) {
		if strings.Contains(n.WebhookPath(), "/:") || webhookAuth[n.Parameters().Get("authentication").Str()] == "" {
			continue
		}
		for _, method := range []string{"POST", "GET"} {
			if slices.Contains(n.Methods(), method) {
				return n, method, nil
			}
		}
	}
	return hook, "", problem.New(problem.TriggerIncompatible, "%q has no Webhook node for POST or GET at a fixed path, with header, basic or no authentication", wf.Name())
}
