package gate

import (
	"context"
	"fmt"

	"github.com/sluice-mcp/sluice/internal/jsontree"
	"github.com/sluice-mcp/sluice/internal/n8n"
	"github.com/sluice-mcp/sluice/internal/policy"
	"github.com/sluice-mcp/sluice/internal/reach"
	"github.com/sluice-mcp/sluice/internal/store"
)

// Plan is exactly what will be sent, what it was made from, and what a person needs to judge it.
type Plan struct {
	Target Target `json:"target"`
	// Steps are the things that it does. Each is judged on its own, and the strictest verdict counts.
	Steps []Step `json:"steps"`
	// Summary is one plain sentence. Names in it are quoted with %q.
	Summary string `json:"summary"`
	// Fingerprint is what Action.Current gave when the plan was made.
	Fingerprint string `json:"fingerprint,omitzero"`
	// Version identifies the content that goes live or runs, for an approval that stands for "this version".
	Version string `json:"version,omitzero"`
	// Workflows are what rules see of the workflow concerned: as it is and, if the plan renames or retags it, as it will be.
	Workflows []policy.Workflow `json:"workflows,omitzero"`
	// Sways says how the plan changes what a rule goes by. A person is then asked, whatever the rules allow.
	Sways string `json:"sways,omitzero"`
	// Exclusive plans take turns on their target.
	Exclusive bool `json:"exclusive,omitzero"`
	// Terms are set for a run of a registered workflow.
	Terms *Terms `json:"terms,omitzero"`

	Action Action `json:"-"`
	// Review is called only if a person is asked. It may be nil.
	Review func(context.Context) (*Review, error) `json:"-"`
}

// Target is what a plan acts on. One that is yet to be created has no ID.
type Target struct {
	Type string `json:"type"`
	ID   string `json:"id,omitzero"`
	Name string `json:"name,omitzero"`
}

// WorkflowTarget is the Type of a workflow.
const WorkflowTarget = "workflow"

func (t Target) key() string { return t.Type + " " + t.ID }

// Step is one thing that a plan does.
type Step struct {
	// Action is one of policy.Actions.
	Action string        `json:"action"`
	Effect policy.Effect `json:"effect"`
	// Object tells steps of one action apart where an approval of one must not stand for another.
	Object string `json:"object,omitzero"`
	// Why says what makes the effect more than a draft.
	Why string `json:"why,omitzero"`
	// Reach is the workflow's afterwards, and Added the part of it that is new.
	Reach *reach.Reach `json:"reach,omitzero"`
	Added *reach.Reach `json:"added,omitzero"`
	// Tests is the state of the tests of a version that goes live.
	Tests string `json:"tests,omitzero"`
}

// Effect is the strongest of the steps'.
func (p *Plan) Effect() (effect policy.Effect) {
	for _, step := range p.Steps {
		effect = max(effect, step.Effect)
	}
	return effect
}

// Reach is that of the workflow afterwards, or nil.
func (p *Plan) Reach() (r *reach.Reach) {
	for _, step := range p.Steps {
		if step.Reach != nil {
			r = step.Reach
		}
	}
	return r
}

// Action is the payload of a plan and the code that sends it. Its exported fields are stored, encrypted, until it is sent.
type Action interface {
	// Kind names the stored form.
	Kind() string
	// Current reads the fingerprint that the target has now. An error leaves the operation as it is.
	Current(context.Context, *Turn) (string, error)
	// Apply sends the payload, once. The outcome counts as unknown if it returns an error for which Turn.Unknown
	// is set or that leaves open whether n8n acted.
	Apply(context.Context, *Turn) (*Result, error)
}

// Beginner is an action that stores something in the transaction that marks it as being sent.
type Beginner interface {
	Begin(tx *store.Tx, op *Operation) error
}

// Reconciler is an action that can find out afterwards what became of it. It is given no Writer.
type Reconciler interface {
	Reconcile(context.Context, *Turn) (*Evidence, error)
}

// Turn is what an action works with.
type Turn struct {
	Request
	Reader    *n8n.Reader
	Store     *store.Store
	Operation *Operation
	// Writer is set only for Apply.
	Writer *n8n.Writer
	// Abandoned is closed when the caller no longer waits. Apply's own context lasts, so that a write is seen through.
	Abandoned <-chan struct{}
	// Unknown, if an action sets it, says whether the outcome of its failure is unknown.
	Unknown *bool

	gate  *Gate
	after []func(*store.Tx) error
}

// Then stores something in the transaction that records the end.
func (t *Turn) Then(change func(*store.Tx) error) { t.after = append(t.after, change) }

// Result says what an operation did.
type Result struct {
	Message  string          `json:"message"`
	Data     *jsontree.Value `json:"data,omitzero"`
	Warnings []string        `json:"warnings,omitzero"`
}

// NewResult makes a result of data that encodes as JSON.
func NewResult(data any, format string, args ...any) (*Result, error) {
	tree, err := jsontree.From(data)
	return &Result{Message: fmt.Sprintf(format, args...), Data: tree}, err
}
