package registered_test

import (
	"log/slog"
	"strings"
	"testing"

	"github.com/sluice-mcp/sluice/internal/app"
	"github.com/sluice-mcp/sluice/internal/app/config"
	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/control/operation"
	"github.com/sluice-mcp/sluice/internal/control/policy"
	"github.com/sluice-mcp/sluice/internal/format/registry"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
	"github.com/sluice-mcp/sluice/internal/testkit/catalogtest"
	"github.com/sluice-mcp/sluice/internal/testkit/n8nfake"
	"github.com/sluice-mcp/sluice/internal/usecase/registered"
)

func TestADraftedEntryIsPinnedWithItsDependencies(t *testing.T) {
	ctx, fake := t.Context(), n8nfake.New(t, nil)
	ok := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	env := map[string]string{"SLUICE_HOME": t.TempDir(), "SLUICE_CACHE_DIR": t.TempDir(), "N8N_API_URL": fake.URL, "N8N_API_KEY": fake.APIKey}
	c, err := config.Load(func(name string) string { return env[name] })
	ok(err)
	a, err := app.New(c, slog.New(slog.DiscardHandler))
	ok(err)
	t.Cleanup(func() { ok(a.Close()) })
	s := a.Registered
	call := a.LocalCall(ctx, "ops", "")
	call.Catalog = catalogtest.Real(t)

	sub := fake.Seed(`{"name":"Sub","connections":{},"settings":{},"nodes":[{"name":"In","type":"n8n-nodes-base.executeWorkflowTrigger","typeVersion":1,"parameters":{}},
		{"name":"Get","type":"n8n-nodes-base.httpRequest","typeVersion":4.2,"parameters":{"url":"https://example.com"}}]}`)
	root := fake.Seed(`{"name":"Lead report","settings":{},"connections":{"Hook":{"main":[[{"node":"Call","type":"main","index":0}]]}},"nodes":[
		{"name":"Hook","type":"n8n-nodes-base.webhook","typeVersion":2,"parameters":{"path":"leads","httpMethod":"POST"}},
		{"name":"Call","type":"n8n-nodes-base.executeWorkflow","typeVersion":1,"parameters":{"workflowId":"` + sub + `","x":"={{ $json.body.email }} {{ $json.body.no ?? 1 }}"}}]}`)
	fake.Mutate(sub, func(wf *workflow.Workflow) { wf.Settings().Set("errorWorkflow", jsontree.NewString(root)) }) // a cycle
	fake.Publish(sub)
	fake.Publish(root)
	draft, err := s.Draft(ctx, call, root, "")
	ok(err)
	file := registry.FileOf("test", draft)
	reg, err := registry.Parse(file, "draft", registry.DefaultMaxArgumentBytes)
	ok(err)
	e := reg.Entry("lead-report")
	if want := `{"type":"object","additionalProperties":false,"properties":{"email":{},"no":{}},"required":["email"]}`; e.InputSchema.String() != want || e.SideEffects != registry.ReadOnly {
		t.Fatalf("%s", file)
	}
	expect := func(accept bool, want string) {
		t.Helper()
		_, err := s.Reload(ctx, call, reg, func(r registered.PinReview) bool {
			return accept && strings.Contains(strings.Join(r.Lines, " "), "POST")
		})
		ok(err)
		p, err := s.Preflight(ctx, call, e)
		ok(err)
		var failed []string
		for _, check := range p.Checks {
			if check.Status == registered.CheckFail {
				failed = append(failed, check.Check)
			}
		}
		if got := strings.Join(failed, " "); got != want || p.Ready != (want == "") {
			t.Fatalf("failed: %q, want %q", got, want)
		}
	}
	expect(false, "")
	fake.Mutate(sub, func(wf *workflow.Workflow) { wf.Nodes()[1].Parameters().Set("method", jsontree.NewString("POST")) })
	expect(false, "")
	for action, want := range map[string]int{"edit": 0, "publish": 1, "unpublish": 1} {
		plan := &operation.Plan{Target: operation.Target{ID: sub}, Steps: []operation.Step{{Action: policy.Action(action)}}}
		if facts, err := s.Invalidated(ctx, call, plan, fake.Stored(sub)); err != nil || len(facts) != want {
			t.Errorf("%s: %v, %v", action, facts, err)
		}
	}
	fake.Publish(sub)
	expect(false, "dependencies_unchanged side_effects")
	expect(true, "side_effects")

	fake.Mutate(root, func(wf *workflow.Workflow) {
		wf.Settings().Set("errorWorkflow", jsontree.NewString(sub))
		wf.Nodes()[1].Parameters().Set("workflowId", jsontree.NewString("={{ $json.id }}")).Set("x", jsontree.NewString(fake.URL+"/"+root+"?k="+fake.APIKey))
	})
	fake.Publish(root)
	expect(true, "definition_unchanged dependencies_unchanged side_effects")
	d, err := s.Diff(ctx, call, e)
	ok(err)
	told, err := jsontree.Marshal(d)
	ok(err)
	for _, hidden := range []string{root, sub, fake.URL, fake.APIKey} {
		if d.TotalChanges != 3 || strings.Contains(string(told), hidden) {
			t.Fatalf("%s in %s", hidden, told)
		}
	}
}
