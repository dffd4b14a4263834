package mcpproxy

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/outside/mcpclient"
)

// exchange is one admitted request on one connection.
type exchange struct {
	*visit
	link *link
	// sent is set once the caller's own request may have reached the server.
	sent bool
}

// forward sends a request at most once. It outlasts a caller who leaves, so that the audit row tells how the call
// ended, and a server that hangs is noticed however impatient its callers are.
func (v *visit) forward(caller context.Context, method string, op operation, params *jsontree.Value) (*jsontree.Value, error) {
	passed, err := v.passedHeaders()
	if err != nil {
		return nil, err
	}
	leave, err := v.upstream.enter(caller)
	if err != nil {
		return nil, err
	}
	defer leave()
	if len(passed) > 0 {
		return v.forwardAlone(caller, passed, method, op, params)
	}
	result, stale, err := v.attempt(caller, method, op, params)
	if stale {
		result, _, err = v.attempt(caller, method, op, params)
	}
	return result, err
}

// forwardAlone uses a connection that ends with the request. A server may tie a session to the headers that opened it,
// so one with a caller's headers is never shared, and its failure makes nobody else wait.
func (v *visit) forwardAlone(caller context.Context, passed http.Header, method string, op operation, params *jsontree.Value) (*jsontree.Value, error) {
	u := v.upstream
	l, err := u.dial(passed) //nolint:contextcheck // It must outlast the caller.
	if problem.Is(err, problem.Unauthorized) {
		return nil, v.headersRefused()
	}
	if err != nil {
		return nil, u.unreachable(err)
	}
	defer func() { _ = l.session.Close() }() // the answer stands either way
	ctx, cancel := context.WithTimeout(u.life, u.declared.Timeout)
	defer cancel()
	x := &exchange{visit: v, link: l}
	result, err := x.run(ctx, caller.Err, method, op, params) //nolint:contextcheck // It must outlast the caller.
	if problem.Is(err, problem.Unauthorized) {
		return nil, v.headersRefused()
	}
	if err != nil {
		return nil, x.explain(err, ctx.Err() != nil)
	}
	return result, nil
}

func (v *visit) headersRefused() error {
	return problem.New(problem.Unauthorized, "nothing was done: %s did not let the request in", v.server).WithHint("Check the headers that you pass to it.")
}

// attempt uses one connection. A server may have forgotten a session while nobody used it: stale reports that this
// is why it failed, and that the request never left, so that it can be tried on a new connection.
func (v *visit) attempt(caller context.Context, method string, op operation, params *jsontree.Value) (result *jsontree.Value, stale bool, err error) {
	u := v.upstream
	l, err := u.acquire(caller)
	if err != nil {
		return nil, false, err
	}
	broken := true // unless the request returns, as it does not after a panic
	defer func() { u.release(l, broken) }()
	ctx, cancel := context.WithTimeout(u.life, u.declared.Timeout)
	defer cancel()
	x := &exchange{visit: v, link: l}
	result, err = x.run(ctx, caller.Err, method, op, params) //nolint:contextcheck // It must outlast the caller.
	hung := err != nil && ctx.Err() != nil
	ended := mcpclient.NeverSent(err) && !leavesLinkSound(err) || l.ended()
	broken = hung || ended
	if err == nil {
		return result, false, nil
	}
	stale = ended && !hung && !x.sent && !problem.Is(err, problem.TooLarge)
	return nil, stale, x.explain(err, hung)
}

// leavesLinkSound reports whether a request was held back for a reason that a new connection would not cure.
func leavesLinkSound(err error) bool {
	return problem.Is(err, problem.SignInRequired) || problem.Is(err, problem.InvalidArguments)
}

func (x *exchange) run(ctx context.Context, callerLeft func() error, method string, op operation, params *jsontree.Value) (*jsontree.Value, error) {
	if op.list != "" {
		result, err := x.list(ctx, method, op.list)
		x.link.keys.hideIn(result)
		return result, err
	}
	var tool, result *jsontree.Value
	var err error
	if method == callTool {
		tool, err = x.checkTool(ctx, params)
		if err != nil {
			return nil, err
		}
	}
	if callerLeft() != nil {
		return nil, refusal{errLeft()}
	}
	if method == callTool {
		result, err = x.link.session.CallTool(ctx, tool, outgoing(params))
	} else {
		result, err = x.link.session.Request(ctx, method, outgoing(params))
	}
	x.sent = !mcpclient.NeverSent(err)
	switch kind := result.Get("resultType").Str(); {
	case err != nil:
		return nil, err
	case !result.Is(jsontree.Object):
		return nil, refusal{problem.New(problem.BadResponse, "%s answered with %s where a result belongs", x.server, result.Kind())}
	case kind != "" && kind != "complete":
		return nil, refusal{problem.New(problem.BadResponse, "%s wants further input, which the gateway cannot ask for", x.server)}
	case result.Get("isError").True():
		x.link.secrets.hideIn(result)
	default:
		x.link.keys.hideIn(result)
	}
	return result, nil
}

// outgoing drops what belongs to the caller's own connection.
func outgoing(params *jsontree.Value) *jsontree.Value {
	out, meta := params.Pick(params.Keys()...), jsontree.NewObject()
	for key, value := range params.Get("_meta").Members() {
		if key != "progressToken" && !strings.HasPrefix(key, metaPrefix) {
			meta.Set(key, value)
		}
	}
	if meta.Len() == 0 {
		meta = nil
	}
	return out.Set("_meta", meta)
}

// refusal is an error that is already in the caller's terms.
type refusal struct{ error }

func errLeft() error {
	return problem.New(problem.OperationCanceled, "nothing was sent: the caller has left")
}

// explain says whether the request may have had its effect.
func (x *exchange) explain(err error, hung bool) error {
	if r, ok := errors.AsType[refusal](err); ok {
		return r.error
	}
	if leavesLinkSound(err) {
		return err
	}
	hide := x.link.secrets
	if rpc, ok := errors.AsType[*mcpclient.RPCError](err); ok {
		hide.hideIn(rpc.Data)
		return &fault{int(rpc.Code), hide.Replace(rpc.Message), rpc.Data}
	}
	// The cause may quote the server's log, which tells of other callers' requests.
	x.upstream.logger.Warn("an MCP server gave no answer", "error", hide.Replace(err.Error()))
	code, cause := problem.NoResponse, "gave no answer"
	switch {
	case problem.Is(err, problem.TooLarge):
		code = problem.TooLarge
		cause = "answered with more than its maxBytes allows"
	case hung && x.upstream.life.Err() == nil:
		cause += " within " + x.upstream.declared.Timeout.String()
	}
	if !x.sent {
		return problem.New(code, "nothing was done: %s %s", x.server, cause).WithHint("Sluice's log has the cause.")
	}
	if code == problem.NoResponse {
		code = problem.DispatchIndeterminate
	}
	return problem.New(code, "%s %s. The request may have been carried out, and was not sent again", x.server, cause).WithHint("Check its effect before you repeat it.")
}
