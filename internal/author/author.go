// Package author is the use cases of building workflows: validating, creating, reading and editing them.
//
// A request type is also its tool's arguments; package mcpserver explains the tags.
package author

import (
	"context"
	"log/slog"

	"github.com/sluice-mcp/sluice/internal/catalog"
	"github.com/sluice-mcp/sluice/internal/gate"
	"github.com/sluice-mcp/sluice/internal/n8n"
	"github.com/sluice-mcp/sluice/internal/store"
	"github.com/sluice-mcp/sluice/internal/workflow"
)

// Service works on the workflows of one n8n instance.
type Service struct {
	Reader *n8n.Reader
	Gate   *gate.Gate
	// Store opens the database on first use.
	Store  func(context.Context) (*store.Store, error)
	Logger *slog.Logger
}

// Call is who asks, and with which knowledge of nodes.
type Call struct {
	gate.Request
	Catalog *catalog.Catalog
}

// Status identifies a stored workflow, and says whether its draft is what runs.
type Status struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// Active is n8n's word for published.
	Active   bool `json:"active"`
	Archived bool `json:"isArchived,omitzero"`
	// State is "draft" if nothing is published, "live" if the draft is what runs, and else "draft ahead of live".
	State     string `json:"state"`
	NodeCount int    `json:"nodeCount"`
	Revision  string `json:"revision,omitempty"`
}

const (
	stateDraft = "draft"
	stateLive  = "live"
	stateAhead = "draft ahead of live"
)

func statusOf(wf *workflow.Workflow) Status {
	return Status{
		ID: wf.ID(), Name: wf.Name(), Active: wf.Published(), Archived: wf.Archived(), State: stateOf(wf),
		NodeCount: wf.JSON().Get("nodes").Len(), Revision: wf.Revision(),
	}
}

func stateOf(wf *workflow.Workflow) string {
	switch published := wf.PublishedVersionID(); {
	case !wf.Published():
		return stateDraft
	case published == "" || published == wf.VersionID():
		return stateLive
	default:
		return stateAhead
	}
}
