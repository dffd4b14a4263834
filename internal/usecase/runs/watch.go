package runs

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/control/gate"
	"github.com/sluice-mcp/sluice/internal/outside/n8n"
)

const (
	// MaxTimeout is the longest that a caller may have Sluice follow a run.
	MaxTimeout    = time.Hour
	firstPoll     = 40 * time.Millisecond
	slowestPoll   = time.Second
	progressEvery = 2 * time.Second
	// searchGrace is how long an execution is looked for after the request has ended, and replyGrace the reverse.
	searchGrace = 2 * time.Second
	replyGrace  = time.Second
)

// watch is one request to a trigger, and the execution that it starts.
type watch struct {
	search n8n.Search
	send   func(context.Context) (*n8n.Reply, error)
	// limit is how long to wait. After it the execution is stopped if stops is set, and else left running.
	limit time.Duration
	stops bool
	// detach ends the wait as soon as the execution is known.
	detach bool
	// clock runs down the limit. send may start it again.
	clock *time.Timer

	Observation
	endedAt time.Time
}

func underWay(status string) bool { return slices.Contains([]string{"new", "running"}, status) }

func unfinished(status string) bool { return underWay(status) || status == "waiting" }

// follow sends the request and watches its execution meanwhile, since the answer may come long before the end, or never.
func (r *Runner) follow(ctx context.Context, at *gate.Attempt, w *watch) {
	at.Redactor.Learn(at.Writer.Secrets()...)
	sending, hangUp := context.WithCancel(ctx)
	defer hangUp()
	select {
	case <-at.Abandoned:
		hangUp() // Then the request never leaves.
	default:
	}
	w.clock = time.NewTimer(w.limit)
	defer w.clock.Stop()
	type answer struct {
		reply *n8n.Reply
		err   error
	}
	answered := make(chan answer, 1)
	go func() {
		var reply *n8n.Reply
		err := problem.Guard(r.logger, func() (err error) {
			reply, err = w.send(sending)
			return err
		})
		answered <- answer{reply, err}
	}()
	take := func(a answer) {
		w.Reply = a.reply
		w.SendErr = a.err
		w.endedAt = time.Now()
	}
	start, told := time.Now(), time.Now()
	for pause, over := firstPoll, false; !over; pause = min(pause*3/2, slowestPoll) {
		select {
		case a := <-answered:
			take(a)
			pause = firstPoll
		case <-at.Abandoned:
			over = true
			w.CutShort = "the call was cancelled"
		case <-w.clock.C:
			over = true
			if w.stops {
				w.CutShort = fmt.Sprintf("the timeout of %s passed", w.limit)
			}
		case <-time.After(pause):
		}
		if w.unstarted() {
			break
		}
		if r.look(ctx, at, w) {
			over = true
			w.CutShort = ""
		} else if time.Since(told) >= progressEvery {
			told = time.Now()
			at.Progress(w.progress(time.Since(start)))
		}
	}
	if w.endedAt.IsZero() {
		if w.CutShort != "" || w.detach {
			hangUp()
		}
		defer time.AfterFunc(replyGrace, hangUp).Stop()
		take(<-answered)
	}
	r.finish(ctx, at, w)
}

// finish stops a run that was cut short, and reads the execution with its data.
func (r *Runner) finish(ctx context.Context, at *gate.Attempt, w *watch) {
	if w.unstarted() {
		w.CutShort = ""
	} else if w.CutShort != "" {
		r.stop(ctx, at, w)
	}
	if w.ID != "" && !w.Gone {
		w.read(ctx, at, true)
	}
}

func (w *watch) progress(elapsed time.Duration) string {
	if w.ID == "" {
		return "Waiting for the execution to start."
	}
	return fmt.Sprintf("Execution %s has been running for %s.", w.ID, elapsed.Round(time.Second))
}

// look asks n8n once, and reports whether there is nothing more to wait for.
func (r *Runner) look(ctx context.Context, at *gate.Attempt, w *watch) bool {
	if w.ID == "" {
		late := !w.endedAt.IsZero() && time.Since(w.endedAt) > searchGrace
		w.ID, w.LookErr = r.finder.Find(ctx, at.N8N, w.search)
		if w.ID == "" {
			return late
		}
	}
	w.read(ctx, at, false)
	return w.Gone || w.detach || w.LookErr == nil && !underWay(w.Execution.Status)
}

func (w *watch) read(ctx context.Context, at *gate.Attempt, withData bool) {
	execution, err := at.N8N.Execution(ctx, w.ID, withData)
	w.LookErr = err
	switch {
	case err == nil:
		w.Execution = execution
	case n8n.Missing(err):
		w.Execution = nil
		w.Gone = true
		w.LookErr = nil
	}
}

// stop ends the execution, which may only now be appearing.
func (r *Runner) stop(ctx context.Context, at *gate.Attempt, w *watch) {
	for deadline := time.Now().Add(searchGrace); w.ID == "" && time.Now().Before(deadline); time.Sleep(firstPoll) {
		w.ID, w.LookErr = r.finder.Find(ctx, at.N8N, w.search)
	}
	if w.ID == "" {
		w.StopErr = cmp.Or[error](w.LookErr, problem.New(problem.NotFound, "its execution was not found"))
		return
	}
	w.StopErr = at.Writer.StopExecution(ctx, w.ID)
	w.read(ctx, at, false)
	if w.StopErr != nil && (w.Gone || w.Execution != nil && !unfinished(w.Execution.Status)) {
		// It ended by itself meanwhile.
		w.CutShort = ""
		w.StopErr = nil
	} else if w.StopErr == nil && w.LookErr == nil && !w.Gone && unfinished(w.Execution.Status) {
		w.StopErr = problem.New(problem.BadResponse, "n8n accepted the stop, but still shows it as %s", w.Execution.Status)
	}
}

// Follow sends a call once, marked as the operation's, and watches its execution for up to the limit.
// The run is never stopped, not even if the caller leaves. newest is the workflow's newest execution before the call.
func (r *Runner) Follow(ctx context.Context, at *gate.Attempt, workflowID, newest string, call n8n.Call, limit time.Duration) Observation {
	marker := n8n.Marker(at.Operation.ID)
	call.Header.Set(n8n.MarkerHeader, marker)
	patient := *at
	patient.Abandoned = nil
	patient.OnProgress = func(string) { at.Progress("The workflow is running.") }
	w := &watch{
		search: n8n.Search{WorkflowID: workflowID, Marker: marker, After: newest}, limit: limit,
		send: func(ctx context.Context) (*n8n.Reply, error) { return at.Writer.Trigger(ctx, call, limit) },
	}
	r.follow(ctx, &patient, w)
	return w.Observation
}
