package gate

import (
	"context"
	"errors"
	"net/http"

	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/control/access"
	"github.com/sluice-mcp/sluice/internal/control/operation"
	"github.com/sluice-mcp/sluice/internal/control/policy"
	"github.com/sluice-mcp/sluice/internal/outside/n8n"
	"github.com/sluice-mcp/sluice/internal/outside/store"
)

// Action is what a plan sends, and the code that sends it. Its exported fields are stored, encrypted, until it has been sent.
type Action interface {
	// Kind names the stored form. A released name never changes.
	Kind() string
	// Current reads the fingerprint that the target has now. An error leaves the operation as it is.
	Current(context.Context, *Attempt) (string, error)
	// Apply sends it, once.
	Apply(context.Context, *Attempt) Outcome
	// Reconcile finds out, by reading alone, what became of the action: just after it was sent, and later if that is unknown.
	Reconcile(context.Context, *Attempt) (*operation.Evidence, error)
}

// Beginner is an action that stores something in the transaction that marks it as being sent.
type Beginner interface {
	Begin(tx *store.Tx, op *operation.Operation) error
}

// Scoped is an action that names the scopes which the API key needs to send it.
type Scoped interface {
	Scopes() []string
}

// Explainer is an action whose fingerprint covers more than its target.
type Explainer interface {
	// Outdated says in a clause why the current fingerprint is not the planned one. It is "" if the target itself has changed.
	Outdated(planned, current string) string
}

// Kind registers one type of Action with the gate.
type Kind struct {
	// Blank makes an empty action, into which the gate reads a stored one.
	Blank func() Action
	// Does lists the actions that a plan of this kind may have as its first step.
	Does []policy.Action
}

// Attempt is what an action works with.
type Attempt struct {
	access.Call
	// N8N reads without the caller's scope. The plan was judged against that, and an outcome must be read whoever asks.
	N8N       *n8n.Reader
	Store     *store.Store
	Operation *operation.Operation
	// Writer is set only for Apply, and stops working when Apply returns.
	Writer *n8n.Writer
	// Abandoned is closed when the caller no longer waits. Apply's own context lasts, so that a write is seen through.
	Abandoned <-chan struct{}
}

func (g *Gate) attempt(call access.Call, db *store.Store, op *operation.Operation) *Attempt {
	return &Attempt{Call: call, N8N: g.options.Reader, Store: db, Operation: op}
}

// Outcome is how an action ended.
type Outcome struct {
	// Result may also be set with Err, to keep what a failed run answered.
	Result *operation.Result
	// Err is nil for a success.
	Err error
	// Unknown says that the action may have taken effect in spite of Err.
	Unknown bool
	// Record, if set, stores something in the transaction that records the end.
	Record func(*store.Tx) error
}

// Failed is the outcome of an action that certainly did not take effect.
func Failed(err error) Outcome { return Outcome{Err: err} }

// Answered is the outcome of a request whose answer is itself the evidence, because only n8n could have given it.
// It is unknown if the error leaves open whether n8n acted. Any other request ends with Confirm.
func Answered(result *operation.Result, err error) Outcome {
	if err != nil {
		return Outcome{Err: err, Unknown: Uncertain(err)}
	}
	return Outcome{Result: result}
}

func (o Outcome) state() operation.State {
	switch {
	case o.Err == nil && o.Result.Unfinished():
		return operation.Unknown
	case o.Err == nil:
		return operation.Succeeded
	case o.Unknown:
		return operation.Unknown
	default:
		return operation.Failed
	}
}

// Uncertain reports whether n8n may have acted on a write that failed so.
func Uncertain(err error) bool {
	return !refused(err) && (problem.Is(err, problem.NoResponse) || problem.Is(err, problem.BadResponse))
}

// refused reports whether n8n gave its last word. After any other failure the write may still be under way.
func refused(err error) bool {
	status, ok := errors.AsType[*n8n.StatusError](err)
	return n8n.NeverSent(err) || ok && status.Status <= http.StatusInternalServerError && status.Status >= http.StatusMultipleChoices
}
