package mcpproxy

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"

	"github.com/sluice-mcp/sluice/internal/app"
	"github.com/sluice-mcp/sluice/internal/base/jsontree"
	"github.com/sluice-mcp/sluice/internal/base/problem"
)

// The MCP SDK's server decodes into structs, which drop unknown fields and round numbers. So the stateless part of
// Streamable HTTP is spoken here.

const (
	maxRequestBytes = 16 << 20
	maxBatch        = 20

	// From this revision on there is no handshake, and results say what kind they are.
	firstStateless = "2026-07-28"
	lastHandshake  = "2025-11-25"
	metaPrefix     = "io.modelcontextprotocol/"
)

var revisions = []string{firstStateless, lastHandshake, "2025-06-18", "2025-03-26", "2024-11-05"}

// JSON-RPC's and MCP's error codes. codeRefused is ours: clients take -32000 and -32001 for their own failures.
const (
	codeParse          = -32700
	codeInvalidRequest = -32600
	codeNoMethod       = -32601
	codeInvalidParams  = -32602
	codeInternal       = -32603
	codeHeaderMismatch = -32020
	codeRevision       = -32022
	codeRefused        = -31000
)

// fault is a JSON-RPC error.
type fault struct {
	code    int
	message string
	data    *jsontree.Value
}

func (f *fault) Error() string { return f.message }

func (f *fault) answer(id *jsontree.Value) *jsontree.Value {
	return envelope(id).Set("error", jsontree.NewObject().Set("code", jsontree.NewNumber(f.code)).Set("message", jsontree.NewString(f.message)).Set("data", f.data))
}

// faultOf makes a refusal a protocol error rather than a tool's, which some of n8n's nodes take for success.
func faultOf(err error) *fault {
	if f, ok := errors.AsType[*fault](err); ok {
		return f
	}
	p := problem.From(err)
	f := &fault{codeRefused, p.Message, jsontree.NewObject().Set("code", jsontree.NewString(string(p.Code)))}
	if p.Hint != "" {
		f.message += ". " + p.Hint
	}
	switch p.Code {
	case problem.InvalidArguments, problem.NotFound:
		f.code = codeInvalidParams
	case problem.Internal:
		f.code = codeInternal
	default:
	}
	return f
}

func envelope(id *jsontree.Value) *jsontree.Value {
	return jsontree.NewObject().Set("jsonrpc", jsontree.NewString("2.0")).Set("id", cmp.Or(id, jsontree.NewNull()))
}

// message answers a request, and gives nil for a notification.
func (v *visit) message(ctx context.Context, m *jsontree.Value) (status int, answer *jsontree.Value) {
	id, method, params := m.Get("id"), m.Get("method").Str(), m.Get("params")
	revision := cmp.Or(params.Get("_meta", metaPrefix+"protocolVersion").Str(), v.header.Get("Mcp-Protocol-Version"), lastHandshake)
	switch {
	case m.Get("jsonrpc").Str() != "2.0" || method == "" || id != nil && !id.Is(jsontree.String) && !id.Is(jsontree.Number):
		return http.StatusBadRequest, (&fault{code: codeInvalidRequest, message: `a request has "jsonrpc":"2.0", a method, and a string or a number as its id`}).answer(nil)
	case id == nil:
		return http.StatusAccepted, nil
	case method != "initialize" && !slices.Contains(revisions, revision):
		data := jsontree.NewObject().Set("supported", supported()).Set("requested", jsontree.NewString(revision))
		return http.StatusBadRequest, (&fault{codeRevision, "this protocol revision is not supported", data}).answer(id)
	}
	var result *jsontree.Value
	err := v.checkStandardHeaders(method, revision, params)
	if err == nil {
		result, err = v.result(ctx, method, params)
	}
	if _, ok := errors.AsType[mismatch](err); ok {
		return http.StatusBadRequest, (&fault{code: codeHeaderMismatch, message: err.Error()}).answer(id)
	}
	if err != nil {
		return http.StatusOK, faultOf(err).answer(id)
	}
	if revision >= firstStateless && method != "initialize" {
		result.Set("resultType", jsontree.NewString("complete"))
		if method == "server/discover" || method == "resources/read" || operations[method].list != "" {
			// A shared cache must not serve what a caller's rights let through, nor any cache a tool that is withheld by now.
			result.Set("ttlMs", jsontree.NewNumber(0)).Set("cacheScope", jsontree.NewString("private"))
		}
	}
	return http.StatusOK, envelope(id).Set("result", result)
}

// result answers the handshake itself, which n8n's nodes repeat for each run. The server's instructions are left
// out: they would reach a model unpinned.
func (v *visit) result(ctx context.Context, method string, params *jsontree.Value) (*jsontree.Value, error) {
	if op, ok := operations[method]; ok {
		return v.operate(ctx, method, op, params)
	}
	info := jsontree.NewObject().Set("name", jsontree.NewString(v.server)).Set("version", jsontree.NewString(app.Version()))
	hello := jsontree.MustParse(`{"capabilities":{"tools":{},"prompts":{},"resources":{}}}`)
	switch method {
	case "ping":
		return jsontree.NewObject(), nil
	case "initialize":
		revision := params.Get("protocolVersion").Str()
		if revision >= firstStateless || !slices.Contains(revisions, revision) {
			revision = lastHandshake
		}
		return hello.Set("protocolVersion", jsontree.NewString(revision)).Set("serverInfo", info), nil
	case "server/discover":
		return hello.Set("supportedVersions", supported()).Set("_meta", jsontree.NewObject().Set(metaPrefix+"serverInfo", info)), nil
	default:
		return nil, &fault{code: codeNoMethod, message: "method not found"}
	}
}

func supported() *jsontree.Value {
	list := jsontree.NewArray()
	for _, revision := range revisions {
		list.Append(jsontree.NewString(revision))
	}
	return list
}
