package reach

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/catalog"
	"github.com/sluice-mcp/sluice/internal/js"
	"github.com/sluice-mcp/sluice/internal/jsontree"
	"github.com/sluice-mcp/sluice/internal/workflow"
)

// The languages of Code.
const (
	JavaScript = "javascript"
	Python     = "python"
)

// maxInline bounds how deeply workflows written inside nodes are read.
const maxInline = 4

func (n *node) code() {
	if n.config != nil {
		for p := range n.config.All() {
			if p.HoldsPython() {
				n.program(Python, p.Value)
			} else if p.HoldsJavaScript() {
				n.program(JavaScript, p.Value)
			}
		}
		return
	}
	n.Parameters().Walk(nil, func(_ jsontree.Path, v *jsontree.Value) bool {
		for _, name := range []string{"jsCode", "functionCode", "code", "script", "scriptCode"} {
			n.program(JavaScript, v.Get(name))
		}
		n.program(Python, v.Get("pythonCode"))
		return true
	})
}

func (n *node) program(language string, source *jsontree.Value) {
	if strings.TrimSpace(source.Str()) == "" {
		return
	}
	code := Code{Node: n.label(), Language: language, CallsOut: true}
	if language == JavaScript && !catalog.IsExpression(source) {
		if script, err := js.ParseCode(source.Str()); err == nil {
			// What a community node puts in a program's scope is not known.
			inert, _ := Inert(script)
			code.CallsOut = !inert || !n.builtIn
			source = jsontree.NewString(n.byID(script.Source, script.NodeRefs()))
		}
	}
	code.Digest = n.digest(jsontree.NewString(language), source)
	n.reach.Code = append(n.reach.Code, code)
}

// machine finds the nodes that act on the machine that n8n runs on.
func (n *node) machine() {
	commands := n.is("executeCommand", "ssh")
	files := n.is("readWriteFile", "readBinaryFile", "readBinaryFiles", "writeBinaryFile", "localFileTrigger", "git")
	if !n.builtIn {
		kind := strings.ToLower(n.kind)
		// The community MCP client starts its server as a process unless it is told otherwise.
		commands = containsAny(kind, "command", "shell", "ssh", "terminal", "bash", "ffmpeg") ||
			kind == "mcpclient" && !slices.Contains([]string{"sse", "http"}, n.value("connectionType").Str())
		files = kind == "fs" || containsAny(kind, "filesystem", "localfile", "readwritefile", "sqlite")
	}
	if commands {
		n.markWhole(markCommand)
	}
	if files {
		n.markWhole(markFile)
	}
}

func (n *node) subWorkflow() error {
	if !n.is("executeWorkflow", "toolWorkflow", "retrieverWorkflow") {
		return nil
	}
	// As written: n8n runs sources that the newest descriptions no longer offer.
	given := n.Parameters()
	source := cmp.Or(literal(given.Get("source")), "database")
	if source == "database" {
		id := given.Get("workflowId")
		if id.Is(jsontree.Object) {
			id = id.Get("value")
		}
		if computed(id) {
			n.mark(markWorkflow, id)
		} else if text := literal(id); text != "" {
			n.reach.SubWorkflows = append(n.reach.SubWorkflows, text)
		}
		return nil
	}
	n.markWhole(markWorkflow)
	if source != "parameter" && source != "url" {
		n.markWhole(markFile)
	}
	inline := given.Get("workflowJson")
	text := []byte(literal(inline))
	if inline.Is(jsontree.Object) {
		text = inline.Bytes()
	}
	inner, err := workflow.Parse(text)
	readable := err == nil && n.depth < maxInline
	// A workflow that arrives during the run may hold any node at all.
	fixed := !computed(inline) && (!inline.Is(jsontree.Object) || !strings.Contains(string(text), "{{"))
	if source != "parameter" || !fixed || !readable && len(strings.TrimSpace(string(text))) > 0 {
		n.markWhole(markCommand)
	}
	if !readable {
		return nil
	}
	return (&survey{reach: n.reach, catalog: n.catalog, prefix: n.label() + " > ", depth: n.depth + 1}).workflow(inner)
}

func (n *node) trigger() {
	starts := n.kind == "webhook" || strings.HasSuffix(n.kind, "Trigger")
	if n.config != nil {
		starts = n.config.Description.IsTrigger()
	}
	if !starts || n.depth > 0 {
		return
	}
	t := Trigger{Node: n.label(), Type: n.Type()}
	// A service's trigger registers an address of its own with the service.
	listens := n.is("webhook", "formTrigger", "mcpTrigger") || !n.builtIn && strings.Contains(strings.ToLower(n.kind), "webhook")
	if public := n.value("public"); n.is("chatTrigger") && (public.True() || catalog.IsExpression(public)) {
		listens = true
	}
	if listens {
		t.Path = strings.Trim(cmp.Or(n.value("path").Str(), n.value("options", "path").Str(), n.JSON().Get("webhookId").Str()), "/")
		method := n.value("httpMethod")
		t.Method = cmp.Or(method.Str(), strings.Join(slices.Sorted(slices.Values(method.Strings())), ","))
		auth, allowed := n.value("authentication"), n.value("options", "ipWhitelist")
		t.Open = (auth.Str() == "" || auth.Str() == "none" || catalog.IsExpression(auth)) &&
			(strings.TrimSpace(allowed.Str()) == "" || catalog.IsExpression(allowed) || strings.Contains(allowed.Str(), "/0"))
	}
	n.reach.Triggers = append(n.reach.Triggers, t)
}
