package cli_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/sluice-mcp/sluice/internal/format/registry"
	"github.com/sluice-mcp/sluice/internal/front/cli"
)

func TestAnArgumentOfAnyTypeStaysText(t *testing.T) {
	type name string
	const hostile = "[a](b)\x1b[2J\nforged"
	for _, arg := range []any{hostile, name(hostile), errors.New(hostile), []string{hostile}} {
		terminal, markdown := &stream{t: t}, &stream{t: t}
		cli.Printf(terminal, "%v", arg)
		terminal.has(`\u001b[2J\u000aforged`).lacks("\x1b", "\n")
		cli.Markdownf(markdown, "<%s>", arg)
		markdown.has("<`", "`>").lacks("\x1b", "\n")
	}
}

func TestSeveralFaultsComeOneALine(t *testing.T) {
	faults := registry.Faults{{File: "o.yaml", Line: 1, Message: "one"}, {File: "o.yaml", Line: 2, Message: "two"}}
	for _, c := range []struct {
		err   error
		lines int
	}{
		{fmt.Errorf("nothing was loaded: %w", faults), 2},
		{errors.Join(errors.New("one"), errors.New("two")), 2},
		{errors.New("there is no file one\ntwo"), 1},
	} {
		var out strings.Builder
		cli.Complain(cli.Process{Stderr: &out}, c.err)
		if got := strings.Count(out.String(), "\n"); got != c.lines {
			t.Errorf("%d lines in %q", got, out.String())
		}
	}
}
