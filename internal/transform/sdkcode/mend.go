package sdkcode

import (
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
)

// mendParameters makes the two corrections on which builder code relies: { mode, value } is a resource locator,
// and a line break inside an expression's string literal means \n.
func mendParameters(v *jsontree.Value) {
	if text := v.Str(); strings.HasPrefix(text, "=") && strings.Contains(text, "\n") {
		v.Replace(jsontree.NewString(textSyntax().code.ReplaceAllStringFunc(text, escapeBreaksInLiterals)))
	}
	for _, item := range v.Items() {
		mendParameters(item)
	}
	for _, member := range v.Members() {
		if member.Has("mode") && member.Has("value") {
			if !member.Has("__rl") {
				member.Set("__rl", jsontree.NewBool(true))
			}
			if _, open := placeholderHint(member.Get("value")); open && member.Get("mode").Str() == "list" {
				member.Get("value").Replace(jsontree.NewString(""))
			}
		}
		mendParameters(member)
	}
}

func wouldBeMended(n workflow.Node) bool {
	mended := n.Parameters().Clone()
	mendParameters(mended)
	return !jsontree.Equal(mended, n.Parameters())
}

func escapeBreaksInLiterals(code string) string {
	var out strings.Builder
	// closer ends the string, template or regular expression that is open; last is the code before it.
	var closer, last byte
	for i := 0; i < len(code); i++ {
		c := code[i]
		switch {
		case closer == 0:
			if c == '\'' || c == '"' || c == '`' || c == '/' && startsPattern(last, code[i+1:]) {
				closer = c
			}
		case c == '\\' && i+1 < len(code):
			out.WriteByte(c)
			i++
		case c == closer, c == '\n' && closer == '/':
			closer = 0
		case c == '\n' && closer != '`':
			out.WriteString(`\n`)
			continue
		}
		out.WriteByte(code[i])
		if code[i] > ' ' {
			last = code[i]
		}
	}
	return out.String()
}

func startsPattern(before byte, after string) bool {
	return strings.IndexByte("(,=:[!&|?;{}><%+-*/^~", before) >= 0 && !strings.HasPrefix(after, "/") && !strings.HasPrefix(after, "*")
}
