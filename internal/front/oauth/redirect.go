package oauth

import (
	"net/url"
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/address"
)

const maxAddressBytes = 1000

// browserSchemes are those that a browser handles itself, so that no app can have claimed them.
var browserSchemes = []string{"javascript", "vbscript", "data", "blob", "file", "filesystem", "about", "view-source", "ftp", "ws", "wss", "intent"}

// checkRedirect takes https, http on the person's own device, and an app's own scheme, as in RFC 8252.
func checkRedirect(uri string) *Error {
	u, err := url.Parse(uri)
	switch {
	case err != nil, u.Scheme == "", !isPlain(uri), u.User != nil, strings.Contains(uri, "#"):
		return refuse(invalidRedirectURI, "a redirect address must be absolute, in ASCII, up to %d bytes, and without a user or a fragment", maxAddressBytes)
	case u.Scheme == "https" && u.Hostname() == "", u.Scheme == "http" && !address.IsLoopback(u.Hostname()), slices.Contains(browserSchemes, u.Scheme):
		return refuse(invalidRedirectURI, "a redirect address must be https, http on loopback, or in an app's own scheme")
	}
	return nil
}

// isPlain reports whether a person, a browser and this package all read an address in the same way.
func isPlain(uri string) bool {
	odd := func(r rune) bool { return r <= ' ' || r > '~' || r == '\\' }
	if len(uri) > maxAddressBytes || strings.ContainsFunc(uri, odd) {
		return false
	}
	u, err := url.Parse(uri)
	return err == nil && !strings.ContainsFunc(u.Host, odd) // Parse has undone the host's percent signs.
}

// redirectMatches compares exactly, but for the port on loopback, which a program gets only when it starts to listen.
func redirectMatches(registered, given string) bool {
	return withoutLoopbackPort(registered) == withoutLoopbackPort(given)
}

func withoutLoopbackPort(uri string) string {
	u, err := url.Parse(uri)
	if err != nil || u.Scheme != "http" || !address.IsLoopback(u.Hostname()) || u.Port() == "" {
		return uri
	}
	return strings.Replace(uri, u.Host, strings.TrimSuffix(u.Host, ":"+u.Port()), 1)
}

// Destination is where a redirect address leads, for a person to judge.
type Destination struct {
	// Place is a site's host, a loopback address, or an app's scheme.
	Place string
	// OnDevice is set unless it is a site. Any program on the person's device can claim such an address.
	OnDevice bool
}

// DestinationOf takes an address that has been checked.
func DestinationOf(redirectURI string) Destination {
	u, err := url.Parse(redirectURI)
	switch {
	case err != nil:
		return Destination{Place: redirectURI}
	case u.Scheme == "https" || u.Scheme == "http":
		return Destination{Place: u.Host, OnDevice: address.IsLoopback(u.Hostname())}
	}
	return Destination{Place: u.Scheme + "://", OnDevice: true}
}
