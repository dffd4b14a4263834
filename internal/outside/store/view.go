package store

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"strings"
)

// DefaultOrg is the one organisation of a single user.
const DefaultOrg = "default"

// DefaultEnvironment is the name by which people know the instance of N8N_API_URL, in the default organisation.
const DefaultEnvironment = "default"

// NoOrg is the organisation of what belongs to none: see System.
const NoOrg = "-"

// noEnvironment is the environment of what belongs to a whole organisation.
const noEnvironment = "-"

// Organization is the id of the organisation that the store shows.
func (s *Store) Organization() string { return s.org }

// For returns the same database as seen from another organisation and environment, which it creates if they are new.
// The view shares the connections, and is not closed.
func (s *Store) For(ctx context.Context, org, environment string) (*Store, error) {
	key := [2]string{org, environment}
	if known, ok := s.views.Load(key); ok {
		return known.(*Store), nil
	}
	view := *s
	view.org, view.env = org, environment
	if err := view.Update(ctx, func(tx *Tx) error { return tx.found("") }); err != nil {
		return nil, err
	}
	s.views.Store(key, &view)
	return &view, nil
}

// Organizations lists the ids of the organisations that have been used, in order.
func (s *Store) Organizations(ctx context.Context) ([]string, error) {
	all, err := Get(ctx, s, (*Tx).organizations)
	return slices.DeleteFunc(all, func(id string) bool { return id == NoOrg }), err
}

// EachOrganization visits the OrgWide view of each organisation. A failure in one does not keep the others from their turn.
func (s *Store) EachOrganization(ctx context.Context, visit func(*Store) error) error {
	orgs, failures := s.Organizations(ctx)
	for _, org := range orgs {
		view, err := s.OrgWide(ctx, org)
		if err == nil {
			err = visit(view)
		}
		failures = errors.Join(failures, err)
	}
	return failures
}

func (tx *Tx) organizations() ([]string, error) {
	all, err := collect(tx, func(rows *sql.Rows, id *string) error { return rows.Scan(id) }, `SELECT id FROM organizations`)
	slices.Sort(all)
	return all, err
}

// Environments lists the ids of the organisation's environments that have been used.
func (tx *Tx) Environments() ([]string, error) {
	return collect(tx, func(rows *sql.Rows, id *string) error { return rows.Scan(id) },
		`SELECT id FROM environments WHERE org_id = $1 AND id <> $2`, tx.org, noEnvironment)
}

// OrgWide is For the rows that belong to an organisation and to none of its environments.
func (s *Store) OrgWide(ctx context.Context, org string) (*Store, error) {
	return s.For(ctx, org, noEnvironment)
}

// System is For the rows that belong to no organisation, such as principals.
func (s *Store) System(ctx context.Context) (*Store, error) { return s.For(ctx, NoOrg, noEnvironment) }

// OrgWide is Store.OrgWide within a transaction.
func (tx *Tx) OrgWide() *Tx { return tx.In(noEnvironment) }

// found adds the transaction's organisation and environment if they are new. Only a new organisation gets
// an audit seal, and the default one only in a new database, so a missing one always means that it was removed.
func (tx *Tx) found(baseURL string) error {
	result, err := tx.tx.ExecContext(tx.ctx, `INSERT INTO organizations (id, name) VALUES ($1, $1) ON CONFLICT DO NOTHING`, tx.org)
	if err != nil {
		return err
	}
	added, err := result.RowsAffected()
	if err == nil && added == 1 && (tx.org != DefaultOrg || tx.newKey) {
		origin := AuditLink{Hash: strings.Repeat("0", 64)}
		err = tx.exec(`INSERT INTO audit_tips (org_id, sealed) VALUES ($1, $2)`, tx.org, tx.sealEnds(AuditEnds{origin, origin}))
	}
	const add = `INSERT INTO environments (org_id, id, base_url) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`
	return errors.Join(err, tx.exec(add, tx.org, noEnvironment, ""), tx.exec(add, tx.org, tx.env, baseURL))
}

// Environment is the id of the environment that the store shows.
func (s *Store) Environment() string { return s.env }
