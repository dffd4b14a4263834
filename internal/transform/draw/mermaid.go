package draw

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/sluice-mcp/sluice/internal/base/visible"
	"github.com/sluice-mcp/sluice/internal/model/catalog"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
)

// Mermaid is SVG as a flowchart, which Mermaid lays out by itself.
func Mermaid(cat *catalog.Catalog, before, after *workflow.Workflow) ([]byte, error) {
	g, err := newGraph(cat, before, after)
	if err != nil {
		return nil, err
	}
	out := bytes.NewBufferString("flowchart LR\n")
	nodes, links := map[change][]string{}, map[change][]string{}
	for _, n := range g.nodes {
		shape := `("%s")`
		if n.sub {
			shape = `{{"%s"}}`
		} else if n.trigger {
			shape = `(["%s"])`
		}
		label := quoted(strings.TrimSpace(n.change.sign()+" "+n.name)) + "<br>" + quoted(strings.Join(append([]string{n.title}, n.states()...), ", "))
		fmt.Fprintf(out, "  n%d"+shape+"\n", n.index, label)
		nodes[n.change] = append(nodes[n.change], "n"+strconv.Itoa(n.index))
	}
	for i, l := range g.links {
		arrow := "-->"
		if l.kind != "" || l.change == removed {
			arrow = "-.->"
		}
		if label := strings.TrimSpace(l.label() + " " + string(l.change)); label != "" {
			arrow += `|"` + quoted(label) + `"|`
		}
		fmt.Fprintf(out, "  n%d %s n%d\n", l.from.index, arrow, l.to.index)
		links[l.change] = append(links[l.change], strconv.Itoa(i))
	}
	for _, kind := range changes {
		fill, stroke := kind.colours()
		if len(nodes[kind]) > 0 {
			fmt.Fprintf(out, "  classDef %s fill:%s,stroke:%s,color:%s\n  class %s %[1]s\n", kind, light[fill], light[stroke], light["ink"], strings.Join(nodes[kind], ","))
		}
		if len(links[kind]) > 0 {
			fmt.Fprintf(out, "  linkStyle %s stroke:%s,stroke-width:2px\n", strings.Join(links[kind], ","), light[stroke])
		}
	}
	return out.Bytes(), nil
}

// quoted writes as an entity whatever Mermaid could read as syntax, Markdown, HTML or a formula.
func quoted(text string) string {
	var out strings.Builder
	for _, r := range visible.Text(text, "") {
		// Mermaid marks entities with ﬂ, ° and ¶ while it parses.
		if r == ' ' || r == ',' || r != 'ﬂ' && unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) {
			out.WriteRune(r)
		} else {
			fmt.Fprintf(&out, "#%d;", r)
		}
	}
	return out.String()
}
