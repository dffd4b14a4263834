package gate

import (
	"context"
	"flag"
	"fmt"
	"log/slog"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/sluice-mcp/sluice/internal/n8n"
	"github.com/sluice-mcp/sluice/internal/policy"
	"github.com/sluice-mcp/sluice/internal/problem"
	"github.com/sluice-mcp/sluice/internal/redact"
	"github.com/sluice-mcp/sluice/internal/store"
	"github.com/sluice-mcp/sluice/internal/testkit/n8nfake"
)

// scripted is an action that ends as its model is told to, and counts how often it is sent.
type scripted struct {
	Name  string `json:"name"`
	model *model
}

func (*scripted) Kind() string { return "scripted" }

func (*scripted) Current(context.Context, *Turn) (string, error) { return "", nil }

func (a *scripted) Apply(_ context.Context, t *Turn) (*Result, error) {
	if a.model.sent[t.Operation.ID]++; a.model.end == Succeeded {
		return &Result{}, nil
	}
	t.Unknown = new(a.model.end == Unknown)
	return nil, problem.New(problem.OperationFailed, "as scripted")
}

// modelled is what the model expects of one operation.
type modelled struct {
	id, arguments string
	state         State
	sent          int
}

// model is the state machine written a second time, for one entry that runs one at a time.
type model struct {
	gate    *Gate
	request Request
	entry   string
	ops     []*modelled
	keys    map[string]*modelled
	sent    map[string]int
	end     State
}

const modelPerMinute = 8

func (m *model) pick(t *rapid.T) *modelled {
	if len(m.ops) == 0 {
		t.Skip("there is no operation yet")
	}
	return m.ops[rapid.IntRange(0, len(m.ops)-1).Draw(t, "operation")]
}

func wantCode(t *rapid.T, err error, want problem.Code) {
	if want == "" && err != nil || want != "" && !problem.Is(err, want) {
		t.Fatalf("got the error %v, want the code %q", err, want)
	}
}

func (m *model) prepare(t *rapid.T, parent *modelled) {
	next := &modelled{
		arguments: rapid.SampledFrom([]string{"a", "b"}).Draw(t, "arguments"),
		state:     rapid.SampledFrom([]State{Approved, PendingApproval, Approved, Invalid, Blocked}).Draw(t, "state"),
	}
	p := Proposal{Key: rapid.SampledFrom([]string{"", "", "k"}).Draw(t, "key"), Plan: &Plan{
		Target: Target{Type: EntryTarget, ID: m.entry}, Steps: []Step{{Action: "run", Effect: policy.Run}}, Version: next.arguments, Action: &scripted{model: m},
		Terms: &Terms{Verdict: policy.Allow, ApprovalSeconds: 600, ExecutionSeconds: 600, PerMinute: modelPerMinute, Concurrent: 1},
	}}
	switch next.state {
	case PendingApproval:
		p.Plan.Terms.Verdict = policy.Ask
	case Invalid:
		p.Invalid = problem.New(problem.InvalidArguments, "unfit")
	case Blocked:
		p.Blocked = problem.New(problem.Denied, "unfit")
	default:
	}
	key := p.Key
	if parent != nil {
		p.Parent, _ = m.gate.Desk.Operation(t.Context(), parent.id)
		key += parent.id
	}
	op, replayed, err := m.gate.Prepare(t.Context(), m.request, p)
	switch earlier := m.keys[key]; {
	case parent != nil && !map[State]bool{Failed: true, Unknown: true, Blocked: true, Expired: true, Rejected: true}[parent.state]:
		wantCode(t, err, problem.RetryNotApplicable)
	case earlier != nil && earlier.arguments != next.arguments:
		wantCode(t, err, problem.IdempotencyConflict)
	case earlier != nil:
		if wantCode(t, err, ""); !replayed || op.ID != earlier.id {
			t.Fatalf("the key gave %s, want a replay of %s", op.ID, earlier.id)
		}
	case len(m.ops) >= modelPerMinute:
		wantCode(t, err, problem.RateLimited)
	default:
		wantCode(t, err, "")
		if next.id, m.ops = op.ID, append(m.ops, next); p.Key != "" {
			m.keys[key] = next
		}
	}
}

func (m *model) decide(t *rapid.T) {
	op, approved := m.pick(t), rapid.Bool().Draw(t, "approved")
	_, err := m.gate.Desk.Decide(t.Context(), op.id, Decision{Approved: approved, By: "person", Via: ViaTerminal})
	if op.state != PendingApproval {
		wantCode(t, err, problem.ApprovalNotPending)
		return
	}
	wantCode(t, err, "")
	op.state = map[bool]State{true: Approved, false: Rejected}[approved]
}

func (m *model) cancel(t *rapid.T) {
	op, want := m.pick(t), problem.InvalidTransition
	if op.state == PendingApproval || op.state == Approved {
		op.state, want = Canceled, ""
	}
	_, err := m.gate.Cancel(t.Context(), m.request, op.id)
	wantCode(t, err, want)
}

func (m *model) busy() bool {
	for _, op := range m.ops {
		if op.state == Executing {
			return true
		}
	}
	return false
}

func (m *model) execute(t *rapid.T) {
	op := m.pick(t)
	m.end = rapid.SampledFrom([]State{Succeeded, Failed, Unknown}).Draw(t, "end")
	want := map[State]problem.Code{
		PendingApproval: problem.ApprovalRequired, Expired: problem.OperationExpired, Canceled: problem.OperationCanceled, Approved: problem.ConcurrencyLimit,
		Invalid: problem.InvalidTransition, Blocked: problem.InvalidTransition, Rejected: problem.InvalidTransition,
		Executing: problem.HandleAlreadyUsed, Succeeded: problem.HandleAlreadyUsed, Failed: problem.HandleAlreadyUsed, Unknown: problem.HandleAlreadyUsed,
	}[op.state]
	if op.state == Approved && !m.busy() {
		if op.state, op.sent, want = m.end, 1, problem.OperationFailed; m.end == Succeeded {
			want = ""
		}
	}
	_, err := m.gate.Execute(t.Context(), m.request, op.id)
	wantCode(t, err, want)
}

// hang starts an operation and leaves it under way.
func (m *model) hang(t *rapid.T) {
	if op := m.pick(t); op.state == Approved && !m.busy() {
		_, err := m.gate.Desk.change(t.Context(), op.id, func(tx *store.Tx, stored *Operation) error { return m.gate.start(tx, m.request, stored, nil) })
		wantCode(t, err, "")
		op.state = Executing
	}
}

// lapse lets an operation's deadlines pass and its process die.
func (m *model) lapse(t *rapid.T) {
	op := m.pick(t)
	_, err := m.gate.Desk.change(t.Context(), op.id, func(tx *store.Tx, stored *Operation) error {
		past := now().Add(-time.Second)
		stored.ApproveBy, stored.ExecuteBy, stored.Owner = past, past, "gone"
		return stored.save(tx, stored.State)
	})
	wantCode(t, err, "")
	if next, moves := map[State]State{PendingApproval: Expired, Approved: Expired, Executing: Unknown}[op.state]; moves {
		op.state = next
	}
}

func (m *model) check(t *rapid.T) {
	for _, op := range m.ops {
		stored, err := m.gate.Operation(t.Context(), m.request, op.id)
		if wantCode(t, err, ""); stored.State != op.state || m.sent[op.id] != op.sent {
			t.Fatalf("%s is %s and was sent %d times, want %s and %d", op.id, stored.State, m.sent[op.id], op.state, op.sent)
		}
	}
}

func TestOperationsFollowTheModelAndAreSentAtMostOnce(t *testing.T) {
	must := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	must(flag.Set("rapid.seed", "6"))
	must(flag.Set("rapid.checks", "30"))
	config := n8nfake.New(t, nil).Config()
	db, err := store.Open(t.Context(), store.Options{Home: t.TempDir()})
	must(err)
	t.Cleanup(func() { must(db.Close()) })
	reader, err := n8n.NewReader(config)
	must(err)
	g, err := New(config, Options{
		Reader: reader, Desk: &Desk{Store: func(context.Context) (*store.Store, error) { return db, nil }}, Mode: policy.Operate, Policy: policy.Default(),
		SwitchedOff: func(_, _ string) bool { return false }, Logger: slog.New(slog.DiscardHandler),
	})
	must(err)
	round := 0
	rapid.Check(t, func(t *rapid.T) {
		round++
		name := fmt.Sprint("round", round)
		m := &model{gate: g, entry: name, request: Request{Actor: name, Veil: redact.NewVeil(nil)}, keys: map[string]*modelled{}, sent: map[string]int{}}
		g.Register(func() Action { return &scripted{model: m} })
		t.Repeat(map[string]func(*rapid.T){
			"prepare": func(t *rapid.T) { m.prepare(t, nil) }, "retry": func(t *rapid.T) { m.prepare(t, m.pick(t)) },
			"decide": m.decide, "cancel": m.cancel, "execute": m.execute, "hang": m.hang, "lapse": m.lapse, "": m.check,
		})
	})
}
