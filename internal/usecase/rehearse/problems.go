package rehearse

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice-mcp/sluice/internal/analysis/itemshape"
	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/lazy"
	"github.com/sluice-mcp/sluice/internal/model/nodefacts"
)

// Problem is something wrong in a run that n8n would call a success.
type Problem struct {
	Code string `json:"code"`
	Node string `json:"node"`
	// Workflow names the sub-workflow that the node is in, if it is in one.
	Workflow  string `json:"workflow,omitzero"`
	Parameter string `json:"parameter,omitzero"`
	Item      int    `json:"item"`
	Message   string `json:"message"`
	// Fields are those that do exist.
	Fields []string `json:"fields,omitzero"`
	// Fix holds operations for n8n_update_partial_workflow.
	Fix []*jsontree.Value `json:"fix,omitzero"`

	// sent is set if a broken value is known to leave the workflow, and is not merely read.
	sent bool
}

const (
	shownProblems = 20
	shownFields   = 30
)

// raise adds a problem, unless its place has one already.
func (s *session) raise(at place, p Problem) {
	p.Node = at.node.Name()
	p.Workflow = at.effect(Effect{}).Workflow
	p.Fields = p.Fields[:min(len(p.Fields), shownFields)]
	told := slices.IndexFunc(s.problems, func(other Problem) bool {
		return other.Node == p.Node && other.Workflow == p.Workflow && (other.Parameter == p.Parameter || p.Parameter == "")
	})
	if told >= 0 {
		s.problems[told].sent = s.problems[told].sent || p.sent
	} else if len(s.problems) < shownProblems {
		s.problems = append(s.problems, p)
	}
}

// inspection is a finished run, as the checks for problems see it.
type inspection struct {
	*session
	origins  origins
	response *Response
	// sent is every value that left the workflow, the response included.
	sent []*jsontree.Value
}

func (s *session) findProblems(o origins, response *Response, ended bool) {
	in := &inspection{session: s, origins: o, response: response}
	for _, e := range s.effects {
		in.sent = append(in.sent, e.Content())
	}
	if response != nil {
		in.sent = append(in.sent, response.Body, response.Headers)
	}
	for _, sc := range s.scopes {
		for _, n := range sc.nodes {
			in.checkFields(place{sc, n})
		}
		for _, odd := range sc.Oddities {
			if n := sc.byName[odd.Node]; n != nil {
				in.checkOddity(place{sc, n}, odd)
			}
		}
		for _, n := range sc.nodes {
			in.checkMerge(place{sc, n})
			in.checkBraces(place{sc, n})
			in.checkSwallowed(place{sc, n})
			if ended {
				in.checkLoop(place{sc, n})
			}
		}
	}
	for _, e := range s.effects {
		in.checkText(e.at, e.Content())
	}
	in.checkRepeats()
	for _, sc := range s.scopes[1:] {
		in.checkUnheard(sc)
	}
	if ended {
		in.checkAnswer(s.scopes[0])
	}
}

// oddity is a value that text or JSON would swallow; host/values.js describes it.
type oddity struct {
	Node     string   `json:"node"`
	Item     int      `json:"item"`
	Kind     string   `json:"kind"`
	Template string   `json:"template"`
	Part     string   `json:"part"`
	Path     []string `json:"path"`
	Text     string   `json:"text"`
}

// oddKinds gives each kind of oddity its problem's code and its words.
var oddKinds = map[string][2]string{
	"missing": {"missing-value", "has no value"},
	"null":    {"missing-value", "is null"},
	"nan":     {"not-a-number", "is not a number (NaN)"},
	"date":    {"invalid-date", "is an invalid date"},
	"promise": {"promise", "is a promise, which nothing awaits"},
	"object":  {"object-in-text", "is an object, which the text shows as [object Object]"},
}

// fallback matches an expression whose author allows for a missing value, or chooses one.
var fallback = lazy.Regexp(`\?[?.]|\|\||\$if(Empty)?\(|[?:]\s*(null|undefined)\b`)

// paging matches the variables that have no value before the first page and after the last.
var paging = lazy.Regexp(`\$(pageCount|response|request)\b`)

// checkOddity raises an odd value that reaches a request, a message, a prompt, a condition or the response.
func (in *inspection) checkOddity(at place, odd oddity) {
	if odd.Kind == "body" {
		in.raise(at, Problem{Code: "body-not-sent", Message: "The code gives a request a body, but n8n's helper sends none with GET."})
		return
	}
	script, found := at.scriptOf(odd)
	kind, known := oddKinds[odd.Kind]
	if odd.Kind == "text" {
		word := in.strangeWord(at, odd.Text)
		kind = [2]string{"broken-text", "puts " + word + " into the text"}
		known = word != "" && word != "null" && at.node.Decides()
	}
	switch {
	case !found || !known || script.Tested():
		return
	case kind[0] == "missing-value" && script.Owner.Get("operator", "type").Str() == "boolean":
		return // A flag is often left out where it is false. One that no item has is an unknown field.
	case kind[0] == "missing-value" && fallback().MatchString(odd.Part), paging().MatchString(odd.Part):
		return
	case len(in.origins.of(at.read(script)...)) > 0 || len(in.variablesIn(script)) > 0 || !in.leaves(at, script, odd):
		return
	}
	subject := "{{" + in.stage.cut(odd.Part, 200) + "}}"
	if odd.Template == "" {
		subject = "What the code returns"
	}
	if len(odd.Path) > 0 {
		subject += " has a field " + strconv.Quote(strings.Join(odd.Path, ".")) + " that"
	}
	in.raise(at, Problem{
		Code: kind[0], Parameter: parameterPath(script), Item: odd.Item, Message: subject + " " + kind[1] + ".", Fields: keysOf(at.inputItems()),
		sent: !at.node.Decides() && !at.node.CallsWorkflow(),
	})
}

func parameterPath(script itemshape.Script) string {
	return append(jsontree.Keys("parameters"), script.Path...).String()
}

func (at place) scriptOf(odd oddity) (itemshape.Script, bool) {
	for _, script := range at.node.Scripts {
		// A node that evaluates {{ }} by itself does so for each one alone.
		sameParameter := script.Template == odd.Template || odd.Template == "={{"+odd.Part+"}}"
		if sameParameter && (odd.Template == "" || strings.TrimSpace(script.Code) == strings.TrimSpace(odd.Part)) {
			return script, true
		}
	}
	return itemshape.Script{}, false
}

// leaves reports whether an odd value is acted on by its node, or can be found in what the workflow sent.
func (in *inspection) leaves(at place, script itemshape.Script, odd oddity) bool {
	n := at.node
	if odd.Template != "" && (n.how != nodefacts.Computes || n.Decides() || n.AnswersCaller() || n.CallsWorkflow() || n.root != nil) {
		return true
	}
	field := script.Owner.Get("name").Str()
	if len(odd.Path) > 0 {
		field = odd.Path[len(odd.Path)-1]
	}
	item := jsontree.NewArray(at.outputItems()...).At(odd.Item)
	return slices.ContainsFunc(in.sent, func(sent *jsontree.Value) bool {
		return contains(sent, func(v *jsontree.Value) bool {
			switch {
			case !script.Alone && odd.Template != "":
				return odd.Text != "" && strings.Contains(v.Str(), odd.Text)
			case v.Get(field).Is(jsontree.Null) && item.Has(field):
				return true
			}
			return v.Is(jsontree.Object) && jsontree.Equal(v, item)
		})
	})
}

// checkAnswer raises a caller who gets no answer, or a broken one.
func (in *inspection) checkAnswer(top *scope) {
	last := place{top, top.byName[cmp.Or(top.Response.Get("node").Str(), top.lastNode())]}
	switch mode := top.responseMode(); {
	case last.node == nil || in.response == nil || len(in.origins.of(append(last.inputs(), last)...)) > 0:
	case mode == "responseNode" && top.Response == nil:
		in.raise(last, Problem{Code: "no-response", Message: "The run ends here without reaching a Respond to Webhook node, so the caller gets an empty 200."})
	case mode == "lastNode" && top.Response == nil && in.response.Status == http.StatusInternalServerError:
		in.raise(last, Problem{Code: "no-response", Message: "The run ends here with nothing to answer, so the caller gets a 500: " + in.response.Body.Get("message").Str() + "."})
	default:
		in.checkText(last, in.response.Body)
	}
}

// checkFiles raises a file that a stand-in would need and its item lacks. A node that runs for real fails by itself.
func (s *session) checkFiles(at place, index int, item *jsontree.Value) {
	for _, file := range at.node.FilesTaken() {
		if !item.Get("binary").Has(file.Name) {
			s.missingFiles = append(s.missingFiles, missingFile{at, Problem{
				Code: "missing-file", Parameter: file.Parameter.String(), Item: index, Fields: item.Get("binary").Keys(),
				Message: fmt.Sprintf("It needs the file %q, which the item does not have.", file.Name),
			}})
		}
	}
}

// missingFile is a problem only if the item turns out not to be made up.
type missingFile struct {
	at      place
	problem Problem
}
