package operate

import (
	"context"
	"fmt"

	"github.com/sluice-mcp/sluice/internal/gate"
	"github.com/sluice-mcp/sluice/internal/jsontree"
	"github.com/sluice-mcp/sluice/internal/policy"
	"github.com/sluice-mcp/sluice/internal/problem"
	"github.com/sluice-mcp/sluice/internal/registry"
)

// PrepareRequest asks for one run of a registered workflow.
type PrepareRequest struct {
	InputRequest
	Key    string `json:"idempotency_key,omitzero"`
	Reason string `json:"reason,omitzero"`
}

// Prepare freezes the arguments of a run, and says what has to happen before it can be executed.
func (s *Service) Prepare(ctx context.Context, call gate.Request, r PrepareRequest) (*View, error) {
	return s.prepare(ctx, call, r.InputRequest, gate.Proposal{Key: r.Key})
}

// RetryRequest names a run that did not succeed.
type RetryRequest struct {
	ID     string `json:"operation_id"`
	Key    string `json:"idempotency_key,omitzero"`
	Reason string `json:"reason,omitzero"`
}

// Retry prepares a new run with the arguments of an earlier one, under the registry as it is now.
func (s *Service) Retry(ctx context.Context, call gate.Request, r RetryRequest) (*View, error) {
	parent, err := s.Gate.Operation(ctx, call, r.ID)
	if err != nil {
		return nil, err
	}
	if err := parent.Retryable(); err != nil {
		return nil, err
	}
	stored, err := s.runOf(ctx, parent)
	if err != nil {
		return nil, err
	}
	input := InputRequest{EntryRequest: EntryRequest{WorkflowID: stored.Entry.ID}, Arguments: stored.Arguments}
	return s.prepare(ctx, call, input, gate.Proposal{Key: r.Key, Parent: parent})
}

func (s *Service) prepare(ctx context.Context, call gate.Request, r InputRequest, p gate.Proposal) (*View, error) {
	e, loaded, err := s.enabledEntry(ctx, call, r.EntryRequest)
	if err != nil {
		return nil, err
	}
	if err := s.checkSize(e, r.Arguments); err != nil {
		return nil, s.Gate.RefusePrepare(ctx, call, gate.Target{Type: gate.EntryTarget, ID: e.ID}, err)
	}
	if p.Plan, err = s.plan(loaded, e, r.Arguments, p.Parent); err != nil {
		return nil, err
	}
	if violations := e.Validate(r.Arguments); len(violations) > 0 {
		p.Invalid = problem.New(problem.InvalidArguments, "the arguments do not fit the workflow's input schema").WithDetails(Validity{Errors: violations})
	} else if err := s.inspect(ctx, call, loaded, e, &p); err != nil {
		return nil, err
	}
	op, replayed, err := s.Gate.Prepare(ctx, call, p)
	if err != nil {
		return nil, err
	}
	view := ViewOf(op)
	view.Replay = &replayed
	return view, nil
}

// inspect runs the preflight, and gives the plan what the operator's rules go by.
func (s *Service) inspect(ctx context.Context, call gate.Request, loaded *Loaded, e *registry.Entry, p *gate.Proposal) error {
	if s.Gate.Policy.Len() > 0 {
		call.Catalog = s.catalogFor(ctx, call)
	}
	flight, err := s.preflight(ctx, call, loaded, e)
	if err != nil {
		return err
	}
	if failed := flight.Err(); failed != nil {
		p.Blocked = problem.From(failed).WithDetails(flight)
		return nil
	}
	p.Plan.Workflows, p.Plan.Steps[0].Reach = []policy.Workflow{gate.Identify(flight.Workflow)}, flight.Reach
	if call.Access != nil {
		p.Plan.Terms.Quorum = e.Limits.QuorumCount
	} else if e.Limits.QuorumCount > 1 {
		detail := &CheckDetail{Message: fmt.Sprintf("the entry needs %d approvers, and this Sluice knows only one", e.Limits.QuorumCount)}
		flight.Ready, flight.Checks = false, append(flight.Checks, Check{Check: "quorum", Status: CheckFail, Code: problem.Denied, Detail: detail})
		p.Blocked = problem.From(flight.Err()).WithDetails(flight)
	}
	return nil
}

func (s *Service) plan(loaded *Loaded, e *registry.Entry, arguments *jsontree.Value, parent *gate.Operation) (*gate.Plan, error) {
	terms := &gate.Terms{
		Verdict: policy.Ask, ApprovalSeconds: e.Limits.ApprovalTTLSeconds, ExecutionSeconds: e.Limits.ExecutionTTLSeconds,
		PerMinute: e.Limits.RateLimitPerMinute, Concurrent: e.Limits.MaxConcurrent, Risk: e.Risk, SideEffects: e.SideEffects,
	}
	if e.Approval == registry.None {
		terms.Verdict = policy.Allow
	}
	fingerprint, err := fingerprintOf(loaded, e)
	p := &gate.Plan{
		Target: gate.Target{Type: gate.EntryTarget, ID: e.ID, Name: e.Title}, Steps: []gate.Step{{Action: "run", Effect: policy.Run}},
		Summary:     fmt.Sprintf("Run the registered workflow %q (%s).", e.Title, e.ID),
		Fingerprint: fingerprint, Version: registry.Digest(arguments), Terms: terms, Action: &run{Entry: e, Arguments: arguments, service: s},
	}
	p.Review = func(context.Context) (*gate.Review, error) {
		review := &gate.Review{Arguments: arguments, Facts: []string{
			fmt.Sprintf("The registry says: %q.", e.Description),
			fmt.Sprintf("Risk: %s. Side effects: %s. Owner: %q. Version: %d.", e.Risk, e.SideEffects, e.Owner, e.Version),
		}}
		if reach := p.Reach(); reach != nil {
			review.Reach = reach.Lines()
		}
		if parent != nil {
			review.Facts = append(review.Facts, retryFact(parent))
		}
		return review, nil
	}
	return p, err
}

func retryFact(parent *gate.Operation) string {
	fact := fmt.Sprintf("It retries %s, which is %s.", parent.ID, parent.State)
	switch {
	case parent.Evidence != nil && parent.Evidence.Outcome == gate.OutcomeSucceeded:
		return fact + " That run was found to have succeeded, so this does it all a second time."
	case !parent.StartedAt.IsZero():
		return fact + " That run may have had some or all of its effects."
	}
	return fact
}

// fingerprintOf covers the whole entry and the pins of what it depends on.
func fingerprintOf(loaded *Loaded, e *registry.Entry) (string, error) {
	tree, err := jsontree.From(e)
	if err != nil {
		return "", err
	}
	return registry.Digest(tree) + " " + loaded.Fingerprint(e), nil
}

func (s *Service) checkSize(e *registry.Entry, arguments *jsontree.Value) error {
	limit := s.argumentLimit(e)
	if size := len(registry.Canonical(arguments)); size > limit {
		return problem.New(problem.ArgumentsTooLarge, "the arguments have %d bytes, and the limit is %d", size, limit)
	}
	return nil
}

func (s *Service) argumentLimit(e *registry.Entry) int {
	if own := e.Limits.MaxArgumentBytes; own > 0 {
		return min(own, s.MaxArgumentBytes)
	}
	return s.MaxArgumentBytes
}
