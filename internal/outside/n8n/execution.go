package n8n

import (
	"context"
	"net/http"
	"strconv"
	"time"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
)

// Execution is one run of a workflow.
type Execution struct {
	ID         string `json:"id"`
	WorkflowID string `json:"workflowId,omitzero"`
	Status     string `json:"status"`
	Mode       string `json:"mode"`
	Finished   bool   `json:"finished"`
	// The times are zero until they have happened. WaitTill is in the year 3000 for a run that waits for a call.
	StartedAt time.Time `json:"startedAt,omitzero"`
	StoppedAt time.Time `json:"stoppedAt,omitzero"`
	WaitTill  time.Time `json:"waitTill,omitzero"`
	// RetryOf is the execution that this one repeats, and RetrySuccessID the repeat of this one that succeeded.
	RetryOf        string `json:"retryOf,omitzero"`
	RetrySuccessID string `json:"retrySuccessId,omitzero"`
	// The remaining fields come only with the data. Data holds secrets in clear.
	// In a large execution, the items after the first hundred of a node's output are folded: see jsontree.Value.Unfolded.
	WorkflowVersionID string          `json:"workflowVersionId,omitzero"`
	Data              *jsontree.Value `json:"data,omitzero"`
	WorkflowData      *jsontree.Value `json:"workflowData,omitzero"`
}

// Ended reports whether the execution will do nothing more. One that waits has not ended.
func (e *Execution) Ended() bool {
	return e.Failed() || e.Status == "success" || e.Status == "canceled"
}

// Failed reports whether the execution ended in an error or a crash.
func (e *Execution) Failed() bool { return e.Status == "error" || e.Status == "crashed" }

// ResumesAt is when a waiting execution goes on by itself. It is zero for one that waits for a call.
func (e *Execution) ResumesAt() time.Time {
	// n8n gives those the start of the year 3000, which some time zones have in the year before.
	const never = 2999
	if e.WaitTill.Year() >= never {
		return time.Time{}
	}
	return e.WaitTill
}

// InProduction reports whether the execution is the workflow at work, and no test from the editor or an evaluation.
// A retry counts.
func (e *Execution) InProduction() bool {
	return e.Mode != "manual" && e.Mode != "evaluation" && e.Mode != "internal"
}

// FirstTryInProduction is InProduction without the retries, which repeat an old input on what may be an old version.
func (e *Execution) FirstTryInProduction() bool {
	return e.InProduction() && e.RetryOf == "" && e.Mode != "retry"
}

// Redacted reports whether n8n has emptied the items and withheld the errors, as under a workflow's redaction policy.
// Statuses and item counts still hold. It can tell only of an execution that was read with its data.
func (e *Execution) Redacted() bool { return e.Data.Get("redactionInfo", "isRedacted").True() }

func asExecution(item *jsontree.Value) Execution {
	at := func(key string) time.Time {
		t, _ := time.Parse(time.RFC3339, item.Get(key).Str())
		return t
	}
	return Execution{
		ID: item.Get("id").Text(), WorkflowID: item.Get("workflowId").Text(), Status: item.Get("status").Str(), Mode: item.Get("mode").Str(),
		Finished: item.Get("finished").True(), StartedAt: at("startedAt"), StoppedAt: at("stoppedAt"), WaitTill: at("waitTill"),
		RetryOf: item.Get("retryOf").Text(), RetrySuccessID: item.Get("retrySuccessId").Text(),
		WorkflowVersionID: item.Get("workflowVersionId").Str(), Data: item.Get("data"), WorkflowData: item.Get("workflowData"),
	}
}

func (c *client) execution(ctx context.Context, req request) (*Execution, error) {
	req.parse = func(text string) (*jsontree.Value, error) { return parseExecutions(text, 0) }
	tree, err := c.tree(ctx, req)
	if err != nil {
		return nil, err
	}
	if !tree.Has("id") {
		return nil, unexpected(req, "an execution")
	}
	return new(asExecution(tree)), nil
}

// Execution returns one execution. Even withData, Data is absent if n8n finds it too large to send.
func (r *Reader) Execution(ctx context.Context, id string, withData bool) (*Execution, error) {
	req := api(http.MethodGet, "/executions/%s", id)
	if withData {
		req.query = map[string][]string{"includeData": {"true"}}
	}
	return r.client.execution(ctx, req)
}

// StopExecution cancels a running or waiting execution. n8n answers 409 for any other.
func (w *Writer) StopExecution(ctx context.Context, id string) error {
	req := api(http.MethodPost, "/executions/%s/stop", id)
	tree, err := w.client.tree(ctx, req)
	if err == nil && (!tree.Has("status") || !tree.Has("mode")) {
		return unexpected(req, "a stopped execution")
	}
	return err
}

// RetryExecution runs a failed execution again from the node that failed, and returns the new one when it ends.
// It runs the workflow as it was then or, if draft is set, as it is saved now, published or not.
func (w *Writer) RetryExecution(ctx context.Context, id string, draft bool) (*Execution, error) {
	body := jsontree.NewObject().Set("loadWorkflow", jsontree.NewBool(draft))
	return w.client.execution(ctx, api(http.MethodPost, "/executions/%s/retry", id).with(body))
}

// DeleteExecution removes an execution and its data.
func (w *Writer) DeleteExecution(ctx context.Context, id string) error {
	return w.client.discard(ctx, api(http.MethodDelete, "/executions/%s", id))
}

// ExecutionNumber is an execution's place in the order in which n8n made them. It is 0 for an id that is no number.
func ExecutionNumber(id string) int {
	number, err := strconv.Atoi(id)
	if err != nil {
		return 0
	}
	return number
}

// Number is the ExecutionNumber of its id.
func (e *Execution) Number() int { return ExecutionNumber(e.ID) }
