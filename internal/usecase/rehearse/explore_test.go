package rehearse_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/format/scenario"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
	"github.com/sluice-mcp/sluice/internal/usecase/rehearse"
)

func explored(t *testing.T, wf *workflow.Workflow, data string) (*rehearse.Exploration, *rehearse.Stage) {
	t.Helper()
	var given scenario.Written
	if data != "" {
		given.Data = jsontree.MustParse(data)
	}
	stage := stageFor(t, rehearse.Subject{Workflow: wf})
	e, err := stage.Explore(t.Context(), given)
	if err != nil {
		t.Fatal(err)
	}
	return e, stage
}

const safeBody = `={{ JSON.stringify({ note: $('Hook').item.json.body.note ?? '' }) }}`

func TestExploreFindsEachKindOfHarm(t *testing.T) {
	lookup := builtIn("Find", "postgres", 2.6, `{"operation":"executeQuery","query":"select * from orders"}`)
	write := builtIn("Write", "ai.chainLlm", 1.7, `{"promptType":"define","text":"Write a greeting"}`)
	tests := []struct {
		name, data string
		wf         *workflow.Workflow
		// want has the harm and the node of each finding, in order, and when is a part of the first one's circumstances.
		want, when string
	}{
		{
			name: "a JSON body that breaks on a quote", want: "fails Post", when: "holds quotes",
			wf: assembled(t, "Hook>Post", hookAtOnce, postStep("Post", "https://api.test/notes", `={"note": "{{ $json.body.note ?? '' }}"}`)),
		},
		{
			name: "a missing field in a message", want: "broken-value Tell", when: "body.name",
			wf: assembled(t, "Hook>Tell", hookAtOnce, slackStep("Tell", "=Hello {{ $json.body.name }}")),
		},
		{
			name: "a charge that is tried again", want: "sent-twice Charge", when: "times out",
			wf: assembled(t, "Hook>Charge", hookAtOnce, postStep("Charge", "https://api.test/charges", safeBody).with(`"retryOnFail":true`)),
		},
		{
			name: "a stop between two writes", want: "half-done Book", when: `"Book" fails`,
			wf: assembled(t, "Hook>Charge>Book", hookAtOnce, postStep("Charge", "https://api.test/charges", safeBody), postStep("Book", "https://api.test/books", safeBody)),
		},
		{
			name: "an error output that leads nowhere", want: "item-dropped Save", when: `"Save" fails`,
			wf: assembled(t, "Hook>Save", hookAtOnce, postStep("Save", "https://api.test/a", safeBody).with(`"onError":"continueErrorOutput"`)),
		},
		{
			name: "a lookup that finds nothing", want: "unanswered Find", when: "finds nothing",
			wf: assembled(t, "Hook>Find>Done", hookForRespond, lookup, statusStep("Done", 200)),
		},
		{
			name: "a branch with no response", want: "unanswered Big", when: "output 1",
			wf: assembled(t, "Hook>Big>Done", hookForRespond, ifStep("Big", "={{ $json.body.total }}", "number gt", "100"), statusStep("Done", 200)),
		},
		{
			name: "one message for each row", want: "sent-twice Tell", when: "several items",
			wf: assembled(t, "Hook>Find>Tell", hookAtOnce, lookup, slackStep("Tell", "The report is ready")),
		},
		{
			name: "a slip in a branch that the sample does not take", data: `{"total": 5, "email": "a@example.com"}`, want: "broken-value Tell", when: "output 0",
			wf: assembled(t, "Hook>Big>Tell", hookAtOnce, ifStep("Big", "={{ $json.body.total }}", "number gt", "100"), slackStep("Tell", "=From {{ $json.body.emial }}")),
		},
		{
			name: "a quote in SQL", want: "broken-value Add", when: "holds quotes",
			wf: assembled(t, "Hook>Add", hookAtOnce,
				builtIn("Add", "postgres", 2.6, `{"operation":"executeQuery","query":"=insert into notes values ('{{ $json.body.note ?? '' }}')"}`)),
		},
		{
			name: "a text that cuts an address short", want: "broken-value Search", when: "holds quotes",
			wf: assembled(t, "Hook>Search", hookAtOnce, getStep("Search", "=https://api.test/search?q={{ $json.body.words ?? '' }}")),
		},
		{
			name: "a number that comes as text", data: `{"price": 10}`, want: "broken-value Charge", when: `is "10"`,
			wf: assembled(t, "Hook>Charge", hookAtOnce, postStep("Charge", "https://api.test/c", `={{ JSON.stringify({ total: ($json.body.price ?? 0) + 5 }) }}`)),
		},
		{
			name: "a model's text in a JSON body", want: "fails Post", when: `the answer to "Write"`,
			wf: assembled(t, "Hook>Write>Post", hookAtOnce, write, modelFor("Write"), postStep("Post", "https://api.test/n", `={"text": "{{ $json.text }}"}`)),
		},
		{
			name: "Python", want: "untested Py", when: "as it is",
			wf: assembled(t, "Hook>Py", hookAtOnce, builtIn("Py", "code", 2, `{"language":"pythonNative","pythonCode":"return _items"}`)),
		},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			e, stage := explored(t, test.wf, test.data)
			var got []string
			for _, f := range e.Scenarios {
				got = append(got, fmt.Sprint(f.Harm, " ", f.Node))
			}
			if strings.Join(got, ", ") != test.want || !strings.Contains(e.Scenarios[0].When, test.when) || e.Verdict != e.Scenarios[0].Verdict {
				t.Fatalf("want %s %s, got %s", test.want, test.when, jsonText(e))
			}
			// What is reported can be rehearsed, and then ends as it is said to.
			input, err := scenario.From(jsontree.MustParse(jsonText(e.Scenarios[0].Input))).Parse()
			if err != nil {
				t.Fatal(err)
			}
			again, err := stage.Run(t.Context(), input)
			if err != nil || (again.Verdict == rehearse.Failed) != (e.Verdict == rehearse.Failed) {
				t.Errorf("the input %s gives %s, %v", jsonText(e.Scenarios[0].Input), jsonText(again), err)
			}
		})
	}
}

func TestExploreReportsNothingOfAWorkflowThatStopsBeforeItsEffect(t *testing.T) {
	wf := assembled(t, "Hook>Valid>Look>Save>Done, Valid:1>Refuse", hookForRespond,
		ifStep("Valid", "={{ $json.body.email }}", "string contains", `"@"`), getStep("Look", "https://api.test/status"),
		postStep("Save", "https://api.test/contacts", `={{ JSON.stringify({ email: $('Hook').item.json.body.email }) }}`), statusStep("Done", 200), statusStep("Refuse", 400))
	for _, data := range []string{"", `{"email": "a@example.com"}`} {
		e, _ := explored(t, wf, data)
		if e.Verdict != rehearse.Passed || len(e.Scenarios) > 0 || e.Coverage.Branches != (rehearse.Count{Covered: 2, Of: 2}) || e.Tried < 8 {
			t.Errorf("with the data %q: %s", data, jsonText(e))
		}
	}
}

func TestExploreFindsAnInputForEachBranch(t *testing.T) {
	rule := func(value string) string {
		return `{"conditions":` + conditions("={{ $json.kind }}", "string equals", `"`+value+`"`) + `}`
	}
	rename := builtIn("Rename", "set", 3.4, `{"assignments":{"assignments":[{"name":"kind","type":"string","value":"={{ $json.body.type }}"}]}}`)
	classifier := builtIn("Sort", "ai.textClassifier", 1.1, `{"inputText":"x","categories":{"categories":[{"category":"Bill"},{"category":"Bug"}]},"options":{"fallback":"other"}}`)
	tests := map[string]struct {
		wf               *workflow.Workflow
		branches, byPins int
	}{
		"a Switch on a renamed field": {branches: 3, wf: assembled(t, "Hook>Rename>Route", hookAtOnce, rename,
			builtIn("Route", "switch", 3.2, `{"rules":{"values":[`+rule("order")+`,`+rule("refund")+`]},"options":{"fallbackOutput":"extra"}}`))},
		"the first If": {branches: 2, wf: assembled(t, "Hook>Old", hookAtOnce,
			builtIn("Old", "if", 1, `{"conditions":{"number":[{"value1":"={{ $json.body.total }}","operation":"larger","value2":50}]}}`))},
		"the first Switch": {branches: 4, wf: assembled(t, "Hook>Old", hookAtOnce, builtIn("Old", "switch", 1,
			`{"dataType":"string","value1":"={{ $json.body.kind }}","rules":{"rules":[{"value2":"a"},{"value2":"b","output":1},{"value2":"c","output":2}]},"fallbackOutput":3}`))},
		"a service's answer": {branches: 2, wf: assembled(t, "Hook>Look>Paid", hookAtOnce, getStep("Look", "https://api.test/o"),
			ifStep("Paid", "={{ $json.order.status }}", "string equals", `"paid"`))},
		"a value that code works out": {branches: 2, wf: assembled(t, "Hook>Tier>Gold", hookAtOnce,
			codeStep("Tier", `return [{ tier: $input.first().json.body.amount > 1000 ? 'gold' : 'plain' }];`), ifStep("Gold", "={{ $json.tier }}", "string equals", `"gold"`))},
		"a value that no input reaches": {branches: 2, byPins: 1, wf: assembled(t, "Hook>Fixed>Gold", hookAtOnce,
			codeStep("Fixed", `return [{ tier: 'plain' }];`), ifStep("Gold", "={{ $json.tier }}", "string equals", `"gold"`))},
		"a classifier": {branches: 3, wf: assembled(t, "Hook>Sort", hookAtOnce, classifier, modelFor("Sort"))},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			e, _ := explored(t, test.wf, "")
			if e.Coverage.Branches != (rehearse.Count{Covered: test.branches, Of: test.branches}) || e.BranchesByPins != test.byPins {
				t.Error(jsonText(e))
			}
		})
	}
}

func TestExploreGivesTheSmallestInputAndTheSameAnswerEachTime(t *testing.T) {
	wf := assembled(t, "Hook>Look>Post", hookAtOnce, getStep("Look", "https://api.test/status"),
		postStep("Post", "https://api.test/notes", `={"note": "{{ $('Hook').item.json.body.note ?? '' }}"}`))
	const data = `{"note": "Hello", "unused": {"a": 1}, "other": "x"}`
	e, _ := explored(t, wf, data)
	if len(e.Scenarios) != 1 || !slices.Equal(e.Scenarios[0].Input.Data.Keys(), []string{"note"}) {
		t.Fatal(jsonText(e))
	}
	if again, _ := explored(t, wf, data); jsonText(again) != jsonText(e) {
		t.Errorf("first %s\nthen %s", jsonText(e), jsonText(again))
	}
}

func TestExploreFindsNothingInTheStarterPatternsAndTheKit(t *testing.T) {
	patterns, _ := filepath.Glob("../templates/starters/*.json")
	kit, _ := filepath.Glob("../../../examples/starter-kit/*.json")
	if len(patterns) == 0 || len(kit) == 0 {
		t.Fatal("the files have moved")
	}
	for _, path := range slices.Concat(patterns, kit) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			wf, err := workflow.Parse(text)
			if err != nil {
				t.Fatal(err)
			}
			e, _ := explored(t, wf, "")
			for _, f := range e.Scenarios {
				t.Errorf("%s at %q %s: %s", f.Harm, f.Node, f.When, f.Message)
			}
			if e.Verdict != rehearse.Passed || e.Coverage.Branches.Covered < e.Coverage.Branches.Of {
				t.Errorf("%s: %s", e.Verdict, e.Message)
			}
		})
	}
}

func TestExploreGetsPastLogicThatGivesNoItem(t *testing.T) {
	guests := codeStep("Guests", "return ($json.body.people ?? []).filter((person) => person.isGuest === true && person.mail.endsWith('.org'))")
	e, _ := explored(t, parsed(t, chain(hookAtOnce, guests, ifStep("Adult", "={{ $json.age }}", "number gt", "17"), slackStep("Tell", "Hi"))), "")
	if e.Coverage.Branches != (rehearse.Count{Covered: 2, Of: 2}) || e.Coverage.NotReached != nil {
		t.Error(jsonText(e))
	}
}

func TestExploreMakesTwoFieldsEqual(t *testing.T) {
	own := ifStep("Own", "={{ $json.owner }}", "string equals", `"={{ $('Hook').item.json.body.user }}"`)
	e, _ := explored(t, parsed(t, chain(hookAtOnce, getStep("Get", "https://api.test"), own, slackStep("Tell", "Hi"))), "")
	if e.Coverage.Branches != (rehearse.Count{Covered: 2, Of: 2}) || e.BranchesByPins != 0 {
		t.Error(jsonText(e))
	}
}

func TestAnExplorationThatMissesANodeDoesNotPass(t *testing.T) {
	e, _ := explored(t, parsed(t, chain(hookAtOnce, setStep("Set", "a string b"), slackStep("Tell", "Hi").after("Set", 1))), "")
	if e.Verdict != rehearse.Incomplete || !strings.Contains(strings.Join(e.Notes, ""), `"Tell"`) {
		t.Error(jsonText(e))
	}
}

func TestExploreNamesEachFieldThatBreaksANode(t *testing.T) {
	tell := slackStep("Tell", "={{ $json.body.name }} of {{ $json.body.city }} asks for {{ $json.body.product }}")
	e, err := stageFor(t, subjectOf(t, chain(hookAtOnce, tell), nil)).Explore(t.Context(), scenario.Written{})
	if err != nil || len(e.Scenarios) != 1 {
		t.Fatalf("want one finding, got %s, %v", jsonText(e), err)
	}
	said := e.Scenarios[0].When + e.Scenarios[0].Message
	for _, field := range []string{"body.name", "body.city", "body.product"} {
		if strings.Count(said, "when "+field) != 1 {
			t.Errorf("%s is not named once in %q", field, said)
		}
	}
}
