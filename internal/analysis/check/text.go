package check

import (
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/js"
)

// fixedParts returns what stands before each expression of a text, and what stands after the last.
func (t *text) fixedParts() []string {
	if t.template == nil {
		return []string{t.value}
	}
	var parts []string
	at := 0
	for _, part := range t.template.Parts {
		parts = append(parts, t.source[at:max(at, part.Offset-len("{{"))])
		at = min(part.Offset+len(part.Source)+len("}}"), len(t.source))
	}
	return append(parts, t.source[at:])
}

// soleRead returns the variable and the members of a text that is one chain, such as $json.a.b or $('N').item.json.a.
func soleRead(t *text) (variable string, members []string) {
	if !t.template.Single || t.template.Parts[0].Script == nil {
		return "", nil
	}
	s := t.template.Parts[0].Script
	uses := s.Uses()
	if len(uses) != 1 || len(uses[0].Steps) == 0 {
		return "", nil
	}
	last := uses[0].Steps[len(uses[0].Steps)-1]
	if last.Name == "" || last.Expression != js.Unwrap(s.Expression()) {
		return "", nil
	}
	for _, step := range uses[0].Steps {
		members = append(members, step.Name)
	}
	return uses[0].Name, members
}

// joinsPlainly reports whether n8n joins the parts of the text. A node that does so itself may write objects as JSON.
func joinsPlainly(n *node, t *text) bool {
	return !isJSONOfSet(n, t) && !n.resolvesBraces(t.param)
}

// isJSONOfSet reports whether the text is JSON that Edit Fields fills in by itself, after dropping every leading "=".
func isJSONOfSet(n *node, t *text) bool {
	return n.isBuiltIn("set") && (t.param.Name == "jsonOutput" || t.param.Name == "objectValue")
}

// renamed returns the text's source with another name wherever it refers to a node.
func (t *text) renamed(from, to string) (string, error) {
	if t.isCode {
		return js.RenameInCode(t.source, from, to)
	}
	return js.RenameInTemplate(t.source, from, to)
}

// hasOddQuotes reports whether a piece of JSON ends inside a string if it begins outside one, and the other way round.
func hasOddQuotes(piece string) bool {
	piece = strings.ReplaceAll(piece, `\\`, "")
	return (strings.Count(piece, `"`)-strings.Count(piece, `\"`))%2 == 1
}
