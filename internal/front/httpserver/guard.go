package httpserver

import (
	"net/http"
	"net/netip"
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/app/config"
	"github.com/sluice-mcp/sluice/internal/base/address"
)

// guard refuses a request from a peer, Host or Origin that the operator has not allowed.
// No forwarding header has a say in that.
func (s *Server) guard(cors bool, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w = &response{ResponseWriter: w}
		w.Header().Add("Vary", "Origin")
		if !s.admitsPeer(r.RemoteAddr) {
			http.Error(w, "Sluice is reached only through its proxy, which TRUST_PROXY names.", http.StatusForbidden)
			return
		}
		r = s.settings.fromSender(r)
		origin := r.Header.Get("Origin")
		switch {
		case !s.answersTo(hostOf(r.Host)):
			// This stops DNS rebinding, by which another site points its own name at this address.
			http.Error(w, "Sluice does not answer to this Host. Its operator can add it to SLUICE_ALLOWED_HOSTS.", http.StatusForbidden)
		case s.isOwn(origin, r):
			next.ServeHTTP(w, r)
		case !cors || !slices.Contains(s.settings.Origins, origin):
			http.Error(w, "This Origin is not allowed. For MCP, the operator can add it to CORS_ORIGIN.", http.StatusForbidden)
		default:
			serveCORS(w, r, next)
		}
	})
}

func (s *Server) admitsPeer(remote string) bool {
	peer, _ := netip.ParseAddrPort(remote) // an invalid address is in no range
	ip := peer.Addr().Unmap().WithZone("")
	return s.settings.Proxies == nil || slices.ContainsFunc(s.settings.Proxies, func(p netip.Prefix) bool { return p.Contains(ip) })
}

func (s *Server) answersTo(host string) bool {
	return address.IsLoopback(host) || host == hostOf(s.public.Host) || slices.Contains(s.settings.Hosts, host)
}

// isOwn reports whether a request comes from a program, or from a page of this server.
func (s *Server) isOwn(origin string, r *http.Request) bool {
	if origin == "null" {
		// The console's pages send no referrer, and so their forms send no origin.
		return r.Header.Get("Sec-Fetch-Site") == "same-origin"
	}
	return origin == "" || origin == config.Origin(s.public) || strings.EqualFold(origin, s.settings.scheme()+"://"+r.Host)
}

// serveCORS lets an allowed origin's page call with a bearer token. Cookies are never allowed.
func serveCORS(w http.ResponseWriter, r *http.Request, next http.Handler) {
	h := w.Header()
	h.Set("Access-Control-Allow-Origin", r.Header.Get("Origin"))
	if r.Method != http.MethodOptions {
		h.Set("Access-Control-Expose-Headers", "WWW-Authenticate, Retry-After")
		next.ServeHTTP(w, r)
		return
	}
	h.Set("Access-Control-Allow-Methods", "GET, POST, DELETE")
	// MCP names some headers after a tool's arguments, so no fixed list would do.
	h.Set("Access-Control-Allow-Headers", r.Header.Get("Access-Control-Request-Headers"))
	h.Add("Vary", "Access-Control-Request-Headers")
	h.Set("Access-Control-Max-Age", "600")
	w.WriteHeader(http.StatusNoContent)
}
