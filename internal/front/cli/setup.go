package cli

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sluice-mcp/sluice/internal/app"
	"github.com/sluice-mcp/sluice/internal/app/config"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/outside/engine"
	"github.com/sluice-mcp/sluice/internal/outside/hostconfig"
)

const (
	addressVariable = "N8N_API_URL"
	keyVariable     = "N8N_API_KEY"
)

// setup is one run of sluice setup.
type setup struct {
	Process
	address   string
	hostIDs   []string
	printOnly bool
	noSkills  bool
	forget    bool
	// keyGiven says that the person gave an API key, rather than keeping the one in use.
	keyGiven bool
}

func setupCommand(p Process) *cobra.Command {
	s := &setup{Process: p}
	cmd := &cobra.Command{
		Use:   "setup",
		Short: "Connect an n8n, and add Sluice to your agent",
		Long: "Ask for n8n's address and API key, check them, store them encrypted, get the catalogue, and add Sluice and its skills to MCP hosts.\n\n" +
			"The key comes from N8N_API_KEY, a hidden prompt or a line of standard input; an empty answer keeps the one in use.\n" +
			"Without --host, a terminal is asked about each installed host; elsewhere the entries are printed. No entry holds the key.",
		Example: "  sluice setup\n  sluice setup --url https://n8n.example.com --host cursor,codex < key.txt",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 { // not quoted, as it may be the key
				return errors.New("setup takes no arguments; give the address with --url, and the key when asked")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, _ []string) error {
			if s.forget {
				return s.forgetConnection(cmd.Context())
			}
			return s.run(cmd.Context())
		},
	}
	cmd.Flags().StringVar(&s.address, "url", "", "the address of n8n's editor (default N8N_API_URL)")
	cmd.Flags().StringSliceVar(&s.hostIDs, "host", nil, hostChoices())
	cmd.Flags().BoolVar(&s.printOnly, "print", false, "print the entries, and change no host's file")
	cmd.Flags().BoolVar(&s.noSkills, "no-skills", false, "do not install the Agent Skills")
	cmd.Flags().BoolVar(&s.forget, "forget", false, "delete the stored keys of the n8n at --url")
	cmd.MarkFlagsMutuallyExclusive("forget", "host")
	cmd.MarkFlagsMutuallyExclusive("forget", "print")
	return refusing(cmd, "a named instance is added with `sluice environment create`", "org", "environment")
}

// hostChoices lists the hosts' ids for a flag's help.
func hostChoices() string {
	var ids []string
	for _, h := range hostconfig.Hosts(func(string) string { return "" }) {
		ids = append(ids, h.ID)
	}
	return strings.Join(ids, ", ")
}

// hosts returns the named hosts, or all of them.
func (p Process) hosts(ids ...string) ([]hostconfig.Host, error) {
	all := hostconfig.Hosts(p.Getenv)
	var known []string
	for _, h := range all {
		known = append(known, h.ID)
	}
	for _, id := range ids {
		if !slices.Contains(known, id) {
			return nil, problem.New(problem.InvalidArguments, "there is no host %q; the choices are %s", id, hostChoices())
		}
	}
	return slices.DeleteFunc(all, func(h hostconfig.Host) bool { return len(ids) > 0 && !slices.Contains(ids, h.ID) }), nil
}

// getenvWith is Getenv with some variables replaced. As in a host's entry, an empty value replaces one too.
func (p Process) getenvWith(env map[string]string) func(string) string {
	return func(name string) string {
		if value, replaced := env[name]; replaced {
			return value
		}
		return p.Getenv(name)
	}
}

// appWith builds the application with some variables replaced.
func (p Process) appWith(env map[string]string) (*app.App, error) {
	c, err := config.Load(p.getenvWith(env))
	if err != nil {
		return nil, err
	}
	return app.New(c, slog.New(slog.DiscardHandler))
}

func (s *setup) run(ctx context.Context) (err error) {
	hosts, err := s.hosts(s.hostIDs...)
	if err != nil {
		return err
	}
	// The shell's variables may name a connection that is not stored yet.
	unconnected := config.Connection{}.Variables()
	unconnected[config.ConnectionVariable] = ""
	c, err := config.Load(s.getenvWith(unconnected))
	if err != nil {
		return err
	}
	connection, err := s.askConnection(ctx, c, hosts)
	if err != nil {
		return err
	}
	a, err := s.appWith(connection.Variables())
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, a.Close()) }()
	d := &doctor{Process: s.Process}
	if !d.instance(ctx, a) {
		printf(s.Stderr, "Nothing was stored, and no host's file was changed.\n")
		return errFindings
	}
	if err := s.storeConnection(ctx, d, c, connection); err != nil {
		return err
	}
	if _, err := s.catalog(ctx, a); err != nil {
		d.fail("catalogue", err)
	} else {
		d.catalogue(a)
	}
	if err := s.install(ctx, d, c, hosts, connection); err != nil {
		return err
	}
	s.offerEngine(ctx, d, a)
	return d.outcome()
}

// ask shows its question only at a terminal. The answer is "" at the end of the input, and after an interrupt.
func (s *setup) ask(ctx context.Context, question string, secret bool) string {
	if _, atTerminal := terminalOf(s.Stdin); atTerminal && ctx.Err() == nil {
		printf(s.Stderr, "%s", question)
		if secret {
			defer printf(s.Stderr, "\n") // Enter is not echoed either.
		}
	}
	read := s.readLine
	if secret {
		read = s.readHidden
	}
	answer, _ := read(ctx)
	return strings.TrimSpace(answer)
}

// agrees asks a person at a terminal for a yes. Elsewhere the answer is no.
func (s *setup) agrees(ctx context.Context, question string) bool {
	_, atTerminal := terminalOf(s.Stdin)
	return atTerminal && strings.HasPrefix(strings.ToLower(s.ask(ctx, question+" [y/N] ", false)), "y")
}

// offerEngine asks a person at a terminal whether to install the engine now.
func (s *setup) offerEngine(ctx context.Context, d *doctor, a *app.App) {
	const question = "Install n8n's engine now, so that the first rehearsal need not wait? It takes about 220 MB."
	if !d.engine(ctx, a) || !s.agrees(ctx, question) {
		return
	}
	info, err := a.Hub.Engines.Prepare(engine.Patient(ctx), engine.Need{Progress: s.tellProgress})
	if err != nil {
		d.fail("engine", err)
		return
	}
	d.pass("engine", info.Name)
}
