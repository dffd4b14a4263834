package mcpserver

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"runtime"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/problem"
)

// MaxRequestBytes is the largest request.
const MaxRequestBytes = 16 << 20

// ServeStdio serves one client until its input ends or ctx is cancelled.
func (s *Server) ServeStdio(ctx context.Context, in io.Reader, out io.Writer) error {
	lines := &lineTransport{
		in: bufio.NewReaderSize(in, 64<<10), out: out, logger: s.app.Logger,
		messages: make(chan jsonrpc.Message), closed: make(chan struct{}),
	}
	defer close(lines.closed)
	go lines.pump()
	for session := newLineSession(lines); session != nil; session = session.successor() {
		err := s.Run(ctx, session)
		if errors.Is(err, context.Canceled) {
			return nil
		}
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
	}
	return nil
}

// lineTransport carries one message a line. The SDK's own ends the session at the first line that is
// malformed or too long; this one answers with the cause and goes on.
type lineTransport struct {
	in       *bufio.Reader
	logger   *slog.Logger
	messages chan jsonrpc.Message
	// readErr is set before messages is closed.
	readErr error
	closed  chan struct{}

	mu  sync.Mutex
	out io.Writer
}

func (t *lineTransport) writeLine(line []byte) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	_, err := t.out.Write(append(line, '\n'))
	return err
}

// pump reads on its own goroutine, since a read of standard input cannot be interrupted.
func (t *lineTransport) pump() {
	defer close(t.messages)
	for t.readErr == nil {
		line, err := t.readLine()
		t.readErr = err
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		if len(line) > MaxRequestBytes {
			t.refuse(line, jsonrpc.CodeInvalidRequest, fmt.Sprintf("the request is larger than the limit of %d MiB", MaxRequestBytes>>20))
			continue
		}
		var message jsonrpc.Message
		err = problem.Guard(t.logger, func() (err error) {
			message, err = decodeMessage(line)
			return err
		})
		if err != nil {
			t.refuse(line, jsonrpc.CodeParseError, fmt.Sprintf("the line is not one JSON-RPC message: %.200s", err))
			continue
		}
		select {
		case t.messages <- message:
			// The next read blocks this thread, and the message would wait for another one to wake.
			runtime.Gosched()
		case <-t.closed:
			return
		}
	}
}

// tailBytes of an over-long line are kept beside its start, as some clients write the id last.
const tailBytes = 256

// readLine returns the next line, which is good until the next call. Of one that is too long it keeps only the start and the end.
func (t *lineTransport) readLine() (line []byte, err error) {
	for {
		chunk, err := t.in.ReadSlice('\n')
		if line == nil && err == nil {
			return chunk, nil
		}
		line = append(line, chunk...)
		if len(line) > MaxRequestBytes+2*tailBytes {
			line = append(line[:MaxRequestBytes+tailBytes], line[len(line)-tailBytes:]...)
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return line, err
		}
	}
}

func (t *lineTransport) refuse(line []byte, code int, message string) {
	cause := jsontree.NewObject().Set("code", jsontree.NewNumber(code)).Set("message", jsontree.NewString(message))
	answer := jsontree.NewObject().Set("jsonrpc", jsontree.NewString("2.0")).Set("id", requestID(line)).Set("error", cause)
	if err := t.writeLine(answer.Bytes()); err != nil {
		t.readErr = err
	}
}
