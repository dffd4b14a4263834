package cli

import (
	"context"
	"crypto/tls"
	"errors"
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/app"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/control/policy"
	"github.com/sluice-mcp/sluice/internal/outside/n8n"
)

// instances checks the environment that the flags name, or else all of the organisation's.
func (d *doctor) instances(ctx context.Context, root *app.App) {
	if err := root.Hub.CheckOrganization(ctx, d.org); err != nil {
		d.fail("organisation", err)
		return
	}
	var named []app.Environment
	if root.Hub.MayHaveEnvironments() {
		// The check of the database tells why they cannot be read.
		named, _ = root.Hub.Environments(ctx, d.org)
	}
	named = slices.DeleteFunc(named, func(e app.Environment) bool { return e.Archived || d.environment != "" && e.Name != d.environment })
	if len(named) == 0 && d.environment != "" && d.environment != app.DefaultEnvironment {
		d.fail("environment", problem.New(problem.EnvironmentNotFound, "there is no environment %q", d.environment).WithHint("`sluice environment list` has their names."))
		return
	}
	if len(named) == 0 && d.org != root.Environment.Org {
		d.fail("environment", problem.New(problem.EnvironmentNotFound, "the organisation %q has none", d.org).WithHint("Add one with `sluice environment create`."))
		return
	}
	if len(named) == 0 {
		d.instance(ctx, root)
		d.catalogue(root)
	}
	for _, e := range named {
		a, err := root.Hub.AppOf(ctx, e)
		if err != nil {
			d.fail("environment", err)
			continue
		}
		if len(named) > 1 || a != root {
			d.pass("environment", e.Name)
		}
		d.instance(ctx, a)
		d.catalogue(a)
	}
}

// abilities says what the instance's release lacks.
func (d *doctor) abilities(ctx context.Context, reader *n8n.Reader) {
	if err := n8n.CheckSupported(d.release); err != nil {
		d.fail("release", err)
	}
	switch abilities, err := reader.Abilities(ctx); {
	case err != nil:
		d.fail("release", err)
	case !abilities.Described:
		d.warn("release", "this n8n does not describe its API, so Sluice counts neither on drafts nor on publishing an earlier version",
			"Have the proxy in front of n8n let openapi.yml of the public API through.")
	case len(abilities.Lacks()) > 0:
		d.warn("release", "through its API, this n8n cannot "+strings.Join(abilities.Lacks(), "; "), "Sluice works without these. A newer n8n has them.")
	default:
		d.pass("release", "it can do all that Sluice uses")
	}
}

// triggers tries the endpoints to which runs are sent. Many instances use no forms, so their default one only warns.
func (d *doctor) triggers(ctx context.Context, a *app.App) {
	cure := func(variable, flag string) string {
		if a != a.Hub.Root() {
			variable = "`sluice environment update " + a.Environment.Name + " " + flag + "`"
		}
		return "Give n8n's own path, or the whole URL if another host serves it, with " + variable + "."
	}
	if err := a.Reader.TryEndpoint(ctx, n8n.WebhookPath); err != nil {
		d.fail("webhooks", problem.From(err).WithHint("%s", cure("N8N_ENDPOINT_WEBHOOK", "--webhook-endpoint")))
	} else {
		d.pass("webhooks", a.Reader.TriggerURL(n8n.WebhookPath))
	}
	formCure := cure("N8N_ENDPOINT_FORM", "--form-endpoint")
	switch err := a.Reader.TryEndpoint(ctx, n8n.FormPath); {
	case err == nil:
		d.pass("forms", a.Reader.TriggerURL(n8n.FormPath))
	case a.Config.N8N.Endpoints.Form == "":
		d.warn("forms", err.Error(), formCure)
	default:
		d.fail("forms", problem.From(err).WithHint("%s", formCure))
	}
}

// instance reports whether n8n answers to the keys.
func (d *doctor) instance(ctx context.Context, a *app.App) bool {
	d.release = ""
	missing := func(check, variable string) bool {
		d.fail(check, problem.New(problem.NotConfigured, "%s is not set, so the n8n_* tools are off", variable).WithHint(n8n.HowToConnect))
		return false
	}
	if a.Reader == nil {
		return missing("address", addressVariable)
	}
	if !a.Config.HasInstance() {
		return missing("key", keyVariable)
	}
	if _, err := a.Reader.Workflows(ctx, n8n.WorkflowFilter{Limit: 1, ExcludePinnedData: true}); err != nil {
		d.fail(blame(err))
		return false
	}
	d.release, _ = a.Reader.Release(ctx) // an instance may hide it
	d.pass("address", strings.TrimSpace("n8n "+d.release)+" at "+a.Reader.BaseURL())
	d.pass("key", "n8n accepts it")
	d.abilities(ctx, a.Reader)
	d.triggers(ctx, a)
	reads := []string{"workflow:read", "execution:list", "execution:read", "credential:list"}
	writes := []string{"workflow:create", "workflow:update", "workflow:delete", "workflow:activate", "workflow:deactivate"}
	if a.Config.Mode == policy.ReadOnly {
		return d.scopes(ctx, "scopes", a.Reader, reads)
	}
	if a.Config.WriteKey == a.Config.N8N.APIKey {
		return d.scopes(ctx, "scopes", a.Reader, append(reads, writes...))
	}
	second := a.Config.N8N
	second.APIKey = a.Config.WriteKey
	reader, err := n8n.NewReader(second)
	if err != nil {
		d.fail("write key", err)
		return false
	}
	return d.scopes(ctx, "scopes", a.Reader, reads) && d.scopes(ctx, "write key", reader, writes)
}

// blame names the check that a failed request belongs to.
func blame(err error) (string, error) {
	told := problem.From(err)
	switch {
	case errors.As(err, new(*tls.CertificateVerificationError)):
		return "TLS", problem.New(told.Code, "%s", told.Message).
			WithHint("If a private authority signed it, set SLUICE_CA_FILE to that authority's PEM file. Otherwise check its host names and dates.")
	case errors.As(err, new(tls.RecordHeaderError)):
		return "TLS", err
	case told.Code == problem.Unauthorized:
		return "key", err
	case told.Code == problem.Forbidden && strings.Contains(told.Message, "scope"):
		return "scopes", err
	}
	return "address", err
}

// scopes only warns of those that are missing, as a narrow key may be meant.
func (d *doctor) scopes(ctx context.Context, check string, reader *n8n.Reader, wanted []string) bool {
	held, err := reader.Scopes(ctx)
	lacking := slices.DeleteFunc(wanted, func(scope string) bool { return slices.Contains(held, scope) })
	switch {
	case problem.Is(err, problem.Unauthorized):
		d.fail(check, err)
		return false
	case err != nil:
		d.warn(check, "this n8n does not list a key's scopes", "A tool that lacks one will say so.")
	case len(lacking) > 0:
		d.warn(check, "the key lacks "+strings.Join(lacking, ", "), "Tools that need them will fail. Add them in n8n under Settings > n8n API.")
	default:
		d.pass(check, "the key has those that workflows need")
	}
	return true
}
