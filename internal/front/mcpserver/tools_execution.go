package mcpserver

import (
	"context"
	"time"

	"github.com/sluice-mcp/sluice/internal/control/policy"
	"github.com/sluice-mcp/sluice/internal/outside/n8n"
	"github.com/sluice-mcp/sluice/internal/usecase/incidents"
	"github.com/sluice-mcp/sluice/internal/usecase/recovery"
	"github.com/sluice-mcp/sluice/internal/usecase/runs"
)

const fromExecutions = "from a workflow's callers and services"

func executionTools() []*Tool {
	return []*Tool{
		{
			Name: "n8n_executions", Effect: policy.Read, Needs: Instance, Untrusted: fromExecutions,
			KeepsToScope: true, Selector: "action", IDOf: anotherObject,
			Aliases:     map[string]string{"id": "executionId"},
			Unlisted:    []*field{unlisted[bool]("fetchWorkflow")},
			Description: "List executions, get one, or find incidents: failures by cause, and silent ones. Failures come diagnosed, if plain with a fix as edit operations.",
			Handler:     handle(readExecutions),
		},
		{
			Name: "n8n_manage_executions", Former: "n8n_executions", Effect: policy.Destroy, Needs: Instance, Outside: true, Batches: true,
			Untrusted:    fromExecutions,
			KeepsToScope: true, Selector: "action", IDOf: anotherObject,
			Aliases:     map[string]string{"id": "executionId"},
			Relies:      []reliance{relies(n8n.StopExecutions, "stop"), relies(n8n.RetryExecutions, "retry")},
			Description: "Stop or delete an execution, or retry failed ones for real, from the failed node.",
			Handler:     handle(manageExecution),
		},
	}
}

type executionsArguments struct{ runs.ExecutionsRequest }

func (r executionsArguments) actions() []string {
	if r.Gets() {
		return []string{"get"}
	}
	return nil
}

func readExecutions(ctx context.Context, c *call, arguments executionsArguments) (any, error) {
	r := arguments.ExecutionsRequest
	if r.Action == "incidents" {
		return findIncidents(ctx, c, r)
	}
	if !r.Gets() {
		return withData(c.app.Runs.ListExecutions(ctx, c.Call, r))
	}
	if r.Mode == "" || r.Mode == "error" {
		_ = c.awaitCatalog(ctx) // without it a diagnosis only lacks the validator's suggestions
	}
	return withData(c.app.Runs.GetExecution(ctx, c.Call, r))
}

// lookTime leaves a look at many executions room to answer before a host gives up on the call.
const lookTime = 40 * time.Second

func findIncidents(ctx context.Context, c *call, r runs.ExecutionsRequest) (any, error) {
	if err := c.awaitCatalog(ctx); err != nil {
		return nil, err
	}
	return withData(c.app.Incidents.Report(ctx, c.Call, incidents.Request{WorkflowID: r.WorkflowID, ID: r.ID, Limit: r.Limit, Time: lookTime}))
}

func manageExecution(ctx context.Context, c *call, r recovery.Request) (succeeded, error) {
	if r.Action == "retry" {
		if err := c.awaitCatalog(ctx); err != nil {
			return succeeded{}, err
		}
	}
	return withResult(c.app.Recovery.Manage(ctx, c.Call, r))
}
