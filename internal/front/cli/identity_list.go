package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/sluice-mcp/sluice/internal/control/identity"
)

// identityTable is a command that prints rows under a heading.
func (p Process) identityTable(use, short, heading string, args int, rows func(context.Context, *identity.Directory, []string) ([][]string, error)) *cobra.Command {
	return p.directoryCommand(use, short, args, func(ctx context.Context, d *identity.Directory, args []string) error {
		all, err := rows(ctx, d, args)
		if err != nil {
			return err
		}
		table := newTable(p.Stdout)
		for _, row := range slices.Insert(all, 0, strings.Fields(heading)) {
			for _, cell := range row[:len(row)-1] {
				printf(table, "%s\t", cmp.Or(cell, "-"))
			}
			printf(table, "%s\n", cmp.Or(row[len(row)-1], "-"))
		}
		return table.Flush()
	})
}

// accountTable is identityTable with some rows for each principal.
func (p Process) accountTable(use, short, heading string, rowsOf func(*identity.Account) [][]string) *cobra.Command {
	return p.identityTable(use, short, heading, 0, func(ctx context.Context, d *identity.Directory, _ []string) (rows [][]string, err error) {
		accounts, err := d.Accounts(ctx)
		for _, a := range accounts {
			rows = append(rows, rowsOf(a)...)
		}
		return rows, err
	})
}

func identityListCommands(p Process) []*cobra.Command {
	var org string
	memberships := p.accountTable("list-memberships", "List who has which roles", "ORG PRINCIPAL NAME STATE ROLES WORKFLOWS ENVIRONMENTS", func(a *identity.Account) (rows [][]string) {
		for _, m := range a.Memberships {
			if org == "" || org == m.Org {
				rows = append(rows, []string{m.Org, a.ID, a.DisplayName, accountState(a), commaList(m.Roles), m.WorkflowScope, commaList(m.Environments)})
			}
		}
		return rows
	})
	memberships.Flags().StringVar(&org, "org", "", "only this organisation's")
	return []*cobra.Command{
		memberships,
		p.identityTable("list-orgs", "List the organisations", "ORG NAME", 0, organizationRows),
		p.identityTable("preview-permissions PRINCIPAL", "Show what a principal may do now", "ORG WORKFLOWS ENVIRONMENTS MAY", 1, permissionRows),
		p.accountTable("list-principals", "List people and services", "PRINCIPAL KIND STATE NAME SUBJECT", func(a *identity.Account) [][]string {
			return [][]string{{a.ID, a.Kind, accountState(a), a.DisplayName, a.Subject}}
		}),
		p.accountTable("list-service-principals", "List services and the ids of their keys", "PRINCIPAL STATE KEYS", serviceRows),
	}
}

func organizationRows(ctx context.Context, d *identity.Directory, _ []string) (rows [][]string, err error) {
	orgs, err := d.Organizations(ctx)
	for _, o := range orgs {
		rows = append(rows, []string{o.ID, o.Name})
	}
	return rows, err
}

func serviceRows(a *identity.Account) [][]string {
	if a.Kind != identity.Service {
		return nil
	}
	var keys []string
	for _, k := range a.Keys {
		keys = append(keys, fmt.Sprintf("%s (%s)", k.ID, k.CreatedAt.Format(time.RFC3339)))
	}
	return [][]string{{a.ID, accountState(a), commaList(keys)}}
}

func permissionRows(ctx context.Context, d *identity.Directory, args []string) (rows [][]string, err error) {
	a := &identity.Account{Memberships: identity.TokenCaller().Memberships}
	if args[0] != identity.TokenPrincipal {
		a, err = d.Account(ctx, args[0])
		if err != nil {
			return nil, err
		}
	}
	for _, m := range a.Memberships {
		may := commaList(m.Capabilities())
		if m.Alone {
			may += ", approve own requests"
		}
		if a.Disabled {
			may = "nothing while disabled"
		}
		rows = append(rows, []string{m.Org, m.WorkflowScope, commaList(m.Environments), may})
	}
	return rows, nil
}

func accountState(a *identity.Account) string {
	if a.Disabled {
		return "disabled"
	}
	return "enabled"
}

func commaList[T ~string](items []T) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = string(item)
	}
	return strings.Join(texts, ", ")
}
