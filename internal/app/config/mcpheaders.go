package config

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/httpheader"
	"github.com/sluice-mcp/sluice/internal/outside/mcpclient"
)

// PassedHeader is an entry of passHeaders: a name, or "Name as Other" for one that the server gets under another.
type PassedHeader string

// Names returns the name in the caller's request, and that in the server's.
func (p PassedHeader) Names() (from, to string) {
	from, to, renamed := strings.Cut(string(p), " as ")
	if !renamed {
		to = from
	}
	return http.CanonicalHeaderKey(strings.TrimSpace(from)), http.CanonicalHeaderKey(strings.TrimSpace(to))
}

// ownedHeaders belong to one connection or to the protocol, as do all that start with one of ownedPrefixes.
var (
	ownedHeaders = []string{
		"Connection", "Cookie", "Expect", "Host", "Keep-Alive", "Last-Event-Id", "Te", "Trailer", "Transfer-Encoding", "Upgrade",
		"Accept", "Accept-Encoding",
	}
	ownedPrefixes = []string{"Content-", "Mcp-", "Proxy-"}
)

func isOwnedHeader(name string) bool {
	return slices.Contains(ownedHeaders, name) || slices.ContainsFunc(ownedPrefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

func (s *MCPServer) checkPassedHeaders(server mcpclient.Server) error {
	var targets []string
	for _, passed := range s.PassHeaders {
		from, to := passed.Names()
		switch {
		case !httpheader.IsName(from) || !httpheader.IsName(to) || strings.Contains(from+to, "*"):
			return errors.New(`an entry of passHeaders is a header's whole name, or "Name as Other"`)
		case from == "Authorization":
			return errors.New(`the Authorization header holds the caller's key to Sluice, and is never passed; write "X-Upstream-Authorization as Authorization"`)
		case isOwnedHeader(from) || isOwnedHeader(to):
			return fmt.Errorf("passHeaders has %q, but cookies and the headers of HTTP and MCP themselves are never passed", passed)
		case server.Headers[to] != nil || to == "Authorization" && s.OAuth != nil || slices.Contains(targets, to):
			return fmt.Errorf("passHeaders has %s, which the server is sent already", to)
		}
		targets = append(targets, to)
	}
	return nil
}
