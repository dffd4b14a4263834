package mcpproxy

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/sluice-mcp/sluice/internal/app"
	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/control/audit"
	"github.com/sluice-mcp/sluice/internal/control/identity"
	"github.com/sluice-mcp/sluice/internal/control/policy"
	"github.com/sluice-mcp/sluice/internal/model/redact"
)

const (
	callTool  = "tools/call"
	listTools = "tools/list"
	// maxName bounds a name in the audit trail. MCP allows a tool no longer one.
	maxName = 128
)

// operation is one of the methods that pass through.
type operation struct {
	// list is the result's member that holds the items, and subject the parameter that says what is meant. Each has one.
	list, subject string
	needs         identity.Capability
}

var operations = map[string]operation{
	listTools:                  {list: "tools", needs: identity.See},
	"prompts/list":             {list: "prompts", needs: identity.See},
	"resources/list":           {list: "resources", needs: identity.See},
	"resources/templates/list": {list: "resourceTemplates", needs: identity.See},
	callTool:                   {subject: "name", needs: identity.Operate},
	"prompts/get":              {subject: "name", needs: identity.Operate},
	"resources/read":           {subject: "uri", needs: identity.Operate},
}

// visit is one HTTP request of one caller.
type visit struct {
	hub *app.Hub
	// app is that of the organisation whose audit trail takes the rows.
	app           *app.App
	actor, server string
	header        http.Header
	access        *identity.Membership
	upstream      *upstream
}

// beyond refuses what is outside a membership. A server belongs to no workflow and no environment, so any scope leaves it out.
func beyond(m *identity.Membership, needs identity.Capability) error {
	switch {
	case !m.Can(needs):
		return problem.New(problem.Denied, "nothing was sent: your roles do not let you %s", needs).WithHint("Ask for the role operator.")
	case !m.Unscoped() || !m.Reaches("*"):
		return problem.New(problem.Denied, "nothing was sent: your membership is narrowed to some workflows or environments, and MCP servers are in none")
	}
	return nil
}

// operate decides on a request, carries it out and records it.
func (v *visit) operate(ctx context.Context, method string, op operation, params *jsontree.Value) (result *jsontree.Value, err error) {
	start, detail := time.Now(), audit.Detail{Action: method}
	in := policy.Input{Effect: policy.Read, Action: policy.ReadMCP, Tool: v.server + "/" + method, Actor: v.actor}
	if method == callTool {
		tool := params.Get("name").Str()
		in.Effect = policy.Run
		in.Action = policy.CallMCPTool
		in.Tool = v.server + "/" + tool
		detail.Tool = recordable(tool)
	}
	detail.Rule, err = v.admit(ctx, op, in, params)
	if err == nil {
		// Guarded here, as a request that may have been sent must be recorded even after a panic.
		err = problem.Guard(v.hub.Logger, func() (err error) {
			result, err = v.forward(ctx, method, op, params)
			return err
		})
	}
	if result.Get("isError").True() {
		detail.Code = "TOOL_ERROR"
	}
	detail.Effect = in.Effect.String()
	detail.DurationMs = time.Since(start).Milliseconds()
	v.record(detail, err)
	return result, err
}

// admit makes the checks that need no server. It also names the operator's rule that decided, if one did.
func (v *visit) admit(ctx context.Context, op operation, in policy.Input, params *jsontree.Value) (rule string, err error) {
	if err := v.hub.Spend(ctx, v.actor); problem.Is(err, problem.RateLimited) {
		return "", err
	} else if err != nil {
		return "", v.internal(err)
	}
	if err := beyond(v.access, op.needs); err != nil {
		return "", err
	}
	subject := params.Get(op.subject).Str()
	switch limit := v.upstream.declared.MaxBytes; {
	case op.subject != "" && subject == "":
		return "", problem.New(problem.InvalidArguments, "params.%s must be a string that is not empty", op.subject)
	case !params.Get("arguments").Absent() && !params.Get("arguments").Is(jsontree.Object):
		return "", problem.New(problem.InvalidArguments, "params.arguments must be an object, not %s", params.Get("arguments").Kind())
	case len(params.Bytes()) > limit:
		return "", problem.New(problem.ArgumentsTooLarge, "nothing was sent: a request to %s may have %d bytes", v.server, limit).WithHint("The operator can raise its maxBytes.")
	case in.Action == policy.CallMCPTool && !v.upstream.declared.Allows(subject):
		return "", problem.New(problem.Denied, "nothing was sent: %q is not among the tools that the operator allows of %s", recordable(subject), v.server)
	}
	// Where no rule matches and the mode would ask, the declaration is the person's yes.
	switch d := v.hub.Config.Policy.Decide(v.hub.Config.Mode, in); {
	case d.Verdict == policy.Deny:
		return d.Rule, problem.New(problem.Denied, "nothing was sent: %s", d.Reason).WithHint("Only the operator can change this.")
	case d.Verdict == policy.Ask && d.Rule != "":
		return d.Rule, problem.New(problem.ApprovalRequired, "nothing was sent: %s, and a call through the gateway cannot wait for one", d.Reason).
			WithHint("The operator can allow it with an earlier rule for the action %s and the tool %s.", in.Action, recordable(in.Tool))
	default:
		return d.Rule, nil
	}
}

// turnAway refuses a whole HTTP request.
func (v *visit) turnAway(w http.ResponseWriter, status int, err error) {
	v.record(audit.Detail{}, err)
	send(w, status, faultOf(err).answer(nil))
}

func (v *visit) record(detail audit.Detail, err error) {
	outcome := audit.Allowed
	if _, ok := errors.AsType[*fault](err); ok {
		detail.Code = "SERVER_ERROR"
	} else if err != nil {
		detail.Code = string(problem.From(err).Code)
	}
	switch problem.Code(detail.Code) {
	case "":
	case problem.Denied, problem.ApprovalRequired, problem.RateLimited, problem.ConcurrencyLimit, problem.NotFound, problem.DefinitionDrift,
		problem.InvalidArguments, problem.ArgumentsTooLarge:
		outcome = audit.Denied
	default:
		outcome = audit.Failed
	}
	v.app.Recorder.Record(audit.Event{Actor: v.actor, Action: "gateway.called", SubjectType: "mcp_server", SubjectID: recordable(v.server), Outcome: outcome, Detail: detail})
}

// recordable keeps a value that a caller has put in the place of a name out of the audit trail.
func recordable(name string) string {
	if len(name) > maxName || strings.ContainsFunc(name, func(r rune) bool { return r <= ' ' || r > '~' }) || len(redact.Find("", name)) > 0 {
		return "(not a name)"
	}
	return name
}

// internal keeps the cause for the log, as it may name the database.
func (v *visit) internal(err error) error {
	v.hub.Logger.Error("a gateway request could not be served", "error", err.Error())
	return problem.New(problem.Internal, "nothing was sent: Sluice is not available").WithHint("Its log has the cause.")
}
