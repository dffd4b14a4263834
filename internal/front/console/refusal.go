package console

import (
	"errors"
	"net/http"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/control/access"
)

// Refusal is an error with a page of its own.
type Refusal struct {
	Status      int
	Title, Text string
}

func (r *Refusal) Error() string { return r.Title + ". " + r.Text }

var errNoPage = &Refusal{http.StatusNotFound, "There is no such page", "Check the address."}

// fail shows an error's page. s is nil for a stranger.
func (c *Console) fail(w http.ResponseWriter, s *Session, err error) {
	refusal, ok := errors.AsType[*Refusal](err)
	if !ok {
		refusal = c.refusalOf(s, err)
	}
	if err := c.render(w, refusal.Status, "message", page{Title: refusal.Title, Session: s, Data: refusal}); err != nil {
		http.Error(w, refusal.Error(), refusal.Status)
	}
}

func (c *Console) refusalOf(s *Session, err error) *Refusal {
	told := problem.From(err)
	text := sentence(told.Message)
	switch told.Code {
	case problem.OperationNotFound:
		return &Refusal{http.StatusNotFound, "There is no such operation", text}
	case problem.ApprovalNotPending, problem.OperationExpired:
		return &Refusal{http.StatusConflict, "This answer came too late", text}
	case problem.StaleRevision, problem.InvalidTransition, problem.NotFound:
		return &Refusal{http.StatusConflict, "Nothing was changed", text}
	case problem.Denied:
		return &Refusal{http.StatusForbidden, "This is not yours to decide", text}
	case problem.InvalidArguments:
		return &Refusal{http.StatusBadRequest, "That cannot be done", text}
	default:
		c.Logger.Error("a console page failed", "error", told.Message)
		return &Refusal{http.StatusInternalServerError, "Something went wrong", causeFor(s, err)}
	}
}

// causeFor words a failure of Sluice or n8n. Its cause may name the database, or a workflow outside the person's scope,
// so in a team only someone who may read the whole trail is told it.
func causeFor(s *Session, err error) string {
	if vague := access.Vague(err); vague != nil && (s == nil || !s.Audits()) {
		return sentence(vague.Message) + " Sluice's log has the cause."
	}
	told := problem.From(err)
	return strings.TrimSpace(sentence(told.Message) + " " + told.Hint)
}
