package mcpclient

import (
	"bytes"
	"errors"
	"io"
	"maps"
	"mime"
	"net/http"
	"net/url"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/sluice-mcp/sluice/internal/base/problem"
)

const maxRedirects = 5

// reach connects to a server by its URL.
func (s *Session) reach(server Server) (release func(), err error) {
	home, err := ParseURL(server.URL)
	if err != nil {
		return nil, problem.New(problem.NotConfigured, "%w", err)
	}
	base := &http.Transport{Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true, MaxIdleConnsPerHost: 16}
	client := &http.Client{Transport: &roundTripper{s, base, home, server.Headers, server.Tokens}, CheckRedirect: checkRedirect}
	// The roundTripper meets the limit first, and can say so. This one is for an event of many lines.
	maxEvent := 2*s.options.MaxBytes + 1<<16
	var transport mcp.Transport = &mcp.StreamableClientTransport{Endpoint: server.URL, HTTPClient: client, MaxEventSize: maxEvent}
	if server.Transport == SSE || server.Transport == "" && strings.HasSuffix(strings.TrimRight(home.Path, "/"), "/sse") {
		transport = &mcp.SSEClientTransport{Endpoint: server.URL, HTTPClient: client, MaxEventSize: maxEvent}
	}
	s.conn, err = transport.Connect(s.life)
	if err != nil {
		base.CloseIdleConnections()
		return nil, err
	}
	return func() {
		_ = s.conn.Close() // a server that misses the goodbye lets the session expire
		base.CloseIdleConnections()
	}, nil
}

func checkRedirect(next *http.Request, before []*http.Request) error {
	if next.Method != before[0].Method || len(before) > maxRedirects {
		return problem.New(problem.BadResponse, "the MCP server answered with a redirect that cannot be followed").WithHint("Give its final address as the url.")
	}
	return nil
}

// roundTripper carries a session's HTTP requests, and only to the server's own origin.
type roundTripper struct {
	session *Session
	base    http.RoundTripper
	home    *url.URL
	headers http.Header
	tokens  Tokens
}

// RoundTrip sees redirects too, and the address that a legacy server names for messages.
func (c *roundTripper) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Scheme != c.home.Scheme || !strings.EqualFold(request.URL.Host, c.home.Host) {
		return nil, problem.New(problem.BadResponse, "the MCP server points to another origin, %s://%s", request.URL.Scheme, request.URL.Host).
			WithHint("Nothing was sent there. If you trust that address, give it as the url.")
	}
	response, err := c.send(request)
	if err != nil {
		return nil, err
	}
	if kind, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type")); kind == "text/event-stream" && response.StatusCode == http.StatusOK {
		response.Body = &events{ReadCloser: response.Body, session: c.session}
		return response, nil
	}
	// The SDK would end the whole session over one body that breaks off.
	body, err := io.ReadAll(io.LimitReader(response.Body, int64(c.session.options.MaxBytes)+1))
	err = errors.Join(err, response.Body.Close())
	if err != nil {
		return nil, err
	}
	if len(body) > c.session.options.MaxBytes {
		return nil, c.session.tooLarge()
	}
	if response.StatusCode >= http.StatusBadRequest {
		return nil, c.refusal(request, response.StatusCode, body)
	}
	response.Body = io.NopCloser(bytes.NewReader(body))
	return response, nil
}

// send adds the headers that the SDK does not know of.
func (c *roundTripper) send(original *http.Request) (*http.Response, error) {
	request := original.Clone(original.Context())
	mirrors, _ := request.Context().Value(mirrorsKey{}).(http.Header)
	maps.Copy(request.Header, mirrors)
	for name, values := range c.headers {
		if request.Header.Get(name) == "" {
			request.Header[http.CanonicalHeaderKey(name)] = values
		}
	}
	if request.Header.Values("Idempotency-Key") != nil || request.Header.Values("X-Idempotency-Key") != nil {
		request.GetBody = nil // net/http would take these as leave to send it again
	}
	if version := c.session.version.Load(); version != nil {
		request.Header.Set("Mcp-Protocol-Version", *version)
	}
	if c.tokens != nil {
		return c.sendSignedIn(request, original.GetBody)
	}
	return c.base.RoundTrip(request)
}

func (c *roundTripper) refusal(request *http.Request, status int, body []byte) error {
	told := func(code problem.Code) *problem.Error {
		return problem.New(code, "the MCP server answered with HTTP %d %s", status, http.StatusText(status))
	}
	message, _ := jsonrpc.DecodeMessage(body) // nil for any other body
	answer, _ := message.(*jsonrpc.Response)
	if status == http.StatusUnauthorized || status == http.StatusForbidden {
		return unsentError{told(problem.Unauthorized).WithHint("Check the headers that are sent to it. If it takes OAuth, declare it with `oauth: {}` and run `sluice mcp login`.")}
	}
	if answer != nil && answer.Error != nil && answer.ID.IsValid() {
		return answer.Error
	}
	// A server that has forgotten the session should answer 404, and many answer 400.
	if c.session.version.Load() != nil && (status == http.StatusNotFound || status == http.StatusBadRequest) {
		lost := told(problem.NoResponse).WithHint("It may have restarted. Connect again.")
		c.session.end(lost)
		return lost
	}
	if answer != nil && answer.Error != nil {
		return answer.Error
	}
	if request.Method == http.MethodGet || status == http.StatusNotFound || status == http.StatusMethodNotAllowed {
		return told(problem.BadResponse).WithHint("Check the url, and whether its type is http or sse.")
	}
	return told(problem.BadResponse)
}

// events is a stream that ends the session at a line over the limit.
type events struct {
	io.ReadCloser
	session *Session
	line    int
}

func (e *events) Read(p []byte) (int, error) {
	n, err := e.ReadCloser.Read(p)
	for part := range bytes.Lines(p[:n]) {
		e.line += len(part)
		if e.line > e.session.options.MaxBytes+len("data: \r\n") {
			e.session.end(e.session.tooLarge())
			return 0, e.session.tooLarge()
		}
		if part[len(part)-1] == '\n' {
			e.line = 0
		}
	}
	return n, err
}
