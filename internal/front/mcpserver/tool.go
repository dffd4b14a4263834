package mcpserver

import (
	"context"
	"reflect"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/sluice-mcp/sluice/internal/app"
	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/control/access"
	"github.com/sluice-mcp/sluice/internal/control/identity"
	"github.com/sluice-mcp/sluice/internal/control/policy"
	"github.com/sluice-mcp/sluice/internal/outside/catalogsync"
)

// Tool is all that there is to know about one tool. Its schema, annotations and filtering come from here.
type Tool struct {
	Name        string
	Description string
	// Effect is the strongest that a call can have. The gate works out what each call really has.
	Effect policy.Effect
	Needs  Needs
	// Relies are the abilities of n8n that it needs. What an instance's release lacks is neither listed nor tried.
	Relies []reliance
	// Capability is what a team caller needs. Left out, it follows from Needs and Effect.
	Capability identity.Capability
	// KeepsToScope is set if the tool shows and changes only the workflows in its caller's scope.
	// Without it, a tool that builds on an instance is only for callers who may see every workflow.
	KeepsToScope bool
	// Usage decides whether the tool keeps an entry of its own in a list that would be too long.
	Usage usage
	// RareArguments are left out of such a list, at any depth of the schema. They are still documented and accepted.
	RareArguments []string
	// ForTeams tools are listed for a team caller even without a registry.
	ForTeams bool
	// Batches is set if the schema lists the argument batch, for which a list has little room.
	// Each tool that acceptsBatch takes it all the same, and its documentation says so.
	Batches bool
	// Outside is set where a call can reach beyond n8n, though its Effect is not Run.
	Outside bool

	// Selector is the argument that picks the action, which can be switched off and is audited.
	// The first of its choices is the default.
	Selector string
	// Synonyms are choices of the Selector that do the same, so that switching off one switches off all.
	Synonyms []string
	// Former is the read-only tool to which this one's actions belong in other servers.
	Former string
	// IDOf says what the argument "id" names, for the audit trail.
	IDOf idKind
	// Aliases gives arguments the second name under which other servers' users send them.
	Aliases map[string]string
	// Unlisted are arguments that are accepted, but neither shown in the schema nor passed to the Handler.
	Unlisted []*field

	// Untrusted names the source of text in the answer that others wrote.
	Untrusted string
	// Structured tools repeat their answer as structuredContent.
	Structured bool
	// Picture is what is drawn beside the answer, in a host that shows MCP Apps.
	Picture pictureKind
	// Topic is the page of documentation that follows the tool's own description.
	Topic string
	// Resources adds the MCP resources and prompts that repeat the tool's answers, wherever the tool is offered.
	Resources func(*Server, *Tool)

	Handler handler
}

type idKind int

const (
	aWorkflow idKind = iota + 1
	anotherObject
)

// Needs is a set of things without which a tool cannot work.
type Needs uint8

// What a tool can need.
const (
	// Instance is a configured n8n. Without one the tool is not listed.
	Instance Needs = 1 << iota
	// Catalog is awaited, with progress reports, before the handler runs.
	Catalog
	// Operations is a mode in which something can be put to a person.
	Operations
	// Registry is a loaded registry, or operate mode.
	Registry
	// Token is the access token of n8n's own MCP server.
	Token
	// Several is a team server, or a single user with named environments.
	Several
)

// call is what a handler works with.
type call struct {
	access.Call
	app    *app.App
	server *Server
	// given is the arguments as they were sent, and limit the size of answer that they allow.
	given *jsontree.Value
	limit int
	// untrusted is set by a handler of whose answers only some have text that others wrote. It is as in Tool.
	untrusted string
}

// handler is a function with the type of its arguments.
type handler struct {
	arguments *shape
	// run takes a pointer to the arguments.
	run func(ctx context.Context, c *call, arguments any) (any, error)
}

// handle makes a handler of a typed function. Its result is encoded as JSON, unless it is markdown.
func handle[A, R any](f func(context.Context, *call, A) (R, error)) handler {
	return handler{
		arguments: shapeOf(reflect.TypeFor[A](), ""),
		run: func(ctx context.Context, c *call, arguments any) (any, error) {
			typed, _ := arguments.(*A)
			return f(ctx, c, *typed)
		},
	}
}

// markdown is an answer that is sent as it is.
type markdown string

func (t *Tool) definition() *mcp.Tool {
	reads := t.Effect == policy.Read
	open := t.Effect == policy.Run || t.Outside
	// A draft edit is snapshotted and can be undone.
	destroys := t.Effect > policy.Draft
	annotations := &mcp.ToolAnnotations{ReadOnlyHint: reads, OpenWorldHint: &open}
	if !reads {
		annotations.DestructiveHint = &destroys
	}
	schema := t.Handler.arguments.schema()
	if t.Batches {
		schema.Get("properties").Set(batchArgument.name, batchArgument.describe())
	}
	return &mcp.Tool{Name: t.Name, Description: t.Description, InputSchema: schema, Annotations: annotations}
}

// batchArgument names the request of several steps to which a call belongs.
var batchArgument = &field{shape: shapeOf(reflect.TypeFor[string](), ""), name: "batch", doc: "any name; calls that share it get one approval"}

// acceptsBatch reports whether a call can be a step of a batch.
func (t *Tool) acceptsBatch() bool {
	return t.Effect > policy.Read && t.Needs&Instance != 0 && !t.operates()
}

// operates reports whether the tool is one of those that exist in operate mode.
func (t *Tool) operates() bool { return t.Needs&(Operations|Registry|Several) != 0 }

// find returns the tool with the name, or nil.
func find(tools []*Tool, name string) *Tool {
	for _, t := range tools {
		if t.Name == name {
			return t
		}
	}
	return nil
}

// awaitCatalog is for the one action of a tool that needs the catalogue, so that the others work without it.
func (c *call) awaitCatalog(ctx context.Context) (err error) {
	c.Catalog, err = c.app.Catalogs.Get(ctx, func(p catalogsync.Progress) { c.Progress(p.Message) })
	return err
}
