package mcpclient

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http/httptrace"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/model/redact"
)

const (
	// asideTimeout and maxAsides bound the messages for which nobody waits.
	asideTimeout = 5 * time.Second
	maxAsides    = 64
)

// Session is a connection to one server. It is safe for concurrent use.
// The SDK's own session is of no use here: it decodes results, which sorts keys and rounds numbers.
type Session struct {
	options    Options
	redactor   *redact.Redactor
	sentTokens sentTokens
	conn       mcp.Connection
	// child is nil for a server that is reached by URL.
	child *child

	// life ends with the session, and its cause says why. released is closed when nothing is left of it.
	life     context.Context
	end      context.CancelCauseFunc
	released chan struct{}

	// meta goes with each request to a server that has no handshake. It is set before Dial returns.
	meta    *jsontree.Value
	version atomic.Pointer[string]

	// renewing is read-locked while a token is fetched.
	renewing sync.RWMutex

	lastID  atomic.Int64
	waiting sync.Map // of jsonrpc.ID to chan *jsonrpc.Response
	asides  chan struct{}
}

// Dial starts or reaches a server and greets it. The context bounds only that: the session lasts until Close.
func Dial(ctx context.Context, server Server, options Options) (*Session, error) {
	options.MaxBytes = cmp.Or(options.MaxBytes, DefaultMaxBytes)
	s := &Session{options: options, redactor: server.redactor(), released: make(chan struct{}), asides: make(chan struct{}, maxAsides)}
	s.life, s.end = context.WithCancelCause(context.Background())
	connect := s.reach
	if server.Command != "" {
		connect = s.start
	}
	stop := context.AfterFunc(ctx, func() { s.end(ctx.Err()) })
	defer stop()
	release, err := connect(server)
	if err != nil {
		s.end(err)
		return nil, unsentError{s.explain(context.Cause(s.life))}
	}
	go func() { s.end(problem.Guard(slog.Default(), s.read)) }()
	context.AfterFunc(s.life, func() {
		release()
		close(s.released)
	})
	if err := s.greet(ctx); err != nil {
		_ = s.Close()
		return nil, unsentError{s.child.annotate(err, s.redactor)}
	}
	return s, nil
}

// Done is closed when the session can take no more requests.
func (s *Session) Done() <-chan struct{} { return s.life.Done() }

// Close ends the session, and returns when a child and its whole process group are gone. It may be called again.
func (s *Session) Close() error {
	s.end(problem.New(problem.NoResponse, "the connection to the MCP server was closed"))
	<-s.released
	// A renewal outlasts its request. A process that left before the new token is stored would lose the sign-in.
	s.renewing.Lock()
	defer s.renewing.Unlock()
	return nil
}

// Request sends a request once and returns its result. Params may be nil.
// The server's own refusal is an *RPCError.
func (s *Session) Request(ctx context.Context, method string, params *jsontree.Value) (*jsontree.Value, error) {
	result, _, err := s.request(ctx, method, params)
	return result, err
}

func (s *Session) request(ctx context.Context, method string, params *jsontree.Value) (result *jsontree.Value, size int, err error) {
	if err := cmp.Or(ctx.Err(), context.Cause(s.life)); err != nil {
		return nil, 0, unsentError{s.explain(err)}
	}
	number := s.lastID.Add(1)
	id, _ := jsonrpc.MakeID(float64(number)) // any number will do
	answer := make(chan *jsonrpc.Response, 1)
	failed := make(chan error, 1)
	s.waiting.Store(id, answer)
	defer s.waiting.Delete(id)

	sending, cancel := context.WithCancel(ctx)
	defer cancel()
	request := &jsonrpc.Request{ID: id, Method: method, Params: s.withMeta(params).Bytes()}
	go func() { // a write to a child that does not read ignores the context
		if err := problem.Guard(slog.Default(), func() error { return s.write(sending, request) }); err != nil {
			failed <- err
		}
	}()

	var response *jsonrpc.Response
	select {
	case response = <-answer:
	case err := <-failed:
		if ctx.Err() != nil {
			s.withdraw(method, number)
		}
		return nil, 0, err
	case <-ctx.Done():
		s.withdraw(method, number)
		return nil, 0, s.explain(ctx.Err())
	case <-s.life.Done():
		select {
		case response = <-answer: // it answered, and then left
		default:
			return nil, 0, s.explain(context.Cause(s.life))
		}
	}
	result, err = s.resultOf(response)
	return result, len(response.Result), err
}

func (s *Session) resultOf(response *jsonrpc.Response) (*jsontree.Value, error) {
	if response.Error != nil {
		return nil, s.explain(response.Error)
	}
	result, err := jsontree.Parse(response.Result)
	switch {
	case err != nil:
		return nil, s.explain(problem.New(problem.BadResponse, "the MCP server's answer cannot be read: %w", err))
	case !result.Is(jsontree.Object):
		return nil, problem.New(problem.BadResponse, "the MCP server's result is %s, not an object", result.Kind())
	case result.Get("resultType").Str() == "input_required":
		return nil, problem.New(problem.BadResponse, "the MCP server asks for input, which Sluice cannot give")
	}
	s.sentTokens.hideIn(result)
	return result, nil
}

// write sends a message, and marks a failure after which it cannot have had an effect.
func (s *Session) write(ctx context.Context, message jsonrpc.Message) error {
	var connected atomic.Bool
	err := s.conn.Write(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GotConn: func(httptrace.GotConnInfo) { connected.Store(true) },
	}), message)
	if err == nil {
		return nil
	}
	if s.child != nil && ctx.Err() == nil {
		// Its exit says more than a broken pipe does.
		select {
		case <-s.life.Done():
		case <-time.After(grace):
			s.end(err)
		}
		return s.explain(context.Cause(s.life))
	}
	if s.child == nil && !connected.Load() || NeverSent(err) {
		return unsentError{s.explain(err)}
	}
	return s.explain(err)
}

// withdraw tells the server that nobody waits for a request any more.
func (s *Session) withdraw(method string, id int64) {
	if method != "initialize" {
		params := jsontree.NewObject().Set("requestId", jsontree.NewNumber(id))
		s.aside(&jsonrpc.Request{Method: "notifications/cancelled", Params: params.Bytes()}) //nolint:misspell // The protocol's spelling.
	}
}

// aside sends a message for which nobody waits, unless the server has stopped taking them.
func (s *Session) aside(message jsonrpc.Message) {
	select {
	case s.asides <- struct{}{}:
		go func() {
			ctx, cancel := context.WithTimeout(s.life, asideTimeout)
			defer cancel()
			_ = s.conn.Write(ctx, message) // the next request will meet the same fault
			<-s.asides
		}()
	default:
	}
}

// read takes the server's messages until the connection fails, and returns why it did.
func (s *Session) read() error {
	for {
		message, err := s.conn.Read(s.life)
		if err != nil {
			if s.child != nil && errors.Is(err, io.EOF) {
				err = s.child.exitError()
			}
			return err
		}
		switch m := message.(type) {
		case *jsonrpc.Response:
			if answer, ok := s.waiting.LoadAndDelete(m.ID); ok {
				answer.(chan *jsonrpc.Response) <- m //nolint:forcetypeassert // The map holds nothing else.
			}
		case *jsonrpc.Request:
			s.serve(m)
		}
	}
}

// serve handles what the server sends of its own accord. Sluice offers it no capabilities, and needs none of its notifications.
func (s *Session) serve(request *jsonrpc.Request) {
	switch {
	case request.IsCall() && request.Method == "ping":
		s.aside(&jsonrpc.Response{ID: request.ID, Result: []byte("{}")})
	case request.IsCall():
		s.aside(&jsonrpc.Response{ID: request.ID, Error: &jsonrpc.Error{Code: jsonrpc.CodeMethodNotFound, Message: "this client takes no requests"}})
	}
}

// explain words a failure for the caller, with secrets hidden.
func (s *Session) explain(err error) error {
	if known, ok := errors.AsType[*problem.Error](err); ok {
		if hidden := s.hide(known.Message); hidden != known.Message {
			return problem.New(known.Code, "%s", hidden)
		}
		return known
	}
	if failure, ok := errors.AsType[*url.Error](err); ok {
		err = failure.Err // without the address, which may hold a secret, and the SDK's own jsonrpc.Error
	}
	if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok {
		data, _ := jsontree.Parse(refusal.Data) // nil if there is none
		if data != nil {
			s.sentTokens.hideIn(data)
			data = s.redactor.Tree(data)
		}
		return &RPCError{Code: refusal.Code, Message: s.hide(refusal.Message), Data: data}
	}
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return problem.New(problem.NoResponse, "the MCP server did not answer in time: %w", context.DeadlineExceeded)
	case errors.Is(err, context.Canceled):
		return context.Canceled
	case errors.Is(err, io.EOF):
		return problem.New(problem.NoResponse, "the MCP server closed the connection")
	}
	return problem.New(problem.NoResponse, "the connection to the MCP server failed: %s", s.hide(err.Error()))
}

func (s *Session) hide(text string) string { return s.redactor.Text(s.sentTokens.hide(text)) }

func (s *Session) tooLarge() error {
	return problem.New(problem.TooLarge, "the MCP server's answer is over the limit of %d bytes", s.options.MaxBytes).
		WithHint("Ask for less, or raise the server's maxBytes.")
}
