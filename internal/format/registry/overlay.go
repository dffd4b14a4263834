package registry

import (
	"cmp"
	"slices"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/outside/secretref"
)

// Overlay is the text of a file that adapts a registry to one environment. It is kept as text,
// so that a fault which a later registry brings out still has its line.
type Overlay struct {
	File string `json:"file"`
	Text string `json:"text"`
}

// Apply returns the registry as the environment has it. Any error is Faults.
func (o Overlay) Apply(base *Registry) (*Registry, error) {
	r := &reader{file: o.File}
	reg := &Registry{Metadata: base.Metadata, Entries: slices.Clone(base.Entries)}
	if top := r.open([]byte(o.Text), "overlays"); top != nil {
		readOverlays(top, reg)
	}
	return r.finish(reg)
}

func readOverlays(top *fields, reg *Registry) {
	readHeading(top)
	top.need("overlays")
	items := top.get("overlays", jsontree.Array).Items()
	top.done()
	at, uses := map[string]int{}, map[string]int{}
	for i, e := range reg.Entries {
		at[e.ID] = i
	}
	seen := map[string]*fields{}
	for _, item := range items {
		top.entry = item.Get("workflow_id").Text()
		if !item.Is(jsontree.Object) {
			top.fault(item, "R13", "an entry of overlays must be a mapping, not %s", item.Kind())
			continue
		}
		f := &fields{reader: top.reader, object: item}
		f.need("workflow_id")
		id := f.text("workflow_id")
		switch i, known := at[id]; {
		case !known:
			f.refuse("workflow_id", "R13", "is not in the registry")
		case seen[id] != nil:
			f.refuse("workflow_id", "R13", "already has an overlay on line %d", f.document.Line(seen[id].object))
		default:
			seen[id] = f
			reg.Entries[i] = overlaid(f, reg.Entries[i])
		}
	}
	for _, e := range reg.Entries {
		uses[e.N8NWorkflowID]++
	}
	for _, e := range reg.Entries {
		if f := seen[e.ID]; f != nil && uses[e.N8NWorkflowID] > 1 && f.object.Has("n8n_workflow_id") {
			top.entry = e.ID
			f.refuse("n8n_workflow_id", "R3", "is also that of another entry")
		}
	}
}

func overlaid(f *fields, base *Entry) *Entry {
	e := &Entry{
		ID: base.ID, Title: base.Title, Description: base.Description, Owner: base.Owner, Version: base.Version, Risk: base.Risk,
		SideEffects: base.SideEffects, Tags: base.Tags, Enabled: base.Enabled, Trigger: base.Trigger, InputSchema: base.InputSchema, Output: base.Output,
		N8NWorkflowID: cmp.Or(f.text("n8n_workflow_id"), base.N8NWorkflowID), DefinitionHash: cmp.Or(f.text("definition_hash"), base.DefinitionHash),
		Approval: cmp.Or(f.text("approval_override"), base.Approval),
	}
	e.Trigger.Path = cmp.Or(f.text("trigger_path"), e.Trigger.Path)
	e.Trigger.SecretRef = cmp.Or(f.text("trigger_secret_ref"), e.Trigger.SecretRef)
	limits := f.section("limits_override")
	e.Limits = tightened(limits, base.Limits)
	f.doneAs("R13")
	checkPin(f)
	if f.broken("trigger_path", isLocalPath) {
		f.refuse("trigger_path", "R8", mustBeLocalPath)
	}
	if f.broken("trigger_secret_ref", secretref.Valid) {
		f.refuse("trigger_secret_ref", "R6", mustBeReference)
	}
	if f.broken("approval_override", func(s string) bool { return s == Required }) {
		f.refuse("approval_override", "R14", "can only be required")
	}
	if e.Limits.QuorumCount > 1 && e.Approval == None {
		limits.refuse("quorum_count", "R15", "above 1 needs approval_override: required")
	}
	return e
}

func tightened(f *fields, l Limits) Limits {
	for _, limit := range []struct {
		name  string
		value *int
		rises bool
	}{
		{"timeout_seconds", &l.TimeoutSeconds, false}, {"execution_ttl_seconds", &l.ExecutionTTLSeconds, false}, {"max_concurrent", &l.MaxConcurrent, false},
		{"rate_limit_per_minute", &l.RateLimitPerMinute, false}, {"max_argument_bytes", &l.MaxArgumentBytes, false},
		{"approval_ttl_seconds", &l.ApprovalTTLSeconds, true}, {"quorum_count", &l.QuorumCount, true},
	} {
		base := *limit.value
		*limit.value = f.positive(limit.name, base)
		switch {
		case limit.rises && *limit.value < base:
			f.refuse(limit.name, "R14", "may only rise from the registry's %d", base)
		case !limit.rises && base != 0 && *limit.value > base:
			f.refuse(limit.name, "R14", "may only fall from the registry's %d", base)
		}
	}
	f.doneAs("R13")
	return l
}
