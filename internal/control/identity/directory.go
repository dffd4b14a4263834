package identity

import (
	"context"
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/lazy"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/control/audit"
	"github.com/sluice-mcp/sluice/internal/outside/store"
)

// The kinds of principal.
const (
	User    = "user"
	Service = "service"
)

// Directory keeps organisations, principals and their memberships.
type Directory struct {
	// Store opens the database, as seen from any organisation.
	Store func(context.Context) (*store.Store, error)
	// Actor is who the audit trail says made the changes.
	Actor string
}

// Organization is a tenant.
type Organization struct {
	ID   string `json:"organization_id"`
	Name string `json:"name"`
}

// Account is all that is known of a principal. It is one row, so that a call costs one query.
type Account struct {
	Principal
	// Subject is the provider's id for a user.
	Subject string `json:"subject,omitempty"`
	// Person is set for an account that was made for one of several ids that a provider has for someone.
	Person      string        `json:"person,omitempty"`
	Disabled    bool          `json:"disabled"`
	Memberships []*Membership `json:"memberships"`
	Keys        []Key         `json:"keys,omitempty"`
	// Epoch grows with each disabling or removed passkey, which ends the sessions and links made before it for good.
	Epoch int `json:"epoch,omitzero"`
}

// Migrations implements store.Migrator.
func (*Account) Migrations() []store.Migration { return []store.Migration{markOldScopes} }

func markOldScopes(account *jsontree.Value) {
	for _, membership := range account.Get("memberships").Items() {
		markOldScope(membership)
	}
}

const (
	accounts      store.Memo[*Account]     = "principal"
	organizations store.Memo[Organization] = "organization"
	// members holds the memberships of enabled principals again, named organisation/principal.
	members store.Memo[*Membership] = "member"
)

// ErrUnknown is the one answer for a credential or principal that is wrong, expired, revoked or disabled.
var ErrUnknown error = problem.New(problem.Unauthorized, "the caller is not known")

const (
	// localPrefix starts the id of a person who has no account at a provider, and servicePrefix that of a service.
	localPrefix   = "local_"
	servicePrefix = "svc_"
)

// TokenPrincipal is the id of whoever presents AUTH_TOKEN.
const TokenPrincipal = "auth-token"

// TokenCaller is whoever presents AUTH_TOKEN.
func TokenCaller() *Caller {
	return &Caller{Principal{TokenPrincipal, Service, "AUTH_TOKEN"}, []*Membership{{
		PrincipalID: TokenPrincipal, Org: store.DefaultOrg, Roles: []Role{Operator, Author}, WorkflowScope: "*", Environments: []string{"*"}, Service: true,
	}}}
}

type callerKey struct{}

// WithCaller returns a context that carries the caller.
func WithCaller(ctx context.Context, c *Caller) context.Context {
	return context.WithValue(ctx, callerKey{}, c)
}

// CallerFrom returns the caller that WithCaller was given, or nil.
func CallerFrom(ctx context.Context) *Caller {
	c, _ := ctx.Value(callerKey{}).(*Caller)
	return c
}

func (d *Directory) system(ctx context.Context) (*store.Store, error) {
	db, err := d.Store(ctx)
	if err != nil {
		return nil, err
	}
	return db.System(ctx)
}

func (d *Directory) view(ctx context.Context, read func(*store.Tx) error) error {
	db, err := d.system(ctx)
	if err != nil {
		return err
	}
	return db.View(ctx, read)
}

func (d *Directory) update(ctx context.Context, change func(*store.Tx) error) error {
	db, err := d.system(ctx)
	if err != nil {
		return err
	}
	return db.Update(ctx, change)
}

func list[T any](ctx context.Context, d *Directory, kind store.Memo[T], prefix string) (values []T, err error) {
	err = d.view(ctx, func(tx *store.Tx) error {
		values, err = kind.Values(tx, prefix)
		return err
	})
	return values, err
}

// lookUp returns nil if there is no such principal.
func (d *Directory) lookUp(ctx context.Context, id string) (a *Account, err error) {
	if !idPattern().MatchString(id) {
		return nil, nil
	}
	err = d.view(ctx, func(tx *store.Tx) error {
		a, _, err = accounts.Get(tx, id)
		return err
	})
	return a, err
}

func (a *Account) caller() (*Caller, error) {
	if a == nil || a.Disabled {
		return nil, ErrUnknown
	}
	return &Caller{a.Principal, a.Memberships}, nil
}

// Caller returns a principal as it is now, or ErrUnknown if it is missing or disabled.
func (d *Directory) Caller(ctx context.Context, principalID string) (*Caller, error) {
	if principalID == TokenPrincipal {
		return TokenCaller(), nil
	}
	a, err := d.lookUp(ctx, principalID)
	if err != nil {
		return nil, err
	}
	return a.caller()
}

// Account returns a principal, disabled or not.
func (d *Directory) Account(ctx context.Context, id string) (*Account, error) {
	a, err := d.lookUp(ctx, id)
	if err == nil && a == nil {
		err = noPrincipal(id)
	}
	return a, err
}

func noPrincipal(id string) error {
	return problem.New(problem.NotFound, "there is no principal %q", id).WithHint("sluice identity list-principals shows their ids.")
}

// Accounts lists all principals.
func (d *Directory) Accounts(ctx context.Context) ([]*Account, error) {
	return list(ctx, d, accounts, "")
}

// HasLocalUser reports whether someone who is not disabled can sign in without a provider.
func (d *Directory) HasLocalUser(ctx context.Context) (bool, error) {
	users, err := list(ctx, d, accounts, localPrefix)
	return slices.ContainsFunc(users, func(a *Account) bool { return !a.Disabled }), err
}

// Members lists the memberships that enabled principals have in an organisation.
func (d *Directory) Members(ctx context.Context, org string) ([]*Membership, error) {
	return list(ctx, d, members, org+"/")
}

// People is Members without the services.
func (d *Directory) People(ctx context.Context, org string) ([]*Membership, error) {
	all, err := d.Members(ctx, org)
	return slices.DeleteFunc(all, func(m *Membership) bool { return strings.HasPrefix(m.PrincipalID, servicePrefix) }), err
}

// Organizations lists them all. The first is the default one, which always exists.
func (d *Directory) Organizations(ctx context.Context) ([]Organization, error) {
	all, err := list(ctx, d, organizations, "")
	return slices.Insert(all, 0, Organization{store.DefaultOrg, store.DefaultOrg}), err
}

// Record appends an event to the audit trails of organisations.
func (d *Directory) Record(ctx context.Context, e audit.Event, orgs ...string) error {
	db, err := d.Store(ctx)
	if err != nil {
		return err
	}
	for _, org := range orgs {
		view, err := db.OrgWide(ctx, org)
		if err != nil {
			return err
		}
		if err := view.Update(ctx, func(tx *store.Tx) error { return audit.Append(tx, e) }); err != nil {
			return err
		}
	}
	return nil
}

// orgs are those that hear of a change to the principal. The default one hears of principals that belong to none.
func (a *Account) orgs() (ids []string) {
	for _, m := range a.Memberships {
		ids = append(ids, m.Org)
	}
	if len(ids) == 0 {
		return []string{store.DefaultOrg}
	}
	return ids
}

const slug = `[a-z0-9][a-z0-9-]{0,39}`

var (
	slugPattern = lazy.Regexp(`^` + slug + `$`)
	idPattern   = lazy.Regexp(`^[a-z]+_` + slug + `$`)
)

func checkSlug(name string) error {
	if !slugPattern().MatchString(name) {
		return problem.New(problem.InvalidArguments, "%q cannot be an id", name).WithHint("Use up to 40 small letters, digits and hyphens, starting with a letter or digit.")
	}
	return nil
}
