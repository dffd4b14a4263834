package cli

import (
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/sluice-mcp/sluice/internal/app"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/control/identity"
	"github.com/sluice-mcp/sluice/internal/outside/store"
)

func identityCommand(p Process) *cobra.Command {
	cmd := group("identity", "Manage the organisations, people and services of a team's server", slices.Concat(
		[]*cobra.Command{bootstrapCommand(p), addMembershipCommand(p), removeMembershipCommand(p), consoleLinkCommand(p)},
		principalCommands(p), keyCommands(p), personCommands(p), identityListCommands(p),
	)...)
	return refusing(cmd, "only the --environment-scope of add-membership keeps someone to an environment", "environment")
}

type directoryFunc func(ctx context.Context, d *identity.Directory, args []string) error

func directoryOf(a *app.App) *identity.Directory {
	return &identity.Directory{Store: a.Store, Actor: operatingUser()}
}

func (p Process) directoryCommand(use, short string, args int, run directoryFunc) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: short, Args: cobra.ExactArgs(args),
		RunE: p.withApp(func(ctx context.Context, a *app.App, args []string) error { return run(ctx, directoryOf(a), args) }),
	}
}

func bootstrapCommand(p Process) *cobra.Command {
	var name, admin string
	cmd := p.directoryCommand("bootstrap ORG", "Create an organisation, and perhaps its first admin", 1, func(ctx context.Context, d *identity.Directory, args []string) error {
		if admin != "" {
			if _, err := d.Account(ctx, admin); err != nil {
				return err
			}
		}
		err := d.CreateOrganization(ctx, args[0], name)
		// The default organisation exists as soon as the database is used, and can still be given its first admin.
		onlyNeedsAdmin := args[0] == store.DefaultOrg && errors.Is(err, identity.ErrExists)
		if admin == "" || err != nil && !onlyNeedsAdmin {
			return p.report(err, "Created the organisation %s.", args[0])
		}
		m := identity.Membership{PrincipalID: admin, Org: args[0], Roles: []identity.Role{identity.Admin}, WorkflowScope: "*", Environments: []string{"*"}}
		return p.report(d.Grant(ctx, m), "%s is admin of the organisation %s.", admin, args[0])
	})
	cmd.Aliases = []string{"create-org"}
	cmd.Flags().StringVar(&name, "name", "", "the name to show")
	cmd.Flags().StringVar(&admin, "admin", "", "the id of a principal")
	return cmd
}

func addMembershipCommand(p Process) *cobra.Command {
	var m identity.Membership
	var roles []string
	cmd := p.directoryCommand("add-membership PRINCIPAL", "Give roles in an organisation, in place of any held there", 1, func(ctx context.Context, d *identity.Directory, args []string) error {
		m.PrincipalID = args[0]
		for _, role := range roles {
			m.Roles = append(m.Roles, identity.Role(role))
		}
		return p.report(d.Grant(ctx, m), "In %s, %s is now %s.", m.Org, m.PrincipalID, m.String())
	})
	cmd.Flags().StringVar(&m.Org, "org", store.DefaultOrg, "the organisation")
	cmd.Flags().StringSliceVar(&roles, "roles", nil, "any of viewer, operator, author, approver and admin")
	cmd.Flags().StringVar(&m.WorkflowScope, "workflow-scope", "*", "a glob over registry ids and workflow names")
	cmd.Flags().StringSliceVar(&m.Environments, "environment-scope", []string{"*"}, "names of environments")
	cmd.Flags().BoolVar(&m.Alone, "alone", false, "the organisation is this one person, who may approve their own agent's requests")
	return cmd
}

func removeMembershipCommand(p Process) *cobra.Command {
	var org string
	cmd := p.directoryCommand("remove-membership PRINCIPAL", "Take away all roles in an organisation", 1, func(ctx context.Context, d *identity.Directory, args []string) error {
		return p.report(d.Revoke(ctx, args[0], org), "%s is no longer a member of %s.", args[0], org)
	})
	cmd.Flags().StringVar(&org, "org", store.DefaultOrg, "the organisation")
	return cmd
}

func principalCommands(p Process) []*cobra.Command {
	var subject string
	user := &cobra.Command{
		Use: "create-user NAME", Short: "Add a person without rights, and print their id", Args: cobra.ExactArgs(1),
		RunE: p.withApp(func(ctx context.Context, a *app.App, args []string) error {
			id, err := createUser(ctx, a, args[0], subject)
			return p.report(err, "%s", id)
		}),
	}
	user.Flags().StringVar(&subject, "subject", "", "the person's id at the provider, to give them roles before they first sign in")
	return []*cobra.Command{
		user,
		p.directoryCommand("create-service-principal NAME", "Add a service without rights or keys, and print its id", 1, func(ctx context.Context, d *identity.Directory, args []string) error {
			id, err := d.CreateService(ctx, args[0])
			return p.report(err, "%s", id)
		}),
		p.directoryCommand("disable-principal PRINCIPAL", "Refuse a principal's calls, and end its console sessions and connections", 1, func(ctx context.Context, d *identity.Directory, args []string) error {
			return p.report(d.SetDisabled(ctx, args[0], true), "%s is disabled.", args[0])
		}),
		p.directoryCommand("enable-principal PRINCIPAL", "Let a disabled principal in again", 1, func(ctx context.Context, d *identity.Directory, args []string) error {
			return p.report(d.SetDisabled(ctx, args[0], false), "%s is enabled.", args[0])
		}),
	}
}

func createUser(ctx context.Context, a *app.App, name, subject string) (string, error) {
	switch s := a.Config.Server; {
	case s.Fault != nil:
		return "", s.Fault
	case subject == "" && s.OIDC.ClientID != "":
		return "", problem.New(problem.InvalidArguments, "people sign in at the provider, so this user could never do so").WithHint("Give their id there with --subject.")
	case subject == "":
		return directoryOf(a).CreateUser(ctx, name)
	case s.OIDC.Issuer == "":
		return "", problem.New(problem.NotConfigured, "--subject needs SLUICE_OIDC_ISSUER")
	default:
		person, err := directoryOf(a).Meet(ctx, s.OIDC.Issuer, subject, name)
		if err != nil {
			return "", err
		}
		return person.ID, nil
	}
}

func keyCommands(p Process) []*cobra.Command {
	create := func(replace bool) directoryFunc {
		return func(ctx context.Context, d *identity.Directory, args []string) error {
			key, err := d.CreateKey(ctx, args[0], replace)
			return p.report(err, "%s", key)
		}
	}
	return []*cobra.Command{
		p.directoryCommand("create-key SERVICE", "Print a new API key, which cannot be shown again", 1, create(false)),
		p.directoryCommand("rotate-service-credential SERVICE", "Print a new API key, and revoke the service's others", 1, create(true)),
		p.directoryCommand("revoke-key SERVICE KEY_ID", "Revoke one API key", 2, func(ctx context.Context, d *identity.Directory, args []string) error {
			return p.report(d.RevokeKey(ctx, args[0], args[1]), "%s is revoked.", args[1])
		}),
	}
}
