package rehearse

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/lazy"
	"github.com/sluice-mcp/sluice/internal/base/suggest"
	"github.com/sluice-mcp/sluice/internal/format/scenario"
	"github.com/sluice-mcp/sluice/internal/model/nodefacts"
)

// Harm is what a scenario would do to those who rely on the workflow.
type Harm string

// The harms.
const (
	SentTwice   Harm = "sent-twice"
	HalfDone    Harm = "half-done"
	BrokenValue Harm = "broken-value"
	ItemDropped Harm = "item-dropped"
	Unanswered  Harm = "unanswered"
	// Fails is a failure on an input that the workflow should take.
	Fails        Harm = "fails"
	OtherProblem Harm = "problem"
	// Untested is logic that did not run, or that broke on made-up data.
	Untested Harm = "untested"
)

var worstFirst = []Harm{SentTwice, HalfDone, BrokenValue, ItemDropped, Unanswered, Fails, OtherProblem, Untested}

// Finding is one cause of harm, with the smallest scenario that showed it.
type Finding struct {
	Harm    Harm    `json:"harm"`
	Verdict Verdict `json:"verdict"`
	Node    string  `json:"node"`
	// AlsoAt names other nodes at which the same cause shows.
	AlsoAt  []string `json:"alsoAt,omitzero"`
	When    string   `json:"when"`
	Message string   `json:"message"`
	// Count is how many scenarios showed it.
	Count int `json:"count"`
	// Input holds the arguments with which a rehearsal shows it.
	Input    scenario.Written `json:"input"`
	Problems []Problem        `json:"problems,omitzero"`
	// Sends is what the node would send, where that is what is wrong.
	Sends *Effect `json:"sends,omitzero"`
	// Fix holds operations for n8n_update_partial_workflow. Hint says what to do where no operation is plain.
	Fix  []*jsontree.Value `json:"fix,omitzero"`
	Hint string            `json:"hint,omitzero"`
}

// cause tells findings apart.
type cause struct {
	harm            Harm
	node, parameter string
}

// finding is a Finding that can be looked for again.
type finding struct {
	Finding
	cause cause
	in    situation
	// changed is the key of the node whose answer a variation changed, and field the path in that answer.
	changed, field string
	// otherFields has a finding for each other field that breaks the same node's values.
	otherFields []finding
	// judge finds what another trial of the same kind shows.
	judge func(trial) []finding
}

// findings keeps the first of each cause. One changed answer that breaks several nodes is one cause too.
type findings []finding

func (all *findings) add(more ...finding) {
	counted := map[int]bool{}
	for _, f := range more {
		i := slices.IndexFunc(*all, func(other finding) bool {
			sameHarm := other.Harm == f.Harm && f.changed != ""
			return other.cause == f.cause || sameHarm && (other.When == f.When || slices.Contains(other.AlsoAt, f.Node))
		})
		if i < 0 {
			i = len(*all)
			*all = append(*all, f)
		}
		first := &(*all)[i]
		first.Count += oneIf(!counted[i])
		counted[i] = true
		if f.Node != first.Node && !slices.Contains(first.AlsoAt, f.Node) {
			first.AlsoAt = append(first.AlsoAt, f.Node)
		}
		sameField := func(other finding) bool { return other.changed == f.changed && other.field == f.field }
		if f.Harm == BrokenValue && f.field != "" && !sameField(*first) && !slices.ContainsFunc(first.otherFields, sameField) {
			first.otherFields = append(first.otherFields, f)
		}
	}
}

const shownOtherFields = 8

// aboutOtherFields is a sentence for the message, so that whoever mends one field knows of the rest. It may be "".
func (f finding) aboutOtherFields() string {
	if len(f.otherFields) == 0 {
		return ""
	}
	var cases []string
	for _, other := range f.otherFields[:min(len(f.otherFields), shownOtherFields)] {
		cases = append(cases, other.When)
	}
	if more := len(f.otherFields) - len(cases); more > 0 {
		cases = append(cases, "for "+suggest.Count(more, "more field"))
	}
	return " A value is also broken " + strings.Join(cases, "; ") + "."
}

func (all findings) ranked() findings {
	slices.SortStableFunc(all, func(a, b finding) int {
		return cmp.Compare(slices.Index(worstFirst, a.Harm), slices.Index(worstFirst, b.Harm))
	})
	return all
}

func (t trial) finding(harm Harm, node, format string, args ...any) finding {
	f := finding{Finding: Finding{Harm: harm, Verdict: Suspect, Node: node, When: t.when, Message: fmt.Sprintf(format, args...)}, cause: cause{harm, node, ""}, in: t.situation}
	if harm == BrokenValue {
		f.Sends = t.sentBy(node)
	}
	switch {
	case harm == Untested:
		f.Verdict = Incomplete
	case !t.Ended():
		f.Verdict = Failed
	}
	return f
}

func (f finding) withHint(hint string) finding {
	f.Hint = hint
	return f
}

// causeOf is that of the finding which a problem would be.
func causeOf(p Problem) cause {
	harm := OtherProblem
	switch {
	case p.Code == "repeated":
		harm = SentTwice
	case p.Code == "items-lost":
		harm = ItemDropped
	case p.Code == "no-response":
		harm = Unanswered
	case p.sent || p.Code == "missing-file":
		harm = BrokenValue
	}
	return cause{harm, p.Node, ""}
}

func (t trial) problemFinding(p Problem) finding {
	f := t.finding(causeOf(p).harm, p.Node, "%s", p.Message)
	f.Fix = p.Fix
	p.Fix = nil
	f.Problems = []Problem{p}
	return f
}

// judgePath reports what a rehearsal of a path would: its problems, its failure, and what did not run.
func (x *explorer) judgePath(t trial) (all []finding) {
	for _, p := range t.Problems {
		f := t.problemFinding(p)
		f.cause.parameter = p.Parameter
		if !t.lacksField || f.Harm != OtherProblem {
			all = append(all, f)
		}
	}
	failsAsTold := slices.ContainsFunc(t.situation.answers, answer.fails) && t.index(t.failedAt) >= 0
	switch {
	case t.Ended() || x.failsOnPurpose(t) || failsAsTold:
	case t.Verdict == Failed:
		all = append(all, t.failureFinding())
	// A loop that waits on made-up data is judged on the path that leaves it.
	case t.Execution.Status == "error" || !slices.ContainsFunc(x.paths, trial.Ended):
		all = append(all, t.finding(Untested, t.failedAt, "%s", t.Message))
	}
	for _, name := range slices.Sorted(maps.Keys(t.Coverage.NotRun)) {
		all = append(all, t.finding(Untested, name, "%q did not run, as %s.", name, t.Coverage.NotRun[name]))
	}
	for i := range all {
		all[i].judge = x.judgePath
	}
	return all
}

// judgeAnswer reports a path that leaves its caller unanswered. Such a path is there, whatever data took it.
func (x *explorer) judgeAnswer(t trial) (all []finding) {
	for _, p := range t.Problems {
		if causeOf(p).harm == Unanswered {
			f := t.problemFinding(p)
			f.judge = x.judgeAnswer
			all = append(all, f)
		}
	}
	return all
}

func (t trial) failureFinding() finding {
	f := t.finding(Fails, t.failedAt, "%s", t.Message)
	if t.Failure == nil {
		return f
	}
	// The finding stands without a suggestion.
	if report, err := t.diagnose(t.stage.call.Catalog); err == nil && len(report.Failure.Suggestions) > 0 {
		f.Hint = report.Failure.Suggestions[0].Description
		fix, _ := jsontree.From(report.Failure.Fix) // operations are JSON
		f.Fix = fix.Items()
	}
	return f
}

// accident matches the errors that JavaScript raises by itself.
var accident = lazy.Regexp(`(Type|Syntax|Range|Reference)Error|Cannot read|is not (a function|iterable|defined)|JSON`)

// failsOnPurpose reports whether the workflow refused its input, by a Stop and Error node or a throw of its own.
func (x *explorer) failsOnPurpose(t trial) bool {
	n := x.nodes[t.failedAt]
	if n == nil || t.Execution.Status != "error" {
		return false
	}
	throws := false
	for _, script := range n.Scripts {
		throws = throws || hasWord(script.Code, "throw")
	}
	said := t.Execution.Data.Get("resultData", "error").Pick("name", "message", "description", "errorType").String()
	return n.OnlyFails() || throws && !accident().MatchString(said)
}

// judgeVariation reports what goes wrong in a variation, and not on its path. known has the causes that the paths show.
func (x *explorer) judgeVariation(v variation, t trial, known map[cause]bool) (all []finding) {
	for _, p := range t.Problems {
		// A field that is merely read while it is missing is how a workflow finds out.
		c := causeOf(p)
		// What a node sends cannot be the doing of its own answer.
		if !known[c] && c.harm != OtherProblem && (c.harm != BrokenValue || p.Node != v.node && x.sendsBrokenValue(v, t, p)) {
			all = append(all, t.problemFinding(p))
		}
	}
	all = slices.Concat(all, x.judgeRepeats(v, t), x.judgeEnd(v, t), judgeContent(v, t))
	for i := range all {
		all[i].changed = v.node
		all[i].field = v.field
		all[i].judge = func(other trial) []finding { return x.judgeVariation(v, other, known) }
	}
	return all
}

// sendsBrokenValue reports whether a problem of a variation reaches anybody, and is the variation's doing.
func (x *explorer) sendsBrokenValue(v variation, t trial, p Problem) bool {
	n := x.nodes[p.Node]
	switch {
	case n == nil:
		return true
	// The samples were made for the nodes on the paths, and may lack what another reads, or one that only a pin led to.
	case !x.reachedUnpinned[p.Node] && v.from.reached()[p.Node].node == nil:
		return false
	// A refusal may well quote what it misses.
	case n.AnswersCaller():
		return t.FullResponse == nil || t.FullResponse.Status < http.StatusBadRequest
	case n.how == nodefacts.Computes:
		return true
	}
	return t.sentBy(p.Node) != nil
}

// sentBy is the first effect of a node as an answer shows it, or nil.
func (t trial) sentBy(node string) *Effect {
	if i := slices.IndexFunc(t.Effects, func(e Effect) bool { return e.Node == node }); i >= 0 {
		return new(t.Effects[i].Cut(findingBytes))
	}
	return nil
}

// findingBytes is how much of an effect a finding shows.
const findingBytes = 600

// writesDone lists the writes of a trial that were carried out, as far as it can tell.
func (t trial) writesDone() []Effect {
	return slices.DeleteFunc(slices.Clone(t.AllEffects), func(e Effect) bool {
		refused := e.Answered != "" && e.Answered[0] != '2' && e.Answered[0] != '3'
		return !e.Writes || e.at.node.SeemsToAsk() || refused || e.at.pins[e.Node].Error != ""
	})
}

// judgeRepeats finds a write that is sent again after a timeout, although the service may have carried out the first.
func (x *explorer) judgeRepeats(v variation, t trial) []finding {
	n := x.nodes[v.node]
	sends := func(r *Rehearsal) (count int) {
		for _, e := range r.AllEffects {
			count += oneIf(e.at.node == n)
		}
		return count
	}
	if v.change != serviceTimesOut || n.RepeatsSafely() || sends(t.Rehearsal) <= sends(v.from.Rehearsal) {
		return nil
	}
	f := t.finding(SentTwice, v.node, "%q is sent %d times. A service that is only slow carries out each.", v.node, sends(t.Rehearsal))
	if n.JSON().Get("retryOnFail").True() && x.root.byName[v.node] == n {
		f.Fix = append(f.Fix, jsontree.MustParse(`{"type":"updateNode","updates":{"retryOnFail":false}}`).Set("nodeName", jsontree.NewString(v.node)))
	}
	return []finding{f.withHint("Do not try it again, or send an Idempotency-Key header if the service takes one.")}
}

// judgeEnd finds a run that stops between its writes, fails on an ordinary input, never ends, or hides a failure.
func (x *explorer) judgeEnd(v variation, t trial) []finding {
	done, usual := t.writesDone(), v.from.writesDone()
	switch {
	case !v.from.Ended():
	case t.Execution.Status == "canceled":
		// Asking again until the answer is there is how a workflow waits.
		if v.change == serviceFails || v.change == serviceTimesOut {
			return []finding{t.finding(Fails, t.failedAt, "It never ends.").withHint("Count the tries, and stop after a few.")}
		}
	case !t.Ended() && v.change.isOrdinary() && !x.failsOnPurpose(t):
		return []finding{t.failureFinding()}
	case !t.Ended() && len(done) > 0 && len(done) < len(usual) && !x.failsOnPurpose(t) && x.root.ErrorWorkflowID() == "":
		f := t.finding(HalfDone, t.failedAt, "%s has been carried out, and the run then stops at %q with nobody told.", t.stage.what(done[0]), t.failedAt)
		if !done[0].at.node.RepeatsSafely() {
			f.Message += " Running it again repeats the first."
		}
		f.cause.node = done[0].Node
		return []finding{f.withHint("Check the input before the first write, and handle the later failure with an error output or an error workflow.")}
	case t.Ended() && v.change.isFailure() && v.change != offSchema && len(done) < len(usual) && !t.showsAnythingNew(v):
		f := t.finding(ItemDropped, v.node, "The failure of %q is swallowed: the run succeeds, its work is not done, and nobody is told.", v.node)
		return []finding{f.withHint("Link its error output to a node that reports or keeps the item, or let the node stop the run.")}
	}
	return nil
}

// showsAnythingNew reports whether a trial sends or answers something that its path does not, but for the changed node's own.
func (t trial) showsAnythingNew(v variation) bool {
	added := without(sendingsOf(t.AllEffects), sendingsOf(v.from.AllEffects))
	byOthers := slices.ContainsFunc(added, func(s sending) bool { return t.stage.keyOf(s.at.plan, s.at.node) != v.node })
	return byOthers || !jsontree.Equal(t.answerToCaller(), v.from.answerToCaller())
}

// judgeContent compares what each node sends with what it sent on the path, for damage that leaves no odd value.
func judgeContent(v variation, t trial) (all []finding) {
	usual := map[*node]Effect{}
	for _, e := range slices.Backward(v.from.AllEffects) {
		usual[e.at.node] = e
	}
	samePath := slices.Equal(t.Coverage.Taken, v.from.Coverage.Taken)
	for _, e := range t.AllEffects {
		before, known := usual[e.at.node]
		delete(usual, e.at.node)
		if !known {
			continue
		}
		if says, hint := t.stage.damage(v.change, before, e, samePath); says != "" {
			all = append(all, t.finding(BrokenValue, e.Node, "%s", says).withHint(hint))
		}
	}
	return all
}

// damage says what a changed input has done to an effect, and how to prevent it. says is "" if it has done nothing.
func (st *Stage) damage(c change, before, after Effect, samePath bool) (says, hint string) {
	if c == otherType && samePath && after.Writes {
		for _, d := range st.valueDifferences(after.Node, "", st.what(after), before.Content(), after.Content()) {
			if was, isNumber := d.Before.Float(); isNumber && d.After.Is(jsontree.String) && d.After.Str() != d.Before.String() {
				return fmt.Sprintf("A number that comes as text is joined, not added: %s is %s, not %v.", d.Where, d.After, was), "Convert it with Number() first."
			}
		}
	}
	if c == awkwardText && after.at.node.SQL() != nil && strings.Contains(after.Values.Get("query").Str(), awkwardMark) {
		return "A quote in the text ends the SQL string, so the statement breaks or does something else.", "Pass the value as a query parameter."
	}
	if before.Request == nil || after.Request == nil {
		return "", ""
	}
	sent := after.Request
	switch {
	case c == awkwardText && before.Request.Body.Len() > 0 && sent.Body.Is(jsontree.String):
		return "The body is no longer JSON: " + st.cut(sent.Body.String(), 200), "Build it with JSON.stringify()."
	case c == awkwardText && cutAddress().MatchString(sent.URL):
		return "The address is cut off at the # in the text: " + st.cut(sent.URL, 200), "Use query parameters, or encodeURIComponent()."
	case c == fieldEmpty && pathSteps(sent.URL) < pathSteps(before.Request.URL):
		return fmt.Sprintf("It sends %s, where the address should name one thing.", st.cut(after.Says, 200)), "Check that the value is not empty first."
	}
	return "", ""
}

// cutAddress matches an address that ends just before the # of awkwardEnd.
var cutAddress = lazy.Regexp(`Neil(%20|\+)&(%20|\+)?$`)

func pathSteps(address string) int {
	path, _, _ := strings.Cut(address, "?")
	return len(strings.FieldsFunc(path, func(r rune) bool { return r == '/' }))
}
