package cli

import (
	"cmp"
	"context"
	"errors"
	"os/exec"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sluice-mcp/sluice/internal/app"
	"github.com/sluice-mcp/sluice/internal/app/config"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/outside/hostconfig"
)

// doctor prints one line a check, and under a fault its cure.
type doctor struct {
	Process
	failed bool
	// org and environment are the flags of those names.
	org, environment string
	// release is that of the instance that was last checked, or "".
	release string
	// checked holds the addresses of the stored connections that have been checked.
	checked []string
}

func doctorCommand(p Process) *cobra.Command {
	var ids []string
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Say what is wrong with the set-up, and how to cure it",
		Long: "Check the settings, n8n's addresses, certificate and release, the key and its scopes, npm, the catalogue, the engine and the database.\n" +
			"Without N8N_API_URL and N8N_API_KEY, it checks the entry that each MCP host has for Sluice, and the stored connection.\n\n" +
			"The exit code is 1 if a check failed. Warnings leave it 0.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			hosts, err := p.hosts(ids...)
			if err != nil {
				return err
			}
			d := &doctor{Process: p}
			d.org = cmd.Flag("org").Value.String()
			d.environment = cmd.Flag("environment").Value.String()
			named := p.Getenv(addressVariable) + p.Getenv(keyVariable) + p.Getenv(config.ConnectionVariable) + d.environment
			found := false
			if len(ids) > 0 || named == "" {
				for _, h := range hosts {
					found = d.host(cmd.Context(), h, len(ids) > 0) || found
				}
			}
			if len(ids) == 0 && (!found || d.shellIsUnchecked()) {
				d.all(cmd.Context(), nil)
			}
			return d.outcome()
		},
	}
	cmd.Flags().StringSliceVar(&ids, "host", nil, "check the entry of "+hostChoices())
	return cmd
}

func (d *doctor) say(verdict, check, text, cure string) {
	printf(d.Stdout, "%-4s  %-14s  %s\n", verdict, check, strings.ReplaceAll(text, "\n", "; "))
	if cure != "" {
		printf(d.Stdout, "%22s%s\n", "", cure)
	}
}

func (d *doctor) pass(check, text string)       { d.say("ok", check, text, "") }
func (d *doctor) warn(check, text, cure string) { d.say("warn", check, text, cure) }

func (d *doctor) fail(check string, err error) {
	cures := map[string]string{
		"settings": "Correct that variable, or config.yaml.",
		"database": "Check that SLUICE_HOME is a folder you can write to, or that SLUICE_DATABASE_URL reaches PostgreSQL.",
	}
	told := problem.From(err)
	d.failed = true
	d.say("FAIL", check, told.Message, cmp.Or(told.Hint, cures[check]))
}

func (d *doctor) outcome() error {
	if d.failed {
		return errFindings
	}
	return nil
}

// host checks a host's entry, and reports whether it has one.
func (d *doctor) host(ctx context.Context, h hostconfig.Host, named bool) bool {
	cure := "Run `sluice setup --host " + h.ID + "`."
	entry, err := h.Read()
	switch {
	case err != nil:
		d.fail(h.ID, err)
		return false
	case entry == nil:
		if named {
			d.fail(h.ID, problem.New(problem.NotConfigured, "%s has no entry named sluice", h.Path).WithHint("%s", cure))
		}
		return false
	case entry.URL != "":
		d.warn(h.ID, "its entry is for a team server", "Run `sluice doctor` on that server.")
		return true
	}
	if _, err := exec.LookPath(entry.Command); err != nil {
		d.fail(h.ID, problem.New(problem.NotConfigured, "%s starts %s, which cannot be run", h.Path, entry.Command).WithHint("%s", cure))
	} else {
		d.pass(h.ID, h.Path)
	}
	if heldIn(entry).APIKey != "" {
		d.warn(h.ID, "its file holds the API key", "`sluice setup --host "+h.ID+"` moves the key to Sluice's encrypted store.")
	}
	d.all(ctx, entry.Env)
	return true
}

// shellIsUnchecked reports whether this shell uses a stored connection that no host's check has covered.
func (d *doctor) shellIsUnchecked() bool {
	c, err := config.Load(d.Getenv)
	return err == nil && c.StoredConnection && !slices.Contains(d.checked, c.N8N.BaseURL)
}

func (d *doctor) all(ctx context.Context, env map[string]string) {
	a, err := d.appWith(env)
	if err != nil {
		d.fail("settings", err)
		return
	}
	d.pass("settings", "mode "+string(a.Config.Mode)+", in "+a.Config.Home)
	if a.Config.StoredConnection {
		d.checked = append(d.checked, a.Config.N8N.BaseURL)
		d.pass("connection", "the stored one of "+a.Reader.BaseURL())
	}
	d.instances(ctx, a)
	d.engine(ctx, a)
	db, err := a.Store(ctx)
	if err == nil {
		err = db.CheckIntegrity(ctx)
	}
	if err == nil {
		err = db.Ping(ctx)
	}
	if err := errors.Join(err, a.Close()); err != nil {
		d.fail("database", err)
	} else {
		d.pass("database", "it is sound, and its key fits")
	}
}

func (d *doctor) catalogue(a *app.App) {
	const cure = "Install Node.js, or run `sluice catalog sync --login` to get the catalogue from your n8n."
	status, err := a.Catalogs.Status()
	_, noNPM := exec.LookPath("npm")
	switch {
	case err != nil && noNPM != nil:
		d.fail("catalogue", problem.New(problem.NotConfigured, "there is none, and npm is not on the PATH").WithHint(cure))
	case err != nil:
		d.fail("catalogue", problem.New(problem.NotConfigured, "%s", problem.From(err).Message).WithHint("Run `sluice catalog sync`."))
	default:
		if doubt := a.Catalogs.Doubt(status.Info, d.release); doubt != "" {
			d.warn("catalogue", status.Info.String(), doubt)
		} else {
			d.pass("catalogue", status.Info.String())
		}
		if noNPM != nil {
			d.warn("npm", "it is not on the PATH, so the catalogue cannot follow an upgrade of n8n", cure)
		}
	}
}

// engine only warns, as everything but rehearsals works without one. It reports whether installing is all that is left.
func (d *doctor) engine(ctx context.Context, a *app.App) (installable bool) {
	s, err := a.Hub.Engines.Status(ctx)
	switch {
	case err != nil:
		d.warn("engine", err.Error(), problem.From(err).Hint)
		return false
	case s.Installed:
		d.pass("engine", describeEngine(s))
	default:
		d.warn("engine", describeEngine(s), "The first rehearsal installs it with npm, and so does `sluice engine install`.")
	}
	if s.Walled {
		d.pass("wall", describeWall(s))
	} else {
		d.warn("wall", describeWall(s), "Rehearsals here run only code that Sluice finds inert.")
	}
	return !s.Installed
}
