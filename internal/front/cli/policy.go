package cli

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sluice-mcp/sluice/internal/app"
	"github.com/sluice-mcp/sluice/internal/app/config"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/base/suggest"
	"github.com/sluice-mcp/sluice/internal/control/policy"
	"github.com/sluice-mcp/sluice/internal/front/mcpserver"
)

func policyCommand(p Process) *cobra.Command {
	return group("policy", "Check the rules in config.yaml, and see what they decide", policyCheckCommand(p), policyExplainCommand(p))
}

func policyCheckCommand(p Process) *cobra.Command {
	return &cobra.Command{
		Use:   "check [FILE]",
		Short: "Find the faults in the policy of config.yaml, or of another file like it",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := refuseFlags(cmd, "only config.yaml is checked unless a file is named", "environment"); err != nil && len(args) == 0 {
				return err
			}
			path, rules, err := p.policyOf(args)
			if problem.Is(err, problem.NotConfigured) {
				p.complain(err)
				return errFindings
			}
			if err != nil {
				return err
			}
			faults, err := p.unknownNames(cmd, rules)
			if err != nil {
				return err
			}
			for _, fault := range faults {
				printf(p.Stderr, "sluice: %s:%s\n", path, fault)
			}
			if len(faults) > 0 {
				return errFindings
			}
			l := rules.Limits
			printf(p.Stdout, "The policy is valid. Rules: %d\n", rules.Len())
			printf(p.Stdout, "Limits: changesPerMinute %d, livePerMinute %d, concurrent %d, pending %d, approvalTTL %s, executionTTL %s\n",
				l.ChangesPerMinute, l.LivePerMinute, l.Concurrent, l.Pending, l.ApprovalTTL, l.ExecutionTTL)
			printf(p.Stdout, "For changes rather than runs: approvalTTL %s, executionTTL %s\n", l.ChangeApprovalTTL, l.ChangeExecutionTTL)
			return nil
		},
	}
}

// policyOf reads the named file's policy, or else the configured one.
func (p Process) policyOf(args []string) (path string, rules *policy.Policy, err error) {
	if len(args) > 0 {
		rules, err = config.ReadPolicy(args[0])
		return args[0], rules, err
	}
	c, err := config.Load(p.Getenv)
	if err != nil {
		return "", nil, err
	}
	return filepath.Join(c.Home, "config.yaml"), c.Policy, nil
}

// unknownNames finds the tools and node types that rules name and that do not exist.
func (p Process) unknownNames(cmd *cobra.Command, rules *policy.Policy) (faults []string, err error) {
	tools, nodeTypes := rules.Mentions()
	for _, tool := range tools {
		if err := checkToolName(tool.Name); err != nil {
			faults = append(faults, fmt.Sprintf("%d: %s", tool.Line, err))
		}
	}
	if len(nodeTypes) == 0 {
		return faults, nil
	}
	err = p.withApp(func(ctx context.Context, a *app.App, _ []string) error {
		cat, err := p.catalog(ctx, a)
		if err != nil {
			return err
		}
		for _, t := range nodeTypes {
			// A community node may be installed later.
			community := strings.Contains(t.Name, "n8n-nodes-") && !strings.Contains(t.Name, "nodes-base.") && !strings.Contains(t.Name, "nodes-langchain.")
			if !community && cat.Lookup(t.Name) == nil {
				faults = append(faults, fmt.Sprintf("%d: there is no node type %q. Find it with sluice nodes search.", t.Line, t.Name))
			}
		}
		return nil
	})(cmd, nil)
	return faults, err
}

// checkToolName takes any SERVER/TOOL, which is the gateway's: only that server knows its tools.
func checkToolName(name string) error {
	var known []string
	for _, tool := range mcpserver.Tools() {
		known = append(known, tool.Name)
	}
	if strings.Contains(name, "/") || slices.Contains(known, strings.ToLower(name)) {
		return nil
	}
	return fmt.Errorf("there is no tool %q.%s", name, suggest.DidYouMean(name, known))
}
