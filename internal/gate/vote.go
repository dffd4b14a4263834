package gate

import (
	"context"
	"fmt"
	"slices"

	"github.com/sluice-mcp/sluice/internal/audit"
	"github.com/sluice-mcp/sluice/internal/identity"
	"github.com/sluice-mcp/sluice/internal/notify"
	"github.com/sluice-mcp/sluice/internal/problem"
	"github.com/sluice-mcp/sluice/internal/store"
)

// Ballot is how a team decides an operation. Who may vote is settled when it is requested.
type Ballot struct {
	Quorum   int        `json:"quorum"`
	Eligible []string   `json:"eligible"`
	Votes    []Decision `json:"votes,omitzero"`
}

// Outstanding lists the eligible principals who have not voted.
func (b *Ballot) Outstanding() []string {
	return slices.DeleteFunc(slices.Clone(b.Eligible), func(id string) bool {
		return slices.ContainsFunc(b.Votes, func(vote Decision) bool { return vote.By == id })
	})
}

// Instructions tell the requester what has to happen next.
func (b *Ballot) Instructions() string {
	if len(b.Eligible) < b.Quorum {
		return fmt.Sprintf("It cannot be approved: its quorum is %d, and the number of approvers besides the requester is %d. "+
			"Once an admin has added approvers, cancel it and make the call again.", b.Quorum, len(b.Eligible))
	}
	return fmt.Sprintf("The team's approvers decide in Sluice's console; it has %d of %d approvals. Then call execute_operation.", len(b.Votes), b.Quorum)
}

// Quorum is how many people must approve the operation, if any must.
func (op *Operation) Quorum() int {
	if op.Ballot == nil {
		return 1
	}
	return op.Ballot.Quorum
}

// ballot freezes who may decide a member's operation.
func (g *Gate) ballot(ctx context.Context, op *Operation) (*Ballot, error) {
	if g.Members == nil {
		return nil, problem.New(problem.NotConfigured, "nothing was done: this needs approval, and Sluice does not know the organisation's members")
	}
	members, err := g.Members(ctx)
	if err != nil {
		return nil, err
	}
	b := &Ballot{Quorum: max(1, op.Ruling.Quorum)}
	for _, m := range members {
		if m.PrincipalID != op.Requester && m.Can(identity.Approve) && op.within(m) {
			b.Eligible = append(b.Eligible, m.PrincipalID)
		}
	}
	slices.Sort(b.Eligible)
	b.Eligible = slices.Compact(b.Eligible)
	return b, nil
}

// MayDecide says why a member who can see the operation cannot decide it now, or returns nil.
// A nil membership is whoever has the terminal, the host's prompt or a single user's console.
func (op *Operation) MayDecide(m *identity.Membership) error {
	switch b := op.Ballot; {
	case op.State != PendingApproval:
		return problem.New(problem.ApprovalNotPending, "operation %s is %s, so there is nothing to decide", op.ID, op.State)
	case !m.Can(identity.Approve):
		return notFound(op.ID)
	case b == nil:
		return nil
	case m == nil:
		return problem.New(problem.Denied, "operation %s is decided by a team's approvers, and Sluice cannot tell here who you are", op.ID).
			WithHint("Sign in to the console of the team's server, and decide there.")
	case m.PrincipalID == op.Requester:
		return problem.New(problem.Denied, "you asked for operation %s, so others must decide it", op.ID)
	case !slices.Contains(b.Eligible, m.PrincipalID):
		return problem.New(problem.Denied, "you were not among the approvers of operation %s when it was requested", op.ID)
	case !slices.Contains(b.Outstanding(), m.PrincipalID):
		return problem.New(problem.ApprovalNotPending, "you have already voted on operation %s", op.ID)
	}
	return nil
}

// vote records one vote, and reports whether it settles the matter.
func (op *Operation) vote(tx *store.Tx, d Decision) (decisive bool, err error) {
	b, entry := op.Ballot, auditEntry{"vote_approved", audit.Allowed}
	if !d.Approved {
		entry = auditEntry{"vote_rejected", audit.Denied}
	}
	b.Votes = append(b.Votes, d)
	if err := op.audit(tx, d.By, entry); err != nil {
		return false, err
	}
	if !d.Approved || len(b.Votes) >= b.Quorum {
		return true, nil
	}
	if d.Grant != nil {
		return false, problem.New(problem.InvalidArguments, "this operation can only be approved once")
	}
	return false, op.save(tx, PendingApproval)
}

// Remind asks approvers who have not voted by name, or all of those if none is named. It returns the ones asked for the first time.
func (d *Desk) Remind(ctx context.Context, id, actor string, approvers []string) (op *Operation, notified []string, err error) {
	op, err = d.change(ctx, id, func(tx *store.Tx, op *Operation) error {
		switch notified = nil; {
		case !d.member.Can(identity.RequestApproval):
			return notFound(id)
		case op.State != PendingApproval:
			return problem.New(problem.ApprovalNotPending, "operation %s is %s, so there is nothing to decide", op.ID, op.State)
		case op.Ballot == nil:
			return nil
		}
		for _, approver := range approvers {
			if !slices.Contains(op.Ballot.Eligible, approver) {
				return problem.New(problem.InvalidArguments, "%q is not among the approvers of operation %s", approver, op.ID).WithHint("get_approval_status lists them.")
			}
		}
		for _, approver := range op.Ballot.Outstanding() {
			if len(approvers) > 0 && !slices.Contains(approvers, approver) {
				continue
			}
			event := op.event(notify.ApprovalRequested)
			event.Principal = approver
			if fresh, err := notify.Enqueue(tx, event, ""); err != nil {
				return err
			} else if fresh {
				notified = append(notified, approver)
			}
		}
		return op.audit(tx, actor, auditEntry{"approval_requested", audit.Allowed})
	})
	return op, notified, err
}
