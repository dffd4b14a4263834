package mcptest

import (
	"net/http"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// Bearer is a transport that sends its token with every request.
type Bearer string

// RoundTrip implements http.RoundTripper.
func (b Bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(b))
	return http.DefaultTransport.RoundTrip(r)
}

// ConnectHTTP is Connect for the team server at a base URL.
func ConnectHTTP(t testing.TB, base, token string, options *mcp.ClientOptions) *Session {
	t.Helper()
	return Connect(t, &mcp.StreamableClientTransport{Endpoint: base + "/mcp", HTTPClient: &http.Client{Transport: Bearer(token)}}, options)
}
