package registry

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/sluice-mcp/sluice/internal/base/httpheader"
	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/lazy"
	"github.com/sluice-mcp/sluice/internal/outside/secretref"
)

// What an entry and an overlay are both told.
const (
	mustBeReference = "must be env:NAME or keyring:SERVICE/ACCOUNT, never the secret itself"
	mustBeLocalPath = "must be a path on the instance, such as /webhook/orders"
)

var (
	idForm   = lazy.Regexp(`^[a-z0-9]+(?:[._-][a-z0-9]+)*$`)
	hashForm = lazy.Regexp(`^sha256:[0-9a-f]{64}$`)
)

// Parse reads a registry file, which messages call name. ceiling is the server's on arguments. Any error is Faults.
func Parse(text []byte, name string, ceiling int) (*Registry, error) {
	r := &reader{file: name}
	var reg *Registry
	if top := r.open(text, "workflows"); top != nil {
		reg = readRegistry(top, ceiling)
	}
	return r.finish(reg)
}

// finish returns the faults, or the registry with its snapshot.
func (r *reader) finish(reg *Registry) (*Registry, error) {
	if len(r.faults) > 0 {
		slices.SortStableFunc(r.faults, func(a, b Fault) int { return cmp.Compare(a.Line, b.Line) })
		return nil, slices.Compact(r.faults)
	}
	tree, err := jsontree.From(reg)
	if err != nil {
		return nil, Faults{{File: r.file, Line: 1, Rule: shapeRule, Message: err.Error()}}
	}
	reg.Snapshot = Digest(tree)
	return reg, nil
}

type defaults struct {
	approval string
	limits   Limits
	ceiling  int
}

func readTimes(f *fields, base Limits) Limits {
	return Limits{
		TimeoutSeconds:      f.positive("timeout_seconds", base.TimeoutSeconds),
		ApprovalTTLSeconds:  f.positive("approval_ttl_seconds", base.ApprovalTTLSeconds),
		ExecutionTTLSeconds: f.positive("execution_ttl_seconds", base.ExecutionTTLSeconds),
	}
}

func readHeading(top *fields) Metadata {
	top.need("apiVersion", "metadata")
	if version := top.text("apiVersion"); top.broken("apiVersion", func(s string) bool { return s == APIVersion }) {
		top.refuse("apiVersion", "R1", "is %q; it must be %s", version, APIVersion)
	}
	meta := top.section("metadata")
	meta.need("name")
	read := Metadata{Name: meta.text("name"), Description: meta.text("description")}
	meta.done()
	return read
}

func readRegistry(top *fields, ceiling int) *Registry {
	reg := &Registry{Metadata: readHeading(top), Entries: []*Entry{}}
	given := top.section("defaults")
	base := defaults{
		approval: given.choice("approval", Required, None, Required), ceiling: ceiling,
		limits: readTimes(given, Limits{TimeoutSeconds: 60, ApprovalTTLSeconds: 900, ExecutionTTLSeconds: 300}),
	}
	items := top.get("workflows", jsontree.Array).Items()
	top.done()
	given.done()
	idLines, n8nIDLines := map[string]int{}, map[string]int{}
	for _, item := range items {
		top.entry = item.Get("id").Text()
		if !item.Is(jsontree.Object) {
			top.fault(item, shapeRule, "an entry of workflows must be a mapping, not %s", item.Kind())
			continue
		}
		f := &fields{reader: top.reader, object: item}
		reg.Entries = append(reg.Entries, readEntry(f, base))
		f.unique("id", "R2", idLines)
		f.unique("n8n_workflow_id", "R3", n8nIDLines)
	}
	return reg
}

func readEntry(f *fields, base defaults) *Entry {
	f.need("id", "n8n_workflow_id", "title", "description", "owner", "version", "definition_hash", "risk", "side_effects", "trigger", "input_schema")
	e := &Entry{
		ID: f.text("id"), N8NWorkflowID: f.text("n8n_workflow_id"), Title: f.text("title"), Description: f.text("description"), Owner: f.text("owner"),
		Version: f.whole("version", shapeRule, 0, 0), DefinitionHash: f.text("definition_hash"), Risk: f.choice("risk", "", "low", "medium", "high"),
		SideEffects: f.choice("side_effects", "", ReadOnly, ExternalWrite, Irreversible), Approval: f.choice("approval", base.approval, None, Required),
		Tags: f.texts("tags"), Enabled: f.flag("enabled", true), InputSchema: f.get("input_schema", jsontree.Object),
		Trigger: readTrigger(f.section("trigger")), Output: readOutput(f.section("output")),
	}
	e.Limits = readLimits(f.section("limits"), base, e.Approval)
	f.done()
	if f.broken("id", idForm().MatchString) {
		f.refuse("id", "R2", "must be lower-case letters and digits, joined by single dots, dashes or underscores")
	}
	checkPin(f)
	if e.Approval == None && e.SideEffects != ReadOnly && e.SideEffects != "" {
		f.refuse("approval", "R5", "is none, which needs side_effects: read_only")
	}
	if e.Approval == None && e.Risk == "high" {
		f.refuse("approval", "R10", "is none, but risk: high needs approval: required")
	}
	if e.InputSchema != nil {
		checkSchema(f, e)
	}
	return e
}

// checkPin checks the keys that say which workflow is meant, in an entry or an overlay.
func checkPin(f *fields) {
	if f.broken("n8n_workflow_id", func(s string) bool { return strings.TrimSpace(s) != "" }) {
		f.refuse("n8n_workflow_id", shapeRule, "is empty")
	}
	if f.broken("definition_hash", hashForm().MatchString) {
		f.refuse("definition_hash", "R7", "must be sha256: and 64 lower-case hex digits, as `sluice registry hash` prints it")
	}
}

func checkSchema(f *fields, e *Entry) {
	if e.InputSchema.Get("type").Str() != "object" {
		f.refuse("input_schema", "R4", "must have type: object")
	}
	if extra := e.InputSchema.Get("additionalProperties"); !extra.Is(jsontree.Bool) || extra.True() {
		f.refuse("input_schema", "R4", "must have additionalProperties: false")
	}
	if _, err := e.compiled(); err != nil {
		at, cause := schemaFault(e.InputSchema, err)
		f.fault(at, "R4", "input_schema is not a valid JSON Schema: %s", cause)
	}
}

func readTrigger(f *fields) Trigger {
	f.need("type", "method", "path", "auth")
	t := Trigger{
		Type: f.choice("type", "", "webhook"), Method: f.choice("method", "", "POST", "GET"), Path: f.text("path"),
		Auth: f.choice("auth", "", None, HeaderAuth, BasicAuth), SecretRef: f.text("secret_ref"), HeaderName: f.text("header_name"),
		Correlation: f.choice("correlation", None, None, ResponseEnvelope),
	}
	f.done()
	if (t.Auth != None && t.Auth != "" || t.SecretRef != "") && !secretref.Valid(t.SecretRef) {
		f.refuse("secret_ref", "R6", mustBeReference)
	}
	if f.broken("path", isLocalPath) {
		f.refuse("path", "R8", mustBeLocalPath)
	}
	if t.Correlation == ResponseEnvelope && t.Type != "webhook" {
		f.refuse("correlation", "R12", "response_envelope needs a webhook trigger")
	}
	switch name := strings.ToLower(t.HeaderName); {
	case name == "":
	case t.Auth != HeaderAuth:
		f.refuse("header_name", shapeRule, "needs auth: header")
	case !httpheader.IsName(name) || slices.Contains([]string{"host", "connection", "content-type", "content-length", "transfer-encoding"}, name):
		f.refuse("header_name", shapeRule, "must name an HTTP header that can carry a secret, such as X-Api-Key")
	}
	return t
}

func isLocalPath(path string) bool {
	return strings.HasPrefix(path, "/") && !strings.HasPrefix(path, "//") && !strings.Contains(path, "://") &&
		!strings.Contains(path+"/", "/../") && !strings.ContainsFunc(path, unicode.IsControl)
}

func readOutput(f *fields) Output {
	o := Output{Redact: f.texts("redact"), MaxBytes: f.positive("max_bytes", 64<<10), IncludeNodeTrace: f.flag("include_node_trace", false)}
	f.done()
	for _, item := range f.object.Get("redact").Items() {
		if _, err := parsePath(item.Str()); err != nil && item.Is(jsontree.String) {
			f.fault(item, "R9", "output.redact has %q, which is no JSONPath such as $.a[*].b: %v", item.Str(), err)
		}
	}
	return o
}

func readLimits(f *fields, base defaults, approval string) Limits {
	l := readTimes(f, base.limits)
	l.MaxConcurrent = f.positive("max_concurrent", 1)
	l.RateLimitPerMinute = f.positive("rate_limit_per_minute", 0)
	l.MaxArgumentBytes = f.whole("max_argument_bytes", "R11", 1, 0)
	l.QuorumCount = f.positive("quorum_count", 1)
	f.done()
	if l.MaxArgumentBytes > base.ceiling {
		f.refuse("max_argument_bytes", "R11", "is above the server's ceiling of %d (N8N_OPERATOR_MAX_ARGUMENT_BYTES)", base.ceiling)
	}
	if l.QuorumCount > 1 && approval == None {
		f.refuse("quorum_count", "R15", "above 1 needs approval: required")
	}
	return l
}
