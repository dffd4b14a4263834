package cli

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/sluice-mcp/sluice/internal/app/config"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/base/suggest"
)

// mcpTarget holds the flags that say which server is meant.
type mcpTarget struct {
	url, transport string
	headers, env   []string
	timeout        time.Duration
	maxBytes       int
}

// choose finds the server, and returns the arguments that do not name it. Dash is where a command starts, or -1.
func (t mcpTarget) choose(p Process, args []string, dash int) (server config.MCPServer, rest []string, err error) {
	switch {
	case dash >= 0 && dash < len(args):
		server.Command = args[dash]
		rest = args[:dash]
		for _, arg := range args[dash+1:] {
			server.Args = append(server.Args, config.Literal(arg))
		}
	case t.url != "":
		rest = args
	case len(args) == 0:
		return server, nil, problem.New(problem.InvalidArguments, "no server is given").WithHint("Give a name from mcpServers in config.yaml, --url, or -- COMMAND...")
	default:
		server, err = declaredServer(p, args[0])
		if err != nil {
			return server, nil, err
		}
		rest = args[1:]
	}
	server.URL = cmp.Or(t.url, server.URL)
	server.Type = cmp.Or(t.transport, server.Type)
	server.Timeout = cmp.Or(t.timeout, server.Timeout)
	server.MaxBytes = cmp.Or(t.maxBytes, server.MaxBytes)
	server.Headers, err = withPairs(server.Headers, "--header", t.headers, ":")
	if err != nil {
		return server, nil, err
	}
	server.Env, err = withPairs(server.Env, "--env", t.env, "=")
	if err != nil {
		return server, nil, err
	}
	err = server.Complete()
	return server, rest, err
}

func declaredServer(p Process, name string) (config.MCPServer, error) {
	c, err := config.Load(p.Getenv)
	if err != nil {
		return config.MCPServer{}, err
	}
	if err := checkDeclared(c, name); err != nil {
		return config.MCPServer{}, problem.From(err).WithHint("Declare it, or give --url or -- COMMAND...")
	}
	return c.MCPServers[name], nil
}

func checkDeclared(c *config.Config, server string) error {
	if _, declared := c.MCPServers[server]; declared {
		return nil
	}
	return problem.New(problem.NotFound, "mcpServers in config.yaml has no server %q.%s", server, suggest.DidYouMean(server, slices.Sorted(maps.Keys(c.MCPServers))))
}

func withPairs(declared map[string]config.Literal, flag string, pairs []string, separator string) (map[string]config.Literal, error) {
	all := map[string]config.Literal{}
	maps.Copy(all, declared)
	for _, pair := range pairs {
		name, value, ok := strings.Cut(pair, separator)
		if !ok { // it is not quoted, as it may be a secret
			return nil, problem.New(problem.InvalidArguments, "%s takes NAME%sVALUE", flag, separator)
		}
		if separator == ":" {
			value = strings.TrimSpace(value)
		}
		all[name] = config.Literal(value)
	}
	return all, nil
}
