package runs

import (
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/sluice-mcp/sluice/internal/analysis/diagnose"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/model/nodefacts"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
	"github.com/sluice-mcp/sluice/internal/outside/n8n"
)

// Observation is all that was seen of one request to a trigger.
type Observation struct {
	// Reply is nil if none came, and SendErr then says why.
	Reply   *n8n.Reply
	SendErr error
	// ID is that of the execution, if one was found. Execution is the last that was seen of it.
	ID        string
	Execution *n8n.Execution
	// Gone is set if n8n dropped the execution as it ended.
	Gone bool
	// LookErr is why n8n's executions could not be read.
	LookErr error
	// CutShort says why the execution was to be stopped, and StopErr why it was not.
	CutShort string
	StopErr  error
}

// unstarted reports whether it is certain that nothing ran.
func (o Observation) unstarted() bool {
	return o.ID == "" && (n8n.NeverSent(o.SendErr) || o.Reply != nil && o.Reply.Unregistered())
}

// interruption says what became of a run that was cut short.
func (o Observation) interruption() string {
	if o.StopErr != nil {
		return fmt.Sprintf("%s, and the run could not be stopped (%s), so it may still be going", o.CutShort, o.StopErr)
	}
	return fmt.Sprintf("%s, so execution %s was stopped", o.CutShort, o.ID)
}

// Setup is what the judge must know of the workflow that was run.
type Setup struct {
	// Workflow is nil for a temporary copy, which saves every execution.
	Workflow *workflow.Workflow
	Trigger  workflow.Node
	// NeedsAnswer is set where the trigger's answer is the run's result, so that a run without a good one is no success.
	NeedsAnswer bool
}

func (s Setup) dropsSuccesses() bool {
	return s.Workflow != nil && s.Workflow.SavesSuccesses() == workflow.SavesNone
}

func (s Setup) dropsFailures() bool {
	return s.Workflow != nil && s.Workflow.SavesFailures() == workflow.SavesNone
}

func (s Setup) responseMode() string {
	mode, _ := nodefacts.Of(s.Trigger, nil).ResponseMode()
	return mode
}

// choosesGatewayStatus reports whether a status above 500 can be the workflow's own choice, and not a proxy's.
func (s Setup) choosesGatewayStatus(e *n8n.Execution) bool {
	return e != nil && slices.ContainsFunc(s.Workflow.Nodes(), func(n workflow.Node) bool {
		code := n.Parameters().Get("options", "responseCode")
		status, literal := code.Int()
		ran := diagnose.RunData(e.Data).Has(n.Name())
		return ran && !code.Absent() && (!literal || status > http.StatusInternalServerError)
	})
}

// Ending is how a run ended, as far as can be known.
type Ending int

// The endings.
const (
	Unknown Ending = iota
	NotStarted
	Running
	Failed
	Succeeded
)

// Verdict is the judge's word on a run.
type Verdict struct {
	Ending Ending
	// Why is one clause. It never names n8n's address, which Cause may.
	Why   string
	Cause error
	// Code is for a run that did not succeed, and counts only without a Cause.
	Code problem.Code
	Hint string
	// Warning is what a caller must know of a run that succeeded. Why holds it too.
	Warning string
}

const (
	doneStands    = "What it did before that is not undone."
	noRepeat      = "Do not simply run it again: its side effects may have happened."
	notRegistered = "Just after a publish, try again in a few seconds. Otherwise n8n may serve its webhooks at another address."
)

func unknown(code problem.Code, format string, args ...any) Verdict {
	return Verdict{Ending: Unknown, Code: code, Why: fmt.Sprintf(format, args...), Hint: noRepeat}
}

func failed(format string, args ...any) Verdict {
	return Verdict{Ending: Failed, Code: problem.OperationFailed, Why: fmt.Sprintf(format, args...), Hint: doneStands}
}

// Judge says how a run ended. The execution has the last word, as anything at n8n's address can answer 200.
func Judge(o Observation, s Setup) Verdict {
	switch {
	case o.unstarted() && o.Reply == nil:
		return Verdict{Ending: NotStarted, Why: "nothing was run", Cause: o.SendErr, Hint: problem.From(o.SendErr).Hint}
	case o.unstarted():
		return Verdict{Ending: NotStarted, Code: problem.NotFound, Why: "nothing was run: n8n has no such trigger registered (HTTP 404)", Hint: notRegistered}
	case o.CutShort != "" && o.StopErr != nil:
		return unknown(problem.OperationFailed, "%s", o.interruption())
	case o.CutShort != "":
		return failed("%s", o.interruption())
	case o.LookErr != nil && o.Execution != nil && unfinished(o.Execution.Status):
		verdict := unknown("", "n8n stopped answering while execution %s was %s, so how it ended is not known", o.ID, o.Execution.Status)
		verdict.Cause = o.LookErr
		return verdict
	case s.NeedsAnswer && (o.Reply == nil || o.Reply.Cut):
		return unknown(problem.NoResponse, "the request left, but no whole answer came in time")
	case o.Execution != nil && (!s.NeedsAnswer || o.Execution.Status != "success" || o.Reply.Status < http.StatusMultipleChoices):
		return judgeSeen(o, s)
	case s.NeedsAnswer && o.Reply.Status > http.StatusInternalServerError && !s.choosesGatewayStatus(o.Execution):
		return unknown(problem.BadResponse, "the answer may be a proxy's and not the workflow's")
	case s.NeedsAnswer && o.Reply.Status >= http.StatusMultipleChoices:
		return failed("the webhook answered with HTTP %d", o.Reply.Status)
	}
	return judgeUnseen(o, s)
}

func judgeSeen(o Observation, s Setup) Verdict {
	verdict := judgeExecution(o.Execution)
	if verdict.Ending == Succeeded && s.responseMode() == "responseNode" && (o.Reply == nil || len(o.Reply.Body) == 0) && missedResponse(o.Execution) {
		verdict.Warning = "The run reached no Respond to Webhook node, so the caller got an empty answer."
		verdict.Why = fmt.Sprintf("execution %s ended without an error, but reached no Respond to Webhook node, so the caller got an empty answer", o.ID)
	}
	return verdict
}

// missedResponse reports whether the execution's data shows that no Respond to Webhook node ran.
func missedResponse(e *n8n.Execution) bool {
	ran := diagnose.RunData(e.Data)
	wf, err := workflow.From(e.WorkflowData)
	return err == nil && ran.Len() > 0 && !slices.ContainsFunc(wf.Nodes(), func(n workflow.Node) bool {
		return nodefacts.Of(n, nil).AnswersCaller() && !n.Disabled() && ran.Has(n.Name())
	})
}

func judgeExecution(e *n8n.Execution) Verdict {
	switch {
	case e.Status == "success":
		return Verdict{Ending: Succeeded, Why: fmt.Sprintf("execution %s succeeded", e.ID)}
	case e.Ended():
		return failed("execution %s ended with the status %s", e.ID, e.Status)
	case unfinished(e.Status):
		return Verdict{Ending: Running, Why: fmt.Sprintf("execution %s has not ended: it is %s", e.ID, e.Status), Hint: "Follow it with n8n_executions; do not run it again."}
	}
	return unknown(problem.BadResponse, "n8n gives execution %s the status %q", e.ID, e.Status)
}

// succeededUnsaved is the one way to succeed without an execution, for a workflow that saves no successes.
// It takes proof that n8n ran the workflow, and that the run has neither failed nor is still going.
func succeededUnsaved(o Observation, s Setup) bool {
	// n8n shows a run that goes on or waits, whatever the workflow saves, but only to a key that can look.
	if !s.dropsSuccesses() || o.LookErr != nil || !o.Gone && !o.Reply.FromWebhook() {
		return false
	}
	switch s.responseMode() {
	case "lastNode":
		return true
	case "responseNode", "responseNodes", "streaming":
		// The run may fail after its answer. Only if that would be saved does its absence say anything.
		return !s.dropsFailures()
	}
	return false
}

// judgeUnseen says what can be known without the execution.
func judgeUnseen(o Observation, s Setup) Verdict {
	status := 0
	if o.Reply != nil {
		status = o.Reply.Status
	}
	accepted := status >= http.StatusOK && status < http.StatusMultipleChoices
	turnedAway := status >= http.StatusMultipleChoices && status < http.StatusInternalServerError
	savesAll := !s.dropsSuccesses() && !s.dropsFailures()
	switch {
	case accepted && succeededUnsaved(o, s):
		return Verdict{Ending: Succeeded, Why: "the workflow gave its answer", Hint: "n8n is set not to save its successes, so what its nodes gave cannot be known."}
	case errors.As(o.LookErr, new(*n8n.RedactedError)):
		return unknown(problem.DispatchIndeterminate, "the request was sent, but %s", o.LookErr)
	case o.LookErr != nil:
		verdict := unknown("", "the request was sent, but its execution could not be read")
		verdict.Cause = o.LookErr
		return verdict
	case turnedAway && o.ID == "" && savesAll:
		verdict := Verdict{Ending: NotStarted, Code: problem.Refused, Why: fmt.Sprintf("the trigger answered HTTP %d, and n8n shows no execution", status)}
		verdict.Hint = "Check the trigger's authentication and options, and pass what it needs in headers."
		if status == http.StatusNotFound {
			verdict.Code = problem.NotFound
			verdict.Hint = notRegistered
		}
		verdict.Hint += " On an instance that saves no executions, the answer may be the workflow's own."
		return verdict
	case o.Reply == nil && o.ID == "":
		return unknown(problem.NoResponse, "the request was sent, but no answer came and n8n shows no execution of it")
	case status >= http.StatusBadRequest:
		return unknown(problem.OperationFailed, "the trigger answered HTTP %d, and n8n kept no execution, so where the run failed, if it started, cannot be known", status)
	case o.Gone || !savesAll:
		return unknown(problem.DispatchIndeterminate, "the request was accepted, but n8n is set not to save such executions, so whether the run succeeded cannot be known")
	}
	return unknown(problem.DispatchIndeterminate, "the request was accepted, but n8n shows no execution of it, so whether the run succeeded cannot be known")
}
