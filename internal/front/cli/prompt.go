package cli

import (
	"context"
	"strings"

	"golang.org/x/term"
)

// readLine returns the next line of the input without its end. With the last one of a file, the error is io.EOF.
// An interrupt ends the wait.
func (p Process) readLine(ctx context.Context) (string, error) {
	return awaitLine(ctx, func() ([]byte, error) { return p.lines.ReadBytes('\n') })
}

// readHidden is readLine without an echo at a terminal.
func (p Process) readHidden(ctx context.Context) (string, error) {
	fd, atTerminal := terminalOf(p.Stdin)
	if !atTerminal {
		return p.readLine(ctx)
	}
	state, err := term.GetState(fd)
	if err != nil {
		return "", err
	}
	// After an interrupt the read goes on, so nothing else would bring the echo back.
	defer func() { _ = term.Restore(fd, state) }()
	return awaitLine(ctx, func() ([]byte, error) { return term.ReadPassword(fd) })
}

func awaitLine(ctx context.Context, read func() ([]byte, error)) (string, error) {
	if ctx.Err() != nil {
		return "", context.Cause(ctx)
	}
	var line []byte
	done := make(chan error, 1)
	go func() {
		var err error
		line, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return strings.TrimRight(strings.TrimPrefix(string(line), "\ufeff"), "\r\n"), err
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
}

// typedLine is "" if the person interrupts, or ends the input without Enter.
func (p Process) typedLine(ctx context.Context) string {
	line, err := p.readLine(ctx)
	if err != nil {
		return ""
	}
	return strings.TrimSpace(line)
}

// types reports whether the next line is the word.
func (p Process) types(ctx context.Context, word string) bool {
	return strings.EqualFold(p.typedLine(ctx), word)
}
