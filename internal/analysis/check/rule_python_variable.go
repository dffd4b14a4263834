package check

import (
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/model/nodefacts"
)

var pythonVariable = &Rule{
	Code: "python-variable", Severity: Error, Area: Expressions,
	Doc: "Python has _items when it runs once for all items, _item when it runs for each, and _query in the Code tool. " +
		"_input, _json, _('Node') and the other variables of n8n 1 are gone.",
	text: func(p *pass, n *node, t *text) {
		if t.python == nil || t.python.Fault != "" {
			return
		}
		runtime := n.runtimeOf(t)
		own := map[nodefacts.Runtime]string{nodefacts.InAllItems: "_items", nodefacts.InEachItem: "_item", nodefacts.InCodeTool: "_query"}[runtime]
		provided := strings.Fields("_ _input _json _node _items _item _binary _env _vars _execution _workflow _now _today _jmespath _prevNode")
		words := t.python.Words
		for i, word := range words {
			at := slices.Index(provided, word.Text)
			if at < 0 || own == "" || word.Text == own || runtime == nodefacts.InCodeTool && word.Text == "_items" {
				continue
			}
			provided = slices.Delete(provided, at, at+1) // a name's first use tells whether the code binds it
			rest := strings.TrimLeft(t.source[word.Offset+len(word.Text):], " ")
			binds := i > 0 && slices.Contains([]string{"def", "for", "as", "import", "lambda"}, words[i-1].Text)
			isRead := rest != "" && strings.ContainsAny(rest[:1], ".[(") || i > 0 && (words[i-1].Text == "in" || words[i-1].Text == "return")
			if isRead && !binds && !strings.Contains(t.source, "for "+word.Text+" in") {
				p.report(n, t.path, "%q does not exist in Python, in %s.", word.Text, runtime).
					advise("It is at %s. The input is %s.", t.place(word.Offset), own)
			}
		}
	},
}
