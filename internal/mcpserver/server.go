// Package mcpserver offers the use cases as MCP tools.
package mcpserver

import (
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/sluice-mcp/sluice/internal/app"
	"github.com/sluice-mcp/sluice/internal/policy"
)

const instructions = `Sluice builds and edits n8n workflows.
Find a node with search_nodes, then read get_node with its resource and operation: do not guess parameters.
Create with n8n_create_workflow. Change with n8n_update_partial_workflow, which costs far less than a full update.
Every save is validated, snapshotted and kept as a draft; a person decides what goes live.
tools_documentation has the details.`

// Server is an MCP server over one App.
type Server struct {
	*mcp.Server
	app *app.App
	// all are the tools that exist, and offered those that this configuration allows.
	all, offered []*Tool
}

// New lists the tools that the configuration allows.
func New(a *app.App) *Server {
	s := &Server{app: a, all: Tools()}
	s.Server = mcp.NewServer(&mcp.Implementation{Name: "sluice", Title: "Sluice", Version: app.Version()}, &mcp.ServerOptions{
		Instructions: instructions,
		Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}},
	})
	for _, t := range s.all {
		if s.offers(t) {
			s.offered = append(s.offered, t)
			s.AddTool(t.definition(), s.adapt(t))
		}
	}
	return s
}

func (s *Server) offers(t *Tool) bool {
	c := s.app.Config
	if t.Needs&Instance != 0 && !c.HasInstance() || c.Mode.Verdict(t.Effect) == policy.Deny || c.Disabled.Tool(t.Name) {
		return false
	}
	selector := t.selector()
	return selector == nil || slices.ContainsFunc(selector.choices, func(action string) bool { return !s.disabled(t, action) })
}
