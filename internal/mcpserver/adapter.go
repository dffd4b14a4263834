package mcpserver

import (
	"cmp"
	"context"
	"reflect"
	"runtime/debug"
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/sluice-mcp/sluice/internal/author"
	"github.com/sluice-mcp/sluice/internal/catalogsync"
	"github.com/sluice-mcp/sluice/internal/gate"
	"github.com/sluice-mcp/sluice/internal/jsontree"
	"github.com/sluice-mcp/sluice/internal/policy"
	"github.com/sluice-mcp/sluice/internal/problem"
)

// agent is the actor of every call on stdio, where there is one caller.
const agent = "agent"

// adapt is the one way from the protocol to a tool and back.
func (s *Server) adapt(t *Tool) mcp.ToolHandler {
	return func(ctx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		start := time.Now()
		answer, limit, err := s.invoke(ctx, t, request)
		result, err := render(t, answer, limit, err)
		s.app.Logger.Debug("tool call", "tool", t.Name, "took", time.Since(start), "failed", err != nil)
		return result, nil
	}
}

// invoke runs a tool, and returns its answer with the size that the caller allows.
func (s *Server) invoke(ctx context.Context, t *Tool, request *mcp.CallToolRequest) (answer any, limit int, err error) {
	limit = author.DefaultAnswerBytes
	defer func() {
		if recover() != nil {
			// The panic's value is left out: it may quote a workflow.
			s.app.Logger.Error("a tool panicked", "tool", t.Name, "stack", string(debug.Stack()))
			err = problem.New(problem.Internal, "%s failed on a fault in Sluice; if it was to change something, whether it did is unknown", t.Name)
		}
	}()
	arguments, err := s.decode(t, argumentsOf(request))
	if err != nil {
		return nil, limit, err
	}
	if sized, ok := arguments.(interface{ AnswerBytes() int }); ok {
		limit = sized.AnswerBytes()
	}
	c := &call{app: s.app, offered: s.offered, Call: author.Call{Request: gate.Request{Actor: agent, Tool: t.Name}}}
	if t.Needs&Catalog != 0 {
		if c.Catalog, err = s.app.Catalogs.Get(ctx, progressTo(ctx, request)); err != nil {
			return nil, limit, err
		}
	}
	answer, err = t.Handler.run(ctx, c, arguments)
	return answer, limit, err
}

func (s *Server) decode(t *Tool, raw string) (any, error) {
	given := jsontree.NewObject()
	if raw != "" && raw != "null" {
		parsed, err := jsontree.ParseText(raw)
		if err != nil {
			return nil, invalid("the arguments cannot be read: %w", err)
		}
		if given, err = coerce(t.Handler.arguments, parsed, "arguments"); err != nil {
			return nil, err
		}
	}
	if err := s.checkAction(t, given); err != nil {
		return nil, err
	}
	arguments := reflect.New(t.Handler.arguments.goType)
	return arguments.Interface(), decoder{strict: t.Effect != policy.Read}.object(t.Handler.arguments, given, arguments.Elem(), "")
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
	return func(p catalogsync.Progress) {
		// A client that has gone will not miss it.
		_ = request.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: token, Progress: p.Done, Total: p.Total, Message: p.Message})
	}
}
