package incidents

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/sluice-mcp/sluice/internal/analysis/diagnose"
	"github.com/sluice-mcp/sluice/internal/analysis/health"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
	"github.com/sluice-mcp/sluice/internal/outside/n8n"
	"github.com/sluice-mcp/sluice/internal/usecase/runs"
)

// Which of a workflow's new executions one look reads with their data.
const (
	newestSuccesses = 100
	// olderSuccesses are spread over the rest, so that a change from before the newest is still seen to be one.
	olderSuccesses = 20
	newestFailures = health.MaxUnretried
	// dataPage keeps few executions' data in memory at once.
	dataPage = 25
	// worthAPage is the least number of executions for which a page is asked for, and not each by itself.
	worthAPage = 3
)

// readRuns returns the workflow's runs that have ended since the last look, oldest first, and notes the unfinished ones.
func (l *look) readRuns(ctx context.Context, about *subject) ([]health.Run, error) {
	w := about.watched
	about.fresh = slices.DeleteFunc(about.fresh, func(e n8n.Execution) bool { return e.Number() <= about.cursor.Through })
	late, err := l.followUnfinished(ctx, about)
	if err != nil {
		return nil, err
	}
	d := &digester{look: l, about: about, reader: health.Reader{Catalog: l.call.Catalog}, wanted: needed(about.fresh), contents: map[string]*health.Contents{}}
	for _, status := range []string{"error", "success"} {
		if err := d.readPages(ctx, status); err != nil {
			return nil, err
		}
	}
	maps.Copy(d.wanted, needed(late))
	if err := d.readSingly(ctx); err != nil {
		return nil, err
	}
	ended := slices.Concat(about.fresh, late)
	slices.SortFunc(ended, oldestFirst)
	all := make([]health.Run, len(ended))
	for i := range ended {
		r := runOf(&ended[i])
		contents, read := d.contents[r.ID]
		r.Contents = contents
		if contents.Failed() {
			r.Ending = health.Failed
		}
		if read && r.Ending == health.Succeeded {
			w.WithoutData = contents == nil
		}
		all[i] = r
	}
	return all, nil
}

func oldestFirst(a, b n8n.Execution) int { return cmp.Compare(a.Number(), b.Number()) }

// followUnfinished returns those that an earlier look found unfinished, and that have now ended, newest first.
func (l *look) followUnfinished(ctx context.Context, about *subject) (ended []n8n.Execution, err error) {
	w := about.watched
	earlier := w.Unfinished
	w.Unfinished = nil
	listed := map[string]bool{}
	for _, e := range about.unfinished {
		listed[e.ID] = true
	}
	for _, id := range slices.Backward(earlier) {
		if listed[id] {
			continue
		}
		switch e, err := l.call.Reader().Execution(ctx, id, false); {
		case problem.Is(err, problem.NotFound): // n8n dropped it as it ended
		case err != nil:
			return nil, err
		case e.Ended():
			ended = append(ended, *e)
		default:
			about.unfinished = append(about.unfinished, *e)
		}
	}
	slices.SortFunc(about.unfinished, oldestFirst)
	for i, e := range about.unfinished {
		about.situation.Unfinished = append(about.situation.Unfinished, runOf(&about.unfinished[i]))
		if e.Number() <= max(l.next.Through, about.cursor.Through) {
			w.Unfinished = append(w.Unfinished, e.ID)
		}
	}
	return ended, nil
}

// want is how an execution is to be read.
type want struct {
	status string
	// sample is set for one that is far from the others that are wanted.
	sample bool
}

// needed picks the executions whose data is read, from a list that has the newest first.
func needed(all []n8n.Execution) map[string]want {
	wanted := map[string]want{}
	var successes []string
	for _, e := range all {
		switch {
		case e.RetryOf != "":
		case e.Status == "success":
			successes = append(successes, e.ID)
		case len(wanted) < newestFailures:
			wanted[e.ID] = want{status: e.Status}
		}
	}
	newest := min(len(successes), newestSuccesses)
	for _, id := range successes[:newest] {
		wanted[id] = want{status: "success"}
	}
	older := successes[newest:]
	for i := range min(len(older), olderSuccesses) {
		wanted[older[len(older)-1-i*len(older)/min(len(older), olderSuccesses)]] = want{status: "success", sample: true}
	}
	return wanted
}

// digester reads executions with their data, and keeps only their contents.
type digester struct {
	*look
	about  *subject
	reader health.Reader
	// wanted are those still to be read.
	wanted   map[string]want
	contents map[string]*health.Contents
}

// readPages reads the wanted executions of a status as far as pages give them cheaply.
func (d *digester) readPages(ctx context.Context, status string) error {
	left := 0
	for _, w := range d.wanted {
		if w.status == status && !w.sample {
			left++
		}
	}
	if left < worthAPage {
		return nil
	}
	filter := n8n.ExecutionFilter{WorkflowID: d.about.id, Status: status, IncludeData: true, Limit: min(left, dataPage)}
	// Runs from the editor, and those that began during the look, come along unwanted.
	unwanted := 0
	for page, err := range n8n.ExecutionPages(ctx, d.call.Reader(), filter) {
		if n8n.Unreadable(err) {
			return nil
		}
		if err != nil {
			return err
		}
		for _, e := range page.Executions {
			if _, wanted := d.wanted[e.ID]; !wanted {
				unwanted++
				continue
			}
			left--
			if err := d.digest(&e); err != nil {
				return err
			}
		}
		if left < worthAPage || unwanted > len(d.contents)+dataPage {
			break
		}
	}
	return nil
}

func (d *digester) readSingly(ctx context.Context) error {
	for id := range d.wanted {
		e, err := d.call.Reader().Execution(ctx, id, true)
		switch {
		case n8n.Unreadable(err):
			d.contents[id] = nil
		case problem.Is(err, problem.NotFound): // pruned meanwhile
		case err != nil:
			return err
		default:
			if err := d.digest(e); err != nil {
				return err
			}
		}
	}
	return nil
}

func (d *digester) digest(e *n8n.Execution) (err error) {
	delete(d.wanted, e.ID)
	wf, _ := workflow.From(e.WorkflowData) // nil if n8n has kept none
	view := diagnose.Execution{ID: e.ID, Status: e.Status, Data: e.Data, Workflow: wf}
	// Only an error's words are kept, so only a run with one is worth searching for secrets.
	if e.Status != "success" || len(diagnose.Handled(view)) > 0 {
		view = runs.Redacted(d.call, e)
	}
	d.contents[e.ID], err = d.reader.Read(view, e.WorkflowVersionID)
	if read := len(d.contents); read%(10*dataPage) == 0 {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.call.Progress(fmt.Sprintf("Read %d runs of %q", read, d.about.name))
	}
	return err
}
