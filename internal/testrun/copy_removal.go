package testrun

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/sluice-mcp/sluice/internal/gate"
	"github.com/sluice-mcp/sluice/internal/n8n"
	"github.com/sluice-mcp/sluice/internal/policy"
	"github.com/sluice-mcp/sluice/internal/problem"
	"github.com/sluice-mcp/sluice/internal/redact"
	"github.com/sluice-mcp/sluice/internal/store"
	"github.com/sluice-mcp/sluice/internal/workflow"
)

const (
	// keptAfterEnd leaves time to read a real run that outlasted its call.
	keptAfterEnd = time.Hour
	// creationDoubt is how long a creation that got no answer may still take effect.
	creationDoubt = 5 * time.Minute
	sweepEvery    = 5 * time.Minute
)

// chores is the work that outlasts a call.
type chores struct {
	running sync.WaitGroup
	mu      sync.Mutex
	closed  bool
	sweep   *time.Timer
}

// do runs a chore in the background, or at once if the process is ending.
func (c *chores) do(chore func()) {
	c.mu.Lock()
	closed := c.closed
	if !closed {
		c.running.Go(chore)
	}
	c.mu.Unlock()
	if closed {
		chore()
	}
}

// Close waits until the copies of this process's tests are removed.
func (s *Service) Close() {
	s.chores.mu.Lock()
	if s.chores.closed = true; s.chores.sweep != nil {
		s.chores.sweep.Stop()
	}
	s.chores.mu.Unlock()
	s.chores.running.Wait()
}

// sweepLater comes back to the copies that have to stay for now.
func (s *Service) sweepLater(ctx context.Context, veil *redact.Veil) {
	s.chores.mu.Lock()
	defer s.chores.mu.Unlock()
	if s.chores.closed || s.chores.sweep != nil {
		return
	}
	s.chores.sweep = time.AfterFunc(sweepEvery, func() {
		s.chores.mu.Lock()
		defer s.chores.mu.Unlock()
		if s.chores.sweep = nil; !s.chores.closed {
			s.chores.running.Go(func() { s.warn(veil, s.RemoveLeftCopies(context.WithoutCancel(ctx), veil)) })
		}
	})
}

func (s *Service) warn(veil *redact.Veil, err error) {
	if err != nil {
		s.Logger.Warn("a temporary copy is still in n8n; its removal will be tried again", "error", veil.Text(copyProblem(err).Error()))
	}
}

// discard removes this call's copy in the background, as n8n takes seconds to let go of a published workflow.
func (s *Service) discard(ctx context.Context, t *gate.Turn, record *gate.CopyRecord) {
	if record.Name == "" {
		return
	}
	s.chores.do(func() {
		if removed, err := removeCopy(ctx, t, *record); !removed {
			s.warn(t.Veil, errors.Join(err, s.letGo(ctx, t, *record)))
		}
	})
}

// letGo leaves a copy to RemoveLeftCopies.
func (s *Service) letGo(ctx context.Context, t *gate.Turn, record gate.CopyRecord) error {
	record.Owner = ""
	s.sweepLater(ctx, t.Veil)
	return saveRecord(ctx, t.Store, record)
}

// findCopy returns nil if n8n does not hold the copy.
func findCopy(ctx context.Context, reader *n8n.Reader, record gate.CopyRecord) (found *workflow.Workflow, err error) {
	if record.ID != "" {
		if found, err = reader.Workflow(ctx, record.ID); problem.Is(err, problem.NotFound) {
			err = nil
		}
		return found, err
	}
	for wf, err := range reader.AllWorkflows(ctx, n8n.WorkflowFilter{Name: record.Name, ExcludePinnedData: true}) {
		if err != nil {
			return nil, err
		}
		// Of several with the name, the later ones took it from the first.
		if record.Is(wf) && (found == nil || wf.JSON().Get("createdAt").Str() < found.JSON().Get("createdAt").Str()) {
			found = wf
		}
	}
	return found, nil
}

func removeCopy(ctx context.Context, t *gate.Turn, record gate.CopyRecord) (removed bool, err error) {
	wf, err := findCopy(ctx, t.Reader, record)
	if err != nil || wf == nil && record.ID == "" && time.Since(record.CreatedAt) < creationDoubt {
		return false, err
	}
	if wf != nil {
		if wf.Published() {
			if _, err := t.Writer.Unpublish(ctx, wf.ID()); err != nil {
				return false, err
			}
		}
		if err := gate.DeleteWorkflow(ctx, t.Writer, wf.ID(), true); err != nil && !problem.Is(err, problem.NotFound) {
			return false, err
		}
	}
	err = dropRecord(ctx, t.Store, record.Name)
	return err == nil, err
}

// stillNeeded reports whether a real run in the copy has not ended, or ended too lately for its caller to have read it.
func stillNeeded(ctx context.Context, reader *n8n.Reader, record gate.CopyRecord) (bool, error) {
	if !record.Real || record.ID == "" {
		return false, nil
	}
	for _, status := range []string{"running", "", "running"} { // A run moves between the lists, either way.
		runs, err := reader.Executions(ctx, n8n.ExecutionFilter{WorkflowID: record.ID, Status: status})
		if problem.Is(err, problem.NotFound) {
			return false, nil
		}
		if err != nil || slices.ContainsFunc(runs, func(run n8n.Execution) bool {
			return unfinished(run.Status) || time.Since(run.StoppedAt) < keptAfterEnd
		}) {
			return true, err
		}
	}
	return false, nil
}

// RemoveLeftCopies removes the recorded copies that no living process uses, each as an operation of its own.
func (s *Service) RemoveLeftCopies(ctx context.Context, veil *redact.Veil) error {
	db, err := s.Store(ctx)
	if err != nil {
		return err
	}
	records, err := store.Get(ctx, db, func(tx *store.Tx) ([]store.Named[gate.CopyRecord], error) { return gate.CopyRecords.List(tx, "") })
	for _, record := range records {
		if owner := record.Value.Owner; owner == "" || !db.Alive(owner) {
			s.sweepLater(ctx, veil)
			err = errors.Join(err, s.removeLeft(ctx, gate.Request{Actor: "system", Tool: "cleanup", Veil: veil}, record.Value))
		}
	}
	return copyProblem(err)
}

func (s *Service) removeLeft(ctx context.Context, call gate.Request, record gate.CopyRecord) error {
	needed, err := stillNeeded(ctx, s.Reader, record)
	if err != nil {
		return err
	}
	verb := "Remove"
	if needed {
		if wf, err := findCopy(ctx, s.Reader, record); err != nil || wf != nil && !wf.Published() {
			return err
		}
		verb = "Unpublish"
	}
	plan := &gate.Plan{
		Target:  gate.Target{Type: "copy", ID: record.ID, Name: record.Name},
		Steps:   []gate.Step{{Action: "test", Effect: policy.Draft}},
		Summary: fmt.Sprintf("%s %q, which an earlier test or run left in n8n.", verb, record.Name),
		Action:  &removal{Name: record.Name, OnlyUnpublish: needed},
	}
	// A process that may not write leaves the copy to one that may, without a blocked operation at every sweep.
	trial := call
	trial.DryRun = true
	if _, err := s.Gate.Do(ctx, trial, plan); err != nil {
		return err
	}
	_, err = s.Gate.Do(ctx, call, plan)
	return err
}

// removal names a record rather than a workflow, so that it can remove nothing but a recorded copy.
type removal struct {
	Name          string `json:"name"`
	OnlyUnpublish bool   `json:"onlyUnpublish,omitzero"`
}

func (*removal) Kind() string { return "remove copy" }

func (*removal) Current(context.Context, *gate.Turn) (string, error) { return "", nil }

func (a *removal) Apply(ctx context.Context, t *gate.Turn) (*gate.Result, error) {
	// The record stays until the copy is gone, so a failure leaves nothing in doubt.
	t.Unknown = new(false)
	record, err := store.Get(ctx, t.Store, func(tx *store.Tx) (gate.CopyRecord, error) {
		record, _, err := gate.CopyRecords.Get(tx, a.Name)
		return record, err
	})
	switch {
	case err != nil:
		return nil, err
	case record.Name == "":
		return &gate.Result{Message: "The copy had been removed already."}, nil
	case a.OnlyUnpublish:
		_, err := t.Writer.Unpublish(ctx, record.ID)
		return &gate.Result{Message: "The copy is unpublished, and stays for the sake of its run."}, err
	}
	if removed, err := removeCopy(ctx, t, record); !removed {
		return &gate.Result{Message: "n8n does not hold the copy. It will be looked for again."}, err
	}
	return &gate.Result{Message: "The copy is removed."}, nil
}
