package author

import (
	"context"

	"github.com/sluice-mcp/sluice/internal/edit"
	"github.com/sluice-mcp/sluice/internal/gate"
)

// CreateVetted saves a new draft just as it is given: its errors are the caller's to report, and it gets no credential.
func (s *Service) CreateVetted(ctx context.Context, call gate.Request, draft *edit.Result) (*Saved, error) {
	return s.create(ctx, call, draft, true)
}
