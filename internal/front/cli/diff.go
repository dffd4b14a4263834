package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/usecase/gitsync"
)

func diffCommand(p Process) *cobra.Command {
	var filter gitsync.Filter
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "diff BEFORE AFTER",
		Short: "Compare files, folders, versions or instances by nodes and links",
		Long: "Each side is a file, a folder, n8n: for the instance, or n8n:WORKFLOW[@VERSION] for one workflow by id or name.\n" +
			"VERSION is published, a snapshot's number or one of n8n's version ids. other: is like n8n:, for the instance\n" +
			"that OTHER_SLUICE_HOME, OTHER_N8N_API_URL and so on describe.\n\nThe exit code is 1 if the sides differ.",
		Example: "  sluice diff n8n: workflows\n  sluice diff n8n:Orders@published n8n:Orders\n  sluice diff n8n: other: --tag billing",
		Args:    cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			return p.withSide(cmd, args[0], filter, func(before *gitsync.Side) error {
				return p.withSide(cmd, args[1], filter, func(after *gitsync.Side) error {
					differences, err := gitsync.Compare(before, after, filter)
					if err != nil {
						return err
					}
					return p.printDifferences(differences, asJSON)
				})
			})
		},
	}
	filterFlags(cmd, &filter)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

// withSide reads one side. An instance's stays open while it is used, as the comparison needs its catalogue.
func (p Process) withSide(cmd *cobra.Command, arg string, filter gitsync.Filter, use func(*gitsync.Side) error) error {
	where, which, found := strings.Cut(arg, ":")
	if !found || where != "n8n" && where != "other" {
		side, err := gitsync.Local(arg, filter)
		if err != nil {
			return err
		}
		p.tellSkipped(side.Skipped)
		return use(side)
	}
	if own := p.Getenv; where == "other" {
		// With a home of its own, none of this instance's keys or headers can reach the other.
		if own("OTHER_SLUICE_HOME") == "" {
			return problem.New(problem.NotConfigured, "other: needs OTHER_SLUICE_HOME").WithHint("Set it, with OTHER_N8N_API_URL and OTHER_N8N_API_KEY.")
		}
		p.Getenv = func(name string) string { return own("OTHER_" + name) }
	}
	return p.withFolder(&gitsync.Request{}, func(ctx context.Context, s gitsync.Service) error {
		side, err := s.Remote(ctx, which, filter)
		if err != nil {
			return err
		}
		return use(side)
	})(cmd, []string{arg})
}

func (p Process) printDifferences(differences []gitsync.Difference, asJSON bool) (err error) {
	if asJSON {
		err = printJSON(p.Stdout, differences)
	} else {
		for _, d := range differences {
			printf(p.Stdout, "%s: %s\n", d.Name, string(d.State))
			for _, line := range d.Changes {
				printf(p.Stdout, "  %s\n", line)
			}
		}
	}
	if err == nil && len(differences) > 0 {
		return errFindings
	}
	return err
}
