package registered

import (
	"cmp"
	"context"
	"time"

	"github.com/sluice-mcp/sluice/internal/control/access"
	"github.com/sluice-mcp/sluice/internal/outside/n8n"
)

// Health says whether n8n answers, and not where it is.
type Health struct {
	Reachable bool      `json:"reachable"`
	CheckedAt time.Time `json:"checked_at"`
	Version   string    `json:"n8n_version,omitzero"`
	LatencyMs *int64    `json:"latency_ms,omitzero"`
	Reason    string    `json:"reason,omitzero"`
}

// Health makes one read with the key.
func (s *Service) Health(ctx context.Context, call access.Call, _ struct{}) (*Health, error) {
	start := time.Now()
	_, failure := call.Reader().Workflows(ctx, n8n.WorkflowFilter{Limit: 1, ExcludePinnedData: true})
	h := &Health{Reachable: failure == nil, CheckedAt: start.UTC()}
	if h.Reachable {
		h.LatencyMs = new(time.Since(start).Milliseconds())
		release, _ := call.Reader().Release(ctx) // not every instance tells
		h.Version = cmp.Or(release, "unknown")
	} else {
		h.Reason = unreachable(failure).Message
	}
	return h, nil
}
