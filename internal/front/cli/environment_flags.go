package cli

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sluice-mcp/sluice/internal/app"
	"github.com/sluice-mcp/sluice/internal/app/config"
	"github.com/sluice-mcp/sluice/internal/base/textfile"
	"github.com/sluice-mcp/sluice/internal/outside/n8n"
	"github.com/sluice-mcp/sluice/internal/outside/secretref"
)

const maxKeyBytes = 16 << 10

// environmentFlags are those of create and update. No flag takes a key itself, as others can read a command line.
type environmentFlags struct {
	cmd                          *cobra.Command
	key, writeKey, token, policy string
	references                   []string
	production                   bool
	endpoints                    n8n.Endpoints
}

func (f *environmentFlags) add(cmd *cobra.Command) *cobra.Command {
	f.cmd = cmd
	flags := cmd.Flags()
	flags.StringVar(&f.key, "api-key-ref", "", "where to read the API key, once: env:NAME, keyring:SERVICE/ACCOUNT, or - for a prompt or standard input")
	flags.StringVar(&f.writeKey, "write-key-ref", "", "the same for a second key, used only for changes")
	flags.StringVar(&f.token, "mcp-token-ref", "", "the same for the token of n8n's own MCP server")
	flags.StringVar(&f.policy, "policy", "", "a file with a policy section, which replaces the server's here")
	flags.StringSliceVar(&f.references, "allow-reference", nil, "the secret references that callers may put in credentials here")
	flags.BoolVar(&f.production, "production", false, "tell callers that this is production")
	flags.StringVar(&f.endpoints.Webhook, "webhook-endpoint", "", "where it takes webhooks: a path below its address, or a whole URL")
	flags.StringVar(&f.endpoints.Form, "form-endpoint", "", "the same for forms")
	flags.StringVar(&f.endpoints.API, "api-endpoint", "", "the same for its public API")
	flags.StringVar(&f.endpoints.REST, "rest-endpoint", "", "the same for its editor's API")
	return cmd
}

// change reads all that the flags name, so that no transaction waits for a person.
func (f *environmentFlags) change(ctx context.Context, p Process) (func(*app.Environment, *app.Settings), error) {
	key, err := p.secretAt(ctx, f.key, "API key")
	if err != nil {
		return nil, err
	}
	writeKey, err := p.secretAt(ctx, f.writeKey, "Write key")
	if err != nil {
		return nil, err
	}
	token, err := p.secretAt(ctx, f.token, "MCP token")
	if err != nil {
		return nil, err
	}
	rules, err := policyText(f.policy)
	if err != nil {
		return nil, err
	}
	return func(e *app.Environment, s *app.Settings) {
		setIfGiven(f.cmd, "api-key-ref", &s.APIKey, key)
		setIfGiven(f.cmd, "write-key-ref", &s.WriteKey, writeKey)
		setIfGiven(f.cmd, "mcp-token-ref", &s.MCPToken, token)
		setIfGiven(f.cmd, "policy", &s.Policy, rules)
		setIfGiven(f.cmd, "allow-reference", &s.References, f.references)
		setIfGiven(f.cmd, "production", &e.Production, f.production)
		setIfGiven(f.cmd, "webhook-endpoint", &s.Endpoints.Webhook, f.endpoints.Webhook)
		setIfGiven(f.cmd, "form-endpoint", &s.Endpoints.Form, f.endpoints.Form)
		setIfGiven(f.cmd, "api-endpoint", &s.Endpoints.API, f.endpoints.API)
		setIfGiven(f.cmd, "rest-endpoint", &s.Endpoints.REST, f.endpoints.REST)
	}, nil
}

func setIfGiven[T any](cmd *cobra.Command, flag string, setting *T, value T) {
	if cmd.Flags().Changed(flag) {
		*setting = value
	}
}

// policyText reads and checks a file with a policy section. It is "" for no path.
func policyText(path string) (string, error) {
	if path == "" {
		return "", nil
	}
	if _, err := config.ReadPolicy(path); err != nil {
		return "", err
	}
	file, err := textfile.Read(path)
	if err != nil {
		return "", err
	}
	return string(file.Text), nil
}

// secretAt reads the secret that a reference names. For - that is a prompt, or all of standard input.
func (p Process) secretAt(ctx context.Context, ref, label string) (string, error) {
	if ref == "" {
		return "", nil
	}
	if ref != stdinPath {
		return secretref.Resolve(ref, p.Getenv)
	}
	typed, err := p.givenSecret(ctx, label)
	if err != nil {
		return "", err
	}
	words := strings.Fields(typed)
	if len(words) != 1 || len(typed) > maxKeyBytes {
		return "", fmt.Errorf("%s: standard input must hold it and nothing else", label)
	}
	return words[0], nil
}

func (p Process) givenSecret(ctx context.Context, label string) (string, error) {
	if _, atTerminal := terminalOf(p.Stdin); atTerminal {
		printf(p.Stderr, "%s: ", label)
		defer printf(p.Stderr, "\n")
		return p.readHidden(ctx)
	}
	text, err := io.ReadAll(io.LimitReader(textfile.Stream(p.Stdin), maxKeyBytes+1))
	return string(text), err
}
