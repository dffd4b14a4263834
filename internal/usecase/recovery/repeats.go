package recovery

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/analysis/diagnose"
	"github.com/sluice-mcp/sluice/internal/model/catalog"
	"github.com/sluice-mcp/sluice/internal/model/nodefacts"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
	"github.com/sluice-mcp/sluice/internal/outside/n8n"
	"github.com/sluice-mcp/sluice/internal/usecase/runs"
)

// A retry runs the node that failed again, with all of its items. The nodes before it, and the earlier rounds of a loop,
// are not run again. A sub-workflow in which the failure began is called anew, from its start.

// repeat is a write that a run has made, or may have, and that its retry would make again.
type repeat struct {
	// says is a sentence without its full stop.
	says string
	// harmless is set if making the write twice leaves the same as making it once.
	harmless bool
}

// past is what a failed run had done when it failed.
type past struct {
	repeats []repeat
	// ofService is set if the failure was that of a service.
	ofService bool
	// unmended names a sub-workflow whose own logic failed, and which has not changed since.
	unmended string
}

// maxCallDepth bounds the descent into a workflow that calls itself.
const maxCallDepth = 5

// inquest reads one execution for what it had done.
type inquest struct {
	*past
	diagnose.Execution
	catalog *catalog.Catalog
	// within is "", or for a sub-workflow's run the words that follow a node's name.
	within string
}

// pastOf says what the retry of an execution would repeat. moved are the nodes that run again as the draft has moved them.
func (p *planner) pastOf(ctx context.Context, e *n8n.Execution, moved []string) (*past, error) {
	q := &inquest{past: &past{}, Execution: runs.Redacted(p.call, e), catalog: p.call.Catalog}
	for _, name := range moved {
		if err := q.done(name, "has run, and would run again as the draft has it after the failure"); err != nil {
			return nil, err
		}
	}
	return q.past, p.inquire(ctx, q, e, 0)
}

// inquire adds what the failed node had done, and follows it into a sub-workflow.
func (p *planner) inquire(ctx context.Context, q *inquest, e *n8n.Execution, depth int) error {
	if e.Status != "error" || e.Redacted() || q.Workflow == nil {
		return q.untraced()
	}
	report, err := diagnose.Of(q.Execution, diagnose.Options{Samples: new(0), NoPath: true})
	if err != nil || report.Failure == nil {
		return cmp.Or(err, q.untraced())
	}
	cause := report.Failure.Cause
	q.ofService = cause.OfService()
	failed, known, err := q.facts(cmp.Or(cause.Serves, cause.Node))
	if err != nil || !known {
		return cmp.Or(err, q.untraced())
	}
	items := 1
	if input := report.Failure.Input; input != nil && !failed.RunsOnce() {
		items = input.Count
	}
	if failed.Call().Source == nodefacts.NoCall {
		q.interrupted(failed, cause, items)
		return q.toolsOf(failed)
	}
	if items > 1 && failed.Value("mode").Str() == "each" {
		q.add(false, "%s calls a sub-workflow for each of several items, and would call it again for those before the one that failed", q.name(failed.Name()))
	}
	// Without an execution, the sub-workflow did not start.
	if id := report.Failure.SubExecutionID; id != "" {
		return p.inquireCalled(ctx, q, failed, id, depth+1)
	}
	return nil
}

func (p *planner) inquireCalled(ctx context.Context, caller *inquest, call nodefacts.Facts, id string, depth int) error {
	e, err := p.call.Reader().Execution(ctx, id, true)
	if err != nil || e.WorkflowData.Absent() || depth > maxCallDepth {
		caller.add(false, "%s would call its sub-workflow anew, and what that had done cannot be read", caller.name(call.Name()))
		return ctx.Err()
	}
	q := &inquest{past: caller.past, Execution: runs.Redacted(p.call, e), catalog: caller.catalog}
	q.within = fmt.Sprintf(" in the sub-workflow %q", q.Workflow.Name())
	if e.RetrySuccessID != "" {
		q.add(false, "The run%s has been retried by itself, and all of it would be done again", q.within)
	}
	for _, run := range diagnose.Runs(q.Data) {
		if run.Error() != nil {
			continue
		}
		if err := q.done(run.Node, "has run, and would run again as the sub-workflow starts anew"); err != nil {
			return err
		}
	}
	if err := p.inquire(ctx, q, e, depth); err != nil {
		return err
	}
	called, err := p.workflow(ctx, e.WorkflowID)
	if err != nil {
		return err
	}
	if called.goesLive || called.stored.PublishedVersionID() != e.WorkflowVersionID {
		q.unmended = ""
	} else if failedItself := !q.ofService && !callsFailed(q.Execution); failedItself {
		q.unmended = q.Workflow.Name()
	}
	return nil
}

// callsFailed reports whether an execution ended at the call of another workflow.
func callsFailed(e diagnose.Execution) bool {
	last, known := e.Workflow.Node(diagnose.LastNode(e.Data))
	return known && nodefacts.Of(last, nil).Call().Source != nodefacts.NoCall
}

func (q *inquest) facts(name string) (facts nodefacts.Facts, known bool, err error) {
	n, known := q.Workflow.Node(name)
	if !known {
		return facts, false, nil
	}
	facts, err = nodefacts.Load(q.catalog, n)
	return facts, true, err
}

func (q *inquest) name(node string) string { return fmt.Sprintf("%q%s", node, q.within) }

func (q *inquest) add(harmless bool, format string, args ...any) {
	r := repeat{says: fmt.Sprintf(format, args...), harmless: harmless}
	if !slices.Contains(q.repeats, r) {
		q.repeats = append(q.repeats, r)
	}
}

// acts reports whether a node may change something outside, and harmless whether doing so twice leaves the same.
func acts(n nodefacts.Facts) (acts, harmless bool) {
	if n.Disabled() || n.IsTrigger() {
		return false, false
	}
	if n.RunsCommands() || n.CodeCallsOut() || n.Call().Source != nodefacts.NoCall {
		return true, false
	}
	_, writes := n.Writes()
	return writes, n.Idempotent()
}

// done adds a node that has run to its end, if it acts.
func (q *inquest) done(name, how string) error {
	n, known, err := q.facts(name)
	if err != nil || !known {
		return err
	}
	if acted, harmless := acts(n); acted {
		q.add(harmless, "%s %s", q.name(name), how)
	}
	return nil
}

// untraced is for a run of which n8n does not show how far it got.
func (q *inquest) untraced() error {
	if q.Workflow == nil {
		return nil
	}
	for _, n := range q.Workflow.Nodes() {
		if err := q.done(n.Name(), "may have run, as n8n does not show how far the run got"); err != nil {
			return err
		}
	}
	return nil
}

// interrupted adds what the node that failed had sent.
func (q *inquest) interrupted(n nodefacts.Facts, cause diagnose.Cause, items int) {
	acted, harmless := acts(n)
	if !acted {
		return
	}
	name := q.name(n.Name())
	if n.RunsCommands() || n.CodeCallsOut() {
		q.add(false, "%s runs code or commands, and may have acted before it failed", name)
		return
	}
	// HTTP Request builds its requests in order, sends each at once, and only then looks at the answers.
	answerUnread := strings.HasPrefix(cause.Message, "Response body")
	unbuilt := n.Rehearsal() == nodefacts.Requests && !cause.OfService() && !answerUnread
	if items > 1 && (!unbuilt || cause.Item > 0 || !q.namesItem()) {
		q.add(harmless, "%s had several items, and would send all again, also those that had gone through", name)
	}
	if cause.MayHaveLanded() || answerUnread {
		q.add(harmless, "%s got no clear answer (%s), so its write may have been made, and would be sent again", name, unclear(cause))
	} else if cause.OfService() && n.JSON().Get("retryOnFail").True() {
		q.add(harmless, "%s has tried several times, and n8n keeps only the last answer, so an earlier try may have made its write", name)
	}
}

// namesItem reports whether n8n's error says at which item it happened.
func (q *inquest) namesItem() bool {
	return q.Data.Get("resultData", "error", "context").Has("itemIndex")
}

// unclear names a failure without any of the run's values.
func unclear(cause diagnose.Cause) string {
	if cause.HTTPCode == "" {
		return "a broken or unreadable answer"
	}
	return "the error " + cause.HTTPCode
}

// toolsOf adds the tools that an agent had called.
func (q *inquest) toolsOf(agent nodefacts.Facts) error {
	for _, edge := range q.Workflow.Edges() {
		if edge.To != agent.Name() || edge.Type == workflow.Main || diagnose.RunData(q.Data).Get(edge.From).Len() == 0 {
			continue
		}
		if err := q.done(edge.From, fmt.Sprintf("was called by %q, which starts anew and may call it again", agent.Name())); err != nil {
			return err
		}
	}
	return nil
}
