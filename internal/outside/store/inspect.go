package store

import "context"

// Status describes a database.
type Status struct {
	Engine string `json:"engine"`
	// Format is 0 for a database that is not set up. Latest is this release's.
	Format int64 `json:"format"`
	Latest int64 `json:"latestFormat"`
	// Tables is set if the two are equal.
	Tables []RowCount `json:"tables,omitempty"`
}

// Inspect describes a database without setting it up or migrating it.
func Inspect(ctx context.Context, o Options) (status Status, err error) {
	files, err := migrations.ReadDir("migrations")
	status = Status{Engine: "SQLite", Latest: int64(len(files))}
	if o.DatabaseURL != "" {
		status.Engine = "PostgreSQL"
	} else if !Exists(o.Home) {
		return status, err
	}
	s := newStore(o)
	defer s.Close()
	unlock, err := s.connect(ctx, o)
	if err != nil {
		return status, o.unopened(err)
	}
	defer unlock()
	provider, err := s.migrator()
	if err == nil {
		status.Format, _, err = provider.GetVersions(ctx)
	}
	if err == nil && status.Format == status.Latest {
		status.Tables, err = Get(ctx, s, (*Tx).rowCounts)
	}
	return status, err
}

// RowCount is the size of a table.
type RowCount struct {
	Table string `json:"table"`
	Rows  int64  `json:"rows"`
}

func (tx *Tx) rowCounts() (counts []RowCount, err error) {
	for _, t := range tables() {
		count := RowCount{Table: t.name}
		if err := tx.row(`SELECT COUNT(*) FROM ` + t.name).Scan(&count.Rows); err != nil {
			return nil, err
		}
		counts = append(counts, count)
	}
	return counts, nil
}
