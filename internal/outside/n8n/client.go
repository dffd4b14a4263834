package n8n

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
)

const (
	// n8n itself leaves out an execution's data above 100 MiB.
	maxResponseBytes = 128 << 20
	firstBackoff     = 200 * time.Millisecond
	maxBackoff       = 5 * time.Second
	// A caller is better served by an error than by a longer wait.
	maxRetryAfter = 30 * time.Second
)

// client sends requests to the configured addresses, and nowhere else.
type client struct {
	root string
	// endpoints has the address of each endpoint, by its default path.
	endpoints  map[string]string
	apiKey     string
	mcpToken   string
	headers    http.Header
	secrets    []string
	timeout    time.Duration
	maxRetries int
	maxBytes   int64
	transport  func() *http.Transport
	learned    *abilityCache
	// revoked is set only for a writer that is lent.
	revoked *atomic.Bool
}

type request struct {
	method string
	// path is escaped, and relative to the instance's root.
	path    string
	query   url.Values
	body    *jsontree.Value
	accept  string
	cookies []*http.Cookie
	// secrets are kept out of errors, beside the client's own.
	secrets []string
	// invalid is why the request could not be built.
	invalid error
	// parse reads the answer, in place of jsontree.ParseText.
	parse func(string) (*jsontree.Value, error)
}

func (r request) String() string { return r.method + " " + r.path }

type response struct {
	status  int
	header  http.Header
	cookies []*http.Cookie
	body    []byte
}

// api builds a request to the public API, with an escaped id for each %s of the pattern.
func api(method, pattern string, ids ...string) request {
	escaped := make([]any, len(ids))
	for i, id := range ids {
		if id == "" || id == "." || id == ".." {
			return request{invalid: problem.New(problem.InvalidArguments, "%q is not an id", id)}
		}
		escaped[i] = url.PathEscape(id)
	}
	return request{method: method, path: apiPath + fmt.Sprintf(pattern, escaped...)}
}

func (r request) with(body *jsontree.Value) request {
	r.body = body
	return r
}

// do returns a 2xx answer or an error. Only a GET is ever repeated.
func (c *client) do(ctx context.Context, req request) (response, error) {
	if req.invalid != nil {
		return response{}, unsentError{req.invalid}
	}
	backoff := firstBackoff
	for attempt := 0; ; attempt++ {
		res, err := c.attempt(ctx, req)
		if err == nil || req.method != http.MethodGet || attempt >= c.maxRetries || !transient(res, err) {
			return res, c.nameLack(ctx, req, err)
		}
		wait := max(backoff/2+rand.N(backoff/2), retryAfter(res.header)) //nolint:gosec // Jitter is no secret.
		if wait > maxRetryAfter {
			return res, err
		}
		select {
		case <-ctx.Done():
			return res, err
		case <-time.After(wait):
		}
		backoff = min(2*backoff, maxBackoff)
	}
}

func transient(res response, err error) bool {
	return res.status == http.StatusTooManyRequests || problem.Is(err, problem.NoResponse) && !isTLSProblem(err)
}

func retryAfter(header http.Header) time.Duration {
	value := header.Get("Retry-After")
	if seconds, err := strconv.ParseInt(value, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if at, err := http.ParseTime(value); err == nil {
		return time.Until(at)
	}
	return 0
}

func (c *client) attempt(ctx context.Context, req request) (response, error) {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	var connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }})

	res, err := c.exchange(ctx, req)
	switch {
	case err != nil && !connected.Load():
		return res, unsentError{c.transportProblem(req, err)}
	case err != nil:
		return res, c.transportProblem(req, err)
	case int64(len(res.body)) > c.maxBytes:
		return res, problem.New(problem.BadResponse, "n8n's answer to %s is larger than %d MiB", req, c.maxBytes>>20).
			WithHint("Ask for fewer items, or for executions without their data.")
	case res.status/100 != 2:
		return res, c.statusProblem(req, res)
	}
	return res, nil
}

// exchange goes to the transport directly, which knows nothing of redirects.
func (c *client) exchange(ctx context.Context, req request) (response, error) {
	out, err := c.httpRequest(ctx, req)
	if err != nil {
		return response{}, err
	}
	// Asking for it here keeps the transport from decompressing, which readBody does in less room.
	out.Header.Set("Accept-Encoding", "gzip")
	in, err := c.transport().RoundTrip(out)
	if err != nil {
		return response{}, err
	}
	defer in.Body.Close()
	body, err := readBody(in, c.maxBytes+1)
	return response{status: in.StatusCode, header: in.Header, cookies: in.Cookies(), body: body}, err
}

func (c *client) httpRequest(ctx context.Context, req request) (*http.Request, error) {
	if c.revoked != nil && c.revoked.Load() {
		return nil, errors.New("the operation that this request belongs to has ended")
	}
	endpoint, rest := c.locate(req.path)
	target := endpoint + rest
	if len(req.query) > 0 {
		// Parts of n8n do not read + as a space.
		target += "?" + strings.ReplaceAll(req.query.Encode(), "+", "%20")
	}
	var body io.Reader
	if req.body != nil {
		body = bytes.NewReader(req.body.Bytes())
	}
	out, err := http.NewRequestWithContext(ctx, req.method, target, body)
	if err != nil {
		return nil, err
	}
	// Without a way to rewind the body, net/http cannot send it twice.
	out.GetBody = nil
	out.Header = c.headersFor(req)
	if host := out.Header.Get("Host"); host != "" {
		out.Host = host
	}
	if out.Header.Get("User-Agent") == "" {
		out.Header.Set("User-Agent", "sluice")
	}
	out.Header.Set("Accept", "application/json")
	if req.method == http.MethodOptions {
		// Without an Origin, n8n answers 204 for any path and lists no methods.
		out.Header.Set("Origin", out.URL.Scheme+"://"+out.URL.Host)
	}
	if req.accept != "" {
		out.Header.Set("Accept", req.accept)
	}
	if req.body != nil {
		out.Header.Set("Content-Type", "application/json")
	}
	if c.apiKey != "" && strings.HasPrefix(req.path, apiPath+"/") {
		out.Header.Set(keyHeader, c.apiKey)
	}
	for _, cookie := range req.cookies {
		out.AddCookie(cookie)
	}
	return out, nil
}

func (c *client) tree(ctx context.Context, req request) (*jsontree.Value, error) {
	res, err := c.do(ctx, req)
	if err != nil {
		return nil, err
	}
	if isHTML(res) {
		return nil, c.htmlProblem(req)
	}
	parse := req.parse
	if parse == nil {
		parse = jsontree.ParseText
	}
	tree, err := parse(unsafe.String(unsafe.SliceData(res.body), len(res.body))) //nolint:gosec // Nothing else holds the bytes, and a copy may be 100 MB.
	if err != nil {
		return nil, problem.New(problem.BadResponse, "n8n's answer to %s is not valid JSON: %s", req, c.scrub(req, err.Error()))
	}
	return tree, nil
}

// discard sends a request whose answer has nothing to tell, except that it came from n8n.
func (c *client) discard(ctx context.Context, req request) error {
	res, err := c.do(ctx, req)
	if err == nil && isHTML(res) {
		return c.htmlProblem(req)
	}
	return err
}

func (c *client) workflow(ctx context.Context, req request) (*workflow.Workflow, error) {
	tree, err := c.tree(ctx, req)
	if err != nil {
		return nil, err
	}
	return asWorkflow(req, tree)
}

// renamedWorkflow asks a route that older releases have under another name. An unknown route has done nothing.
func (c *client) renamedWorkflow(ctx context.Context, current, older request) (*workflow.Workflow, error) {
	wf, err := c.workflow(ctx, current)
	// n8n's router says "not found"; its handlers, for a missing workflow, say "Not Found".
	if status, ok := errors.AsType[*StatusError](err); ok &&
		(status.Status == http.StatusMethodNotAllowed || status.Status == http.StatusNotFound && status.Message == "not found") {
		return c.workflow(ctx, older)
	}
	return wf, err
}

func asWorkflow(req request, tree *jsontree.Value) (*workflow.Workflow, error) {
	if !tree.Has("nodes") {
		return nil, unexpected(req, "a workflow")
	}
	return workflow.From(tree)
}

func isHTML(res response) bool {
	return bytes.HasPrefix(bytes.TrimLeft(res.body, "\ufeff \t\r\n"), []byte("<"))
}
