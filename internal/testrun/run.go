package testrun

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/sluice-mcp/sluice/internal/gate"
	"github.com/sluice-mcp/sluice/internal/jsontree"
	"github.com/sluice-mcp/sluice/internal/n8n"
	"github.com/sluice-mcp/sluice/internal/policy"
	"github.com/sluice-mcp/sluice/internal/problem"
	"github.com/sluice-mcp/sluice/internal/reach"
	"github.com/sluice-mcp/sluice/internal/redact"
	"github.com/sluice-mcp/sluice/internal/workflow"
)

// callPatience is how long a call without a timeout waits. Hosts commonly cancel at a minute, which would stop the run.
const callPatience = 45 * time.Second

// Ran is the answer to a real run.
type Ran struct {
	Success bool `json:"success"`
	*gate.Result
}

// realRun is what the actions that run a workflow for real have in common.
type realRun struct {
	WorkflowID string `json:"workflowId"`
	Trigger    string `json:"trigger"`
	TimeoutMS  int    `json:"timeoutMs,omitzero"`
	Detach     bool   `json:"detach,omitzero"`

	service *Service
	// version is what runs, as it was last read.
	version *workflow.Workflow
}

func (s *Service) newRealRun(version *workflow.Workflow, d door, r Request) realRun {
	return realRun{
		WorkflowID: version.ID(), Trigger: d.Name(), TimeoutMS: r.Timeout,
		Detach: r.WaitForResponse != nil && !*r.WaitForResponse, service: s, version: version,
	}
}

// runFingerprint covers what runs and what rules know it by. It leaves out static data, which every run may change.
func runFingerprint(version *workflow.Workflow) string {
	if version == nil {
		return "unpublished"
	}
	content, _ := workflow.From(version.JSON().Pick("name", "nodes", "connections", "settings")) // it is as much a workflow as version
	return fmt.Sprintf("%s %t %q", content.Revision(), version.Archived(), slices.Sorted(slices.Values(version.TagNames())))
}

func (a *realRun) needCatalog(ctx context.Context, t *gate.Turn) (err error) {
	if t.Catalog == nil {
		t.Catalog, err = a.service.Catalog(ctx)
	}
	return err
}

func (a *realRun) pace(w *watch) *watch {
	w.limit, w.stops, w.detach = cmp.Or(time.Duration(a.TimeoutMS)*time.Millisecond, callPatience), a.TimeoutMS > 0 && !a.Detach, a.Detach
	return w
}

// submit puts the run to the gate. which is "published version" or "draft".
func (a *realRun) submit(ctx context.Context, call gate.Request, action gate.Action, which string, review gate.Review) (*Ran, error) {
	if redact.HasPlaceholder(review.Arguments) {
		return nil, problem.New(problem.SecretMisplaced, "nothing was run: the data or headers hold a placeholder for a hidden secret, which would be sent as it is")
	}
	touches, err := reach.Of(call.Catalog, a.version)
	if err != nil {
		return nil, err
	}
	fingerprint := runFingerprint(a.version)
	result, err := a.service.Gate.Do(ctx, call, &gate.Plan{
		Target:      gate.Target{Type: gate.WorkflowTarget, ID: a.WorkflowID, Name: a.version.Name()},
		Steps:       []gate.Step{{Action: "run", Effect: policy.Run, Object: which, Why: "it runs for real, with its side effects", Reach: touches, Added: &reach.Reach{}}},
		Summary:     fmt.Sprintf("Run the %s of %q for real, from %q.", which, a.version.Name(), a.Trigger),
		Fingerprint: fingerprint, Version: fingerprint, Workflows: []policy.Workflow{gate.Identify(a.version)}, Action: action,
		Review: func(context.Context) (*gate.Review, error) {
			review.Reach, review.After = touches.Lines(), call.Veil.Workflow(a.version).JSON().Pick("name", "nodes", "connections")
			if a.TimeoutMS > 0 && !a.Detach {
				review.Facts = append(review.Facts, fmt.Sprintf("If it is still running after %d ms, it is stopped wherever it has got to.", a.TimeoutMS))
			}
			return &review, nil
		},
	})
	if err != nil {
		return nil, err
	}
	return &Ran{true, result}, nil
}

// runPublished starts the published version at its webhook, form or chat.
func (s *Service) runPublished(ctx context.Context, call gate.Request, r Request) (*Ran, error) {
	const others = "Use method pinned to test the draft without side effects, or direct to run it for real."
	wf, err := s.Gate.Workflow(ctx, call, r.WorkflowID)
	if err != nil {
		return nil, err
	}
	live := wf.PublishedView()
	if live == nil {
		return nil, problem.New(problem.InvalidArguments, "nothing was run: the workflow is not published").WithHint(others)
	}
	doors, err := doorsOf(call.Catalog, live)
	if err != nil {
		return nil, err
	}
	if doors = slices.DeleteFunc(doors, func(d door) bool { return d.kind == "" }); len(doors) == 0 {
		return nil, problem.New(problem.InvalidArguments, "nothing was run: the published version has no webhook, form or chat trigger").WithHint(others)
	}
	d, err := pickDoor(doors, r)
	if err != nil {
		return nil, err
	}
	if r.Message != "" && d.kind != viaChat {
		return nil, problem.New(problem.InvalidArguments, "message is for a chat, and %q is a %s", d.Name(), d.kind).WithHint("Pass data instead.")
	}
	action := &publishedRun{realRun: s.newRealRun(live, d, r), Via: d.kind}
	if action.Call, err = d.request(r); err != nil {
		return nil, err
	}
	facts := []string{fmt.Sprintf("It sends %s to %q, where the published version %s runs.", action.Call.Method, s.Reader.BaseURL()+action.Call.Path, live.VersionID())}
	if action.Ahead = wf.State() == workflow.Ahead; action.Ahead {
		facts = append(facts, "The draft has later edits, which do not run.")
	}
	shown, err := jsontree.From(Request{Data: r.Data, Message: r.Message, SessionID: r.SessionID, Headers: r.Headers, WebhookPath: r.WebhookPath})
	if err != nil {
		return nil, err
	}
	shown.Delete("workflowId")
	return action.submit(ctx, call, action, "published version", gate.Review{Facts: facts, Arguments: shown})
}

// publishedRun is one request to a trigger in production.
type publishedRun struct {
	realRun
	Via   string   `json:"via"`
	Call  n8n.Call `json:"call"`
	Ahead bool     `json:"ahead,omitzero"`
}

func (*publishedRun) Kind() string { return "run" }

func (a *publishedRun) Current(ctx context.Context, t *gate.Turn) (string, error) {
	wf, err := t.Reader.Workflow(ctx, a.WorkflowID)
	if err != nil {
		return "", err
	}
	a.version = wf.PublishedView()
	return runFingerprint(a.version), nil
}

func (a *publishedRun) Apply(ctx context.Context, t *gate.Turn) (*gate.Result, error) {
	t.Unknown = new(false)
	if err := a.needCatalog(ctx, t); err != nil {
		return nil, err
	}
	newest, err := t.Reader.NewestExecution(ctx, a.WorkflowID)
	if err != nil {
		return nil, problem.New(problem.From(err).Code, "nothing was run, as its outcome could not have been read: %w", err).WithHint("%s", problem.From(err).Hint)
	}
	search := n8n.Search{WorkflowID: a.WorkflowID, Marker: n8n.Marker(t.Operation.ID), After: newest}
	call, session := marked(a.Call, a.Via, search.Marker)
	w := a.pace(&watch{search: search, send: func(ctx context.Context) (*n8n.Reply, error) { return t.Writer.Trigger(ctx, call, maxTimeout) }})
	a.service.follow(ctx, t, w)

	v := verdict{watch: w, settings: a.version.Settings(), outcome: RunOutcome{SessionID: session}}
	if ran := w.execution; ran != nil && ran.WorkflowVersionID != "" && ran.WorkflowVersionID != a.version.VersionID() {
		v.warnings = append(v.warnings, fmt.Sprintf("n8n ran version %s, not %s. A publish takes a moment to come into force.", ran.WorkflowVersionID, a.version.VersionID()))
	}
	if a.Ahead {
		v.warnings = append(v.warnings, "This ran the published version. The draft has later edits: method pinned or direct runs those.")
	}
	return a.service.conclude(ctx, t, v)
}

// Reconcile looks for the execution that carries the operation's marker.
func (a *publishedRun) Reconcile(ctx context.Context, t *gate.Turn) (*gate.Evidence, error) {
	return a.evidence(ctx, t, n8n.Search{WorkflowID: a.WorkflowID, Marker: n8n.Marker(t.Operation.ID), Around: t.Operation.StartedAt})
}

func (a *realRun) evidence(ctx context.Context, t *gate.Turn, search n8n.Search) (*gate.Evidence, error) {
	id, err := a.service.finder.Find(ctx, t.Reader, search)
	if id == "" {
		return &gate.Evidence{Outcome: gate.OutcomeUnknown, Detail: "n8n shows no execution of this request. It may not have arrived, or n8n did not save it."}, err
	}
	execution, err := t.Reader.Execution(ctx, id, false)
	if err != nil {
		return nil, err
	}
	evidence := &gate.Evidence{Outcome: gate.OutcomeUnknown, ExecutionID: id, Detail: fmt.Sprintf("It started execution %s, whose status is %s.", id, execution.Status)}
	switch execution.Status {
	case "success":
		evidence.Outcome = gate.OutcomeSucceeded
	case "error", "crashed", "canceled":
		evidence.Outcome = gate.OutcomeFailed
	}
	return evidence, nil
}
