package incidents

import (
	"context"
	"fmt"
	"slices"

	"github.com/sluice-mcp/sluice/internal/analysis/check"
	"github.com/sluice-mcp/sluice/internal/analysis/diagnose"
	"github.com/sluice-mcp/sluice/internal/analysis/health"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/base/suggest"
	"github.com/sluice-mcp/sluice/internal/control/access"
	"github.com/sluice-mcp/sluice/internal/model/nodefacts"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
	"github.com/sluice-mcp/sluice/internal/outside/n8n"
	"github.com/sluice-mcp/sluice/internal/transform/edit"
	"github.com/sluice-mcp/sluice/internal/usecase/runs"
)

// The fixes here are made for the draft as it is now, and so overwrite no later work.

const (
	// goodRuns is how many successful runs a failure is held against, and goodRunsListed among how many they are sought.
	goodRuns       = 3
	goodRunsListed = 100
)

func draftOf(ctx context.Context, call access.Call, id string) (*workflow.Workflow, error) {
	stored, err := call.Reader().Workflow(ctx, id)
	if err != nil {
		return nil, err
	}
	return call.Redactor.Workflow(stored), nil
}

// firstKept reads the first of some executions that n8n still has and that is not too large, or is nil. rest are the ids after it.
func firstKept(ctx context.Context, call access.Call, ids []string) (e *n8n.Execution, rest []string, err error) {
	for i, id := range ids {
		e, err := call.Reader().Execution(ctx, id, true)
		if !problem.Is(err, problem.NotFound) && !n8n.Unreadable(err) {
			return e, ids[i+1:], err
		}
	}
	return nil, nil, nil
}

// readRuns reads all that firstKept would.
func readRuns(ctx context.Context, call access.Call, ids []string) (read []diagnose.Execution, err error) {
	for {
		var e *n8n.Execution
		e, ids, err = firstKept(ctx, call, ids)
		if e == nil || err != nil {
			return read, err
		}
		read = append(read, runs.Redacted(call, e))
	}
}

// passedBefore reads the last successful runs from before an incident in which a node ran. If those are far back, later ones do.
func passedBefore(ctx context.Context, call access.Call, i *Incident, node string) ([]diagnose.Execution, error) {
	listed, _, err := call.Reader().ExecutionPage(ctx, n8n.ExecutionFilter{WorkflowID: i.WorkflowID, Status: "success", Limit: goodRunsListed})
	if err != nil {
		return nil, err
	}
	var earlier, later []string
	first := n8n.ExecutionNumber(i.Span.FirstID)
	for _, e := range listed {
		switch {
		case !e.FirstTryInProduction():
		case e.Number() < first:
			earlier = append(earlier, e.ID)
		default:
			later = append(later, e.ID)
		}
	}
	ids := slices.Concat(earlier, later)
	good, err := readRuns(ctx, call, ids[:min(len(ids), goodRuns)])
	return slices.DeleteFunc(good, func(e diagnose.Execution) bool { return !diagnose.RunData(e.Data).Has(node) }), err
}

// changesBehind finds the fields that differ between the runs that failed at a node and those that passed it.
func changesBehind(ctx context.Context, call access.Call, i *Incident, newest diagnose.Execution, older []string) ([]check.FieldChange, error) {
	good, err := passedBefore(ctx, call, i, diagnose.LastNode(newest.Data))
	if err != nil || len(good) == 0 {
		return nil, err
	}
	bad, err := readRuns(ctx, call, older)
	changes := health.Changes(good, append([]diagnose.Execution{newest}, bad...))
	return slices.DeleteFunc(changes, func(c check.FieldChange) bool { return c.RenamedTo == "" && !health.Converts(c, newest) }), err
}

// adapt adds the fix for a changed field, and reports whether the draft reads it in any way that needs one.
func (d *Diagnosis) adapt(call access.Call, draft *workflow.Workflow, change check.FieldChange) bool {
	adaptation := check.Adapt(call.Catalog, draft, change)
	if len(adaptation.Fix)+len(adaptation.Left) == 0 {
		return false
	}
	advice := fmt.Sprintf("%s of %q is no longer %s.", change.Field, change.Node, change.Was)
	if change.RenamedTo != "" {
		advice = fmt.Sprintf("%s of %q seems to be %s now.", change.Field, change.Node, change.RenamedTo)
	}
	if len(adaptation.Fix) > 0 {
		advice += " The fix takes both forms."
	}
	if len(adaptation.Left) > 0 {
		advice += fmt.Sprintf(" Change the reads in %s by hand.", suggest.List(adaptation.Left))
	}
	d.Advice = append(d.Advice, advice)
	d.Fix = append(d.Fix, adaptation.Fix...)
	return true
}

// fieldDiagnosis is for a field that has gone, or changed its type, in runs that succeed. It is nil if no fix is plain.
func fieldDiagnosis(ctx context.Context, call access.Call, i *Incident) (*Diagnosis, error) {
	change := check.FieldChange{Node: i.Node, Field: i.Field, RenamedTo: i.RenamedTo, Was: i.UsedToBe}
	if i.Kind == health.FieldType {
		newest, _, err := firstKept(ctx, call, i.Span.Examples)
		if err != nil || newest == nil || !health.Converts(change, runs.Redacted(call, newest)) {
			return nil, err
		}
	} else if change.RenamedTo == "" {
		return nil, nil
	}
	draft, err := draftOf(ctx, call, i.WorkflowID)
	if err != nil {
		return nil, err
	}
	d := &Diagnosis{}
	if !d.adapt(call, draft, change) {
		d.Advice = []string{"The draft has no read of this field that needs a change."}
	}
	return d, nil
}

// mendFields puts the fix for changed fields in place of the validator's, which would break the runs that have the old form.
func (d *Diagnosis) mendFields(ctx context.Context, call access.Call, i *Incident, newest diagnose.Execution, older []string) error {
	changes, err := changesBehind(ctx, call, i, newest, older)
	if err != nil || len(changes) == 0 {
		return err
	}
	draft, err := draftOf(ctx, call, i.WorkflowID)
	if err != nil {
		return err
	}
	mended := &Diagnosis{}
	for _, change := range changes {
		// A condition that has been told to convert types needs no more.
		if change.RenamedTo == "" && d.Fix != nil {
			continue
		}
		// Each fix is made for the draft as the earlier ones leave it.
		sofar, err := edit.Apply(draft, mended.Fix, edit.Options{Catalog: call.Catalog})
		if err != nil {
			break
		}
		mended.adapt(call, sofar.Workflow, change)
	}
	if mended.Advice != nil {
		d.Advice, d.Fix = mended.Advice, mended.Fix
	}
	return nil
}

// retryOnFail has a node try again by itself after an error that passes, if that can repeat no write.
func (d *Diagnosis) retryOnFail(ctx context.Context, call access.Call, workflowID string, cause diagnose.Cause) error {
	draft, err := draftOf(ctx, call, workflowID)
	if problem.Is(err, problem.NotFound) {
		return nil
	}
	if err != nil {
		return err
	}
	n, kept := draft.Node(cause.Node)
	if !kept || cause.Serves != "" {
		return nil
	}
	facts, err := nodefacts.Load(call.Catalog, n)
	if err != nil {
		return err
	}
	advice, fix := diagnose.TryAgain(facts, cause)
	d.Advice = append(d.Advice, advice)
	d.Fix = append(d.Fix, fix...)
	return nil
}
