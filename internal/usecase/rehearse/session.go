package rehearse

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/sluice-mcp/sluice/internal/analysis/diagnose"
	"github.com/sluice-mcp/sluice/internal/analysis/sample"
	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/lazy"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/format/scenario"
	"github.com/sluice-mcp/sluice/internal/model/catalog"
	"github.com/sluice-mcp/sluice/internal/model/nodefacts"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
	"github.com/sluice-mcp/sluice/internal/outside/engine"
)

const (
	// maxDepth bounds sub-workflows within sub-workflows, and maxScopes all their runs.
	maxDepth  = 20
	maxScopes = 2000
	// maxRepeats is how often one node may get the same made-up answer to the same question, and maxMadeUp how often to any.
	// Past them, a loop is waiting for something that made-up data will never say.
	maxRepeats = 12
	maxMadeUp  = 1000
)

// session is one rehearsal under way. It answers the host's questions, and keeps what they showed.
type session struct {
	ctx      context.Context
	stage    *Stage
	catalog  *catalog.Catalog
	subject  Subject
	scenario scenario.Scenario
	engine   engine.Info
	// oneOfMany is set for a derived scenario. Many of those are meant to fail, so a failure gets no suggestions.
	oneOfMany bool

	scopes      []*scope
	effects     []Effect
	answers     []answer
	problems    []Problem
	notes       []string
	usedAnswers map[int]bool
	// unanswered names the nodes with a request for which the scenario has no answer.
	unanswered []string
	usedTurns  int
	// turn counts the runs of nodes so far.
	turn int
	// waited is how far waits have moved the clock, in milliseconds.
	waited       float64
	tables       tables
	missingFiles []missingFile
	// madeUpVariables are those of $vars and $env that the workflow reads and the scenario lacks.
	madeUpVariables []string
	// playback is set if the outside nodes answer as they did in a past run.
	playback *playback
	// err is why a question could not be answered.
	err error
}

// scope is one run of one workflow: the subject's, or a sub-workflow's.
type scope struct {
	*plan
	id    int
	start *node
	pins  map[string]scenario.Pin
	// caller is nil for the subject.
	caller *place
	depth  int
	// callees are the runs of sub-workflows that it started.
	callees []*scope

	// sampled are the nodes that were given made-up output, and skipped those that could not run, with the reason.
	sampled map[string]bool
	skipped map[string]string
	// asked counts the questions about each node, and repeats those that got a made-up answer, by node and content.
	asked   map[string]int
	repeats map[[2]string]repeat
	ran
}

// ran is what the host reports of one scope.
type ran struct {
	Scope    int             `json:"scope"`
	Data     *jsontree.Value `json:"data"`
	Response *jsontree.Value `json:"response"`
	Oddities []oddity        `json:"oddities"`
	// Evaluated counts evaluations by node and expression.
	Evaluated map[string]map[string]int `json:"evaluated"`
}

// place is a node in one scope.
type place struct {
	*scope
	node *node
}

func (s *session) enter(p *plan, caller *place) *scope {
	sc := &scope{
		plan: p, id: len(s.scopes), caller: caller,
		sampled: map[string]bool{}, skipped: map[string]string{}, asked: map[string]int{}, repeats: map[[2]string]repeat{},
	}
	sc.pins = map[string]scenario.Pin{}
	for _, n := range p.nodes {
		// A workflow that calls itself gets its items from its caller, and not from its trigger's pin.
		if pin, pinned := s.scenario.Pins[s.stage.keyOf(p, n)]; pinned && (caller == nil || !n.IsTrigger()) {
			sc.pins[n.Name()] = pin
		}
	}
	if caller != nil {
		sc.depth = caller.depth + 1
		caller.callees = append(caller.callees, sc)
	}
	s.scopes = append(s.scopes, sc)
	return sc
}

// scope takes any number, as the host may have been taken over by the workflow.
func (s *session) scope(id int) *scope { return s.scopes[min(max(id, 0), len(s.scopes)-1)] }

func (s *session) now() time.Time {
	if s.scenario.Now.IsZero() {
		s.scenario.Now = time.Now()
	}
	return s.scenario.Now
}

func (s *session) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(s.notes, note) {
		s.notes = append(s.notes, note)
	}
}

// reply is an answer to the host. Each kind of question uses a few of the fields.
type reply struct {
	// Stop ends the rehearsal, and Error fails the node.
	Stop  string `json:"stop,omitzero"`
	Error string `json:"error,omitzero"`

	Outputs scenario.Run `json:"outputs,omitzero"`
	// Whole says that Outputs include the error output.
	Whole bool `json:"whole,omitzero"`

	Plan        *hostPlan `json:"plan,omitzero"`
	LastRunOnly bool      `json:"lastRunOnly,omitzero"`

	Status  int               `json:"status,omitzero"`
	Headers map[string]string `json:"headers"`
	Body    []byte            `json:"body"`
	Fail    string            `json:"fail,omitzero"`

	Text      string     `json:"text,omitzero"`
	ToolCalls []toolCall `json:"toolCalls,omitzero"`
}

// stuck is the Stop of a run that goes round on made-up data.
const stuck = "stuck"

// answer replies to one question of the host's. It never fails, as the host waits for a line.
func (s *session) answer(question []byte) []byte {
	given, err := s.answerTo(question)
	if err == nil {
		var encoded []byte
		encoded, err = jsontree.Marshal(given)
		if err == nil {
			return encoded
		}
	}
	s.err = cmp.Or(s.err, err)
	return []byte(`{"stop":"fault"}`)
}

func (s *session) answerTo(question []byte) (any, error) {
	q, err := jsontree.Parse(question)
	if err != nil {
		return nil, err
	}
	s.turn, _ = q.Get("turn").Int()
	s.waited, _ = q.Get("waited").Float()
	id, _ := q.Get("scope").Int()
	at := place{scope: s.scope(id)}
	at.node = at.byName[q.Get("node").Str()]
	if at.node == nil {
		return nil, problem.New(problem.Internal, "the engine asked about a node that the workflow does not have")
	}
	switch q.Get("ask").Str() {
	case "description":
		return s.description(at.node)
	case "output":
		return s.output(at, q.Get("items").Items())
	case "http":
		return s.request(at, q), nil
	case "model":
		return s.prompt(at, q), nil
	case "workflow":
		return s.subWorkflow(at, q)
	}
	// The rest is a sub-node that has been supplied.
	at.asked[at.node.Name()]++
	if why := s.cannotRun(at.node); why != "" {
		at.skipped[at.node.Name()] = why
	}
	return reply{}, nil
}

// makeUp notes that a node gets a made-up answer to a question, and reports whether that may go on.
func (s *session) makeUp(at place, question string) (goOn bool) {
	name := at.node.Name()
	at.sampled[name] = true
	same := at.repeats[[2]string{name, question}].in(s.turn)
	all := at.repeats[[2]string{name}].in(s.turn)
	at.repeats[[2]string{name, question}] = same
	at.repeats[[2]string{name}] = all
	return same.runs <= maxRepeats && all.runs <= maxMadeUp
}

// repeat counts the runs of a node in which something was asked. In one run a node may well ask the same for many items.
type repeat struct{ runs, lastTurn int }

func (r repeat) in(turn int) repeat {
	if turn != r.lastTurn {
		r.runs++
	}
	r.lastTurn = turn
	return r
}

// description is n8n's own for a known type. For any other it has just the ports that the node's links use.
func (s *session) description(n *node) (*jsontree.Value, error) {
	if n.Config != nil {
		raw, err := s.catalog.Type(n.Type()).Raw(n.Config.Version)
		// n8n makes a tool of a node only if its outputs are spelled this way.
		if err == nil && raw.Get("outputs").At(0).Get("type").Str() == n.supplies && n.supplies != "" {
			raw = raw.Pick(raw.Keys()...).Set("outputs", jsontree.NewArray(jsontree.NewString(n.supplies)))
		}
		return raw, err
	}
	outputs := slices.Repeat([]string{workflow.Main}, max(n.outputs, 1))
	if n.supplies != "" {
		outputs = []string{n.supplies}
	}
	description, err := jsontree.From(map[string][]string{"properties": {}, "group": {}, "outputs": outputs, "inputs": append([]string{workflow.Main}, n.takes...)})
	return description.Set("name", jsontree.NewString("unknown")).Set("description", jsontree.NewString("A tool")), err
}

// subWorkflow plans the workflow that a node calls. One that is not to be had gives a sample.
func (s *session) subWorkflow(at place, q *jsontree.Value) (r reply, err error) {
	var callee *plan
	if inline := q.Get("workflow"); inline.Is(jsontree.Object) {
		var wf *workflow.Workflow
		wf, err = workflow.From(inline)
		if err == nil {
			callee, err = newPlan(s.catalog, wf)
		}
	} else if id := q.Get("id").Text(); id != "" {
		callee, err = s.stage.findPlan(s.ctx, id)
	}
	if problem.Is(err, problem.InvalidArguments) {
		return reply{Error: err.Error()}, nil
	}
	switch {
	case err != nil:
		return r, err
	case at.depth >= maxDepth || len(s.scopes) >= maxScopes:
		return reply{Stop: "calls"}, nil
	case callee == nil:
		at.skipped[at.node.Name()] = "its sub-workflow is not at hand"
		s.record(at.effect(Effect{Says: "Call the workflow " + q.Get("id").Text(), Values: jsontree.NewArray(diagnose.Values(q.Get("items").Items())...)}))
		if !s.makeUp(at, q.Get("items").String()) {
			return reply{Stop: stuck}, nil
		}
		item := s.sampleItem(at, nil)
		s.noteAnswer(at, answer{kind: itemAnswer, items: []*jsontree.Value{item}, madeUp: true})
		return reply{Outputs: scenario.Run{{item}}}, nil
	}
	sc := s.enter(callee, &at)
	for _, n := range callee.nodes {
		if n.Entrance() == nodefacts.SubWorkflow || sc.start == nil && n.Entrance() == nodefacts.Manual {
			sc.start = n
		}
	}
	if sc.start == nil {
		return reply{Error: "The sub-workflow has no trigger at which a call can start it"}, nil
	}
	// Before version 1.2 of its trigger, n8n returns only the last run of a sub-workflow's last node.
	version, _ := sc.start.Version()
	return reply{Plan: new(s.hostPlan(sc)), LastRunOnly: version < 1.2 || sc.start.Value("returnOutput").Str() == "lastRunOnly"}, nil
}

var variableName = lazy.Regexp(`(\$vars|\$env)(?:\.(\w+)|\[['"](\w+)['"]\])`)

// variables adds to the given values of $vars or $env a made-up one for each other that the workflows read.
func (s *session) variables(kind string, given map[string]string) map[string]string {
	all := map[string]string{}
	for _, p := range s.stage.known {
		for _, n := range p.nodes {
			for _, script := range n.Scripts {
				for _, m := range variableName().FindAllStringSubmatch(script.Code, -1) {
					name := m[2] + m[3]
					if _, isGiven := given[name]; m[1] == kind && !isGiven && all[name] == "" {
						all[name] = sample.Value(name, jsontree.String).Str()
						s.madeUpVariables = append(s.madeUpVariables, m[0])
					}
				}
			}
		}
	}
	maps.Copy(all, given)
	return all
}
