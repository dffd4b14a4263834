package gate

import (
	"context"
	"iter"
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/analysis/reach"
	"github.com/sluice-mcp/sluice/internal/control/operation"
	"github.com/sluice-mcp/sluice/internal/control/policy"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
	"github.com/sluice-mcp/sluice/internal/outside/n8n"
)

// maxMovesNamed keeps the reason for asking to a few lines. The review's diff shows all.
const maxMovesNamed = 3

// guardSecrets makes a save live if it sends a secret or credential to a new host.
// A draft is enough for that to happen, as a person may run it in n8n's editor.
func (p *planner) guardSecrets(ctx context.Context, step *operation.Step) error {
	credentials := p.storedCredentials(ctx)
	// Any edit may link a credential, but only one of a workflow that sends any to an address is worth a look at them.
	links := func() bool { return reach.MayMove(nil, p.next) && credentials.saveLinksAny(p.next) }
	if !reach.MayMove(p.stored, p.next) && !links() {
		return nil
	}
	hide := p.call.Redactor.Workflow
	var earlier []*workflow.Workflow
	if p.stored != nil {
		earlier = append(earlier, hide(credentials.linkedOnly(p.stored)), hide(credentials.linkedOnly(p.stored.PublishedView())))
	}
	instance := reach.Instance{Workflows: p.everyVersion(ctx, credentials), Lacks: credentials.lacks}
	moves, err := reach.Moves(p.call.Catalog, hide(p.next), instance, earlier...)
	if err != nil {
		return err
	}
	if p.change.Undoes != 0 {
		// A first use that an undo brings back gives nothing away, unless it was never linked.
		moves = slices.DeleteFunc(moves, func(move reach.Move) bool { return move.First && !credentials.saveLinks(move.Credential) })
	}
	AskAboutMoves(step, moves)
	return nil
}

// AskAboutMoves makes the step that saves a draft live if there are any moves, and names them as the reason.
func AskAboutMoves(step *operation.Step, moves []reach.Move) {
	if len(moves) == 0 {
		return
	}
	var phrases, hosts []string
	for _, move := range moves {
		phrases = append(phrases, move.String())
		hosts = append(hosts, move.Host)
	}
	slices.Sort(hosts)
	why := strings.Join(phrases[:min(len(phrases), maxMovesNamed)], ", ") + ", where it did not go before"
	if step.Why == "" {
		step.Why = why + ", as soon as anyone runs the draft"
	} else {
		step.Why += ", and " + why
	}
	step.Effect = policy.Live
	// An approval that stands for other edits, or for another host, must not cover this one.
	step.Object = "sending a secret to " + strings.Join(slices.Compact(hosts), ", ")
}

// everyVersion yields the draft and the published version of each workflow, also of those that the caller may not see.
func (p *planner) everyVersion(ctx context.Context, credentials storedCredentials) iter.Seq2[*workflow.Workflow, error] {
	return func(yield func(*workflow.Workflow, error) bool) {
		for wf, err := range p.call.Reader().Survey(ctx, n8n.WorkflowFilter{ExcludePinnedData: true}) {
			if err != nil {
				yield(nil, err)
				return
			}
			if !yield(credentials.linkedOnly(wf.Workflow), nil) {
				return
			}
			if live := wf.PublishedView(); wf.State() == workflow.Ahead && live != nil && !yield(credentials.linkedOnly(live), nil) {
				return
			}
		}
	}
}
