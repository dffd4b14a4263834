package check

import "github.com/sluice-mcp/sluice/internal/jsontree"

// Instance is what the n8n that stores a workflow can add to a check. What could not be read is nil, and gives no finding.
type Instance struct {
	// LastRun is the latest execution's runData, and LastRunWorkflow the workflow as it ran then.
	LastRun, LastRunWorkflow *jsontree.Value
}
