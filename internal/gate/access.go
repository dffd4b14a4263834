package gate

import (
	"context"
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/identity"
	"github.com/sluice-mcp/sluice/internal/policy"
	"github.com/sluice-mcp/sluice/internal/store"
)

// As returns the desk of one member, who sees and decides only what the membership allows. With nil it is the operator's.
func (d *Desk) As(m *identity.Membership) *Desk { return &Desk{Store: d.Store, member: m} }

// DeskOf returns the operator's desk for the organisation of an open store.
func DeskOf(db *store.Store) *Desk {
	return &Desk{Store: func(context.Context) (*store.Store, error) { return db, nil }}
}

// within reports whether the operation lies in both scopes of the membership. A renamed workflow must under either
// name, and what concerns no workflow is only for those whom no workflow scope narrows.
func (op *Operation) within(m *identity.Membership) bool {
	switch p := op.Plan; {
	case !m.Reaches(EnvironmentName(op.Environment)):
		return false
	case m.Unscoped():
		return true
	case op.Registered():
		return m.Covers(p.Target.ID)
	case len(p.Workflows) > 0:
		return !slices.ContainsFunc(p.Workflows, func(w policy.Workflow) bool { return !m.Covers(w.Name) })
	default:
		return p.Target.Type == WorkflowTarget && m.Covers(p.Target.Name)
	}
}

// shows reports whether the desk's member may know of the operation. All but registered runs tell of the instance
// itself, and so are for those who may inspect it or have to judge them.
func (d *Desk) shows(db *store.Store, op *Operation) bool {
	m := d.member
	return m == nil || m.Org == db.Organization() && m.Can(identity.See) && op.within(m) &&
		(op.Registered() || m.Can(identity.Inspect) || m.Can(identity.Approve))
}

// ControlledBy reports whether a member who can see the operation may execute and cancel it.
func (op *Operation) ControlledBy(m *identity.Membership) bool {
	needs := identity.Build
	if op.Registered() {
		needs = identity.Operate
	}
	return m == nil || m.Can(needs) && (m.PrincipalID == op.Requester || m.Can(identity.Administer))
}

// registeredOnly reports whether the caller is to know of nothing but runs of registered workflows.
func (g *Gate) registeredOnly(r Request) bool {
	return g.Mode == policy.Operate || !r.Access.Can(identity.Inspect)
}

// controlled returns an operation that the caller may execute and cancel.
func (g *Gate) controlled(ctx context.Context, r Request, id string) (*Operation, error) {
	op, err := g.Operation(ctx, r, id)
	if err == nil && !op.ControlledBy(r.Access) {
		return nil, notFound(id)
	}
	return op, err
}

// scanPage is how many operations are read at a time where not all may be shown.
const scanPage = 500

// shown reads operations until it has limit that the desk shows.
func (d *Desk) shown(ctx context.Context, db *store.Store, filter store.OperationFilter, limit int) (found []*Operation, err error) {
	for size := limit; ; size = scanPage {
		page, err := settled(ctx, db, filter, size)
		if err != nil {
			return nil, err
		}
		for _, op := range page {
			if len(found) < limit && d.shows(db, op) {
				found = append(found, op)
			}
		}
		if len(found) == limit || len(page) < size {
			return found, nil
		}
		filter.Before = page[size-1].ID
	}
}

// EnvironmentName is the name by which members know an environment of the store. That of N8N_API_URL is stored
// under a digest of its address.
func EnvironmentName(id string) string {
	if digest, unnamed := strings.CutPrefix(id, "env_"); unnamed && len(digest) == 16 && strings.Trim(digest, "0123456789abcdef") == "" {
		return "default"
	}
	return id
}
