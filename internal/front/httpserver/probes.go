package httpserver

import (
	"context"
	"io"
	"net/http"
	"time"
)

func health(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	_, _ = io.WriteString(w, `{"status":"ok"}`+"\n") // the prober has left
}

const readyTimeout = 3 * time.Second

// ready says no more than whether to send requests here. n8n is not asked: one instance's outage must not stop the others' callers.
func (s *Server) ready(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), readyTimeout)
	defer cancel()
	db, err := s.hub.Store(ctx)
	if err == nil {
		err = db.Ping(ctx)
	}
	if err != nil {
		s.unavailable(w, err)
		return
	}
	health(w, r)
}
