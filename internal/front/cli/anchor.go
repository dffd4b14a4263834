package cli

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/sluice-mcp/sluice/internal/app"
	"github.com/sluice-mcp/sluice/internal/control/anchor"
	"github.com/sluice-mcp/sluice/internal/control/audit"
	"github.com/sluice-mcp/sluice/internal/outside/store"
)

func anchorCommand(p Process) *cobra.Command {
	return group("anchor", "Sign checkpoints of the audit trail, and check it against them",
		anchorKeyCommand(p), anchorPublishCommand(p), anchorStatusCommand(p), anchorVerifyCommand(p))
}

func anchorKeyCommand(p Process) *cobra.Command {
	return &cobra.Command{
		Use: "init-key", Short: "Make the signing key, and print its public key", Args: cobra.NoArgs,
		RunE: p.withApp(func(_ context.Context, a *app.App, _ []string) error {
			path := a.Config.Anchors.KeyFile
			if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
				return err
			}
			public, err := anchor.NewKey(path)
			if err == nil {
				printf(p.Stderr, "The private key is in %s. Keep this public key away from the server:\n", path)
				printf(p.Stdout, "%s\n", public)
			}
			return err
		}),
	}
}

func anchorPublishCommand(p Process) *cobra.Command {
	return &cobra.Command{
		Use: "publish", Short: "Publish an anchor now", Args: cobra.NoArgs,
		RunE: p.withStore(func(ctx context.Context, a *app.App, db *store.Store, _ []string) error {
			switch made, err := a.Hub.Anchors().Publish(ctx, db); {
			case err != nil:
				return err
			case made == nil:
				printf(p.Stdout, "There is nothing new to anchor.\n")
			default:
				printf(p.Stdout, "Anchored row %d at %s\n", made.Seq, made.Hash)
			}
			return nil
		}),
	}
}

func anchorStatusCommand(p Process) *cobra.Command {
	return &cobra.Command{
		Use: "status", Short: "Show the last anchor; exit with 1 if the last attempt failed", Args: cobra.NoArgs,
		RunE: p.withStore(func(ctx context.Context, _ *app.App, db *store.Store, _ []string) error {
			status, err := anchor.ReadStatus(ctx, db)
			switch last := status.Last; {
			case err != nil:
				return err
			case last == nil:
				printf(p.Stdout, "Nothing has been anchored.\n")
			default:
				printf(p.Stdout, "Row %d was anchored at %s with the key %s\n", last.Seq, last.At.Format(time.RFC3339), last.PublicKey)
			}
			if status.Failure == "" {
				return nil
			}
			printf(p.Stdout, "The attempt at %s failed: %s\n", status.TriedAt.Format(time.RFC3339), status.Failure)
			return errFindings
		}),
	}
}

func anchorVerifyCommand(p Process) *cobra.Command {
	var keys []string
	var export, since string
	cmd := &cobra.Command{Use: "verify ANCHORS", Short: "Check the trail against a file of anchors; exit with 2 if it was rewritten or cut", Args: cobra.ExactArgs(1)}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		check, err := anchorCheck(cmd.Flag("org").Value.String(), args[0], since, keys)
		if err != nil {
			return err
		}
		if export == "" {
			return p.withTrail(func(tx *store.Tx, _ string) error { return p.verifyAnchors(check, tx.EachAuditRow) })(cmd, args)
		}
		file, err := os.Open(export)
		if err != nil {
			return err
		}
		defer file.Close()
		return p.verifyAnchors(check, func(visit func(*store.AuditRow) error) error { return audit.ReadExport(file, visit) })
	}
	cmd.Flags().StringArrayVar(&keys, "public-key", nil, "the public key that init-key printed; repeat it if the key was replaced")
	cmd.Flags().StringVar(&export, "export", "", "check this output of audit export, and not the database")
	cmd.Flags().StringVar(&since, "since", "", "let retention have removed rows from before this age (365d) or date")
	return cmd
}

func parsePublicKeys(texts []string) (keys []ed25519.PublicKey, err error) {
	if len(texts) == 0 {
		return nil, errors.New("give --public-key from your own records: the one inside an anchor proves nothing")
	}
	for _, text := range texts {
		key, err := anchor.ParsePublicKey(text)
		if err != nil {
			return nil, err
		}
		keys = append(keys, key)
	}
	return keys, nil
}

func anchorCheck(org, path, since string, keys []string) (check anchor.Check, err error) {
	check.Keys, err = parsePublicKeys(keys)
	if err != nil {
		return check, err
	}
	var sinceErr error
	check.Organization = org
	check.Since, sinceErr = parseMoment("--since", since)
	check.Anchors, err = anchor.ReadFile(path)
	return check, cmp.Or(sinceErr, err)
}

func (p Process) verifyAnchors(check anchor.Check, trail anchor.Trail) error {
	v, err := check.Verify(trail)
	if err != nil {
		return err
	}
	if !v.OK {
		return fmt.Errorf("the audit trail does not verify: %s", v.Reason)
	}
	printf(p.Stdout, "The trail is as it was anchored up to row %d. Anchors matched: %d. Later rows: %d.\n", v.Through, v.Matched, v.Unanchored)
	return nil
}
