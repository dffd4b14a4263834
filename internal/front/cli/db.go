package cli

import (
	"cmp"
	"context"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sluice-mcp/sluice/internal/app/config"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/control/audit"
	"github.com/sluice-mcp/sluice/internal/outside/store"
)

func dbCommand(p Process) *cobra.Command {
	var asJSON bool
	status := p.onDatabase("status", "Show the database's format and size; exit with 1 if it is not this release's", func(ctx context.Context, o store.Options) error {
		return p.dbStatus(ctx, o, asJSON)
	})
	jsonFlag(status, &asJSON)
	cmd := group("db", "Set up, upgrade, move and re-encrypt the database", status,
		p.onDatabase("init", "Set the database up, if it is not yet", p.dbInit),
		p.onDatabase("migrate", "Bring an existing database to this release's format", existing(p.dbInit)),
		p.onDatabase("copy", "Copy the SQLite database in SLUICE_HOME into the empty one of SLUICE_DATABASE_URL", p.dbCopy),
		p.onDatabase("rotate-key", "Encrypt everything with SLUICE_NEW_KEY, or with a new key file", existing(p.dbRotateKey)))
	return refusing(cmd, "this works on the whole database", "org", "environment")
}

type databaseWork func(context.Context, store.Options) error

func (p Process) onDatabase(use, short string, work databaseWork) *cobra.Command {
	return &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error {
		c, err := config.Load(p.Getenv)
		if err != nil {
			return err
		}
		return work(cmd.Context(), c.StoreOptions())
	}}
}

// existing keeps a mistyped folder or address from passing for a success.
func existing(work databaseWork) databaseWork {
	return func(ctx context.Context, o store.Options) error {
		status, err := store.Inspect(ctx, o)
		if err != nil {
			return err
		}
		if status.Format == 0 {
			return problem.New(problem.NotFound, "the %s database is not set up", status.Engine).WithHint("Check SLUICE_HOME and SLUICE_DATABASE_URL, or run `sluice db init`.")
		}
		return work(ctx, o)
	}
}

func (p Process) dbInit(ctx context.Context, o store.Options) error {
	db, err := store.Open(ctx, o)
	if err != nil {
		return err
	}
	defer db.Close()
	return p.dbStatus(ctx, o, false)
}

func (p Process) dbStatus(ctx context.Context, o store.Options, asJSON bool) error {
	s, err := store.Inspect(ctx, o)
	switch {
	case err != nil:
	case asJSON:
		err = printJSON(p.Stdout, s)
	case s.Format == 0:
		printf(p.Stdout, "The %s database is not set up. `sluice db init` does that.\n", s.Engine)
	case s.Format < s.Latest:
		printf(p.Stdout, "The %s database has format %d. `sluice db migrate` brings it to %d.\n", s.Engine, s.Format, s.Latest)
	case s.Format > s.Latest:
		printf(p.Stdout, "The %s database has format %d, from a newer Sluice than this one (format %d).\n", s.Engine, s.Format, s.Latest)
	default:
		printf(p.Stdout, "The %s database is up to date, at format %d.\n", s.Engine, s.Format)
		printRowCounts(p.Stdout, s.Tables)
	}
	if err == nil && s.Format != s.Latest {
		return errFindings
	}
	return err
}

func printRowCounts(w io.Writer, counts []store.RowCount) {
	for _, count := range counts {
		printf(w, "%10d  %s\n", count.Rows, count.Table)
	}
}

func (p Process) dbCopy(ctx context.Context, o store.Options) error {
	if o.DatabaseURL == "" {
		return problem.New(problem.NotConfigured, "SLUICE_DATABASE_URL must name the PostgreSQL database to copy into")
	}
	if !store.Exists(o.Home) {
		return problem.New(problem.NotFound, "there is no SQLite database in %s", o.Home).WithHint("Set SLUICE_HOME to the folder that holds sluice.db.")
	}
	source, err := store.Open(ctx, store.Options{Home: o.Home, Key: cmp.Or(store.OwnKey(o.Home), o.Key)})
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := store.Open(ctx, o)
	if err != nil {
		return err
	}
	defer target.Close()
	counts, err := source.CopyTo(ctx, target, func(tx *store.Tx) error {
		v, err := audit.Verify(tx)
		return cmp.Or(err, brokenTrail(v))
	})
	if err != nil {
		return err
	}
	printf(p.Stdout, "Copied. The row counts match and every audit trail verifies.\n")
	printRowCounts(p.Stdout, counts)
	return nil
}

func (p Process) dbRotateKey(ctx context.Context, o store.Options) error {
	key := strings.TrimSpace(p.Getenv("SLUICE_NEW_KEY"))
	if key == "" && o.Key != "" {
		return problem.New(problem.NotConfigured, "SLUICE_NEW_KEY must hold the key that is to replace SLUICE_KEY").WithHint("Make one with `openssl rand -base64 32`, and store it safely first.")
	}
	db, err := store.Open(ctx, o)
	if err != nil {
		return err
	}
	defer db.Close()
	next := "Set SLUICE_KEY to it, and start every Sluice again."
	if key == "" {
		next = "The key file holds it. Start every Sluice again."
		err = db.RotateKeyFile(ctx)
	} else {
		err = db.RotateKey(ctx, key)
	}
	if err == nil {
		printf(p.Stdout, "Everything is encrypted with the new key. %s Earlier backups still need the old key.\n", next)
	}
	return err
}
