package mcpserver

import (
	"context"
	"net/url"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/base/visible"
	"github.com/sluice-mcp/sluice/internal/control/gate"
	"github.com/sluice-mcp/sluice/internal/control/operation"
	"github.com/sluice-mcp/sluice/internal/usecase/operations"
)

const (
	// pageKey names the request that a host open a page. The answer to it decides nothing: the person does that on the page.
	pageKey = "page"
	// pagePatience is how many seconds a call waits for a person who has opened the page.
	pagePatience = 45
)

// PageLinks gives the address of a page of the console, by its path below the console's own.
type PageLinks func(path string) (string, error)

// pathOf is the page with which a person begins.
func pathOf(op *operation.Operation) string {
	path := "operations/" + url.PathEscape(op.ID)
	if op.AwaitsSecrets() {
		path += "/secrets"
	}
	return path
}

// teamLink is the address of a request on a team's server, or "". It signs nobody in, so the model may see it.
func (s *Server) teamLink(op *operation.Operation) string {
	if s.consoleURL == "" || op.State != operation.PendingApproval {
		return ""
	}
	return s.consoleURL + url.PathEscape(s.access.Org) + "/" + pathOf(op)
}

// sendToPage asks the host to open the request's page. It returns nil if there is none.
func (s *Server) sendToPage(op *operation.Operation) *mcp.CallToolResult {
	link := s.teamLink(op)
	// A single user's link signs in whoever opens it, so it is only for a host that may approve.
	if s.caller == nil && s.LocalPages != nil && s.app.Config.ApproveInHost {
		var err error
		link, err = s.LocalPages(pathOf(op))
		if err != nil {
			s.app.Logger.Warn("the console could not be started", "error", err)
		}
	}
	if link == "" {
		return nil
	}
	message := "Sluice needs an approval. Open its page to review this request: "
	if op.AwaitsSecrets() {
		message = "Sluice needs a secret that the model must not see. Open its page to type it, and to review this request: "
	}
	return &mcp.CallToolResult{
		RequestState:  op.ID,
		InputRequests: mcp.InputRequestMap{pageKey: &mcp.ElicitParams{Mode: "url", Message: message + visible.Text(op.Plan.Summary, ""), URL: link, ElicitationID: op.ID}},
	}
}

// backFromPage finishes a call whose host was asked to open a page, and returns nothing for any other.
// The host's word is not trusted: it leads to no more than execute_operation does.
func (s *Server) backFromPage(ctx context.Context, c *call, request *mcp.CallToolRequest) (any, error) {
	answer, _ := request.Params.InputResponses[pageKey].(*mcp.ElicitResult)
	if answer == nil || s.app.Gate == nil || c.Redactor == nil {
		return nil, nil
	}
	op, err := s.app.Gate.Peek(ctx, c.Call, request.Params.RequestState)
	if err != nil || op.Tool != c.Tool && c.Tool != executeTool {
		return nil, nil //nolint:nilerr // the call goes on as if it had brought no answer
	}
	execution := operations.ExecuteRequest{GetRequest: operations.GetRequest{ID: op.ID}}
	// It is no use to wait for others, who are not at this host.
	if answer.Action == "accept" && !op.LeftToOthers() {
		execution.Wait = pagePatience
	}
	view, err := s.app.Operations.Execute(ctx, c.Call, execution)
	if problem.Is(err, problem.ApprovalRequired) {
		if op, _ := s.app.Gate.Peek(ctx, c.Call, op.ID); op != nil && op.State == operation.PendingApproval {
			return nil, gate.Pending{Operation: op}
		}
	}
	if err != nil {
		return nil, err
	}
	return view, nil
}

// opensPage reports whether a request to the host is one to open a page.
func opensPage(request mcp.Request) bool {
	params, _ := request.GetParams().(*mcp.ElicitParams)
	return params != nil && params.URL != ""
}
