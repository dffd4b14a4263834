package console

import (
	"net/http"

	"github.com/sluice-mcp/sluice/internal/control/approval"
)

// secretsForm is where a person types the values of a credential. They go to n8n, and never to the agent.
func (c *Console) secretsForm(w http.ResponseWriter, r *http.Request, s *Session) error {
	op, err := s.Inbox.Operation(r.Context(), r.PathValue("id"))
	if err != nil {
		return err
	}
	mayType := approval.MayType(op, s.Inbox.Member) == nil
	if !mayType {
		// The request's own page says where it stands.
		c.showOperation(w, r, op.ID)
		return nil
	}
	return c.render(w, http.StatusOK, "secrets", page{Tab: "pending", Title: "Type the secret", Session: s, Data: op})
}

func (c *Console) keepSecrets(w http.ResponseWriter, r *http.Request, s *Session) error {
	op, err := s.Inbox.TypeSecrets(r.Context(), r.PathValue("id"), s.Person, r.PostForm["secret"])
	if err != nil {
		return err
	}
	c.showOperation(w, r, op.ID)
	return nil
}
