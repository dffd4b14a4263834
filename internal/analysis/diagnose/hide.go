package diagnose

import (
	"fmt"
	"slices"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/model/redact"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
)

// Hidden stands for a value that is not shown.
const Hidden = redact.Hidden

// Hide returns an execution's data and workflow fit to show: without secrets, header values, resume tokens and
// the content of files. The redactor learns the secrets, and the arguments stay as they are. The workflow may be nil.
// Every item is unfolded.
func Hide(redactor *redact.Redactor, data, workflowData *jsontree.Value) (*jsontree.Value, *workflow.Workflow) {
	return (&hider{redactor: redactor}).hide(data, workflowData)
}

func (h *hider) hide(data, workflowData *jsontree.Value) (*jsontree.Value, *workflow.Workflow) {
	redactor := h.redactor
	wf, _ := workflow.From(workflowData) // without it there is only less to say
	if wf != nil {
		h.guarded = slices.ContainsFunc(wf.Nodes(), func(n workflow.Node) bool { return n.Parameters().Get("authentication").Str() == "headerAuth" })
		wf = redactor.Workflow(wf)
	}
	if data.Absent() {
		return nil, wf
	}
	redactor.Learn(data.Get("resumeToken").Str())
	kept := data.Pick("resultData", "parentExecution", "redactionInfo").Clone()
	// Of the engine's own state, only the name of the node that is next is of use.
	if next := data.Get("executionData", "nodeExecutionStack").At(0).Get("node", "name"); next != nil {
		kept.Set("nextNode", next)
	}
	h.settleFolded(kept)
	for key, part := range kept.Get("resultData").Members() {
		if key != "runData" {
			h.hideParts(part)
		}
	}
	// The members of runData are nodes, whatever they are called.
	for _, runs := range RunData(kept).Members() {
		h.hideParts(runs)
	}
	// The workflow may spell out a secret that only the data gave away.
	return redactor.Tree(kept), redactor.Workflow(wf)
}

type hider struct {
	redactor *redact.Redactor
	// guarded is set if some header, however short, is a password.
	guarded bool
	// keepsFolded has folded items set aside. folded then has the JSON of each, by the object that stands for it.
	keepsFolded bool
	folded      map[*jsontree.Value]string
}

// hideParts hides, in place, the headers and files anywhere in a value.
func (h *hider) hideParts(v *jsontree.Value) {
	for _, item := range v.Items() {
		h.hideParts(item)
	}
	if !v.Is(jsontree.Object) {
		return
	}
	h.redactor.HideHeaders(v, h.guarded)
	if v.Has("json") {
		for _, file := range v.Get("binary").Members() {
			describeFile(file)
		}
	}
	if v.Get("type").Str() == "Buffer" && v.Get("data").Is(jsontree.Array) {
		v.Set("data", jsontree.NewString(fmt.Sprintf("[%d bytes]", v.Get("data").Len())))
	}
	for _, member := range v.Members() {
		h.hideParts(member)
	}
}

func describeFile(file *jsontree.Value) {
	if file.Is(jsontree.Object) {
		file.Replace(file.Pick("fileName", "mimeType", "fileSize", "bytes"))
	}
}
