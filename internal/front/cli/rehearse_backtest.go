package cli

import (
	"context"

	"github.com/sluice-mcp/sluice/internal/app"
	"github.com/sluice-mcp/sluice/internal/outside/engine"
	"github.com/sluice-mcp/sluice/internal/outside/n8n"
	"github.com/sluice-mcp/sluice/internal/usecase/gitsync"
	"github.com/sluice-mcp/sluice/internal/usecase/rehearse"
)

// runBacktest back-tests the workflow of a file against the published version of a workflow of the instance.
func (r *rehearsal) runBacktest(ctx context.Context, a *app.App, path string) error {
	if !a.Config.HasInstance() {
		return n8n.NoInstance("a back-test")
	}
	wf, err := gitsync.ReadWorkflow(path, r.backtest)
	if err != nil {
		return err
	}
	call, err := r.instanceCall(ctx, a, "rehearse_workflow")
	if err != nil {
		return err
	}
	result, err := a.Rehearser.BacktestStored(engine.Patient(ctx), call, r.backtest, wf)
	if err != nil {
		return err
	}
	report := rehearsedFile{Path: path, Outcome: string(result.Verdict), Verdict: result.Verdict, Result: result}
	if err := r.print(call.Redactor, []rehearsedFile{report}, false); err != nil || result.Verdict == rehearse.Passed {
		return err
	}
	return errFindings
}
