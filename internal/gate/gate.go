// Package gate stands before every write. It turns a change into a plan, decides on it, records
// that, and alone holds the client that can write to n8n.
package gate

import (
	"context"
	"log/slog"
	"time"

	"github.com/sluice-mcp/sluice/internal/catalog"
	"github.com/sluice-mcp/sluice/internal/identity"
	"github.com/sluice-mcp/sluice/internal/n8n"
	"github.com/sluice-mcp/sluice/internal/policy"
	"github.com/sluice-mcp/sluice/internal/problem"
	"github.com/sluice-mcp/sluice/internal/redact"
	"github.com/sluice-mcp/sluice/internal/workflow"
)

// Gate guards one n8n instance.
type Gate struct {
	Options
	writer  *n8n.Writer
	actions map[string]func() Action
}

// Options are what a Gate needs.
type Options struct {
	Reader *n8n.Reader
	Desk   *Desk
	Mode   policy.Mode
	Policy *policy.Policy
	// SwitchedOff reports whether the operator has disabled a tool, or the action wherever it is asked for.
	SwitchedOff func(tool, action string) bool
	// Facts add to the review of each plan that changes a workflow.
	Facts []FactSource
	// Tests gives the state of a version's tests, one of policy.TestStates. It may be nil.
	Tests func(context.Context, *workflow.Workflow) (string, error)
	// Members returns the memberships of the organisation's enabled principals. It may be nil for a single user.
	Members func(context.Context) ([]*identity.Membership, error)
	// PublishDelay is how long n8n usually takes to put a publish into force.
	PublishDelay time.Duration
	Logger       *slog.Logger
}

// FactSource tells an approver what a use case knows about a plan, a sentence each. after is the workflow as it will count.
type FactSource func(ctx context.Context, p *Plan, after *workflow.Workflow) ([]string, error)

// New does no I/O. write configures the client that writes.
func New(write n8n.Config, o Options) (*Gate, error) {
	writer, err := n8n.NewWriter(write)
	if err != nil {
		return nil, err
	}
	g := &Gate{Options: o, writer: writer, actions: map[string]func() Action{}}
	g.Register(func() Action { return &workflowAction{} })
	return g, nil
}

// Register tells the gate how to make an empty action of some kind, into which it can read a stored one.
// It must be called before the gate is used.
func (g *Gate) Register(blank func() Action) { g.actions[blank().Kind()] = blank }

// Request says who asks.
type Request struct {
	Actor string
	Tool  string
	// Access is the actor's membership of the organisation; nil for a single user.
	Access *identity.Membership
	// Reason is the caller's own word for the approver. It never affects a decision.
	Reason string
	// DryRun stops after the decision, and records nothing.
	DryRun bool
	// Catalog is nil for a tool that needs none.
	Catalog *catalog.Catalog
	// Veil hides the secrets that this call comes across.
	Veil *redact.Veil
	// Progress tells the caller of a long call how it is going.
	Progress func(message string)
}

// Pending is the error of a call that now waits for a person.
type Pending struct{ *Operation }

func (p Pending) Error() string { return p.Unwrap().Error() }

func (p Pending) Unwrap() error {
	if p.Ballot != nil {
		return problem.New(problem.ApprovalRequired, "nothing is done yet: operation %s waits for approval", p.ID).WithHint("%s", p.Ballot.Instructions())
	}
	return problem.New(problem.ApprovalRequired, "nothing is done yet: operation %s waits for a person's approval", p.ID).
		WithHint("A person decides with `sluice operations approve %s`, or in `sluice console`. Then call execute_operation.", p.ID)
}

// Do decides on a plan and carries it out, or returns a Pending. The caller has just read the plan's fingerprint.
func (g *Gate) Do(ctx context.Context, r Request, p *Plan) (*Result, error) {
	ruling := g.judge(r, p)
	if r.DryRun {
		return ruling.foretell()
	}
	op, err := g.admit(ctx, r, p, ruling)
	switch {
	case err != nil:
		return nil, err
	case op.State == Blocked:
		return nil, ruling.refusal()
	case op.State == PendingApproval:
		return nil, Pending{op}
	}
	return g.dispatch(ctx, r, op, p.Action)
}
