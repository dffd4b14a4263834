package cli_test

import (
	"strings"
	"testing"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/sluice-mcp/sluice/internal/front/cli"
)

func TestEveryCommandIsInASectionOfTheHelp(t *testing.T) {
	for _, line := range []string{"", "--help"} {
		stdout, _ := newShell(t, nil).run(0, line)
		stdout.has("Get started:", "Stay in charge:").lacks("Additional Commands")
	}
}

func TestEverySummaryStartsWithACapitalAndHasNoFullStop(t *testing.T) {
	var visit func(*cobra.Command)
	visit = func(cmd *cobra.Command) {
		if cmd.Short == "" || !unicode.IsUpper(rune(cmd.Short[0])) || strings.HasSuffix(cmd.Short, ".") {
			t.Errorf("%s: %q", cmd.CommandPath(), cmd.Short)
		}
		for _, sub := range cmd.Commands() {
			visit(sub)
		}
	}
	visit(cli.RootCommand(cli.Process{}))
}

func TestAWrongCommandLineGetsItsCauseAndWhereToLook(t *testing.T) {
	sh := newShell(t, nil)
	for line, want := range map[string]string{
		"valdate":              "unknown command \"valdate\". Did you mean \"validate\"?\nSee sluice --help.",
		"nodes serch":          "unknown command \"serch\". Did you mean \"search\"?\nSee sluice nodes --help.",
		"nodes show":           "expected TYPE, but got nothing\nSee sluice nodes show --help.",
		"audit list x":         "expected no arguments, but got \"x\"\nSee sluice audit list --help.",
		"draw --x":             "unknown flag: --x\nSee sluice draw --help.",
		"audit list --limit x": "invalid argument \"x\" for \"--limit\" flag\nSee sluice audit list --help.",
	} {
		if _, stderr := sh.run(2, line); stderr.String() != "sluice: "+want+"\n" {
			t.Errorf("sluice %s:\n%s", line, stderr)
		}
	}
}

func TestAScopeThatACommandCannotHonourIsRefused(t *testing.T) {
	sh := newShell(t, nil)
	sh.stdin = "key"
	sh.run(0, "environment create staging --url http://127.0.0.1:1")
	person, _ := sh.run(0, "identity create-user someone")
	for _, line := range []string{
		"identity add-membership " + person.String() + " --roles author --environment staging",
		"db rotate-key --org acme", "setup --environment staging", "serve http --environment staging", "policy check --environment staging",
	} {
		_, complaint := sh.run(2, line)
		complaint.has("does not apply")
	}
	granted, _ := sh.run(0, "identity list-memberships")
	granted.lacks("author")
}
