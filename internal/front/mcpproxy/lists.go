package mcpproxy

import (
	"context"
	"errors"

	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/problem"
	"github.com/sluice-mcp/sluice/internal/control/toolpin"
	"github.com/sluice-mcp/sluice/internal/outside/mcpclient"
)

// list answers with all pages as one.
func (x *exchange) list(ctx context.Context, method, member string) (*jsontree.Value, error) {
	result, err := x.link.session.List(ctx, method)
	if rpc, ok := errors.AsType[*mcpclient.RPCError](err); ok && rpc.Code == codeNoMethod {
		// The handshake promised all three kinds without asking the server.
		return jsontree.NewObject().Set(member, jsontree.NewArray()), nil
	}
	if err != nil || method != listTools {
		return result, err
	}
	withheld, err := x.observe(ctx, result.Get(member))
	if err != nil {
		return nil, err
	}
	result.Ensure(member, jsontree.Array).RemoveFunc(func(tool *jsontree.Value) bool {
		name := tool.Get("name").Str()
		if err := x.link.session.Unusable(tool); err != nil {
			x.upstream.logger.Warn("a tool is left out", "tool", recordable(name), "error", err.Error())
			return true
		}
		return withheld[name] || !x.upstream.declared.Allows(name)
	})
	return result, nil
}

// observe compares a list with the pins. It takes out tools without a name of their own, as a call could mean either of two.
func (x *exchange) observe(ctx context.Context, tools *jsontree.Value) (withheld map[string]bool, err error) {
	// Pins are the whole organisation's, so one caller's key must not get into them.
	x.link.passedKeys.hideIn(tools)
	count := map[string]int{"": 1}
	for _, tool := range tools.Items() {
		count[tool.Get("name").Str()]++
	}
	if tools.Len() > 0 {
		tools.RemoveFunc(func(tool *jsontree.Value) bool { return count[tool.Get("name").Str()] > 1 })
	}
	db, err := x.app.Store(ctx)
	if err == nil {
		withheld, err = toolpin.Observe(ctx, db, x.actor, x.server, tools.Items())
	}
	if err != nil {
		return nil, refusal{x.internal(err)}
	}
	return withheld, nil
}

// checkTool returns the definition of the tool that a call names. It asks the process that will take the call, each
// time: a server need not announce a change.
func (x *exchange) checkTool(ctx context.Context, params *jsontree.Value) (*jsontree.Value, error) {
	result, err := x.link.session.List(ctx, listTools)
	if err != nil {
		return nil, err
	}
	withheld, err := x.observe(ctx, result.Get("tools"))
	name := params.Get("name").Str()
	tool := mcpclient.Named(result.Get("tools"), name)
	switch {
	case err != nil:
		return nil, err
	case withheld[name]:
		return nil, refusal{problem.New(problem.DefinitionDrift, "nothing was sent: the tool %q of %s is new or has changed, and is withheld until a person accepts it", name, x.server).
			WithHint("The operator runs `sluice mcp accept %s --org %s`.", x.server, x.access.Org)}
	case tool == nil:
		return nil, refusal{problem.New(problem.NotFound, "%s has no tool %q", x.server, recordable(name))}
	case x.header.Get("Mcp-Protocol-Version") >= firstStateless:
		if err := mcpclient.CheckMirrors(x.header, tool, params.Get("arguments")); err != nil {
			return nil, refusal{mismatched(err)}
		}
	}
	return tool, nil
}
