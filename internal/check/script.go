package check

import (
	"strings"

	"github.com/sluice-mcp/sluice/internal/catalog"
	"github.com/sluice-mcp/sluice/internal/js"
	"github.com/sluice-mcp/sluice/internal/jsontree"
)

// text is a string that is written in a parameter that applies, at any depth inside its value.
type text struct {
	param *catalog.Param
	// path starts at the node.
	path  jsontree.Path
	value string
	// template is set where n8n or the node evaluates {{ }}, and source is then the value without its "=".
	template *js.Template
	source   string
	// isCode is set for JavaScript that the node runs. Then either code or codeErr is set.
	isCode  bool
	code    *js.Script
	codeErr error
}

// script is parsed JavaScript in a text: its code, or one part of its template.
type script struct {
	*js.Script
	text *text
}

// readTexts finds and parses the node's strings, once for all rules.
func (n *node) readTexts() {
	for _, param := range n.params {
		if param.Given == nil || param.Composite() || param.Decorative() {
			continue
		}
		param.Given.Walk(param.Path(), func(path jsontree.Path, v *jsontree.Value) bool {
			if v != param.Given && isEditorCache(param, path) {
				return false
			}
			if v.Str() != "" {
				n.addText(&text{param: param, path: append(jsontree.Path(nil), path...), value: v.Str()})
			}
			return true
		})
	}
}

// isEditorCache reports whether the path, inside a parameter's value, leads to what the editor keeps only for display.
func isEditorCache(param *catalog.Param, path jsontree.Path) bool {
	key := path[len(path)-1].Key
	return strings.HasPrefix(key, "cachedResult") || key == "schema" && param.Type == "resourceMapper" && len(path) == len(param.Scope.Path)+2
}

func (n *node) addText(t *text) {
	n.texts = append(n.texts, t)
	source, prefixed := strings.CutPrefix(t.value, "=")
	evaluated := prefixed && (!t.param.NoExpression || catalog.IsExpression(t.param.Value))
	switch {
	case !evaluated && t.param.HoldsJavaScript():
		t.isCode, t.source = true, source
		if t.code, t.codeErr = js.ParseCode(source); t.codeErr == nil {
			n.scripts = append(n.scripts, script{t.code, t})
		}
	case evaluated, t.param.ResolvesBraces() && strings.Contains(source, "{{"):
		t.template, t.source = js.ParseTemplate(source), source
		for _, part := range t.template.Parts {
			if part.Script != nil {
				n.scripts = append(n.scripts, script{part.Script, t})
			}
		}
	}
}
