package cli

import (
	"fmt"
	"io"
	"text/tabwriter"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/visible"
)

// printf is fmt.Fprintf for a terminal. Only the format may break lines or move the cursor:
// control characters in an argument, whatever its type, are shown as escapes.
func printf(w io.Writer, format string, args ...any) {
	shown := make([]any, len(args))
	for i, arg := range args {
		shown[i] = inertArgument{arg}
	}
	_, _ = fmt.Fprintf(w, format, shown...) // a closed pipe ends the process
}

type inertArgument struct{ value any }

// Format implements fmt.Formatter.
func (a inertArgument) Format(w fmt.State, verb rune) {
	fmt.Fprint(w, visible.Text(fmt.Sprintf(fmt.FormatString(w, verb), a.value), ""))
}

// printText prints text of several lines.
func printText(w io.Writer, text string) { _, _ = io.WriteString(w, visible.Text(text, "\n\t")) }

func printJSON(w io.Writer, value any) error {
	tree, err := jsontree.From(value)
	if err == nil {
		printText(w, string(tree.Indented("  "))+"\n")
	}
	return err
}

// report prints the line if there is no error, and returns the error.
func (p Process) report(err error, format string, args ...any) error {
	if err == nil {
		printf(p.Stdout, format+"\n", args...)
	}
	return err
}

// newTable lines up the cells between tabs, once it is flushed.
func newTable(w io.Writer) *tabwriter.Writer { return tabwriter.NewWriter(w, 0, 0, 2, ' ', 0) }
