package testrun

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/sluice-mcp/sluice/internal/gate"
	"github.com/sluice-mcp/sluice/internal/n8n"
	"github.com/sluice-mcp/sluice/internal/problem"
)

const (
	defaultTimeout = 2 * time.Minute
	maxTimeout     = time.Hour
	firstPoll      = 40 * time.Millisecond
	slowestPoll    = time.Second
	progressEvery  = 2 * time.Second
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

	reply   *n8n.Reply
	sendErr error
	endedAt time.Time
	id      string
	// execution is the last that was seen of it, with its data once the watch is over.
	execution *n8n.Execution
	// gone is set if n8n dropped the execution as it ended.
	gone    bool
	lookErr error
	// cutShort says why the execution was to be stopped, and stopErr why it was not.
	cutShort string
	stopErr  error
}

func underWay(status string) bool { return slices.Contains([]string{"new", "running"}, status) }

func unfinished(status string) bool { return underWay(status) || status == "waiting" }

// unstarted reports whether it is certain that nothing ran.
func (w *watch) unstarted() bool {
	return w.id == "" && (n8n.NeverSent(w.sendErr) || w.reply != nil && w.reply.Unregistered())
}

// follow sends the request and watches its execution meanwhile, since the answer may come long before the end, or never.
func (s *Service) follow(ctx context.Context, t *gate.Turn, w *watch) {
	t.Veil.Learn(t.Writer.Secrets()...)
	sending, hangUp := context.WithCancel(ctx)
	defer hangUp()
	select {
	case <-t.Abandoned:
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
		reply, err := w.send(sending)
		answered <- answer{reply, err}
	}()
	take := func(a answer) { w.reply, w.sendErr, w.endedAt = a.reply, a.err, time.Now() }
	start, told := time.Now(), time.Now()
	for pause, over := firstPoll, false; !over; pause = min(pause*3/2, slowestPoll) {
		select {
		case a := <-answered:
			take(a)
			pause = firstPoll
		case <-t.Abandoned:
			over, w.cutShort = true, "the call was cancelled"
		case <-w.clock.C:
			if over = true; w.stops {
				w.cutShort = fmt.Sprintf("the timeout of %s passed", w.limit)
			}
		case <-time.After(pause):
		}
		if w.unstarted() {
			break
		}
		if s.look(ctx, w) {
			over, w.cutShort = true, ""
		} else if time.Since(told) >= progressEvery {
			told = time.Now()
			t.Progress(w.progress(time.Since(start)))
		}
	}
	if w.endedAt.IsZero() {
		if w.cutShort != "" || w.detach {
			hangUp()
		}
		defer time.AfterFunc(replyGrace, hangUp).Stop()
		take(<-answered)
	}
	s.finish(ctx, t, w)
}

// finish stops a run that was cut short, and reads the execution with its data.
func (s *Service) finish(ctx context.Context, t *gate.Turn, w *watch) {
	if w.unstarted() {
		w.cutShort = ""
	} else if w.cutShort != "" {
		s.stop(ctx, t, w)
	}
	if w.id != "" && !w.gone {
		s.read(ctx, w, true)
	}
}

func (w *watch) progress(elapsed time.Duration) string {
	if w.id == "" {
		return "Waiting for the execution to start."
	}
	return fmt.Sprintf("Execution %s has been running for %s.", w.id, elapsed.Round(time.Second))
}

// look asks n8n once, and reports whether there is nothing more to wait for.
func (s *Service) look(ctx context.Context, w *watch) bool {
	if w.id == "" {
		late := !w.endedAt.IsZero() && time.Since(w.endedAt) > searchGrace
		if w.id, w.lookErr = s.finder.Find(ctx, s.Reader, w.search); w.id == "" {
			return late
		}
	}
	s.read(ctx, w, false)
	return w.gone || w.detach || w.lookErr == nil && !underWay(w.execution.Status)
}

func (s *Service) read(ctx context.Context, w *watch, withData bool) {
	execution, err := s.Reader.Execution(ctx, w.id, withData)
	switch w.lookErr = err; {
	case err == nil:
		w.execution = execution
	case problem.Is(err, problem.NotFound):
		w.execution, w.gone, w.lookErr = nil, true, nil
	}
}

// stop ends the execution, which may only now be appearing.
func (s *Service) stop(ctx context.Context, t *gate.Turn, w *watch) {
	for deadline := time.Now().Add(searchGrace); w.id == "" && time.Now().Before(deadline); time.Sleep(firstPoll) {
		w.id, w.lookErr = s.finder.Find(ctx, s.Reader, w.search)
	}
	if w.id == "" {
		w.stopErr = problem.New(problem.NotFound, "its execution was not found")
		return
	}
	w.stopErr = t.Writer.StopExecution(ctx, w.id)
	if s.read(ctx, w, false); w.stopErr != nil && (w.gone || w.execution != nil && !unfinished(w.execution.Status)) {
		// It ended by itself meanwhile.
		w.cutShort, w.stopErr = "", nil
	}
}

// interruption says what became of a run that was cut short.
func (w *watch) interruption() string {
	if w.stopErr != nil {
		return fmt.Sprintf("%s, and the run could not be stopped (%s), so it may still be going", w.cutShort, w.stopErr)
	}
	return fmt.Sprintf("%s, so execution %s was stopped", w.cutShort, w.id)
}
