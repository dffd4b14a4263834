package mcpserver

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/control/access"
	"github.com/sluice-mcp/sluice/internal/control/gate"
	"github.com/sluice-mcp/sluice/internal/outside/catalogsync"
	"github.com/sluice-mcp/sluice/internal/usecase/operations"
	"github.com/sluice-mcp/sluice/internal/usecase/workflows"
)

// agent is the actor of every call on stdio, where there is one caller.
const agent = "agent"

// adapt is the one way from the protocol to a tool and back.
func (s *Server) adapt(t *Tool) mcp.ToolHandler {
	return func(ctx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		start := time.Now()
		growStack()
		ctx, stopHeeding := heedCancellation(ctx)
		defer stopHeeding()
		given := parseLazily(t, request)
		s, release, err := s.route(ctx, t, given)
		defer release()
		c := &call{app: s.app, server: s, limit: workflows.DefaultAnswerBytes, Call: s.begin(t.Name)}
		if s.caller != nil {
			err = cmp.Or(s.app.Hub.Spend(ctx, s.actor), err)
		}
		var answer any
		if err == nil {
			// Guarded here as well as in containPanics, so that the call is still recorded.
			err = problem.Guard(s.app.Logger, func() (err error) {
				answer, err = s.invoke(ctx, t, c, request, given)
				return err
			})
			err = s.discreet(t, c, err)
		}
		var result *mcp.CallToolResult
		if waits, ok := errors.AsType[gate.Pending](err); ok {
			result = s.prompt(ctx, request, waits.Operation)
			if result == nil {
				result, _ = c.render(t, pending{View: operations.ViewOf(waits.Operation), URL: s.teamLink(waits.Operation), Evidence: waits.Evidence}, nil)
			}
		} else {
			result, err = c.render(t, answer, err)
		}
		s.record(t, c, time.Since(start), err)
		return result, nil
	}
}

// growStack has Go enlarge the goroutine's stack once, while it is nearly empty. Each call gets a new goroutine, whose
// stack would otherwise be doubled and copied several times from deep inside a parser.
//
//go:noinline
func growStack() {
	var room [40 << 10]byte
	runtime.KeepAlive(&room)
}

func (s *Server) begin(tool string) access.Call {
	return s.app.CallOf(s.access, s.actor, tool)
}

func (s *Server) invoke(ctx context.Context, t *Tool, c *call, request *mcp.CallToolRequest, given lazyArguments) (answer any, err error) {
	if t.Needs&Instance != 0 {
		c.Redactor = s.app.Redactor(ctx)
	}
	arguments, err := s.decode(t, c, given)
	if err != nil {
		return nil, err
	}
	if err := s.refuseUnable(ctx, t, t.namedAction(c.given)); err != nil {
		return nil, err
	}
	if sized, ok := arguments.(interface{ AnswerBytes() int }); ok {
		c.limit = sized.AnswerBytes()
	}
	c.Reason = c.given.Get("reason").Str()
	report := progressTo(ctx, request)
	if t.Needs&Catalog != 0 {
		c.Catalog, err = s.app.Catalogs.Get(ctx, report)
		if err != nil {
			return nil, err
		}
	}
	c.OnProgress = func(message string) {
		if report != nil {
			report(catalogsync.Progress{Message: message})
		}
	}
	if answer, err := s.takeAnswer(ctx, c, request); answer != nil || err != nil {
		return answer, err
	}
	if answer, err := s.backFromPage(ctx, c, request); answer != nil || err != nil {
		return answer, err
	}
	return t.Handler.run(ctx, c, arguments)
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
		_ = request.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{
			ProgressToken: token, Progress: p.Done, Total: p.Total, Message: p.Message,
		})
	}
}
