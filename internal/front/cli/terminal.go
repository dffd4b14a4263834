package cli

import (
	"os"

	"golang.org/x/term"

	"github.com/sluice-mcp/sluice/internal/base/problem"
)

// terminalOf returns the descriptor of a stream that is a terminal.
func terminalOf(stream any) (fd int, ok bool) {
	f, isFile := stream.(*os.File)
	if !isFile {
		return 0, false
	}
	fd = int(f.Fd())
	return fd, term.IsTerminal(fd)
}

// needPerson refuses what only a person may do, unless input and output are both a terminal.
func (p Process) needPerson(verb string) error {
	_, keyboard := terminalOf(p.Stdin)
	if _, screen := terminalOf(p.Stdout); !keyboard || !screen {
		return problem.New(problem.Denied, "only a person at an interactive terminal can %s, so input and output may not be redirected", verb)
	}
	return nil
}

// needScreen keeps a link that gives power from a program that captures the output. why names that power.
func (p Process) needScreen(why string) error {
	if _, screen := terminalOf(p.Stdout); !screen {
		return problem.New(problem.InvalidArguments, "%s, so it is printed only to a terminal", why).
			WithHint("A person must run this in their own terminal, without a pipe or redirection.")
	}
	return nil
}
