package signin

import (
	"cmp"
	"net/url"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/address"
)

const (
	mcpPath     = "/mcp"
	gatewayPath = "/mcp/servers/"

	maxServerName = 128
)

// GatewayServer returns the name of the gateway's server that a resource stands for, or "" for Sluice's own tools.
func (a *Auth) GatewayServer(resource string) string {
	return serverAt(strings.TrimPrefix(resource, a.PublicURL))
}

// serverAt takes any name that could be declared, so that a stranger does not learn which are.
func serverAt(path string) string {
	name, found := strings.CutPrefix(path, gatewayPath)
	if !found || len(name) > maxServerName || name != url.PathEscape(name) {
		return ""
	}
	return name
}

// resourcePath is that of the resource to which a route belongs. Each server of the gateway is one, and the rest is Sluice's.
func resourcePath(path string) string {
	path = strings.TrimSuffix(path, "/")
	if serverAt(path) != "" {
		return path
	}
	return mcpPath
}

// namesResource reports whether a path is that of a resource, or the bare origin.
func namesResource(path string) bool {
	path = strings.TrimSuffix(path, "/")
	return path == "" || path == resourcePath(path)
}

// isOwnOrigin takes the public address. If that is on loopback, it takes any name for loopback, as people use them alike.
func (a *Auth) isOwnOrigin(u *url.URL) bool {
	public, err := url.Parse(a.PublicURL)
	if err != nil || u.Scheme != public.Scheme || portOf(u) != portOf(public) {
		return false
	}
	host := strings.ToLower(u.Hostname())
	return host == public.Hostname() || address.IsLoopback(host) && address.IsLoopback(public.Hostname())
}

func portOf(u *url.URL) string {
	if u.Scheme == "https" {
		return cmp.Or(u.Port(), "443")
	}
	return cmp.Or(u.Port(), "80")
}

// Resource returns the one spelling of a resource indicator (RFC 8707), and whether it names a resource of this server.
// Clients before MCP 2025-06-18 send none, and some send only the origin. Both stand for Sluice's own tools.
func (a *Auth) Resource(indicator string) (resource string, ok bool) {
	if indicator == "" {
		return a.PublicURL + mcpPath, true
	}
	u, err := url.Parse(indicator)
	if err != nil || u.User != nil || u.Fragment != "" || !a.isOwnOrigin(u) || !namesResource(u.Path) {
		return "", false
	}
	return a.PublicURL + resourcePath(u.Path), true
}
