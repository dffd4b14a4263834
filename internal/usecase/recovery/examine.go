package recovery

import (
	"context"
	"fmt"
	"slices"

	"github.com/sluice-mcp/sluice/internal/analysis/diagnose"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/base/suggest"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
	"github.com/sluice-mcp/sluice/internal/outside/n8n"
	"github.com/sluice-mcp/sluice/internal/usecase/rehearse"
	"github.com/sluice-mcp/sluice/internal/usecase/runs"
)

// candidate is the last try of a failed run, with what its retry would do.
type candidate struct {
	runs.FailedRun
	subject   *subject
	execution *n8n.Execution
	// version is the one in which it goes on, and published is set if that is the published one.
	version   *workflow.Workflow
	published bool
	// caller is the execution that started it as a sub-workflow, or "".
	caller string
	// doubled is set if another run with the same request has succeeded, or is retried too.
	doubled bool

	// ahead are the nodes that its retry may run, or nil if that is not known.
	ahead   map[string]bool
	repeats []repeat
	// risks are the reasons not to retry it, a sentence each without its full stop.
	risks      []string
	failsAgain bool
	// outlook says how it is expected to end, and sends what it would send.
	outlook string
	sends   []sending
}

// sending is what one node would send in one retry.
type sending struct {
	first rehearse.Effect
	count int
}

func (c *candidate) sameRequestAs(other *candidate) bool {
	return c.Request != "" && c.Request == other.Request && c.WorkflowID == other.WorkflowID
}

// examine finds the last try of an execution's run, and foresees its retry. It fails for a run that cannot be retried.
func (p *planner) examine(ctx context.Context, id string) (*candidate, error) {
	e, err := p.call.Reader().Execution(ctx, id, true)
	if err != nil {
		return nil, err
	}
	s, err := p.subject(ctx, e.WorkflowID)
	if err != nil {
		return nil, err
	}
	last, err := s.tries.Last(ctx, e)
	if err == nil && last.ID != id {
		e, err = p.call.Reader().Execution(ctx, last.ID, true)
	}
	if err != nil {
		return nil, err
	}
	c, err := p.newCandidate(s, e)
	if err != nil {
		return nil, err
	}
	if last.Forked {
		c.risks = append(c.risks, "It has been retried more than once from the same point, so a write of another try may be repeated")
	}
	if c.doubled, err = s.served.Since(ctx, c.Request, last.FirstID); err != nil {
		return nil, err
	}
	if c.doubled {
		c.risks = append(c.risks, sentence(runs.ServedAlready))
	}
	forecast, err := s.forecaster.Of(ctx, e)
	if err != nil {
		return nil, err
	}
	if len(forecast.Unmet) > 0 {
		return nil, problem.New(problem.InvalidTransition, "execution %s goes on from %s, which the draft has renamed or removed, so n8n would refuse the retry", e.ID, suggest.List(forecast.Unmet)).
			WithHint("Give the node its old name until the retries are done.")
	}
	if err := p.addOutdatedSince(ctx, s, last, forecast); err != nil {
		return nil, err
	}
	past, err := p.pastOf(ctx, e, forecast.Again)
	if err != nil {
		return nil, err
	}
	c.foresee(forecast, past)
	return c, nil
}

// addOutdatedSince adds the changes that came too late for an earlier try. n8n stores a retry with the version that it
// went on in, although its first nodes ran in another.
func (p *planner) addOutdatedSince(ctx context.Context, s *subject, last runs.Try, forecast *rehearse.Forecast) error {
	if last.FirstID == last.ID || !p.draft() {
		return nil
	}
	first, err := p.call.Reader().Execution(ctx, last.FirstID, true)
	if problem.Is(err, problem.NotFound) {
		return nil
	}
	if err != nil {
		return err
	}
	earlier, err := s.forecaster.Of(ctx, first)
	if err != nil {
		return err
	}
	forecast.Outdated = slices.Compact(slices.Sorted(slices.Values(slices.Concat(forecast.Outdated, earlier.Outdated))))
	return nil
}

func (p *planner) newCandidate(s *subject, e *n8n.Execution) (*candidate, error) {
	ran, err := workflow.From(e.WorkflowData)
	if err != nil {
		return nil, problem.New(problem.InvalidTransition, "n8n gave no data for execution %s, so what a retry would run cannot be shown", e.ID)
	}
	c := &candidate{
		FailedRun: runs.FailedRun{ID: e.ID, WorkflowID: e.WorkflowID, Node: diagnose.LastNode(e.Data), Request: runs.RequestOf(e)},
		subject:   s, execution: e, version: ran, published: s.stored.Published() && e.WorkflowVersionID == s.stored.PublishedVersionID(),
		caller: e.Data.Get("parentExecution", "executionId").Text(),
	}
	if p.draft() {
		c.version = s.stored
		c.published = s.stored.State() == workflow.Live
	} else if same := slices.IndexFunc(p.chosen, func(other *candidate) bool { return other.version.Revision() == ran.Revision() }); same >= 0 {
		c.version = p.chosen[same].version
	}
	if c.caller != "" {
		c.risks = append(c.risks, "Another workflow called it. That run does not go on with this retry, and a retry of that run would do this one again")
	}
	return c, nil
}

// exampleBytes is how much is kept of what a node would send.
const exampleBytes = 1500

func (c *candidate) foresee(f *rehearse.Forecast, past *past) {
	c.ahead = f.Ahead
	c.repeats = past.repeats
	c.failsAgain = f.FailsAt != ""
	for _, r := range c.repeats {
		if !r.harmless {
			c.risks = append(c.risks, r.says)
		}
	}
	switch {
	case f.FailsAt != "" && len(f.Outdated) > 0:
		c.risks = append(c.risks, fmt.Sprintf("It would fail again at %q. The change to %s comes too late, as a retry does not run earlier nodes again", f.FailsAt, suggest.List(f.Outdated)))
	case f.FailsAt != "":
		c.risks = append(c.risks, fmt.Sprintf("It would fail again at %q", f.FailsAt))
	case len(f.Outdated) > 0:
		c.risks = append(c.risks, fmt.Sprintf("It would go on with data from before the change to %s, as a retry does not run earlier nodes again", suggest.List(f.Outdated)))
	case past.unmended != "":
		c.risks = append(c.risks, fmt.Sprintf("It would probably fail again, as the published version of the sub-workflow %q is still the one that failed", past.unmended))
	}
	switch {
	case f.Untold != "":
		c.outlook = "What it would send is not known: " + f.Untold
	case f.FailsAt != "":
		c.outlook = "In a rehearsal it fails"
	case f.Partial:
		c.outlook = "A rehearsal gets past the failure, but lacks the real answers to follow it to its end"
	case past.ofService:
		c.outlook = "It failed at a service's answer, and ends well in a rehearsal if the service answers now"
	default:
		c.outlook = "In a rehearsal, with made-up answers from here on, it ends well"
	}
	for _, effect := range f.Effects {
		if effect.Workflow != "" {
			effect.Node = effect.Workflow + " › " + effect.Node
		}
		i := slices.IndexFunc(c.sends, func(s sending) bool { return s.first.Node == effect.Node })
		if i < 0 {
			i = len(c.sends)
			c.sends = append(c.sends, sending{first: effect.Cut(exampleBytes)})
		}
		c.sends[i].count++
	}
}
