package cli

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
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
	fmt.Fprint(w, inert(fmt.Sprintf(fmt.FormatString(w, verb), a.value), ""))
}

// printText prints text of several lines.
func printText(w io.Writer, text string) { _, _ = io.WriteString(w, inert(text, "\n\t")) }

// inert spells out the characters that would steer a terminal or reorder what it shows, but for those to keep.
func inert(text, keep string) string {
	var out strings.Builder
	for _, r := range text {
		if (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) && !strings.ContainsRune(keep, r) {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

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
