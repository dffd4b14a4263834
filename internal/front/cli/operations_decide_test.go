//go:build unix

package cli_test

import (
	"testing"

	"github.com/creack/pty"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/front/cli"
)

func TestAStandingApprovalOfAPushIsRefusedWithItsCause(t *testing.T) {
	sh, fake := folderShell(t)
	fake.Seed(`{"name":"Hook","connections":{},"nodes":[{"name":"In","type":"n8n-nodes-base.webhook","typeVersion":2,"position":[0,0],"parameters":{"path":"in"}}]}`)
	sh.run(0, "pull w")
	out, _ := sh.run(3, "push w --publish --json")
	id := jsontree.MustParse(out.String()).At(0).Get("operation").Str()

	person, terminal, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = terminal.Close(), person.Close() })
	complaint := &stream{t: t}
	p := cli.Process{Args: []string{"operations", "approve", id, "--for", "15m"}, Getenv: sh.env.Get, Stdin: terminal, Stdout: terminal, Stderr: complaint}
	if code := cli.Run(t.Context(), p); code != 2 {
		t.Errorf("exit code %d", code)
	}
	complaint.has("this is a batch", "sluice push", "leave out --for")
}
