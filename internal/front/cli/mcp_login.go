package cli

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/sluice-mcp/sluice/internal/app"
	"github.com/sluice-mcp/sluice/internal/control/audit"
	"github.com/sluice-mcp/sluice/internal/outside/mcpauth"
)

// signInPatience is how long a person has for the pages of a sign-in.
const signInPatience = 10 * time.Minute

func mcpLoginCommand(p Process) *cobra.Command {
	cmd := &cobra.Command{Use: "login SERVER", Short: "Sign the gateway in to a server by OAuth", Args: cobra.ExactArgs(1)}
	cmd.RunE = p.withApp(func(ctx context.Context, a *app.App, args []string) error {
		account, err := accountOf(ctx, a, args[0])
		if err != nil {
			return err
		}
		waiting, cancel := context.WithTimeout(ctx, signInPatience)
		defer cancel()
		pasted := make(chan string, 1)
		visit := func(address string) {
			printf(p.Stdout, "Open this address and sign in. Whoever may call %s in the organisation %s will act as that account.\n\n", args[0], a.Environment.Org)
			printText(p.Stdout, "  "+address+"\n\n")
			printf(p.Stdout, "A browser on another machine ends at a page that does not load. Paste that page's address here.\n")
			go func() {
				if line := p.typedLine(waiting); line != "" {
					pasted <- line
				}
			}()
		}
		if err := account.SignIn(waiting, mcpauth.Person{Visit: visit, Pasted: pasted}); err != nil {
			return err
		}
		recordSignIn(a, "gateway.signed_in", args[0])
		status, err := account.Status(ctx)
		if err == nil {
			p.showSignIn(status)
		}
		return err
	})
	return cmd
}

func mcpLogoutCommand(p Process) *cobra.Command {
	cmd := &cobra.Command{Use: "logout SERVER", Short: "Delete and revoke the gateway's tokens for a server", Args: cobra.ExactArgs(1)}
	cmd.RunE = p.withApp(func(ctx context.Context, a *app.App, args []string) error {
		name := args[0]
		account, unusable := accountOf(ctx, a, name)
		if unusable != nil {
			// Tokens can outlast their server's entry in config.yaml.
			db, err := a.Store(ctx)
			if err == nil {
				account, err = mcpauth.Open(ctx, db, a.Environment.Org, name, mcpauth.Settings{})
			}
			if err != nil {
				return err
			}
		}
		farewell, err := account.SignOut(ctx)
		switch {
		case err != nil:
			return err
		case !farewell.WasSignedIn && unusable != nil:
			return unusable
		case !farewell.WasSignedIn:
			printf(p.Stdout, "Sluice is not signed in to %s.\n", name)
			return nil
		case farewell.NotRevoked != nil:
			printf(p.Stdout, "The tokens for %s are deleted, but were not revoked: %s. End Sluice's access in that account too.\n", name, farewell.NotRevoked.Error())
		default:
			printf(p.Stdout, "The tokens for %s are deleted and revoked.\n", name)
		}
		recordSignIn(a, "gateway.signed_out", name)
		return nil
	})
	return cmd
}

func mcpStatusCommand(p Process) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{Use: "status [SERVER]", Short: "Show the gateway's sign-ins; exit 1 if one is needed", Args: cobra.MaximumNArgs(1)}
	cmd.RunE = p.withApp(func(ctx context.Context, a *app.App, args []string) error {
		statuses, err := signInsOf(ctx, a, args)
		switch {
		case err != nil:
		case asJSON:
			err = printJSON(p.Stdout, struct {
				Servers []mcpauth.Status `json:"servers"`
			}{statuses})
		case len(statuses) == 0:
			printf(p.Stdout, "No server of the organisation %s has oauth in config.yaml.\n", a.Environment.Org)
		default:
			for _, status := range statuses {
				p.showSignIn(status)
			}
		}
		if err == nil && slices.ContainsFunc(statuses, func(s mcpauth.Status) bool { return s.State == mcpauth.Needed }) {
			return errFindings
		}
		return err
	})
	jsonFlag(cmd, &asJSON)
	return cmd
}

// signInsOf returns those of the named servers, or of all that the organisation signs in to.
func signInsOf(ctx context.Context, a *app.App, names []string) (statuses []mcpauth.Status, err error) {
	if declared := a.Config.MCPServers; len(names) == 0 {
		names = slices.DeleteFunc(slices.Sorted(maps.Keys(declared)), func(name string) bool {
			return declared[name].OAuth == nil || !slices.Contains(declared[name].Organizations, a.Environment.Org)
		})
	}
	for _, name := range names {
		account, err := accountOf(ctx, a, name)
		if err != nil {
			return nil, err
		}
		status, err := account.Status(ctx)
		if err != nil {
			return nil, err
		}
		statuses = append(statuses, status)
	}
	return statuses, nil
}

func accountOf(ctx context.Context, a *app.App, server string) (*mcpauth.Account, error) {
	if err := checkDeclared(a.Config, server); err != nil {
		return nil, err
	}
	return a.Hub.MCPAccount(ctx, a.Environment.Org, server)
}

func recordSignIn(a *app.App, action, server string) {
	a.Recorder.Record(audit.Event{Actor: operatingUser(), Action: action, SubjectType: "mcp_server", SubjectID: server, Outcome: audit.Allowed})
}

func (p Process) showSignIn(s mcpauth.Status) {
	line := s.Server + ": " + string(s.State)
	if s.Reason != "" {
		line += ", as " + s.Reason
	}
	if s.Issuer != "" {
		line += ", at " + s.Issuer
	}
	if len(s.Scopes) > 0 {
		line += ", with the scopes " + strings.Join(s.Scopes, " ")
	}
	if !s.Ends.IsZero() {
		line += ", until " + s.Ends.UTC().Format(time.RFC3339) + " (there is no refresh token)"
	}
	printText(p.Stdout, line+"\n")
}
