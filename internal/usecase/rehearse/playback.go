package rehearse

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"slices"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/format/scenario"
	"github.com/sluice-mcp/sluice/internal/model/nodefacts"
)

// The reasons why a node has no answer from then.
const (
	neverAsked  = "it has no data from then"
	askedAgain  = "it runs more often than it did then, so its last answer is repeated"
	failedThen  = "it FAILED then, and a replay cannot tell what it would give now"
	maybeSecret = "what it gave may be made from a secret"
)

// playback is one rehearsal of one version on a tape. Its maps go by the keys of that version's nodes.
type playback struct {
	*Rehearsal
	tape *tape
	// renamed gives the version's name for each node of the past run, and former is the reverse.
	renamed, former map[string]string

	// byQuestion has the entries that have not been given for their own question yet, and byNode each node's, by its former name.
	byQuestion, byNode map[string][]int
	// given are the answers so far, each with the question that it was given for, and used marks their entries.
	given []taped
	used  map[int]bool
	// last is the latest reply, which a node gets again when the engine retries it.
	last     reply
	lastTurn int

	// sent is what each outside node was asked to send.
	sent map[string][]*jsontree.Value
	// gaps are the nodes that got made-up data, with the reason.
	gaps map[string]string
	// stale are the nodes that got their old answer although they ask something else.
	stale map[string]bool
	// reachedKeys are the nodes that the run came to, in sub-workflows too.
	reachedKeys []string
}

// play rehearses a version on the tape of a past run. The version must still have the run's trigger.
func (p *pastRun) play(ctx context.Context, version *Stage, t *tape) (*playback, error) {
	b := &playback{
		tape: t, renamed: follow(p.Workflow, version.root.Workflow), former: map[string]string{},
		byQuestion: map[string][]int{}, byNode: map[string][]int{}, used: map[int]bool{},
		sent: map[string][]*jsontree.Value{}, gaps: map[string]string{}, stale: map[string]bool{},
	}
	for i, entry := range t.entries {
		b.byQuestion[entry.question] = append(b.byQuestion[entry.question], i)
		b.byNode[entry.node] = append(b.byNode[entry.node], i)
	}
	trigger := b.renamed[p.trigger]
	sc := scenario.Scenario{Trigger: trigger, Now: p.StartedAt, Pins: map[string]scenario.Pin{trigger: t.start}}
	for then, now := range b.renamed {
		b.former[now] = then
		// This pin is never given. It only keeps the node's own code from running.
		if n := version.root.byName[now]; t.whole[then] && n != nil && n.isOutside() {
			sc.Pins[now] = scenario.PinOf()
		}
	}
	s := version.newSession(ctx, sc)
	s.playback = b
	var err error
	b.Rehearsal, err = s.run()
	if err != nil {
		return nil, err
	}
	b.noteNodes(s, p.withheld)
	return b, nil
}

// noteNodes adds the nodes that the session came to, and those that it made data up for or could not run.
func (b *playback) noteNodes(s *session, withheld map[string]bool) {
	for _, sc := range s.scopes {
		for _, n := range sc.nodes {
			key := s.keyOf(place{sc, n})
			if sc.wasReached(n) && !slices.Contains(b.reachedKeys, key) {
				b.reachedKeys = append(b.reachedKeys, key)
			}
			if sc.sampled[n.Name()] || sc.skipped[n.Name()] != "" {
				b.gaps[key] = cmp.Or(sc.skipped[n.Name()], b.gaps[key], neverAsked)
			}
			if b.gaps[key] != "" && withheld[b.former[key]] {
				b.gaps[key] = maybeSecret
			}
		}
	}
}

// recording is the tape with the questions that this version asked, for a version that is to be compared with it.
func (b *playback) recording() *tape {
	t := &tape{start: b.tape.start, whole: b.tape.whole, learnt: true, entries: slices.Clone(b.given)}
	for i, entry := range b.tape.entries {
		if !b.used[i] {
			t.entries = append(t.entries, entry)
		}
	}
	return t
}

// find returns the answer that was given to the same question, or else the one that the node got at the same point.
// It is nil if there is none that could stand for it. madeUp is set unless it is one that the node was really given.
func (b *playback) find(node string, sent, question *jsontree.Value) (entry *taped, madeUp bool) {
	nth := len(b.sent[node])
	b.sent[node] = append(b.sent[node], sent)
	key := string(question.Canonical())
	own := b.byNode[b.former[node]]
	var at int
	switch same := b.byQuestion[key]; {
	case len(same) > 0:
		at = same[0]
		b.byQuestion[key] = same[1:]
	case len(own) == 0:
		b.gaps[node] = neverAsked
		return nil, true
	case nth >= len(own):
		entry = &b.tape.entries[own[len(own)-1]]
		if entry.failed() {
			b.gaps[node] = failedThen
			return nil, true
		}
		b.gaps[node] = askedAgain
		return entry, true
	case !b.tape.learnt:
		at = own[nth]
	case b.tape.entries[own[nth]].failed():
		b.gaps[node] = failedThen
		// Nothing was asked if the node failed at its own parameters.
		if b.tape.entries[own[nth]].question == "" {
			b.gaps[node] = neverAsked
		}
		return nil, true
	default:
		at = own[nth]
		b.stale[node] = true
	}
	found := b.tape.entries[at]
	found.question = key
	b.used[at] = true
	b.given = append(b.given, found)
	return &found, false
}

// tapedAnswer is the answer from then to a request.
func (s *session) tapedAnswer(at place, effect Effect) (answer scenario.Answer, found bool) {
	entry, madeUp := s.playback.find(s.keyOf(at), effect.Content(), effect.whole())
	if entry == nil || madeUp && !s.makeUp(at, effect.key()) {
		return answer, false
	}
	return scenario.Answer{Status: http.StatusOK, Body: entry.body()}, true
}

// tapedOutput is what a stand-in gave then for the same items.
func (s *session) tapedOutput(at place, items []*jsontree.Value) reply {
	b := s.playback
	if s.turn != b.lastTurn || at.node.root != nil {
		b.last = s.playItems(at, items)
		b.lastTurn = s.turn
	}
	return b.last
}

func (s *session) playItems(at place, items []*jsontree.Value) reply {
	n, key := at.node, s.keyOf(at)
	r := reply{Outputs: scenario.Run{nil}, Whole: true}
	questions := jsontree.NewArray()
	anyMadeUp := false
	for i, item := range items {
		sent, question := s.questionOf(at, i, item)
		questions.Append(question)
		entry, madeUp := s.playback.find(key, sent, question)
		switch {
		case item.Has("error"):
			// Its parameters could not be evaluated, so the service is not asked.
			entry = &taped{failures: []*jsontree.Value{itemOf(item.Pick("error"))}}
		case entry == nil:
			entry = &taped{outputs: scenario.Run{{s.sampleItem(at, echo(n, item))}}}
		case entry.thrown != "" && n.GoesOnAfterFailure() && !entry.survived:
			entry = &taped{failures: []*jsontree.Value{itemOf(jsontree.NewObject().Set("error", jsontree.NewString(entry.thrown)))}}
			// The error does not say which of several items would have got through.
			if len(items) > 1 {
				s.playback.gaps[key] = failedThen
			}
		}
		anyMadeUp = anyMadeUp || madeUp
		r.add(n, entry, i, len(items))
	}
	if anyMadeUp && !s.makeUp(at, questions.String()) {
		return reply{Stop: stuck}
	}
	return r
}

// add puts the answer for one of a node's input items into the reply, as the node's present handling of errors would.
func (r *reply) add(n *node, entry *taped, item, inputs int) {
	paired := pairedWith(item)
	if entry.ofAll {
		paired = jsontree.NewArray()
		for i := range inputs {
			paired.Append(pairedWith(i))
		}
	}
	give := func(output int, items []*jsontree.Value) {
		for _, each := range items {
			r.Outputs = withItem(r.Outputs, output, each.Pick("json", "binary").Set("pairedItem", paired))
		}
	}
	for output, items := range entry.outputs {
		give(output, items)
	}
	give(n.failureOutput(), entry.failures)
	r.Error = cmp.Or(r.Error, entry.thrown)
	if len(entry.failures) > 0 && !n.GoesOnAfterFailure() {
		r.Error = cmp.Or(r.Error, failureText(entry.failures[0].Get("json", "error")))
	}
}

// questionOf returns what a stand-in would send for an item, and all that its answer may depend on.
// It records the call of a sub-workflow as an effect, as the sub-workflow does not run.
func (s *session) questionOf(at place, index int, item *jsontree.Value) (sent, question *jsontree.Value) {
	n, input := at.node, item.Get("json")
	sent = jsontree.NewObject()
	if item.Has("values") && !n.holdsLogic() {
		sent = plainValues(item.Get("values").Clone())
	}
	takesItem := n.CallsWorkflow() && n.Value("workflowInputs", "schema").Len() == 0
	if takesItem || n.SendsWholeItem() {
		sent.Set("item", input)
	}
	if n.CallsWorkflow() {
		// A sub-workflow may do anything, so the call counts as a write.
		says := "Call the workflow " + sent.Get("workflowId").Text()
		s.record(at.effect(Effect{Says: says, Values: sent, Writes: true, Item: index}))
	}
	question = jsontree.NewObject().Set("type", jsontree.NewString(n.Type())).Set("sent", sent).Set("account", n.account())
	// A plain request is here only because it failed, which its parameters explain. Other nodes' code is unknown.
	if !n.GivesPlainBody() {
		question.Set("version", n.JSON().Get("typeVersion"))
	}
	if logic := at.unrunLogic(0); logic.Len() > 0 {
		question.Set("logic", logic)
		if n.holdsLogic() || readsInput().MatchString(logic.String()) {
			question.Set("input", input)
		}
	}
	return sent, question
}

// holdsLogic reports whether an outside node's own code or workings decide what it gives.
func (n *node) holdsLogic() bool { return n.how == nodefacts.CannotRun || len(n.Programs()) > 0 }

// unrunLogic lists the settings of what does not run when a node is answered from a tape: its code, and its sub-nodes.
func (at place) unrunLogic(depth int) *jsontree.Value {
	all := jsontree.NewArray()
	if at.node.holdsLogic() || depth > 0 {
		all.Append(at.node.settings())
	}
	for _, linked := range at.node.SubNodes {
		if !linked.Disabled() && depth < maxDepth {
			all.Append(place{at.scope, at.byName[linked.Name()]}.unrunLogic(depth + 1).Items()...)
		}
	}
	return all
}

// settings are a node's parameters as n8n sees them, which are the same whether or not the defaults are written out.
func (n *node) settings() *jsontree.Value {
	settings := jsontree.NewObject().Set("type", jsontree.NewString(n.Type())).Set("account", n.account())
	if n.Config == nil {
		return settings.Set("parameters", n.Parameters())
	}
	parameters := jsontree.NewObject()
	for _, param := range n.Config.Root.Params {
		parameters.Set(param.Name, param.Value)
	}
	return settings.Set("parameters", parameters)
}

// gapNames lists the nodes that got made-up data.
func (b *playback) gapNames() []string { return slices.Sorted(maps.Keys(b.gaps)) }
