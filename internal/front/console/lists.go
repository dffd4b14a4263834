package console

import (
	"net/http"
	"slices"

	"github.com/sluice-mcp/sluice/internal/control/approval"
	"github.com/sluice-mcp/sluice/internal/control/operation"
)

func operationID(op *operation.Operation) string { return op.ID }

// approvals is the first page.
type approvals struct {
	listing[*operation.Operation]
	// Yours wait for the person, and Others for someone else.
	Yours, Others []*operation.Operation
	Standing      []approval.StandingApproval
}

func (c *Console) pending(w http.ResponseWriter, r *http.Request, s *Session) error {
	filter := operation.Filter{States: []operation.State{operation.PendingApproval}, Before: r.FormValue("before"), Limit: pageSize + 1}
	found, err := s.Inbox.Operations(r.Context(), filter)
	if err != nil {
		return err
	}
	v := approvals{listing: paged(r, found, pageSize, operationID)}
	s.Inbox.Refresh(r.Context(), v.Items...)
	for _, op := range v.Items {
		switch {
		case approval.WaitsFor(op, s.Inbox.Member):
			v.Yours = append(v.Yours, op)
		case op.State == operation.PendingApproval:
			v.Others = append(v.Others, op)
		}
	}
	v.Standing, err = s.Inbox.StandingApprovals(r.Context())
	if err != nil {
		return err
	}
	return c.render(w, http.StatusOK, "approvals", page{Tab: "pending", Title: "Approvals", Session: s, Data: v, Refreshes: true})
}

type history struct {
	listing[*operation.Operation]
	Search *search
}

func (c *Console) history(w http.ResponseWriter, r *http.Request, s *Session) error {
	var states []option
	for _, state := range operation.States {
		states = append(states, option{Value: string(state), Label: stateName(state)})
	}
	f, err := newSearch(r, s, states)
	if err != nil {
		return err
	}
	query := operation.Query{
		Workflow: f.Get("workflow"), Person: f.Get("person"), State: operation.State(f.Get("state")),
		Since: f.since, Until: f.until, Before: f.Get("before"),
	}
	if query.State != "" && !slices.Contains(operation.States, query.State) {
		return &Refusal{http.StatusBadRequest, "There is no such state", "Choose one from the list."}
	}
	found, err := s.Inbox.Search(r.Context(), query, pageSize+1)
	if err != nil {
		return err
	}
	v := history{paged(r, found, pageSize, operationID), f}
	return c.render(w, http.StatusOK, "history", page{Tab: "history", Title: "History", Session: s, Data: v})
}
