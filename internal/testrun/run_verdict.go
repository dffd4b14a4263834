package testrun

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/sluice-mcp/sluice/internal/diagnose"
	"github.com/sluice-mcp/sluice/internal/gate"
	"github.com/sluice-mcp/sluice/internal/jsontree"
	"github.com/sluice-mcp/sluice/internal/n8n"
	"github.com/sluice-mcp/sluice/internal/problem"
	"github.com/sluice-mcp/sluice/internal/redact"
)

const (
	replyBodyBytes   = 8000
	replyHeaderBytes = 1500
)

// RunOutcome is the trigger's answer, if one came, and what n8n recorded.
type RunOutcome struct {
	ExecutionID string           `json:"executionId,omitzero"`
	Execution   *diagnose.Report `json:"execution,omitzero"`
	SessionID   string           `json:"sessionId,omitzero"`

	Status     int             `json:"status,omitzero"`
	StatusText string          `json:"statusText,omitzero"`
	Data       *jsontree.Value `json:"data,omitzero"`
	Headers    *jsontree.Value `json:"headers,omitzero"`
}

// verdict is a watch that is over, on its way to being an answer.
type verdict struct {
	*watch
	// settings are the workflow's, which say whether n8n keeps its executions.
	settings *jsontree.Value
	outcome  RunOutcome
	warnings []string
}

// conclude answers by the execution's status. The HTTP status counts only where there is no execution to go by.
func (s *Service) conclude(ctx context.Context, t *gate.Turn, v verdict) (*gate.Result, error) {
	if v.outcome.ExecutionID = v.id; v.execution != nil {
		var err error
		if v.outcome.Execution, err = s.report(ctx, t.Request, v.execution); err != nil {
			v.warnings = append(v.warnings, "The execution could not be examined: "+t.Veil.Text(err.Error()))
		}
	}
	// Only now does the veil know the secrets in the execution, which the answer may echo.
	v.showReply(t.Veil)
	message, failure, unknown := v.judge()
	t.Unknown = &unknown
	if failure != nil {
		return nil, failure.WithDetails(struct {
			RunOutcome
			Warnings []string `json:"warnings,omitzero"`
		}{v.outcome, v.warnings})
	}
	result, err := gate.NewResult(v.outcome, "%s", message)
	result.Warnings = v.warnings
	return result, err
}

func (v *verdict) judge() (message string, failure *problem.Error, unknown bool) {
	const doneStands = "What it did before that is not undone."
	switch {
	case v.cutShort != "":
		return "", problem.New(problem.OperationFailed, "%s", v.interruption()).WithHint(doneStands), v.stopErr != nil
	case v.execution == nil:
		return v.judgeUnseen()
	case v.execution.Status == "success":
		return fmt.Sprintf("Execution %s succeeded.", v.id), nil, false
	case unfinished(v.execution.Status):
		return fmt.Sprintf("Execution %s has not ended: it is %s. Follow it with n8n_executions; do not run it again.", v.id, v.execution.Status), nil, false
	}
	return "", problem.New(problem.OperationFailed, "execution %s ended with the status %s", v.id, v.execution.Status).WithHint(doneStands), false
}

// judgeUnseen says what can be known without the execution.
func (v *verdict) judgeUnseen() (message string, failure *problem.Error, unknown bool) {
	const noRepeat = "Do not simply run it again: its side effects may have happened."
	const notRegistered = "Just after a publish, try again in a few seconds. Otherwise n8n may serve its webhooks at another address."
	status := v.outcome.Status
	switch {
	case n8n.NeverSent(v.sendErr):
		return "", problem.New(problem.From(v.sendErr).Code, "nothing was run: %w", v.sendErr).WithHint("%s", problem.From(v.sendErr).Hint), false
	case v.unstarted():
		return "", problem.New(problem.NotFound, "nothing was run: n8n has no such trigger registered (HTTP 404)").WithHint(notRegistered), false
	case v.id == "" && v.lookErr == nil && status >= http.StatusMultipleChoices && status < http.StatusInternalServerError && !v.unsaved():
		code, hint := problem.Refused, "Check the trigger's authentication and options, and pass what it needs in headers."
		if status == http.StatusNotFound {
			// For a form that is not registered, n8n sends a page.
			code, hint, v.outcome.Data = problem.NotFound, notRegistered, nil
		}
		return "", problem.New(code, "the trigger answered HTTP %d, and n8n shows no execution", status).
			WithHint("%s On an instance that saves no executions, the answer may be the workflow's own.", hint), false
	case v.lookErr != nil:
		return "", problem.New(problem.From(v.lookErr).Code, "the request was sent, but its execution could not be read: %w", v.lookErr).WithHint(noRepeat), true
	case v.reply == nil && v.id == "":
		return "", problem.New(problem.NoResponse, "the request was sent, but no answer came and n8n shows no execution of it").WithHint(noRepeat), true
	case status >= http.StatusBadRequest:
		return "", problem.New(problem.OperationFailed, "the trigger answered HTTP %d, and n8n kept no execution, so where the run failed, if it started, cannot be known", status).
			WithHint("%s Method pinned or direct always keeps the execution.", noRepeat), true
	}
	why := "n8n shows no execution of it: it saves none, or the trigger passed over the request"
	if v.unsaved() || v.gone {
		why = "n8n is set not to save such executions"
	}
	return "The request was accepted, but " + why + ". Whether the run succeeded, and what its nodes gave, cannot be known. Do not run it again to find out.", nil, false
}

func (v *verdict) unsaved() bool {
	return v.settings.Get("saveDataSuccessExecution").Str() == "none" || v.settings.Get("saveDataErrorExecution").Str() == "none"
}

func (v *verdict) showReply(veil *redact.Veil) {
	reply := v.reply
	if reply == nil {
		return
	}
	headers := jsontree.NewObject()
	for _, name := range slices.Sorted(maps.Keys(reply.Header)) {
		value := strings.Join(reply.Header[name], ", ")
		switch name {
		case "Connection", "Content-Length", "Content-Security-Policy", "Date", "Etag", "Keep-Alive", "Vary":
			continue
		case "Set-Cookie":
			value = diagnose.Hidden
		}
		headers.Set(strings.ToLower(name), jsontree.NewString(value))
	}
	body, err := jsontree.Parse(reply.Body)
	if err != nil {
		text := string(reply.Body)
		if !utf8.ValidString(text) {
			text = fmt.Sprintf("(%d bytes of %s)", len(text), cmp.Or(reply.Header.Get("Content-Type"), "binary data"))
		}
		body = jsontree.NewString(text)
	}
	v.outcome.Status, v.outcome.StatusText = reply.Status, http.StatusText(reply.Status)
	v.outcome.Headers, _ = diagnose.Shrink(veil.Tree(headers), replyHeaderBytes)
	var whole bool
	if v.outcome.Data, whole = diagnose.Shrink(veil.Tree(body), replyBodyBytes); !whole || reply.Cut {
		v.warnings = append(v.warnings, "Only a part of the trigger's answer is shown.")
	}
}
