package runs

import (
	"context"
	"slices"

	"github.com/sluice-mcp/sluice/internal/analysis/diagnose"
	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/base/suggest"
	"github.com/sluice-mcp/sluice/internal/control/access"
	"github.com/sluice-mcp/sluice/internal/outside/n8n"
)

// maxSubDepth bounds the descent into a workflow that calls itself.
const maxSubDepth = 5

// callerBytes is what each calling workflow takes of a report.
const callerBytes = 220

// Report says what an execution that was read with its data did. The caller has checked that its workflow may be read.
func Report(ctx context.Context, call access.Call, e *n8n.Execution) (*diagnose.Report, error) {
	return explainRun(ctx, call, Redacted(call, e), diagnose.Options{Catalog: call.Catalog}, 0)
}

// Redacted is the execution without its secrets. Its folded items are read through its method Item.
func Redacted(call access.Call, e *n8n.Execution) diagnose.Execution {
	return forDiagnosis(e).Hiding(call.Redactor, e.WorkflowData)
}

// RedactedWhole is Redacted with every item unfolded, for work that needs them all.
func RedactedWhole(call access.Call, e *n8n.Execution) diagnose.Execution {
	whole := forDiagnosis(e)
	whole.Data, whole.Workflow = diagnose.Hide(call.Redactor, e.Data, e.WorkflowData)
	return whole
}

func forDiagnosis(e *n8n.Execution) diagnose.Execution {
	return diagnose.Execution{
		ID: e.ID, WorkflowID: e.WorkflowID, Status: e.Status, StartedAt: e.StartedAt, StoppedAt: e.StoppedAt, ResumesAt: e.ResumesAt(), Data: e.Data,
	}
}

func explainRun(ctx context.Context, call access.Call, e diagnose.Execution, o diagnose.Options, depth int) (*diagnose.Report, error) {
	r, err := diagnose.Of(e, o)
	if err != nil || r.Failure == nil {
		return r, err
	}
	if o.Samples == nil && !o.Stack {
		r.Failure.Fit(diagnose.FailureBytes - depth*callerBytes)
	}
	if id := r.Failure.SubExecutionID; id != "" && depth < maxSubDepth {
		switch sub, err := call.Reader().Execution(ctx, id, true); {
		case err != nil:
			r.Note = "The sub-workflow's execution could not be read: " + suggest.Cut(call.Redactor.Text(problem.From(err).Message), 200)
		case sub.Failed():
			below, err := explainRun(ctx, call, Redacted(call, sub), o, depth+1)
			if err != nil {
				return nil, err
			}
			if below.Failure != nil {
				r.Failure.Descend(below)
			}
		}
	}
	if r.Failure.Fix != nil && editedSince(ctx, call, e, r.Failure.Suggestions) {
		r.Failure.Fix = nil
		r.Note = "The node has been edited since this run, so no fix is given. Replay the execution to try the draft."
	}
	return r, nil
}

// editedSince reports whether a fix made for the nodes as they ran would overwrite later work in the draft.
func editedSince(ctx context.Context, call access.Call, e diagnose.Execution, suggestions []diagnose.Suggestion) bool {
	draft, err := call.Reader().Workflow(ctx, e.WorkflowID)
	if err != nil {
		return false
	}
	now, then := call.Redactor.Workflow(draft).NodesByName(), e.Workflow.NodesByName()
	return slices.ContainsFunc(suggestions, func(about diagnose.Suggestion) bool {
		n, kept := now[about.Node]
		return !kept || !within(n.Parameters(), then[about.Node].Parameters())
	})
}

// within reports whether what is saved is what ran, to which n8n adds the defaults.
func within(saved, ran *jsontree.Value) bool {
	same := true
	saved.Walk(nil, func(path jsontree.Path, v *jsontree.Value) bool {
		switch other := ran.Find(path); {
		case other == nil: // n8n drops what the node does not show
			return false
		case v.Is(jsontree.Array):
			same = same && v.Len() == other.Len()
		case !v.Is(jsontree.Object):
			same = same && jsontree.Equal(v, other)
		}
		return same
	})
	return same
}
