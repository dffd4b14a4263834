package cli_test

import (
	"context"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"
	"golang.org/x/term"

	"github.com/sluice-mcp/sluice/internal/front/cli"
	"github.com/sluice-mcp/sluice/internal/testkit/n8nfake"
)

func TestAnInterruptEndsAHiddenPromptAndBringsTheEchoBack(t *testing.T) {
	fake := n8nfake.New(t, nil)
	for line, typed := range map[string]string{"environment create staging --url " + fake.URL: "", "catalog sync --login": "a@example.com\n", "setup --url " + fake.URL: ""} {
		sh := homeShell(t)
		sh.env["N8N_API_URL"] = fake.URL
		person, terminal, err := pty.Open()
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _, _ = person.Close(), terminal.Close() })
		if _, err := io.WriteString(person, typed); err != nil {
			t.Fatal(err)
		}
		fd := int(terminal.Fd())
		echoing, err := term.GetState(fd)
		if err != nil {
			t.Fatal(err)
		}
		echoes := func() bool {
			now, err := term.GetState(fd)
			return err == nil && *now == *echoing
		}
		ctx, interrupt := context.WithCancel(t.Context())
		go func() {
			for echoes() && ctx.Err() == nil {
				time.Sleep(time.Millisecond)
			}
			interrupt()
		}()
		var out strings.Builder
		code := cli.Run(ctx, cli.Process{Args: strings.Fields(line), Getenv: sh.env.Get, Stdin: terminal, Stdout: &out, Stderr: &out})
		if code != 2 || ctx.Err() == nil || !echoes() {
			t.Errorf("%s: exit code %d, echo %t: %s", line, code, echoes(), &out)
		}
	}
}
