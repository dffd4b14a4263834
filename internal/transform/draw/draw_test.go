package draw

import (
	"encoding/xml"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/visible"
	"github.com/sluice-mcp/sluice/internal/model/catalog"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
	"github.com/sluice-mcp/sluice/internal/testkit/catalogtest"
)

func build(t *testing.T, nodes string, edges ...workflow.Edge) *workflow.Workflow {
	t.Helper()
	wf, err := workflow.Parse([]byte(`{"name":"W","connections":{},"nodes":[` + strings.ReplaceAll(nodes, `"type":".`, `"type":"`+workflow.BasePrefix) + `]}`))
	if err != nil {
		t.Fatal(err)
	}
	for _, e := range edges {
		wf.Connect(e)
	}
	return wf
}

func flow(from string, output int, to string) workflow.Edge {
	return workflow.Edge{From: from, Type: workflow.Main, Output: output, To: to}
}

type picture struct {
	Groups []struct {
		Title string   `xml:"title"`
		Link  string   `xml:"data-link,attr"`
		Node  string   `xml:"data-node,attr"`
		Texts []string `xml:"text"`
	} `xml:"g"`
}

// both returns the SVG, which must be sound XML, and the flowchart.
func both(t *testing.T, cat *catalog.Catalog, before, after *workflow.Workflow) (p picture, svg, chart string) {
	t.Helper()
	image, err := SVG(cat, before, after)
	if err != nil {
		t.Fatal(err)
	}
	if err := xml.Unmarshal(image, &p); err != nil || strings.Contains(string(image), "%!") {
		t.Fatalf("%v in %s", err, image)
	}
	text, err := Mermaid(cat, before, after)
	if err != nil {
		t.Fatal(err)
	}
	return p, string(image), string(text)
}

func TestChangesAreMarkedAndARenameKeepsItsLinks(t *testing.T) {
	before := build(t, `{"id":"1","name":"A"},{"id":"2","name":"B"},{"id":"3","name":"C"}`, flow("A", 0, "B"), flow("B", 0, "C"))
	after := build(t, `{"id":"1","name":"A"},{"id":"2","name":"Bee"},{"id":"4","name":"D"}`, flow("A", 0, "Bee"), flow("Bee", 0, "D"))
	original := after.JSON().String()
	p, _, _ := both(t, nil, before, after)
	var got []string
	for _, g := range p.Groups {
		got = append(got, strings.Split(g.Title, " (")[0]+":"+g.Link+g.Node)
	}
	if want := []string{"A → Bee:", "Bee → D:added", "Bee → C:removed", "A:", "Bee:changed", "D:added", "C:removed"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if after.JSON().String() != original {
		t.Error("drawing changed the workflow")
	}
	if _, svg, _ := both(t, nil, before, nil); strings.Count(svg, `data-node="removed"`) != 3 {
		t.Errorf("a deleted workflow is not all removed: %s", svg)
	}
}

func TestOutputsAreNamedWithAndWithoutACatalogue(t *testing.T) {
	wf := build(t, `{"name":"If","type":".if","typeVersion":2,"onError":"continueErrorOutput"},{"name":"Loop","type":".splitInBatches","typeVersion":3}`,
		flow("If", 1, "Loop"), flow("If", 2, "Loop"), flow("Loop", 1, "If"), flow("Loop", 0, "Nowhere"))
	for _, cat := range []*catalog.Catalog{nil, catalogtest.Real(t)} {
		_, svg, chart := both(t, cat, nil, wf)
		for _, label := range []string{"false", "error", "loop"} {
			if !strings.Contains(svg, ">"+label+"<") || !strings.Contains(chart, `|"`+label+`"|`) {
				t.Errorf("no %s in %s\n%s", label, svg, chart)
			}
		}
	}
}

func TestParametersAreNeverShown(t *testing.T) {
	wf := build(t, `{"name":"N","type":".stickyNote","parameters":{"content":"hush"}},{"name":"S","type":".switch","typeVersion":3.2,"parameters":
		{"rules":{"values":[{"renameOutput":true,"outputKey":"hush"},{"renameOutput":true,"outputKey":"hush"}]}}}`, flow("S", 1, "S"))
	if _, svg, chart := both(t, catalogtest.Real(t), nil, wf); strings.Contains(svg+chart, "hush") {
		t.Errorf("a parameter is in %s\n%s", svg, chart)
	}
}

func TestOnAPageNodesAreLinksAndASwitchsOutputsAreNamed(t *testing.T) {
	const rule = `{"conditions":{"conditions":[{"rightValue":%s,"operator":{"operation":%q}}]}}`
	wf := build(t, `{"name":"S","type":".switch","typeVersion":3.2,"parameters":{"options":{"fallbackOutput":"extra"},"rules":{"values":[
		{"renameOutput":true,"outputKey":"<b>Refund"},`+fmt.Sprintf(rule, `"paid"`, "equals")+","+fmt.Sprintf(rule, "100", "gte")+`]}}}`)
	svg, err := Interactive(nil, build(t, `{"name":"Old"}`), wf, func(name string, removed bool) string { return fmt.Sprint(name, "-", removed) })
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{">&lt;b&gt;Refund<", ">paid<", ">≥ 100<", ">fallback<", `href="#S-false"`, `href="#Old-true"`} {
		if !strings.Contains(string(svg), want) {
			t.Errorf("no %s in %s", want, svg)
		}
	}
}

func TestNamesStayText(t *testing.T) {
	line := regexp.MustCompile(`^  n\d(\("|\{\{")([\pL\d ,]|#\d+;|<br>)*("\)|"\}\})$|^  n0 -\.->\|"([\pL\d ]|#\d+;)*"\| n0$`)
	for _, name := range []string{`</text><script>x</script>`, `"]) --> x`, "a\nclick n0 call x", "\x1b[2J\x00\uffff", "`**b**` $$x$$ %%{init}%%", "a\u202eb", "&amp; %s"} {
		wf := build(t, fmt.Sprintf(`{"name":%s,"type":%[1]s}`, jsontree.NewString(name)), workflow.Edge{From: name, Type: name, To: name})
		wf.JSON().Set("name", jsontree.NewString(name))
		p, svg, chart := both(t, nil, nil, wf)
		if !strings.HasPrefix(p.Groups[1].Title, visible.Text(name, "")) || strings.ContainsAny(svg, "\x1b\u202e") || strings.Contains(svg, "<script") {
			t.Errorf("%q came out as %s", name, svg)
		}
		if lines := strings.Split(chart, "\n"); len(lines) != 4 || !line.MatchString(lines[1]) || !line.MatchString(lines[2]) {
			t.Errorf("%q came out as %s", name, chart)
		}
	}
}

func TestLongNamesWrapByTheirWidth(t *testing.T) {
	for text, want := range map[string]string{
		"Send the mail": "Send the|mail", "注文を確認して顧客に連絡する": "注文を確認|して顧客に…", "abcdefghijkl": "abcdefghij|kl", "ten letter": "ten letter",
		"close_the_blinds": "close_the_|blinds", "look_up_order": "look_up_|order",
	} {
		if got := strings.Join(wrap(text, 10, 2), "|"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestNoNodeIsHiddenOrOutOfSight(t *testing.T) {
	g, err := newGraph(nil, nil, build(t, strings.Repeat(`{"name":"A","position":[0,0]},`, 30)+`{"name":"Far","position":[1e300,-1e9]}`))
	if err != nil {
		t.Fatal(err)
	}
	g.place()
	for i, a := range g.nodes {
		if a.x < 0 || a.x > 1000 || a.y < 0 || a.y > 10_000 {
			t.Errorf("%s is at %v, %v", a.name, a.x, a.y)
		}
		for _, b := range g.nodes[:i] {
			if a.x < b.x+b.w && b.x < a.x+a.w && a.y < b.y+b.h && b.y < a.y+a.h {
				t.Errorf("node %d covers node %d", a.index, b.index)
			}
		}
	}
}

func TestAnInsertedNodeIsGivenRoom(t *testing.T) {
	g, err := newGraph(nil, nil, build(t, `{"name":"A","position":[0,0]},{"name":"New","position":[112,192]},{"name":"B","position":[224,0]},{"name":"C","position":[448,0]}`,
		flow("A", 0, "New"), flow("New", 0, "B"), flow("B", 0, "C")))
	if err != nil {
		t.Fatal(err)
	}
	g.place()
	for i, want := range []float64{0, 192, 384, 608} {
		if n := g.nodes[i]; n.x != want {
			t.Errorf("%s is at %v, want %v", n.name, n.x, want)
		}
	}
}
