package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/sluice-mcp/sluice/internal/app"
	"github.com/sluice-mcp/sluice/internal/control/anchor"
	"github.com/sluice-mcp/sluice/internal/usecase/auditpack"
)

func auditPackCommand(p Process) *cobra.Command {
	var since, until string
	cmd := &cobra.Command{
		Use:   "pack WORKFLOW_ID FOLDER",
		Short: "Write what went live in a workflow, who approved it and its incidents, for an auditor to verify offline",
		Args:  cobra.ExactArgs(2),
		RunE: p.withApp(func(ctx context.Context, a *app.App, args []string) error {
			request := auditpack.Request{WorkflowID: args[0], Folder: args[1]}
			var sinceErr, untilErr error
			request.Since, sinceErr = parseMoment("--since", since)
			request.Until, untilErr = parseMoment("--until", until)
			if err := cmp.Or(sinceErr, untilErr); err != nil {
				return err
			}
			statement, err := a.Pack(ctx, operatingUser(), request)
			if err != nil {
				return err
			}
			for _, gap := range statement.Gaps {
				printf(p.Stderr, "%s\n", gap)
			}
			printf(p.Stdout, "%s has %s.\nRead and check it with: sluice audit verify-pack FOLDER --public-key PUBLIC_KEY\n", request.Folder, statement.Counts())
			return nil
		}),
	}
	cmd.Flags().StringVar(&since, "since", "", "from this age (90d), UTC date or RFC 3339 time on (default: the start of the trail)")
	cmd.Flags().StringVar(&until, "until", "", "up to, and without, this age, date or time (default: now)")
	return cmd
}

func auditVerifyPackCommand(p Process) *cobra.Command {
	var keyTexts []string
	var anchorsPath string
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "verify-pack FOLDER",
		Short: "Check and print a pack, with no database, settings or n8n; exit with 2 if it was changed",
		Args:  cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			keys, err := parsePublicKeys(keyTexts)
			if err != nil {
				return err
			}
			var own []anchor.Anchor
			if anchorsPath != "" {
				own, err = anchor.ReadFile(anchorsPath)
				if err != nil {
					return err
				}
			}
			verified, err := auditpack.Verify(args[0], keys, own)
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(p.Stdout, verified)
			}
			for _, line := range verified.Lines() {
				printf(p.Stdout, "%s\n", line)
			}
			return nil
		},
	}
	cmd.Flags().StringArrayVar(&keyTexts, "public-key", nil, "the public key that anchor init-key printed; repeat it if the key was replaced")
	cmd.Flags().StringVar(&anchorsPath, "anchors", "", "also hold the rows to this file of anchors, from your own records")
	jsonFlag(cmd, &asJSON)
	return cmd
}
