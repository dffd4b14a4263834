package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sluice-mcp/sluice/internal/analysis/reach"
	"github.com/sluice-mcp/sluice/internal/app"
	"github.com/sluice-mcp/sluice/internal/app/config"
	"github.com/sluice-mcp/sluice/internal/control/policy"
	"github.com/sluice-mcp/sluice/internal/model/workflow"
)

// explanation is a call of "policy explain".
type explanation struct {
	Process
	in                         policy.Input
	target                     policy.Workflow
	effect, mode, file, before string
}

func policyExplainCommand(p Process) *cobra.Command {
	e := &explanation{Process: p}
	cmd := &cobra.Command{
		Use:     "explain [WORKFLOW]",
		Short:   "Show what each rule makes of a call, and the verdict",
		Example: "  sluice policy explain --effect live --action publish --tag prod orders.json",
		Args:    cobra.MaximumNArgs(1),
		RunE:    p.withApp(e.run),
	}
	flags := cmd.Flags()
	flags.StringVar(&e.effect, "effect", "draft", "read, draft, live, run or destroy")
	flags.StringVar(&e.in.Tool, "tool", "", "the tool's name")
	flags.StringVar((*string)(&e.in.Action), "action", "", strings.Join(policy.ActionNames(), ", "))
	flags.StringVar(&e.in.Tests, "tests", "", "the state of the version's tests: "+strings.Join(policy.TestStates, ", "))
	flags.StringVar(&e.in.Backtest, "backtest", "", "the result of the version's back-test: "+strings.Join(policy.BacktestStates, ", "))
	flags.IntVar(&e.in.Coverage, "coverage", 0, "the percentage of the version that its evidence covers")
	flags.StringVar(&e.in.Actor, "actor", "", "who calls")
	flags.StringVar(&e.target.ID, "id", "", "the workflow's id, in place of the file's")
	flags.StringVar(&e.target.Name, "name", "", "the workflow's name, in place of the file's")
	flags.StringArrayVar(&e.target.Tags, "tag", nil, "a tag, in place of the file's; repeat for several")
	flags.StringVar(&e.before, "before", "", "the workflow before the change; without it, all of WORKFLOW is added")
	flags.StringVar(&e.mode, "mode", "", "a mode, in place of the configured one")
	flags.StringVar(&e.file, "policy", "", "a file like config.yaml, in place of the configured policy")
	return cmd
}

func (e *explanation) run(ctx context.Context, a *app.App, args []string) error {
	if err := e.checkFlags(); err != nil {
		return err
	}
	mode, err := policy.ParseMode(cmp.Or(e.mode, string(a.Config.Mode)))
	if err != nil {
		return err
	}
	rules := a.Config.Policy
	if e.file != "" {
		rules, err = config.ReadPolicy(e.file)
		if err != nil {
			return err
		}
	}
	if len(args) > 0 {
		if err := e.readWorkflow(ctx, a, args[0]); err != nil {
			return err
		}
	} else if e.before != "" {
		return errors.New("--before needs the workflow after the change too")
	}
	if len(args) > 0 || e.target.ID != "" || e.target.Name != "" || e.target.Tags != nil {
		e.in.Workflow = &e.target
	}
	for _, line := range e.in.Reach.Lines() {
		printf(e.Stdout, "The workflow %s\n", line)
	}
	decision, steps := rules.Explain(mode, e.in)
	for _, step := range steps {
		outcome := step.Why
		if step.Matched {
			outcome = strings.TrimSuffix("matches: "+step.Why, ": ")
		}
		printf(e.Stdout, "Rule %q (%s, line %d): %s\n", step.Rule, string(step.Verdict), step.Line, outcome)
	}
	printf(e.Stdout, "Verdict: %s, because %s\n", string(decision.Verdict), decision.Reason)
	return nil
}

func (e *explanation) checkFlags() error {
	oneOf := func(what, value string, allowed []string) error {
		if value == "" || slices.Contains(allowed, value) {
			return nil
		}
		return fmt.Errorf("%s is %q; it must be one of %s", what, value, strings.Join(allowed, ", "))
	}
	err := cmp.Or(
		e.in.Effect.UnmarshalText([]byte(e.effect)),
		oneOf("the action", string(e.in.Action), policy.ActionNames()),
		oneOf("the state of tests", e.in.Tests, policy.TestStates),
		oneOf("the result of the back-test", e.in.Backtest, policy.BacktestStates),
	)
	if err != nil || e.in.Tool == "" {
		return err
	}
	return checkToolName(e.in.Tool)
}

func (e *explanation) readWorkflow(ctx context.Context, a *app.App, path string) error {
	after, err := e.soleWorkflow(path)
	if err != nil {
		return err
	}
	var before *workflow.Workflow
	if e.before != "" {
		before, err = e.soleWorkflow(e.before)
		if err != nil {
			return err
		}
	}
	e.target.ID = cmp.Or(e.target.ID, after.ID())
	e.target.Name = cmp.Or(e.target.Name, after.Name())
	if e.target.Tags == nil {
		for _, tag := range after.Tags() {
			e.target.Tags = append(e.target.Tags, tag.Name)
		}
	}
	cat, err := e.catalog(ctx, a)
	if err != nil {
		return err
	}
	e.in.Reach, err = reach.Of(cat, after)
	if err != nil {
		return err
	}
	had, err := reach.Of(cat, before)
	e.in.Added = e.in.Reach.Beyond(had)
	return err
}

// soleWorkflow is not oneWorkflow, as --name means something else to this command.
func (e *explanation) soleWorkflow(path string) (*workflow.Workflow, error) {
	doc, err := e.readWorkflows(path)
	if err != nil {
		return nil, err
	}
	if len(doc.Entries) != 1 {
		return nil, fmt.Errorf("%s holds %d workflows; name a file that holds one", inputName(path), len(doc.Entries))
	}
	return doc.Entries[0].Workflow, nil
}
