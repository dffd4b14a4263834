package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/sluice-mcp/sluice/internal/app"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/control/identity"
	"github.com/sluice-mcp/sluice/internal/front/oauth"
	"github.com/sluice-mcp/sluice/internal/front/signin"
)

// personCommands look after one person's passkeys and connections.
func personCommands(p Process) []*cobra.Command {
	return []*cobra.Command{
		passkeyLinkCommand(p),
		p.identityTable("list-passkeys USER", "List a person's passkeys", "PASSKEY ADDED USED NAME", 1, passkeyRows),
		p.directoryCommand("remove-passkey USER PASSKEY", "Remove a passkey, and end the person's console sessions", 2, func(ctx context.Context, d *identity.Directory, args []string) error {
			return p.report(d.RemovePasskey(ctx, args[0], args[1]), "%s is removed, and %s is signed out.", args[1], args[0])
		}),
		p.identityTable("list-connections USER", "List the apps that act for a person", "CONNECTION MAY ENVIRONMENTS RESOURCE RENEWED RETURNS-TO NAME", 1, connectionRows),
		p.directoryCommand("end-connection USER CONNECTION", "End an app's connection, with all its tokens", 2, func(ctx context.Context, d *identity.Directory, args []string) error {
			return p.report(d.Disconnect(ctx, args[0], args[1]), "%s has ended.", args[1])
		}),
	}
}

func passkeyLinkCommand(p Process) *cobra.Command {
	return &cobra.Command{
		Use: "passkey-link USER", Short: "Print a link with which a person adds one passkey", Args: cobra.ExactArgs(1),
		RunE: p.withApp(func(ctx context.Context, a *app.App, args []string) error {
			if err := p.needScreen("the link adds a passkey that can approve operations"); err != nil {
				return err
			}
			s := a.Config.Server
			if s.Fault != nil {
				return s.Fault
			}
			if err := signin.CheckPasskeyAddress(s.PublicURL); err != nil {
				return err
			}
			secret, err := directoryOf(a).CreatePasskeyLink(ctx, args[0])
			return p.report(err, "This link adds a passkey for %s. It works once, within %d minutes:\n\n  %s",
				args[0], identity.LinkLifetime/time.Minute, s.PublicURL+signin.EnrolPath+"?token="+secret)
		}),
	}
}

func passkeyRows(ctx context.Context, d *identity.Directory, args []string) (rows [][]string, err error) {
	if _, err := d.Account(ctx, args[0]); err != nil {
		return nil, err
	}
	passkeys, err := d.Passkeys(ctx, identity.PasskeyHandle(args[0]))
	for _, key := range passkeys {
		rows = append(rows, []string{key.ID, timeCell(key.CreatedAt), timeCell(key.UsedAt), key.Name})
	}
	return rows, err
}

func connectionRows(ctx context.Context, d *identity.Directory, args []string) (rows [][]string, err error) {
	if _, err := d.Account(ctx, args[0]); err != nil {
		return nil, err
	}
	connections, err := d.Connections(ctx, args[0])
	for _, c := range connections {
		rows = append(rows, []string{
			c.ID, commaList(c.Consent.Activities), commaList(c.Consent.Places()), c.Resource, timeCell(c.RenewedAt),
			oauth.DestinationOf(c.RedirectURI).Place, c.ClientName,
		})
	}
	return rows, err
}

// timeCell is empty for what has not happened.
func timeCell(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.Format(time.RFC3339)
}

func consoleLinkCommand(p Process) *cobra.Command {
	return &cobra.Command{
		Use: "console-link USER", Short: "Print a link that signs a person in to the console once", Args: cobra.ExactArgs(1),
		RunE: p.withApp(func(ctx context.Context, a *app.App, args []string) error {
			if err := p.needScreen("a sign-in link can approve operations"); err != nil {
				return err
			}
			s := a.Config.Server
			switch {
			case s.Fault != nil:
				return s.Fault
			case s.OIDC.ClientID != "":
				return problem.New(problem.InvalidArguments, "people sign in at the provider, so the server takes no links")
			case s.PublicURL == "":
				return problem.New(problem.NotConfigured, "the link needs the server's address").WithHint("Set SLUICE_PUBLIC_URL, such as http://localhost:3000, here and for the server.")
			}
			secret, err := directoryOf(a).CreateLink(ctx, args[0])
			return p.report(err, "This link signs in %s. It works once, within %d minutes:\n\n  %s",
				args[0], identity.LinkLifetime/time.Minute, s.PublicURL+signin.SignInPath+"?token="+secret)
		}),
	}
}
