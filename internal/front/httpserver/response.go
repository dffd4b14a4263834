package httpserver

import (
	"net/http"
	"time"
)

// response notes the status, and gives each write a deadline: one for the whole answer would cut a long run short.
type response struct {
	http.ResponseWriter
	status int
}

func (w *response) WriteHeader(status int) {
	w.status = status
	w.ResponseWriter.WriteHeader(status)
}

func (w *response) Write(data []byte) (int, error) {
	defer w.within(writeTimeout)()
	return w.ResponseWriter.Write(data)
}

// Flush implements http.Flusher.
func (w *response) Flush() {
	defer w.within(writeTimeout)()
	_ = http.NewResponseController(w.ResponseWriter).Flush() // the next write fails too
}

// within sets a deadline until the function that it returns is called.
func (w *response) within(limit time.Duration) func() {
	control := http.NewResponseController(w.ResponseWriter)
	_ = control.SetWriteDeadline(time.Now().Add(limit)) // fails only on a closed connection
	return func() { _ = control.SetWriteDeadline(time.Time{}) }
}
