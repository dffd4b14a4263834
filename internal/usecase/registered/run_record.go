package registered

import (
	"bytes"
	"cmp"
	"net/http"
	"strings"

	"github.com/sluice-mcp/sluice/internal/analysis/diagnose"
	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/suggest"
	"github.com/sluice-mcp/sluice/internal/control/gate"
	"github.com/sluice-mcp/sluice/internal/control/operation"
	"github.com/sluice-mcp/sluice/internal/outside/n8n"
	"github.com/sluice-mcp/sluice/internal/usecase/runs"
)

// Record is what is kept of a run. All of it has been redacted and capped.
type Record struct {
	HTTPStatus int `json:"httpStatus,omitzero"`
	// Body is the workflow's answer, without an envelope.
	Body        *jsontree.Value `json:"body,omitzero"`
	Truncated   bool            `json:"truncated,omitzero"`
	ExecutionID string          `json:"executionId,omitzero"`
	Definition  string          `json:"definition"`
	FailedNode  string          `json:"failedNode,omitzero"`
	Nodes       []NodeRun       `json:"nodes,omitzero"`
	NodesCut    bool            `json:"nodesCut,omitzero"`
}

// NodeRun is one step of a trace. It holds none of the node's data.
type NodeRun struct {
	Name       string `json:"name"`
	Type       string `json:"type"`
	Status     string `json:"status"`
	DurationMs int    `json:"duration_ms"`
}

// RecordOf is empty for an operation that sent nothing.
func RecordOf(op *operation.Operation) (r Record) {
	if op.Result != nil {
		_ = op.Result.Data.Decode(&r) // it was encoded from this type, and is sealed
	}
	return r
}

func (a *Run) record(at *gate.Attempt, seen runs.Observation) Record {
	// A webhook's own item holds the instance's address and the path, which the preflight has labelled.
	hide := at.Redactor.Tree
	r := Record{Definition: runs.VersionRun(at.Operation, seen.Execution)}
	if reply := seen.Reply; reply != nil && !reply.Cut {
		body, id := unwrap(reply)
		r.HTTPStatus = reply.Status
		r.ExecutionID = suggest.Cut(hide(jsontree.NewString(id)).Str(), 100)
		// The paths are the workflow's own answer's, so they apply before any wrapper does.
		body = hide(a.Entry.Redact(body))
		if reply.Status < http.StatusMultipleChoices && !body.Is(jsontree.Object) {
			body = a.Entry.Redact(jsontree.NewObject().Set("value", body))
		}
		r.Body, r.Truncated = capped(body, a.Entry.Output.MaxBytes)
	}
	if seen.Execution != nil {
		r.ExecutionID = seen.Execution.ID
		a.trace(&r, seen.Execution, hide)
	}
	return r
}

// unwrap reads an answer, and takes it out of n8n-operator's envelope if it has one.
func unwrap(reply *n8n.Reply) (body *jsontree.Value, executionID string) {
	text := bytes.TrimPrefix(reply.Body, []byte("\uFEFF"))
	if len(bytes.TrimSpace(text)) == 0 {
		return jsontree.NewObject(), ""
	}
	body, err := jsontree.Parse(text)
	if err != nil {
		return jsontree.NewString(strings.ToValidUTF8(string(text), "\uFFFD")), ""
	}
	if body.Has("n8n_operator") && body.Has("data") {
		return body.Get("data"), body.Get("n8n_operator", "execution_id").Text()
	}
	return body, ""
}

func (a *Run) trace(r *Record, execution *n8n.Execution, hide func(*jsontree.Value) *jsontree.Value) {
	if !a.Entry.Output.IncludeNodeTrace {
		return
	}
	types := map[string]string{}
	for _, node := range execution.WorkflowData.Get("nodes").Items() {
		types[node.Get("name").Str()] = node.Get("type").Str()
	}
	shown := func(name string) string { return hide(jsontree.NewString(name)).Str() }
	if execution.Failed() {
		r.FailedNode = shown(diagnose.LastNode(execution.Data))
	}
	// stepBytes is what a step takes beside its texts.
	const stepBytes = 60
	room := a.Entry.Output.MaxBytes
	for _, ran := range diagnose.Runs(execution.Data) {
		step := NodeRun{Name: shown(ran.Node), Type: types[ran.Node], Status: cmp.Or(ran.JSON.Get("executionStatus").Str(), "unknown")}
		step.DurationMs, _ = ran.JSON.Get("executionTime").Int()
		room -= stepBytes + len(step.Name) + len(step.Type) + len(step.Status)
		if room < 0 {
			r.NodesCut = true
			return
		}
		r.Nodes = append(r.Nodes, step)
	}
}

// capped gives a preview in place of a value that is larger than the limit.
func capped(v *jsontree.Value, limit int) (_ *jsontree.Value, truncated bool) {
	text := v.String()
	if len(text) <= limit {
		return v, false
	}
	cut := jsontree.NewObject().Set("truncated", jsontree.NewBool(true)).Set("original_bytes", jsontree.NewNumber(len(text)))
	// Quoting makes the preview longer, by how much depends on the text.
	for keep := limit; ; keep = keep * 3 / 4 {
		cut.Set("preview", jsontree.NewString(strings.ToValidUTF8(text[:keep], "")))
		if keep == 0 || len(cut.Bytes()) <= limit {
			return cut, true
		}
	}
}
