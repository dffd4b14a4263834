package registered

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/sluice-mcp/sluice/internal/analysis/reach"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/control/access"
	"github.com/sluice-mcp/sluice/internal/format/registry"
	"github.com/sluice-mcp/sluice/internal/model/catalog"
	"github.com/sluice-mcp/sluice/internal/model/nodefacts"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
	"github.com/sluice-mcp/sluice/internal/outside/secretref"
)

// The statuses of a check. Only CheckFail blocks.
const (
	CheckPass         = "pass"
	CheckFail         = "fail"
	CheckSkipped      = "skipped"
	CheckWarn         = "warn"
	CheckUnverifiable = "unverifiable"
)

// Check is one test of a preflight. It holds no n8n id, URL or credential.
type Check struct {
	Check  string       `json:"check"`
	Status string       `json:"status"`
	Code   problem.Code `json:"code,omitzero"`
	Detail *CheckDetail `json:"detail,omitzero"`
}

// CheckDetail says why a check did not pass.
type CheckDetail struct {
	Message      string             `json:"message"`
	Registered   string             `json:"registered,omitzero"`
	Live         string             `json:"live,omitzero"`
	Dependencies []DependencyChange `json:"dependencies,omitzero"`
}

// Preflight says whether an entry would run as it was reviewed.
type Preflight struct {
	Ready     bool      `json:"ready"`
	Checks    []Check   `json:"checks"`
	CheckedAt time.Time `json:"checked_at"`

	// The rest is not for callers, and is set when Ready. Workflow is the published version, and Webhook its trigger.
	Workflow  *workflow.Workflow `json:"-"`
	Webhook   workflow.Node      `json:"-"`
	VersionID string             `json:"-"`
	Reach     *reach.Reach       `json:"-"`
}

// Err is the first failed check as an error, or nil.
func (p *Preflight) Err() error {
	for _, c := range p.Checks {
		if c.Status == CheckFail {
			return problem.New(c.Code, "%s", c.Detail.Message).WithDetails(c)
		}
	}
	return nil
}

var checkNames = []string{
	"instance_reachable", "compatible_version", "workflow_exists", "workflow_active", "trigger_compatibility", "trigger_authentication",
	"secret_available", "definition_unchanged", "dependencies_unchanged", "side_effects", "credential_bindings", "credential_validity",
	"correlation", "unattended_execution",
}

func (p *Preflight) check(name string) *Check { return &p.Checks[slices.Index(checkNames, name)] }

func (p *Preflight) pass(names ...string) {
	for _, name := range names {
		p.check(name).Status = CheckPass
	}
}

func (p *Preflight) note(name, status string, code problem.Code, format string, args ...any) *CheckDetail {
	c := p.check(name)
	c.Status = status
	c.Code = code
	c.Detail = &CheckDetail{Message: fmt.Sprintf(format, args...)}
	return c.Detail
}

// Preflight checks an entry against what n8n has published. What is wrong there is a failed check, not an error.
func (s *Service) Preflight(ctx context.Context, call access.Call, e *registry.Entry) (*Preflight, error) {
	loaded, err := s.Registry(ctx)
	if err != nil {
		return nil, err
	}
	return s.preflight(ctx, call, loaded, e)
}

func (s *Service) preflight(ctx context.Context, call access.Call, loaded *Loaded, e *registry.Entry) (*Preflight, error) {
	p := &Preflight{CheckedAt: time.Now().UTC()}
	for _, name := range checkNames {
		p.Checks = append(p.Checks, Check{Check: name, Status: CheckSkipped})
	}
	s.checkEntry(p, call, e)
	if err := s.checkInstance(ctx, p, call, e, loaded.Pins[e.ID]); ctx.Err() != nil {
		return nil, ctx.Err()
	} else if err != nil {
		p.note("instance_reachable", CheckFail, problem.InstanceUnreachable, "%s", unreachable(err).Message)
	}
	// Details quote the names of nodes and workflows, which may hold anything.
	hideInstance(call, e, loaded.Pins[e.ID])
	for _, c := range p.Checks {
		if c.Detail != nil {
			c.Detail.Message = call.Redactor.Text(c.Detail.Message)
			hideNames(call, c.Detail.Dependencies)
		}
	}
	p.Ready = p.Err() == nil
	return p, nil
}

func (s *Service) checkEntry(p *Preflight, call access.Call, e *registry.Entry) {
	p.pass("secret_available", "correlation", "unattended_execution")
	if e.Trigger.Auth != registry.None {
		secret, err := secretref.Resolve(e.Trigger.SecretRef, s.Getenv)
		switch {
		case err != nil:
			p.note("secret_available", CheckFail, problem.SecretUnavailable, "the secret that trigger.secret_ref names is not set, or cannot be read")
		case strings.ContainsFunc(secret, unicode.IsControl):
			p.note("secret_available", CheckFail, problem.SecretUnavailable, "the webhook's secret holds a line break or another control character")
		case e.Trigger.Auth == registry.BasicAuth && !strings.Contains(secret, ":"):
			p.note("secret_available", CheckFail, problem.SecretUnavailable, "for basic authentication the secret must be USER:PASSWORD")
		default:
			call.Redactor.Learn(secret)
		}
	}
	if e.Approval == registry.None {
		p.note("unattended_execution", CheckWarn, "UNATTENDED_EXECUTION", "it runs without a person's approval")
	}
}

func (s *Service) checkInstance(ctx context.Context, p *Preflight, call access.Call, e *registry.Entry, accepted []Dependency) error {
	wf, err := call.Reader().Registered(ctx, e.N8NWorkflowID)
	missing := problem.Is(err, problem.NotFound)
	if err != nil && !missing {
		return err
	}
	p.pass("instance_reachable", "compatible_version", "workflow_exists")
	if abilities, err := call.Reader().Abilities(ctx); err != nil || !abilities.Described {
		p.note("compatible_version", CheckUnverifiable, "API_VERSION_UNVERIFIED", "the instance does not describe its API")
	}
	if missing {
		p.note("workflow_exists", CheckFail, problem.WorkflowMissing, "the workflow is not on the instance")
		return nil
	}
	wf = wf.PublishedView()
	if wf == nil {
		p.note("workflow_active", CheckFail, problem.WorkflowInactive, "the workflow is not published")
		return nil
	}
	p.pass("workflow_active", "definition_unchanged")
	if live := registry.Hash(wf); live != e.DefinitionHash {
		detail := p.note("definition_unchanged", CheckFail, problem.DefinitionDrift, "the published workflow is not the one that was reviewed")
		detail.Registered = e.DefinitionHash
		detail.Live = live
	}
	p.Workflow = wf
	p.VersionID = wf.VersionID()
	p.checkTrigger(e.Trigger)
	p.checkCorrelation(e.Trigger)
	cat := call.Catalog
	if e.SideEffects == registry.ReadOnly {
		cat = s.catalogFor(ctx, call)
	}
	c, err := s.closureOf(ctx, call, cat, wf)
	if err != nil {
		return err
	}
	p.Reach = c.members[0].reach
	p.checkDependencies(c, accepted)
	p.checkCredentials(c)
	switch writes := c.writes(); {
	case e.SideEffects != registry.ReadOnly:
		p.pass("side_effects")
	case len(writes) > 0:
		p.note("side_effects", CheckFail, problem.SideEffectsUnderstated, "the entry says read_only, but these nodes write or run commands: %s", strings.Join(writes, ", "))
	case cat == nil:
		p.note("side_effects", CheckUnverifiable, problem.CatalogUnavailable, "without the node catalogue, a node that writes by default is not seen")
	default:
		p.pass("side_effects")
	}
	return nil
}

// catalogFor is nil if there is none to be had.
func (s *Service) catalogFor(ctx context.Context, call access.Call) *catalog.Catalog {
	if call.Catalog != nil || s.Catalog == nil {
		return call.Catalog
	}
	cat, err := s.Catalog(ctx)
	if err != nil {
		return nil
	}
	return cat
}

const webhookPrefix = "/webhook/"

// webhookAuth gives a Webhook node's authentication in the registry's words.
var webhookAuth = map[string]string{"": registry.None, "none": registry.None, "headerAuth": registry.HeaderAuth, "basicAuth": registry.BasicAuth}

func (p *Preflight) checkTrigger(t registry.Trigger) {
	nodes := nodefacts.Webhooks(p.Workflow)
	i := slices.IndexFunc(nodes, func(n nodefacts.Facts) bool {
		return webhookPrefix+n.WebhookPath() == strings.TrimSuffix(t.Path, "/") && slices.Contains(n.Methods(), t.Method)
	})
	if i < 0 {
		p.note("trigger_compatibility", CheckFail, problem.TriggerIncompatible, "no Webhook node listens for %s at the entry's path", t.Method)
		return
	}
	p.Webhook = nodes[i].Node
	p.pass("trigger_compatibility", "trigger_authentication")
	if auth := webhookAuth[p.Webhook.Parameters().Get("authentication").Str()]; auth != t.Auth {
		p.note("trigger_authentication", CheckFail, problem.TriggerIncompatible, "trigger.auth is %s, but the Webhook node's is %s", t.Auth, cmp.Or(auth, "of a kind that Sluice cannot send"))
	}
}

// checkCorrelation warns only where neither the response nor a stored execution can tell what became of a run.
func (p *Preflight) checkCorrelation(t registry.Trigger) {
	if t.Correlation == registry.None && p.Workflow.DropsRuns() {
		p.note("correlation", CheckWarn, "NO_EXECUTION_CORRELATION", "the workflow does not save every execution, so a lost answer may stay unexplained")
	}
}

func (p *Preflight) checkDependencies(c *closure, accepted []Dependency) {
	const name = "dependencies_unchanged"
	switch changes := comparePins(accepted, c.pins); {
	case len(c.faults) > 0:
		p.note(name, CheckFail, problem.DefinitionDrift, "what it runs cannot be pinned: %s", strings.Join(c.faults, "; "))
	case len(changes) > 0:
		p.note(name, CheckFail, problem.DefinitionDrift, "a workflow that it depends on is not as a person accepted it").Dependencies = changes
	default:
		p.pass(name)
	}
}

func (p *Preflight) checkCredentials(c *closure) {
	var unbound []string
	for _, m := range c.members {
		for _, n := range m.Nodes() {
			if kind := nodefacts.Of(n, nil).CredentialNamed(); kind != "" && !n.Disabled() && n.Credentials().Get(kind).Absent() {
				unbound = append(unbound, fmt.Sprintf("%q of %q", n.Name(), m.Name()))
			}
		}
	}
	p.pass("credential_bindings")
	if len(unbound) > 0 {
		p.note("credential_bindings", CheckFail, problem.MissingNodeCredentials, "these nodes have no credential: %s", strings.Join(unbound, ", "))
	}
	p.note("credential_validity", CheckUnverifiable, "CREDENTIAL_VALIDITY_UNVERIFIED", "only a run shows whether a credential works")
}
