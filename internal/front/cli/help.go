package cli

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/base/suggest"
)

// addSection adds commands under a heading of the root's help, and returns its id.
func addSection(root *cobra.Command, title string, commands ...*cobra.Command) string {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, cmd := range commands {
		cmd.GroupID = title
	}
	root.AddCommand(commands...)
	return title
}

// group is a command that only holds others.
func group(use, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs, RunE: showHelp}
	cmd.AddCommand(commands...)
	return cmd
}

func showHelp(cmd *cobra.Command, _ []string) error { return cmd.Help() }

// explainMisuse makes every command refuse the wrong number of arguments in the same words.
func explainMisuse(cmd *cobra.Command) {
	for _, sub := range cmd.Commands() {
		explainMisuse(sub)
	}
	accepts := cmd.Args
	if accepts == nil {
		return
	}
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		err := accepts(cmd, args)
		if err == nil {
			return nil
		}
		// cobra's errors have no type. Those of a command's own check already say what is wrong.
		if text := err.Error(); !strings.Contains(text, " arg(s)") && !strings.HasPrefix(text, "unknown command") {
			return err
		}
		if cmd.HasSubCommands() && len(args) > 0 {
			var names []string
			for _, sub := range cmd.Commands() {
				names = append(names, sub.Name())
			}
			return misuse(cmd, "unknown command "+strconv.Quote(args[0])+"."+suggest.DidYouMean(args[0], names))
		}
		_, operands, _ := strings.Cut(cmd.Use, " ")
		return misuse(cmd, "expected "+cmp.Or(operands, "no arguments")+", but got "+cmp.Or(suggest.List(args), "nothing"))
	}
}

func misuse(cmd *cobra.Command, cause string) error {
	return problem.New(problem.InvalidArguments, "%s", cause).WithHint("See %s --help.", cmd.CommandPath())
}

func flagMisuse(cmd *cobra.Command, err error) error {
	// What follows the cause names a function of Go's.
	cause, _, _ := strings.Cut(err.Error(), ": strconv.")
	return misuse(cmd, cause)
}

// refuseFlags turns away flags of the root that a command cannot honour. To pass over one would do more than was asked.
func refuseFlags(cmd *cobra.Command, why string, flags ...string) error {
	for _, flag := range flags {
		if cmd.Flags().Changed(flag) {
			return misuse(cmd, "--"+flag+" does not apply, as "+why)
		}
	}
	return nil
}

// refusing is refuseFlags for a command and all below it.
func refusing(cmd *cobra.Command, why string, flags ...string) *cobra.Command {
	cmd.PersistentPreRunE = func(called *cobra.Command, _ []string) error { return refuseFlags(called, why, flags...) }
	return cmd
}
