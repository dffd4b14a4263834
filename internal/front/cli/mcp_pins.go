package cli

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/aymanbagabas/go-udiff"
	"github.com/spf13/cobra"

	"github.com/sluice-mcp/sluice/internal/app"
	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/control/toolpin"
)

func mcpPinsCommand(p Process) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{Use: "pins [SERVER]", Short: "List the gateway's pinned tools, and those that it withholds", Args: cobra.MaximumNArgs(1)}
	cmd.RunE = p.withApp(func(ctx context.Context, a *app.App, args []string) error {
		pins, err := pinsOf(ctx, a, strings.Join(args, ""))
		switch {
		case err != nil:
			return err
		case asJSON:
			return printJSON(p.Stdout, struct {
				Pins []toolpin.Pin `json:"pins"`
			}{pins})
		case len(pins) == 0:
			printf(p.Stdout, "Nothing is pinned yet. Tools are pinned when the gateway first lists them.\n")
		}
		for _, pin := range pins {
			printf(p.Stdout, "%-17s  %s/%s\n", pinState(pin), pin.Server, pin.Tool)
		}
		return nil
	})
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON, with the definitions")
	return cmd
}

func pinsOf(ctx context.Context, a *app.App, server string) ([]toolpin.Pin, error) {
	if err := checkDeclared(a.Config, server); err != nil && server != "" {
		return nil, err
	}
	db, err := a.Store(ctx)
	if err != nil {
		return nil, err
	}
	return toolpin.List(ctx, db, server)
}

func pinState(pin toolpin.Pin) string {
	switch {
	case pin.Offered == nil:
		return "pinned"
	case pin.Accepted == nil:
		return "withheld: new"
	default:
		return "withheld: changed"
	}
}

func mcpAcceptCommand(p Process) *cobra.Command {
	cmd := &cobra.Command{Use: "accept SERVER [TOOL...]", Short: "Read what changed in withheld tools and accept it, at a terminal", Args: cobra.MinimumNArgs(1)}
	cmd.RunE = p.withApp(func(ctx context.Context, a *app.App, args []string) error {
		if err := p.needPerson("accept"); err != nil {
			return err
		}
		pins, err := pinsOf(ctx, a, args[0])
		if err != nil {
			return err
		}
		pins, err = chosenPins(toolpin.Waiting(pins), args[1:])
		if err != nil {
			return err
		}
		if len(pins) == 0 {
			printf(p.Stdout, "No tool of %s is withheld.\n", args[0])
			return nil
		}
		return p.acceptTools(ctx, a, pins)
	})
	return cmd
}

func chosenPins(waiting []toolpin.Pin, tools []string) ([]toolpin.Pin, error) {
	for _, tool := range tools {
		if !slices.ContainsFunc(waiting, func(pin toolpin.Pin) bool { return pin.Tool == tool }) {
			return nil, problem.New(problem.NotFound, "no tool %q is withheld", tool).WithHint("`sluice mcp pins` lists those that are.")
		}
	}
	return slices.DeleteFunc(waiting, func(pin toolpin.Pin) bool { return len(tools) > 0 && !slices.Contains(tools, pin.Tool) }), nil
}

func (p Process) acceptTools(ctx context.Context, a *app.App, pins []toolpin.Pin) error {
	for _, pin := range pins {
		printf(p.Stdout, "%s/%s (%s)\n", pin.Server, pin.Tool, pinState(pin))
		printText(p.Stdout, udiff.Unified("accepted", "offered", definitionText(pin.Accepted), definitionText(pin.Offered))+"\n")
	}
	printf(p.Stdout, "The server wrote these definitions, and models will read them.\nType \"accept\" to confirm: ")
	if !p.types(ctx, "accept") {
		printf(p.Stdout, "\nNothing was accepted.\n")
		return errFindings
	}
	db, err := a.Store(ctx)
	if err == nil {
		err = toolpin.Accept(ctx, db, operatingUser(), pins)
	}
	if err == nil {
		printf(p.Stdout, "Accepted. The gateway offers them from now on.\n")
	}
	return err
}

// definitionText spells out the characters that a model reads and a person cannot see.
func definitionText(definition *jsontree.Value) string {
	if definition == nil {
		return ""
	}
	var text strings.Builder
	for _, r := range string(definition.Indented("  ")) + "\n" {
		if r != '\n' && !unicode.IsPrint(r) || unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point) {
			text.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			text.WriteRune(r)
		}
	}
	return text.String()
}
