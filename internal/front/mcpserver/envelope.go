package mcpserver

import (
	"github.com/sluice-mcp/sluice/internal/control/operation"
	"github.com/sluice-mcp/sluice/internal/usecase/refactor"
	"github.com/sluice-mcp/sluice/internal/usecase/resources"
	"github.com/sluice-mcp/sluice/internal/usecase/workflows"
)

// data is the envelope of a tool that reads from n8n.
type data[T any] struct {
	Success bool `json:"success"`
	Data    T    `json:"data"`
}

func withData[T any](value T, err error) (data[T], error) { return data[T]{true, value}, err }

// saved is the envelope of a tool that changes a workflow.
type saved struct {
	Success bool `json:"success"`
	*workflows.Saved
}

func withSaved(value *workflows.Saved, err error) (saved, error) { return saved{true, value}, err }

// edited is saved with the proof of the edit's refactorings.
type edited struct {
	Success bool `json:"success"`
	*refactor.Edited
}

// succeeded is the envelope of any other tool that goes through the gate.
type succeeded struct {
	Success bool `json:"success"`
	*operation.Result
}

func withResult(value *operation.Result, err error) (succeeded, error) {
	return succeeded{!value.Unfinished(), value}, err
}

// listing is the envelope of a list of what the instance holds.
type listing struct {
	Success bool `json:"success"`
	*resources.Listing
}
