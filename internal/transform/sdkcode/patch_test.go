package sdkcode_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
	"github.com/sluice-mcp/sluice/internal/transform/diff"
	"github.com/sluice-mcp/sluice/internal/transform/sdkcode"
)

const writtenByHand = `// tags: ["a"]
// Über the shop's API.
import { expr, node, workflow } from '@n8n/workflow-sdk';
const BASE = 'https://example.com', limit = 5, notes = 'shared';
const common = { method: 'GET' } as const;
const one = node({ type: 'n8n-nodes-base.httpRequest', version: 4.2, config: { name: 'One', notes, parameters: {
  ...common, // as everywhere
  body: ` + "`${$json.a}`" + `, url: BASE + '/one', query: expr('{{ 1 }}'), limit, list: [1, 2], options: {},
} } });
const two = node({ type: 'n8n-nodes-base.noOp', version: 1, config: { name: 'Two', notes } });
export default workflow('', 'Shop').add(one).to(two);
`

func TestAPatchChangesAValueAndKeepsTheCodeAroundIt(t *testing.T) {
	before := compiled(t, writtenByHand)
	for _, c := range []struct{ old, now, want string }{
		{`example.com/one"`, `example.com/two"`, `url: 'https://example.com/two', query`},
		{`"={{ 1 }}"`, `"={{ 2 }}"`, `query: '={{ 2 }}', limit,`},
		{`"limit":5`, `"limit":6`, `limit = 6,`},
		{`"limit":5,`, ``, `expr('{{ 1 }}'),  list`},
		{`"GET"`, `"POST"`, `options: {}, method: 'POST',`},
		{`[1,2]`, `[1,2,3]`, `list: [1, 2, 3]`},
		{`"options":{}`, `"options":{"a":1,"b":2}`, `options: { a: 1, b: 2 }`},
		{`"shared"`, `"own"`, `name: 'One', notes: 'own',`},
		{`4.2`, `4.3`, `version: 4.3`},
		{`"Shop"`, `"Store"`, `workflow('', 'Store')`},
		{`"settings":{}`, `"settings":{"timezone":"UTC"}`, `'Shop', { timezone: 'UTC' })`},
		{`["a"]`, `["b"]`, "// tags: [\"b\"]\n// Über"},
	} {
		after, err := workflow.Parse([]byte(strings.Replace(before.JSON().String(), c.old, c.now, 1)))
		if err != nil {
			t.Fatal(err)
		}
		patched, err := sdkcode.PatchFile(writtenByHand, after)
		if err != nil {
			t.Fatal(err)
		}
		if !jsontree.Equal(compiled(t, patched).JSON(), after.JSON()) || !strings.Contains(patched, c.want) || !strings.Contains(patched, "// as everywhere") {
			t.Errorf("%s gave:\n%s", c.now, patched)
		}
	}
}

func compiled(t *testing.T, source string) *workflow.Workflow {
	t.Helper()
	c, err := sdkcode.CompileFile(source)
	if err != nil {
		t.Fatalf("%v\n%s", err, source)
	}
	return c.Workflow
}

const commentedBuilder = `import { node, trigger, workflow } from '@n8n/workflow-sdk';

// KEEP on the start
const start = trigger({ type: 'n8n-nodes-base.manualTrigger', version: 1, config: { name: 'Start' } });
const model = languageModel({ type: 'x.model', version: 1, config: { name: 'Model' } });
/* KEEP on the agent */
const agent = node({
  type: 'x.agent',
  version: 1,
  config: {
    name: 'Agent',
    parameters: {
      text: 'hello', // KEEP by a value
    },
    subnodes: { model },
  },
});
const end = node({ type: 'n8n-nodes-base.noOp', version: 1, config: { name: 'End' } });
const tail = agent.to(end); // KEEP by a chain

export default workflow('', 'Shop')
  .add(start) // KEEP by a step
  // KEEP above a step
  .to(tail)
  .to(node({ type: 'n8n-nodes-base.set', version: 3, config: { name: 'Inline' } }))
  .add(sticky('Read me'));
`

// changeAtRandom makes one of the changes that a person makes in the editor.
func changeAtRandom(r *rand.Rand, wf *workflow.Workflow, n int) {
	nodes := slices.DeleteFunc(wf.Nodes(), func(n workflow.Node) bool {
		return n.IsNote() || strings.HasPrefix(n.Type(), "x.") && n.Type() != "x.agent"
	})
	one, other := nodes[r.IntN(len(nodes))], nodes[r.IntN(len(nodes))]
	add := func(kind string) string {
		name := fmt.Sprint("New ", n)
		wf.JSON().Get("nodes").Append(jsontree.MustParse(fmt.Sprintf(`{"id":"n%d","name":%q,"type":%q,"typeVersion":1,"position":[0,%d],"parameters":{"a":"={{ 1 }}"}}`, n, name, kind, n)))
		return name
	}
	link := func(from, kind, to string, output int) {
		if edge := (workflow.Edge{From: from, Type: kind, ToType: kind, Output: output, To: to}); !slices.Contains(wf.Edges(), edge) {
			wf.Connect(edge)
		}
	}
	switch r.IntN(8) {
	case 0:
		link(one.Name(), workflow.Main, add("n8n-nodes-base.noOp"), 0)
	case 1:
		link(one.Name(), workflow.Main, other.Name(), r.IntN(2))
	case 2:
		wf.Disconnect(func(e workflow.Edge) bool { return e.To == one.Name() })
	case 3:
		if len(nodes) > 2 && one.Name() != "Agent" {
			wf.Disconnect(func(e workflow.Edge) bool { return e.To == one.Name() || e.From == one.Name() })
			wf.JSON().Get("nodes").RemoveFunc(func(v *jsontree.Value) bool { return v == one.JSON() })
		}
	case 4:
		link(add("x.tool"), "ai_tool", "Agent", 0)
	case 5:
		one.Parameters().Set("text", jsontree.NewString(fmt.Sprint("`${two}`\nlines ", n)))
	case 6:
		one.JSON().Set("disabled", jsontree.NewBool(true)).Set("typeVersion", jsontree.NewNumber(2))
	default:
		if one.Name() != "Agent" {
			wf.JSON().Replace(jsontree.MustParse(strings.ReplaceAll(wf.JSON().String(), `"`+one.Name()+`"`, fmt.Sprintf(`"Größe %d"`, n))))
		}
	}
}

func TestAnyEditIsPatchedInAndNoCommentIsLost(t *testing.T) {
	for name, written := range map[string]string{"builder": commentedBuilder, "class": commentedClass} {
		for seed := range uint64(150) {
			r, source := rand.New(rand.NewPCG(seed, 1)), written
			for n := range 4 {
				wf := compiled(t, source).Clone()
				changeAtRandom(r, wf, n)
				patched, err := sdkcode.PatchFile(source, wf)
				if err != nil {
					t.Fatalf("%s, seed %d: %v\n%s\n%s", name, seed, err, source, wf.JSON())
				}
				if d := diff.Compare(wf, compiled(t, patched)); !d.Empty() || strings.Count(patched, "KEEP") != strings.Count(written, "KEEP") {
					t.Fatalf("%s, seed %d: %v\n%s\nbecame\n%s", name, seed, d.Lines(100), source, patched)
				}
				source = patched
			}
		}
	}
}

func TestANewNodeLeavesEveryOtherLineAsItWas(t *testing.T) {
	for _, source := range []string{commentedBuilder, commentedClass} {
		wf := compiled(t, source).Clone()
		wf.JSON().Get("nodes").Append(jsontree.MustParse(`{"name":"Log","type":"n8n-nodes-base.noOp","typeVersion":1,"parameters":{"a":"={{ 1 }}"}}`))
		wf.Connect(workflow.Edge{From: "End", Type: workflow.Main, To: "Log", ToType: workflow.Main})
		patched, err := sdkcode.PatchFile(source, wf)
		if err != nil {
			t.Fatal(err)
		}
		rest := strings.Replace(patched, "workflow, expr }", "workflow }", 1)
		for line := range strings.Lines(source) {
			var found bool
			if _, rest, found = strings.Cut(rest, strings.TrimRight(line, ";\n")); !found {
				t.Fatalf("%q is gone from\n%s", line, patched)
			}
		}
	}
}

func TestAChangeThatCodeCannotTakeIsRefused(t *testing.T) {
	wf := compiled(t, commentedClass).Clone()
	wf.Nodes()[0].JSON().Set("unheardOf", jsontree.NewBool(true))
	if _, err := sdkcode.PatchFile(commentedClass, wf); !problem.Is(err, problem.WouldLoseData) || !strings.Contains(err.Error(), "unheardOf") {
		t.Errorf("got %v", err)
	}
}

func TestCommentsInsideWhatIsRemovedStay(t *testing.T) {
	const builder = `const a = node({ type: 'n8n-nodes-base.noOp', version: 1, config: { name: 'A', parameters: {
  own: {
    // KEEP
    x: 1,
  },
  inline: { x: 1, // KEEP
  }, list: [1, [/* KEEP */ 2]] } } });
const b = node({ type: 'n8n-nodes-base.noOp', version: 1, config: { name: 'B' /* KEEP */ } }); // KEEP
export default workflow('', 'W').add(a).to(b).to(node({ type: 'n8n-nodes-base.noOp', version: 1, // KEEP
  config: { name: 'C' } }));
`
	const class = `@workflow({ name: 'W' })
export class W {
    @node({ name: 'A', type: 'n8n-nodes-base.noOp', version: 1 })
    A = { own: { /* KEEP */ x: 1 }, list: [1] };

    @node({ name: 'B', type: 'n8n-nodes-base.noOp', version: 1 }) // KEEP
    B = {};

    @links()
    defineRouting() {
        this.A.out(0).to(/* KEEP */ this.B.in(0));
    }
}
`
	for _, source := range []string{builder, class} {
		after := compiled(t, source).Clone()
		after.JSON().Set("connections", jsontree.NewObject()).Get("nodes").RemoveFunc(func(n *jsontree.Value) bool { return n.Get("name").Str() != "A" })
		after.Nodes()[0].JSON().Set("parameters", jsontree.MustParse(`{"list":[1]}`))
		patched, err := sdkcode.PatchFile(source, after)
		if err != nil || strings.Count(patched, "KEEP") != strings.Count(source, "KEEP") {
			t.Errorf("%v\n%s", err, patched)
		}
	}
}

func TestTagsAreFoundBelowALicenceOrAnImport(t *testing.T) {
	const code = "// tags: [\"a\"]\n// description: in a person's words\nexport default workflow('', 'W');\n// tags: [\"below\"]\n"
	for _, above := range []string{"\n", "/* Licence,\n © */\n", "// Licence\n\n", "import { workflow } from '@n8n/workflow-sdk';\n"} {
		wf := compiled(t, above+code).Clone()
		if got := wf.JSON().Pick("tags", "description").String(); got != `{"tags":["a"]}` {
			t.Errorf("below %q: %s", above, got)
		}
		wf.JSON().Set("tags", jsontree.MustParse(`["b"]`))
		if patched, err := sdkcode.PatchFile(above+code, wf); err != nil || patched != above+strings.Replace(code, `"a"`, `"b"`, 1) {
			t.Errorf("%v\n%s", err, patched)
		}
	}
}
