package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sluice-mcp/sluice/internal/app"
	"github.com/sluice-mcp/sluice/internal/usecase/nodedocs"
)

func nodesCommand(p Process) *cobra.Command {
	return group("nodes", "Look up node types", nodesSearchCommand(p), nodesShowCommand(p))
}

func nodesSearchCommand(p Process) *cobra.Command {
	var request nodedocs.SearchRequest
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "search WORD...",
		Short:   "Find nodes by product, task or operation",
		Example: "  sluice nodes search send slack message",
		Args:    cobra.MinimumNArgs(1),
		RunE: p.withFiles(func(ctx context.Context, a *app.App, words []string) error {
			cat, err := p.catalog(ctx, a)
			if err != nil {
				return err
			}
			request.Query = strings.Join(words, " ")
			found, err := a.NodeDocs.Search(cat, request)
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(p.Stdout, found)
			}
			if len(found.Results) == 0 {
				printf(p.Stderr, "No node matches.\n")
			}
			table := newTable(p.Stdout)
			for _, node := range found.Results {
				printf(table, "%s\t%s\t%s\n", node.WorkflowNodeType, node.DisplayName, node.Description)
			}
			return table.Flush()
		}),
	}
	cmd.Flags().IntVar(&request.Limit, "limit", 10, "at most this many")
	cmd.Flags().StringVar(&request.Source, "source", "", "all, core, community or verified")
	jsonFlag(cmd, &asJSON)
	return cmd
}

func nodesShowCommand(p Process) *cobra.Command {
	var request nodedocs.NodeRequest
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "show TYPE",
		Short:   "Show a node type's parameters, with an example",
		Example: "  sluice nodes show slack --resource message --operation post",
		Args:    cobra.ExactArgs(1),
		RunE: p.withFiles(func(ctx context.Context, a *app.App, args []string) error {
			cat, err := p.catalog(ctx, a)
			if err != nil {
				return err
			}
			request.NodeType = args[0]
			if request.Mode == "" && request.Detail == "" && request.PropertyQuery == "" && !asJSON {
				request.Mode = "docs"
			}
			node, err := a.NodeDocs.Node(cat, request)
			if err != nil {
				return err
			}
			if asJSON || node.Documentation == "" {
				return printJSON(p.Stdout, node)
			}
			printText(p.Stdout, node.Documentation)
			return nil
		}),
	}
	flags := cmd.Flags()
	flags.Float64Var(&request.Version, "version", 0, "the typeVersion (default: the current one)")
	flags.StringVar(&request.Resource, "resource", "", "show only this resource")
	flags.StringVar(&request.Operation, "operation", "", "show only this operation")
	flags.StringVar(&request.Mode, "mode", "", "info, docs, search_properties, versions, compare, breaking or migrations")
	flags.StringVar(&request.Detail, "detail", "", "minimal, standard or full")
	flags.StringVar(&request.PropertyQuery, "property", "", "search the parameters for this word")
	flags.Float64Var(&request.FromVersion, "from-version", 0, "the older version to compare")
	flags.Float64Var(&request.ToVersion, "to-version", 0, "the newer version to compare")
	jsonFlag(cmd, &asJSON)
	return cmd
}
