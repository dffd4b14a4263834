package gate

import (
	"context"
	"strings"
	"time"

	"github.com/sluice-mcp/sluice/internal/store"
	"github.com/sluice-mcp/sluice/internal/workflow"
)

// CopyRecord says that a workflow in n8n is a temporary copy of Sluice's own. It is stored before the copy is created.
type CopyRecord struct {
	// Name cannot be guessed, and identifies the copy only until its ID is known.
	Name string `json:"name"`
	ID   string `json:"id,omitzero"`
	// Owner is the process that uses it, or "" once that has let go.
	Owner     string    `json:"owner,omitzero"`
	CreatedAt time.Time `json:"createdAt"`
	// Operation is the test or run that made it.
	Operation string `json:"operation"`
	// Real is set if its run has side effects, and so must not be cut short by the copy's removal.
	Real bool `json:"real,omitzero"`
}

// CopyRecords holds the records by their names.
const CopyRecords store.Memo[CopyRecord] = "copy"

// Is reports whether the workflow is the recorded copy.
func (c CopyRecord) Is(wf *workflow.Workflow) bool {
	if c.ID != "" {
		return wf.ID() == c.ID
	}
	return wf.Name() == c.Name
}

// CopyPrefix starts the name of every temporary copy. Anyone can give such a name, so it proves nothing.
const CopyPrefix = "Sluice temporary copy "

// Copies returns a test for temporary copies, which listings leave out. Without the store, nothing counts as one.
func (g *Gate) Copies(ctx context.Context) func(*workflow.Workflow) bool {
	return func(wf *workflow.Workflow) bool {
		if !strings.HasPrefix(wf.Name(), CopyPrefix) {
			return false
		}
		db, err := g.Desk.Store(ctx)
		if err != nil {
			return false
		}
		is, err := store.Get(ctx, db, func(tx *store.Tx) (bool, error) {
			record, found, err := CopyRecords.Get(tx, wf.Name())
			return found && record.Is(wf), err
		})
		return err == nil && is
	}
}
