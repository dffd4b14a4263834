package diagnose

import (
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/suggest"
)

const redactedNote = "n8n has redacted it: every item is shown empty and errors have no text, so what its nodes got and gave cannot be known. " +
	"Statuses and counts are true. A person who may reveal it sees the rest in n8n."

// Redacted reports whether n8n has emptied the items and withheld the errors.
func (e Execution) Redacted() bool { return e.Data.Get("redactionInfo", "isRedacted").True() }

// describeRedacted keeps to what n8n leaves of an execution. The emptied items would only suggest causes that are not there.
func (r *Report) describeRedacted(e Execution) {
	r.Note = strings.TrimSpace(r.Note + " " + redactedNote)
	steps := Steps(Runs(e.Data))
	r.Nodes = steps[:min(len(steps), maxSteps)]
	if e.Status == "success" {
		r.Empty = emptyBranches(e.Workflow, steps)
	}
	failure := e.Data.Get("resultData", "redactedError")
	if failure.Absent() || e.Status == "canceled" {
		return
	}
	cause := Cause{
		Node: LastNode(e.Data), Message: "n8n withholds the error's text.",
		Type: suggest.Cut(failure.Get("type").Str(), textBytes), HTTPCode: suggest.Cut(failure.Get("httpCode").Text(), textBytes),
	}
	if n, known := e.node(cause.Node); known {
		cause.NodeType = n.Type()
	}
	r.Failure = &Failure{Cause: cause}
}
