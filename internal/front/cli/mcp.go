package cli

import (
	"context"
	"errors"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sluice-mcp/sluice/internal/app"
	"github.com/sluice-mcp/sluice/internal/app/config"
	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/base/textfile"
	"github.com/sluice-mcp/sluice/internal/outside/mcpclient"
)

// mcpOperation is a command that sends one kind of request.
type mcpOperation struct {
	name, method, short string
	// operands follow the server. The first is sent as key, and a second as the arguments.
	operands []string
	key      string
	show     func(io.Writer, *jsontree.Value)
}

func mcpCommand(p Process) *cobra.Command {
	cmd := group("mcp", "Use other MCP servers, sign in to them, and accept changes to their tools")
	for _, op := range []mcpOperation{
		{"list-tools", "tools/list", "List a server's tools", nil, "", showTools},
		{"call", "tools/call", "Call a tool; exit 1 if it reports an error", []string{"TOOL", "[JSON|@FILE|-]"}, "name", showToolResult},
		{"list-prompts", "prompts/list", "List a server's prompts", nil, "", showPrompts},
		{"get-prompt", "prompts/get", "Get a prompt", []string{"PROMPT", "[JSON|@FILE|-]"}, "name", showMessages},
		{"list-resources", "resources/list", "List a server's resources", nil, "", showResources},
		{"list-resource-templates", "resources/templates/list", "List a server's resource templates", nil, "", showResources},
		{"read", "resources/read", "Read a resource", []string{"URI"}, "uri", showContents},
	} {
		cmd.AddCommand(op.command(p))
	}
	cmd.AddCommand(mcpPinsCommand(p), mcpAcceptCommand(p), mcpLoginCommand(p), mcpLogoutCommand(p), mcpStatusCommand(p))
	return cmd
}

func (op mcpOperation) command(p Process) *cobra.Command {
	var (
		target mcpTarget
		asJSON bool
	)
	cmd := &cobra.Command{
		Use: strings.Join(append([]string{op.name, "[SERVER]"}, op.operands...), " "), Short: op.short,
		Long: op.short + ".\n\nSERVER is a name from mcpServers in config.yaml. In its place give --url, or end the line with -- COMMAND...",
		RunE: func(cmd *cobra.Command, args []string) error {
			server, operands, err := target.choose(p, args, cmd.ArgsLenAtDash())
			if err != nil {
				return err
			}
			if len(operands) > len(op.operands) || len(operands) == 0 && op.key != "" {
				return problem.New(problem.InvalidArguments, "usage: %s", cmd.UseLine()).WithHint("Leave out SERVER when --url or -- COMMAND is given.")
			}
			params, err := op.params(p, operands)
			if err != nil {
				return err
			}
			result, err := op.sendSignedIn(cmd, p, args, server, params)
			if err != nil {
				return err
			}
			if asJSON {
				printText(p.Stdout, string(result.Indented("  "))+"\n")
			} else {
				op.show(p.Stdout, result)
			}
			if result.Get("isError").True() {
				printf(p.Stderr, "sluice: the tool reported an error\n")
				return errFindings
			}
			return nil
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&asJSON, "json", false, "print the MCP result as it came")
	flags.StringVar(&target.url, "url", "", "the server's address")
	flags.StringVar(&target.transport, "transport", "", "http or sse (default: sse if the address ends in /sse)")
	flags.StringArrayVar(&target.headers, "header", nil, "a header for --url, such as 'Authorization: Bearer env:TOKEN'")
	flags.StringArrayVar(&target.env, "env", nil, "a variable for the command, as NAME=VALUE or NAME=env:NAME")
	flags.DurationVar(&target.timeout, "timeout", 0, "how long to wait (default: the server's timeout, or 1m)")
	flags.IntVar(&target.maxBytes, "max-bytes", 0, "the largest answer (default: the server's maxBytes, or 16 MiB)")
	return cmd
}

func (op mcpOperation) params(p Process, operands []string) (*jsontree.Value, error) {
	params := jsontree.NewObject()
	if op.key != "" {
		params.Set(op.key, jsontree.NewString(operands[0]))
	}
	if len(op.operands) < 2 {
		return params, nil
	}
	source := &textfile.File{Text: []byte("{}")}
	var err error
	switch {
	case len(operands) < 2:
	case operands[1] == stdinPath:
		source, err = p.readInput(stdinPath)
	case strings.HasPrefix(operands[1], "@"):
		source, err = textfile.Read(operands[1][1:])
	default:
		source.Text = []byte(operands[1])
	}
	if err != nil {
		return nil, err
	}
	arguments, err := jsontree.Parse(source.Text)
	if err == nil && !arguments.Is(jsontree.Object) {
		err = errors.New("they are " + arguments.Kind().String())
	}
	if err != nil {
		return nil, problem.New(problem.InvalidArguments, "the arguments must be a JSON object: %w", err)
	}
	return params.Set("arguments", arguments), nil
}

// sendSignedIn opens the store only for a server that needs a sign-in. That is a declared one, which args names first.
func (op mcpOperation) sendSignedIn(cmd *cobra.Command, p Process, args []string, server config.MCPServer, params *jsontree.Value) (result *jsontree.Value, err error) {
	resolved, err := server.Resolve(p.Getenv)
	if err != nil {
		return nil, err
	}
	if server.OAuth == nil {
		return op.send(cmd.Context(), server, resolved, params)
	}
	err = p.withApp(func(ctx context.Context, a *app.App, args []string) (err error) {
		resolved.Tokens, err = accountOf(ctx, a, args[0])
		if err == nil {
			result, err = op.send(ctx, server, resolved, params)
		}
		return err
	})(cmd, args)
	return result, err
}

func (op mcpOperation) send(ctx context.Context, server config.MCPServer, resolved mcpclient.Server, params *jsontree.Value) (*jsontree.Value, error) {
	ctx, cancel := context.WithTimeout(ctx, server.Timeout)
	defer cancel()
	session, err := mcpclient.Dial(ctx, resolved, mcpclient.Options{MaxBytes: server.MaxBytes, Version: app.Version()})
	if err != nil {
		return nil, err
	}
	defer func() { _ = session.Close() }() // the answer stands either way
	if op.key == "" {
		list, err := session.List(ctx, op.method)
		if tools := list.Get("tools"); tools.Len() > 0 {
			tools.RemoveFunc(func(tool *jsontree.Value) bool { return session.Unusable(tool) != nil })
		}
		return list, err
	}
	if op.method != "tools/call" {
		return session.Request(ctx, op.method, params)
	}
	var tool *jsontree.Value
	if session.MustMirror() {
		list, err := session.List(ctx, "tools/list")
		if err != nil {
			return nil, err
		}
		tool = mcpclient.Named(list.Get("tools"), params.Get("name").Str())
	}
	result, err := session.CallTool(ctx, tool, params)
	if _, refused := errors.AsType[*mcpclient.RPCError](err); err != nil && !refused && !mcpclient.NeverSent(err) {
		return nil, problem.From(err).WithHint("%s", strings.TrimSpace("The tool may have run. "+problem.From(err).Hint))
	}
	return result, err
}
