package mcpserver

import (
	"context"
	"fmt"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/visible"
	"github.com/sluice-mcp/sluice/internal/control/approval"
	"github.com/sluice-mcp/sluice/internal/control/gate"
	"github.com/sluice-mcp/sluice/internal/control/operation"
	"github.com/sluice-mcp/sluice/internal/usecase/operations"
)

// pending is the answer of a call that waits for a person. It is no failure, and no success either.
type pending struct {
	Success bool `json:"success"`
	*operations.View
	// URL is the request's page on a team's server.
	URL string `json:"approval_url,omitzero"`
	// Evidence is what the approver is shown of a version that goes live. cancel_operation withdraws the request.
	Evidence []string `json:"evidence,omitzero"`
}

// carriedOut is the answer of a call that a person approved in the host.
type carriedOut struct {
	Success     bool            `json:"success"`
	OperationID string          `json:"operation_id"`
	State       operation.State `json:"state"`
	*operation.Result
}

const (
	questionKey   = "approval"
	decisionField = "decision"
	scopeField    = "allow"

	leavePending = "decide later"
	approve      = "approve"
	reject       = "reject"

	justOnce    = "just this once"
	thisVersion = "this version, for an hour"
	thisReach   = "any edit within the same reach, for an hour"

	// A host's prompt is small. What is left out is said, and the terminal and the console have all of it.
	promptValueBytes = 300
	promptBytes      = 6000
	// promptSteps is for how many steps of a batch the prompt grows.
	promptSteps = 3
)

// hostUser is who answers a prompt: on stdio, whoever sits at the host.
const hostUser = "host user"

// prompt puts an operation to the host's user. It returns nil if that cannot be done, or has been in this call.
func (s *Server) prompt(ctx context.Context, request *mcp.CallToolRequest, op *operation.Operation) *mcp.CallToolResult {
	can := request.ClientCapabilities()
	if op.State != operation.PendingApproval || can == nil || can.Elicitation == nil || request.Params.RequestState != "" || request.Params.InputResponses != nil {
		return nil
	}
	if can.Elicitation.URL != nil {
		// The page shows far more than a form can.
		if result := s.sendToPage(op); result != nil || can.Elicitation.Form == nil {
			return result
		}
	}
	// A secret must not pass through a host.
	if s.caller != nil || !s.app.Config.ApproveInHost || op.AwaitsSecrets() {
		return nil
	}
	lines, err := s.app.Inbox.Lines(ctx, op, promptValueBytes)
	if err != nil {
		return nil
	}
	text, whole := promptText(op, lines)
	if !whole && len(op.Plan.Members) > 1 {
		return nil // Whole steps would be approved unseen.
	}
	token, err := s.app.Inbox.Challenge(ctx, op.ID, callKey(request))
	if err != nil {
		return nil
	}
	return &mcp.CallToolResult{
		RequestState:  token,
		InputRequests: mcp.InputRequestMap{questionKey: &mcp.ElicitParams{Message: text, RequestedSchema: promptSchema(op)}},
	}
}

// callKey ties an answer to the call that asked for it.
func callKey(request *mcp.CallToolRequest) string {
	arguments, _ := jsontree.ParseText(argumentsOf(request))
	return request.Params.Name + " " + string(arguments.Canonical())
}

func promptText(op *operation.Operation, lines []string) (_ string, whole bool) {
	var text strings.Builder
	text.WriteString("Sluice asks for your approval. Choose approve to go ahead.\n\n")
	whole = true
	for i, line := range lines {
		line = visible.Text(line, "")
		if text.Len()+len(line) > promptBytes*min(max(len(op.Plan.Members), 1), promptSteps) {
			fmt.Fprintf(&text, "\n%d more lines are not shown.", len(lines)-i)
			whole = false
			break
		}
		text.WriteString(line + "\n")
	}
	fmt.Fprintf(&text, "\nFor all of it: sluice operations show %s", op.ID)
	return text.String(), whole
}

// promptSchema asks for a decision that only a person would give. Some hosts accept a form by themselves if it
// requires nothing, and others fill in defaults or first choices, so there is no default and the first choice does nothing.
func promptSchema(op *operation.Operation) *jsontree.Value {
	decision := jsontree.MustParse(`{"type":"string","title":"Your decision"}`)
	decision.Set("enum", jsontree.NewArray(jsontree.NewString(leavePending), jsontree.NewString(approve), jsontree.NewString(reject)))
	schema := jsontree.MustParse(`{"type":"object","properties":{}}`)
	schema.Get("properties").Set(decisionField, decision)
	schema.Set("required", jsontree.NewArray(jsontree.NewString(decisionField)))
	if atAll, withinReach := approval.Grantable(op); atAll {
		choices := jsontree.NewArray(jsontree.NewString(justOnce), jsontree.NewString(thisVersion))
		if withinReach {
			choices.Append(jsontree.NewString(thisReach))
		}
		schema.Get("properties").Set(scopeField, jsontree.MustParse(`{"type":"string","title":"Allow this kind of action on this target"}`).
			Set("enum", choices).Set("default", choices.At(0)))
	}
	return schema
}

// takeAnswer finishes a call that comes back with its user's answer. It returns nothing for an answer that was not asked for.
func (s *Server) takeAnswer(ctx context.Context, c *call, request *mcp.CallToolRequest) (any, error) {
	answer, _ := request.Params.InputResponses[questionKey].(*mcp.ElicitResult)
	if answer == nil || s.caller != nil || s.app.Gate == nil || c.Redactor == nil {
		return nil, nil
	}
	op, err := s.app.Inbox.Answer(ctx, request.Params.RequestState, callKey(request), decisionOf(answer))
	if op == nil || err != nil {
		return nil, err
	}
	if op.State == operation.PendingApproval {
		return nil, gate.Pending{Operation: op}
	}
	op, err = s.app.Gate.Execute(ctx, c.Call, op.ID)
	if err != nil {
		return nil, err
	}
	return carriedOut{op.State == operation.Succeeded, op.ID, op.State, op.Result}, nil
}

// decisionOf is nil unless the form came back with a decision in it. A bare accept or decline may be the host's own.
func decisionOf(answer *mcp.ElicitResult) *operation.Decision {
	chosen, _ := answer.Content[decisionField].(string)
	if answer.Action != "accept" || chosen != approve && chosen != reject {
		return nil
	}
	d := &operation.Decision{Approved: chosen == approve, By: hostUser, Via: operation.ViaHost}
	if scope, _ := answer.Content[scopeField].(string); d.Approved && (scope == thisVersion || scope == thisReach) {
		d.Grant = &operation.Grant{Minutes: approval.MaxGrantMinutes, WithinReach: scope == thisReach}
	}
	return d
}

// dismissUndecided takes a form that comes back without a decision for a dismissed one. The SDK would fail the
// call for the missing field, and the agent would not learn that the operation is waiting.
func dismissUndecided(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		result, err := next(ctx, method, request)
		if answer, ok := result.(*mcp.ElicitResult); ok && answer != nil && !opensPage(request) && decisionOf(answer) == nil {
			return &mcp.ElicitResult{Action: "cancel"}, err
		}
		return result, err
	}
}
