package mcpserver

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/sluice-mcp/sluice/internal/author"
	"github.com/sluice-mcp/sluice/internal/catalogsync"
	"github.com/sluice-mcp/sluice/internal/gate"
	"github.com/sluice-mcp/sluice/internal/jsontree"
	"github.com/sluice-mcp/sluice/internal/operate"
	"github.com/sluice-mcp/sluice/internal/policy"
	"github.com/sluice-mcp/sluice/internal/problem"
)

// agent is the actor of every call on stdio, where there is one caller.
const agent = "agent"

// adapt is the one way from the protocol to a tool and back.
func (s *Server) adapt(t *Tool) mcp.ToolHandler {
	return func(ctx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		start := time.Now()
		given := sentTo(t, request)
		s, err := s.route(ctx, t, given)
		c := &call{app: s.app, server: s, offered: s.offered, limit: author.DefaultAnswerBytes, Request: s.request(t.Name)}
		if s.caller != nil {
			err = cmp.Or(s.app.Hub.Spend(ctx, s.actor), err)
		}
		var answer any
		if err == nil {
			answer, err = s.invoke(ctx, t, c, request, given)
			err = s.discreet(t, c, err)
		}
		var result *mcp.CallToolResult
		if waits, ok := errors.AsType[gate.Pending](err); ok {
			if result = s.prompt(ctx, request, waits.Operation); result == nil {
				result, _ = c.render(t, pending{View: operate.ViewOf(waits.Operation)}, nil)
			}
		} else {
			result, err = c.render(t, answer, err)
		}
		s.record(t, c, time.Since(start), err)
		return result, nil
	}
}

func (s *Server) request(tool string) gate.Request {
	return gate.Request{Actor: s.actor, Access: s.access, Tool: tool}
}

func (s *Server) invoke(ctx context.Context, t *Tool, c *call, request *mcp.CallToolRequest, given sent) (answer any, err error) {
	defer func() {
		if recover() != nil {
			// The panic's value is left out: it may quote a workflow.
			s.app.Logger.Error("a tool panicked", "tool", t.Name, "stack", string(debug.Stack()))
			err = problem.New(problem.Internal, "%s failed on a fault in Sluice; if it was to change something, whether it did is unknown", t.Name)
		}
	}()
	if t.Needs&Instance != 0 {
		c.Veil = s.app.Veil(ctx)
	}
	arguments, err := s.decode(t, c, given)
	if err != nil {
		return nil, err
	}
	if sized, ok := arguments.(interface{ AnswerBytes() int }); ok {
		c.limit = sized.AnswerBytes()
	}
	c.Reason = cmp.Or(c.given.Get("reason"), c.given.Get("intent")).Str()
	report := progressTo(ctx, request)
	if t.Needs&Catalog != 0 {
		if c.Catalog, err = s.app.Catalogs.Get(ctx, report); err != nil {
			return nil, err
		}
	}
	c.Progress = func(message string) {
		if report != nil {
			report(catalogsync.Progress{Message: message})
		}
	}
	if answer, err := s.takeAnswer(ctx, c, request); answer != nil || err != nil {
		return answer, err
	}
	return t.Handler.run(ctx, c, arguments)
}

// sent returns the arguments as they were sent. They may hold a whole workflow, so they are parsed only once.
type sent func() (*jsontree.Value, error)

func sentTo(t *Tool, request *mcp.CallToolRequest) sent {
	return sync.OnceValues(func() (*jsontree.Value, error) { return parseArguments(t, argumentsOf(request)) })
}

func parseArguments(t *Tool, raw string) (*jsontree.Value, error) {
	if raw == "" || raw == "null" {
		return jsontree.NewObject(), nil
	}
	parsed, err := jsontree.ParseText(raw)
	if err != nil {
		return nil, invalid("the arguments cannot be read: %w", err)
	}
	return coerce(t.Handler.arguments, parsed, "arguments")
}

func (s *Server) decode(t *Tool, c *call, given sent) (_ any, err error) {
	if c.given, err = given(); err != nil {
		return nil, err
	}
	c.given.Delete(environmentArgument) // route has used it
	if err := s.checkAction(t, c.given); err != nil {
		return nil, err
	}
	arguments := reflect.New(t.Handler.arguments.goType)
	return arguments.Interface(), decoder{strict: t.Effect != policy.Read || t.operates()}.object(t.Handler.arguments, c.given, arguments.Elem(), "")
}

// checkAction refuses an action that is switched off, or that has moved to a tool that may change things.
func (s *Server) checkAction(t *Tool, given *jsontree.Value) error {
	selector := t.selector()
	if selector == nil {
		return nil
	}
	action := selector.choices[0]
	// Either spelling may be the one that the decoder takes, so neither may name a disabled action.
	for _, value := range []*jsontree.Value{given.Get(selector.alias), given.Get(selector.name)} {
		if !blank(value) {
			if action = value.Text(); s.disabled(t, action) {
				break
			}
		}
	}
	if s.disabled(t, action) {
		return problem.New(problem.Denied, "the operator has switched off %s in %s", action, t.Name)
	}
	for _, other := range s.all {
		if other.Former == t.Name && slices.Contains(other.selector().choices, action) {
			return invalid("%s only reads, so nothing was done", t.Name).WithHint("Call %s with %s %q.", other.Name, other.selector().name, action)
		}
	}
	return nil
}

func (s *Server) disabled(t *Tool, action string) bool {
	off := s.app.Config.Disabled
	return off.Action(t.Name, action) || off.Action(cmp.Or(t.Former, t.Name), action)
}

func progressTo(ctx context.Context, request *mcp.CallToolRequest) func(catalogsync.Progress) {
	token := request.Params.GetProgressToken()
	if token == nil {
		return nil
	}
	// Progress must rise with each report, also from one part of a call to the next.
	var mutex sync.Mutex
	var last float64
	return func(p catalogsync.Progress) {
		mutex.Lock()
		defer mutex.Unlock()
		if p.Total == 0 {
			p.Done = last + 1
		}
		last = p.Done
		// A client that has gone will not miss it.
		_ = request.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: token, Progress: p.Done, Total: p.Total, Message: p.Message})
	}
}
