package console

import (
	"context"
	"net/http"
	"net/url"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/sluice-mcp/sluice/internal/app"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/base/timespan"
	"github.com/sluice-mcp/sluice/internal/control/operation"
	"github.com/sluice-mcp/sluice/internal/usecase/incidents"
)

const (
	// lookTime is how long a look that a person waits for begins further workflows. The next goes on with the rest.
	lookTime = 20 * time.Second
	// lookPatience also covers the wait for another process's look, and for an n8n that does not answer.
	lookPatience = 5 * time.Minute
)

func (c *Console) findIncident(r *http.Request, s *Session) (app.Board, *incidents.Incident, error) {
	boards, err := c.boards(r, s)
	if err != nil {
		return app.Board{}, nil, err
	}
	board, found, err := app.FindIncident(r.Context(), boards, r.PathValue("id"))
	if problem.Is(err, problem.NotFound) {
		err = &Refusal{http.StatusNotFound, "There is no such incident", "Check the address. Its record may have been removed."}
	}
	return board, found, err
}

// incident is where a notification's link leads.
func (c *Console) incident(w http.ResponseWriter, r *http.Request, s *Session) error {
	board, found, err := c.findIncident(r, s)
	if err != nil {
		return err
	}
	http.Redirect(w, r, c.Base+workflowPage(board, found.WorkflowID)+"#"+found.ID, http.StatusSeeOther)
	return nil
}

func (c *Console) mute(w http.ResponseWriter, r *http.Request, s *Session) error {
	var span time.Duration
	if text := r.PostForm.Get("for"); text != "" {
		var ok bool
		span, ok = timespan.Positive(text)
		if !ok {
			return &Refusal{http.StatusBadRequest, "Nothing was muted", "Choose a time from the list."}
		}
	}
	board, found, err := c.findIncident(r, s)
	if err == nil {
		_, err = board.Mute(r.Context(), found, operation.ViaConsole, span)
	}
	if err != nil {
		return err
	}
	c.backToIncidents(w, r, "#"+found.ID)
	return nil
}

func (c *Console) unmute(w http.ResponseWriter, r *http.Request, s *Session) error {
	board, found, err := c.findIncident(r, s)
	if err == nil {
		err = board.Unmute(r.Context(), found, operation.ViaConsole)
	}
	if err != nil {
		return err
	}
	c.backToIncidents(w, r, "#"+found.ID)
	return nil
}

func (c *Console) lookNow(w http.ResponseWriter, r *http.Request, s *Session) error {
	boards, err := c.boards(r, s)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(r.Context(), lookPatience)
	defer cancel()
	var looks errgroup.Group
	for _, b := range boards {
		if b.HasKey {
			looks.Go(func() error { return c.Hub.LookNow(ctx, b.Environment, lookTime) })
		}
	}
	if err := looks.Wait(); err != nil {
		return err
	}
	c.backToIncidents(w, r, "")
	return nil
}

// backToIncidents leads to the page that the form was on.
func (c *Console) backToIncidents(w http.ResponseWriter, r *http.Request, fragment string) {
	query := url.Values{}
	for _, name := range []string{"environment", "workflow", "period"} {
		if value := r.PostForm.Get(name); value != "" {
			query.Set(name, value)
		}
	}
	address := c.Base + "incidents"
	if len(query) > 0 {
		address += "?" + query.Encode()
	}
	http.Redirect(w, r, address+fragment, http.StatusSeeOther)
}
