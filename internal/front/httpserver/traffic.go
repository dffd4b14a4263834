package httpserver

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/sluice-mcp/sluice/internal/control/identity"
)

// buckets are upper bounds in seconds.
var buckets = [...]float64{0.005, 0.025, 0.1, 0.5, 2.5, 10, 60}

// series are labels. They come from the directory and the table of routes, never from a request.
type series struct {
	org, route string
	status     int
}

type histogram struct {
	within  [len(buckets)]int
	count   int
	seconds float64
}

// traffic is what this process has answered.
type traffic struct {
	mu   sync.Mutex
	seen map[series]histogram
}

func (t *traffic) add(key series, took time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	h := t.seen[key]
	h.count++
	h.seconds += took.Seconds()
	for i, bound := range buckets {
		if took.Seconds() <= bound {
			h.within[i]++
		}
	}
	t.seen[key] = h
}

func (t *traffic) write(page *bytes.Buffer, org string) {
	const name = "sluice_http_request_duration_seconds"
	t.mu.Lock()
	defer t.mu.Unlock()
	byRoute := func(a, b series) int { return cmp.Or(cmp.Compare(a.route, b.route), a.status-b.status) }
	for _, key := range slices.SortedFunc(maps.Keys(t.seen), byRoute) {
		if key.org != org {
			continue
		}
		h := t.seen[key]
		labels := fmt.Sprintf(`organization=%q,route=%q,code="%d"`, org, key.route, key.status)
		for i, bound := range buckets {
			fmt.Fprintf(page, "%s_bucket{%s,le=\"%g\"} %d\n", name, labels, bound, h.within[i])
		}
		fmt.Fprintf(page, "%s_bucket{%s,le=\"+Inf\"} %d\n", name, labels, h.count)
		fmt.Fprintf(page, "%s_sum{%s} %g\n", name, labels, h.seconds)
		fmt.Fprintf(page, "%s_count{%s} %d\n", name, labels, h.count)
	}
}

func (s *Server) counted(pattern string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		start := time.Now()
		answer := &response{ResponseWriter: w, status: http.StatusOK}
		next.ServeHTTP(answer, r)
		// A member of several organisations is not counted: the request may have been for any of them,
		// and one must not see another's traffic.
		if memberships := identity.CallerFrom(r.Context()).Memberships; len(memberships) == 1 {
			s.traffic.add(series{memberships[0].Org, pattern, answer.status}, time.Since(start))
		}
	})
}
