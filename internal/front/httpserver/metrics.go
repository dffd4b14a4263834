package httpserver

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"

	"github.com/sluice-mcp/sluice/internal/app"
	"github.com/sluice-mcp/sluice/internal/control/identity"
	"github.com/sluice-mcp/sluice/internal/control/operation"
)

// openStates are those in which an operation needs someone, or is under way.
var openStates = []operation.State{operation.PendingApproval, operation.Approved, operation.Executing, operation.Unknown}

// maxCounted bounds the work of one scrape.
const maxCounted = 10_000

// metrics writes Prometheus's text format, which wants the lines of one metric together.
func (s *Server) metrics(w http.ResponseWriter, r *http.Request) {
	operations := gauge("sluice_operations", "Open operations that the caller may see.")
	requests := bytes.NewBufferString("# HELP sluice_http_request_duration_seconds Requests that this replica has answered.\n" +
		"# TYPE sluice_http_request_duration_seconds histogram\n")
	var boards []app.Board
	for _, m := range identity.CallerFrom(r.Context()).Memberships {
		if !m.Can(identity.See) {
			continue
		}
		if err := s.countOperations(r.Context(), operations, m); err != nil {
			s.unavailable(w, err)
			return
		}
		own, err := s.hub.Boards(r.Context(), m.Org, m, m.PrincipalID)
		if err != nil {
			s.unavailable(w, err)
			return
		}
		boards = append(boards, own...)
		// Traffic cannot be split by workflow or environment.
		if m.Unscoped() && m.Reaches("*") {
			s.traffic.write(requests, m.Org)
		}
	}
	w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
	_, _ = io.Copy(w, io.MultiReader(operations, incidentMetrics(boards), requests)) // the scraper has left
}

func (s *Server) countOperations(ctx context.Context, page *bytes.Buffer, m *identity.Membership) error {
	open, err := s.hub.Inbox(m).Operations(ctx, operation.Filter{States: openStates, Limit: maxCounted})
	if err != nil {
		return err
	}
	counts := map[operation.State]int{}
	for _, op := range open {
		counts[op.State]++
	}
	for _, state := range openStates {
		fmt.Fprintf(page, "sluice_operations{organization=%q,state=%q} %d\n", m.Org, state, counts[state])
	}
	return nil
}
