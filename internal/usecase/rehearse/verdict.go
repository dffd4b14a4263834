package rehearse

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/analysis/diagnose"
	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/lazy"
	"github.com/sluice-mcp/sluice/internal/base/suggest"
	"github.com/sluice-mcp/sluice/internal/model/catalog"
	"github.com/sluice-mcp/sluice/internal/model/nodefacts"
	"github.com/sluice-mcp/sluice/internal/model/redact"
)

// stops words each limit at which a run is ended.
var stops = map[string]string{
	"time":   "It did not end in time. Look for a loop without an end.",
	"steps":  fmt.Sprintf("It was stopped after %d runs of nodes. Look for a loop without an end.", maxSteps),
	"items":  fmt.Sprintf("It was stopped after %d items.", maxItems),
	"calls":  "It was stopped, as its sub-workflows call each other without end.",
	"memory": "It used more memory than a rehearsal may.",
	"output": "It made more data than a rehearsal may.",
	stuck:    "It goes round and round, waiting for something that made-up data does not say.",
}

// aboutTheWorkflow are errors that no data would cure, and aboutTheInstance those that depend on how n8n is set up.
var (
	aboutTheWorkflow = lazy.Regexp(`SyntaxError|ReferenceError|invalid syntax|due to security concerns|Referenced node doesn't exist|` +
		`Destination node not found|workflow has issues|WorkflowHasIssuesError|sub-node must be connected`)
	aboutTheInstance = lazy.Regexp(`Module '[^']*' is disallowed`)
)

const responseBytes = 8000

// conclude judges a run that has ended, or was stopped.
func (s *session) conclude(stopped *stop) (*Rehearsal, error) {
	s.learnEncodedSecrets()
	top := s.scopes[0]
	failure := top.Data.Get("resultData", "error")
	r := &Rehearsal{Trigger: top.start.Name(), Engine: s.engine.Name, AllEffects: s.effects, Effects: s.stage.fold(s.effects), Coverage: s.coverage(top)}
	r.stage = s.stage
	r.scopes = s.scopes
	r.top = top
	r.answers = s.answers
	r.Unanswered = s.unanswered
	r.Execution = diagnose.Execution{WorkflowID: top.ID(), Status: "success", Data: top.Data, Workflow: top.Workflow}
	if stopped != nil {
		r.Execution.Status = "canceled"
	} else if !failure.Absent() {
		r.Execution.Status = "error"
	}
	ended := r.Execution.Status == "success"
	cat := s.catalog
	if s.oneOfMany {
		cat = nil
	}
	var err error
	if r.Report, err = r.diagnose(cat); err != nil {
		return nil, err
	}
	r.Failure = r.Report.Failure
	r.Response = top.response(!ended)
	if r.Response == nil {
		r.Output = r.Report.Output
	}
	o := s.origins()
	s.findProblems(o, r.Response, ended)
	r.Problems = s.problems
	r.MadeUp = top.names(func(n *node) bool { return top.sampled[n.Name()] })
	switch {
	case stopped != nil:
		r.judgeStop(s, o, stopped)
	case !ended:
		r.judgeFailure(s, o, failure)
	case len(r.Problems) > 0:
		r.Verdict = Suspect
		r.Message = fmt.Sprintf("It ran to its end, and n8n would call it a success, but it has %s.", suggest.Count(len(r.Problems), "problem"))
	case len(r.Coverage.NotRun) > 0:
		r.Verdict = Incomplete
		r.PinNext = slices.Sorted(maps.Keys(r.Coverage.NotRun))
		r.Message = fmt.Sprintf("It ran to its end, but without the logic of %s. Pin what that gives to test the rest.", suggest.List(r.PinNext))
	default:
		r.Verdict = Passed
		r.Message = fmt.Sprintf("It ran to its end, and would send %s. Check that this is what you want.", suggest.Count(len(s.effects), "thing"))
	}
	s.noteLimits(r)
	r.Notes = s.notes
	return r, nil
}

// diagnose explains how the run ended. With a catalogue, it validates the whole workflow to suggest what would mend a failure.
func (r *Rehearsal) diagnose(cat *catalog.Catalog) (*diagnose.Report, error) {
	shown := r.Execution
	// Items are quoted only of a failure, or in place of a response.
	if !r.Ended() || r.top.responseMode() == "" {
		shown.Data = r.stage.hidden(shown.Data)
	}
	report, err := diagnose.Of(shown, diagnose.Options{Catalog: cat})
	if err == nil && report.Failure != nil {
		report.Failure.Fit(diagnose.FailureBytes)
	}
	return report, err
}

func (r *Rehearsal) incomplete(pins []string, format string, args ...any) {
	r.Verdict = Incomplete
	r.PinNext = pins
	r.Message = fmt.Sprintf(format, args...) + fmt.Sprintf(" Give real data for %s, through data, http, model, vars or pinData.", suggest.List(pins))
}

func (r *Rehearsal) judgeStop(s *session, o origins, stopped *stop) {
	r.Verdict = Failed
	r.Message = cmp.Or(stops[stopped.Why], stops["time"])
	at := place{scope: s.scope(stopped.Scope)}
	at.node = at.byName[stopped.Node]
	if at.node == nil {
		return
	}
	r.failedAt = s.keyOf(at)
	r.Message += fmt.Sprintf(" It was at %q.", stopped.Node)
	// It is chance at which node of a loop the run is stopped.
	involved := at.cycle()
	if len(involved) == 0 {
		involved = append(at.inputs(), at)
	}
	if pins := o.of(involved...); len(pins) > 0 {
		r.incomplete(pins, "%s", r.Message)
	}
}

func (r *Rehearsal) judgeFailure(s *session, o origins, failure *jsontree.Value) {
	// The failure of a sub-workflow is its caller's too, and the deepest says most.
	at := place{scope: s.scopes[0]}
	for _, sc := range s.scopes {
		if sc.Data.Get("resultData").Has("error") && (sc.caller == nil || sc.caller.scope == at.scope && sc.caller.node == at.node) {
			at = place{sc, sc.byName[sc.lastNode()]}
		}
	}
	r.Verdict = Failed
	message := s.stage.cut(strings.ReplaceAll(failure.Get("message").Str(), "\n", " "), 500)
	if at.node == nil {
		r.Message = "n8n would not start it: " + message
		return
	}
	r.failedAt = s.keyOf(at)
	r.Message = fmt.Sprintf("It failed at %q: %s", at.node.Name(), message)
	said := failure.Pick("name", "message", "description", "errorType").String()
	pins := s.suspects(o, at, message)
	if pin := at.pins[at.node.Name()]; pin.Error != "" || s.failedAsScripted(at) {
		return
	}
	switch {
	case at.node.Value("authentication").Str() == "predefinedCredentialType" && at.node.Value("nodeCredentialType").Str() == "":
		// n8n's own message is about an undefined "status".
		r.Message = fmt.Sprintf("It failed at %q, which is set to use a predefined credential but names no nodeCredentialType.", at.node.Name())
	case aboutTheWorkflow().MatchString(said) && !strings.Contains(message, "JSON"):
	case aboutTheInstance().MatchString(said):
		r.incomplete([]string{at.node.Name()}, "%s. By default n8n lets Code load no module, and whether yours does is unknown.", r.Message)
	case redact.HasPlaceholder(at.node.Parameters()):
		r.incomplete([]string{at.node.Name()}, "%s. The node had a placeholder in place of a secret, which may be the cause.", r.Message)
	case len(pins) > 0:
		r.incomplete(pins, "It broke on made-up data at %q: %s.", at.node.Name(), strings.TrimSuffix(message, "."))
	}
}

// suspects names the made-up outputs that may have caused a node's failure. Usually that is all that led to the node,
// but an address and a loop without an end depend only on what they read.
func (s *session) suspects(o origins, at place, message string) (pins []string) {
	aboutURL := at.node.how == nodefacts.Requests && strings.HasPrefix(message, "Invalid URL")
	if !aboutURL && !strings.HasPrefix(message, "Script execution timed out") {
		return o.of(append([]place{at}, at.inputs()...)...)
	}
	if at.sampled[at.node.Name()] {
		pins = []string{at.node.Name()}
	}
	for _, script := range at.node.Scripts {
		if !aboutURL || script.Path[0].Key == "url" {
			pins = union(pins, append(o.of(at.read(script)...), s.variablesIn(script)...))
		}
	}
	return pins
}

// failedAsScripted reports whether the node's last request got a failure from the script, whatever data it was made from.
func (s *session) failedAsScripted(at place) bool {
	for _, e := range slices.Backward(s.effects) {
		if e.at == at {
			return e.Answered != "" && !strings.HasPrefix(e.Answered, "2")
		}
	}
	return false
}

// noteLimits says what the verdict does not cover.
func (s *session) noteLimits(r *Rehearsal) {
	for _, sc := range s.scopes {
		for _, n := range sc.nodes {
			at := place{sc, n}
			if message := cmp.Or(at.swallowed().Get("message").Str(), at.swallowedByLogic()); message != "" {
				s.note("%q failed, and the run went on as its settings ask: %s", n.Name(), s.stage.cut(message, 200))
			}
			if n.how == nodefacts.Computes && len(at.runs()) > 0 && redact.HasPlaceholder(n.Parameters()) {
				s.note("%q computed with a placeholder in place of a secret, so a real run may give another result.", n.Name())
			}
		}
	}
	if trigger := s.scopes[0].start; len(trigger.Scripts) > 0 && r.Response != nil {
		s.note("The expressions of %q itself were not evaluated, so a real caller may get another response.", trigger.Name())
	}
	for i, answer := range s.scenario.HTTP {
		if !s.usedAnswers[i] {
			unused := fmt.Sprintf("http[%d], %s", i, s.stage.cut(cmp.Or(answer.Node, answer.URL), 100))
			r.UnusedAnswers = append(r.UnusedAnswers, unused)
		}
	}
	const mostNamed = 10
	for i, unused := range r.UnusedAnswers {
		if i == mostNamed {
			s.note("No request matched %d more of the answers in http.", len(r.UnusedAnswers)-mostNamed)
			break
		}
		s.note("No request matched %s.", unused)
	}
	if len(s.madeUpVariables) > 0 {
		s.note("These were made up, and can be given in vars and env: %s.", suggest.List(s.madeUpVariables))
	}
	if r.Response != nil {
		r.FullResponse = r.Response
		body, whole := r.Response.Body, true
		if body != nil {
			body, whole = diagnose.Shrink(s.stage.hidden(body), responseBytes)
		}
		if !whole {
			r.Response = &Response{Status: r.Response.Status, Headers: r.Response.Headers, Body: body}
			s.note("Only a part of the response is shown.")
		}
	}
}

// refused is the rehearsal of a workflow whose webhook n8n answers with an error before it runs anything.
func (s *session) refused(top *scope, why string) *Rehearsal {
	response := failureResponse(why)
	return &Rehearsal{
		Verdict: Failed, Message: "n8n would not start it: " + why + ".", Trigger: top.start.Name(), Engine: s.engine.Name, Effects: []Effect{},
		Response: response, FullResponse: response, Coverage: s.coverage(top), stage: s.stage, top: top,
		Execution: diagnose.Execution{WorkflowID: top.ID(), Status: "error", Workflow: top.Workflow}, Report: &diagnose.Report{Status: "error", Note: why},
	}
}
