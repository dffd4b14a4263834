package check

import (
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/js"
)

var expressionBraces = &Rule{
	Code: "expression-braces", Severity: Error, Area: Expressions,
	Doc: "n8n evaluates only what stands between {{ and }}. Code with no braces, in single braces or in ${ } is sent as plain text.",
	text: func(p *pass, n *node, t *text) {
		if t.isCode || t.python != nil || !strings.Contains(t.value, "$") || t.isPlain() && strings.Contains(t.value, "{{") || isWorkflowText(t.value) {
			return
		}
		source := strings.TrimPrefix(t.value, "=")
		var mended string
		// Split Out takes $binary as the name of a field.
		if code := strings.TrimSpace(source); strings.HasPrefix(code, "$") && t.value != "$binary" && isBareCode(code) {
			mended = "{{ " + code + " }}"
		} else {
			mended = doubleBraces(source, t.template)
			if mended == source {
				return
			}
		}
		// A text of many lines may be a prompt or a script that quotes code.
		f := p.report(n, t.path, "The value has n8n code outside {{ }}, which is used as plain text.").
			warnIf(strings.Contains(strings.TrimSpace(source), "\n") && t.param.Type != "json").
			advise(`Write it as {{ $json.name }}, in a value that starts with "=".`)
		if !t.takesNoExpression() {
			f.fix(Medium, t.rewrite(n, "="+mended))
		}
	},
}

func isBareCode(code string) bool {
	if strings.Contains(code, "{{") {
		return false
	}
	template := js.ParseTemplate("{{" + code + " }}")
	return template.Single && isN8nCode(template.Parts[0].Script) && onlyKnownNames(template.Parts[0].Script)
}

// doubleBraces turns { code } and ${code} into {{ code }}, outside the parts that the template, which may be nil, already has.
func doubleBraces(source string, template *js.Template) string {
	// Mostly every opening brace is one of an expression's two.
	if template != nil && strings.Count(source, "{") == 2*len(template.Parts) {
		return source
	}
	var out strings.Builder
	surplus := strings.Count(source, "}") > strings.Count(source, "{")
	mend := func(literal string) {
		for {
			before, after, closed := strings.Cut(literal, "}")
			if !closed {
				out.WriteString(literal)
				return
			}
			open := strings.LastIndexByte(before, '{')
			if code := strings.TrimSpace(before[open+1:]); open >= 0 && strings.HasPrefix(code, "$") && isBareCode(code) {
				out.WriteString(strings.TrimSuffix(before[:open], "$") + "{{ " + code + " }}")
				if surplus {
					after = strings.TrimPrefix(after, "}")
				}
			} else {
				out.WriteString(before + "}")
			}
			literal = after
		}
	}
	copied := 0
	if template != nil {
		for _, part := range template.Parts {
			mend(source[copied:part.Offset])
			out.WriteString(part.Source)
			copied = part.Offset + len(part.Source)
		}
	}
	mend(source[copied:])
	return out.String()
}
